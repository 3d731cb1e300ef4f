"""A dream proposes wordings and triggers for a project's instruction files, which it reads in place."""

import json

import pytest

from tests.dream.dreaming import accept_all, blocks, model
from tests.harness.mock_model import Answer
from tyl.dream.phases import DreamOptions, Phase, dream

RETRY = "def retry_call(job):\n    for _ in range({}):\n        job()\n"
GUIDE = "- Be brief.\r\n- `retry_call()` tries 3 times.\r\n- Log with `write_log()`.\r\n"


@pytest.fixture
def app(box):
    files = {"CLAUDE.md": GUIDE, "jobs.py": RETRY.format(3), "log.py": "def write_log(text):\n    print(text)\n"}
    project = box.project(files=files)
    box.write("jobs.py", RETRY.format(5), project)
    box.write("log.py", "import logging\n\nlogger = logging.getLogger()\n", project)
    box.commit(project)
    return project


def dreamt(box, project, *first, **script):
    with model(box, *first, **script) as requests:
        return dream(box.caller(project), DreamOptions(Phase.NREM)), [*map(blocks, requests)]


def lines(*entries):
    keys = ("line", "quote", "new_line")
    return Answer({"lines": [dict(zip(keys, entry, strict=True), reason="It changed.") for entry in entries]})


def test_a_line_about_behaviour_or_removed_code_gets_a_wording_that_waits_to_be_accepted(box, app):
    answer = lines((1, "logger = logging", "- Log with `logger`."), (2, "range(5)", "- `retry_call()` tries 5 times."))
    result, (shown, *_) = dreamt(box, app, answer)
    assert "range(3)" in shown["LINE 2 BEFORE"] and "range(5)" in shown["LINE 2 TODAY"] and "LINE 3" not in shown
    assert len(result.lines) == 2 and box.git("status", "--porcelain", cwd=app) == ""
    assert not any("LINE 1" in shown for shown in dreamt(box, app)[1])
    assert "tries 5 times" in box.run("tyl", "drift", "--fix", cwd=app).stdout
    box.tyl("drift", "--accept", "CLAUDE.md:2", cwd=app)
    assert (app / "CLAUDE.md").read_bytes().decode() == GUIDE.replace("3", "5")
    assert "CLAUDE.md:2" in box.fails("drift", "--accept", "CLAUDE.md:2", cwd=app, status=2)
    assert box.tyl("drift", "--accept", cwd=app)["findings"] == []


def test_a_wording_that_the_code_does_not_bear_out_is_dropped(box, app):
    answer = lines(
        (1, "logger = logging", "- Log with `structlog`."), (2, "range(9)", "- `retry_call()` tries 5 times.")
    )
    result, _ = dreamt(box, app, answer)
    assert (result.lines, len(result.dropped)) == ([], 2)


def test_nothing_of_a_project_that_is_off_is_sent(box, app):
    box.tyl("drift", cwd=app)
    box.run("tyl", "project", "use", "off", cwd=app)
    assert dreamt(box, None)[1] == []


def test_a_rule_in_a_file_gets_triggers_and_guards_while_the_file_has_it(box):
    project = box.project(files={"AGENTS.md": "- Be brief.\n- Install with pnpm.\n"})
    result, _ = dreamt(box, project, triggers=[("pnpm", {"on_command": ["npm install"]})])
    assert [proposal.kind for proposal in result.proposals] == ["trigger"]
    accept_all(box)
    assert dreamt(box, project)[1] == []
    assert "pnpm" not in box.hook("SessionStart", project, source="startup")

    def answer(session):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm install"}}
        return box.run("tyl", "hook", stdin=json.dumps(call | {"session_id": session, "cwd": str(project)})).stdout

    assert "deny" in answer("first")
    box.write("AGENTS.md", "- Be brief.\n", project)
    assert answer("second") == ""
    box.settle()
