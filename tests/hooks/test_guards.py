"""Rules that stop a call, through `tyl hook` as each client runs it."""

import json
import shutil

import pytest

from tyl.guards.catches import catch_counts
from tyl.remember.needless_stops import IN_A_ROW
from tyl.vault.events import SHELL, Event, EventKind, append
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author, Vault

RULE = "Install packages with pnpm, not npm"


def before(agent, tool, given, **fields):
    """The answer to the client's hook before a call."""
    name, event = ("postToolUse-Shell", "pre") if agent.client == "cursor" else ("PostToolUse-Bash", "Pre")
    fields |= {"hook_event_name": f"{event}ToolUse", "tool_name": tool, "tool_input": given}
    agent.calls = getattr(agent, "calls", 0) + 1
    return agent.send(name, **{"tool_use_id": f"call-{agent.calls}", "tool_response": None, **fields}) or {}


def reason(answer):
    decided = answer.get("hookSpecificOutput", {})
    if answer.get("permission") == "deny":
        return answer["agent_message"]
    return decided["permissionDecisionReason"] if decided.get("permissionDecision") == "deny" else ""


def runs(agent, command, **fields):
    return before(agent, "Shell" if agent.client == "cursor" else "Bash", {"command": command}, **fields)


@pytest.fixture
def rule(box, app):
    return box.tyl("remember", RULE, "--type", "rule", "--on-command", "npm install", cwd=app)


@pytest.mark.parametrize("client", ["claude", "codex", "cursor"])
def test_a_rule_stops_a_command_once_and_the_catch_is_counted(box, rule, client, request):
    agent = request.getfixturevalue(client)
    assert runs(agent, "pnpm install") == {}
    assert RULE in reason(runs(agent, "cd web && npm install zod"))
    assert catch_counts(Vault(box.vault)) == {rule["name"]: (1, 0)}
    assert runs(agent, "cd web && npm install zod") == {}
    assert catch_counts(Vault(box.vault)) == {rule["name"]: (1, 1)}
    assert agent.events() == []


def test_it_stops_again_in_a_subagent_after_compaction_and_in_another_session(claude, rule):
    for fields in ({}, {"agent_id": "a1"}, {"session_id": "other"}):
        assert [bool(reason(runs(claude, "npm install", **fields))) for _ in range(2)] == [True, False]
    claude.send("PreCompact")
    assert reason(runs(claude, "npm install")) and not reason(runs(claude, "npm install", agent_id="a1"))


def test_edits_are_stopped_in_each_clients_form(box, app, claude, codex, cursor):
    box.tyl("remember", "Never edit generated code", "--on-edit", "gen/", cwd=app)
    box.tyl("remember", "Never print", "--on-text", "print(", "--path", "*.py", cwd=app)
    change = {"file_path": str(app / "app.py"), "old_string": "print(1)", "new_string": "print(2)"}
    assert not reason(before(claude, "Edit", change))
    assert not reason(before(claude, "Read", {"file_path": str(app / "gen/a.py")}))
    assert "Never print" in reason(before(claude, "Edit", change | {"old_string": "pass"}))
    patch = "*** Begin Patch\n*** Update File: app.py\n@@\n print(0)\n+pass\n*** Add File: {}\n+print(1)\n*** End Patch"
    assert not reason(before(codex, "apply_patch", {"command": patch.format("a.md")}))
    both = reason(before(codex, "apply_patch", {"command": patch.format("gen/a.py")}))
    assert "Never print" in both and "Never edit" in both
    assert "Never edit" in reason(before(cursor, "Write", {"file_path": str(app / "gen/a.txt"), "content": "x"}))


def test_any_other_note_is_only_shown_and_only_once(box, claude, cursor):
    box.note("knowledge/a.md", "# An agent's wish", type="rule", source="agent", on_command="make")
    box.note("knowledge/b.md", "# The build is slow", type="fact", on_command=["make"])
    box.commit()
    shown = runs(claude, "make all")["hookSpecificOutput"]
    assert "permissionDecision" not in shown
    assert "agent's wish" in shown["additionalContext"] and "is slow" in shown["additionalContext"]
    assert runs(claude, "make all") == {}
    assert runs(cursor, "make all") == {} and "is slow" in cursor.context("postToolUse-Shell")


def test_a_rule_that_is_retired_deleted_or_of_another_project_stops_nothing(box, claude, rule):
    box.note("knowledge/a.md", "# Old", type="rule", status="superseded", on_command="make")
    box.note("knowledge/b.md", "# Theirs", type="rule", project="example.com/acme/other", on_command="make")
    box.commit()
    assert runs(claude, "make") == {}
    (box.vault / rule["path"]).unlink()
    assert runs(claude, "npm install") == {}


def test_a_call_goes_through_when_its_stop_cannot_be_recorded(box, claude, rule):
    box.write(".git/tyl/events/sessions/_s/catches", "not a folder")
    assert runs(claude, "npm install", session_id="s") == {}
    assert reason(runs(claude, "npm install"))


def test_a_rule_guards_without_its_index(box, claude, rule):
    shutil.rmtree(box.vault / ".git/tyl/index")
    box.write(".git/tyl/triggers", "damaged")
    assert reason(runs(claude, "npm install"))


def test_the_hook_before_a_call_gives_file_notes_and_the_one_in_the_background_only_captures(box, app, claude):
    box.note("knowledge/a.md", "# The port is fixed", paths=["app.py"])
    box.commit()
    assert claude.send("PostToolUse-Read", "--background") is None
    assert [event.files for event in claude.events()] == [("app.py",)]
    assert "port is fixed" in json.dumps(before(claude, "Read", {"file_path": str(app / "app.py")}))


@pytest.mark.parametrize(("name", "is_awaited"), [("tabs.md", True), ("TABS.MD", False)])
def test_the_hook_in_the_background_takes_back_an_edit_that_no_other_waits_for(box, claude, name, is_awaited):
    file = box.note(f"knowledge/{name}", "# Always use tabs", type="rule")
    box.commit()
    file.write_text(file.read_text().replace("tabs", "spaces"))
    claude.send("PostToolUse-Edit", "--background", tool_input={"file_path": str(file)}, tool_response={})
    assert ("spaces" in file.read_text()) == is_awaited


def test_a_trigger_that_matches_ordinary_work_only_shows_its_rule(box, app, claude):
    earlier = box.caller(app, Author(Source.AGENT, "claude-code", "earlier"))
    for number in range(12):
        box.write(f"m{number}.py", "import os\n", app)
        append(earlier, Event(EventKind.TOOL, "git status", SHELL))
        append(earlier, Event(EventKind.TOOL, tool="Edit", files=(f"m{number}.py",), changed=True))
    triggers = ["--on-command=git", "--on-command=git stash", "--on-edit=*.py", "--on-text=import", "--on-text=eval("]
    saved = box.tyl("remember", "Never stash", *triggers, cwd=app)
    assert [notice.split("`")[1] for notice in saved["notices"]] == ["git", "*.py", "import"]
    assert "Never stash" in runs(claude, "git log")["hookSpecificOutput"]["additionalContext"]
    assert "Never stash" in reason(runs(claude, "git stash"))


def test_a_trigger_that_the_agent_keeps_going_past_only_shows_its_rule_until_it_is_said_again(box, app, claude, rule):
    def go_past(sessions):
        for session in sessions:
            assert reason(runs(claude, "npm install", session_id=session))
            assert not reason(runs(claude, "npm install", session_id=session))
        claude.send("SessionEnd")
        box.settle()

    box.tyl("remember", RULE, "--on-command", "npm i", cwd=app)
    go_past(f"s{number}" for number in range(IN_A_ROW - 1))
    go_past(["one more"])
    assert "`npm install` no longer stops calls" in claude.send("UserPromptSubmit", session_id="b")["systemMessage"]
    assert RULE in runs(claude, "npm install", session_id="a")["hookSpecificOutput"]["additionalContext"]
    assert reason(runs(claude, "npm i", session_id="b"))
    box.tyl("remember", RULE, "--type", "rule", "--on-command", "npm install", cwd=app)
    go_past(["c"])
    assert reason(runs(claude, "npm install", session_id="d"))


def test_triggers_are_added_by_a_repeat_and_replaced_by_an_amendment(box, app, claude, rule):
    box.tyl("remember", RULE, "--on-command", "npm i", cwd=app)
    assert reason(runs(claude, "npm i", session_id="a")) and reason(runs(claude, "npm install", session_id="b"))
    box.tyl("remember", f"{RULE} or yarn", "--amends", rule["name"], "--on-command", "yarn", cwd=app)
    assert not reason(runs(claude, "npm i")) and reason(runs(claude, "yarn add zod"))


def test_last_and_status_say_what_was_caught_also_once_the_session_is_deleted(box, app, claude, rule):
    claude.send("UserPromptSubmit")
    for _ in range(3):
        runs(claude, "npm install")
    assert f"stopped 1  went ahead 1  {RULE}" in box.run("tyl", "last", cwd=app).stdout
    claude.send("SessionEnd")
    box.settle()
    shutil.rmtree(box.vault / ".git/tyl/events")
    assert box.tyl("status")["caught"] == [{"name": rule["name"], "title": RULE, "stopped": 1, "went_ahead": 1}]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_calls_that_were_sent_at_once_are_all_stopped(box, rule, client, request):
    def record(*records):
        lines = "".join(f"{json.dumps(each, separators=(',', ':'))}\n" for each in records)
        return str(box.write("rollout-1.jsonl", lines, box.home))

    def call(message, id):
        return {"type": "assistant", "message": {"id": message, "content": [{"type": "tool_use", "id": id}]}}

    agent, transcript = request.getfixturevalue(client), record(call("m1", "call-1"), call("m1", "call-2"))
    assert all(RULE in reason(runs(agent, f"npm install {name}", transcript_path=transcript)) for name in "ab")
    assert catch_counts(Vault(box.vault)) == {rule["name"]: (1, 0)}
    record({"payload": {"type": "function_call_output", "call_id": "call-2"}}, call("m2", "call-3"))
    assert runs(agent, "npm install a", transcript_path=transcript) == {}
    assert catch_counts(Vault(box.vault)) == {rule["name"]: (1, 1)}
