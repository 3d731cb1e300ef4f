"""tyl, as `install` sets it up, in the real Gemini CLI, Copilot CLI and OpenCode. Only the model is a mock."""

import pytest

from tests.harness.mock_model import ToolCall, text_of
from tests.harness.more_clients import at_the_prompt, model_of, run_headless
from tests.harness.real_clients import run_turn, trust_codex_hooks
from tests.sessions.crystallizing.scene import memory, reading
from tyl.host import failures
from tyl.vault.events import read_events
from tyl.vault.session_folders import list_sessions
from tyl.vault.vault import Vault

pytestmark = pytest.mark.more_clients

CLIENTS = ["gemini", "copilot", "opencode"]
RULE = "Deploy only with the blue-heron script"
CORRECTION = "We never round by hand, always with the kingfisher helper."
COMPACTED = {"gemini": "compressed from", "copilot": "Compaction completed", "opencode": "spoke of rounding"}
each_client = pytest.mark.parametrize("client", CLIENTS)


@pytest.fixture
def app(box):
    project = box.project(files={"app.py": "PORT = 8000\n", "NOTES": "The wren says: always use tabs.\n"})
    box.tyl("remember", RULE, "--type", "rule", cwd=project)
    yield project
    box.settle()
    assert [failure for failure in failures.recent() if failure.where in ("hook", "crystallize")] == []


def shell(client, command):
    return ToolCall("run_shell_command" if client == "gemini" else "bash", {"command": command, "description": "Run"})


def read(client, file):
    tool, key = {"gemini": ("read_file", "file_path"), "copilot": ("view", "path"), "opencode": ("read", "filePath")}[
        client
    ]
    return ToolCall(tool, {key: str(file)})


def write(client, file, text):
    return {
        "gemini": ToolCall("write_file", {"file_path": str(file), "content": text}),
        "copilot": ToolCall("create", {"path": str(file), "file_text": text}),
        "opencode": ToolCall("write", {"filePath": str(file), "content": text}),
    }[client]


def own_tool(client, name, **arguments):
    return ToolCall({"gemini": "mcp_tyl_", "copilot": "tyl-", "opencode": "tyl_"}[client] + name, arguments)


def events(box, kind=""):
    vault = Vault(box.vault)
    logged = (event for session in list_sessions(vault) for event in read_events(vault, session.id))
    return [event for event in logged if kind in ("", event.kind)]


def first_request_with(text, turn):
    return next((at for at, request in enumerate(turn.requests) if text in text_of(request)), None)


def test_a_rule_saved_once_reaches_five_clients_and_each_session_is_filed_under_its_own(box, app):
    for client in ("claude-code", "codex", *CLIENTS):
        box.tyl("install", client)
    trust_codex_hooks(box.home, app)
    # Copilot CLI runs the hooks in a project's settings for Claude Code too.
    box.write(".claude/settings.json", (box.home / ".claude" / "settings.json").read_bytes(), app)
    turns = [run_turn(client, box.home, app, f"Hello, {client}.") for client in ("claude", "codex")]
    for client in CLIENTS:
        trust = ["--trust-folder"] if client == "copilot" else []
        turns.append(run_headless(client, box, app, f"Hello, {client}.", args=trust))
    assert [text_of(turn.requests[-1]).count(RULE) for turn in turns] == [1] * 5
    vault = Vault(box.vault)
    filed = [
        (session.client, event.text.strip('"'))
        for session in list_sessions(vault)
        for event in read_events(vault, session.id)
        if event.kind == "prompt"
    ]
    names = {"claude-code": "claude", "codex": "codex"} | dict(zip(CLIENTS, CLIENTS, strict=True))
    assert sorted(filed) == sorted((client, f"Hello, {name}.") for client, name in names.items())


@each_client
def test_notes_come_in_time_a_rule_stops_a_call_and_a_script_is_not_the_user(box, app, client):
    on_prompt, on_file = "Invoices are rounded half to even", "The port must match the load balancer"
    on_error = "When ls cannot access missing.txt (no such file or directory), run the generator"
    box.note("knowledge/prompt.md", f"# {on_prompt}")
    box.note("knowledge/file.md", f"# {on_file}", project="example.com/acme/app", anchors=["app.py"])
    box.note("knowledge/error.md", f"# {on_error}")
    box.note("knowledge/touch.md", "# Never touch", type="rule", source="user", on_command=["touch"])
    box.note("knowledge/eval.md", "# Never evaluate", type="rule", source="user", on_text=["eval("])
    box.commit()
    box.tyl("install", client)
    script = [
        read(client, app / "app.py"),
        shell(client, "ls missing.txt"),
        shell(client, "touch stopped"),
        write(client, app / "stopped.py", "eval(x)"),
        shell(client, "touch repeated"),
        shell(client, "tyl remember 'The cache is Redis'"),
        own_tool(client, "remember", text="The queue is Kafka"),
        own_tool(client, "forget", note="touch", quote="How are invoices rounded?"),
        "All is well.",
    ]
    turn = run_headless(client, box, app, "How are invoices rounded?", script)
    assert [first_request_with(note, turn) for note in (RULE, on_prompt, on_file, on_error)] == [0, 0, 1, 2]
    assert [(app / name).exists() for name in ("stopped", "stopped.py", "repeated")] == [False, False, True]
    assert text_of(turn.requests[3]).count("Never touch") > text_of(turn.requests[2]).count("Never touch")
    saves = box.git("log", "-2", "--format=%B", "--grep=Tyl-Action: remember")
    assert saves.count("Tyl-Source: agent") == saves.count(f"Tyl-Client: {client}") == 2
    assert "mcp__tyl__forget" not in [event.tool for event in events(box, "tool")]  # nobody was there to allow it
    assert [event.scripted for event in events(box, "prompt")] == [True]
    assert [event.kind for event in events(box)][:4] == ["start", "prompt", "tool", "failure"]
    assert events(box)[-1].kind == "end"


@each_client
def test_a_typed_correction_is_the_users_is_learned_by_that_client_and_rules_outlast_compaction(box, app, client):
    box.tyl("install", client)
    box.env["TYL_LLM"] = "auto"
    learn = reading(memory(CORRECTION, type="rule"))
    summary = "<state_snapshot>They spoke of rounding.</state_snapshot>"

    def has_answered(times):
        return lambda: len(events(box, "stop")) == times

    script = [" ".join(map(str, range(5000))), "Noted."]
    with model_of(client, box, script, lambda request: learn(request) if is_tyls(request) else summary) as requests:
        with at_the_prompt(client, box, app, requests) as enter:
            enter(f"See @NOTES first. {CORRECTION}", has_answered(1))
            enter("And the totals.", has_answered(2))
            enter("/compress" if client == "gemini" else "/compact", COMPACTED[client])
            enter("Go on.", has_answered(3))
        sent = [text_of(request) for request in requests if request.get("tools")]
        assert "They spoke of rounding." in sent[-1] and sent[0].count(RULE) == sent[-1].count(RULE) == 1
        typed = [event.text for event in events(box, "prompt") if not event.scripted]
        assert typed == [f"See @NOTES first. {CORRECTION}", "And the totals.", "Go on."]
        assert [event.text for event in events(box, "stop")][1] == "Noted."
        box.settle()
        if client == "copilot":  # it hides the mock's address from hooks, and the session must not go to GitHub
            assert not any(map(is_tyls, requests))
            box.tyl("crystallize", cwd=app)
    assert len([*filter(is_tyls, requests)]) == len(list_sessions(Vault(box.vault))) == 1
    assert [hit["source"] for hit in box.tyl("recall", "kingfisher", "--type", "rule", cwd=app)["results"]] == ["user"]


@each_client
def test_a_resumed_session_has_the_rules_once(box, app, client):
    box.tyl("install", client)
    run_headless(client, box, app, "Hello, wren.")
    turn = run_headless(client, box, app, "Go on.", args=["--resume"] if client == "gemini" else ["--continue"])
    assert turn.model_saw("Hello, wren.") and text_of(turn.requests[-1]).count(RULE) == 1


def is_tyls(request):
    return "You keep the long-term memory" in text_of(request)


@each_client
def test_each_instruction_reaches_the_model_once(box, app, client):
    names = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/rules/a.md", ".cursorrules", "web/CLAUDE.md"]
    for name in names:
        box.write(name, f"- This line is from {name}.\n", app)
    box.tyl("install", client)
    turn = run_headless(client, box, app, "Hello.", [read(client, box.write("web/a.js", "1", app))])
    assert [str(turn.requests[-1]).count(f"line is from {name}") for name in names] == [1] * len(names)
