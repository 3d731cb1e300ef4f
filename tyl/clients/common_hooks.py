"""The hook format that Claude Code defined and Codex follows."""

from collections.abc import Callable
from pathlib import Path

from tyl.sessions.payloads import Hook, Payload, is_path, planned_call
from tyl.vault.events import Event, EventKind


def read_hook(payload: Payload, read_tool: Callable[[Payload, Path], Event]) -> Hook | None:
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
        hook = hook._replace(call=planned_call(payload, event))
    return hook._replace(transcript=payload.text("transcript_path") if is_path(payload.text("transcript_path")) else "")


def answer(payload: Payload, context: str, greeting: str) -> dict[str, object]:
    """No other key may be added: Codex drops an answer that has one it does not know."""
    added = {"hookEventName": payload.text("hook_event_name"), "additionalContext": context}
    return {**({"hookSpecificOutput": added} if context else {}), **({"systemMessage": greeting} if greeting else {})}


def refuse(payload: Payload, reason: str) -> dict[str, object]:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": payload.text("hook_event_name"), **decision}}
