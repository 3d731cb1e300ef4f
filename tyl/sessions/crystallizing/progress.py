"""How far each session has been crystallized. It is kept beside the session's events, and goes with them."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
lazy from typing import Any

from tyl.host.files import write_atomic
from tyl.host.records import NamedTuple
from tyl.vault.session_folders import LOG_FILE, events_folder, session_folder
from tyl.vault.vault import Vault

_FILE = "crystallized.json"
_SETTLED = "settled-"  # and the size that the log had, so that one look tells whether it has grown


class Progress(NamedTuple):
    events: int = 0  # the watermark: how many have been read
    note: str = ""  # the session note's path
    written: str = ""  # its body as tyl left it
    summary: Mapping[str, Any] = {}  # what it says
    told_from: int = 0  # the first event that it tells of
    paid: Mapping[str, Any] = {}  # a model's answer for the next piece, until all of it is saved
    paid_for: int = 0  # the number of events in that piece
    failures: int = 0  # of automatic calls, in a row
    retry_at: float = 0
    error: str = ""


def read_progress(vault: Vault, session: str) -> Progress:
    try:
        return Progress(**json.loads((session_folder(vault, session) / _FILE).read_bytes()))
    except FileNotFoundError, ValueError:
        return Progress()


def write_progress(vault: Vault, session: str, progress: Progress) -> Progress:
    write_atomic(session_folder(vault, session) / _FILE, json.dumps(progress._asdict()), mode=0o600)
    return progress


def log_size(vault: Vault, session: str) -> int:
    return (session_folder(vault, session) / LOG_FILE).stat().st_size


def settle(vault: Vault, session: str, size: int) -> None:
    """Nothing is left to do until the log grows past `size`, which was taken before its events were read."""
    unsettle(vault, session)
    (session_folder(vault, session) / f"{_SETTLED}{size}").touch(0o600)


def unsettle(vault: Vault, session: str) -> None:
    for mark in session_folder(vault, session).glob(f"{_SETTLED}*"):
        mark.unlink()


def settled_at(folder: str | Path) -> float | None:
    """When a session's folder was last settled; None if its log has grown since."""
    try:
        return os.stat(f"{folder}/{_SETTLED}{os.stat(f'{folder}/{LOG_FILE}').st_size}").st_mtime
    except OSError:
        return None


def session_folders(vault: Vault) -> Iterator[str]:
    """As text, since every session start looks at them all and a Path costs more than the look."""
    with suppress(FileNotFoundError), os.scandir(events_folder(vault) / "sessions") as entries:
        yield from (entry.path for entry in entries if entry.is_dir())
