"""Run commands in forks of a process that has imported tyl, and kill them. Use it only in a process of its own.

A kill comes at a step of the work (a file opened, moved or deleted, a git started) plus a delay, so that neither
start-up nor a busy machine skews where it lands.
"""

import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from importlib import import_module

import tyl
from tyl.cli.main import main

STEPS = {"open", "os.rename", "os.link", "os.remove", "sqlite3.connect", "subprocess.Popen"}


@cache
def _import_tyl():
    for module in pkgutil.walk_packages(tyl.__path__, "tyl."):
        if not any(part in module.name for part in ("__main__", ".site", "mcp", ".llm.")):
            import_module(module.name)


def succeed(*words):
    status, output, *_ = fork(words)
    assert status == 0, f"{words}: {output}"
    return json.loads(output.splitlines()[-1])


def fork(words, step=0, delay=0, victim=""):
    """The exit status, the output, the number of steps taken, and whether the kill hit a living process."""
    _import_tyl()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as events:
        sys.stdout.flush()
        if not (child := os.fork()):
            try:
                for stream in (1, 2):
                    os.dup2(output.fileno(), stream)
                children = _arm(events.fileno(), step, delay, victim)
                status = main([*map(str, words), "--json"])
                if any(git.poll() == -signal.SIGKILL for git in children):
                    os.write(events.fileno(), b"!")
                sys.stdout.flush()
                os._exit(status)
            finally:
                os._exit(70)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        events.seek(0)
        seen = events.read()
        return status, output.read().decode(), seen.count(b"."), b"!" in seen or status == -signal.SIGKILL


def _arm(events, step, delay, victim):
    children, taken, home = [], 0, os.environ["HOME"]

    class Remembered(subprocess.Popen):
        def __init__(self, *args, **options):
            super().__init__(*args, **options)
            children.append(self)
            if victim == "git" and taken >= step > 0 and not killer.is_alive() and not hit:
                threading.Thread(target=kill, daemon=True).start()

    def kill():
        time.sleep(delay)
        living = [child for child in children if child.returncode is None and victim != "tyl"]
        hit.extend(living)
        for child in living:
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
        if victim != "git":
            os.kill(os.getpid(), signal.SIGKILL)

    def count(event, details):
        nonlocal taken
        if event in STEPS and (event != "open" or str(details[0]).startswith(home)):
            os.write(events, b".")
            if (taken := taken + 1) == step:
                killer.start() if delay else kill()

    hit, killer = [], threading.Thread(target=kill, daemon=True)
    subprocess.Popen = Remembered
    sys.setswitchinterval(0.0002)
    sys.addaudithook(count)
    return children
