import pytest

from tyl.primer.session_start import PARTS
from tyl.vault.session_folders import list_sessions
from tyl.vault.shown import read_shown
from tyl.vault.vault import Vault

RULE = "Run the linter before each commit"
LESSON = "The staging database rejects connections without sslmode=require"
QUESTION = "why does the staging database reject connections without sslmode?"
ANCHORED = "The port in app.py must match the load balancer"
CAP = 9500  # bytes that Claude Code and Codex pass on from one hook


@pytest.fixture(autouse=True)
def notes(box, app):
    project = "example.com/acme/app"
    box.note("knowledge/rule.md", f"# {RULE}", type="rule", project=project)
    box.note("knowledge/lesson.md", f"# {LESSON}", type="lesson", project=project)
    box.note("knowledge/anchored.md", f"# {ANCHORED}", type="lesson", project=project, anchors=["app.py"])
    box.commit()
    box.run("tyl", "index")


def test_each_client_gets_the_primer_in_its_own_format(claude, codex, cursor):
    for agent in (claude, codex):
        answer = agent.send("SessionStart-startup")
        assert set(answer) == {"hookSpecificOutput", "systemMessage"}
        assert answer["hookSpecificOutput"]["hookEventName"] == "SessionStart"
        assert RULE in answer["hookSpecificOutput"]["additionalContext"]
    answer = cursor.send("sessionStart")
    assert list(answer) == ["additional_context"] and RULE in answer["additional_context"]


def test_news_waits_for_a_person_and_reaches_cursors_user_through_the_agent(box, claude, cursor):
    box.git("remote", "add", "origin", "https://example.com/me/memory.git")
    stranger = box.project("theirs", remote=False)
    box.git("remote", "add", "origin", "https://example.com/stranger/theirs.git", cwd=stranger)
    scripted = claude.send("SessionStart-startup", cwd=str(stranger), env={"CLAUDE_CODE_SESSION_ATTENDED": "0"})
    assert "systemMessage" not in scripted
    assert "tyl project use" in claude.send("SessionStart-startup", cwd=str(stranger))["systemMessage"]
    assert "tyl project use" in cursor.context("sessionStart", workspace_roots=[str(stranger)])


def test_the_primer_comes_again_after_compaction_but_not_on_resume(claude):
    assert claude.send("SessionStart-resume") is None
    assert RULE in claude.context("SessionStart-compact")


def test_a_long_primer_comes_in_parts_under_the_cap_with_one_greeting(box, claude):
    titles = [
        f"Keep the module größe{number}x free of global state and of import side effects" for number in range(200)
    ]
    for number, title in enumerate(titles):
        box.note(f"knowledge/r{number}.md", f"# {title}", type="rule")
    box.run("tyl", "index")
    answers = [claude.send("SessionStart-startup", "--part", part) or {} for part in range(PARTS, 0, -1)]
    parts = [answer.get("hookSpecificOutput", {}).get("additionalContext", "") for answer in answers]
    assert max(len(part.encode()) for part in parts) <= CAP
    assert [title for title in titles if title not in "".join(parts)] == []
    assert ["systemMessage" in answer for answer in answers] == [False] * (PARTS - 1) + [True]


def test_a_note_is_given_once_and_again_only_after_compaction(claude):
    assert [LESSON in claude.context("UserPromptSubmit", prompt=QUESTION) for _ in range(10)] == [True] + [False] * 9
    assert claude.send("PreCompact") is None
    assert LESSON in claude.context("UserPromptSubmit", prompt=QUESTION)


def test_a_rule_in_the_primer_is_not_given_again_at_a_prompt(claude):
    claude.send("SessionStart-startup")
    assert claude.send("UserPromptSubmit", prompt=RULE) is None


def test_touching_a_file_brings_its_notes_once(claude, codex, cursor):
    assert claude.send("PostToolUse-Read", tool_input={"file_path": str(claude.project / "other.py")}) is None
    for agent, name in ((claude, "PostToolUse-Read"), (codex, "PostToolUse-Bash"), (cursor, "postToolUse-Write")):
        assert ANCHORED in agent.context(name)
        assert agent.send(name, tool_use_id="again") is None


def test_a_file_that_had_no_note_gets_one_that_is_saved_later(box, claude):
    other = {"file_path": str(claude.project / "other.py")}
    assert claude.send("PostToolUse-Read", tool_input=other) is None
    box.note("knowledge/later.md", "# Modules here stay empty", paths=["other.*"], project="example.com/acme/app")
    box.commit()
    assert "Modules here stay empty" in claude.context("PostToolUse-Read", tool_input=other)


def test_a_failed_command_brings_the_note_on_its_error(claude):
    error = "Exit code 1\nFATAL: staging database rejects connections without sslmode=require"
    answer = claude.send("PostToolUseFailure-Bash", error=error)["hookSpecificOutput"]
    assert answer["hookEventName"] == "PostToolUseFailure" and LESSON in answer["additionalContext"]


def test_a_subagent_gets_the_rules_and_its_own_copy_of_a_files_notes(claude):
    assert ANCHORED in claude.context("PostToolUse-Read")
    assert RULE in claude.context("SubagentStart")
    assert ANCHORED in claude.context("PostToolUse-Bash-in-subagent")


def test_an_older_cursor_gets_a_prompts_notes_with_its_next_tool_result(box, cursor):
    assert cursor.send("beforeSubmitPrompt", prompt=QUESTION, cursor_version="2.4.7") is None
    vault = Vault(box.vault)
    session = list_sessions(vault)[0].id
    assert read_shown(vault, session) == []
    assert LESSON in cursor.context("postToolUse-mcp")
    assert cursor.send("postToolUse-mcp", tool_use_id="again") is None
    assert [(shown.occasion, shown.notes) for shown in read_shown(vault, session)] == [
        ("prompt", ("knowledge/lesson.md",))
    ]


def test_another_project_gets_none_of_it(box, claude):
    other = box.project("other", {"app.py": ""})
    assert RULE not in claude.context("SessionStart-startup", cwd=str(other))
    assert claude.send("UserPromptSubmit", cwd=str(other), prompt=QUESTION) is None
    assert claude.send("PostToolUse-Read", cwd=str(other), tool_input={"file_path": str(other / "app.py")}) is None
