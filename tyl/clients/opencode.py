"""OpenCode: the plugin that stands in for hooks, and what that sends."""

import os
from pathlib import Path

from tyl.clients import common_hooks
from tyl.sessions.payloads import Hook, Payload
from tyl.vault.events import SHELL
lazy from tyl.clients import entries as kinds

NAME = "opencode"
TITLE = "OpenCode"
PROGRAMS: tuple[str, ...] = ("opencode",)
NEXT_STEP = "Restart OpenCode."

_TOOLS = {"bash": SHELL, "read": "Read", "edit": "Edit", "write": "Write", "task": "Agent"}
_ARGUMENTS = {"filePath": "file_path", "oldString": "old_string", "newString": "new_string", "patchText": "command"}

answer = common_hooks.answer
refuse = common_hooks.refuse


def folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser().absolute() / "opencode"


def entries(program: Path) -> list[kinds.Entry]:
    """The plugin adds the server too, since OpenCode's settings have comments, and it rewrites them itself."""
    source = Path(__file__).with_suffix(".js")
    return [kinds.plugin(folder() / "plugins" / "tyl.js", source, program), *kinds.skills(folder())]


def recognises(payload: Payload) -> bool:
    return payload.text("client") == NAME


def read_hook(payload: Payload) -> Hook | None:
    hook = common_hooks.read_translated(
        payload,
        tool_name=common_hooks.tool_name(payload.text("tool_name"), _TOOLS, own="tyl_"),
        tool_input=common_hooks.renamed(payload.get("tool_input"), _ARGUMENTS),
        error=payload.get("tool_response"),
        scripted=payload.get("scripted") is True,
    )
    return hook and hook._replace(provider=hook.model)
