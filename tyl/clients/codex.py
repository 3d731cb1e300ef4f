"""Codex: where its settings are, and what its hooks send or leave to be found in its transcript."""

import json
import os
from functools import partial
from pathlib import Path

from tyl.clients import common_hooks
from tyl.sessions.payloads import Hook, Payload, is_path, patch_event, tool_event
from tyl.vault.events import SHELL, Event, EventKind
lazy from tyl.clients import entries as kinds
lazy from tyl.host.client_folders import codex_folder
lazy from tyl.sessions.transcripts.codex_transcript import is_scripted, prompts

NAME = "codex"
TITLE = "Codex"
PROGRAMS: tuple[str, ...] = ("codex",)
NEXT_STEP = "Start Codex, type /hooks and trust tyl's hooks; until then Codex skips them."

# The hook after a call does not run in the background, since it is the only one that can answer a failed command.
_EVENTS = (
    "SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "PreCompact",
    "SessionEnd",
)  # fmt: skip
_WAITS = {"PreToolUse": "^(Bash|apply_patch)$"}
_PASSED_TO_SERVER = ("TYL_VAULT", "TYL_MODEL", "TYL_LLM", "TYL_OFF", "HF_HOME")  # Codex withholds what is not named
_TRANSCRIPT_WINDOW = 1 << 19  # bytes

answer = common_hooks.answer
refuse = common_hooks.refuse


def folder() -> Path:
    return codex_folder()


def entries(program: Path) -> list[kinds.Entry]:
    # The server runs outside the sandbox, so an agent can save through it where its shell may not write.
    options = {
        "default_tools_approval_mode": "approve",
        "env_vars": list(_PASSED_TO_SERVER),
        "tools": {"forget": {"approval_mode": "prompt"}},
    }
    return [
        *kinds.hooks(folder() / "hooks.json", _EVENTS, program, grouped=True, powershell=True, only=_WAITS),
        kinds.server(folder() / "config.toml", "mcp_servers", program, **options),
        *kinds.skills(folder()),
    ]


def recognises(payload: Payload) -> bool:
    """Events outside a turn have no `turn_id`. An ephemeral run has no transcript, which Claude Code always names."""
    transcript = os.path.basename(payload.text("transcript_path"))
    is_ephemeral = payload.is_null("transcript_path") and payload.get("timestamp") is None
    return bool(payload.text("turn_id")) or transcript.startswith("rollout-") or is_ephemeral


def read_hook(payload: Payload) -> Hook | None:
    if payload.text("hook_event_name") == "SubagentStart" and b"<tyl-notes" in _transcript(payload):
        return None  # it has inherited the primer
    hook = common_hooks.read_hook(payload, _read_tool)
    if hook and hook.event.tool and hook.transcript:
        # A command's `cwd` is its own `workdir`, which may lie in any other checkout.
        own = common_hooks.last_record(Path(hook.transcript), '"type":"turn_context"').text("payload", "cwd")
        started_in = own if is_path(own) and Path(own) != hook.folder else ""
        return hook._replace(started_in=started_in, batch=partial(_batch, payload))
    if hook is None or hook.event.kind not in (EventKind.START, EventKind.PROMPT):
        return hook
    header = _header(payload)
    events = prompts(hook.event.text) if hook.event.kind is EventKind.PROMPT else [hook.event]
    scripted = is_scripted(header) or payload.is_null("transcript_path")
    event, *replies = (
        each._replace(scripted=each.scripted or scripted, subagent=hook.event.subagent) for each in events
    )
    return hook._replace(event=event, replies=tuple(replies), provider=header.text("model_provider"))


def _read_tool(payload: Payload, folder: Path) -> Event:
    tool = payload.text("tool_name")
    if tool == "apply_patch":
        return patch_event(payload.text("tool_input", "command"), folder)
    failed = _command_failed(payload) if tool == SHELL else payload.get("tool_response", "isError") is True
    return tool_event(payload, tool, payload.get("tool_response"), folder, failed=failed)


def _batch(payload: Payload) -> str:
    """Codex records the results of calls only once all that were sent with them are over."""
    transcript = Path(payload.text("transcript_path"))
    last = common_hooks.last_record(transcript, '_call_output","').text("payload", "call_id")
    return f"{payload.text('turn_id')} {last}" if transcript.is_file() else ""


def _command_failed(payload: Payload) -> bool:
    """The payload has no exit code. Quotes within the transcript's texts are escaped, so these are its own keys."""
    if payload.text("hook_event_name") == "PreToolUse":
        return False
    marker = f'"type":"CommandExecution","id":{json.dumps(payload.text("tool_use_id"))}'.encode()
    line = _transcript(payload, from_end=True).partition(marker)[2].partition(b"\n")[0]
    return b'"status":"failed"' in line


def _header(payload: Payload) -> Payload:
    """The transcript's first line, which says how the session was started."""
    try:
        return Payload(Payload(json.loads(_transcript(payload).partition(b"\n")[0])).get("payload"))
    except ValueError:
        return Payload(None)


def _transcript(payload: Payload, *, from_end: bool = False) -> bytes:
    try:
        with open(payload.text("transcript_path"), "rb") as file:
            if from_end:
                file.seek(max(os.fstat(file.fileno()).st_size - _TRANSCRIPT_WINDOW, 0))
            return file.read(_TRANSCRIPT_WINDOW)
    except OSError, ValueError:
        return b""
