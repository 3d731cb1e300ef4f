import pytest

from tests.sync.random_life import Life


@pytest.mark.parametrize("seed", [1, 2])
def test_three_clones_end_identical_and_lose_no_text(machine, seed):
    life = Life(machine, seed)
    life.live(120)
    assert life.are_identical()
    assert not life.lost()
    assert life.counts["conflicts"] and life.written - life.deleted
