"""The long form of tests/test_survival.py: python -m benchmarks.survival kills|disks|crowd|pruning [SEED]."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.harness.models import english_model
from tests.harness.sandbox import Sandbox
from tests.harness.survival.crowd import run_crowd, run_pruning
from tests.harness.survival.disks import OWN_MOUNTS
from tests.harness.survival.kills import run_kills

KILLS = 500
HUNG_SECONDS = 1800  # a save waits for fifteen others, each with a small share of the machine
FREE_PAGES = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 40)


def main(part, seed="1"):
    if part == "disks":
        command = [*OWN_MOUNTS, sys.executable, "-m", "tests.harness.survival.disks", *map(str, FREE_PAGES)]
        return subprocess.run(command).returncode
    counts = run_kills(KILLS, int(seed), models=("none", english_model())) if part == "kills" else _crowd(part)
    print("\n".join(f"{number:6,} {name}" for name, number in sorted(counts.items())))
    return 0


def _crowd(part):
    with tempfile.TemporaryDirectory() as home:
        box = Sandbox(Path(home))
        box.timeout = HUNG_SECONDS
        box.tyl("init", "--no-agents")
        if part == "pruning":
            return run_pruning(box, writers=16, rounds=20)
        return run_crowd(box, writers=16, readers=16, rounds=5)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
