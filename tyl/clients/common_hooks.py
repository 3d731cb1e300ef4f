"""The hook format that Claude Code defined, which the other clients follow or are translated into."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
lazy import mmap
lazy from datetime import datetime

from tyl.sessions.payloads import Hook, Payload, is_path, patch_event, planned_call, planned_patch, tool_event
from tyl.vault.events import OWN_TOOLS, SHELL, Event, EventKind

TYL_TOOLS = ("recall", "show", "remember", "forget", "wander", "health", "reindex", "checkpoint", "code", "memos")
RECENT_PROMPTS = 20  # in a client's history, where other windows and queued prompts may have come after this one


def plain_tool(payload: Payload, folder: Path) -> Event:
    tool, failed = payload.text("tool_name"), payload.text("hook_event_name") == "PostToolUseFailure"
    if tool == "apply_patch" and not failed:
        return patch_event(payload.text("tool_input", "command"), folder)
    result = payload.get("error" if failed else "tool_response")
    return tool_event(payload, SHELL if tool == "PowerShell" else tool, result, folder, failed=failed)


def read_hook(payload: Payload, read_tool: Callable[[Payload, Path], Event] = plain_tool) -> Hook | None:
    if not payload.text("session_id") or not is_path(payload.text("cwd")):
        return None
    folder = Path(payload.text("cwd"))
    subagent = payload.text("agent_id")
    match payload.text("hook_event_name"):
        case "SessionStart":
            event = Event(EventKind.START, payload.text("source"))
        case "SubagentStart":
            event, subagent = Event(EventKind.START), subagent or "subagent"
        case "UserPromptSubmit":
            event = Event(EventKind.PROMPT, payload.text("prompt"))
        case "PreToolUse" | "PostToolUse" | "PostToolUseFailure":
            event = read_tool(payload, folder)
        case "Stop":
            event = Event(EventKind.STOP, payload.text("last_assistant_message"))
        case "PreCompact":
            event = Event(EventKind.COMPACTION, payload.text("trigger"))
        case "SessionEnd":
            event = Event(EventKind.END, payload.text("reason"))
        case _:
            return None
    hook = Hook(payload.text("session_id"), folder, event._replace(subagent=subagent), payload.text("model"))
    if payload.text("hook_event_name") == "PreToolUse":
        is_patch, patch = event.tool == "apply_patch", payload.text("tool_input", "command")
        hook = hook._replace(call=planned_patch(patch, folder) if is_patch else planned_call(payload, event))
    return hook._replace(transcript=payload.text("transcript_path") if is_path(payload.text("transcript_path")) else "")


def read_translated(payload: Payload, *, scripted: bool, **fields: object) -> Hook | None:
    """Another client's payload, with `fields` in place of its own. tyl does not follow such a client's transcript."""
    given = payload.get()
    hook = read_hook(Payload((given if isinstance(given, dict) else {}) | fields))
    return hook and hook._replace(event=hook.event._replace(scripted=scripted), transcript="")


def tool_name(name: str, known: Mapping[str, str], *, own: str) -> str:
    """`own` is what the client puts before the names of tyl's tools."""
    return f"{OWN_TOOLS}{name.removeprefix(own)}" if name.startswith(own) else known.get(name, name)


def renamed(arguments: object, names: Mapping[str, str]) -> dict[str, object]:
    return {names.get(key, key): value for key, value in arguments.items()} if isinstance(arguments, dict) else {}


def last_record(file: Path, marker: str) -> Payload:
    """The last line that holds `marker` in a client's own record of a session."""
    try:
        with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as lines:
            if (found := lines.rfind(marker.encode())) < 0:
                return Payload(None)
            lines.seek(lines.rfind(b"\n", 0, found) + 1)
            return Payload(json.loads(lines.readline()))
    except OSError, ValueError, RecursionError:
        return Payload(None)


def time_of(record: Payload) -> float:
    """0 if it has none."""
    try:
        return datetime.fromisoformat(stamp).timestamp() if (stamp := record.text("timestamp")) else 0
    except ValueError:
        return 0


def with_news(context: str, greeting: str) -> str:
    """Where a hook cannot speak to the user, news beyond the count of notes goes by way of the agent."""
    news = greeting.partition(" · ")[2]
    return f"{context}\nPass this on to the user, from tyl: {news}".lstrip() if news else context


def answer(payload: Payload, context: str, greeting: str) -> dict[str, object]:
    """No other key may be added: Codex drops an answer that has one it does not know."""
    added = {"hookEventName": payload.text("hook_event_name"), "additionalContext": context}
    return {**({"hookSpecificOutput": added} if context else {}), **({"systemMessage": greeting} if greeting else {})}


def refuse(payload: Payload, reason: str) -> dict[str, object]:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": payload.text("hook_event_name"), **decision}}
