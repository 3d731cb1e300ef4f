"""Atomic writes, locks, telling whether a file has changed, and the folders where tyl keeps its own files."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import ctypes
lazy import fcntl
lazy import msvcrt
lazy import shutil
lazy import threading

from tyl.host.errors import TylError
from tyl.host.records import NamedTuple

LOCK_WAIT_SECONDS = 120  # for a lock that neither changes hands nor is worked under
LOCK_BEAT_SECONDS = 2.0
WORK_SECONDS = 0.3  # of processor time; more than a process that only waits uses in a lock's whole wait
CLOCK_TICK_NS = 20_000_000  # how far a file's time may lag behind the clock
DRAFTS = ".tyl-*.tmp"

_held: dict[int, list[Path]] = {}  # the locks of each thread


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


def flush_many(folder: Path, files: Iterable[Path]) -> None:
    """Make files below `folder` outlast a power cut, with one call for its whole disk where the system has that."""
    if sys.platform == "linux":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            if ctypes.CDLL(None).syncfs(descriptor) == 0:
                return
        finally:
            os.close(descriptor)
    for path in files:
        with open(path, "rb+") as file:
            os.fsync(file.fileno())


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
def locked(path: Path, wait: float | None = None) -> Iterator[bool]:
    """Hold a lock that the system releases when the process dies. A thread that takes it again is given False.

    Without a `wait` in seconds, it waits for as long as the queue moves. The lock's file shows that by its time, which
    a holder sets when its turn begins and while it works.
    """
    held = _held.setdefault(threading.get_ident(), [])
    if path in held:
        yield False
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab", buffering=0) as file:
        _await_turn(path, _queue_for(file.fileno()), wait, held)
        held.append(path)
        released = threading.Event()
        try:
            _show_life(path)
            threading.Thread(target=_show_work, args=(path, released), daemon=True).start()
            yield True
        finally:
            released.set()
            held.remove(path)
            if sys.platform == "win32":  # which may take its time to release the lock of a closed file
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)


def _await_turn(path: Path, has_turn: Callable[[float], bool], wait: float | None, held: list[Path]) -> None:
    seen, left = identity(path), LOCK_WAIT_SECONDS if wait is None else wait
    # Counted in steps and not by the clock, so that a laptop's sleep is not held against the holder.
    while not has_turn(step := min(left, LOCK_BEAT_SECONDS)):
        left -= step
        if seen != (seen := identity(path)):
            _show_life(*held)
            left = LOCK_WAIT_SECONDS if wait is None else left
        if left <= 0 and wait is None:
            raise BusyError(f"Another tyl process holds {path} and seems stuck; resume or end it, then try again.")
        if left <= 0:
            raise BusyError(f"Another tyl process holds {path}; try again when it has finished.")


if sys.platform == "win32":

    def _queue_for(descriptor: int) -> Callable[[float], bool]:
        def has_turn(seconds: float) -> bool:
            deadline = time.monotonic() + seconds
            while True:
                with suppress(PermissionError):
                    msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                    return True
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.01)

        return has_turn

else:

    def _queue_for(descriptor: int) -> Callable[[float], bool]:
        """Ask for the lock, and return the function that waits some seconds for it."""
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return lambda _: True

        # The system's own queue has no timeout, so a thread stands in it. The lock lasts until both descriptors are
        # closed, so one that comes after the caller has given up is released at once.
        def stand_in_line(copy: int) -> None:
            with suppress(OSError), open(copy, "ab", buffering=0):
                fcntl.flock(copy, fcntl.LOCK_EX)

        def has_turn(seconds: float) -> bool:
            waiting.join(seconds)
            if waiting.is_alive():
                return False
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)  # raises if the thread failed to get it
            return True

        (waiting := threading.Thread(target=stand_in_line, args=(os.dup(descriptor),), daemon=True)).start()
        return has_turn


def _show_work(path: Path, released: threading.Event) -> None:
    used = sum(os.times()[:4])  # with the gits that have ended
    while not released.wait(LOCK_BEAT_SECONDS):
        if (now := sum(os.times()[:4])) - used > WORK_SECONDS:
            used = now
            _show_life(path)


def _show_life(*locks: Path) -> None:
    for lock in locks:
        with suppress(OSError):
            os.utime(lock)
