"""Hold back the notes that change while a shell command of held work runs, since any script may have written them."""

import json
import time
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from tyl.host import local_state
from tyl.host.files import write_atomic
from tyl.host.projects import find_project
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author, Caller, Vault, is_any_routed
lazy from tyl.vault.agent_commands import PENDING_SECONDS, Watch, changed_at, written
lazy from tyl.vault.held_notes import mark_held
lazy from tyl.vault.hold import has_remote
lazy from tyl.vault.visits import withholding
lazy from tyl.vault.working_tree import obstacle


def may_hold(vault: Vault) -> bool:
    return (is_any_routed() or (vault.state / local_state.HELD).is_dir()) and vault.state.is_dir() and has_remote(vault)


def command_starts(vault: Vault, session: str, folder: Path, command: str) -> None:
    """Whether its work is held is asked only if a note changes."""
    record = json.dumps([session, str(folder), time.time()])
    write_atomic(_file(vault, session, command), record, durable=False, mode=0o600)


def command_ended(vault: Vault, session: str, folder: Path, command: str, began: float, *, is_timed: bool) -> None:
    """`began` is a guess, unless the client has timed the command."""
    since = record[2] if (record := _read(file := _file(vault, session, command))) else began
    _hold(vault, session, folder, max(since, began) if is_timed else since, time.time())
    file.unlink(missing_ok=True)


def hold_for_running(vault: Vault, *, ended: str | None = None) -> None:
    """Before the user's edits are committed. No hook tells of a refused or interrupted command, so those of the session
    `ended` are over."""
    for file in (vault.state / local_state.HELD_COMMANDS).glob("[!.]*"):
        if (record := _read(file)) and ended in (None, record[0]):
            session, folder, since = record
            _hold(vault, session, Path(folder), since, since + PENDING_SECONDS)
            if ended is not None or time.time() > since + PENDING_SECONDS:
                file.unlink(missing_ok=True)


def _hold(vault: Vault, session: str, folder: Path, since: float, until: float) -> None:
    if obstacle(vault):  # a merge's files are not the command's
        return
    changed = [path for path in written(vault, Watch(since)) if changed_at(vault.root / path) <= until]
    paths = [path for path in changed if (vault.root / path).is_file()]
    if paths and (project := withholding(Caller(vault, find_project(folder), Author(Source.AGENT, session=session)))):
        mark_held(vault, dict.fromkeys(paths), project)


def _read(file: Path) -> tuple[str, str, float] | None:
    with suppress(FileNotFoundError, ValueError):
        session, folder, since = json.loads(file.read_bytes())
        return session, folder, since
    return None


def _file(vault: Vault, session: str, command: str) -> Path:
    return vault.state / local_state.HELD_COMMANDS / f"{crc32(f'{session} {command}'.encode(errors='replace')):08x}"
