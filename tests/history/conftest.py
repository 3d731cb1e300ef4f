import pytest

from tests.sync.clones import Clone


@pytest.fixture
def laptop(machine):
    machine.env["TYL_OFF"] = "1"
    return Clone(machine, "laptop").start()
