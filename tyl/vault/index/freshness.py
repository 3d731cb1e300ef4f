"""The one way into the index: every answer is checked against the files as they are now."""

import errno
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
lazy import shutil
lazy import tempfile

from tyl.host import local_state
from tyl.host.errors import TylError
from tyl.host.files import LOCK_WAIT_SECONDS, delete_tree, locked
from tyl.host.projects import head_mark
from tyl.search.documents import VERSION as SEARCH_VERSION
from tyl.search.documents import DamagedError
from tyl.search.search_model import current_model
from tyl.vault.index.file_states import despite_damage, has_layer, is_current, is_layer_current, load_state, signature
from tyl.vault.index.queries import Index
from tyl.vault.vault import MAILMAP, Vault
from tyl.vault.working_tree import drop_status, start_status, take_status
lazy from tyl.search.rebuilding import rebuilding_if_damaged
lazy from tyl.vault.commits import restore_saves
lazy from tyl.vault.index.layering import update_layer
lazy from tyl.vault.index.updating import create_index, update

VERSION = 8  # raise it when the catalog or the note reader would index a note differently
KEPT_BUILDS = 2  # so that two programs with different models do not rebuild in turns
HURRIED_FILES = 1000
HURRIED_WAIT_SECONDS = 3

_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DAMAGE = (sqlite3.DatabaseError, json.JSONDecodeError, DamagedError)


def read_index[Answer](vault: Vault, query: Callable[[Index], Answer], *, hurried: bool = False) -> Answer:
    """Run `query`, which may run twice and so must change nothing, on an index that matches the files.

    The query runs while git looks for changes, and again if there were any. A `hurried` reader gets BusyError
    where it would have to wait for much indexing.
    """
    folder = index_folder(vault)
    with suppress(*_DAMAGE, OSError), closing(Index(vault, folder, current_model())) as index:
        if (state := load_state(index)) and state.stamp == head_mark(vault.root) and is_layer_current(index):
            is_up_to_date = partial(despite_damage, vault, take_status(vault), partial(is_current, vault, state))
            try:
                answer = query(index)
            except (TylError, OSError, *_DAMAGE):  # such as for a note that is not indexed yet
                if is_up_to_date():
                    raise
            else:
                if is_up_to_date():
                    return answer
    drop_status(vault)
    if any((vault.state / local_state.SAVES).glob("*")):
        restore_saves(vault, HURRIED_WAIT_SECONDS if hurried else LOCK_WAIT_SECONDS)
    try:
        return _read_updated(vault, folder, query, hurried)
    except OSError as error:
        if error.errno not in _UNWRITABLE:
            raise
    return _read_copy(vault, folder, query, hurried)


def peek_index[Answer](vault: Vault, query: Callable[[Index], Answer]) -> Answer | None:
    """Ask without starting git, so without seeing uncommitted edits. None if there was a commit since indexing."""
    with suppress(*_DAMAGE), closing(Index(vault, index_folder(vault), None)) as index:
        if (state := load_state(index)) and state.stamp == head_mark(vault.root) and has_layer(index):
            return query(index)
    return None


def damage_seen(vault: Vault) -> str:
    """Why the last read had to do without git; empty if it did not."""
    state = peek_index(vault, load_state)
    return state.damage if state else ""


def drop_index(vault: Vault) -> None:
    """Delete all that is derived. The next read builds it again."""
    with locked(index_lock(indexes := vault.state / local_state.INDEX)):
        delete_tree(indexes)


def index_lock(indexes: Path) -> Path:
    """Held to change or copy any index in this folder."""
    return indexes.with_name(local_state.INDEX_LOCK)


def index_folder(vault: Vault) -> Path:
    """Named for all that an index depends on besides the notes, so that a change starts a new one."""
    model = current_model()
    mailmap = signature(vault, MAILMAP)
    depends_on = (VERSION, SEARCH_VERSION, model and model.fingerprint, vault.layout, mailmap)
    return vault.state / local_state.INDEX / f"notes-{zlib.crc32(ascii(depends_on).encode()):08x}"


def _read_updated[Answer](vault: Vault, folder: Path, query: Callable[[Index], Answer], hurried: bool) -> Answer:
    def update_and_ask() -> Answer:
        _update(vault, folder, hurried)
        return _ask(vault, folder, query)

    lock, wait = index_lock(folder.parent), HURRIED_WAIT_SECONDS if hurried else 10 * LOCK_WAIT_SECONDS
    try:
        with locked(lock, wait):
            _update(vault, folder, hurried)
        return _ask(vault, folder, query)
    except _DAMAGE:
        with locked(lock, wait):  # another reader may have repaired it meanwhile
            return rebuilding_if_damaged(folder, update_and_ask, _DAMAGE)


def _read_copy[Answer](vault: Vault, folder: Path, query: Callable[[Index], Answer], hurried: bool) -> Answer:
    """In a full or read-only vault, or an agent's sandbox."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, "index", folder.name)
        with suppress(OSError):
            shutil.copytree(folder, copy, copy_function=shutil.copyfile)
        for inner, _, _ in os.walk(copy):
            os.chmod(inner, 0o700)
        return _read_updated(vault, copy, query, hurried)


def _ask[Answer](vault: Vault, folder: Path, query: Callable[[Index], Answer]) -> Answer:
    with closing(Index(vault, folder, current_model())) as index:
        return query(index)


def _update(vault: Vault, folder: Path, hurried: bool) -> None:
    state = _ask(vault, folder, load_state) if folder.is_dir() else None
    if state is None:
        others = sorted((other for other in folder.parent.glob("notes-*") if other != folder), key=os.path.getmtime)
        for unwanted in (folder, *others[: len(others) + 1 - KEPT_BUILDS]):
            delete_tree(unwanted)
    asked_ns, stamped = time.time_ns(), head_mark(vault.root)
    with closing((Index if state else create_index)(vault, folder, current_model())) as index:
        most = HURRIED_FILES if hurried else None
        despite_damage(vault, start_status(vault), lambda tree: update(index, state, tree, stamped, asked_ns, most))
        if vault.shared and not is_layer_current(index):
            update_layer(index, vault.shared)
