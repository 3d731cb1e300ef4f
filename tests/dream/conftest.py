import pytest

from tests.harness.sandbox import Sandbox


@pytest.fixture
def remote(box):
    """A bare repository that the vault syncs with."""
    bare = box.home / "remote.git"
    box.git("init", "-q", "--bare", bare)
    box.tyl("sync", "--remote", bare)
    return bare


@pytest.fixture
def clone(remote, tmp_path):
    """Sets up a second machine when it is called."""

    def make():
        other = Sandbox(tmp_path / "desktop")
        other.run("tyl", "init", "--from", remote, "--no-agents", "--machine", "desktop")
        return other

    return make
