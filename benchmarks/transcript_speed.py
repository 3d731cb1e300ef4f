"""Time taking in and indexing a folder of transcripts, in multiples of a bare Python start. Linux and macOS.

usage: python -m benchmarks.transcript_speed FOLDER

Set TYL_MODEL to index with a search model. It gives the time on the clock, which needs a quiet machine, and that
of all processors together.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.guard_speed import RUNS, processor_seconds
from tests.harness.sandbox import Sandbox


def both_times(box, *command):
    began = time.perf_counter()
    processor, output = processor_seconds(box, *command)
    return time.perf_counter() - began, processor, output


def measure(box, folder):
    box.env["TYL_MODEL"] = os.environ.get("TYL_MODEL", "none")
    box.run("tyl", "init", "--no-agents")
    box.settle()
    starts = [both_times(box, sys.executable, "-c", "pass") for _ in range(RUNS)]
    *times, output = both_times(box, "tyl", "import", "transcripts", str(folder), "--since", "2020-01-01")
    megabytes = sum(file.stat().st_size for file in folder.rglob("*.jsonl")) / 1e6
    print(f"{output.splitlines()[0]} {megabytes:.0f} MB")
    for column, name in enumerate(("on the clock", "of the processors")):
        bare = statistics.median(start[column] for start in starts)
        print(f"{name:18}{times[column]:6.1f} s{times[column] / bare:7.0f} bare starts")
    box.settle()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        measure(Sandbox(Path(home)), Path(sys.argv[1]).absolute())
