import pytest


@pytest.fixture
def app(box):
    yield box.project(files={"app.py": "def load_port():\n    return 8000\n", "docs/setup.md": "# Setup\n"})
    box.settle()
