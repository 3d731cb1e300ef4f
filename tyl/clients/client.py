"""What each client's module provides."""

from pathlib import Path
lazy from typing import Protocol

from tyl.clients.entries import Entry
from tyl.sessions.payloads import Hook, Payload


class Client(Protocol):
    NAME: str
    TITLE: str
    PROGRAMS: tuple[str, ...]
    NEXT_STEP: str  # what is left to the user after `install`

    def folder(self) -> Path:
        """Where it keeps the user's settings."""

    def entries(self, program: Path) -> list[Entry]:
        """What its settings must hold so that it runs the tyl at `program`."""

    def recognises(self, payload: Payload) -> bool:
        """Whether it sent this, given that no client before it in `known.CLIENTS` did."""

    def read_hook(self, payload: Payload) -> Hook | None:
        """None for an event that tyl has no use for."""

    def answer(self, payload: Payload, context: str, greeting: str) -> dict[str, object]:
        """What a hook prints to give `context` to the model and `greeting` to the user."""

    def refuse(self, payload: Payload, reason: str) -> dict[str, object]:
        """What a hook prints to stop the call in `Hook.call`, and give `reason` to the model."""
