"""Tell an agent's shell from the user's, by the variables that each client sets in it."""

import os

from tyl.vault.notes.note import Source
from tyl.vault.vault import USER, Author

# The client, its marker, and where it names its session. An agent inherits the markers of whatever started it, and
# Claude Code is the one that usually starts the others, so it comes last.
_MARKERS = (
    ("codex", "CODEX_THREAD_ID", "CODEX_SESSION_ID"),
    ("cursor", "CURSOR_AGENT", "CURSOR_CONVERSATION_ID"),
    ("claude-code", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
)


def shell_author() -> Author:
    for client, marker, session in _MARKERS:
        if os.environ.get(marker):
            return Author(Source.AGENT, client, os.environ.get(session, ""))
    return USER
