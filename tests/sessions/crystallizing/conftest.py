from contextlib import ExitStack

import pytest

from tests.harness.mock_model import serving
from tests.harness.real_clients import need_provider
from tests.sessions.crystallizing.scene import Scene


@pytest.fixture
def scene(box):
    return Scene(box)


@pytest.fixture
def model(box):
    """`model(*replies)` makes a mock the chosen provider, and returns the list of its requests."""
    with ExitStack() as mocks:

        def start(*script, provider="anthropic", **options):
            need_provider(provider)
            box.env["TYL_LLM"] = provider
            return mocks.enter_context(serving(box, script, **options))

        yield start
