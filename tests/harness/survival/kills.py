"""Kill each writing command at seeded moments, and check what the next ones find."""

import json
import os
import random
import signal
import sys
from collections import Counter
from itertools import cycle
from pathlib import Path

from tests.harness.survival.forks import fork, succeed
from tests.harness.survival.work import KILLED, new_work
from tyl.host.files import identity

VICTIMS = ("tyl", "tyl and git", "tyl and git", "git")
KILLS_PER_VAULT = 100


def run_kills(count, seed, operations=KILLED, models=("none",)):
    """Returns how often each operation and each victim was killed. Raises at the first fault."""
    chance, counts, models = random.Random(seed), Counter(), cycle(models)
    while counts["kills"] < count:
        with new_work(model=next(models)) as work:
            steps, goal = {}, min(count, counts["kills"] + KILLS_PER_VAULT)
            while counts["kills"] < goal:
                _trial(work, operations[counts["kills"] % len(operations)], steps, chance, counts)
            counts["acknowledged texts"] += len(work.acknowledged)
    return counts


def _trial(work, operation, steps, chance, counts):
    """An operation's first run in a vault is left alone, to count its steps."""
    words, check = work.prepare(operation)
    victim, delay = chance.choice(VICTIMS), chance.choice((0, chance.uniform(0, 0.004), chance.uniform(0, 0.004)))
    step = chance.randint(1, steps[operation]) if operation in steps else 0
    before = _files(work.box.home)
    try:
        status, output, taken, was_hit = fork(words, step, delay, victim)
        if was_hit:
            counts.update(("kills", operation, f"killed {victim}"))
            written = {name for name, _ in _files(work.box.home) - before}
            counts["after the first write, before the answer"] += bool(written and status)
            counts["left a save unfinished"] += any("/tyl/saves/" in name for name in written)
            counts["left a lock of git's"] += any(name.endswith(".lock") for name in written)
            assert status == -signal.SIGKILL or "Unexpected" not in output, output
            if chance.random() < 0.5 or status == 0:
                next_words, next_check = work.prepare("remember")
                succeed(*next_words)
                next_check()
            if status:  # running a command again that had reported success would hide a loss
                succeed(*words)
        else:
            assert status == 0, output
            steps[operation] = taken
        check()
        work.check_vault()
    except Exception as error:
        error.add_note(f"{operation}: {victim} killed at step {step} + {delay:.4f} s, after {counts['kills']} kills")
        raise


def _files(home):
    """Less tyl's own locks, which a command touches before it has done anything."""
    paths = (Path(folder, name) for folder, _, names in os.walk(home) for name in names)
    return {(str(path), identity(path)) for path in paths if not path.match(".git/tyl/*.lock")}


if __name__ == "__main__":
    print(json.dumps(run_kills(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] or KILLED)))
