import pytest

from tests.sync.random_life import Life


@pytest.mark.parametrize("seed", [1, 2])
def test_three_clones_end_identical_lose_no_text_and_serve_nothing_purged(machine, seed):
    life = Life(machine, seed)
    life.live(120)
    assert life.are_identical()
    assert not life.lost() and not life.leaked()
    assert life.purged and life.counts["aborted rebases"]
    assert life.counts["conflicts"] and life.written - life.deleted
