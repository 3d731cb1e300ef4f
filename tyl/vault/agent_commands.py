"""Tell what an agent's command or edit wrote into the vault from what the user typed there.

Before such a command, a watch records the uncommitted notes. What differs afterwards, and changed while the command
ran, is the agent's. Until then it is left out of the user's commits.
"""

import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
lazy from hashlib import sha256

from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.files import CLOCK_TICK_NS, write_atomic
from tyl.host.records import NamedTuple
from tyl.vault.vault import Vault
lazy from tyl.vault.commits import uncommitted_saves
lazy from tyl.vault.working_tree import obstacle, status

PENDING_SECONDS = 900  # longer than a client lets a command run; no hook tells of one that the user refused


class Watch(NamedTuple):
    since: float
    head: str = ""
    texts: Mapping[str, str | None] = {}  # of the notes that differed from `head`


def watch_file(vault: Vault, session: str, command: str) -> Path:
    return vault.state / local_state.COMMANDS / f"{_short(session)}-{_short(command)}"


def start_watch(vault: Vault, session: str, command: str) -> None:
    since, tree = time.time(), status(vault)
    texts = _texts(vault, tree.changed) | unattributed(vault)
    watch = json.dumps(Watch(since, tree.head, texts))
    write_atomic(watch_file(vault, session, command), watch, durable=False, mode=0o600)


def read_watch(file: Path) -> Watch | None:
    with suppress(FileNotFoundError, ValueError):
        return Watch(*json.loads(file.read_bytes()))
    return None


def _watches(vault: Vault) -> list[Path]:
    with suppress(FileNotFoundError), os.scandir(vault.state / local_state.COMMANDS) as entries:
        return [Path(entry) for entry in entries if not entry.name.startswith(".")]
    return []


def drop_watches(vault: Vault, session: str) -> None:
    for file in _watches(vault):
        if file.name.startswith(_short(session)):
            file.unlink(missing_ok=True)


def unattributed(vault: Vault) -> dict[str, str | None]:
    """`written`, for the commands that may still be running."""
    found: dict[str, str | None] = {}
    for file in _watches(vault):
        if (watch := read_watch(file)) and time.time() - watch.since < PENDING_SECONDS:
            found = ({} if obstacle(vault) else written(vault, watch)) | found
        else:
            file.unlink(missing_ok=True)
    return found


def written(vault: Vault, watch: Watch) -> dict[str, str | None]:
    """The notes that something other than tyl has changed since, each with its earlier text or None."""
    tree, own = status(vault), uncommitted_saves(vault)
    # Git misses neither a note that it never had, nor an edit that was reset.
    watched = [path for path, text in watch.texts.items() if text is not None and tree.head == watch.head]
    since = watch.since - CLOCK_TICK_NS / 1e9
    now = _texts(vault, [path for path in (*tree.changed, *watched) if changed_at(vault.root / path) >= since])
    blobs = git.read_blobs(vault.root, (f"HEAD:{path}" for path in now))
    committed = {path: None if blob is None else git.decode(blob) for path, blob in zip(now, blobs, strict=True)}
    before = {**committed, **own, **watch.texts}
    return {path: before[path] for path, text in now.items() if text not in (before[path], own.get(path, before[path]))}


def _texts(vault: Vault, paths: list[str]) -> dict[str, str | None]:
    texts = {}
    for path in paths:
        if vault.is_note(path) and not vault.is_private(path):
            with suppress(TylError, FileNotFoundError):  # a link or a giant, which no commit takes either
                texts[path] = vault.read(path) if vault.file(path).is_file() else None
    return texts


def changed_at(file: Path) -> float:
    """`mv` and `cp -p` keep a file's own time. A deletion shows in the folder's."""
    for place in (file, *file.parents):
        with suppress(OSError):
            return max((found := place.stat()).st_mtime, found.st_ctime)
    return 0


def _short(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]
