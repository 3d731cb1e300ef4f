"""Gemini CLI: the extension that connects it, and what its hooks send."""

import json
import os
import re
import sys
from pathlib import Path
lazy import termios

from tyl.clients import common_hooks
from tyl.sessions.payloads import Hook, Payload
from tyl.vault.events import SHELL
lazy from tyl.clients import entries as kinds
lazy from tyl.host.client_folders import gemini_folder

NAME = "gemini"
TITLE = "Gemini CLI"
PROGRAMS: tuple[str, ...] = ("gemini",)
NEXT_STEP = "Start a new Gemini CLI session."

# Not PreCompress, which comes before every request, whether anything is compressed or not.
_EVENTS = {
    "SessionStart": "SessionStart",
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "AfterAgent": "Stop",
    "SessionEnd": "SessionEnd",
}
_TOOLS = {
    "run_shell_command": SHELL, "read_file": "Read", "read_many_files": "Read", "replace": "Edit",
    "write_file": "Write", "invoke_agent": "Agent",
}  # fmt: skip
_WAITS = {"BeforeTool": "^(run_shell_command|replace|write_file)$"}
_APPROVAL = """\
# Written by `tyl install`. The agent may use tyl's tools, but you are asked before it forgets a note.
[[rule]]
mcpName = "tyl"
toolName = "*"
decision = "allow"
priority = 1

[[rule]]
mcpName = "tyl"
toolName = "forget"
decision = "ask_user"
priority = 2
"""
_ATTACHED = "\n--- Content from referenced files ---"
_SUMMARY, _DROPPED_TURN = "</state_snapshot>", '"content":[{"text":"<hook_context>'  # in its transcript

answer = common_hooks.answer


def folder() -> Path:
    return gemini_folder()


def entries(program: Path) -> list[kinds.Entry]:
    """An extension leaves the user's settings alone, which may have comments. It may not approve its own tools."""
    extension = folder() / "extensions" / "tyl"
    manifest = {
        "name": "tyl",
        "version": "1.0.0",
        "description": f"Long-term memory. {kinds.MARK}",
        "mcpServers": {"tyl": {"command": str(program), "args": ["mcp"], "cwd": "${workspacePath}"}},
    }
    hooks = extension / "hooks" / "hooks.json"
    return [
        *kinds.hooks(hooks, _EVENTS, program, grouped=True, powershell=True, only=_WAITS, options=_options),
        kinds.OwnFile(extension / "gemini-extension.json", json.dumps(manifest, indent=2) + "\n", "MCP server"),
        kinds.OwnFile(folder() / "policies" / "tyl.toml", _APPROVAL, "approval of tyl's tools"),
        *kinds.skills(extension),
    ]


def recognises(payload: Payload) -> bool:
    """Its forks send the same, but name the session in a variable of their own."""
    return payload.text("session_id") == os.environ.get("GEMINI_SESSION_ID")


def read_hook(payload: Payload) -> Hook | None:
    name = _EVENTS.get(payload.text("hook_event_name"), "")
    tool = common_hooks.tool_name(payload.text("tool_name"), _TOOLS, own="mcp_tyl_")
    response = Payload(payload.get("tool_response"))
    result, failed = response.get("llmContent"), bool(response.get("error"))
    if tool == SHELL:
        failed |= bool(re.search(r"(?m)^Exit Code: [1-9]", str(result)))
        result = response.text("returnDisplay") or result
    prompt = re.sub(r"\A<hook_context>[^<]*</hook_context>\s*", "", payload.text("prompt")).partition(_ATTACHED)[0]
    hook = common_hooks.read_translated(
        payload,
        hook_event_name="PostToolUseFailure" if failed else name,
        source=payload.text("source").replace("resume", "startup"),  # a resumed session comes without its primer
        prompt=prompt,
        scripted=name == "UserPromptSubmit" and not _was_typed(payload, prompt),
        tool_name=tool,
        tool_response=result,
        error=result,
        last_assistant_message=payload.text("prompt_response"),
    )
    if hook and name == "SessionStart" and not _is_interactive():
        # The primer would go in front of the prompt, and on resuming Gemini CLI drops any turn that starts with one.
        return hook._replace(event=hook.event._replace(scripted=True), can_answer=False)
    if hook and name == "UserPromptSubmit":
        marks = (_SUMMARY,) if _is_interactive() else (_SUMMARY, _DROPPED_TURN)
        records = (common_hooks.last_record(Path(payload.text("transcript_path")), mark) for mark in marks)
        return hook._replace(primer_lost_at=max(map(common_hooks.time_of, records)))
    original = response.text("returnDisplay", "originalContent") or None
    return hook and hook._replace(original=original, can_answer=name != "PreToolUse")


def refuse(payload: Payload, reason: str) -> dict[str, object]:
    return {"decision": "deny", "reason": reason}


def _options(event: str, seconds: int) -> dict[str, object]:
    return {"timeout": seconds * 1000}


def _is_interactive() -> bool:
    """Whether it reads single keys from a terminal. This only decides which of two hooks gives the primer."""
    if sys.platform == "win32":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return not termios.tcgetattr(terminal)[3] & termios.ICANON
    except OSError, termios.error:
        return False


def _was_typed(payload: Payload, prompt: str) -> bool:
    """It keeps what is typed at its prompt, for the up arrow. A script's prompt, or a command's text, is not there."""
    try:
        history = json.loads(Path(payload.text("transcript_path")).parent.with_name("logs.json").read_bytes())
        return _words(prompt) in (_words(entry["message"]) for entry in history[-common_hooks.RECENT_PROMPTS :])
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return False


def _words(prompt: str) -> list[str]:
    """Without the `@paths`, which it rewrites."""
    return [word.replace("\\@", "@") for word in prompt.split() if not word.startswith("@")]
