"""What an agent may learn of earlier sessions."""

import json
import time

import pytest

from tests.harness.mcp_client import mcp
from tyl.recall.answers import Filters
from tyl.sessions.past_work import recall_work
from tyl.sessions.vendor import record_vendor
from tyl.vault.events import Event, EventKind, append
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author

DAY = 86_400


@pytest.fixture
def app(box):
    return box.project()


def work(box, project, session, client="claude-code", days_ago=0):
    caller = box.caller(project, Author(Source.AGENT, client, session))
    for kind, text in (
        (EventKind.PROMPT, f"fix the flamingo upload in {session}"),
        (EventKind.STOP, "I added a retry."),
    ):
        append(caller, Event(kind, text, time=time.time() - days_ago * DAY))
    return caller


def seen(caller):
    """By a search and in the list of the latest, which must agree."""
    found, latest = (
        sorted(session.id for session in recall_work(caller, query, 10, Filters(since="2020-01-01")).sessions)
        for query in ("flamingo", "")
    )
    assert found == latest
    return found


def test_an_agent_asks_what_was_done_through_mcp(box, app):
    work(box, app, "old", days_ago=30)
    work(box, app, "recent", days_ago=2)
    work(box, app, "now")
    box.note("knowledge/retry.md", "Uploads are retried", type="decision")
    with mcp(box, app, env={"CLAUDE_CODE_SESSION_ID": "now"}) as server:
        latest = server.call("recall", since="7d")
        assert [hit["name"] for hit in latest["results"] if hit["source"] == "user"] == ["retry"]
        assert [(each["prompt"], each["reply"]) for each in latest["sessions"]] == [
            ("fix the flamingo upload in recent", "I added a retry.")
        ]
        found = server.call("recall", query="flamingo upload", sessions=True)["sessions"]
        assert sorted(each["id"] for each in found) == ["old", "recent"]
        assert "flamingo" not in json.dumps(server.call("recall", query="flamingo upload"))
        assert "YYYY-MM-DD" in server.refusal("recall", since="a while")
        assert "`since`" in server.refusal("recall")


def test_an_agent_reads_only_sessions_that_its_own_vendor_ran(box, app, monkeypatch):
    record_vendor(work(box, app, "same"))
    record_vendor(now := work(box, app, "now"))
    work(box, app, "codex", client="codex")
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    record_vendor(work(box, app, "bedrock"))
    assert seen(now) == ["same"]
    assert seen(box.caller(app, Author(Source.AGENT, ""))) == []
    assert seen(box.caller(app)) == ["bedrock", "codex", "now", "same"]


def test_a_project_that_is_off_or_waiting_keeps_its_sessions(box, app):
    secret, other = box.project("secret"), box.project("other")
    for project in (app, secret, other):
        work(box, project, project.name)
    box.tyl("project", "use", "off", cwd=secret)
    agent = Author(Source.AGENT, "claude-code", "now")
    assert seen(box.caller(app, agent)) == ["app", "other"]
    here = recall_work(box.caller(app, agent), "", 10, Filters(project=".", since="2020-01-01"))
    assert [session.id for session in here.sessions] == ["app"]
    box.git("remote", "add", "origin", "https://example.com/me/memory.git")
    assert seen(box.caller(app, agent)) == ["app"]
