"""The numbers behind the charts, which the templates draw without a script."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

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
    """One for each measure that an entry has; a day's entries are averaged."""
    entries = [read_entry(note) for note in notes if note.created]
    lines = []
    for name, (low, high) in RANGES.items():
        by_day: dict[str, list[float]] = {}
        for entry in entries:
            if (value := getattr(entry, name)) is not None:
                by_day.setdefault(entry.date, []).append(value)
        if by_day:
            lines.append(_line(name, ((day, sum(values) / len(values)) for day, values in by_day.items()), low, high))
    return lines


def preference_lines(histories: Sequence[PreferenceHistory]) -> list[tuple[Preference, Sequence[tuple[float, float]]]]:
    """Each preference as it stands, best liked first, with its score after each day of observations."""
    lines = [
        (history.snapshots[-1], _spread(list(enumerate(past.score for past in history.snapshots)), 0, 1))
        for history in histories
    ]
    return sorted(lines, key=lambda line: -line[0].score)


def _line(label: str, values: Iterable[tuple[str, float]], low: int, high: int) -> Line:
    ordered = sorted(values)
    points = _spread([(date.fromisoformat(day).toordinal(), value) for day, value in ordered], low, high)
    return Line(label, points, ordered[0][0], *ordered[-1], low, high)


def _spread(values: Sequence[tuple[int, float]], low: int, high: int) -> list[tuple[float, float]]:
    start, end = values[0][0], values[-1][0]
    return [
        (round(100 * (x - start) / (end - start), 1) if end > start else 100, round(100 * (high - y) / (high - low), 1))
        for x, y in values
    ]


def _monday(day: str) -> date:
    known = date.fromisoformat(day)
    return known - timedelta(days=known.weekday())
