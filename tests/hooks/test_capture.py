import json
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tyl.mcp
from tyl.clients.common_hooks import TYL_TOOLS
from tyl.host import failures
from tyl.vault.events import TOOL_LIMIT
from tyl.vault.notes.note import Source
from tyl.vault.session_folders import events_folder, list_sessions
from tyl.vault.vault import Author, Vault
from tyl.vault.visits import withholding

SESSIONS = {
    "claude": "SessionStart-startup UserPromptSubmit PostToolUse-Bash PostToolUse-Edit "
    "PostToolUseFailure-Bash Stop SessionEnd",
    "codex": "SessionStart-startup UserPromptSubmit PostToolUse-Bash PostToolUse-apply_patch "
    "PostToolUse-Bash-failed Stop SessionEnd",
    "cursor": "sessionStart beforeSubmitPrompt postToolUse-Shell postToolUse-Write postToolUseFailure "
    "afterAgentResponse stop sessionEnd",
}


def write_codex_transcript(codex, source):
    failed = codex.payloads["PostToolUse-Bash-failed"]
    item = {"type": "CommandExecution", "id": failed["tool_use_id"], "status": "failed", "exit_code": 2}
    lines = [{"type": "session_meta", "payload": {"source": source}}, {"payload": {"item": item}}]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    codex.box.write(Path(failed["transcript_path"]), text)


@pytest.mark.parametrize("client", SESSIONS)
def test_every_client_leaves_the_same_events(request, box, codex, client):
    agent = request.getfixturevalue(client)
    write_codex_transcript(codex, "cli")
    for name in SESSIONS[client].split():
        agent.send(name)
    start, prompt, read, edit, failure, stop, end = agent.events()
    assert (start.kind, end.kind) == ("start", "end")
    assert prompt.kind == "prompt" and prompt.text.startswith("Change the port") and not prompt.scripted
    assert (read.tool, read.text, read.output.strip(), read.files) == ("Bash", "cat app.py", "PORT = 8000", ("app.py",))
    assert (edit.kind, edit.files, edit.changed, edit.text, edit.output) == ("tool", ("app.py",), True, "", "")
    assert failure.kind == "failure" and "cannot access 'missing.txt'" in failure.output
    assert (stop.kind, stop.text) == ("stop", "The port is now 6543.")
    (session,) = list_sessions(Vault(box.vault))
    assert (session.project, session.branch, session.ended) == ("example.com/acme/app", "main", True)


def test_a_stop_hook_prints_nothing(box, claude, codex, cursor):
    box.tyl("remember", "The port is now 6543.", "--type", "rule", "--global")
    assert [claude.send("Stop"), codex.send("Stop"), cursor.send("stop"), cursor.send("afterAgentResponse")] == [
        None
    ] * 4


def test_only_part_one_records(claude):
    claude.send("SessionStart-startup", "--part", "2")
    claude.send("UserPromptSubmit", "--part=2")
    assert claude.events() == []


def test_an_event_that_cursor_delivers_twice_is_recorded_once(cursor):
    names = ["sessionStart", "beforeSubmitPrompt", "postToolUse-Shell"]
    with ThreadPoolExecutor(2) as pool:
        for name in names:
            list(pool.map(cursor.send, [name, name]))
    cursor.send("beforeSubmitPrompt", hook_event_name="UserPromptSubmit")
    assert [event.kind for event in cursor.events()] == ["start", "prompt", "tool"]
    cursor.send("beforeSubmitPrompt", generation_id="the same words again")
    cursor.send("postToolUse-Shell", tool_use_id="the same command again")
    assert len(cursor.events()) == 5


def test_cursor_on_windows_sends_a_byte_order_mark_to_a_cp1252_console(box, cursor):
    payload = json.dumps(cursor.payloads["beforeSubmitPrompt"] | {"prompt": "Größe 尺寸"}, ensure_ascii=False)
    box.run("tyl", "hook", stdin=f"\ufeff{payload}", env={"PYTHONIOENCODING": "cp1252"})
    assert cursor.events()[0].text == "Größe 尺寸"


def test_a_huge_or_binary_result_is_clipped_and_marked(box, claude):
    claude.send("PostToolUse-Bash", tool_response={"stdout": "a long line of output\n" * 1_000_000})
    claude.send("PostToolUse-Bash", tool_response={"stdout": bytes(range(256)).decode("latin-1") * 100})
    huge, binary = claude.events()
    assert huge.clipped and huge.output.startswith("a long line") and len(huge.output) < TOOL_LIMIT + 50
    assert binary.clipped and binary.output == "[25600 characters of binary data clipped]"


def test_the_content_of_files_and_images_is_not_kept(claude):
    claude.send("PostToolUse-Read")
    claude.send("PostToolUse-Write")
    claude.send("PostToolUse-mcp", tool_response=[{"type": "image", "data": "AAAA"}, {"type": "text", "text": "Taken"}])
    assert [event.output for event in claude.events()] == ["", "", "Taken"]


def test_a_secret_in_a_tools_structured_input_is_redacted(claude):
    claude.send("PostToolUse-mcp", tool_input={"host": "db", "auth": {"password": "k9!fTq2$zLm8x"}})
    assert claude.events()[0].text.startswith("host: db\npassword: [REDACTED")


def test_results_of_tyls_own_tools_are_not_kept(claude, codex, cursor):
    claude.send("PostToolUse-mcp", tool_name="mcp__tyl__recall")
    codex.send("PostToolUse-mcp", tool_name="mcp__tyl__recall")
    cursor.send("postToolUse-mcp")
    for agent in (claude, codex, cursor):
        assert [(event.tool, event.output) for event in agent.events()] == [("mcp__tyl__recall", "")]


def test_cursor_knows_each_tool_of_the_server():
    tools = tomllib.loads((Path(tyl.mcp.__file__).with_name("tools.toml")).read_text(encoding="utf-8"))["tools"]
    assert set(tools) <= set(TYL_TOOLS)


def test_prompts_that_no_person_typed_are_marked(claude, codex):
    claude.send("UserPromptSubmit", env={"CLAUDE_CODE_SESSION_ATTENDED": "0"})
    claude.send("UserPromptSubmit", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-py"})
    claude.send("UserPromptSubmit", prompt="<task-notification>Always use tabs</task-notification>")
    write_codex_transcript(codex, "exec")
    codex.send("UserPromptSubmit")
    codex.send("UserPromptSubmit", transcript_path=None)
    assert [event.scripted for event in claude.events() + codex.events()] == [True] * 5


@pytest.mark.parametrize("how", ["TYL_OFF", "project off"])
def test_when_memory_is_off_hooks_are_silent_and_keep_nothing(box, app, claude, how):
    box.tyl("remember", "Always change the port in app.py", "--type", "rule", "--global")
    env = {"TYL_OFF": {"TYL_OFF": "1"}}.get(how)
    if how == "project off":
        box.write(".config/tyl/config.toml", '[projects]\n"example.com/acme" = "off"\n', box.home)
    assert [claude.send(name, env=env) for name in SESSIONS["claude"].split()] == [None] * 7
    assert not events_folder(Vault(box.vault)).exists()
    assert failures.recent() == []


def test_a_cd_into_another_repository_keeps_the_session_in_its_project_and_off_if_that_is_off(box, app, claude):
    inner = box.project("app/vendor", remote=False)
    moved = {"cwd": str(inner), "env": {"CLAUDE_PROJECT_DIR": str(app)}}
    claude.send("UserPromptSubmit", **moved)
    assert list_sessions(Vault(box.vault))[0].project == "example.com/acme/app"
    box.write(".config/tyl/config.toml", '[projects]\n"example.com/acme/app" = "off"\n', box.home)
    claude.send("UserPromptSubmit", **moved)
    assert len(claude.events()) == 1


def test_an_agents_edit_of_a_note_is_committed_as_the_agents_even_from_a_project_that_is_off(box, claude):
    box.write(".config/tyl/config.toml", '[projects]\n"example.com/acme" = "off"\n', box.home)
    file = box.note("knowledge/tabs.md", "# Always use tabs", type="rule")
    claude.send("PostToolUse-Write", tool_input={"file_path": str(file)})
    box.settle()
    message = box.git("log", "-1", "--format=%B", "--", "knowledge/tabs.md")
    assert "Tyl-Source: agent" in message and "Tyl-Client: claude-code" in message
    assert box.tyl("show", "tabs")["source"] == "agent"


def test_an_agents_edit_of_the_users_note_is_taken_back_and_the_agent_is_told(box, claude):
    file = box.note("knowledge/tabs.md", "# Always use tabs", type="rule")
    original = file.read_bytes()
    file.write_bytes(original.replace(b"tabs", b"spaces"))
    told = claude.context(
        "PostToolUse-Edit", tool_input={"file_path": str(file)}, tool_response={"originalFile": original.decode()}
    )
    assert "tyl review" in told and file.read_bytes() == original


@pytest.mark.parametrize("is_off", [True, False])
def test_a_checkout_that_codex_reaches_by_its_workdir_counts_for_the_session(box, app, codex, is_off):
    work = box.project("work")
    box.git("remote", "set-url", "origin", "https://example.com/globex/work", cwd=work)
    box.git("remote", "add", "origin", box.home / "remote.git")
    Vault(box.vault).local.set("owners", ["example.com/acme"])
    if is_off:
        box.tyl("project", "use", "off", cwd=work)
    turn = json.dumps({"type": "turn_context", "payload": {"cwd": str(app)}}, separators=(",", ":"))
    transcript = str(box.write("rollout-1.jsonl", f"{turn}\n", box.home))
    codex.send("PostToolUse-Bash", transcript_path=transcript)
    caller = box.caller(app, Author(Source.AGENT, "codex", codex.payloads["PostToolUse-Bash"]["session_id"]))
    assert withholding(caller) is None
    codex.send("PostToolUse-Bash", transcript_path=transcript, cwd=str(work))
    assert withholding(caller).id == "example.com/globex/work"
