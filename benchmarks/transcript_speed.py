"""Time taking in and indexing a folder of transcripts, in multiples of a bare Python start. Linux and macOS.

usage: python -m benchmarks.transcript_speed FOLDER

Set TYL_MODEL to index with a search model. The time is the processor's, so other work on the machine does not count.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.guard_speed import RUNS, processor_seconds
from tests.harness.sandbox import Sandbox


def measure(box, folder):
    box.env["TYL_MODEL"] = os.environ.get("TYL_MODEL", "none")
    box.run("tyl", "init", "--no-agents")
    bare = statistics.median(processor_seconds(box, sys.executable, "-c", "pass")[0] for _ in range(RUNS))
    seconds, output = processor_seconds(box, "tyl", "import", "transcripts", str(folder), "--since", "2020-01-01")
    megabytes = sum(file.stat().st_size for file in folder.rglob("*.jsonl")) / 1e6
    print(f"{output.splitlines()[0]} {megabytes:.0f} MB, {seconds:.1f} s, {seconds / bare:.0f} bare starts")
    box.settle()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        measure(Sandbox(Path(home)), Path(sys.argv[1]).absolute())
