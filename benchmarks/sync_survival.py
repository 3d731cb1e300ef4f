"""Run the sync property test for long: python -m benchmarks.sync_survival [OPERATIONS [SEED]]."""

import os
import sys
import tempfile
from pathlib import Path

from tests.harness.sandbox import Sandbox
from tests.sync.random_life import Life


def main(operations=10_000, seed=1):
    with tempfile.TemporaryDirectory() as home:
        box = Sandbox(Path(home))
        os.environ.clear()
        os.environ.update(box.env)
        life = Life(box, seed)
        life.live(operations)
        identical, lost, leaked = life.are_identical(), life.lost(), life.leaked()
    print(", ".join(f"{count:,} {name}" for name, count in life.counts.most_common()))
    print(
        f"{len(life.written):,} texts written, {len(life.deleted):,} deleted on purpose, {len(lost)} lost {lost or ''}"
    )
    print(f"{len(life.purged):,} notes purged, {len(leaked)} of them served or kept {leaked or ''}")
    print("the clones are identical" if identical else "the clones differ")
    return int(bool(lost or leaked) or not identical)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
