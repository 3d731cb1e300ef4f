"""What the model is asked about a piece of a session, and what it answers."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cache
from pathlib import Path
lazy from typing import Any

from tyl.guards.triggers import Triggers, how_to_write, listed, read_triggers
from tyl.host.messages import one_line
from tyl.host.models.ask import ask
from tyl.host.models.model_choice import Model
from tyl.host.models.usage import Trigger
from tyl.host.records import NamedTuple
from tyl.mind.preferences import list_preferences
from tyl.remember.attribution import typed_quote
from tyl.remember.matching import REPEATS_LOG, said_at
from tyl.search.terms import key_terms
from tyl.vault.events import SHELL, Event, EventKind
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, injectable
from tyl.vault.logs import read_log
from tyl.vault.notes.note import PEOPLE_TYPES, Note, Status
from tyl.vault.notes.words import find_quote, sentences
from tyl.vault.vault import Caller

NOTES_CHARACTERS = 30_000  # of related notes in a request
WHOLE_NOTES, NOTE_CHARACTERS, TITLE_CHARACTERS = 40, 600, 120  # of the less likely ones, only the title is shown
MOST_MEMORIES = 12  # from one piece
MOST_SUBJECTS = 40  # of known preferences

PIECE_CHARACTERS = 60_000
_CHARACTERS_A_TOKEN = 3
_COMMAND, _OUTPUT, _ERROR, _REPORT, _SCRIPT = 400, 300, 1200, 2000, 6000  # characters

MOST_NOTES = 250
MOST_RULES = 30
_ALL_HITS, _FEWEST_HITS, _MOST_HITS = 4000, 10, 100  # the fewer the queries, the deeper each goes
_QUERIES, _QUERY_LENGTH = 200, 400


class HeardVerdict(StrEnum):
    NEW = "new"
    REPEAT = "repeat"
    AMEND = "amend"
    REPLACE = "replace"


class Summary(NamedTuple):
    title: str = ""
    done: Sequence[str] = ()
    open: Sequence[str] = ()
    next: Sequence[str] = ()
    asked: Sequence[str] = ()  # only where no model has read the session


class Memory(NamedTuple):
    quote: str
    type: str
    text: str
    title: str
    everywhere: bool
    verdict: HeardVerdict
    note: str  # the path of the note that the verdict is about; empty if the model named none that it was shown
    twins: Sequence[str]  # the paths of more notes that it replaces
    triggers: Triggers
    paths: Sequence[str]  # of the files in which `on_text` matches


class HeardCheck(NamedTuple):
    note: str  # the path of a heard note
    follows: bool
    everywhere: bool


class Taste(NamedTuple):
    quote: str
    holder: str
    subject: str
    liked: bool


class Reflection(NamedTuple):
    quote: str
    text: str
    mood: str
    agency: float
    entropy: float
    valence: float
    salience: float


class Reading(NamedTuple):
    model: str
    summary: Summary
    memories: Sequence[Memory]
    checks: Sequence[HeardCheck]
    tastes: Sequence[Taste]
    reflection: Reflection | None


class _Shown(NamedTuple):
    label: str
    path: str
    text: str
    whole: bool


class Voice(StrEnum):
    USER = "USER"
    REPLY_TO = "IN REPLY TO"  # the call or the question that the user's next words answer
    SCRIPT = "SCRIPT"  # in the user's place, but from a program or the agent
    AGENT = "AGENT"
    COMMAND = "COMMAND"
    OUTPUT = "OUTPUT"
    ERROR = "ERROR"
    READ = "READ"
    CHANGED = "CHANGED"


# Where several said it, the first of these is its source. The agent may only be echoing what it read.
_PRECEDENCE = (Voice.SCRIPT, Voice.ERROR, Voice.OUTPUT, Voice.AGENT, Voice.COMMAND)

# How much a match with each voice counts. Users repeat themselves; the agent's answers mostly report.
_WEIGHTS = {Voice.USER: 2, Voice.SCRIPT: 1, Voice.AGENT: 1, Voice.ERROR: 1}


class Passage(NamedTuple):
    voice: Voice
    text: str
    time: float


class Piece(NamedTuple):
    events: Sequence[Event]
    passages: Sequence[Passage]

    def text(self) -> str:
        return "".join(block(passage.voice, passage.text) for passage in self.passages)

    def find(self, quote: str) -> Passage | None:
        """The whole sentences that hold the quote, and whose they are. What is marked as pasted counts as OUTPUT."""
        messages = [passage for passage in reversed(self.passages) if passage.voice is Voice.USER]
        for message in messages:
            if typed := typed_quote(message.text, quote):
                return message._replace(text=typed)
        pasted = (message._replace(voice=Voice.OUTPUT) for message in messages)
        others = (passage for voice in _PRECEDENCE for passage in self.passages if passage.voice is voice)
        for passage in (*pasted, *others):
            if found := find_quote(passage.text, quote):
                return passage._replace(text=found)
        return None


def most_tokens(piece: Piece) -> int:
    """Roughly, in a request about it."""
    fixed = sum(len(_data(name)) for name in ("instructions.md", "instructions_mind.md", "answer.json"))
    return (fixed + NOTES_CHARACTERS + len(piece.text())) // _CHARACTERS_A_TOKEN


def ask_about(
    caller: Caller, piece: Piece, heard: Sequence[Note], so_far: str, day: str, model: Model, trigger: Trigger
) -> dict[str, Any]:
    """One call. The result is plain JSON, so that it can be kept until it is saved; `parse_reading` reads it."""
    related = [note for note in related_notes(caller, piece) if note not in heard]
    end, repeats = piece.events[-1].time, read_log(caller.vault, REPEATS_LOG)
    later = read_index(caller.vault, lambda index: {n.path for n in related if said_at(index, n, repeats) > end})
    notes = [*_shown(related, later), *(_shown_heard(f"h{number}", note) for number, note in enumerate(heard, 1))]
    prompt = [
        block("PROJECT", caller.project.name if caller.project else "none"),
        block("DATE", day),
        *(note.text for note in notes),
    ]
    instructions, schema = _data("instructions.md") + how_to_write(), json.loads(_data("answer.json"))
    if caller.vault.settings.get("mind", True):
        instructions += _data("instructions_mind.md")
        schema["properties"] |= json.loads(_data("answer_mind.json"))
        schema["required"] = list(schema["properties"])
        subjects = dict.fromkeys(known.subject for known in list_preferences(caller.vault)[:MOST_SUBJECTS])
        prompt += [block("KNOWN SUBJECTS", "\n".join(subjects))] if subjects else []
    prompt += [block("SUMMARY SO FAR", so_far) if so_far else "", piece.text()]
    answer = ask(model, instructions, "".join(prompt), schema, trigger)
    return answer.value | {"model": answer.model, "notes": {note.label: (note.path, note.whole) for note in notes}}


def parse_reading(answer: Mapping[str, Any]) -> Reading:
    def named(label: str) -> tuple[str, bool]:
        path, whole = answer["notes"].get(label.lower().rpartition(" ")[2], ("", False))
        return path, whole

    def memory(verdict: str, note: str, twins: Sequence[str] = (), **fields: Any) -> Memory:
        path, whole = named(note)
        is_blind = verdict == HeardVerdict.AMEND and not whole  # its text would lose what the model did not see
        others = [named(twin)[0] for twin in twins if verdict == HeardVerdict.REPLACE]
        triggers = read_triggers(fields)
        return Memory(
            **{name: fields[name] for name in ("quote", "type", "text", "title", "everywhere")},
            verdict=HeardVerdict.NEW if is_blind else HeardVerdict(verdict),
            note=path,
            twins=others,
            triggers=triggers,
            paths=listed(fields.get("paths")) if triggers.on_text else (),
        )

    checks = [check for check in answer.get("checks", ()) if check["note"].lower().rpartition(" ")[2].startswith("h")]
    return Reading(
        answer["model"],
        Summary(answer["title"], answer["done"], answer["open"], answer["next"]),
        [memory(**fields) for fields in answer["memories"][:MOST_MEMORIES]],
        [HeardCheck(named(check["note"])[0], check["follows"], check["everywhere"]) for check in checks],
        [Taste(**fields) for fields in answer.get("preferences", ())[:MOST_MEMORIES]],
        Reflection(**answer["journal"]) if answer.get("journal") else None,
    )


def _shown(notes: Sequence[Note], later: Collection[str]) -> Iterator[_Shown]:
    room = NOTES_CHARACTERS
    for number, note in enumerate(notes, 1):
        body = note.body.strip()
        if number <= WHOLE_NOTES and room > NOTES_CHARACTERS // 2:
            title = "" if body.startswith(note.title) else one_line(note.title, TITLE_CHARACTERS)
            text = f"{note.type}, from {note.whose}, {note.created}\n{title}\n{body[:NOTE_CHARACTERS]}"
        else:
            text = one_line(body if len(body) <= TITLE_CHARACTERS else note.title, TITLE_CHARACTERS)
        whole = body in text
        text = text if whole else f"{text} […]"
        text = block(f"NOTE n{number}", f"(later than this session)\n{text}" if note.path in later else text)
        if (room := room - len(text)) < 0:
            return
        yield _Shown(f"n{number}", note.path, text, whole)


def _shown_heard(label: str, note: Note) -> _Shown:
    about = note.type if note.status is Status.CURRENT else f"{note.type}, replaced since"
    text = f"{about}\ntitle: {note.title}\ntext: {one_line(note.body)}\nquote: {note.quote}"
    return _Shown(label, note.path, block(f"HEARD {label}", text), whole=True)


def _data(name: str) -> str:
    return Path(__file__).with_name(name).read_text()


def pieces(events: Sequence[Event]) -> Iterator[Piece]:
    """Every event is in one piece. Where it can, a piece ends between turns, to keep a question with its answer."""
    parts = [_passages(event) for event in events]
    sizes = [sum(len(block(passage.voice, passage.text)) for passage in passages) for passages in parts]
    start = 0
    while start < len(events):
        end, size, turn = start, 0, 0
        while end < len(events) and (end == start or size + sizes[end] <= PIECE_CHARACTERS):
            if events[end].kind is EventKind.PROMPT and size > PIECE_CHARACTERS // 2:
                turn = end
            end, size = end + 1, size + sizes[end]
        end = turn if turn and end < len(events) else end
        yield Piece(events[start:end], [passage for passages in parts[start:end] for passage in passages])
        start = end


def block(label: str, text: str) -> str:
    """Only labels start at the margin, so no text can pose as another voice."""
    return f"{label}:\n" + "".join(f"  {line}\n" for line in text.splitlines() if line.strip())


def _passages(event: Event) -> list[Passage]:
    found: list[tuple[Voice, str]] = []
    if event.kind is EventKind.PROMPT and not event.subagent:
        found = [(Voice.REPLY_TO, _ends(event.output, _ERROR))]
        found += [(Voice.SCRIPT, _ends(event.text, _SCRIPT)) if event.scripted else (Voice.USER, event.text)]
    elif event.kind is EventKind.STOP or (event.kind is EventKind.CHECKPOINT and not event.scripted):
        found = [(Voice.AGENT, _ends(event.text, _REPORT) if event.subagent else event.text)]
    elif event.tool == SHELL:
        voice, room = (Voice.ERROR, _ERROR) if event.kind is EventKind.FAILURE else (Voice.OUTPUT, _OUTPUT)
        output = event.output or ("failed" if event.kind is EventKind.FAILURE else "")
        found = [(Voice.COMMAND, _ends(event.text, _COMMAND)), (voice, _ends(output, room))]
    elif event.kind is EventKind.TOOL and event.files:
        found = [(Voice.CHANGED if event.changed else Voice.READ, one_line(", ".join(event.files), _COMMAND))]
    elif event.tool:  # what a web page or another server returned is not the session's own knowledge
        found = [(Voice.COMMAND, one_line(f"{event.tool} {event.text}", _COMMAND // 2))]
        found += [(Voice.ERROR, _ends(event.output, _OUTPUT))] if event.kind is EventKind.FAILURE else []
    return [Passage(voice, text, event.time) for voice, text in found if text.strip()]


def _ends(text: str, room: int) -> str:
    """Most of the room goes to the end, where results and errors are."""
    return text if len(text) <= room else f"{text[: room // 3]}\n[…]\n{text[-2 * room // 3 :]}"


def related_notes(caller: Caller, piece: Piece) -> list[Note]:
    """The likeliest first. Each sentence is a query: in one for the whole piece, a passing remark would drown."""
    scope = injectable(caller)
    scope = scope._replace(without_types=(*scope.without_types, *PEOPLE_TYPES, "identity"))
    queries, words_of = _queries(piece), cache(key_terms)
    depth = max(_FEWEST_HITS, min(_MOST_HITS, _ALL_HITS // (len(queries) or 1)))

    def find(index: Index) -> list[Note]:
        notes: dict[str, Note] = {}
        scores: dict[str, float] = {}
        for query, weight in queries.items():
            hits = index.search(query, scope, depth)
            places = _places(query, [note for note, _ in hits], words_of)
            for (note, match), place in zip(hits, places, strict=True):
                notes[note.path] = note
                scores[note.path] = max(scores.get(note.path, 0), weight * (1 + match.confident) / place)
        best = sorted(notes.values(), key=lambda note: -scores[note.path])
        # A new rule may share no word with the one that it overturns: "use yarn", then "use pnpm".
        rules = index.notes(scope._replace(types=("rule",)), MOST_RULES)
        unique = {note.path: note for note in (*best[:MOST_RULES], *rules, *best)}
        related = [note for note in unique.values() if not note.is_starter]
        return [note for note in related[:MOST_NOTES] if index.replacement(note, scope) is note]

    return read_index(caller.vault, find)


def _places(query: str, hits: Sequence[Note], words_of: Callable[[str], frozenset[str]]) -> Iterator[int]:
    """Notes that match the same words stand in one line, so that thirty on a common word do not bury the next kind."""
    asked = words_of(query)
    lines: dict[frozenset[str], int] = {}
    lengths: Counter[frozenset[str]] = Counter()
    for note in hits:
        shared = asked & words_of(f"{note.title} {note.body[:_QUERY_LENGTH]}")
        lengths[shared] += 1
        yield lines.setdefault(shared, len(lines) + 1) * lengths[shared]


def _queries(piece: Piece) -> dict[str, int]:
    queries: dict[str, int] = {}
    for voice, weight in _WEIGHTS.items():
        texts = [passage.text for passage in piece.passages if passage.voice is voice]
        parts = texts if voice is Voice.ERROR else [sentence for text in texts for sentence in sentences(text)]
        telling = [part[-_QUERY_LENGTH:] for part in dict.fromkeys(parts) if key_terms(part)]
        for query in telling[:: len(telling) // _QUERIES + 1]:
            queries.setdefault(query, weight)
    return queries
