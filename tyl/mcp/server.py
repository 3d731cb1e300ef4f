"""Speak MCP on standard input and output. Clients wait only a second or two, so the tools load after the handshake."""

import os
import threading
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
lazy from typing import Any

import anyio
import mcp_types as types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from tyl import __version__
from tyl.host.clones import main_checkout
from tyl.host.errors import TylError
lazy from tyl.mcp.calls import call, rules, warm

_CLIENTS = {
    "claude": "claude-code", "codex": "codex", "cursor": "cursor", "gemini-cli": "gemini", "copilot-cli": "copilot",
    "opencode": "opencode",
}  # fmt: skip
_WITH_HOOKS = frozenset(_CLIENTS.values())  # which give them the rules


def serve(chosen_vault: str | None) -> None:
    listing = tomllib.loads(Path(__file__).with_name("tools.toml").read_text())
    tools = {name: _tool(name, **described) for name, described in listing["tools"].items()}
    one_at_a_time, folders = threading.Lock(), _folders()
    answered = set(_WITH_HOOKS)

    def warm_up() -> None:
        with one_at_a_time, suppress(TylError):
            warm()

    def answer(params: types.CallToolRequestParams, client: str) -> types.CallToolResult:
        with one_at_a_time:
            result = call(tools.get(params.name), params, client, folders, chosen_vault)
            # Many clients never show a server's instructions to their model.
            if client not in answered and (told := rules(client, folders[0], chosen_vault)):
                result.content.append(types.TextContent(text=told))
            answered.add(client)
            return result

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        threading.Timer(0.2, warm_up).start()
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        name = given.client_info.name if (given := context.session.client_params) else ""
        return await anyio.to_thread.run_sync(answer, params, _client(name))

    def connect(opening: types.JSONRPCRequest) -> Server[Any]:
        client = _client(_name_in(opening))
        told = "" if client in _WITH_HOOKS else rules(client, folders[0], chosen_vault)
        instructions = f"{listing['instructions']}\n{told}".strip()
        return Server(
            "tyl", version=__version__, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
        )

    anyio.run(_converse, connect)


async def _converse(connect: Callable[[types.JSONRPCRequest], Server[Any]]) -> None:
    """A client that tires of waiting for `server/discover` starts over with `initialize`, which needs a new server."""
    async with stdio_server() as (incoming, outgoing), outgoing, anyio.create_task_group() as servers:
        current = None
        async for item in incoming:
            request = getattr(item, "message", None)
            if isinstance(request, types.JSONRPCRequest) and (not current or request.method == "initialize"):
                if current:
                    current.close()
                current, received = anyio.create_memory_object_stream[Any]()
                server = connect(request)
                servers.start_soon(server.run, received, outgoing.clone(), server.create_initialization_options())
            if current:
                await current.send(item)
        if current:
            current.close()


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


def _client(name: str) -> str:
    known = (client for word, client in _CLIENTS.items() if word in name.lower() and name != "claude-ai")
    return next(known, name or "mcp")


def _name_in(opening: types.JSONRPCRequest) -> str:
    """The handshake names the client, and so does each request of the protocol's later versions."""
    with suppress(LookupError, TypeError):
        params = opening.params or {}
        return str((params.get("clientInfo") or params["_meta"][types.CLIENT_INFO_META_KEY])["name"])
    return ""


def _folders() -> list[Path]:
    """The server's own, then those that stand in for it."""
    # Cursor starts its servers outside the project, so `install` has it name the folder.
    named = os.environ.get("TYL_PROJECT_DIR", "")
    folder = Path(named).absolute() if os.path.isdir(named) else Path.cwd()
    roots = [root for root in (folder, *folder.parents) if os.path.exists(root / ".git")]
    return [folder, *roots[:1], *map(main_checkout, roots[:1])]
