"""Time the hook before a tool call, with 300 triggers, in multiples of a bare Python start. Linux and macOS.

usage: python -m benchmarks.guard_speed

The time is the processor's, so that other work on the machine does not count.
"""

import json
import resource
import statistics
import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks import vaults
from tests.harness.sandbox import Sandbox

RUNS = 15


def processor_seconds(box, *command, stdin=""):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = box.run(*command, stdin=stdin).stdout
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, output


def time_call(box, project, label, tool, given, sessions=None):
    """With `sessions`, each run is the first in its session, and must be stopped."""
    bare, hook = [], []
    for _ in range(RUNS + 1):
        session = f"s{next(sessions)}" if sessions else "s0"
        call = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
        seconds, output = processor_seconds(
            box, "tyl", "hook", stdin=json.dumps(call | {"cwd": str(project), "session_id": session})
        )
        assert ("deny" in output) == bool(sessions), output
        hook.append(seconds)
        bare.append(processor_seconds(box, sys.executable, "-c", "pass")[0])
    median = statistics.median(hook[1:])
    print(f"| {label} | {median / statistics.median(bare):.1f} | {median * 1000:.0f} |", flush=True)


def main():
    with tempfile.TemporaryDirectory() as home:
        box = Sandbox(Path(home))
        box.env["PYTHONPYCACHEPREFIX"] = str(box.home / "bytecode")
        box.tyl("init", "--no-agents")
        project = box.project(files={"src/app/main.py": "x = 1\n"})
        vaults.write_triggers(box)
        box.commit()
        box.tyl("index")
        file, wrong = str(project / "src/app/main.py"), {"command": "git task5 --force"}
        print("| before | bare starts | ms |\n|---|--:|--:|")
        time_call(box, project, "a command", "Bash", {"command": 'cd src && git add -A && git commit -m "Fix it"'})
        time_call(
            box, project, "an edit", "Edit", {"file_path": file, "old_string": "x", "new_string": "y = 2\n" * 200}
        )
        time_call(box, project, "a read", "Read", {"file_path": file})
        time_call(box, project, "a call that is stopped", "Bash", wrong, count())
        time_call(box, project, "its repeat", "Bash", wrong)
        box.settle()


if __name__ == "__main__":
    main()
