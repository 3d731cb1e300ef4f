"""A session as the model reads it: without routine detail, in pieces of bounded size."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from tyl.host.wording import one_line
from tyl.memory.remember.attribution import typed_quote
from tyl.storage.events.log import SHELL, Event, Kind
from tyl.storage.notes.words import find_quote

PIECE_CHARACTERS = 60_000
_COMMAND, _OUTPUT, _ERROR, _REPORT, _SCRIPT = 400, 300, 1200, 2000, 6000  # characters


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


def pieces(events: Sequence[Event]) -> Iterator[Piece]:
    """Every event is in one piece. Where it can, a piece ends between turns, to keep a question with its answer."""
    parts = [_passages(event) for event in events]
    sizes = [sum(len(block(passage.voice, passage.text)) for passage in passages) for passages in parts]
    start = 0
    while start < len(events):
        end, size, turn = start, 0, 0
        while end < len(events) and (end == start or size + sizes[end] <= PIECE_CHARACTERS):
            if events[end].kind is Kind.PROMPT and size > PIECE_CHARACTERS // 2:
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
    if event.kind is Kind.PROMPT and not event.subagent:
        found = [(Voice.REPLY_TO, _ends(event.output, _ERROR))]
        found += [(Voice.SCRIPT, _ends(event.text, _SCRIPT)) if event.scripted else (Voice.USER, event.text)]
    elif event.kind is Kind.STOP or (event.kind is Kind.CHECKPOINT and not event.scripted):
        found = [(Voice.AGENT, _ends(event.text, _REPORT) if event.subagent else event.text)]
    elif event.tool == SHELL:
        voice, room = (Voice.ERROR, _ERROR) if event.kind is Kind.FAILURE else (Voice.OUTPUT, _OUTPUT)
        output = event.output or ("failed" if event.kind is Kind.FAILURE else "")
        found = [(Voice.COMMAND, _ends(event.text, _COMMAND)), (voice, _ends(output, room))]
    elif event.kind is Kind.TOOL and event.files:
        found = [(Voice.CHANGED if event.changed else Voice.READ, one_line(", ".join(event.files), _COMMAND))]
    elif event.tool:  # what a web page or another server returned is not the session's own knowledge
        found = [(Voice.COMMAND, one_line(f"{event.tool} {event.text}", _COMMAND // 2))]
        found += [(Voice.ERROR, _ends(event.output, _OUTPUT))] if event.kind is Kind.FAILURE else []
    return [Passage(voice, text, event.time) for voice, text in found if text.strip()]


def _ends(text: str, room: int) -> str:
    """Most of the room goes to the end, where results and errors are."""
    return text if len(text) <= room else f"{text[: room // 3]}\n[…]\n{text[-2 * room // 3 :]}"
