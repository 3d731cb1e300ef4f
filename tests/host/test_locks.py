"""A lock is waited for as long as its queue moves."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tyl.host import files
from tyl.host.files import BusyError, locked

PATIENCE = 0.6


@pytest.fixture
def lock(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LOCK_WAIT_SECONDS", PATIENCE)
    monkeypatch.setattr(files, "LOCK_BEAT_SECONDS", 0.02)
    return tmp_path / "write.lock"


@contextmanager
def held_elsewhere(lock, work=lambda done: done.wait()):
    taken, done = threading.Event(), threading.Event()

    def hold():
        with locked(lock):
            taken.set()
            work(done)

    (holder := threading.Thread(target=hold)).start()
    taken.wait()
    try:
        yield
    finally:
        done.set()
        holder.join()


def test_a_queue_that_takes_longer_than_the_wait_serves_everyone_one_at_a_time(lock):
    inside = []

    def take_turn(number):
        with locked(lock):
            inside.append(number)
            time.sleep(PATIENCE / 6)
            assert inside == [number]
            return inside.pop()

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(take_turn, range(12))) == list(range(12))


def test_a_holder_that_works_is_waited_for(lock, monkeypatch):
    monkeypatch.setattr(files, "WORK_SECONDS", 0.001)

    def work(_):
        deadline = time.monotonic() + 2 * PATIENCE
        while time.monotonic() < deadline:
            os.urandom(100_000)

    with held_elsewhere(lock, work), locked(lock) as is_outermost:
        assert is_outermost


def test_a_stuck_holder_is_named_and_who_gave_up_does_not_keep_the_lock(lock):
    with held_elsewhere(lock), pytest.raises(BusyError, match="lock and seems stuck"), locked(lock):
        pass
    with locked(lock, 30) as outer, locked(lock, 0) as inner:
        assert (outer, inner) == (True, False)


def test_a_given_wait_is_a_limit(lock):
    with held_elsewhere(lock), pytest.raises(BusyError, match="when it has finished"), locked(lock, 0):
        pass


def test_a_killed_holder_lets_go(lock):
    code = "from tyl.host.files import Path, locked, sys\nwith locked(Path(sys.argv[1])): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code, lock], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(BusyError), locked(lock, 0):
            pass
        holder.send_signal(signal.SIGTERM)
        with locked(lock, 30) as is_outermost:
            assert is_outermost
