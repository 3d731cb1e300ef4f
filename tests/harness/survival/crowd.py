"""Writers, readers, an editor, a sync and a dream, all at once, each a real `tyl` process."""

import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from tests.dream.dreaming import plant
from tests.sync.clones import all_objects


def run_crowd(box, writers, readers, rounds):
    """`box` has a vault. Returns how many of each thing were done. Raises at an error or a loss."""
    box.git("init", "-q", "--bare", remote := box.home / "remote.git")
    box.tyl("sync", "--remote", remote)
    box.git("clone", "-q", remote, other := box.home / "other")
    box.git("config", "core.hooksPath", os.devnull, cwd=other)
    for days in (1, 2):
        plant(box, f"twin-{days}", "Invoices are final.", days)
    acknowledged, typed, done, finished = [box.tyl("remember", "The first note")], [], [], threading.Event()

    def write(writer):
        for turn in range(rounds):
            acknowledged.append(box.tyl("remember", f"Service w{writer}t{turn} uses port {writer * 100 + turn}"))

    def read(_):
        newest = acknowledged[-1]
        assert newest["name"] in [hit["name"] for hit in box.tyl("recall", newest["name"], "-n", 1000)["results"]]

    def edit(turn):
        draft = box.write(".draft.md~", "".join([*typed, line := f"Typed line {turn}\n"]))
        draft.replace(box.vault / "diary.md")
        typed.append(line)
        finished.wait(0.05)

    def sync(turn):
        box.git("pull", "-q", "--ff-only", cwd=other)
        box.write(f"far-{turn}.md", f"From the other machine, {turn}", other)
        box.commit(other)
        box.git("push", "-q", cwd=other)
        assert box.tyl("sync")["conflicts"] == []

    def dream(_):
        assert box.tyl("dream")

    def repeat(action):
        for turn in count():
            action(turn)
            done.append(action.__name__)
            if finished.is_set():
                return

    with ThreadPoolExecutor(writers + readers + 3) as pool:
        others = [pool.submit(repeat, action) for action in (*[read] * readers, edit, sync, dream)]
        try:
            list(pool.map(write, range(writers)))
        finally:
            finished.set()
        for each in others:
            each.result()
    box.tyl("sync")
    box.settle()
    box.git("fsck")
    pushed = box.git("ls-tree", "-r", "--name-only", "main", cwd=remote).splitlines()
    assert len({note["path"] for note in acknowledged}.intersection(pushed)) == writers * rounds + 1
    assert all(note["commit"] for note in acknowledged)
    assert sum(path.startswith("far-") for path in pushed) == done.count("sync")
    assert box.git("show", "main:diary.md", cwd=remote) == "".join(typed)
    assert box.git("status", "--porcelain") == ""
    assert not (box.home / ".cache/tyl/failures.log").exists()
    return Counter(done, write=writers * rounds)


def run_pruning(box, writers, rounds):
    """Agents save while the user purges and erases history. `box` has a vault with no remote."""
    purges, finished = Counter(), threading.Event()

    def write(writer):
        return [box.tyl("remember", f"Service w{writer}t{turn} uses port {turn}")["path"] for turn in range(rounds)]

    def erase():
        while not (purges and finished.is_set()):
            box.tyl("purge", box.tyl("remember", f"The walrus merger is number {purges['purge']}")["name"])
            assert box.tyl("purge", "--history")["steps"] == []
            assert box.tyl("recall", "walrus")["results"] == []
            purges["purge"] += 1

    with ThreadPoolExecutor(writers + 1) as pool:
        erasing = pool.submit(erase)
        try:
            acknowledged = {path for paths in pool.map(write, range(writers)) for path in paths}
        finally:
            finished.set()
        erasing.result()
    box.settle()
    box.git("fsck")
    assert acknowledged <= set(box.git("ls-tree", "-r", "--name-only", "HEAD").splitlines())
    assert len(acknowledged) == writers * rounds and box.git("status", "--porcelain") == ""
    assert b"walrus" not in all_objects(box, box.vault)
    return Counter(purges, write=writers * rounds)
