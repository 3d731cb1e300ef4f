"""One note whole, or a list of notes."""

from collections.abc import Mapping, Sequence

from tyl.drift.checks import check_notes
from tyl.drift.findings import STALE_CODE, Finding, summed_up
from tyl.host.records import NamedTuple
from tyl.recall.answers import Filters, filtered
from tyl.recall.lookup import guess_note
from tyl.recall.warnings import checked
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, injectable, visible_to
from tyl.vault.notes.note import CHRONICLE_TYPES, RELATIONS, Note, Status
from tyl.vault.vault import Caller

_LISTED = ("name", "path", "title", "type", "project", "source", "evidence", "status", "created", "tags")
_OPTIONAL = (
    "confirmed",
    "stale_after",
    "aliases",
    "federations",
    "paths",
    "anchors",
    "commit",
    "quote",
    "author",
    "pinned",
    "publish",
)


class WholeNote(NamedTuple):
    note: Note
    links: list[str]
    backlinks: list[str]
    warnings: tuple[str, ...]

    def fields(self) -> Mapping[str, object]:
        """The note's properties in their clean form, beside its body and links."""
        note = self.note
        known = {name: getattr(note, name) for name in _OPTIONAL if getattr(note, name)}
        relations = {
            name: [f"[[{target}]]" for target in note.targets(name)] for name in RELATIONS if note.targets(name)
        }
        rest = {"body": note.body, "links": self.links, "backlinks": self.backlinks, "warnings": self.warnings}
        return {**note.properties, **summary(note), **known, **relations, **rest}


class Listed(NamedTuple):
    total: int
    notes: list[Note]
    findings: Mapping[str, Sequence[Finding]]  # by path; only those about the code that a note names

    def warnings(self, note: Note) -> list[str]:
        return [finding.message for finding in summed_up(self.findings.get(note.path, ()))]

    def mark(self, note: Note) -> str:
        """A word for why the note may not hold; empty if it does."""
        return note.status if note.status is not Status.CURRENT else "stale" if self.warnings(note) else ""


def _listed(caller: Caller, index: Index, total: int, notes: list[Note]) -> Listed:
    claims = [note for note in notes if note.status is Status.CURRENT and note.type not in CHRONICLE_TYPES]
    found = check_notes(caller, index, claims, quick=False).items()
    return Listed(total, notes, {path: [one for one in each if one.kind in STALE_CODE] for path, each in found})


def summary(note: Note) -> dict[str, object]:
    return {name: getattr(note, name) for name in _LISTED} | {"project": note.project or None}


def show(caller: Caller, wanted: str) -> WholeNote:
    scope = visible_to(caller)

    def query(index: Index) -> WholeNote:
        note = guess_note(index, scope, wanted)
        warnings = checked(caller, index, scope, [note], quick=False)[0].warnings
        if (newer := index.replacement(note, scope)) is not note:
            warnings = (*warnings, f"[[{newer.name}]] replaces this note.")
        links, backlinks = (
            [other.name for other in others if index.admits(scope, other)]
            for others in (index.linked(note), index.backlinks(note))
        )
        return WholeNote(note, links, backlinks, warnings)

    return read_index(caller.vault, query)


def list_rules(caller: Caller, *, all_projects: bool = False) -> Listed:
    """Those in force, newest first. A project's exception replaces a wider rule in that project only."""
    here = injectable(caller)._replace(types=("rule",))

    def query(index: Index) -> Listed:
        if all_projects:
            rules = index.notes(here._replace(projects=()))
        else:
            rules = [note for note in index.notes(here) if index.replacement(note, injectable(caller)) is note]
        return _listed(caller, index, len(rules), rules)

    return read_index(caller.vault, query)


def list_notes(caller: Caller, filters: Filters, limit: int = -1) -> Listed:
    def query(index: Index) -> Listed:
        scope = filtered(caller, index, filters)
        return _listed(caller, index, index.count(scope), index.notes(scope, limit))

    return read_index(caller.vault, query)
