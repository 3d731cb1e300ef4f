import pytest

from tests.harness.models import english_model, second_model
from tyl.search.engine import Engine
from tyl.search.search_model import find_model

MODELS = {"keywords": lambda: "none", "english": english_model, "multilingual": second_model}


def _opened(kind):
    return find_model(str(MODELS[kind]()))


@pytest.fixture(params=MODELS)
def any_model(request):
    """No model, and two whose similarities lie on different scales."""
    return _opened(request.param)


@pytest.fixture
def english():
    return _opened("english")


@pytest.fixture
def multilingual():
    return _opened("multilingual")


@pytest.fixture
def indexed(tmp_path_factory):
    def index(model, documents):
        engine = Engine(tmp_path_factory.mktemp("search") / "index", model)
        engine.update(documents)
        return engine

    return index
