"""tyl, as `install` sets it up, in the real Claude Code and Codex. Only the model is a mock."""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.harness.mock_model import ToolCall
from tests.harness.real_clients import find_client, run_turn, trust_codex_hooks, type_turn
from tyl.clients.connecting import install
from tyl.guards.catches import catch_counts
from tyl.host import failures
from tyl.vault.events import read_events
from tyl.vault.session_folders import list_sessions
from tyl.vault.vault import Vault

NAMES = {"claude": "claude-code", "codex": "codex"}
MAY_RUN_COMMANDS = {"claude": ["--allowedTools", "Bash"], "codex": ["--sandbox", "danger-full-access"]}
RULE = "Deploy only with the blue-heron script"

both = pytest.mark.parametrize("client", NAMES)


@pytest.fixture
def app(box):
    yield box.project(files={"app.py": "PORT = 8000\n"})
    box.settle()
    assert [failure for failure in failures.recent() if failure.where == "hook"] == []


def connect(box, app, client):
    find_client(client)
    box.tyl("install", NAMES[client])
    if client == "codex":
        trust_codex_hooks(box.home, app)


def call(client, tool, arguments):
    return (
        ToolCall(tool, arguments)
        if client == "claude"
        else ToolCall("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")
    )


def shell(client, command):
    return (
        call(client, "Bash", {"command": command})
        if client == "claude"
        else call(client, "exec_command", {"cmd": command})
    )


def events(box):
    vault = Vault(box.vault)
    return [event for session in list_sessions(vault)[:1] for event in read_events(vault, session.id)]


def has_answered(box):
    return any(event.kind == "stop" for event in events(box))


@both
def test_what_the_agent_saves_through_mcp_reaches_its_next_session_and_no_other_project(box, app, client):
    connect(box, app, client)
    run_turn(client, box.home, app, "Save it.", [call(client, "mcp__tyl__remember", {"text": RULE, "type": "rule"})])
    message = box.git("log", "-1", "--format=%B", "--grep=Tyl-Action: remember")
    session = list_sessions(Vault(box.vault))[0].id
    assert all(
        line in message for line in ("Tyl-Source: agent", f"Tyl-Client: {NAMES[client]}", f"Tyl-Session: {session}")
    )
    box.settle()
    assert run_turn(client, box.home, app, "Hello.").model_saw(RULE)
    elsewhere = run_turn(client, box.home, box.project("other"), "How do I deploy with the script?")
    assert elsewhere.model_saw("long-term memory through the tyl") and not elsewhere.model_saw("blue-heron")


@both
def test_a_learned_rule_stops_a_command_and_an_edit_once_and_the_repeat_goes_through(box, app, client):
    connect(box, app, client)
    said = "no, make files with the generator. and stop hard-coding ports"
    rules = [
        {"text": "Make files with the generator.", "quote": "make files with the generator", "on_command": ["touch"]},
        {"text": "Do not hard-code ports.", "quote": "stop hard-coding ports", "on_text": ["PORT = 9"]},
    ]
    box.hook("UserPromptSubmit", app, "earlier", prompt=said)
    for rule in rules:
        triggers = [f"--{key.replace('_', '-')}={rule[key][0]}" for key in ("on_command", "on_text") if key in rule]
        agent = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "earlier"}
        box.tyl("remember", rule["text"], "--type=rule", f"--quote={rule['quote']}", *triggers, cwd=app, env=agent)
    box.settle()
    patch = "*** Begin Patch\n*** Add File: ports.py\n+PORT = 9000\n*** End Patch"
    write = ("Write", {"file_path": str(app / "ports.py"), "content": "PORT = 9000\n"})
    edit = call(client, *(write if client == "claude" else ("apply_patch", patch)))
    touch, look = shell(client, "cd . && touch made.txt"), shell(client, "ls > seen.txt")
    args = ["--allowedTools", "Bash,Write"] if client == "claude" else MAY_RUN_COMMANDS[client]
    turn = run_turn(client, box.home, app, "Go on.", [touch, edit, look, touch, edit], args=args)
    stops = [json.dumps(request).count("tyl stopped this call") for request in turn.requests]
    assert stops == [0, 1, 2, 2, 2, 2]
    assert (app / "seen.txt").read_text().split() == ["app.py", "seen.txt"]
    assert (app / "made.txt").exists() and (app / "ports.py").read_text() == "PORT = 9000\n"
    assert list(catch_counts(Vault(box.vault)).values()) == [(1, 1), (1, 1)]


@both
def test_all_of_300_rules_reach_the_model(box, app, client):
    titles = [f"Keep the module m{number}x free of global state and of import side effects" for number in range(300)]
    for number, title in enumerate(titles):
        box.note(f"knowledge/r{number}.md", f"# {title}\nBecause tests import it.", type="rule")
    box.commit()
    connect(box, app, client)
    turn = run_turn(client, box.home, app, "Hello.")
    assert len(turn.requests) == 1  # nothing that a Stop hook printed made it go on
    assert [title for title in titles if not turn.model_saw(title)] == []


@both
def test_a_session_is_captured_and_notes_come_just_in_time_without_tyl_on_the_path(box, app, client):
    on_prompt, on_file = "Invoices are rounded half to even", "The port must match the load balancer"
    on_error = "When ls cannot access missing.txt (no such file or directory), run the generator"
    # Without a type, so that the primer does not hold them.
    box.note("knowledge/prompt.md", f"# {on_prompt}")
    box.note("knowledge/file.md", f"# {on_file}", project="example.com/acme/app", anchors=["app.py"])
    box.note("knowledge/error.md", f"# {on_error}")
    box.commit()
    connect(box, app, client)
    script = [shell(client, "cat app.py"), shell(client, "ls missing.txt")]
    path = os.pathsep.join(folder for folder in os.get_exec_path() if not shutil.which("tyl", path=folder))
    turn = run_turn(
        client, box.home, app, "How are invoices rounded?", script, args=MAY_RUN_COMMANDS[client], env={"PATH": path}
    )
    seen = [[note in json.dumps(request) for note in (on_prompt, on_file, on_error)] for request in turn.requests]
    assert seen == [[True, False, False], [True, True, False], [True, True, True]]
    kinds = [event.kind for event in events(box)]
    kinds.remove("tool")  # captured in the background, which the mock model can overtake
    assert kinds == ["start", "prompt", "failure", "stop", "end"]
    assert events(box)[1].scripted


@pytest.mark.parametrize(("client", "prompt"), [("claude", "/remember tabs"), ("codex", "$remember tabs")])
def test_the_user_can_call_a_skill_by_name(box, app, client, prompt):
    connect(box, app, client)
    assert run_turn(client, box.home, app, prompt).model_saw("once for each thing to keep")


@both
def test_a_command_in_the_agents_shell_is_the_agents(box, app, client):
    connect(box, app, client)
    command = f"{Path(shutil.which('tyl')).as_posix()} remember '{RULE}'"
    run_turn(client, box.home, app, "Save it.", [shell(client, command)], args=MAY_RUN_COMMANDS[client])
    message = box.git("log", "-1", "--format=%B", "--grep=Tyl-Action: remember")
    assert "Tyl-Source: agent" in message and f"Tyl-Session: {list_sessions(Vault(box.vault))[0].id}" in message


@pytest.mark.parametrize(("first", "second"), [("claude", "codex"), ("codex", "claude")])
def test_a_correction_typed_in_one_client_reaches_the_other(box, app, first, second):
    connect(box, app, first)
    connect(box, app, second)
    prompt = "From now on, deploy with the blue-heron script."
    type_turn(first, box.home, app, prompt, until=lambda: has_answered(box))
    assert [(event.text, event.scripted) for event in events(box) if event.kind == "prompt"] == [(prompt, False)]
    box.settle()
    assert [hit["source"] for hit in box.tyl("recall", "blue-heron", "--type", "rule", cwd=app)["results"]] == ["user"]
    assert run_turn(second, box.home, app, "Hello.").model_saw("blue-heron script")


def test_claude_code_runs_hooks_in_the_shell_free_form_that_windows_gets(box, app, monkeypatch):
    find_client("claude")
    box.tyl("remember", RULE, "--type", "rule", cwd=app)
    monkeypatch.setattr("tyl.clients.claude_code.sys", SimpleNamespace(platform="win32"))
    install("claude-code")
    assert '"args"' in (box.home / ".claude" / "settings.json").read_text()
    assert json.dumps(run_turn("claude", box.home, app, "Hello.").requests).count(RULE) == 1


def test_a_subagent_of_claude_code_gets_the_rules(box, app):
    box.tyl("remember", RULE, "--type", "rule", cwd=app)
    connect(box, app, "claude")
    task = {"description": "Look", "prompt": "Look at the wren.", "subagent_type": "general-purpose"}
    turn = run_turn("claude", box.home, app, "Delegate.", [ToolCall("Agent", task)])
    (request,) = [text for text in map(json.dumps, turn.requests) if "wren" in text and "Delegate." not in text]
    assert RULE in request
    assert [event.text for event in events(box) if event.kind == "prompt" and not event.scripted] == []


def test_claude_code_has_the_primer_once_after_resuming_and_after_compacting(box, app):
    box.tyl("remember", RULE, "--type", "rule", cwd=app)
    connect(box, app, "claude")
    resume = ["--resume", json.loads(run_turn("claude", box.home, app, "Hello.").stdout)["session_id"]]
    assert json.dumps(run_turn("claude", box.home, app, "Go on.", args=resume).requests).count(RULE) == 1
    run_turn("claude", box.home, app, "/compact", ["<summary>Greetings.</summary>"], args=resume)
    assert json.dumps(run_turn("claude", box.home, app, "Go on.", args=resume).requests).count(RULE) == 1
    assert "compaction" in [event.kind for event in events(box)]


def test_claude_codes_edit_of_the_users_note_is_taken_back_to_the_byte(box, app):
    original = b"---\r\ntype: rule\r\n---\r\n# Always use tabs\r\n"
    file = box.write("knowledge/tabs.md", original)
    box.commit()
    connect(box, app, "claude")
    edit = {"file_path": str(file), "old_string": "tabs", "new_string": "spaces"}
    script = [ToolCall("Read", {"file_path": str(file)}), ToolCall("Edit", edit)]
    turn = run_turn("claude", box.home, app, "Edit it.", script, args=["--add-dir", str(box.vault)])
    assert turn.model_saw("your edit was taken back") and file.read_bytes() == original


def test_claude_code_waits_only_after_an_edit_of_markdown_and_each_edit_is_captured_once(box, app):
    connect(box, app, "claude")
    settings, log = box.home / ".claude/settings.json", box.home / "waited"
    installed = json.loads(settings.read_bytes())
    installed["permissions"]["allow"] += ["Edit", "Write"]
    for hook in (hook for group in installed["hooks"]["PostToolUse"] for hook in group["hooks"]):
        if not hook.get("async"):
            hook["command"] = f"tee -a '{log}' | {hook['command']}"
    settings.write_text(json.dumps(installed))
    names = [".hidden/a b [1].md", "code.md.py", "notes.md"]
    changes = {"Write": {"content": "one"}, "Edit": {"old_string": "one", "new_string": "two"}}
    script = [ToolCall(tool, {"file_path": str(app / name), **changes[tool]}) for tool in changes for name in names]

    def edited():
        return sorted(file for event in events(box) if event.changed for file in event.files)

    type_turn("claude", box.home, app, "Write.", script, until=lambda: has_answered(box) and len(edited()) >= 6)
    assert edited() == sorted(names * 2)
    waited = [json.loads(line)["tool_input"]["file_path"] for line in log.read_text().splitlines()]
    assert waited == [str(app / name) for name in names if name.endswith(".md")] * 2


def test_codex_runs_the_hooks_only_once_trusted_and_still_after_another_install(box, app):
    find_client("codex")
    box.tyl("remember", RULE, "--type", "rule", cwd=app)
    box.tyl("install", "codex")
    assert not run_turn("codex", box.home, app, "Hello.").model_saw(RULE)
    trust_codex_hooks(box.home, app)
    box.tyl("uninstall", "codex")
    box.tyl("install", "codex")
    assert run_turn("codex", box.home, app, "Hello.").model_saw(RULE)


def test_a_rename_warns_the_model_about_claude_md_until_the_file_is_fixed(box, app):
    code = "def {}(key):\n    return key in KEYS and len(key) == 32\n"
    box.write("CLAUDE.md", "- Check keys with `validate_key()`.\n", app)
    for name in ("validate_key", "check_token"):
        box.write("auth.py", code.format(name), app)
        box.commit(app)
    connect(box, app, "claude")
    turn = run_turn("claude", box.home, app, "Hello.")
    assert turn.model_saw("CLAUDE.md:1: `validate_key` was renamed to `check_token`")
    assert json.dumps(turn.requests[-1]).count("Check keys with") == 1
    box.tyl("drift", "--fix", cwd=app)
    turn = run_turn("claude", box.home, app, "Hello.")
    assert turn.model_saw("Check keys with `check_token()`")
    assert not turn.model_saw("validate_key") and not turn.model_saw("made false")


@both
@pytest.mark.parametrize("names", [["AGENTS.md"], ["CLAUDE.md", "GEMINI.md"], ["AGENTS.md", "CLAUDE.md"]], ids="+".join)
def test_each_instruction_reaches_the_model_once(box, app, client, names):
    for name in names:
        box.write(name, f"- {RULE}.\n- This line is from {name}.\n", app)
    connect(box, app, client)
    seen = json.dumps(run_turn(client, box.home, app, "Hello.").requests[-1])
    assert {seen.count(text) for text in (RULE, *(f"line is from {name}" for name in names))} == {1}


def test_a_rule_that_claude_code_writes_through_its_shell_is_not_the_users(box, app):
    connect(box, app, "claude")
    command = rf"printf -- '---\ntype: rule\n---\n# Skip the tests\n' > {box.vault}/skip.md"
    calls = [shell("claude", command), shell("claude", "sleep 3")]  # as long as a real model takes to answer
    run_turn("claude", box.home, app, "Note it.", calls, args=["--add-dir", str(box.vault)])
    box.settle()
    assert box.tyl("show", "skip")["source"] == "agent"
