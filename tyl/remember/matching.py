"""Find the notes that a draft repeats, extends, replaces or resembles, and refuse one that the user has taken back."""

import time
from collections.abc import Iterator, Sequence
from datetime import date

from tyl.guards.triggers import read_triggers
from tyl.host import clock
from tyl.host.errors import TylError
from tyl.host.records import NamedTuple
from tyl.remember.draft import Draft
from tyl.search.terms import key_terms
from tyl.vault.index.queries import Index, Scope, visible_to
from tyl.vault.notes.note import CHRONICLE_TYPES, PEOPLE_TYPES, UNKNOWN_PROJECT, Note, Source, Status
from tyl.vault.notes.words import gist, same_words, sentences, words
from tyl.vault.vault import Caller
lazy from tyl.recall.lookup import look_up
lazy from tyl.vault.forgotten import forgotten_at, overlap
lazy from tyl.vault.logs import LogEntry, read_log

SHOWN = 3
STATEMENT_LENGTH = 2000  # a longer note is a document, which one sentence neither repeats nor resembles
NEVER_MATCHED = (*CHRONICLE_TYPES, *PEOPLE_TYPES, "memo")
REPEATS_LOG = "repeats"
UNCHECKED = "unchecked"  # the value of `everywhere` while a heard note is kept to its project
_DAY = 86400


class TakenBackError(TylError):
    """The user has forgotten or replaced this, and has not said it since."""


class Matches(NamedTuple):
    repeated: Note | None = None
    amended: Note | None = None
    superseded: tuple[Note, ...] = ()
    similar: tuple[Note, ...] = ()


def match(caller: Caller, index: Index, draft: Draft) -> Matches:
    """Only the same words in the same order match by themselves. Whether others say the same is the caller's call."""
    repeated, amended, superseded, _ = _named(caller, index, draft)
    if repeated or amended or draft.type in NEVER_MATCHED:
        return Matches(repeated, amended, superseded)
    scope = _scope(caller, draft)
    if not caller.is_person:
        _require_not_replaced(index, scope, draft)
    superseded = tuple(_to_replace(index, scope, draft, old) for old in superseded)
    superseded = tuple({each.path: each for old in superseded for each in (old, *twins(index, scope, old))}.values())
    nearest = [note for note in _nearest(index, scope, draft, superseded) if note not in superseded]
    candidates = [note for note in (*index.keyed("gist", gist(draft.text)), *nearest) if note not in superseded]
    for note in candidates:
        if _is_live(index, scope, note) and _has_same_subject(note, draft) and not _is_out_of_reach(draft, note):
            if _repeats(caller, draft, note):
                others = tuple(each for each in nearest if superseded and each != note)
                return _repeating(draft, note, superseded)._replace(similar=others)
            if not superseded and not note.is_shared and _extends(draft, note):  # or its triggers would stop holding
                return _amending(draft, note)
    return Matches(None, None, superseded, tuple(nearest))


def twins(index: Index, scope: Scope, note: Note) -> list[Note]:
    """The other notes in force that have the very same words."""
    draft = Draft(note.body or note.title, note.type, note.title)
    return [
        other
        for other in index.keyed("gist", gist(draft.text))
        if other.path != note.path
        and same_words(other.body or other.title, draft.text)
        and _has_same_subject(other, draft)
        and _is_live(index, scope, other)
    ]


def require_not_forgotten(caller: Caller, draft: Draft) -> None:
    """By its quote too, since a model words the same sentence differently each time."""
    for text, cited in {draft.quote: draft.cited, draft.text: ""}.items():
        forgotten = forgotten_at(caller.vault, caller.project_ids, text, cited=cited) if text else None
        if forgotten is not None and forgotten >= draft.said:
            day = date.fromtimestamp(forgotten)
            raise TakenBackError(f"The user had this forgotten on {day}; leave it unless they say it again.")


def in_force(index: Index, scope: Scope, note: Note) -> Note:
    """The note that now stands in this one's place, however often it has been replaced; or else itself."""
    latest = index.replacement(note, scope._replace(statuses=()))
    return latest if latest.status is Status.CURRENT else note


def said_at(index: Index, note: Note, repeats: list[LogEntry] | None = None) -> float:
    """When a note's words were last said, as nearly as is known. Another machine's clock cannot put that ahead."""
    repeats = read_log(index.vault, REPEATS_LOG) if repeats is None else repeats
    again = [clock.seconds(str(each.facts.get("said"))) for each in repeats if each.facts.get("note") == note.name]
    day = clock.seconds(max(note.created, note.confirmed))
    if note.is_heard:
        moment = clock.seconds(note.text("said")) or day
        moment = min(moment, index.recency(note)[1] / 1e9 + 1) if moment <= time.time() else 0
    elif note.source is Source.USER:
        moment = max(day, min(index.recency(note)[1] / 1e9, day + _DAY))
    else:
        moment = day
    return max((each for each in (moment, *again) if each <= time.time()), default=0)


def _named(caller: Caller, index: Index, draft: Draft) -> Matches:
    """The notes that the draft names. From one project, an agent changes nothing in another."""

    def named(name: str) -> Note:
        return look_up(index, visible_to(caller), name)

    repeated, amended = (named(name) if name else None for name in (draft.repeats, draft.amends))
    superseded = tuple(map(named, draft.supersedes))
    here = {"", UNKNOWN_PROJECT, *map(str.lower, caller.project_ids)}
    is_confined = caller.project and not caller.is_person and not (draft.is_heard and draft.everywhere)
    for old in filter(None, (amended, *superseded)):
        if is_confined and old.project.lower() not in here:
            raise TylError(f"{old.name} belongs to {old.project}; save a new note for this project instead.")
    if amended:
        return _amending(draft, amended)
    if repeated and not _is_out_of_reach(draft, repeated):
        return _repeating(draft, repeated, superseded)
    return Matches(superseded=superseded)


def _repeating(draft: Draft, note: Note, superseded: tuple[Note, ...]) -> Matches:
    """It is more than a repeat when the user is heard to make a rule of their note, or to say it of all projects."""
    becomes_a_rule = draft.type == "rule" and note.type != "rule" and note.source is Source.USER
    is_wider = draft.is_global or (draft.everywhere and note.text("everywhere") != UNCHECKED)
    if draft.is_heard and (becomes_a_rule or (is_wider and note.project)):
        return Matches(superseded=(note, *superseded))
    if note.is_shared and (superseded or _adds_force(draft, note)):  # the team's note cannot take it in
        return Matches(superseded=superseded)
    return Matches(note, None, superseded)


def _adds_force(draft: Draft, note: Note) -> bool:
    has_new_trigger = not set(draft.triggers.each()) <= set(read_triggers(note.properties).each())
    return has_new_trigger or (draft.type == "rule" and note.type != "rule")


def _amending(draft: Draft, note: Note) -> Matches:
    """What was heard goes into a note of its own, so that the user's can come back if it was misheard."""
    is_advice = note.type not in (*NEVER_MATCHED, "identity")
    if note.is_shared or (
        draft.is_heard and is_advice and (note.source is Source.USER or _is_out_of_reach(draft, note))
    ):
        return Matches(superseded=(note,))
    return Matches(amended=note)


def _is_out_of_reach(draft: Draft, note: Note) -> bool:
    """Whether an agent's note for all projects would become the user's on words that were heard in one."""
    return draft.is_heard and not draft.is_global and not note.project and note.source is not Source.USER


def _scope(caller: Caller, draft: Draft) -> Scope:
    projects = ("",) if draft.is_global and (caller.project or caller.is_person) else ("", *caller.serving_ids)
    return visible_to(caller)._replace(
        private=False, projects=projects, without_types=NEVER_MATCHED, statuses=(Status.CURRENT,)
    )


def _is_live(index: Index, scope: Scope, note: Note) -> bool:
    return index.admits(scope, note) and index.replacement(note, scope) is note


def _require_not_replaced(index: Index, scope: Scope, draft: Draft) -> None:
    """An old session that is read late, or an agent that still has the old rule in mind, must not bring it back."""
    for text in filter(None, (draft.text, draft.quote)):
        for old in index.keyed("gist", gist(text)):
            is_same = same_words(old.body, text) or (
                same_words(old.quote, text) and overlap(draft.cited, old.text("cited"))
            )
            if is_same and index.admits(scope._replace(statuses=()), old):
                new = in_force(index, scope, old)
                is_later = new is not old and new.source is Source.USER and said_at(index, new) > draft.said
                if is_later and not same_words(new.body, draft.text):
                    raise _replaced_since(new)


def _to_replace(index: Index, scope: Scope, draft: Draft, named: Note) -> Note:
    """A caller may still know a rule by the name of one that it has replaced."""
    new = in_force(index, scope, named)
    if new is named or same_words(new.body, draft.text):
        return named
    if draft.is_heard and new.source is Source.USER and said_at(index, new) > draft.said:
        raise _replaced_since(new)
    return new


def _replaced_since(new: Note) -> TakenBackError:
    return TakenBackError(f"The user has since replaced this with {new.name}: {new.title}")


def _repeats(caller: Caller, draft: Draft, note: Note) -> bool:
    """The user's repeat makes a note theirs, so it must cover all that an agent wrote."""
    if same_words(note.body or note.title, draft.text):
        return True
    would_adopt = (caller.is_person or draft.is_heard) and (note.source is not Source.USER or note.is_heard)
    return not would_adopt and _opens_with(note.body, draft.text)


def _extends(draft: Draft, note: Note) -> bool:
    same_reach = not note.project if draft.is_global else bool(note.project)
    return same_reach and bool(note.body) and _opens_with(draft.text, note.body)


def _opens_with(text: str, opening: str) -> bool:
    """In whole sentences, and only at the start: one further down may depend on a condition before it."""
    wanted = [words(sentence) for sentence in sentences(opening)]
    return [words(sentence) for sentence in sentences(text)[: len(wanted)]] == wanted


def _has_same_subject(note: Note, draft: Draft) -> bool:
    """The same text under two titles of its own, such as two services' ports, is two notes. A rule stands alone."""
    if note.type == draft.type == "rule":
        return True
    return set(words(draft.title.lower())) <= set(words(f"{note.title} {note.body} {draft.text}".lower()))


def _nearest(index: Index, scope: Scope, draft: Draft, superseded: Sequence[Note]) -> Iterator[Note]:
    """For the caller to judge. A rule that is overturned may share few words with the new one, so all rules count."""
    seen = {old.path for old in superseded}
    for text in (draft.text, *(old.body or old.title for old in superseded[:1])):
        terms = key_terms(text[:STATEMENT_LENGTH])
        most = SHOWN + len(superseded)
        for note, _ in index.search(text[:STATEMENT_LENGTH], scope, most, by_meaning=draft.is_heard)[:most]:
            if note.path not in seen and len(note.body) <= STATEMENT_LENGTH and _is_live(index, scope, note):
                theirs = key_terms(f"{note.title} {note.body}")
                is_near = 2 * len(terms & theirs) >= min(len(terms), len(theirs)) > 0
                if is_near or (draft.is_heard and note.type == "rule"):
                    seen.add(note.path)
                    yield note
