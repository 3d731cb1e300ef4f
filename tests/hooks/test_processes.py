import json
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from tyl.vault.session_folders import list_sessions
from tyl.vault.vault import Vault

SESSIONS = int(os.environ.get("TYL_TEST_SESSIONS", "24"))


def processes_of(box):
    """Whatever was started with the sandbox's home."""
    found = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"\0HOME={box.home}\0".encode() in b"\0" + file.read_bytes():
                found.append(file.with_name("cmdline").read_bytes())
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_many_sessions_with_some_killed_leave_no_process_and_no_damage(box, claude):
    def session(number):
        chance = random.Random(number)
        for name in ("SessionStart-startup", "UserPromptSubmit", "PostToolUse-Edit", "SessionEnd"):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
            with subprocess.Popen([shutil.which("tyl"), "hook"], **pipes) as hook:
                hook.stdin.write(json.dumps(claude.payloads[name] | {"session_id": f"s{number}"}).encode())
                hook.stdin.close()
                if chance.random() < 0.1:
                    time.sleep(chance.random() * 0.08)
                    hook.kill()
                    return None
            assert hook.returncode == 0
        return f"s{number}"

    with ThreadPoolExecutor(4) as pool:
        finished = set(filter(None, pool.map(session, range(SESSIONS))))
    assert 0 < len(finished) < SESSIONS
    claude.send("SessionEnd")  # wakes the worker, if a killed hook had asked for it and not started it
    box.settle()
    deadline = time.monotonic() + 30
    while (left := processes_of(box)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert left == []
    assert finished <= {session.id for session in list_sessions(Vault(box.vault)) if session.ended}
    box.git("fsck")
    assert box.git("status", "--porcelain") == ""
