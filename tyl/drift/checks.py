"""Check notes against the checkout, and for broken links, age and agents' rewrites. No check changes a note."""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tyl.host import clock, git, local_state
from tyl.host.files import locked
from tyl.host.projects import find_project, head_mark
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, visible_to
from tyl.vault.jobs import Job, ask
from tyl.vault.notes.note import CHRONICLE_TYPES, Note, Source, Status
from tyl.vault.vault import SYSTEM, Caller, Vault, with_shared_notes
lazy from tyl.drift.code.verdicts import Subject, Verdict, cache_file, load, store, subjects
lazy from tyl.drift.code_checks import Effort, note_as_seen, verdicts
lazy from tyl.drift.findings import (
    STALE_CODE,
    Finding,
    FindingKind,
    code_findings,
    gravest_first,
    is_edited_away,
    unchecked,
)
lazy from tyl.drift.inferred_anchors import infer, key_to_named_code
lazy from tyl.drift.instruction_pages import ImportedCopies
lazy from tyl.drift.note_claims import claim_findings
lazy from tyl.vault.git_log import walk

SHELF_LIFE_DAYS = {"fact": 30, "status": 60, "reference": 90}
UNCONFIRMED_UPDATES = 3
WAIT_SECONDS = 600


def check_notes(caller: Caller, index: Index, notes: Sequence[Note], *, quick: bool) -> dict[str, list[Finding]]:
    """The findings of the notes that have any, by path. `quick` starts no process, and asks the worker for the rest."""
    return _check(caller, index, notes, Effort.QUICK if quick else Effort.SURE)


def check_all(caller: Caller, projects: tuple[str, ...] = ()) -> list[Finding]:
    """The findings of all current notes, each checked against its own project if that is on this machine."""
    _record_checkout(caller)
    return [finding for _, findings in stale_notes(caller, projects) for finding in findings]


def stale_notes(caller: Caller, projects: tuple[str, ...] = ()) -> list[tuple[Note, list[Finding]]]:
    """The current notes that have findings, of some projects or of all. Records of the past cannot go stale."""
    scope = visible_to(caller)._replace(
        private=False, projects=projects, statuses=(Status.CURRENT,), without_types=(*CHRONICLE_TYPES, "memo")
    )

    def check(index: Index) -> list[tuple[Note, list[Finding]]]:
        notes = index.notes(scope)
        findings = _check(caller, index, notes, Effort.THOROUGH)
        return [(note, findings[note.path]) for note in notes if note.path in findings]

    with _one_at_a_time(caller.vault):
        return read_index(caller.vault, check)


def refresh(vault: Vault, checkout: Path) -> None:
    """The worker's job: infer anchors and reach verdicts, so that hooks find them ready."""
    caller = with_shared_notes(Caller(vault, find_project(checkout), SYSTEM))
    scope = visible_to(caller)._replace(projects=(*caller.project_ids, ""))
    agent_updates(vault, (), quick=False)
    if caller.project and checkout != vault.root and (checkout / ".git").exists():
        _record_checkout(caller)
        mark = head_mark(checkout)
        with _one_at_a_time(vault):
            read_index(vault, lambda index: _check(caller, index, index.notes(scope), Effort.THOROUGH))
        store(cache_file(vault, "refreshed", str(checkout)), mark)


def has_moved_on(vault: Vault, checkout: Path) -> bool:
    """Whether a pull or a switch since the last refresh may have moved code that notes are anchored to."""
    return load(cache_file(vault, "refreshed", str(checkout))) not in (None, head_mark(checkout))


def just_anchored(caller: Caller, note: Note) -> None:
    """For a note that is being saved with anchors from the caller's checkout."""
    if caller.project and note.anchors:
        note_as_seen(caller.vault, caller.project.root, _subjects(note))


@contextmanager
def _one_at_a_time(vault: Vault) -> Iterator[None]:
    """So that a command waits for the worker's results, and does not reach them again beside it."""
    with ExitStack() as held:
        with suppress(OSError):  # a read-only vault
            held.enter_context(locked(vault.state / local_state.DRIFT_LOCK, WAIT_SECONDS))
        yield


def _record_checkout(caller: Caller) -> None:
    """So that the project's notes are also checked from other folders. A read-only vault goes without."""
    if caller.project and caller.project.in_git:
        with suppress(OSError):
            caller.vault.record_checkout(caller.project)


def _check(caller: Caller, index: Index, notes: Sequence[Note], effort: Effort) -> dict[str, list[Finding]]:
    found: dict[str, list[Finding]] = defaultdict(list)
    anchored = {note.path for note in notes if note.anchors}
    roots: dict[str, Path] = {}
    copies = ImportedCopies(caller)  # whose files are checked in their place
    for root, its_notes in by_checkout(caller, [note for note in notes if not copies.state(note)]).items():
        roots |= {note.path: root for note in its_notes}
        ready = [note for note in its_notes if note.anchors]
        with _one_read(index):
            waiting = [note for note in its_notes if not note.anchors and index.is_unanchored(note.path)]
        if waiting and effort is Effort.QUICK:
            ask(index.vault, Job.DRIFT, str(root))
            found |= {note.path: unchecked(note) for note in waiting}
        elif waiting:
            ready += [note for note in infer(index, root, waiting) if note.anchors]
        wanted = [(note, _subjects(note)) for note in ready]
        judged = verdicts(caller.vault, root, {subject for _, group in wanted for subject in group}, effort)
        for note, group in wanted:
            anchored.add(note.path)
            found[note.path] += code_findings(note, group, judged)
        latest = {note.path: note for note in (*its_notes, *ready)}
        for path, findings in claim_findings(caller.vault, root, list(latest.values()), effort).items():
            found[path] += findings
        if effort is Effort.THOROUGH:
            _follow_moves(index, wanted, judged)
            if edited := [note for note, group in wanted if any(is_edited_away(note, subject) for subject in group)]:
                key_to_named_code(index, root, edited)
    updates, today = agent_updates(caller.vault, notes, quick=effort is Effort.QUICK), clock.today()
    with _one_read(index):
        for note in notes:
            findings = found[note.path]
            anchors_hold = note.path in anchored and not any(finding.kind in STALE_CODE for finding in findings)
            if note.links:
                explained = {finding.mention for finding in findings}
                findings += (
                    one for one in broken_links(index, note, roots.get(note.path)) if one.mention not in explained
                )
            findings += aged(note, today, anchors_hold=anchors_hold)
            findings += unconfirmed(note, updates[note.path]) if note.path in updates else ()
    return {path: gravest_first(findings) for path, findings in found.items() if findings}


@contextmanager
def _one_read(index: Index) -> Iterator[None]:
    """Outside a transaction SQLite locks its file for each lookup, which costs more than the lookup."""
    index.db.execute("SAVEPOINT checks")
    try:
        yield
    finally:
        index.db.execute("RELEASE checks")


def _follow_moves(index: Index, wanted: list[tuple[Note, list[Subject]]], judged: Mapping[Subject, Verdict]) -> None:
    """So that an agent that opens the file where the code is now gets the note. A read-only index goes without."""
    with suppress(sqlite3.OperationalError), index.db:
        for note, group in wanted:
            if homes := [path for subject in group if (path := judged[subject].path) and path not in subject.paths]:
                index.key_to_files(note, homes)


def by_checkout(caller: Caller, notes: Sequence[Note]) -> dict[Path, list[Note]]:
    """Notes of a project that is not on this machine are left out."""
    roots = _roots(caller)
    if any(name not in roots for name in map(_code_project, notes) if name):
        for folder in caller.vault.checkouts().values():
            if (folder / ".git").exists():
                roots = _roots(caller._replace(project=find_project(folder))) | roots
    groups: dict[Path, list[Note]] = defaultdict(list)
    for note in notes:
        if root := roots.get(_code_project(note)):
            groups[root].append(note)
    return groups


def _code_project(note: Note) -> str:
    return (note.project or note.text("anchored_in")).lower()


def _roots(caller: Caller) -> dict[str, Path]:
    project = caller.project
    return {name.lower(): project.root for name in caller.project_ids} if project and project.in_git else {}


def _subjects(note: Note) -> list[Subject]:
    return subjects(note.anchors, note.commit, note.text("uncommitted") == "true")


def broken_links(index: Index, note: Note, root: Path | None) -> Iterator[Finding]:
    """`root` is the checkout of the note's project, if that is on this machine."""
    # A note that another has replaced is free to go.
    targets = (link.target for link in note.links if link.target and link.relation not in ("supersedes", "contradicts"))
    for target in dict.fromkeys(targets):
        if index.resolve(target, note.path) is None and not _leads_into_project(note, target, root):
            yield Finding(
                note.name, FindingKind.BROKEN_LINK, target, None, None, f"The link to [[{target}]] leads nowhere."
            )


def _leads_into_project(note: Note, target: str, root: Path | None) -> bool:
    """A markdown link starts from the folder of the file that it was written in, or else from the project's root."""
    if f"[[{target}" in note.body or any(link.relation for link in note.links if link.target == target):
        return False
    origin = os.path.expanduser(note.text("origin"))
    if root is None:
        return bool(origin) and (bool(note.project) or os.path.exists(os.path.join(os.path.dirname(origin), target)))
    from_root = re.sub(r"^(\.*/)+", "", target)
    return os.path.exists(root / from_root) or os.path.exists((root / origin).parent / target if origin else "")


def aged(note: Note, today: str, *, anchors_hold: bool) -> Iterator[Finding]:
    """`stale_after` is the author's own word, so it counts for every type and in place of the shelf life."""
    last = max(note.created, note.confirmed)
    if note.stale_after and note.confirmed <= note.stale_after:
        if note.stale_after < today:
            message = f"This note was to be trusted until {note.stale_after}."
            yield Finding(note.name, FindingKind.AGED, None, None, None, message)
    elif last and note.type in SHELF_LIFE_DAYS and not anchors_hold and (note.project or note.type != "fact"):
        days = clock.days_since(last)
        if days >= SHELF_LIFE_DAYS[note.type]:
            message = f"This note has not been confirmed for {days} days, and may be out of date."
            yield Finding(note.name, FindingKind.AGED, None, None, None, message)


def unconfirmed(note: Note, updates: int) -> Iterator[Finding]:
    if updates >= UNCONFIRMED_UPDATES and note.type not in CHRONICLE_TYPES:
        message = f"Agents have updated this note {updates} times, and the user has not confirmed it."
        yield Finding(note.name, FindingKind.UNCONFIRMED, None, None, None, message)


def agent_updates(vault: Vault, notes: Sequence[Note], *, quick: bool) -> dict[str, int]:
    """By path, how often agents have changed a note since it was made or the user last changed it."""
    file, mark = cache_file(vault, "agent updates"), head_mark(vault.root)
    cached: tuple[str, str, dict[str, int]] = load(file) or ("", "", {})
    counted_mark, counted_head, counts = cached
    if counted_mark == mark:
        return counts
    if quick:  # the user may have confirmed a note since it was counted
        ask(vault, Job.DRIFT, str(vault.root))
        files = {note.path: vault.root / note.path for note in notes if note.path in counts}
        return {path: counts[path] for path, note in files.items() if _modified(note) < _modified(file)}
    head = git.resolve(vault.root, "HEAD")
    if head is None:
        return {}
    if not counted_head or git.attempt(vault.root, "merge-base", "--is-ancestor", counted_head, head).status:
        counted_head = ""
    counts = dict(counts) if counted_head else {}
    try:
        commits = list(
            walk(vault, "--reverse", "--no-renames", start=f"{counted_head}..{head}" if counted_head else head)
        )
    except git.GitError:  # damaged history must not stop a read
        return counts
    for past in commits:
        for change in past.files:
            if change.kind != "changed" or past.source in ("", Source.USER):
                counts.pop(change.path, None)
            elif past.source == Source.AGENT:
                counts[change.path] = counts.get(change.path, 0) + 1
    store(file, (mark, head, counts))
    return counts


def _modified(file: os.PathLike[str]) -> float:
    return os.path.getmtime(file) if os.path.exists(file) else 0
