"""Tell an agent's shell from the user's, by the variables that each client sets in it."""

import os

from tyl.vault.notes.note import Source
from tyl.vault.vault import USER, Author

# The client, its marker, and where it names its session. An agent inherits the markers of whatever started it, and
# Claude Code is the one that usually starts the others, so it comes last.
_MARKERS = (
    ("codex", "CODEX_THREAD_ID", "CODEX_SESSION_ID"),
    ("cursor", "CURSOR_AGENT", "CURSOR_CONVERSATION_ID"),
    ("gemini", "GEMINI_CLI", "GEMINI_SESSION_ID"),
    ("copilot", "COPILOT_AGENT_SESSION_ID", "COPILOT_AGENT_SESSION_ID"),
    ("opencode", "OPENCODE_SESSION_ID", "OPENCODE_SESSION_ID"),
    ("claude-code", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"),
    ("claude-code", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ID"),
)
# An editor sets these in the user's own terminal too. Neither client gives its agent's commands a terminal.
_WITHOUT_TERMINAL = (("opencode", "OPENCODE"), ("claude-code", "CLAUDECODE"))
_ANY_AGENT = "AI_AGENT"  # a convention by which others, such as VS Code's agent, name themselves


def shell_author() -> Author:
    for client, marker, session in _MARKERS:
        if os.environ.get(marker):
            return Author(Source.AGENT, client, os.environ.get(session, ""))
    if name := os.environ.get(_ANY_AGENT):
        return Author(Source.AGENT, name)
    for client, marker in _WITHOUT_TERMINAL:
        if os.environ.get(marker) and not any(map(os.isatty, (0, 1, 2))):
            return Author(Source.AGENT, client)
    return USER
