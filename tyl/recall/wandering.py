"""An unexpected but related note: two steps from the start, where a search would not have led."""

import random

from tyl.host.records import NamedTuple
from tyl.recall.answers import Hit, as_hit
from tyl.recall.warnings import checked
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope, visible_to
from tyl.vault.notes.note import Note, Status
from tyl.vault.vault import Caller

OBVIOUS = 3  # this many of the best hits are what a search would show
NEIGHBOURS = 6
RECENT = 50


class Wandered(NamedTuple):
    via: list[str]  # the names of the notes on the way
    results: list[Hit]  # one, unless the vault is too small


def wander(caller: Caller, query: str = "") -> Wandered:
    """Without a query, the start is a recent note."""
    scope = visible_to(caller)._replace(statuses=(Status.CURRENT,), sources=("user", "agent"))

    def walk(index: Index) -> Wandered:
        if query.strip():
            obvious = [note for note, _ in index.search(query, scope, OBVIOUS)[:OBVIOUS]]
        else:
            recent = index.notes(scope, RECENT)
            obvious = random.sample(recent, min(1, len(recent)))
        way = obvious[:1]
        for _ in range(2 if way else 0):
            if fresh := [note for note in _neighbours(index, scope, way[-1]) if note not in (*obvious, *way)]:
                way.append(random.choice(fresh))
        if len(way) == 1:
            way += obvious[1:][-1:]
        if len(way) < 2:
            return Wandered([], [])
        return Wandered(
            [note.name for note in way[:-1]], [as_hit(checked(caller, index, scope, way[-1:], quick=False)[0])]
        )

    return read_index(caller.vault, walk)


def _neighbours(index: Index, scope: Scope, note: Note) -> list[Note]:
    linked = [other for other in (*index.linked(note), *index.backlinks(note)) if index.admits(scope, other)]
    return [
        *linked,
        *(other for other, _ in index.search(f"{note.title} {note.body[:300]}", scope, NEIGHBOURS)[:NEIGHBOURS]),
    ]
