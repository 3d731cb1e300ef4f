"""Cursor: where its settings are, and what its hooks send."""

import json
import os
import re
from pathlib import Path

from tyl.clients import common_hooks
from tyl.sessions.payloads import Hook, Payload, is_path, planned_call, tool_event
from tyl.vault.events import OWN_TOOLS, SHELL, Event, EventKind
lazy from tyl.clients import entries as kinds

NAME = "cursor"
TITLE = "Cursor"
PROGRAMS: tuple[str, ...] = ("cursor", "cursor-agent")
# Not through permissions.json: an allowlist there would replace the one that the user keeps in Cursor's settings.
NEXT_STEP = "Restart Cursor, and add tyl's tools to its allowlist when it first asks."

_EVENTS = (
    "sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure", "afterAgentResponse",
    "preCompact", "sessionEnd",
)  # fmt: skip
_WAITS = {"preToolUse": "Shell|Write|Edit|Delete"}
_TAKE_CONTEXT = ("sessionStart", "postToolUse")
_TAKE_CONTEXT_LATELY = ("beforeSubmitPrompt", "postToolUseFailure")
_LATE_EDITOR, _LATE_COMMAND_LINE = (3, 20), (2026, 7, 23)  # the first versions in which that has been seen
_TELL_EVENTS_APART = ("generation_id", "tool_use_id", "context_tokens", "duration_ms")


def folder() -> Path:
    return Path.home() / ".cursor"


def entries(program: Path) -> list[kinds.Entry]:
    hooks = folder() / "hooks.json"
    # Cursor starts a user's servers outside the project.
    project = {"TYL_PROJECT_DIR": "${workspaceFolder}"}
    return [
        kinds.Default(hooks, "version", 1),
        *kinds.hooks(hooks, _EVENTS, program, grouped=False, powershell=True, only=_WAITS),
        kinds.server(folder() / "mcp.json", "mcpServers", program, env=project),
        *kinds.skills(folder()),
    ]


def recognises(payload: Payload) -> bool:
    return bool(payload.text("cursor_version") or payload.text("conversation_id"))


def read_hook(payload: Payload) -> Hook | None:
    session, folder = payload.text("conversation_id") or payload.text("session_id"), _workspace(payload)
    name = _event_name(payload)
    match name:
        case "sessionStart":
            event = Event(EventKind.START, "startup")
        case "beforeSubmitPrompt":
            event = Event(EventKind.PROMPT, payload.text("prompt"))
        case "preToolUse" | "postToolUse" | "postToolUseFailure":
            event = _read_tool(payload, _path(payload.text("cwd")) or folder)
        case "afterAgentResponse":
            event = Event(EventKind.STOP, payload.text("text"))
        case "preCompact":
            event = Event(EventKind.COMPACTION, payload.text("trigger"))
        case "sessionEnd":
            event = Event(EventKind.END, payload.text("reason"))
        case _:
            return None
    # Cursor may run the hooks in Claude Code's settings beside its own, and so deliver each event twice.
    key = repr((name, event, [payload.get(field) for field in _TELL_EVENTS_APART]))
    hook = Hook(session, folder, event, payload.text("model"), can_answer=_takes_context(payload, name), key=key)
    if name == "preToolUse":
        hook = hook._replace(call=planned_call(payload, event))
    return hook._replace(seconds=payload.seconds("duration")) if session else None


def answer(payload: Payload, context: str, greeting: str) -> dict[str, object]:
    context = common_hooks.with_news(context, greeting)
    goes_on = {"continue": True} if _event_name(payload) == "beforeSubmitPrompt" else {}
    return {**goes_on, "additional_context": context} if context else {}


def refuse(payload: Payload, reason: str) -> dict[str, object]:
    return {"permission": "deny", "agent_message": reason, "user_message": reason}


def _takes_context(payload: Payload, name: str) -> bool:
    """An older version would drop the notes in silence, so they are held for the next hook that it listens to."""
    version = tuple(map(int, re.findall(r"\d{1,9}", payload.text("cursor_version"))[:3]))
    is_command_line = version >= (2000,)  # its versions are dates
    is_late = version >= (_LATE_COMMAND_LINE if is_command_line else _LATE_EDITOR)
    return name in _TAKE_CONTEXT or (is_late and name in _TAKE_CONTEXT_LATELY)


def _event_name(payload: Payload) -> str:
    name = payload.text("hook_event_name")
    return "beforeSubmitPrompt" if name == "UserPromptSubmit" else name[:1].lower() + name[1:]


def _read_tool(payload: Payload, folder: Path) -> Event:
    tool = payload.text("tool_name")
    if tool.startswith("MCP:") and tool[4:] in common_hooks.TYL_TOOLS:  # it leaves out the server
        tool = f"{OWN_TOOLS}{tool[4:]}"
    tool = SHELL if tool == "Shell" else tool
    if _event_name(payload) == "postToolUseFailure":
        return tool_event(payload, tool, payload.text("error_message"), folder, failed=True)
    try:
        result = json.loads(payload.text("tool_output"))
    except ValueError, RecursionError:
        result = payload.get("tool_output")
    return tool_event(payload, tool, result, folder, failed=bool(Payload(result).get("exitCode")))


def _workspace(payload: Payload) -> Path:
    """Hooks run in `~/.cursor`. A session belongs to the first folder of its window, or to no project."""
    roots = payload.get("workspace_roots")
    return _path(roots[0] if isinstance(roots, list) and roots else None) or Path.home()


def _path(name: object) -> Path | None:
    if not isinstance(name, str) or not is_path(name):
        return None
    if os.name == "nt" and re.match("/.:", name):  # /c:/work is c:/work
        return Path(name[1:])
    return Path(name)
