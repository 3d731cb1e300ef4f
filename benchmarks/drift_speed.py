"""Time drift checks of 1,000 anchored notes on a large repository, in multiples of a bare Python start.

usage: python -m benchmarks.drift_speed REPOSITORY [COMMITS]

The notes are about random definitions and files, at ten points in the last COMMITS (default 500) of its history.
"""

import random
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.harness.sandbox import Sandbox
from tyl.drift.code.checkout import Tree, repository
from tyl.drift.code.code_names import is_distinctive
from tyl.drift.code.definitions import definitions, grammar
from tyl.drift.code.verdicts import is_test

NOTES, RULES, POINTS = 1000, 160, 10
PROJECT = "example.com/acme/large"


def write_notes(box, work, commits):
    """Returns an anchor that holds at the last commit."""
    line = box.git("rev-list", "--first-parent", f"--max-count={commits}", "HEAD", cwd=work).split()
    chance, count = random.Random(0), 0
    with repository(work) as repo:
        for point, commit in enumerate(line[::-1][:: len(line) // POINTS][:POINTS], 1):
            tree = Tree(repo, commit)
            paths = sorted(path for path in tree.paths if grammar(path) and not is_test(path))
            while count < NOTES * point // POINTS:
                path = chance.choice(paths)
                items = definitions(path, tree.read(path))
                if names := [item.name for item in items if item.is_major and is_distinctive(item.name)]:
                    name = path if count % 5 == 0 else chance.choice(names)
                    anchor = path if name == path else f"{path}#{name}"
                    kind = "rule" if count < RULES else "lesson"
                    about = {"type": kind, "project": PROJECT, "anchors": [anchor], "commit": commit[:12]}
                    box.note(f"knowledge/n{count}.md", f"Take care with `{name}`, it has a trap.", **about)
                    count += 1
                    if name != path and name in Tree(repo).read(path):
                        holding = path, name
    box.commit()
    return holding


def measure(box, source, commits):
    work = box.home / "large"
    box.git("clone", "-q", "--shared", source, work, cwd=box.home)
    box.git("remote", "set-url", "origin", f"https://{PROJECT}.git", cwd=work)
    box.run("tyl", "init", "--no-agents")
    path, name = write_notes(box, work, commits)
    box.run("tyl", "index")
    time.sleep(1)  # git reads every file again until its index is older than they are
    box.git("status", cwd=work)
    files = box.git("ls-files", cwd=work).splitlines()
    found = Counter(finding["kind"] for finding in box.tyl("drift", cwd=work)["findings"])
    print(f"{len(files):,} files, {NOTES:,} notes, {commits} commits; findings: {dict(found)}")

    def seconds(action, prepare, runs):
        times = []
        for run in range(runs):
            prepare(run)
            start = time.perf_counter()
            answer = action(run)
            times.append(time.perf_counter() - start)
        return statistics.median(times), answer

    def timed(label, budget, action, prepare=lambda _: None, runs=9, expect=""):
        box.settle()
        bare, _ = seconds(lambda _: box.run(sys.executable, "-c", "pass"), lambda _: None, 15)
        taken, answer = seconds(action, lambda run: (box.settle(), prepare(run)), runs)
        assert expect in str(answer), f"{label}: {expect!r} is not in {answer}"
        over = "  OVER" * (taken > budget * bare)
        print(f"{label:36}{taken / bare:7.1f}  budget {budget:<4}{taken * 1000:6.0f} ms{over}")

    def drift(_):
        return box.run("tyl", "drift", cwd=work)

    def commit(run):
        with open(work / path, "a", encoding="utf-8") as file:
            file.write("\n")
        box.commit(work)

    def read(file, session):
        tool = {"tool_name": "Read", "tool_input": {"file_path": str(work / file)}, "tool_response": {}}
        return box.hook("PostToolUse", work, session, **tool)

    def rename(run):
        text = (work / path).read_text(encoding="utf-8")
        (work / path).write_text(text.replace(name, f"{name[0]}x{name[1:]}") + "\n", encoding="utf-8")
        shutil.rmtree(box.vault / ".git/tyl/index/drift")

    timed("full check, no cache", 300, drift, lambda _: shutil.rmtree(box.vault / ".git/tyl/index/drift"), 3)
    timed("check after one commit", 20, drift, commit)
    timed("check, nothing changed", 20, drift)
    timed("session start", 6, lambda n: box.hook("SessionStart", work, f"s{n}", source="startup"), expect="trap")
    timed(
        "prompt hook", 15, lambda n: box.hook("UserPromptSubmit", work, f"p{n}", prompt=f"trap in {name}?"), expect=name
    )
    timed("tool hook", 3, lambda _: read(files[0], "s0"))
    timed("tool hook, with a note", 6, lambda n: read(path, f"t{n}"), expect="trap")
    timed("tool hook, just after a rename", 6, lambda n: read(path, f"r{n}"), rename, 3, expect="trap")
    box.settle()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        measure(Sandbox(Path(home)), Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 500)
