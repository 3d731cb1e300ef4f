"""Record the preferences that a session showed, and a journal entry if it deserves one."""

from collections.abc import Iterator

from tyl.host.wording import one_line
from tyl.learning.crystallize.digest import Piece, Voice
from tyl.learning.crystallize.memories import LONGEST_TEXT, Dropped
from tyl.learning.crystallize.reading import Reading, Reflection
from tyl.memory.history.commits import list_commits
from tyl.memory.mind.journal import RANGES, add_entry
from tyl.memory.mind.preferences import SUBJECT_LENGTH, Holder, Observation, observe
from tyl.memory.remember.remember import Saved
from tyl.storage.store.caller import Caller

LEAST_SALIENCE = 0.5
_VOICES = {Holder.USER: Voice.USER, Holder.AGENT: Voice.AGENT}


def record_mind(caller: Caller, piece: Piece, reading: Reading, day: str) -> Iterator[Saved | Dropped]:
    observations = []
    for taste in reading.tastes:
        holder, quote, subject = Holder(taste.holder), piece.find(taste.quote), one_line(taste.subject)
        if quote is None or quote.voice is not _VOICES[holder]:
            yield Dropped(subject, f"a preference needs the {holder}'s own words")
        elif 0 < len(subject) <= SUBJECT_LENGTH:
            observations.append(Observation(holder, subject, taste.liked))
    if observations:
        observe(caller, observations, day)
    if (reflection := reading.reflection) and _deserves_entry(caller, piece, reflection):
        measures = {name: max(low, min(high, getattr(reflection, name))) for name, (low, high) in RANGES.items()}
        yield add_entry(caller, reflection.text, one_line(reflection.mood, 40), measures, day)


def _deserves_entry(caller: Caller, piece: Piece, reflection: Reflection) -> bool:
    """At most one for a session, however many pieces it is read in."""
    is_sound = 0 < len(reflection.text.strip()) <= LONGEST_TEXT
    if not (is_sound and reflection.salience >= LEAST_SALIENCE and piece.find(reflection.quote)):
        return False
    commits = list_commits(caller.vault, session=caller.author.session)
    return not any("journal/entries/" in file.path for commit in commits for file in commit.files)
