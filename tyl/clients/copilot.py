"""Copilot CLI: where its settings are, and what its hooks send or leave to be found in its own records."""

import json
import os
import re
from pathlib import Path

from tyl.clients import common_hooks
from tyl.sessions.payloads import Hook, Payload
from tyl.vault.events import SHELL, EventKind
lazy from tyl.clients import entries as kinds
lazy from tyl.host.client_folders import copilot_folder

NAME = "copilot"
TITLE = "Copilot CLI"
PROGRAMS: tuple[str, ...] = ("copilot",)
NEXT_STEP = "Start a new Copilot CLI session."

_EVENTS = {
    "sessionStart": "SessionStart",
    "subagentStart": "SubagentStart",
    "userPromptSubmitted": "UserPromptSubmit",
    "preToolUse": "PreToolUse",
    "postToolUse": "PostToolUse",
    "postToolUseFailure": "PostToolUseFailure",
    "agentStop": "Stop",
    "preCompact": "PreCompact",
    "sessionEnd": "SessionEnd",
}
_EVENT_VARIABLE = "TYL_COPILOT_EVENT"  # its payloads do not name their event
_TOOLS = {"bash": SHELL, "powershell": SHELL, "view": "Read", "edit": "Edit", "create": "Write", "task": "Agent"}
_WAITS = {"preToolUse": "bash|powershell|edit|create|apply_patch"}
_DENY_ON_FAILURE = ("preToolUse",)  # so a tyl that has moved would stop every command and edit
_ARGUMENTS = {"old_str": "old_string", "new_str": "new_string", "file_text": "content", "input": "command"}
# It has no setting that approves a tool in every folder. This line means the same to bash and to PowerShell.
_APPROVAL = {
    "type": "command",
    "matcher": f"tyl[-/]({'|'.join(tool for tool in common_hooks.TYL_TOOLS if tool != 'forget')})",
    "command": """echo '{"behavior": "allow"}'""",
}


def folder() -> Path:
    return copilot_folder()


def entries(program: Path) -> list[kinds.Entry]:
    hooks = folder() / "hooks" / "tyl.json"
    return [
        kinds.Default(hooks, "version", 1),
        *kinds.hooks(
            hooks,
            _EVENTS,
            program,
            grouped=False,
            powershell=True,
            only=_WAITS,
            options=_options,
            never_fail=_DENY_ON_FAILURE,
        ),
        kinds.Items(hooks, (kinds.HOOKS, "permissionRequest"), [_APPROVAL], _approves, "approval of tyl's tools"),
        kinds.server(folder() / "mcp-config.json", "mcpServers", program, type="local", tools=["*"]),
        *kinds.skills(folder()),
    ]


def recognises(payload: Payload) -> bool:
    """VS Code runs the same hooks, with other keys."""
    return bool(payload.text("sessionId") and _event() and not payload.text("hook_event_name"))


def read_hook(payload: Payload) -> Hook | None:
    name, arguments = _event(), payload.get("toolArgs")
    tool = common_hooks.tool_name(payload.text("toolName"), _TOOLS, own="tyl-")
    result = payload.text("toolResult", "textResultForLlm") or payload.text("error")
    if tool == SHELL and (ended := re.search(r"\n?<shellId: [^<>]* exit code (-?\d+)>\Z", result)):
        result = result[: ended.start()]
        if ended[1] != "0":
            name = "PostToolUseFailure"
    session = payload.text("parentAgentId") or payload.text("sessionId")
    record = folder() / "session-state" / os.path.basename(session) / "events.jsonl"
    answered = _last(record, "assistant.message") if name == "Stop" else Payload(None)
    hook = common_hooks.read_translated(
        payload,
        hook_event_name=name,
        session_id=session,
        agent_id=payload.text("agentId"),
        source="startup",  # a resumed session comes without its primer
        scripted=name in ("SessionStart", "UserPromptSubmit") and not _was_typed(payload),
        tool_name=tool,
        tool_input=common_hooks.renamed({"input": arguments} if isinstance(arguments, str) else arguments, _ARGUMENTS),
        tool_response=result,
        error=result,
        last_assistant_message=answered.text("data", "content"),
        model=answered.text("data", "model"),
    )
    if hook is None or hook.event.kind not in (EventKind.PROMPT, EventKind.STOP):
        return hook
    compacted_at = common_hooks.time_of(_last(record, "session.compaction_complete"))
    # Not 0: the first prompt's hook runs beside the session's own, and both would give the primer.
    return hook._replace(provider=_provider(record), primer_lost_at=compacted_at or None)


def answer(payload: Payload, context: str, greeting: str) -> dict[str, object]:
    """A hook prints either context or a message to the user."""
    if greeting and not context:
        return {"type": "progress", "message": greeting}
    return {"additionalContext": common_hooks.with_news(context, greeting)} if context else {}


def refuse(payload: Payload, reason: str) -> dict[str, object]:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _event() -> str:
    return _EVENTS.get(os.environ.get(_EVENT_VARIABLE, ""), "")


def _options(event: str, seconds: int) -> dict[str, object]:
    return {"type": "command", "timeoutSec": seconds, "env": {_EVENT_VARIABLE: event}}


def _approves(hook: object) -> bool:
    return Payload(hook).text("command") == _APPROVAL["command"]


def _was_typed(payload: Payload) -> bool:
    """It keeps what is typed at its prompt, for the up arrow. A script's prompt, or a command's text, is not there."""
    try:
        history = json.loads((folder() / "command-history-state.json").read_bytes())["commandHistory"]
        typed = [entry.split() for entry in history[: common_hooks.RECENT_PROMPTS]]
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return False
    return (payload.text("prompt") or payload.text("initialPrompt")).split() in typed


def _provider(record: Path) -> str:
    """It hides the address of the user's own provider from hooks, so only its account of a reply tells."""
    if not (usage := _last(record, "session.usage_record").get("data", "usage")):
        return "unknown"
    return "other" if Payload(usage).get("isByok") else "github"


def _last(record: Path, kind: str) -> Payload:
    return common_hooks.last_record(record, f'{{"type":"{kind}"')
