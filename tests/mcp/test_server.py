import json
import shutil
import subprocess

import anyio
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.harness.mcp_client import McpClient, mcp


def test_the_tool_list_is_small_and_holds_nothing_that_is_the_users_to_do(box):
    with mcp(box) as server:
        tools = server.request("tools/list")["tools"]
    assert len(json.dumps(tools)) < 6000
    asking = {tool["name"]: tool["_meta"] for tool in tools if "_meta" in tool}
    assert asking == {"forget": {"anthropic/requiresUserInteraction": True}}
    names = {tool["name"] for tool in tools}
    assert names == {
        "recall",
        "show",
        "remember",
        "forget",
        "wander",
        "health",
        "reindex",
        "checkpoint",
        "code",
        "memos",
    }


def test_the_official_client_saves_and_recalls(box):
    async def converse():
        server = StdioServerParameters(command=shutil.which("tyl"), args=["mcp"], env=dict(box.env), cwd=box.home)
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            await session.call_tool("remember", {"text": "The cache is Redis"})
            return await session.call_tool("recall", {"query": "cache"})

    result = anyio.run(converse)
    assert result.structured_content == box.tyl("recall", "cache")
    assert result.structured_content["results"][0]["source"] == "agent"
    assert "The cache is Redis" in result.content[0].text


def test_a_running_server_sees_edits_pulls_and_a_deleted_index(box):
    other = box.home / "other"
    box.git("clone", "-q", box.vault, other)

    def best(query):
        return [hit["name"] for hit in server.call("recall", query=query)["results"]]

    with mcp(box) as server:
        assert best("otter") == []
        box.write("edited.md", "An otter")
        assert best("otter") == ["edited"]
        box.write("pulled.md", "A heron", other)
        box.commit(other)
        box.git("pull", "-q", other, "main")
        assert best("heron") == ["pulled"]
        box.settle()
        shutil.rmtree(box.vault / ".git/tyl/index")
        box.write("edited.md", "A stoat")
        box.tyl("index")
        assert (best("otter"), best("stoat")) == ([], ["edited"])


def test_a_save_is_tied_to_its_session_and_the_users_words(box):
    project = box.project()
    box.hook("UserPromptSubmit", project, "s7", prompt="Fix it. Always use pnpm, never npm.")
    with mcp(box, project) as server:
        saved = server.call("remember", text="Always use pnpm, never npm", quote="Always use pnpm, never npm.")
    assert (saved["source"], saved["type"]) == ("user", "rule")
    assert "Tyl-Session: s7" in box.git("log", "-1")
    assert "Tyl-Client: claude-code" in box.git("log", "-1")


def test_bad_calls_get_a_message_and_the_server_goes_on(box):
    with mcp(box) as server:
        assert "give `query`, or `since`" in server.refusal("recall")
        assert "limit" in server.refusal("recall", query="x", limit="many")
        assert "from 1 to" in server.refusal("recall", query="x", limit=0)
        assert "no tool" in server.refusal("purge", note="soul")
        assert server.call("reindex")["notes"] == server.call("health")["status"]["notes"] == 3


def test_without_a_vault_the_tools_say_what_to_run(machine):
    with mcp(machine) as server:
        assert "tyl init" in server.refusal("recall", query="x")


def test_a_client_without_hooks_gets_the_rules_of_its_project_through_the_server(box):
    app, other = box.project(), box.project("other")
    box.tyl("remember", "Deploy only with the blue-heron script", "--type", "rule", cwd=app)

    def told(name, project):
        with mcp(box, project, name) as server:
            results = [server.request("tools/call", name="recall", arguments={"query": "zebra"}) for _ in range(2)]
        return ["blue-heron" in json.dumps(each) for each in (server.greeting, *results)]

    assert told("Visual Studio Code", app) == [True, True, False]
    assert told("Visual Studio Code", other) == told("gemini-cli-mcp-client", app) == [False, False, False]


def test_a_client_that_gave_up_on_discovery_can_still_initialize(box):
    """As Copilot CLI does when the server is slow to start."""
    envelope = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "copilot-cli", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    with subprocess.Popen(["tyl", "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        discover = {"jsonrpc": "2.0", "id": 0, "method": "server/discover", "params": {"_meta": envelope}}
        print(json.dumps(discover), file=process.stdin)
        assert McpClient(process, "copilot-cli").call("recall", query="zebra")["results"] == []


def test_lists_numbers_and_booleans_may_come_as_strings(box):
    with mcp(box, box.project()) as server:
        old = server.call("remember", text="Staging uses port 6543.", tags='["ops", "db"]', paths="src/*.{py,pyi}")
        assert box.tyl("show", old["name"])["tags"] == ["ops", "db"]
        assert "src/*.{py,pyi}" in (box.vault / old["path"]).read_text()
        new = server.call("remember", text="Staging has moved to port 7000.", supersedes=json.dumps([old["name"]]))
        assert [hit["name"] for hit in server.call("recall", query="staging port", limit="1")["results"]] == [
            new["name"]
        ]
        assert server.call("remember", text="[1, 2]", **{"global": "false"})["project"]
        assert "limit" in server.refusal("recall", query="port", limit="many")
