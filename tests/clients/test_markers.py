import pytest

from tyl.clients.markers import shell_author

CLAUDE = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "a"}
CODEX = {"CODEX_THREAD_ID": "subagent", "CODEX_SESSION_ID": "b"}


@pytest.mark.parametrize(
    ("variables", "author"),
    [
        ({"CODEX_HOME": "/x", "CLAUDE_CONFIG_DIR": "/y", "CURSOR_TRACE_ID": "z"}, ("user", "", "")),
        (CLAUDE, ("agent", "claude-code", "a")),
        (CLAUDE | CODEX, ("agent", "codex", "b")),
        ({"CURSOR_AGENT": "1"}, ("agent", "cursor", "")),
    ],
)
def test_only_a_clients_marker_makes_a_shell_an_agents(machine, variables, author):
    machine.env.update(variables)
    assert shell_author()[:3] == author
