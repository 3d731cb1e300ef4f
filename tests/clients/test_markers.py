import os
import subprocess
import sys

import pytest

from tyl.clients.markers import shell_author

CLAUDE = {"CLAUDECODE": "1", "CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDE_CODE_SESSION_ID": "a"}
CODEX = {"CODEX_THREAD_ID": "subagent", "CODEX_SESSION_ID": "b"}


@pytest.mark.parametrize(
    ("variables", "author"),
    [
        ({"CODEX_HOME": "/x", "CLAUDE_CONFIG_DIR": "/y", "CURSOR_TRACE_ID": "z"}, ("user", "", "")),
        ({"GEMINI_CLI_IDE_SERVER_PORT": "1", "COPILOT_HOME": "/x", "OPENCODE_CONFIG": "/y"}, ("user", "", "")),
        (CLAUDE, ("agent", "claude-code", "a")),
        (CLAUDE | CODEX, ("agent", "codex", "b")),
        ({"CURSOR_AGENT": "1"}, ("agent", "cursor", "")),
        ({"CLAUDECODE": "1", "GEMINI_CLI": "1"}, ("agent", "gemini", "")),
        ({"COPILOT_CLI": "1", "COPILOT_AGENT_SESSION_ID": "c"}, ("agent", "copilot", "c")),
        ({"OPENCODE": "1", "OPENCODE_SESSION_ID": "d"}, ("agent", "opencode", "d")),
        ({"CLAUDECODE": "1", "AI_AGENT": "goose"}, ("agent", "goose", "")),
    ],
)
def test_only_a_clients_marker_makes_a_shell_an_agents(machine, variables, author):
    machine.env.update(variables)
    assert shell_author()[:3] == author


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("variables", "in_terminal", "source"),
    [({"CLAUDECODE": "1"}, True, "user"), ({"CLAUDECODE": "1"}, False, "agent"), (CLAUDE, True, "agent")],
    ids=["an editor's terminal", "an old Claude Code", "an agent that was given a terminal"],
)
def test_a_person_in_an_editors_terminal_is_the_user(box, variables, in_terminal, source):
    keyboard, terminal = os.openpty()
    with open(keyboard), open(terminal):
        stdin = terminal if in_terminal else subprocess.DEVNULL
        command = ["tyl", "remember", "Use tabs", "--json"]
        subprocess.run(command, stdin=stdin, capture_output=True, cwd=box.home, env=box.env | variables, check=True)
    assert f"Tyl-Source: {source}" in box.git("log", "-1", "--format=%B")
