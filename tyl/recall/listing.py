"""One note whole, or a list of notes."""

from collections.abc import Mapping

from tyl.host.records import NamedTuple
from tyl.recall.answers import Filters, filtered
from tyl.recall.lookup import guess_note
from tyl.recall.warnings import checked
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, injectable, visible_to
from tyl.vault.notes.note import RELATIONS, Note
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


def list_rules(caller: Caller, *, all_projects: bool = False) -> list[Note]:
    """Those in force, newest first. A project's exception replaces a wider rule in that project only."""
    here = injectable(caller)._replace(types=("rule",))

    def query(index: Index) -> list[Note]:
        if all_projects:
            return index.notes(here._replace(projects=()))
        return [note for note in index.notes(here) if index.replacement(note, injectable(caller)) is note]

    return read_index(caller.vault, query)


def list_notes(caller: Caller, filters: Filters, limit: int = -1) -> Listed:
    def query(index: Index) -> Listed:
        scope = filtered(caller, index, filters)
        return Listed(index.count(scope), index.notes(scope, limit))

    return read_index(caller.vault, query)
