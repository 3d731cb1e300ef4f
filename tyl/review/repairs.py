"""Draft the change that puts a sure successor's name into a note. The user decides on it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tyl.drift.checks import by_checkout, stale_notes
from tyl.drift.code.anchors import find_anchors
from tyl.drift.code.code_names import is_distinctive
from tyl.drift.findings import LETTER, NOTICES, STALE_CODE, Finding, FindingKind, endings, spelled
from tyl.host.errors import TylError
from tyl.host.projects import find_project
from tyl.review import proposals as proposal
from tyl.review.proposals import Idea, Proposal
from tyl.review.proposing import propose
from tyl.vault.notes.header import cut
from tyl.vault.notes.note import Note
from tyl.vault.notes.writer import with_properties
from tyl.vault.vault import SYSTEM, Caller

_LINKS = r"(\[\[[^\[\]\n]*\]\]|\b\w{1,20}://\S+)"


def repairs(caller: Caller, projects: tuple[str, ...] = ()) -> Iterator[Idea]:
    """One for each note with committed renames or moves, of some projects or of all on this machine."""
    projects = projects or (*caller.project_ids, *caller.vault.checkouts())
    for note, findings in stale_notes(caller, projects) if projects else ():
        sure = [finding for finding in findings if is_a_swap(finding)]
        # A note that has both names says something about the two, which swapping one would garble.
        sure = [finding for finding in sure if _swapped(note.body, note, _reversed(finding)) == note.body]
        with suppress(TylError):  # a header that tyl cannot change safely is the user's to edit
            if sure and (text := _repaired(caller, note, sure, findings)) != caller.vault.read(note.path):
                swaps = [f"`{finding.mention}` → `{finding.successor}`" for finding in sure]
                yield Idea(
                    proposal.ProposalKind.REPAIR,
                    summary=f"{', '.join(swaps)} in {note.title}",
                    reason="The code that this note names has a new name or place.",
                    notes=(note.name,),
                    files={note.path: text},
                    evidence=tuple(finding.message for finding in sure),
                    about=(note.path, *swaps),
                )


def propose_repairs(caller: Caller, projects: tuple[str, ...] = ()) -> list[Proposal]:
    """Those that now wait for review; none that the user has rejected."""
    proposals = []
    for idea in repairs(caller, projects):
        with suppress(TylError):  # a note that holds a secret may not be copied to a branch
            proposals.append(propose(caller.vault, idea, SYSTEM))
    return [found for found in proposals if found]


def is_a_swap(finding: Finding) -> bool:
    """A member with both a new name and a new class is not: `client.get()` does not tell what to call the object."""
    is_plain_name = finding.kind is FindingKind.RENAMED and "." not in (finding.successor or "")
    return bool(finding.commit and finding.successor and (finding.kind is FindingKind.MOVED or is_plain_name))


def _repaired(caller: Caller, note: Note, sure: Sequence[Finding], findings: Sequence[Finding]) -> str:
    text = caller.vault.read(note.path)
    body = old_body = cut(text.removeprefix("\ufeff")).body
    title, anchors = note.title, note.anchors
    for finding in sure:
        title, body = _swapped(title, note, finding), _swapped(body, note, finding)
        anchors = tuple(_swapped_anchor(anchor, finding) for anchor in anchors)
    changes: dict[str, object] = {"title": title} if note.text("title") else {}
    if "anchors" in note.properties:
        changes["anchors"] = anchors
        # A newer commit would hide what else is wrong with the note.
        if all(finding in sure for finding in findings if finding.kind in (*STALE_CODE, *NOTICES, FindingKind.CHANGED)):
            changes |= _renewed(caller, note, f"{title}\n{body}", anchors)
    return with_properties(text.removesuffix(old_body) + body, changes)


def _renewed(caller: Caller, note: Note, text: str, anchors: Sequence[str]) -> dict[str, object]:
    for project in filter(None, map(find_project, by_checkout(caller, [note]))):
        found = find_anchors(project, text)
        if {anchor.rpartition("#")[2] for anchor in anchors} <= {anchor.rpartition("#")[2] for anchor in found.anchors}:
            return found._asdict() | {"uncommitted": found.uncommitted or None}
    return {}


def _names(finding: Finding) -> tuple[str, str]:
    return finding.mention or "", finding.successor or ""


def _reversed(finding: Finding) -> Finding:
    old, new = _names(finding)
    owner = old[: old.rfind(".") + 1] if finding.kind is FindingKind.RENAMED else ""
    return finding._replace(mention=owner + new, successor=old.removeprefix(owner))


def _swapped_anchor(anchor: str, finding: Finding) -> str:
    (old, new), (path, mark, symbol) = _names(finding), anchor.partition("#")
    if finding.kind is FindingKind.MOVED:
        return new + anchor.removeprefix(old) if path == old or (old.endswith("/") and path.startswith(old)) else anchor
    if f"{symbol}.".startswith(f"{old}."):
        symbol = old[: old.rfind(".") + 1] + new + symbol.removeprefix(old)
    return path + mark + symbol


def _swapped(text: str, note: Note, finding: Finding) -> str:
    """Links and addresses stay as they are."""
    old, new = _names(finding)
    pattern = _path_pattern(old) if finding.kind is FindingKind.MOVED else _name_pattern(old, note)
    new = new.rstrip("/")
    parts = re.split(_LINKS, text)
    parts[::2] = [re.sub(pattern, lambda found: found["lead"] + new, part) for part in parts[::2]]
    return "".join(parts)


def _path_pattern(path: str) -> str:
    spellings = [end for end in endings(path) if "/" in end or "." in end or end == path]
    choices = "|".join(map(re.escape, spellings)) or rf"{re.escape(path[:-1])}(?=/)"
    return rf"(?<!{LETTER}|[./-])(?P<lead>\./|)(?:{choices})(?!-|\.?{LETTER})"


def _name_pattern(symbol: str, note: Note) -> str:
    """A common word is the symbol only where it is written as code, and after nothing but its own class or module."""
    owner, _, name = symbol.rpartition(".")
    word = spelled(name).pattern
    if is_distinctive(name):
        return rf"(?P<lead>)(?<!/){word}(?!/|\.[a-z]{{1,4}}\b(?!\())"
    modules = (part for anchor in note.anchors for part in re.findall(r"\w+", anchor.partition("#")[0]))
    qualifiers = "|".join(map(re.escape, [owner] if owner else modules))
    return rf"(?P<lead>\b(?i:{qualifiers})(?:\.|::)|`|(?<![.:\w])(?={word}(?:\(|\.\w+[(`]))){word}"
