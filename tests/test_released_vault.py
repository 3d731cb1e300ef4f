"""A vault that release ff09026 wrote opens whole. `released_vault/make.py` says how it came to be."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.dream.dreaming import finding, model, plant_session
from tests.harness.mcp_client import mcp
from tests.harness.mock_model import serving, text_of
from tyl.host import clock

RELEASED = Path(__file__).with_name("released_vault")
LINTER, EMOJI = "Always run the linter before a commit", "Never use emoji in a commit message"
HEARD = "Never mock the database in tests"


@pytest.fixture
def box(machine):
    """The machine that the release ran on, with its proposal made just now, so that it never expires."""
    history = (RELEASED / "history.txt").read_text(encoding="utf-8")
    history, proposals = re.subn(r'(?m)^(Tyl-Details: .*"created": ")[^"]+', rf"\g<1>{clock.now()}", history)
    assert proposals == 1
    machine.git("init", "-q", machine.vault, cwd=machine.home)
    machine.git("fast-import", "--quiet", stdin=history)
    machine.git("reset", "-q", "--hard")
    for path, text in json.loads((RELEASED / "local.json").read_bytes()).items():
        text = text.replace("<home>", machine.home.as_posix()).replace("<python>", Path(sys.executable).as_posix())
        machine.write(f".git/{path}", text).chmod(0o700 if path.startswith("hooks/") else 0o600)
    yield machine
    machine.settle()


@pytest.fixture
def app(box):
    return box.project()


def waiting(box):
    return box.tyl("review", "list")["proposals"]


def titles(recalled):
    return [result["title"] for result in recalled["results"]]


def test_every_note_is_listed_and_shown_as_it_was_written(box, app):
    paths = [path for path in box.git("ls-files", "*.md").splitlines() if not path.startswith("templates/")]
    notes = box.tyl("list", cwd=app)["notes"]

    assert sorted(note["path"] for note in notes) == paths
    with mcp(box, app) as agent:
        for path in paths:
            assert agent.call("show", note=path)["body"].strip() in (box.vault / path).read_text(encoding="utf-8")
        assert agent.call("health")["problems"] == []
    sources = {note["title"]: note["source"] for note in notes}
    assert [sources[title] for title in (LINTER, HEARD, "The uploader retries three times")] == [
        "user",
        "user",
        "agent",
    ]
    assert box.git("status", "--porcelain") == ""


def test_its_notes_reach_an_agent(box, app):
    primer = box.hook("SessionStart", app, source="startup")
    assert [rule for rule in (LINTER, EMOJI, HEARD) if rule not in primer] == []
    assert "Reviews the billing code" in box.hook("UserPromptSubmit", app, prompt="Ask Ada Lovelace about it")

    with mcp(box, app) as agent:
        assert titles(agent.call("recall", query="port 8080")) == ["Staging listens on port 9090"]
        assert "The uploader retries three times" in titles(agent.call("recall", query="uploader"))
        assert "Staging is down" in json.dumps(agent.call("memos"))


@pytest.mark.parametrize(
    "text",
    ["Use npm, not pnpm.", "The office wiki is the place for runbooks.", "Restart Redis when the checkout tests fail."],
    ids=["forgotten in the project", "forgotten everywhere", "rejected"],
)
def test_an_agent_cannot_bring_back_what_was_forgotten(box, app, text):
    with mcp(box, app) as agent:
        assert "forg" in agent.refusal("remember", text=text)


def test_a_forgotten_note_blocks_neither_its_opposite_nor_another_project(box, app):
    with mcp(box, app) as agent:
        assert agent.call("remember", text="Use pnpm, not npm.")["action"] == "created"
    with mcp(box, box.project("site")) as agent:
        assert agent.call("remember", text="Use npm, not pnpm.")["action"] == "created"


def test_an_agents_rejected_change_does_not_come_back(box, app):
    before = waiting(box)
    with mcp(box, app) as agent:
        saved = agent.call("remember", text="Run the linter only before a release.", amends=LINTER)

    assert (saved["action"], waiting(box)) == ("unchanged", before)


def test_a_dreams_rejected_merge_and_finding_do_not_come_back(box, app):
    quotes = ("The checkout tests hung, so Redis was restarted", "A restart of Redis cured the checkout tests")
    for number, quote in enumerate(quotes):
        plant_session(box, f"later-{number}", quote)
    with model(box, findings=[finding("Restart Redis when the checkout tests fail.", *quotes)]):
        dreamt = box.tyl("dream", "nrem", "--dry-run")

    assert [each["kind"] for each in dreamt["proposals"] if each["kind"] != "link"] == []
    assert dreamt["dropped"] == ["A note said what the user has rejected or forgotten."]


def test_the_waiting_proposal_can_be_accepted(box, app):
    (proposal,) = waiting(box)
    box.tyl("review", "accept", proposal["id"])

    assert waiting(box) == []
    assert f"{EMOJI} or a branch name" in box.hook("SessionStart", app, source="startup")


def test_a_repeat_adds_to_the_old_log(box, app):
    log = box.vault / "journal/log/laptop/repeats.jsonl"
    before = log.read_text()
    box.note("knowledge/fax.md", "The fax line hums.", type="fact", source="agent", created="2020-01-01")
    with mcp(box, app) as agent:
        agent.call("remember", text="The fax line hums.")

    assert log.read_text().startswith(before)
    assert [json.loads(line)["note"] for line in log.read_text().splitlines()] == ["invoices", "fax"]


def test_an_answer_that_was_paid_for_is_saved_without_another_call(box, app):
    box.env["TYL_LLM"] = "anthropic"
    with serving(box) as requests:
        box.tyl("crystallize", "paid")

    assert text_of(requests) == ""
    note = box.tyl("show", "Always squash commits before merging", cwd=app)
    assert (note["type"], note["source"]) == ("rule", "user")


def test_sessions_go_on_from_where_they_were(box, app):
    results = box.tyl("crystallize")["sessions"]

    assert {each["session"]: each["outcome"] for each in results} == {"unread": "crystallized", "paid": "crystallized"}
    assert "cut on Fridays" in titles(box.tyl("recall", "releases", "--type", "fact", cwd=app))[0]
    assert len(box.tyl("sessions", "list", cwd=app)["sessions"]) == 3
    assert len(list(box.vault.glob("journal/sessions/*/*.md"))) == 3
