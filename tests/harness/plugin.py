"""Install tyl's plugin into the real Claude Code, from a copy of this checkout."""

import shutil
import subprocess
from pathlib import Path

from tests.harness.real_clients import clean_env, find_client

ROOT = Path(__file__).parents[2]


def copy_checkout(target):
    """Without the environments and clients that git ignores."""
    listing = ["git", "-c", "safe.directory=*", "ls-files", "-coz", "--exclude-standard", ":!tests"]
    for name in subprocess.run(listing, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split("\0"):
        if (ROOT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)
    return target


def claude(machine, *words, cwd=None):
    return machine.run(find_client("claude"), *words, cwd=cwd, env=clean_env(machine.home)).stdout


def install_plugin(machine):
    clone = copy_checkout(machine.home / "code" / "the clone")
    claude(machine, "plugin", "marketplace", "add", "./", cwd=clone)
    claude(machine, "plugin", "install", "tyl@tyl", cwd=clone)
