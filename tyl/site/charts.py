"""The numbers behind the charts, which the templates draw without a script."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import groupby

from tyl.host.records import NamedTuple
from tyl.mind.preferences import Preference, PreferenceHistory
from tyl.mind.reflections import RANGES, read_entry
from tyl.vault.notes.note import Note, Source

WEEKS = 26


class Week(NamedTuple):
    start: str
    month: str  # set in the first week of a month
    yours: int
    others: int


class Line(NamedTuple):
    """Points are in percent of the chart, from its top left."""

    label: str
    points: Sequence[tuple[float, float]]
    first: str
    last: str
    value: float
    low: int
    high: int


def activity(notes: Sequence[Note]) -> list[Week]:
    """The weeks up to the newest note, so that a vault that has rested still has a chart."""
    days = [(_monday(note.created), note.source is Source.USER) for note in notes if note.created]
    this_week = _monday(date.today().isoformat())
    counts = Counter(day for day in days if date(1971, 1, 1) < day[0] <= this_week)
    if not counts:
        return []
    end = max(counts)[0]
    starts = (end - timedelta(weeks=back) for back in reversed(range(WEEKS)))
    return [
        Week(str(day), f"{day:%b}" if day.day <= 7 else "", counts[day, True], counts[day, False]) for day in starts
    ]


def journal_lines(notes: Sequence[Note]) -> list[Line]:
    """One for each measure that an entry has. The notes come newest first."""
    entries = [(note.created, measures(note)) for note in reversed(notes) if note.created]
    series = {name: [(day, values[name]) for day, values in entries if name in values] for name in RANGES}
    return [_line(name, values, *RANGES[name]) for name, values in series.items() if values]


def measures(note: Note) -> dict[str, float]:
    """Those that a journal entry has."""
    entry = read_entry(note)
    return {name: value for name in RANGES if (value := getattr(entry, name)) is not None}


def preference_lines(histories: Sequence[PreferenceHistory]) -> list[tuple[Preference, Sequence[tuple[float, float]]]]:
    """Each preference as it stands, best liked first, with its score after each day of observations."""
    lines = [
        (history.snapshots[-1], _spread(list(enumerate(past.score for past in history.snapshots)), 0, 1))
        for history in histories
    ]
    return sorted(lines, key=lambda line: -line[0].score)


def _line(label: str, values: Sequence[tuple[str, float]], low: int, high: int) -> Line:
    """The entries of one day share its width."""
    placed = []
    for day, group in groupby(values, key=lambda pair: pair[0]):
        its = [value for _, value in group]
        placed += [(date.fromisoformat(day).toordinal() + at / len(its), value) for at, value in enumerate(its)]
    return Line(label, _spread(placed, low, high), values[0][0], *values[-1], low, high)


def _spread(values: Sequence[tuple[float, float]], low: int, high: int) -> list[tuple[float, float]]:
    start, end = values[0][0], values[-1][0]
    return [
        (round(100 * (x - start) / (end - start), 1) if end > start else 100, round(100 * (high - y) / (high - low), 1))
        for x, y in values
    ]


def _monday(day: str) -> date:
    known = date.fromisoformat(day)
    return known - timedelta(days=known.weekday())
