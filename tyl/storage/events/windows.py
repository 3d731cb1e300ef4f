"""Which session a window has gone on to. Its MCP server outlives /clear and /resume, and knows only the first."""

from contextlib import suppress
from pathlib import Path

from tyl.host.files import write_atomic
from tyl.storage.events.sessions import events_folder, is_known, read_session, session_folder
from tyl.storage.store.vault import Vault

SWITCHES = ("clear", "resume")  # what the client gives as the reason for one session's end and the next one's start
_NEXT_FILE = "next-session"


def leave(vault: Vault, window: int, session: str) -> None:
    write_atomic(_left_file(vault, window), session, durable=False, mode=0o600)


def enter(vault: Vault, window: int, session: str) -> None:
    with suppress(FileNotFoundError):
        left = _left_file(vault, window).read_text(encoding="utf-8")
        _left_file(vault, window).unlink()
        if is_known(vault, left):
            write_atomic(session_folder(vault, left) / _NEXT_FILE, session, durable=False, mode=0o600)


def current_session(vault: Vault, first: str) -> str:
    """Of the window that began with `first`. Empty if that cannot be told."""
    session, seen = first, set[str]()
    while (found := read_session(vault, session)) and found.ended:
        seen.add(session)
        try:
            session = (session_folder(vault, session) / _NEXT_FILE).read_text(encoding="utf-8")
        except FileNotFoundError:
            return ""
        if session in seen:
            return ""
    return session


def _left_file(vault: Vault, window: int) -> Path:
    return events_folder(vault) / "left" / str(window)
