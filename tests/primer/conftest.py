import pytest

from tyl.vault.notes.note import Source
from tyl.vault.vault import Author


@pytest.fixture
def app(box):
    return box.project(files={"src/auth.py": "def validate_key():\n    return True\n", "CLAUDE.md": "Be brief.\n"})


@pytest.fixture
def agent(box, app):
    """Makes a caller anew each time, as each hook does, so that changed settings are read."""
    return lambda client="claude-code": box.caller(app, Author(Source.AGENT, client, "s1"))
