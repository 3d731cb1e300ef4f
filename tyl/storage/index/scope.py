"""Which notes a reader may see and wants to see."""

from typing import NamedTuple

from tyl.storage.notes.note import CHRONICLE_TYPES, PEOPLE_TYPES, Note, Status
from tyl.storage.search.documents import Filter
from tyl.storage.store.caller import Caller

PRIVATE = "private"


class Scope(NamedTuple):
    """An empty field does not narrow. Narrow one further with `_replace`."""

    private: bool = False  # also the folders of an adopted vault that are not included
    people: bool = True
    projects: tuple[str, ...] = ()  # "" stands for notes that apply everywhere
    types: tuple[str, ...] = ()
    without_types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()  # all of them
    federations: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()

    def as_filter(self) -> Filter:
        wanted = [
            *(("tag", (tag,)) for tag in self.tags),
            ("project", self.projects),
            ("type", self.types),
            ("federation", self.federations),
            ("status", self.statuses),
            ("source", self.sources),
        ]
        unwanted = [_facet("type", name) for name in self.without_types]
        unwanted += [] if self.private else [PRIVATE]
        unwanted += [] if self.people else [_facet("federation", "people")]
        return Filter(tuple(tuple(_facet(key, v) for v in values) for key, values in wanted if values), tuple(unwanted))

    def admits(self, note: Note, private: bool) -> bool:
        where, has = self.as_filter(), set(facets(note, private))
        return has.isdisjoint(where.none_of) and not any(map(has.isdisjoint, where.all_of))


def visible_to(caller: Caller) -> Scope:
    """All that the caller may ask for."""
    return Scope(private=True) if caller.is_person else Scope(people=not caller.vault.people_locked)


def injectable(caller: Caller) -> Scope:
    """What may reach an agent unasked: current notes of this project, and global ones."""
    return Scope(
        people=not caller.vault.people_locked,
        projects=("", *caller.serving_ids),
        without_types=(*CHRONICLE_TYPES, "memo"),
        statuses=(Status.CURRENT,),
    )


def facets(note: Note, private: bool) -> tuple[str, ...]:
    tags = {tag[:end] for tag in note.tags for end in range(len(tag) + 1) if tag[end : end + 1] in ("", "/")}
    federations = {*note.federations, *(["people"] if note.type in PEOPLE_TYPES else [])}
    return (
        _facet("type", note.type),
        _facet("project", note.project),
        _facet("status", note.status),
        _facet("source", note.source),
        *(_facet("tag", tag) for tag in sorted(tags)),
        *(_facet("federation", name) for name in sorted(federations)),
        *([PRIVATE] if private else []),
    )


def _facet(key: str, value: str) -> str:
    # A folder's path is a project id too, and may hold bytes that are not text.
    return f"{key}:{value.lower().encode(errors='replace').decode()}".replace("\n", " ")
