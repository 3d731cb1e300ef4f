"""The sessions that were captured on this machine, one folder each, and which one each window has gone on to."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
lazy import shutil
lazy from hashlib import sha256

from tyl.host import local_state
from tyl.host.errors import TylError
from tyl.host.files import write_atomic
from tyl.host.records import NamedTuple
from tyl.vault.vault import Caller, Vault

LOG_FILE = "events.jsonl"
HELD_FILE = "held.json"  # notes that wait for a hook that can answer
_HEADER_FILE = "session.json"
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyz0123456789-_")

SWITCHES = ("clear", "resume")  # what the client gives as the reason for one session's end and the next one's start
_NEXT_FILE = "next-session"


class Session(NamedTuple):
    """Times are seconds since the epoch."""

    id: str
    client: str
    project: str  # its id; empty outside a project
    folder: str  # the root of the checkout
    branch: str  # at the latest prompt
    started: float
    last_activity: float
    ended: bool  # False while it runs, after it was killed, and once it is resumed


def events_folder(vault: Vault) -> Path:
    return vault.state / local_state.EVENTS


def search_folder(vault: Vault) -> Path:
    return events_folder(vault) / "search"


def session_folder(vault: Vault, session: str) -> Path:
    """Whatever is kept here is deleted with the session."""
    return events_folder(vault) / "sessions" / _file_name(session)


def make_session_folder(vault: Vault, session: str) -> Path:
    folder = session_folder(vault, session)
    if not folder.is_dir():
        for level in (events_folder(vault), folder.parent, folder):
            level.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def read_session(vault: Vault, session: str) -> Session | None:
    return read_session_in(session_folder(vault, session))


def list_sessions(vault: Vault) -> list[Session]:
    """The most recently active first."""
    found = filter(None, map(read_session_in, _entries(events_folder(vault) / "sessions")))
    return sorted(found, key=lambda session: session.last_activity, reverse=True)


def latest_session(vault: Vault, project_ids: Iterable[str], client: str = "") -> Session | None:
    """The session that was last started or prompted in a project, ended or not. No ids means outside any project."""
    folders = [_latest_folder(vault, project) for project in tuple(project_ids) or ("",)]
    pointers = [pointer for folder in folders for pointer in _entries(folder)]
    found = (_pointed_at(vault, pointer) for pointer in pointers if not client or pointer.name == _file_name(client))
    return max(filter(None, found), key=lambda session: session.last_activity, default=None)


def find_session(vault: Vault, wanted: str) -> Session:
    """By its id, or by a start or an end of it that only one session has."""
    if session := read_session(vault, wanted):
        return session
    matches = [found for found in list_sessions(vault) if found.id.startswith(wanted) or found.id.endswith(wanted)]
    if not matches:
        raise TylError(f"No session has the id {wanted!r}; `tyl sessions list` shows them.")
    if len(matches) > 1:
        raise TylError(f"{wanted!r} fits {len(matches)} sessions; give more of the id, from `tyl sessions list`.")
    return matches[0]


def delete_session(vault: Vault, session: str) -> None:
    # The search index holds the session's text too. The next search makes it again.
    for folder in (search_folder(vault), session_folder(vault, session)):
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)


def update_session(caller: Caller, time: float, *, ended: bool) -> None:
    """Write what is known of the caller's session. It stays in the first project that it is seen in."""
    vault, project, author, _ = caller
    session = read_session(vault, author.session) or Session(author.session, author.client, "", "", "", time, 0, False)
    if project and (not session.project or session.project in (project.id, *project.former_ids)):
        session = session._replace(project=project.id, folder=str(project.root), branch=project.branch)
    header = session._replace(ended=ended, last_activity=0)._asdict()
    write_atomic(make_session_folder(vault, session.id) / _HEADER_FILE, json.dumps(header), durable=False, mode=0o600)
    pointer = _latest_folder(vault, session.project) / _file_name(session.client)
    latest = _pointed_at(vault, pointer)
    # An import of old sessions, or the end of one, does not displace the session in progress.
    if latest is None or (latest.id != session.id and latest.last_activity <= time and not ended):
        write_atomic(pointer, json.dumps(session.id), durable=False, mode=0o600)


def is_known(vault: Vault, session: str) -> bool:
    return (session_folder(vault, session) / _HEADER_FILE).exists()


def read_session_in(folder: Path) -> Session | None:
    try:
        session = Session(**json.loads((folder / _HEADER_FILE).read_bytes()))
        return session._replace(last_activity=(folder / LOG_FILE).stat().st_mtime)
    except FileNotFoundError, NotADirectoryError, ValueError, TypeError:
        return None


def _latest_folder(vault: Vault, project: str) -> Path:
    """Holds one file for each client, with the id of its latest session, so that finding it reads no others."""
    return events_folder(vault) / "latest" / _file_name(project)


def _pointed_at(vault: Vault, pointer: Path) -> Session | None:
    try:
        return read_session(vault, json.loads(pointer.read_bytes()))
    except FileNotFoundError, ValueError:
        return None


def _entries(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder) if not name.startswith(".")]
    except FileNotFoundError:
        return []


def _file_name(text: str) -> str:
    """A name of its own on every file system, for any text. The prefix keeps clear of `con` and `nul` on Windows."""
    name = "".join(letter if letter in _PLAIN else f"%{ord(letter):x}%" for letter in text[:101])
    if len(name) > 100:
        name = f"={sha256(text.encode(errors='surrogatepass')).hexdigest()}"
    return f"_{name}"


def leave(vault: Vault, window: int, session: str) -> None:
    write_atomic(_left_file(vault, window), session, durable=False, mode=0o600)


def enter(vault: Vault, window: int, session: str) -> None:
    with suppress(FileNotFoundError):
        left = _left_file(vault, window).read_text()
        _left_file(vault, window).unlink()
        if is_known(vault, left):
            write_atomic(session_folder(vault, left) / _NEXT_FILE, session, durable=False, mode=0o600)


def current_session(vault: Vault, first: str) -> str:
    """Of the window that began with `first`. Empty if that cannot be told."""
    session, seen = first, set[str]()
    while (found := read_session(vault, session)) and found.ended:
        seen.add(session)
        try:
            session = (session_folder(vault, session) / _NEXT_FILE).read_text()
        except FileNotFoundError:
            return ""
        if session in seen:
            return ""
    return session


def _left_file(vault: Vault, window: int) -> Path:
    return events_folder(vault) / "left" / str(window)
