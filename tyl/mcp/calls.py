"""Answer one tool call: check its arguments, find its session, and turn a failure into a message."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
lazy from typing import Any

import mcp_types as types
from jsonschema import Draft202012Validator

from tyl.clients.known import CLIENTS
from tyl.host import failures
from tyl.host.errors import TylError, UsageError
from tyl.host.messages import one_line
from tyl.mcp.tools import TOOLS, Arguments
from tyl.output.terminal import plain
from tyl.primer.in_place import with_instructions
from tyl.primer.session_start import subagent_rules
from tyl.search.search_model import current_model
from tyl.sessions.catch_up import catch_up, wait_for_call
from tyl.vault.notes.note import Source
from tyl.vault.session_folders import current_session, latest_session
from tyl.vault.stand_in import find_reader
from tyl.vault.vault import Author, Caller, with_shared_notes
from tyl.vault.visits import at_its_place, hold_back_writes
from tyl.worker.start import start_if_asked


def warm() -> None:
    if model := current_model():
        model.load()


def call(
    tool: types.Tool | None,
    params: types.CallToolRequestParams,
    client: str,
    folders: Sequence[Path],
    chosen_vault: str | None,
) -> types.CallToolResult:
    try:
        if tool is None:
            raise UsageError(f"There is no tool {params.name!r}; choose from {', '.join(TOOLS)}.")
        arguments = _checked(tool, params.arguments or {})
        start = find_reader(_still_there(folders), Author(Source.AGENT, client), chosen_vault)
        start = start._replace(author=start.author._replace(session=_session(start, params)))
        caller = with_shared_notes(hold_back_writes(at_its_place(start, chosen_vault)))
        if "quote" in arguments:
            _catch_up(caller, params)
        report = TOOLS[tool.name](caller, arguments)
        start_if_asked(caller.vault)
    except Exception as error:  # noqa: BLE001
        if not isinstance(error, TylError):
            failures.record(f"MCP tool {params.name}", error)
        return types.CallToolResult(content=[types.TextContent(text=plain(failures.explain(error)))], is_error=True)
    return types.CallToolResult(
        content=[types.TextContent(text=plain(report.text))], structured_content=plain(report.data)
    )


def rules(client: str, folder: Path, chosen_vault: str | None) -> str:
    """For a client that has no hooks to give it a primer. A tool call reports whatever keeps them from being read."""
    try:
        caller = with_shared_notes(find_reader(folder, Author(Source.AGENT, client), chosen_vault))
        return "\n".join(with_instructions(caller, subagent_rules(caller), folder.resolve()).parts)
    except Exception as error:  # noqa: BLE001
        if not isinstance(error, TylError):
            failures.record("MCP server", error)
        return ""


def _still_there(folders: Sequence[Path]) -> Path:
    """The server's folder, or once a worktree is removed, its clone."""
    if not (folder := next(filter(os.path.isdir, folders), None)):
        raise TylError(f"The folder that tyl's server was started in is gone ({folders[0]}); restart the client.")
    try:
        Path.cwd()
    except FileNotFoundError:  # the worker and some libraries cannot start in a folder that was removed
        os.chdir(folder)
    return folder


def _catch_up(caller: Caller, params: types.CallToolRequestParams) -> None:
    if isinstance(call_id := dict(params.meta or {}).get("claudecode/toolUseId"), str):
        wait_for_call(caller.vault, caller.author.session, call_id)
    catch_up(caller.vault, caller.author.session)


def _checked(tool: types.Tool, given: Arguments) -> Arguments:
    schemas = tool.input_schema["properties"]
    arguments = {name: _unquoted(value, schemas.get(name, {})) for name, value in given.items() if value is not None}
    for error in Draft202012Validator(tool.input_schema).iter_errors(arguments):
        raise UsageError(f"{tool.name}: {''.join(f'{part}: ' for part in error.path)}{one_line(error.message[-300:])}.")
    return arguments


def _unquoted(value: object, schema: Mapping[str, Any]) -> object:
    """Some clients and models send every argument as a string. A list of one may come as its item."""
    if not isinstance(value, str) or schema.get("type", "string") == "string":
        return value
    with suppress(ValueError, RecursionError):
        parsed = json.loads(value)
        if not isinstance(parsed, str) and Draft202012Validator(schema).is_valid(parsed):
            return parsed
    return [value] if schema["type"] == "array" else value


def _session(caller: Caller, params: types.CallToolRequestParams) -> str:
    """Codex names it in each call. Claude Code names it when it starts the server, which outlives a /clear."""
    if isinstance(named := dict(params.meta or {}).get("sessionId"), str):
        return named
    if caller.author.client == "claude-code" and (first := os.environ.get("CLAUDE_CODE_SESSION_ID")):
        return current_session(caller.vault, first)
    known = caller.author.client in (client.NAME for client in CLIENTS)
    latest = latest_session(caller.vault, caller.project_ids, caller.author.client if known else "")
    return latest.id if latest and not latest.ended else ""
