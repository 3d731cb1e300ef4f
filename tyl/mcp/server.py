"""Speak MCP on standard input and output. Clients wait only a second or two, so the tools load after the handshake."""

import os
import threading
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from tyl import __version__
from tyl.host.errors import TylError
lazy from tyl.mcp.calls import call, warm

_CLIENTS = {"claude": "claude-code", "codex": "codex", "cursor": "cursor"}


def serve(chosen_vault: str | None) -> None:
    listing = tomllib.loads(Path(__file__).with_name("tools.toml").read_text())
    tools = {name: _tool(name, **described) for name, described in listing["tools"].items()}
    one_at_a_time = threading.Lock()

    def warm_up() -> None:
        with one_at_a_time, suppress(TylError):
            warm()

    def answer(params: types.CallToolRequestParams, client: str) -> types.CallToolResult:
        with one_at_a_time:
            return call(tools.get(params.name), params, client, _folder(), chosen_vault)

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        threading.Timer(0.2, warm_up).start()
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(answer, params, _client(context))

    server = Server(
        "tyl",
        version=__version__,
        instructions=listing["instructions"],
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def _tool(name: str, description: str, read_only: bool = False, destructive: bool = False, **schema: Any) -> types.Tool:
    hints = (
        types.ToolAnnotations(read_only_hint=True)
        if read_only
        else types.ToolAnnotations(destructive_hint=destructive, open_world_hint=False)
    )
    return types.Tool(
        name=name,
        description=description,
        input_schema={"type": "object", "properties": {}, **schema},
        annotations=hints,
        # Claude Code then asks even where the whole server is allowed.
        _meta={"anthropic/requiresUserInteraction": True} if destructive else None,
    )


def _client(context: ServerRequestContext[Any]) -> str:
    name = given.client_info.name if (given := context.session.client_params) else "mcp"
    return next((client for word, client in _CLIENTS.items() if word in name.lower() and name != "claude-ai"), name)


def _folder() -> Path:
    """Cursor starts its servers outside the project, so `install` has it name the folder."""
    named = os.environ.get("TYL_PROJECT_DIR", "")
    return Path(named) if os.path.isdir(named) else Path.cwd()
