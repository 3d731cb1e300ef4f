"""Spread a large batch of work over the machine's cores."""

import gc
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, suppress
lazy import multiprocessing
lazy import signal
lazy import threading
lazy from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
lazy from typing import Any

MOST_PROCESSES = 4  # more would only wait for the one that takes their results
_TASKS_AHEAD = 16

_work: list[Callable[[Any], Any]] = []  # in a worker, what it was started for


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], *, is_large: bool
) -> Generator[Result]:
    """`map`, in other processes if the batch `is_large` enough to pay for their start. `work` must change nothing."""
    processes = min(os.process_cpu_count() or 1, MOST_PROCESSES, len(items)) if is_large else 1
    done = 0
    if processes > 1:
        # An agent's sandbox may allow no semaphores, and the system may kill a worker. An error of `work` comes again.
        with suppress(OSError, NotImplementedError, BrokenExecutor), ExitStack() as stack:
            # Else a new process would import modules from the current folder, which may be anyone's project.
            if not os.environ.get("PYTHONSAFEPATH"):
                os.environ["PYTHONSAFEPATH"] = "1"
                stack.callback(os.environ.pop, "PYTHONSAFEPATH", None)
            pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start, (work,))
            stack.callback(pool.shutdown, cancel_futures=True)
            for result in pool.map(_do, items, buffersize=_TASKS_AHEAD):
                yield result
                done += 1
    yield from map(work, items[done:])


def _start(work: Callable[[Any], Any]) -> None:
    _work.append(work)
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(item: Any) -> Any:
    return _work[0](item)
