"""Payloads as Claude Code 2.1 and Codex 0.177 really sent them, and as Cursor documents its own."""

import json
from pathlib import Path

import pytest

from tyl.vault.events import read_events
from tyl.vault.session_folders import list_sessions
from tyl.vault.vault import Vault


class Agent:
    """Plays a client at work in `project`."""

    def __init__(self, box, project, client):
        self.box, self.project, self.client = box, project, client
        text = (Path(__file__).parent / "payloads" / f"{client}.json").read_text()
        for recorded, actual in (("/home/user/project", project), ("/home/user", box.home)):
            text = text.replace(recorded, actual.as_posix())
        self.payloads = json.loads(text)

    def send(self, name, *args, env=None, **fields):
        """What `tyl hook` prints, parsed; it must exit 0 and say nothing on stderr."""
        done = self.box.run("tyl", "hook", *args, stdin=json.dumps(self.payloads[name] | fields), env=env)
        assert done.stderr == ""
        return json.loads(done.stdout) if done.stdout else None

    def context(self, name, *args, **fields):
        answer = self.send(name, *args, **fields) or {}
        return answer.get("additional_context") or answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    def events(self):
        vault = Vault(self.box.vault)
        sessions = [session for session in list_sessions(vault) if session.client == self.client]
        return [event for session in sessions for event in read_events(vault, session.id)]


@pytest.fixture
def app(box):
    yield box.project(files={"app.py": "PORT = 8000\n", "other.py": "\n"})
    box.settle()


@pytest.fixture
def claude(box, app):
    return Agent(box, app, "claude-code")


@pytest.fixture
def codex(box, app):
    return Agent(box, app, "codex")


@pytest.fixture
def cursor(box, app):
    return Agent(box, app, "cursor")
