"""Score `tyl drift` on real histories: save notes at an old commit, and check them at a later one.

usage: python -m benchmarks.drift_quality CLONES CASES...

CLONES holds a clone of each repository that the cases name, as OWNER+NAME/repo. A case is one line of JSON with
repo, old, new, kind, mention, text, stale and successor. Those in benchmarks/data are model-labelled.
"""

import json
import sys
import tempfile
from collections import defaultdict
from itertools import groupby
from pathlib import Path

from tests.harness.mcp_client import mcp
from tests.harness.sandbox import Sandbox
from tyl.drift.findings import STALE_CODE


def outcomes(cases, clones):
    """For the cases of one stretch of history, all that `tyl drift` says about each one's note."""
    repo, old, new = (cases[0][key] for key in ("repo", "old", "new"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        box = Sandbox(Path(home))
        work = box.home / "work"
        box.run("tyl", "init", "--no-agents")
        box.run("git", "clone", "-q", "--shared", "--no-checkout", clones / repo.replace("/", "+") / "repo", work)
        box.git("checkout", "-q", "-B", "work", old, cwd=work)
        with mcp(box, work) as server:
            names = [server.call("remember", text=case["text"])["name"] for case in cases]
        box.settle()
        box.git("checkout", "-q", "-f", "-B", "work", new, cwd=work)
        report = box.tyl("drift", cwd=work)
    return [[found for found in report["findings"] + report["notices"] if found["note"] == name] for name in names]


def marks(case, findings):
    stale = next((finding for finding in findings if finding["kind"] in STALE_CODE), None)
    named = stale and stale["successor"]
    if not case["stale"]:
        return {"false alarms": bool(stale), "softer warnings on sound notes": bool(findings) and not stale}
    if not case["successor"]:
        return {"caught": bool(stale), "guessed": bool(named)}
    right = named == case["successor"]
    return {"caught": bool(stale), "successor": right} | ({"wrong successor": not right} if named else {})


def score(all_cases, clones):
    scores = defaultdict(list)
    for _, stretch in groupby(all_cases, key=lambda case: (case["repo"], case["old"], case["new"])):
        cases = list(stretch)
        for case, findings in zip(cases, outcomes(cases, clones), strict=True):
            marked = marks(case, findings)
            for name, mark in marked.items():
                scores[name].append(mark)
            if marked.get("false alarms") or not all(marked.get(name, True) for name in ("caught", "successor")):
                print(
                    f"  {case['repo']} {case['mention']}: {[found['message'] for found in findings]}", file=sys.stderr
                )
    for name, values in sorted(scores.items()):
        print(f"{name:32}{100 * sum(values) / len(values):6.1f}%  {sum(values)} of {len(values)}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for file in sys.argv[2:]:
        print(file, flush=True)
        score(map(json.loads, Path(file).read_text(encoding="utf-8").splitlines()), Path(sys.argv[1]).resolve())
