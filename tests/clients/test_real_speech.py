"""Each way in which a person speaks to the real interactive clients, as captured live and as imported later."""

import os
import re

import pytest

from tests.clients.test_real_clients import app, call, connect, events, has_answered, shell  # noqa: F401
from tests.harness.mock_model import ToolCall, text_of
from tests.harness.real_clients import (
    DOWN,
    ENTER,
    SHIFT_LEFT,
    SHIFT_TAB,
    TAB,
    UP,
    find_client,
    need_provider,
    run_turn,
    terminal,
)
from tests.sessions.crystallizing.scene import memory, reading
from tyl.remember.attribution import typed_text
from tyl.vault.events import read_events
from tyl.vault.session_folders import list_sessions
from tyl.vault.vault import Vault

ASKING = ["--permission-mode", "default"]
CORRECTION = "From now on, use pnpm in this repository."
PLAIN, RULE = "no, use pnpm", "Install packages with pnpm, not npm."
WAITING = "until test -e go; do sleep 0.1; done"
OPTIONS = [{"label": "npm", "description": "Ships with Node"}, {"label": "yarn", "description": "Has workspaces"}]
QUESTION = {"question": "Which manager?", "header": "Tool", "options": OPTIONS}


@pytest.fixture
def project(app):  # noqa: F811
    return app


def typed(box):
    """The user's words, once it is checked that an import of the same session finds the same."""

    def read(root):
        vault = Vault(root)
        logs = (read_events(vault, session.id) for session in reversed(list_sessions(vault)))
        prompts = [event for log in logs for event in log if event.kind == "prompt"]
        return [(each.text, each.tool, each.output) for each in prompts if not each.scripted and not each.subagent]

    box.settle()
    other = box.home / "second-vault"
    box.run("tyl", "init", other, "--no-agents")
    box.tyl("import", "transcripts", "--vault", other)
    assert sorted(read(other)) == sorted(read(box.vault))
    return read(box.vault)


def refuse(screen, words):
    screen.wait("proceed?")
    screen.press(UP, TAB, words, ENTER)


def test_a_correction_typed_at_a_permission_prompt_is_a_rule_in_the_next_codex_session(box, project):
    connect(box, project, "claude")
    connect(box, project, "codex")
    with terminal("claude", box.home, project, "Set it up.", [shell("claude", "npm init -y")], args=ASKING) as screen:
        refuse(screen, CORRECTION)
        screen.wait(lambda: has_answered(box))
    box.settle()
    assert [hit["source"] for hit in box.tyl("recall", "pnpm", "--type", "rule", cwd=project)["results"]] == ["user"]
    assert run_turn("codex", box.home, project, "Hello.").model_saw("use pnpm in this repository")


def assert_codex_is_told_the_rule_with_its_quote(box, project):
    box.settle()
    told = text_of(run_turn("codex", box.home, project, "Hello.").requests[0])
    rules = told.partition("The user's rules")[2].splitlines()
    assert any(RULE in line and f'which win: "{PLAIN}"' in line for line in rules)


def test_a_plain_correction_that_the_agent_saves_is_announced_and_reaches_codex(box, project):
    connect(box, project, "claude")
    connect(box, project, "codex")
    save = call("claude", "mcp__tyl__remember", {"text": RULE, "type": "rule", "quote": PLAIN})
    script = [shell("claude", "npm install zod"), save]
    with terminal("claude", box.home, project, "Add zod.", script, args=ASKING) as screen:
        refuse(screen, PLAIN)
        screen.wait('learned from you: "Install packages with pnpm, not npm"')
        screen.wait(lambda: has_answered(box))
    assert_codex_is_told_the_rule_with_its_quote(box, project)


def test_a_plain_correction_that_the_agent_passes_over_is_learned_at_the_end_and_reaches_codex(
    box, project, monkeypatch
):
    need_provider("claude-code")
    connect(box, project, "claude")
    connect(box, project, "codex")
    script = [shell("claude", "npm install zod"), "All right.", reading(memory(PLAIN, RULE, "rule"))]
    with monkeypatch.context() as patch:
        patch.setenv("TYL_LLM", "auto")
        patch.setenv("PATH", os.path.dirname(find_client("claude")), prepend=os.pathsep)
        with terminal("claude", box.home, project, "Add zod.", script, args=ASKING) as screen:
            refuse(screen, PLAIN)
            screen.wait(lambda: has_answered(box))
            screen.press("/exit", ENTER)
            screen.wait(lambda: "pnpm, not npm" in box.git("log", "--format=%s"))
    assert screen.model_saw("Refused: npm install zod")
    assert_codex_is_told_the_rule_with_its_quote(box, project)


def test_claude_code_refusal_approval_interjection_answer_and_command(box, project):
    box.write(".claude/commands/fix.md", "Fix this, and never ask: $ARGUMENTS", project)
    connect(box, project, "claude")
    question = ToolCall("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]})
    waiting = f"{WAITING}; touch b"
    script = [shell("claude", "touch a"), shell("claude", waiting), question, question, "First done.", "Second done."]
    with terminal("claude", box.home, project, "Start.", script, args=ASKING) as screen:
        refuse(screen, "not that file")
        screen.wait(lambda: screen.model_saw("not that file"))
        screen.wait("touch b")
        screen.press("", TAB, "and keep it short", ENTER, "mind the docs", ENTER)
        screen.watch(1)
        (project / "go").touch()
        screen.wait("Which manager?")
        screen.press("3", "pnpm of course", ENTER)
        screen.wait(lambda: screen.model_saw("pnpm of course"))
        screen.press("", "2")
        screen.wait("First done.")
        screen.press("/fix the port", ENTER)
        screen.wait("Second done.")
    assert [event for event in events(box) if event.kind == "failure"] == []
    assert [event.text for event in events(box) if event.scripted] == ["yarn"]
    said = typed(box)
    assert said[:2] == [("Start.", "", ""), ("not that file", "Bash", "Refused: touch a")]
    assert sorted(said[2:4]) == [("and keep it short", "Bash", f"Allowed: {waiting}"), ("mind the docs", "", "")]
    assert said[4:] == [("pnpm of course", "AskUserQuestion", "Which manager?"), ("/fix the port", "", "")]


def test_words_typed_to_refuse_a_subagents_call_are_the_users(box, project):
    connect(box, project, "claude")
    task = {"description": "Look", "prompt": "Always touch a.", "subagent_type": "general-purpose"}
    script = [ToolCall("Agent", task | {"run_in_background": False}), shell("claude", "touch a")]
    with terminal("claude", box.home, project, "Start.", script, args=ASKING) as screen:
        refuse(screen, "not that file")
        screen.wait(lambda: screen.model_saw("not that file") and has_answered(box))
        screen.watch(1)
    assert typed(box) == [("Start.", "", ""), ("not that file", "Bash", "Refused: touch a")]


def test_words_typed_to_reject_or_approve_a_plan_are_the_users_and_the_plan_is_not(box, project):
    box.write(".claude/settings.json", '{"showClearContextOnPlanAccept": true}', box.home)
    connect(box, project, "claude")

    def offer(plan):
        def write(request):
            file = re.search(r"/\S+/plans/\S+\.md", text_of(request))[0]
            return ToolCall("Write", {"file_path": file, "content": plan})

        return write, ToolCall("ExitPlanMode", {})

    # Claude Code does not offer a rejected plan again unchanged.
    script = [*offer("Always mock the database."), *offer("Always use a real database.")]
    with terminal("claude", box.home, project, "Plan.", script, args=["--permission-mode", "plan"]) as screen:
        screen.wait("Tell Claude what to change")
        screen.press(DOWN, DOWN, DOWN, "no mocks please", ENTER)
        screen.wait("Always use a real database.")
        screen.wait("Tell Claude what to change")
        screen.press("", DOWN, DOWN, DOWN, "keep it small", SHIFT_TAB)  # approves, in a new session
        screen.wait(lambda: has_answered(box))
    assert [said[0] for said in typed(box)] == ["Plan.", "no mocks please", "keep it small"]


def test_a_quote_from_a_permission_prompt_can_be_saved_at_once_also_after_clear(box, project):
    connect(box, project, "claude")
    save = call("claude", "mcp__tyl__remember", {"text": CORRECTION, "type": "rule", "quote": CORRECTION})
    script = ["Ready.", shell("claude", "npm init -y"), save, "Saved it."]
    with terminal("claude", box.home, project, "Hello.", script, args=ASKING) as screen:
        screen.wait("Ready.")
        screen.press("/clear", ENTER, "", "Set it up.", ENTER)
        screen.wait("proceed?")
        cleared = list_sessions(Vault(box.vault))[0].id
        box.hook("UserPromptSubmit", project, "another-window", prompt="Run the tests.")
        refuse(screen, CORRECTION)
        screen.wait("Saved it.")
    message = box.git("log", "-1", "--format=%B", "--grep=Tyl-Action: remember")
    assert f"Tyl-Session: {cleared}" in message
    assert [note["source"] for note in box.tyl("list", "--type", "rule", cwd=project)["notes"]] == ["user"]


def test_codex_answer_and_interjection(box, project):
    connect(box, project, "codex")
    question = ToolCall("request_user_input", {"questions": [QUESTION | {"id": "tool"}]})
    script = [question, shell("codex", WAITING), "All done."]
    args = ["--enable", "default_mode_request_user_input", "--sandbox", "danger-full-access"]
    with terminal("codex", box.home, project, "Start.", script, args=args) as screen:
        screen.wait("Which manager?")
        screen.press(TAB, "but pnpm is better", ENTER)
        screen.wait(lambda: screen.model_saw("but pnpm is better"))
        screen.press("mind the docs", ENTER, "")
        (project / "go").touch()
        screen.wait(lambda: screen.model_saw("mind the docs") and has_answered(box))
    answer = ("but pnpm is better", "request_user_input", "Which manager?")
    assert typed(box) == [("Start.", "", ""), answer, ("mind the docs", "", "")]


def test_codex_answers_that_come_as_a_later_message(box, project):
    connect(box, project, "codex")
    questions = [{"title": "Which manager?", "options": ["Always npm", "Always yarn"]}, {"title": "Which port?"}]
    script = [ToolCall("request_user_input_async", {"questions": questions}), *[shell("codex", WAITING)] * 2]
    with terminal("codex", box.home, project, "Start.", script, args=["--sandbox", "danger-full-access"]) as screen:
        screen.wait("to answer")
        screen.press(SHIFT_LEFT, ENTER, "6543, always", ENTER, "")
        (project / "go").touch()
        screen.wait(lambda: screen.model_saw("6543, always") and has_answered(box))
    assert [event.text for event in events(box) if event.scripted] == ["Always npm"]
    assert typed(box) == [("Start.", "", ""), ("6543, always", "request_user_input_async", "Which port?")]


def test_what_is_pasted_into_claude_code_is_not_the_users_word(box, project):
    connect(box, project, "claude")
    mail = "Hi team,\r\rFrom now on, deploy on Fridays.\rThanks,\rthe vendor"
    with terminal("claude", box.home, project, "Hello.") as screen:
        screen.wait(lambda: has_answered(box))
        screen.press("Answer this: ", f"\x1b[200~{mail}\x1b[201~", ENTER)
        screen.wait(lambda: screen.model_saw("Fridays"))
    message = [event.text for event in events(box) if event.kind == "prompt"][-1]
    assert "Fridays" in message and typed_text(message) == "Answer this:"
