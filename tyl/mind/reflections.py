"""Reflective entries, each a note with a mood and four measures."""

from collections.abc import Mapping

from tyl.host import clock
from tyl.host.errors import UsageError
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.remember.draft import Draft
from tyl.remember.saving import Saved, remember
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import visible_to
from tyl.vault.notes.note import Note
from tyl.vault.vault import Caller

RANGES = {"agency": (0, 1), "entropy": (0, 1), "valence": (-1, 1), "salience": (0, 1)}


class JournalEntry(NamedTuple):
    name: str
    path: str
    title: str
    date: str
    source: str
    mood: str
    agency: float | None
    entropy: float | None
    valence: float | None
    salience: float | None


def add_entry(caller: Caller, text: str, mood: str, measures: Mapping[str, float], day: str = "") -> Saved:
    """`measures` holds any of RANGES. The entry belongs to the caller's project."""
    for name, value in measures.items():
        low, high = RANGES[name]
        if not low <= value <= high:
            raise UsageError(f"{name.title()} runs from {low} to {high}; give a number in that range.")
    rounded = {name: round(float(value), 2) for name, value in measures.items()}
    # The time keeps the entries of one day in the same order on every machine.
    properties = {"created": day or clock.today(), "time": clock.now(), "mood": one_line(mood), **rounded}
    return remember(caller, Draft(text, "journal", properties=properties))


def list_entries(caller: Caller, limit: int = -1) -> list[JournalEntry]:
    """The last `limit`, oldest first."""
    scope = visible_to(caller)._replace(types=("journal",), private=False)
    notes = read_index(caller.vault, lambda index: index.notes(scope))
    notes.sort(key=lambda note: (note.created, note.text("time")), reverse=True)
    return [read_entry(note) for note in reversed(notes[:limit] if limit > 0 else notes)]


def read_entry(note: Note) -> JournalEntry:
    """A measure that is absent, or no number in its range, is None."""
    measures = (_measure(note, name) for name in RANGES)
    return JournalEntry(note.name, note.path, note.title, note.created, note.source, note.text("mood"), *measures)


def _measure(note: Note, name: str) -> float | None:
    try:
        value = float(note.text(name).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if RANGES[name][0] <= value <= RANGES[name][1] else None
