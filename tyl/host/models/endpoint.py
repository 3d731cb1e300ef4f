"""Tell apart the vendors and accounts that one client can be pointed at."""

import os
import zlib

_VARIABLES = {
    "claude-code": (
        "ANTHROPIC_BASE_URL", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
        "CLAUDE_CONFIG_DIR",
    ),
    "codex": ("OPENAI_BASE_URL", "CODEX_HOME"),
    "gemini": (
        "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_CLOUD_PROJECT",
        "GEMINI_CLI_HOME",
    ),
    # It hides its provider's address from hooks. A session with another provider is told apart by its own record.
    "copilot": ("COPILOT_HOME", "COPILOT_GH_HOST", "GH_HOST"),
    "opencode": ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
}  # fmt: skip


def endpoint(client: str, vendor: str) -> str:
    """A mark for where `client` sends its requests from this process's environment. `vendor` is Codex's provider."""
    values = (_host(os.environ.get(name, "")) for name in _VARIABLES.get(client, ()))
    return f"{zlib.crc32(ascii([vendor, *values]).encode()):08x}"


def _host(value: str) -> str:
    """A local proxy may get a new port at each start."""
    _, is_address, rest = value.partition("://")
    return rest.partition("/")[0].rpartition("@")[2].partition(":")[0] if is_address else value
