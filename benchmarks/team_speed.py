"""Time the hooks with 1,000 shared notes, beside the same notes in the vault. Linux and macOS.

usage: python -m benchmarks.team_speed

The time is the processor's, so that other work on the machine does not count. It fails if a hook is over budget.
"""

import json
import random
import statistics
import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks import vaults
from benchmarks.guard_speed import processor_seconds
from tests.harness.sandbox import Sandbox

RUNS = 7
NOTES, RULES = 1000, 100  # the rules are among the notes, and each has a trigger
BUDGET = 1.25  # times the cost of the same notes in the vault
HOOKS = {
    "session start": ("SessionStart", {"source": "startup"}, "tyl-notes"),
    "a prompt": ("UserPromptSubmit", {"prompt": "does charge_card need an idempotency key?"}, "idempotency"),
    "before a command": ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": "git add -A"}}, ""),
    "before a read": ("PreToolUse", {"tool_name": "Read", "tool_input": {"file_path": "README"}}, ""),
    "a call that is stopped": ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": "make task5"}}, "deny"),
}


def filled(home, *, shared):
    box, chance = Sandbox(home), random.Random(0)
    box.env["PYTHONPYCACHEPREFIX"] = str(home.parent / "bytecode")
    box.tyl("init", "--no-agents")
    project = box.project()
    folder = project / ".tyl" if shared else box.vault / "knowledge"
    for number in range(NOTES - RULES - 1):
        body = " ".join(chance.sample(vaults.sentences(), 3))
        kind, title = chance.choice(vaults.TYPES), " ".join(body.split()[:8])
        box.note(folder / f"note{number}.md", body, type=kind, title=title, project=vaults.PROJECT)
    for number in range(RULES):
        header = {"type": "rule", "on_command": [f"make task{number}"], "project": vaults.PROJECT}
        box.note(folder / f"rule{number}.md", f"# Never do thing {number} by hand", **header)
    box.note(folder / "cards.md", "charge_card needs an idempotency key.", project=vaults.PROJECT)
    if shared:
        box.tyl("share", cwd=project)
    box.commit(project if shared else box.vault)
    return box, project


def hook_seconds(box, project, session, event, fields, expected):
    given = {"hook_event_name": event, "cwd": str(project), "session_id": f"s{session}", **fields}
    seconds, output = processor_seconds(box, "tyl", "hook", stdin=json.dumps(given))
    assert expected in output, output
    return seconds


def main():
    with tempfile.TemporaryDirectory() as scratch:
        places = [filled(Path(scratch, name), shared=name == "shared") for name in ("shared", "own")]
        sessions, worst = count(), 0
        for box, project in places:
            first = hook_seconds(box, project, next(sessions), *HOOKS["session start"])
            print(f"First start, with indexing, in {box.home.name}: {first:.1f} s", flush=True)
            box.settle(600)
        print("| hook | shared, in bare starts | in the vault | ratio |\n|---|--:|--:|--:|")
        for label, hook in HOOKS.items():
            runs = [
                [hook_seconds(*place, next(sessions), *hook) for place in places]
                + [processor_seconds(box, sys.executable, "-c", "pass")[0]]
                for _ in range(RUNS + 1)
            ]
            shared, own, bare = map(statistics.median, zip(*runs[1:], strict=True))
            print(f"| {label} | {shared / bare:.1f} | {own / bare:.1f} | {shared / own:.2f} |", flush=True)
            worst = max(worst, shared / own)
        for box, _ in places:
            box.settle(600)
    sys.exit(f"A hook is over the budget of {BUDGET}." if worst > BUDGET else 0)


if __name__ == "__main__":
    main()
