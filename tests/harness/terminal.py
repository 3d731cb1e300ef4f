"""Run a command on a pseudo-terminal, and answer its questions."""

import os
import select
import subprocess

import pytest


def on_a_terminal(box, keys, env=None, words=("review",), status=0):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    os.write(ours, "".join(f"{key}\n" for key in keys).encode())
    output = b""
    with subprocess.Popen(
        ["tyl", *words], cwd=box.home, stdin=theirs, stdout=theirs, stderr=theirs, env={**box.env, **(env or {})}
    ) as process:
        while process.poll() is None or select.select([ours], [], [], 0)[0]:
            output += os.read(ours, 4096) if select.select([ours], [], [], 0.05)[0] else b""
    os.close(ours)
    os.close(theirs)
    assert process.returncode == status, output
    return output.decode()
