"""Claude Code: where its settings are, and what its hooks send."""

import os
import sys
from functools import partial
from pathlib import Path

from tyl.clients import common_hooks
from tyl.sessions.payloads import Hook, Payload
from tyl.vault.events import Event, EventKind
lazy from tyl.clients import entries as kinds
lazy from tyl.host.client_folders import claude_folder, claude_state_file
lazy from tyl.sessions.transcripts.claude_transcript import answers, prompts

NAME = "claude-code"
TITLE = "Claude Code"
PROGRAMS: tuple[str, ...] = ("claude",)
NEXT_STEP = "Start a new Claude Code session."

_EVENTS = (
    "SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop",
    "PreCompact", "SessionEnd",
)  # fmt: skip
# The agent waits for a hook before the calls that run or touch something, and after those whose result
# is news for the user or the user's own words. An edit of markdown may be of a note, and have to be taken back.
_BEFORE = "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit"
_AFTER = "MultiEdit|AskUserQuestion|mcp__tyl__.*"
_EDITS, _MARKDOWN = ("Edit", "Write"), ".md"
_WAITS = {"PreToolUse": _BEFORE, "PostToolUse": f"^({_AFTER})$"}
_WAITS_IF = {"PostToolUse": {tool: f"{tool}(*{_MARKDOWN})" for tool in _EDITS}}
_IN_BACKGROUND = {"PostToolUse": f"^(?!({_AFTER})$)"}
_FORGET = "mcp__tyl__forget"  # `ask` wins over `allow`

answer = common_hooks.answer
refuse = common_hooks.refuse


def folder() -> Path:
    return claude_folder()


def entries(program: Path) -> list[kinds.Entry]:
    settings = folder() / "settings.json"
    servers = claude_state_file()
    return [
        *kinds.hooks(
            settings,
            _EVENTS,
            program,
            grouped=True,
            powershell=False,
            says_if_gone=True,
            only=_WAITS,
            only_if=_WAITS_IF,
            background=_IN_BACKGROUND,
            shell_free=sys.platform == "win32",  # its shell there is Git Bash or PowerShell, whichever it finds
        ),
        kinds.Items(settings, ("permissions", "allow"), ["mcp__tyl"], "mcp__tyl".__eq__, "approval of tyl's tools"),
        kinds.Items(settings, ("permissions", "ask"), [_FORGET], _FORGET.__eq__, "approval of tyl's tools"),
        kinds.server(servers, "mcpServers", program, type="stdio"),
        *kinds.skills(folder()),
    ]


def recognises(payload: Payload) -> bool:
    """VS Code, Copilot CLI and others run hooks from Claude Code's settings. Unlike it, they send a `timestamp`."""
    return bool(payload.text("hook_event_name")) and payload.get("timestamp") is None


def read_hook(payload: Payload) -> Hook | None:
    if (hook := common_hooks.read_hook(payload)) is None:
        return None
    event, replies = hook.event, list[Event]()
    if event.kind is EventKind.PROMPT:
        first, *replies = prompts(event.text)
        event = event._replace(text=first.text, scripted=first.scripted)
    elif event.kind is EventKind.TOOL and event.tool == "AskUserQuestion":
        replies = list(answers(Payload(payload.get("tool_response"))))
        event = event._replace(text="\n".join(dict.fromkeys(reply.output for reply in replies)), output="")
    if _is_unattended():
        event = event._replace(scripted=event.kind in (EventKind.START, EventKind.PROMPT))
        replies = [reply._replace(scripted=True) for reply in replies]
    process = os.environ.get("CLAUDE_PID", "")
    return hook._replace(
        event=event,
        replies=tuple(replies),
        started_in=os.environ.get("CLAUDE_PROJECT_DIR", ""),
        original=payload.text("tool_response", "originalFile") or None,
        window=int(process) if process.isdecimal() else 0,
        batch=partial(_batch, hook, payload.text("tool_use_id")),
        alone=True,
        seconds=payload.seconds("duration_ms"),
        awaited=event.tool in _EDITS and payload.text("tool_input", "file_path").endswith(_MARKDOWN),
    )


def _batch(hook: Hook, call: str) -> str:
    """The id of the model's message that holds the call."""
    if not hook.transcript or not call:
        return ""
    main, subagent = Path(hook.transcript), hook.event.subagent
    own = (file for file in main.with_suffix("").glob("subagents/**/*.jsonl") if file.stem == f"agent-{subagent}")
    return common_hooks.last_record(next(own, main), f'"id":"{call}"').text("message", "id")


def _is_unattended() -> bool:
    if attended := os.environ.get("CLAUDE_CODE_SESSION_ATTENDED"):
        return attended == "0"
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
