"""Programs that imitate Claude Code's hooks, and clients as they differ by version and by system."""

import json
from types import SimpleNamespace

import pytest

from tyl.clients.connecting import client_health, install, uninstall
from tyl.vault.events import SHELL, read_events
from tyl.vault.session_folders import list_sessions
from tyl.vault.vault import Vault

STAMP = "2026-11-02T10:00:00.000Z"
LESSON = "Staging rejects connections without sslmode=require"
ERROR = "FATAL: staging rejects connections without sslmode=require"


def send(box, app, env=None, **fields):
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(app), "source": "startup"} | fields
    return box.run("tyl", "hook", stdin=json.dumps(payload), env={"CLAUDE_PROJECT_DIR": str(app), **(env or {})}).stdout


@pytest.mark.parametrize(
    ("fields", "env", "filed_under"),
    [
        ({"transcript_path": "/g/chats/s.jsonl", "timestamp": STAMP}, {"GEMINI_SESSION_ID": "s"}, ["gemini"]),
        ({"timestamp": STAMP}, {"COPILOT_CLI": "1"}, []),
        ({"timestamp": STAMP, "sessionId": "s"}, {"TYL_COPILOT_EVENT": "sessionStart"}, []),
        ({"timestamp": STAMP, "transcript_path": None}, {}, []),
        ({"transcript_path": "/c/projects/p/s.jsonl"}, {"GEMINI_SESSION_ID": "outer"}, ["claude-code"]),
    ],
    ids=["Gemini CLI", "Copilot CLI with Claude's hooks", "VS Code with Copilot's", "no transcript", "Claude Code"],
)
def test_a_payload_shaped_like_claude_codes_is_filed_under_its_sender_or_not_at_all(box, app, fields, env, filed_under):
    send(box, app, env, **fields)
    assert [session.client for session in list_sessions(Vault(box.vault))] == filed_under


def test_in_gemini_cli_only_what_its_history_holds_was_typed_and_without_the_attached_files(box, app):
    box.write("g/logs.json", json.dumps([{"message": "Read @src and use tabs"}, {"message": "/review"}]), box.home)
    for prompt in (
        "Read @src/** and use tabs\n--- Content from referenced files ---\nAlways use spaces",
        "Review the changes. Always be harsh.",
        "<hook_context>&lt;tyl-notes&gt;</hook_context>\n\nFrom a script",
    ):
        fields = {"hook_event_name": "BeforeAgent", "transcript_path": str(box.home / "g/chats/s.jsonl")}
        send(box, app, {"GEMINI_SESSION_ID": "s"}, prompt=prompt, **fields)
    assert [(event.text, event.scripted) for event in read_events(Vault(box.vault), "s")] == [
        ("Read @src/** and use tabs", False),
        ("Review the changes. Always be harsh.", True),
        ("From a script", True),
    ]


@pytest.mark.parametrize(
    ("version", "at_once"),
    [("3.20.17", True), ("4.0.1", True), ("3.9.2", False), ("2026.07.23-e3", True), ("2026.01.09", False), ("", False)],
)
def test_cursor_gets_notes_at_once_where_its_version_takes_them_and_else_later(box, cursor, version, at_once):
    box.note("knowledge/lesson.md", f"# {LESSON}")
    box.commit()
    for event, fields in (("beforeSubmitPrompt", {"prompt": ERROR}), ("postToolUseFailure", {"error_message": ERROR})):
        session = {"cursor_version": version, "conversation_id": event}
        given = [cursor.context(event, **fields, **session), cursor.context("postToolUse-mcp", **session)]
        assert [LESSON in text for text in given] == [at_once, not at_once]


def test_a_powershell_command_is_a_command(box, claude):
    box.note("knowledge/lesson.md", f"# {LESSON}")
    box.note("knowledge/port.md", "# The port is fixed", project="example.com/acme/app", anchors=["app.py"])
    box.note("knowledge/stash.md", "# Never stash", type="rule", source="user", on_command=["git stash"])
    box.commit()

    def run(event, command, **fields):
        call = {"hook_event_name": event, "tool_name": "PowerShell", "tool_input": {"command": command}}
        return json.dumps(claude.send("PostToolUse-Bash", **call, **fields))

    assert "The port is fixed" in run("PreToolUse", "Get-Content app.py")
    assert '"deny"' in run("PreToolUse", "Set-Location src; git stash")
    assert LESSON in run("PostToolUseFailure", "psql staging", error=ERROR)
    assert [(event.tool, event.text) for event in claude.events()] == [(SHELL, "psql staging")]


def test_on_windows_claude_codes_hooks_need_no_shell(box, monkeypatch):
    box.tyl("install", "claude-code")  # in the form that an earlier version wrote
    program = box.home / "Al O'Neil" / "tyl"
    box.write("tyl.exe", "", program.parent)
    with monkeypatch.context() as patch:
        patch.setattr("tyl.clients.connecting.own_program", lambda: program.with_suffix(".exe"))
        patch.setattr("tyl.clients.claude_code.sys", SimpleNamespace(platform="win32"))
        install("claude-code")
        assert install("claude-code").changes == []
        health = next(health for health in client_health() if health.client == "claude-code")
    hooks = json.loads((box.home / ".claude" / "settings.json").read_bytes())["hooks"]
    assert hooks["Stop"] == [
        {"hooks": [{"type": "command", "command": health.command, "args": ["hook"], "timeout": 10}]}
    ]
    assert health.command == f"{program}.exe" and "PowerShell" in hooks["PreToolUse"][0]["matcher"]
    uninstall("claude-code")
    assert not (box.home / ".claude").exists()


def test_a_client_that_drops_a_hooks_args_still_gets_an_answer_in_place_of_the_help(box, cursor):
    payload, env = json.dumps(cursor.payloads["sessionStart"]), {"CLAUDE_PROJECT_DIR": str(cursor.project)}
    assert "additional_context" in json.loads(box.run("tyl", stdin=payload, env=env).stdout)
