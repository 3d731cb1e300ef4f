import re
import shutil
from pathlib import Path

import pytest

from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Scope
from tyl.vault.vault import Vault


@pytest.fixture
def samples():
    return Path(__file__).with_name("samples")


@pytest.fixture
def box(box):
    yield box
    box.settle()


@pytest.fixture
def notes(box):
    """The imported notes by title."""

    def read(machine=box):
        found = read_index(Vault(machine.vault), lambda index: index.notes(Scope()))
        return {note.title: note for note in found if note.text("origin")}

    return read


@pytest.fixture
def tides(box):
    return box.project("tide_table")


@pytest.fixture
def memory(box, tides, samples):
    """Claude Code's memory of the project, in its usual place."""
    folder = box.home / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(tides)) / "memory"
    return shutil.copytree(next(samples.glob("claude-code/projects/*/memory")), folder)
