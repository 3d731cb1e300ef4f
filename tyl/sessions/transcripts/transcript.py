"""What the readers of all clients' transcripts share."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

lazy import jiter

from tyl.sessions.payloads import Payload
from tyl.vault.events import Event, EventKind

_DECODER = json.JSONDecoder()
# What a client, or an app that drives one, writes into the user's message. No field of the record tells it apart.
_ADDED = (
    r"(?sm)^<(system[-_]instruction|system-reminder|ci-monitor-event|create-pr-command|scheduled-task)(?=[ >])"
    r".*?(?:</\1>|\Z)"
)


class Reader(ABC):
    """Takes a transcript's lines in order, from its start or from any line before which no call was open."""

    client: str

    def __init__(self) -> None:
        self.session = self.folder = self.branch = ""
        self.calls: dict[str, Payload] = {}  # that wait for their result, by id
        self.lacks_earlier_lines = False  # whether it met an answer to a question that it has not read
        self._time = 0.0

    def read(self, data: bytes) -> Iterator[Event]:
        """The events of one line, with absolute files. A broken line has none."""
        for line in records(data):
            if written := line.text("timestamp"):
                with suppress(ValueError):
                    self._time = datetime.fromisoformat(written).timestamp()
            yield from map(self._timed, self._events(line))

    def finish(self) -> Iterator[Event]:
        return map(self._timed, self._held_back())

    def _timed(self, event: Event) -> Event:
        return event._replace(time=event.time or self._time)

    @abstractmethod
    def _events(self, line: Payload) -> Iterator[Event]: ...

    @abstractmethod
    def _held_back(self) -> Iterator[Event]:
        """Give up the events that were kept in case a later line repeats them."""


def records(data: bytes) -> Iterator[Payload]:
    """The JSON on a line. Claude Code sometimes leaves out the line end between two records."""
    try:
        record = jiter.from_json(data, cache_mode="keys")
    except ValueError:
        yield from _salvaged(data)
    else:
        if isinstance(record, dict):
            yield Payload(record)


def _salvaged(data: bytes) -> Iterator[Payload]:
    """At half the speed, from a line with several records, or with half a character where an output was cut."""
    text, position = data.decode(errors="replace").strip(), 0
    with suppress(ValueError, RecursionError):
        while text.startswith("{", position):
            record, position = _DECODER.raw_decode(text, position)
            yield Payload(record)


def prompt(message: str) -> Event:
    """What the user typed of a message. One that an app wrote all of is kept whole, as scripted."""
    typed, added = re.subn(_ADDED, "", message) if "<" in message else (message, 0)
    if added and typed.strip():
        return Event(EventKind.PROMPT, typed.strip())
    return Event(EventKind.PROMPT, message, scripted=bool(added))


def parts(value: object) -> list[Payload]:
    return [Payload(part) for part in value] if isinstance(value, list) else []


def texts(content: object) -> list[str]:
    """Of a message, which is a text or a list of blocks."""
    found = [content] if isinstance(content, str) else [part.text("text") for part in parts(content)]
    return [text for text in found if text.strip()]
