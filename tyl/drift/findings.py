"""What can be wrong with a note, how that is worded, and how much it lowers the note's rank."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
lazy import math

from tyl.drift.code.verdicts import UNCOMMITTED, UNSPACED, Fate, Subject, Verdict
from tyl.host import clock
from tyl.host.records import NamedTuple
from tyl.vault.notes.note import CHRONICLE_TYPES, Note
lazy from tyl.drift.code.code_names import find_mentions

NAMED_IN_A_WARNING = 3
LETTER = rf"[^\W{UNSPACED}]"


class FindingKind(StrEnum):
    """The gravest first, since a short line has room for only one warning."""

    RENAMED = "renamed"
    MOVED = "moved"
    GONE = "gone"
    MISSING = "missing"  # it is not there, and history does not say why
    DIFFERS = "differs"  # a port, a version or another value
    POSSIBLY_STALE = "possibly-stale"
    NOT_ON_BRANCH = "not-on-this-branch"
    UNCHECKED = "unchecked"  # only a hook gives this
    CHANGED = "changed"
    BROKEN_LINK = "broken-link"
    AGED = "aged"
    UNCONFIRMED = "unconfirmed"


STALE_CODE = (FindingKind.RENAMED, FindingKind.MOVED, FindingKind.GONE, FindingKind.MISSING, FindingKind.DIFFERS)
NOTICES = (
    FindingKind.POSSIBLY_STALE,
    FindingKind.NOT_ON_BRANCH,
)  # worth a warning, but no proof that the note is wrong

_WEIGHTS = (
    ({*STALE_CODE, *NOTICES}, 0.5),
    ({FindingKind.BROKEN_LINK}, 0.8),
    ({FindingKind.AGED}, 0.5),
    ({FindingKind.UNCONFIRMED}, 0.3),
)


class Finding(NamedTuple):
    note: str  # its name
    kind: FindingKind
    mention: str | None  # the name, path or link that it is about
    successor: str | None
    commit: str | None
    message: str  # the warning that an agent reads


def weight(findings: Iterable[Finding]) -> float:
    """Freshness × drift. Each cause counts once, however many findings it has."""
    kinds = {finding.kind for finding in findings}
    return math.prod((factor for cause, factor in _WEIGHTS if cause & kinds), start=1.0)


def elsewhere(findings: Iterable[Finding]) -> bool:
    """Whether the note speaks of code that this branch has never had."""
    return any(finding.kind is FindingKind.NOT_ON_BRANCH for finding in findings)


def summed_up(findings: Sequence[Finding]) -> list[Finding]:
    """A note's findings for a reader: one for all that a commit removed."""
    groups: dict[object, list[Finding]] = {}
    for finding in dict.fromkeys(findings):
        groups.setdefault(
            finding.commit if finding.kind is FindingKind.GONE and finding.commit else finding, []
        ).append(finding)
    return [_together(group) if group[1:] else group[0] for group in groups.values()]


def _together(gone: Sequence[Finding]) -> Finding:
    *names, last = (f"`{finding.mention}`" for finding in gone[:NAMED_IN_A_WARNING])
    names, last = ([*names, last], f"{more} more") if (more := len(gone[NAMED_IN_A_WARNING:])) else (names, last)
    cause = gone[0].message[gone[0].message.rindex(f" in {(gone[0].commit or '')[:7]}") :]
    return gone[0]._replace(message=f"{', '.join(names)} and {last} are gone: they were removed or replaced{cause}")


def code_findings(note: Note, subjects: Sequence[Subject], verdicts: Mapping[Subject, Verdict]) -> list[Finding]:
    found = []
    for subject in subjects:
        if (verdict := verdicts[subject]).fate is not Fate.HOLDS:
            finding = _finding(note, subject, verdict)
            alive = [verdicts[other].path for other in subjects if not other.symbol and verdicts[other].path]
            text = f"{note.title}\n{note.body}"
            # A global note holds on every branch.
            is_moot = not note.project and finding.kind in NOTICES
            if not (is_moot or is_edited_away(note, subject) or _still_reads_true(text, subject, finding, alive)):
                found.append(finding)
    return found


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    unique = {(finding.kind, finding.mention or finding.message): finding for finding in findings}
    return sorted(unique.values(), key=lambda finding: list(FindingKind).index(finding.kind))


def is_edited_away(note: Note, subject: Subject) -> bool:
    """Whether tyl anchored a note, which then has a commit, to something that it has since ceased to name."""
    text = f"{note.title}\n{note.body}"
    if not subject.symbol:
        return bool(note.commit) and subject.paths[0].rstrip("/").rpartition("/")[2] not in text
    return bool(note.commit) and _words(text).isdisjoint(_words(subject.symbol))


@lru_cache(maxsize=2)
def _words(text: str) -> set[str]:
    """`--dry-run` also counts as `dry_run`, since a flag may be anchored to the field that it is made from."""
    spellings = f"{text} {text.replace('-', '_')}"
    return {word.strip("_") for word in re.findall(rf"{LETTER}+", spellings)}


def unchecked(note: Note) -> list[Finding]:
    """For a note whose anchors the worker has yet to infer."""
    message = "The names in this note have not been checked against the code yet."
    names_code = note.type not in CHRONICLE_TYPES and find_mentions(f"{note.title}\n{note.body}")
    return [Finding(note.name, FindingKind.UNCHECKED, None, None, None, message)] if names_code else []


def spelled(name: str) -> re.Pattern[str]:
    """A whole name, or a path that is not the end of a longer one."""
    return re.compile(rf"(?<!{LETTER}|-){re.escape(name)}" + ("" if name.endswith("/") else rf"(?!-?{LETTER})"))


def endings(path: str) -> Iterator[str]:
    """`src/app/config.py`, `app/config.py`, `config.py`."""
    parts = path.rstrip("/").split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _still_reads_true(text: str, subject: Subject, finding: Finding, alive: list[str]) -> bool:
    """Whether the note has been corrected by hand, or says only `config.py` and there still is one."""
    if subject.symbol:
        old, new = (finding.mention or "").rpartition(".")[2], finding.successor
        if not new or text.count(new) <= text.count(old) * old.count(new):  # which saves compiling two patterns
            return False
        return bool(spelled(new).search(text) and not spelled(old).search(text))
    written = next((end for end in endings(subject.paths[0]) if end in text), None)
    if written is None:
        return bool(finding.successor and finding.successor in text)
    return written != subject.paths[0].rstrip("/") and any(f"/{path}".endswith(f"/{written}") for path in alive)


def _finding(note: Note, subject: Subject, verdict: Verdict) -> Finding:
    mention, successor = subject.symbol or subject.paths[0], None
    what = f"`{mention}`"
    if verdict.fate is Fate.SUCCEEDED and subject.symbol:
        (old_owner, _, old), (new_owner, _, new) = subject.symbol.rpartition("."), verdict.symbol.rpartition(".")
        kind, successor = FindingKind.RENAMED, new if old_owner == new_owner else verdict.symbol
        message = f"{what} was renamed to `{verdict.symbol}`{when(verdict)}."
        if old == new:
            mention, successor = old_owner, new_owner
            message = f"`{old_owner}` was renamed to `{new_owner}`{when(verdict)}."
    elif verdict.fate is Fate.SUCCEEDED:
        kind, successor = FindingKind.MOVED, verdict.path
        message = f"{what} was moved to `{successor}`{when(verdict)}."
    elif verdict.fate is Fate.GONE:
        kind = FindingKind.GONE
        message = f"{what} is gone from {subject.paths[0]}" if subject.symbol else f"{what} is gone"
        message += f": it was removed or replaced{when(verdict)}." if verdict.commit else "."
    elif verdict.fate is Fate.CHANGED:
        kind = FindingKind.CHANGED
        message = f"{what} in {verdict.path} differs largely from when this note was written; the note may still hold."
    elif verdict.fate is Fate.ELSEWHERE:
        kind = FindingKind.NOT_ON_BRANCH
        message = f"{what} is not on this branch, so this note may hold only on another."
    elif verdict.fate is Fate.ABSENT:
        kind = FindingKind.MISSING
        message = f"{what} is not in this checkout, whose history is too short to say why."
    else:
        kind = FindingKind.POSSIBLY_STALE
        message = (
            f"This note is possibly stale: {what} is not in {subject.paths[0] if subject.symbol else 'this checkout'}."
        )
    commit = None if verdict.commit in ("", UNCOMMITTED) else verdict.commit
    return Finding(note.name, kind, mention, successor, commit, message)


def when(verdict: Verdict) -> str:
    if verdict.commit == UNCOMMITTED:
        return " in changes that are not committed yet"
    return f" in {verdict.commit[:7]} ({clock.age(time.strftime('%Y-%m-%d', time.localtime(verdict.time)))})"
