"""What a reader must be told along with a note."""

from collections.abc import Sequence

from tyl.drift.checks import check_notes
from tyl.drift.findings import Finding, FindingKind, summed_up
from tyl.drift.instruction_pages import CopyState, ImportedCopies
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.note import Note, Status
from tyl.vault.vault import Caller
lazy from tyl.vault.notes.conflict_markers import CONFLICT_MARKERS


class Checked(NamedTuple):
    note: Note
    findings: Sequence[Finding]
    warnings: tuple[str, ...]


def checked(caller: Caller, index: Index, scope: Scope, notes: Sequence[Note], *, quick: bool) -> list[Checked]:
    """A warning names only notes in `scope`."""
    findings = check_notes(caller, index, notes, quick=quick) if notes else {}
    checks, copies = [], ImportedCopies(caller)
    for note in notes:
        warnings = _warnings(index, scope, note, found := findings.get(note.path, ()))
        if copies.state(note) is CopyState.OUTDATED:
            warnings += (f"This note was taken from {note.text('origin')}, which no longer says it.",)
        checks.append(Checked(note, found, warnings))
    return checks


def _warnings(index: Index, scope: Scope, note: Note, findings: Sequence[Finding]) -> tuple[str, ...]:
    dead = [finding for finding in findings if finding.kind is FindingKind.BROKEN_LINK]
    if len(dead) > 1:  # many people link to notes that they have yet to write
        summary = dead[0]._replace(message=f"{len(dead)} links lead nowhere, such as [[{dead[0].mention}]].")
        findings = [summary if finding.kind is FindingKind.BROKEN_LINK else finding for finding in findings]
    warnings = [finding.message for finding in summed_up(findings)]
    if note.status is not Status.CURRENT:
        warnings.append(f"This note is {note.status}.")
    else:
        for other in (*index.linked(note, "contradicts"), *index.backlinks(note, "contradicts")):
            if other.status is Status.CURRENT and index.admits(scope, other):
                way = "the user's own note wins" if note.is_shared != other.is_shared else "`tyl conflicts` shows both"
                warnings.append(f"This note and [[{other.name}]] contradict each other; {way}.")
        for old in index.linked(note, "supersedes") if index.vault.shared and not note.is_shared else ():
            if old.is_shared and index.replacement(old, scope).path == note.path:
                warnings.append(f'The team\'s note says "{one_line(old.title, 120)}", but this one wins for this user.')
    if any(problem.message == CONFLICT_MARKERS for problem in note.problems):
        warnings.append("This note has an unfinished git merge in it; only one side is shown.")
    return tuple(dict.fromkeys(warnings))
