import pytest

from tests.harness.sandbox import Sandbox
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author


@pytest.fixture
def agent(box):
    return box.caller(author=Author(Source.AGENT, "claude-code", "s1"))


@pytest.fixture
def desktop(box, tmp_path):
    """A second machine, which shares a remote with the laptop."""
    remote, other = tmp_path / "remote.git", Sandbox(tmp_path / "desktop")
    box.git("init", "-q", "--bare", remote)
    box.git("remote", "add", "origin", remote)
    box.git("push", "-q", "-u", "origin", "main")
    other.run("tyl", "init", "--no-agents", "--machine", "desktop", "--from", remote)
    return other


@pytest.fixture
def sync(box, desktop):
    """By plain git, which fails at a conflict."""

    def both_ways():
        for machine in (box, desktop, box):
            machine.git("pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
            machine.git("push", "-q", "origin", "main")

    return both_ways
