import pytest

from tests.sync.clones import Clone, bare


@pytest.fixture
def remote(machine):
    machine.env["TYL_OFF"] = "1"  # git's hooks would only warm the index
    return bare(machine)


@pytest.fixture
def laptop(machine, remote):
    return Clone(machine, "laptop").start(remote)


@pytest.fixture
def desktop(machine, remote, laptop):
    return Clone(machine, "desktop").join(remote)


@pytest.fixture
def share(laptop, desktop):
    """Put a file on both machines."""

    def shared(path, text):
        laptop.write(path, text)
        laptop.sync()
        desktop.sync()

    return shared
