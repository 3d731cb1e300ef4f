import pytest

from tests.harness.sample_code import FILES


@pytest.fixture
def repo(box):
    return box.project(files=FILES)
