import pytest

from tyl.host.projects import find_project
from tyl.vault.events import Event, EventKind, append
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author, Caller, Vault


@pytest.fixture
def vault(machine):
    (machine.vault / ".git").mkdir(parents=True)
    return Vault(machine.vault)


@pytest.fixture
def log(vault):
    def log(kind=EventKind.PROMPT, text="", *, session="s1", client="claude-code", project=None, **fields):
        caller = Caller(vault, project and find_project(project), Author(Source.AGENT, client, session))
        append(caller, Event(kind, text, **fields))

    return log
