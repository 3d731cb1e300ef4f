"""Atomic writes, locks, telling whether a file has changed, and the folders where tyl keeps its own files."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
lazy import shutil

lazy from filelock import FileLock, Timeout

from tyl.host.errors import TylError

LOCK_WAIT_SECONDS = 120
CLOCK_TICK_NS = 20_000_000  # how far a file's time may lag behind the clock
DRAFTS = ".tyl-*.tmp"


class BusyError(TylError):
    """Another tyl process holds a lock."""


class FileIdentity(NamedTuple):
    inode: int
    modified_ns: int
    size: int


def signature(path: str | Path, *, plain_only: bool = False) -> str:
    """What a cache keeps to tell later that a file has changed: its two times and its size. Empty if there is none.

    With `plain_only`, a symlink or a folder counts as none.
    """
    try:
        found = os.stat(path, follow_symlinks=not plain_only)
    except OSError:
        return ""
    if plain_only and not stat.S_ISREG(found.st_mode):
        return ""
    return f"{found.st_mtime_ns} {found.st_ctime_ns} {found.st_size}"


def identity(path: Path) -> FileIdentity | None:
    """For git's locks, refs and index, which git can replace within one tick of the clock. None if there is none."""
    try:
        found = path.stat()
    except FileNotFoundError, NotADirectoryError:
        return None
    return FileIdentity(found.st_ino, found.st_mtime_ns, found.st_size)


def is_plain(path: Path) -> bool:
    """Whether an absolute path leads through no symlink, junction or `..`. Windows answers in the disk's own case."""
    return os.path.normcase(os.path.realpath(path)) == os.path.normcase(path)


def draft_beside(path: Path) -> Path:
    return path.with_name(DRAFTS.replace("*", os.urandom(6).hex()))


def config_folder() -> Path:
    # Under the home folder on every system: Codex starts MCP servers without the XDG and APPDATA variables.
    return Path.home() / ".config" / "tyl"


def cache_folder() -> Path:
    return Path.home() / ".cache" / "tyl"


def bundled(name: str) -> Path:
    """`vault`, `.githooks` or `site`, from the wheel or from a source checkout."""
    package = Path(__file__).parents[1]
    return package / "bundled" / name if (package / "bundled").is_dir() else package.parent / name


def write_atomic(path: Path, data: str | bytes, *, durable: bool = True, mode: int = 0o666) -> None:
    """Replace `path` so that a reader or a crash sees the old bytes or the new. Line ends are kept as given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_beside(path)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data.encode("utf-8", "surrogateescape") if isinstance(data, str) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        replace(draft, path)
    except OSError as error:
        error.filename, error.filename2 = str(path), None  # not the draft, which the user never sees
        raise
    finally:
        with suppress(OSError):
            draft.unlink()
    if durable:
        _flush_folder(path.parent)


def _flush_folder(folder: Path) -> None:
    """So that a new name outlasts a power cut. Windows and some shares cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def replace(draft: Path, path: Path) -> None:
    """Move `draft` onto `path`, keeping the permissions of the file that it replaces."""
    with suppress(FileNotFoundError, PermissionError):  # a new file, or a disk without permissions
        draft.chmod(path.stat().st_mode)
    # Windows refuses while a reader or a virus scanner has the file open.
    for _ in range(40 if sys.platform == "win32" else 0):
        try:
            return os.replace(draft, path)
        except PermissionError:
            time.sleep(0.05)
    return os.replace(draft, path)


def delete_tree(path: Path) -> None:
    """A folder or a file, as far as it can be deleted."""
    if path.is_file():
        path.unlink(missing_ok=True)
    shutil.rmtree(path, ignore_errors=True)


@contextmanager
def locked(path: Path, wait: float = LOCK_WAIT_SECONDS) -> Iterator[bool]:
    """Hold a lock that the system releases when the process dies. A thread that takes it again is given False."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, is_singleton=True)
    try:
        lock.acquire(timeout=wait, poll_interval=0.01)
    except Timeout:
        raise BusyError(f"Another tyl process holds {path}; try again when it has finished.") from None
    try:
        yield lock.lock_counter == 1
    finally:
        lock.release()
