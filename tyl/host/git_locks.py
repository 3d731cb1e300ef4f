"""Clear the ref and config locks that tyl's own git held when it was killed, and no other program's.

Such a lock does not say whose it is. So while a git of tyl's may take one, a mark records when that git started and
when it was last seen alive. A lock is tyl's if it was made in the lifetime of a git that never finished, and then stays
as it is for far longer than a living git keeps one. `index.lock` is left out: a `git commit` keeps it while you type.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tyl.host import local_state
from tyl.host.files import CLOCK_TICK_NS, identity

BEAT_SECONDS = 0.2
UNSEEN_NS = 1_000_000_000  # how long a git may have lived after the last beat, on a busy machine
PATIENCE_SECONDS = 3  # git itself waits 0.1 s for a ref's lock, and 1 s for that of packed-refs

_LOCKS = (
    "HEAD.lock", "config.lock", "packed-refs.lock", "packed-refs.new", "gc.pid.lock", "refs/**/*.lock",
    "logs/**/*.lock", "reftable/*.lock", "objects/info/**/*.lock",
)  # fmt: skip


@contextmanager
def answering_for_locks(git_folder: Path, common_folder: Path) -> Iterator[Callable[[], None]]:
    """Run one git inside, and call the function that this yields if that git ended by itself."""
    marks = git_folder / local_state.FOLDER / local_state.RUNNING
    mark = marks / f"{time.time_ns()}-{os.getpid()}"
    with suppress(OSError):  # another git may remove a folder of refs while it is listed; the next call looks again
        for other in marks.glob("*-*"):
            _clear_after(other, {git_folder, common_folder})
    with suppress(OSError):  # where nothing can be written, git says so
        marks.parent.mkdir(exist_ok=True)
        marks.mkdir(exist_ok=True)
        (mark := marks / f"{time.time_ns()}-{os.getpid()}").touch()
    ended = threading.Event()

    def beat() -> None:
        with suppress(OSError):
            while not ended.wait(BEAT_SECONDS):
                mark.touch()

    def finished() -> None:
        ended.set()
        beating.join()
        with suppress(OSError):
            mark.unlink()

    (beating := threading.Thread(target=beat, daemon=True)).start()
    try:
        yield finished
    finally:
        ended.set()


def _clear_after(mark: Path, folders: set[Path]) -> None:
    if not (last_seen := identity(mark)):
        return
    lifetime = range(int(mark.name.partition("-")[0]) - CLOCK_TICK_NS, last_seen.modified_ns + UNSEEN_NS)
    found = {lock: identity(lock) for folder in folders for pattern in _LOCKS for lock in folder.glob(pattern)}
    locks = {lock: seen for lock, seen in found.items() if seen and seen.modified_ns in lifetime}
    deadline = time.monotonic() + PATIENCE_SECONDS
    while locks := {lock: seen for lock, seen in locks.items() if identity(lock) == seen}:
        if identity(mark) != last_seen:
            return
        if time.monotonic() > deadline:
            for lock in locks:
                lock.unlink(missing_ok=True)
        time.sleep(0.02)
    if time.time_ns() > lifetime.stop:
        mark.unlink(missing_ok=True)
