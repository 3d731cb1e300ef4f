"""Bring a session's log up to date with the user's words that only the client's transcript holds."""

import json
import os
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep
from time import time as now

from tyl.host.files import write_atomic
from tyl.host.records import NamedTuple
from tyl.host.settings import machine_settings
from tyl.vault.events import EventKind, amend
from tyl.vault.session_folders import make_session_folder, read_session, session_folder
from tyl.vault.vault import Vault
lazy from tyl.sessions.transcripts.transcript_files import read_transcript, subagent_files

_FILE = "transcript.json"
_WRITE_DELAY = 1  # seconds, at most
_TAIL = 1 << 18  # bytes


class _Bookmark(NamedTuple):
    transcript: str
    offsets: dict[str, int]  # how far it and its subagents' transcripts have been read, by file name
    read_at: float
    since: float  # what is older was said while tyl was not listening, or belongs to the session that this one forks
    settings: int  # when this machine's settings had last been changed


def follow(vault: Vault, session: str, transcript: str, *, is_new: bool = False) -> None:
    """Note where the transcript is. Unless it is new, what it holds before it is first followed is left out."""
    if not (bookmark := _read_bookmark(vault, session)):
        sizes = {} if is_new else {file.name: file.stat().st_size for file in _files(transcript)}
        _write_bookmark(vault, session, _Bookmark(transcript, sizes, now(), 0 if is_new else now(), _settings_time()))
    elif bookmark.transcript != transcript:  # it has moved
        _write_bookmark(vault, session, bookmark._replace(transcript=transcript))


def unfollow(vault: Vault, session: str) -> None:
    (session_folder(vault, session) / _FILE).unlink(missing_ok=True)


def catch_up(vault: Vault, session_id: str) -> None:
    """Call it before reading the user's words. It does nothing for a session that is over, imported or unknown."""
    session, bookmark = read_session(vault, session_id), _read_bookmark(vault, session_id)
    if not session or session.ended or not bookmark:
        return
    offsets, prompts, time = dict(bookmark.offsets), [], now()
    for file in _files(bookmark.transcript):
        with suppress(OSError):  # the client may delete it at any time
            if (start := offsets.get(file.name, 0)) != (size := file.stat().st_size):
                found = read_transcript(file, start if start < size else 0)
                offsets[file.name] = found.resume_at
                prompts += [
                    event for event in found.events if event.kind is EventKind.PROMPT and event.time >= bookmark.since
                ]
    if prompts:
        # No earlier than the last reading, since what came before that may have been crystallized.
        amend(vault, session_id, (each._replace(time=max(each.time, bookmark.read_at)) for each in prompts))
    _write_bookmark(vault, session_id, bookmark._replace(offsets=offsets, read_at=time))


def wait_for_call(vault: Vault, session: str, call_id: str) -> None:
    """Claude Code writes its transcript a moment late. Once a call is in it, so is all that was said before."""
    bookmark, deadline = _read_bookmark(vault, session), monotonic() + _WRITE_DELAY
    call = f'"type":"tool_use","id":{json.dumps(call_id)}'.encode()  # the id alone is written ahead of the rest
    while bookmark and monotonic() < deadline:
        if any(call in _tail(file) for file in _files(bookmark.transcript)):
            return
        sleep(0.02)


def _tail(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - _TAIL, 0))
        return stream.read()
    return b""


def _files(transcript: str) -> list[Path]:
    return [Path(transcript), *subagent_files(Path(transcript))] if os.path.isfile(transcript) else []


def _read_bookmark(vault: Vault, session: str) -> _Bookmark | None:
    """None once the settings have changed, since the project may have been off for some of what is unread."""
    try:
        bookmark = _Bookmark(**json.loads((session_folder(vault, session) / _FILE).read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return None
    return bookmark if bookmark.settings == _settings_time() else None


def _settings_time() -> int:
    with suppress(FileNotFoundError):
        return machine_settings().path.stat().st_mtime_ns
    return 0


def _write_bookmark(vault: Vault, session: str, bookmark: _Bookmark) -> None:
    write_atomic(make_session_folder(vault, session) / _FILE, json.dumps(bookmark._asdict()), durable=False, mode=0o600)
