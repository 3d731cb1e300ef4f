"""A few notes, fenced for a hook's answer."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from tyl.host.files import BusyError
from tyl.memory.primer.fence import Section, fenced, without_secrets
from tyl.memory.primer.lines import detailed
from tyl.memory.recall.warnings import Checked
from tyl.storage.index.index import Index
from tyl.storage.index.reading import read_index
from tyl.storage.notes.note import Note, Source
from tyl.storage.store.caller import Caller
from tyl.storage.store.jobs import Job, ask

MOST_NOTES = 3


class Injection(NamedTuple):
    text: str = ""
    notes: tuple[str, ...] = ()
    withdrawn: tuple[str, ...] = ()  # the paths of notes that it says no longer hold


def injection(candidates: Iterable[Checked], shown: Collection[str], first: Sequence[Section] = ()) -> Injection:
    """The first candidates that are news, the user's rules worded as rules."""
    fresh = {check.note.path: check for check in candidates if is_news(check.note, shown)}
    chosen = list(fresh.values())[: max(MOST_NOTES - sum(len(section.given) for section in first), 0)]
    rules = [check for check in chosen if (check.note.type, check.note.source) == ("rule", Source.USER)]
    others = [check for check in chosen if check not in rules]
    sections = [
        Section(heading, [*map(detailed, checks)], [check.note.path for check in checks])
        for heading, checks in (("The user's rules. Follow them:", rules), ("Notes that may bear on this:", others))
    ]
    if not (sections := [section for section in without_secrets((*sections, *first)) if section.lines]):
        return Injection()
    text = fenced(line for section in sections for line in (section.heading, *section.lines))
    return Injection(text, tuple(path for section in sections for path in section.given))


def is_news(note: Note, shown: Collection[str]) -> bool:
    return note.path not in shown and not note.is_starter


def unless_busy(caller: Caller, find: Callable[[Index], Injection]) -> Injection:
    """A hook does not wait for much indexing: the worker does it, and the next hook finds the notes."""
    try:
        return read_index(caller.vault, find, hurried=True)
    except BusyError:
        ask(caller.vault, Job.INDEX)
        return Injection()
