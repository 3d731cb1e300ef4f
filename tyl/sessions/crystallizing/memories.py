"""Check the facts of what a model wants remembered: whose words it quotes, and when they were said."""

from tyl.host.records import NamedTuple
from tyl.remember.attribution import Said, as_heard
from tyl.remember.draft import Draft, are_within_limits
from tyl.remember.matching import in_force, said_at
from tyl.sessions.crystallizing.model_request import HeardVerdict, Memory, Passage, Piece, Voice
from tyl.vault.events import read_events, reads_memory
from tyl.vault.forgotten import forgotten_at
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, injectable
from tyl.vault.notes.note import Note
from tyl.vault.notes.words import is_reordered, literals
from tyl.vault.shown import read_shown
from tyl.vault.vault import Caller

LONGEST_TEXT = 2000


class Dropped(NamedTuple):
    title: str
    reason: str


def vet(caller: Caller, piece: Piece, memory: Memory) -> Draft | Dropped:
    """The model's wording and type stay as they are."""
    quote = piece.find(memory.quote)
    if quote is None:
        return Dropped(memory.title, "its quote is not in the session")
    draft = Draft(memory.text, memory.type, memory.title)
    if memory.type == "rule" and are_within_limits(memory.triggers):  # the rule is worth keeping without them
        draft = draft._replace(triggers=memory.triggers, paths=memory.paths)
    if quote.voice is Voice.USER:
        draft = draft._replace(quote=memory.quote, everywhere=memory.everywhere, checked=True)
        draft = as_heard(draft, Said(quote.text, quote.time))
    if reason := _objection(caller, memory, quote, draft.cited):
        return Dropped(memory.title, reason)
    named = read_index(caller.vault, lambda index: _named(caller, index, memory))
    if not named or _would_merge_different_things(memory, known := named[0][0]):
        return draft
    if any(time > quote.time for _, time in named):
        return Dropped(memory.title, "a later note covers it")
    if memory.verdict is HeardVerdict.REPLACE:
        return draft._replace(supersedes=[note.path for note, _ in named])
    if memory.verdict is HeardVerdict.AMEND:
        return draft._replace(amends=known.path)
    if quote.voice is not Voice.USER and _was_given(caller, known):
        return Dropped(memory.title, "it only repeats a note that the session was given")
    return draft._replace(repeats=known.path)


def _objection(caller: Caller, memory: Memory, quote: Passage, cited: str) -> str:
    if not 0 < len(memory.text.strip()) <= LONGEST_TEXT:
        return "its text is empty or too long"
    if memory.type == "rule" and quote.voice is not Voice.USER:
        return "a rule needs the user's own words"
    # The model's wording may differ from that of the note which the user had forgotten; the session's does not.
    if (forgotten_at(caller.vault, caller.project_ids, quote.text, cited=cited) or 0) > quote.time:
        return "the user had it forgotten"
    return ""


def _named(caller: Caller, index: Index, memory: Memory) -> list[tuple[Note, float]]:
    """The notes that the verdict is about, each with when it was said. Another memory may have just replaced one."""
    scope = injectable(caller)
    paths = () if memory.verdict is HeardVerdict.NEW else (memory.note, *memory.twins)
    notes = (in_force(index, scope, note) for note in map(index.note, paths) if note)
    return [(note, said_at(index, note)) for note in notes if index.admits(scope, note)]


def _would_merge_different_things(memory: Memory, known: Note) -> bool:
    if memory.verdict is HeardVerdict.AMEND:  # what one project learned stays out of a global note
        return not known.project
    held = known.body or known.title
    ours, theirs = literals(memory.text), literals(held)
    has_other_literal = bool(ours - theirs and theirs - ours)
    return memory.verdict is HeardVerdict.REPEAT and (has_other_literal or is_reordered(memory.text, held))


def _was_given(caller: Caller, note: Note) -> bool:
    """An agent that recites its memory is no new evidence for it."""
    vault, session = caller.vault, caller.author.session
    looked_up = any(reads_memory(vault, event.tool, event.text) for event in read_events(vault, session) if event.tool)
    return looked_up or any(note.path in shown.notes for shown in read_shown(vault, session))
