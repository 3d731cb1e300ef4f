import errno
import multiprocessing
import os
import subprocess
import sys

import pytest

from tyl.host import parallel
from tyl.host.parallel import in_parallel


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)


def test_results_come_in_order_up_to_the_first_error():
    before = dict(os.environ)
    results = in_parallel(int, [*map(str, range(300)), "x"], is_large=True)
    assert [next(results) for _ in range(300)] == list(range(300))
    with pytest.raises(ValueError, match="'x'"):
        next(results)
    assert os.environ == before


def test_the_work_is_done_here_where_no_process_can_be_started(monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(parallel, "ProcessPoolExecutor", refuse)
    assert list(in_parallel(int, "123", is_large=True)) == [1, 2, 3]


def _fatal_to_a_worker(number):
    if number == 40 and multiprocessing.parent_process():
        os._exit(1)
    return number


def test_what_a_dead_worker_leaves_is_done_here():
    assert list(in_parallel(_fatal_to_a_worker, range(100), is_large=True)) == list(range(100))


def test_workers_end_when_their_parent_is_killed():
    program = (
        "import os, time; from tyl.host.parallel import in_parallel; os.process_cpu_count = lambda: 2\n"
        "for _ in in_parallel(time.sleep, [0, 600, 600], is_large=True): os._exit(0)"
    )
    # This returns only when every process that holds the pipes has ended.
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60).returncode == 0
