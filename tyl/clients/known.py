"""The clients that tyl knows, and when each last ran its hooks."""

from pathlib import Path

from tyl.clients import claude_code, codex, copilot, cursor, gemini, opencode
from tyl.host.files import cache_folder
lazy from tyl.clients.client import Client

# The others' payloads imitate Claude Code's, so it is asked last.
CLIENTS: tuple[Client, ...] = (opencode, copilot, gemini, cursor, codex, claude_code)


def fired_file(client: str) -> Path:
    """Touched by each session start and prompt, whichever vault it goes to."""
    return cache_folder() / "hooks-fired" / client
