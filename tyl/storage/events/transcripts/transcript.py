"""What the readers of all clients' transcripts share."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from tyl.storage.events.log import Event
from tyl.storage.events.payload import Payload

_DECODER = json.JSONDecoder()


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
            with suppress(ValueError):
                self._time = datetime.fromisoformat(line.text("timestamp")).timestamp()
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
    text, position = data.decode(errors="replace").strip(), 0
    with suppress(ValueError, RecursionError):
        while text.startswith("{", position):
            record, position = _DECODER.raw_decode(text, position)
            yield Payload(record)


def parts(value: object) -> list[Payload]:
    return [Payload(part) for part in value] if isinstance(value, list) else []


def texts(content: object) -> list[str]:
    """Of a message, which is a text or a list of blocks."""
    found = [content] if isinstance(content, str) else [part.text("text") for part in parts(content)]
    return [text for text in found if text.strip()]
