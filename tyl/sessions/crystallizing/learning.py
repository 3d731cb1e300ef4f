"""Crystallize the part of one session that has not been read yet."""

from collections.abc import Iterator, Sequence
from datetime import date
from math import inf

from tyl.host import clock
from tyl.host.errors import TylError
from tyl.host.files import BusyError
from tyl.host.git import GitError
from tyl.host.messages import one_line
from tyl.host.models.model_choice import Model
from tyl.host.models.usage import Trigger
from tyl.host.records import NamedTuple
from tyl.mind.preferences import SUBJECT_LENGTH, Holder, Observation, observe
from tyl.mind.reflections import RANGES, add_entry
from tyl.remember.curating import settle_heard
from tyl.remember.draft import Draft
from tyl.remember.saving import Saved, remember
from tyl.sessions import activity
from tyl.sessions.activity import requested
from tyl.sessions.crystallizing.memories import LONGEST_TEXT, Dropped, vet
from tyl.sessions.crystallizing.model_request import (
    HeardVerdict,
    Piece,
    Reading,
    Reflection,
    Summary,
    Voice,
    ask_about,
    parse_reading,
    pieces,
)
from tyl.sessions.crystallizing.progress import Progress, read_progress, write_progress
from tyl.sessions.crystallizing.session_note import find_session_note, plain_summary, render, save_session_note
from tyl.vault.events import Event
from tyl.vault.git_log import list_commits
from tyl.vault.index.freshness import read_index
from tyl.vault.notes.note import Note
from tyl.vault.notes.words import same_words
from tyl.vault.session_folders import Session
from tyl.vault.shown import saved_notes
from tyl.vault.vault import Caller
from tyl.vault.visits import during

LEAST_SALIENCE = 0.5
_VOICES = {Holder.USER: Voice.USER, Holder.AGENT: Voice.AGENT}


class Work(NamedTuple):
    caller: Caller  # the session's agent, in its project
    session: Session
    events: Sequence[Event]  # all of them, read or not
    model: Model | None
    trigger: Trigger


def crystallize_session(work: Work) -> Iterator[Saved | Dropped]:
    """The watermark moves after each piece, so a failure costs only the piece that it happened in."""
    while (progress := read_progress(work.caller.vault, work.session.id)).events < len(work.events):
        if progress.note and not find_session_note(work.caller, progress.note):  # forgotten, so not to come back
            progress = progress._replace(note="", summary={}, told_from=progress.events)
        if progress.paid:
            yield from _save_reading(work, progress)
        elif work.model:
            _read_piece(work, work.model, progress)
        else:
            yield from _without_model(work, progress)


def _read_piece(work: Work, model: Model, progress: Progress) -> None:
    piece, summary = next(pieces(work.events[progress.events :])), Summary(**progress.summary)
    so_far = f"{summary.title}\n{render(summary)}".strip()
    answer = ask_about(work.caller, piece, _to_check(work, piece), so_far, _day(piece.events), model, work.trigger)
    write_progress(work.caller.vault, work.session.id, progress._replace(paid=answer, paid_for=len(piece.events)))


def _save_reading(work: Work, progress: Progress) -> Iterator[Saved | Dropped]:
    """Doing this twice, after a crash, saves nothing twice: the same words are a repeat."""
    reading, end = parse_reading(progress.paid), progress.events + progress.paid_for
    piece = next(pieces(work.events[progress.events : end]))
    caller, day = work.caller._replace(author=work.caller.author._replace(model=reading.model)), _day(piece.events)
    # The last first, since it may have replaced an earlier one, which then comes back to be judged.
    order = saved_notes(caller.vault, work.session.id)
    for check in sorted(
        (each for each in reading.checks if each.note in order), key=lambda each: -order.index(each.note)
    ):
        if note := settle_heard(caller, check.note, follows=check.follows, everywhere=check.everywhere):
            yield Dropped(note.title, "it does not follow from the user's words, so it is now the agent's")
    for memory in reading.memories:
        # A verdict on an existing note is about those that the model was shown, which are the session's.
        quote = piece.find(memory.quote) if memory.verdict is HeardVerdict.NEW else None
        saver = _in_turn(work, caller, quote.time) if quote else caller
        draft = vet(saver, piece, memory)
        yield draft if isinstance(draft, Dropped) else _save(saver, draft, day)
    yield from record_mind(caller, piece, reading, day)
    yield from _finish(work._replace(caller=caller), progress, reading.summary, end)


def _without_model(work: Work, progress: Progress) -> Iterator[Saved | Dropped]:
    unread = work.events[progress.events :]
    quoted = [note.quote for note in _saved(work)]  # by the agent, in words of its own
    for event in activity.typed(unread):
        if (draft := requested(event.text)) and not any(same_words(quote, event.text) for quote in quoted):
            yield _save(_in_turn(work, work.caller, event.time), draft._replace(said=event.time), _day([event]))
    yield from _finish(work, progress, plain_summary(unread, Summary(**progress.summary)), len(work.events))


def _in_turn(work: Work, caller: Caller, time: float) -> Caller:
    """In the project of the turn in which something was said."""
    prompts = [event.time for event in activity.typed(work.events)]
    start = max((each for each in prompts if each <= time), default=0)
    return during(caller, start, min((each for each in prompts if each > time), default=inf))


def _saved(work: Work) -> list[Note]:
    """What the agent saved during the session."""
    paths = saved_notes(work.caller.vault, work.session.id)
    return read_index(work.caller.vault, lambda index: list(filter(None, map(index.note, paths))))


def _to_check(work: Work, piece: Piece) -> list[Note]:
    """Those whose quote is in this piece, and those that were saved during it on words from an earlier one."""
    start = piece.events[0].time
    saved_since = saved_notes(work.caller.vault, work.session.id, since=start) if work.events[0].time < start else []
    heard = (note for note in _saved(work) if note.is_heard)
    return [
        note
        for note in heard
        if piece.find(note.quote.rstrip("…")) or (note.path in saved_since and clock.seconds(note.text("said")) < start)
    ]


def _save(caller: Caller, draft: Draft, day: str) -> Saved | Dropped:
    is_backdated = day != date.today().isoformat() and not (draft.amends or draft.repeats)
    try:
        return remember(caller, draft._replace(properties={"created": day} if is_backdated else {}))
    except BusyError, GitError:
        raise
    except TylError as refusal:  # about this one note, which no retry would change
        return Dropped(draft.title or draft.text, str(refusal))


def _finish(work: Work, progress: Progress, summary: Summary, end: int) -> Iterator[Saved]:
    events, saved = work.events[progress.told_from : end], None
    done = Progress(end, progress.note, progress.written, summary._asdict(), progress.told_from)
    if body := render(summary, events):
        old = find_session_note(work.caller, progress.note)
        # A note that the user has edited is theirs; the session goes on in a new one.
        own = old if old and old.body.strip() in (progress.written, body) else None
        saved = save_session_note(work.caller, work.session, summary.title, body, _day(events), own)
        note = find_session_note(work.caller, saved.path)
        done = done._replace(note=saved.path, written=note.body.strip() if note else "")
    write_progress(work.caller.vault, work.session.id, done)
    yield from filter(None, [saved])


def _day(events: Sequence[Event]) -> str:
    return date.fromtimestamp(events[-1].time).isoformat()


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
