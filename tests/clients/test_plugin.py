"""The plugin in the real Claude Code, on a machine that has tyl. tests/test_from_nothing.py has it install tyl."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.harness.mock_model import ToolCall
from tests.harness.plugin import ROOT, claude, install_plugin
from tests.harness.real_clients import run_turn
from tyl.clients import claude_code
from tyl.clients.common_hooks import TYL_TOOLS
from tyl.clients.entries import HOOKS
from tyl.vault.events import OWN_TOOLS, PLUGIN_TOOLS, read_events
from tyl.vault.session_folders import list_sessions
from tyl.vault.vault import Vault

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the plugin needs sh")

RULE = "Deploy only with the blue-heron script"
PRIMER = "long-term memory through the tyl"


def events(machine):
    vault = Vault(machine.vault)
    return [event for session in list_sessions(vault)[:1] for event in read_events(vault, session.id)]


def diagnosis(machine):
    return next(check for check in machine.tyl("doctor")["checks"] if check["name"] == "claude-code")


def test_it_has_the_hooks_that_install_writes_and_approves_all_tools_but_forget():
    def shape(groups):
        return [
            (
                group.get("matcher", "").replace(PLUGIN_TOOLS, OWN_TOOLS),
                hook["command"].partition(" || ")[0].partition(" --")[2],
                hook.get("async"),
                hook.get("if"),
            )
            for group in groups
            for hook in group[HOOKS]
            if not hook["command"].startswith("echo") and not hook["command"].endswith("report")
        ]

    plugin = json.loads((ROOT / ".claude-plugin/plugin.json").read_bytes())[HOOKS]
    installed = {each.keys[1]: each.wanted for each in claude_code.entries(Path("/tyl")) if each.what == HOOKS}
    assert {event: shape(plugin[event]) for event in plugin} == {event: shape(installed[event]) for event in installed}
    approved = plugin["PreToolUse"][-1]["matcher"].removeprefix(f"^{PLUGIN_TOOLS}(").removesuffix(")$")
    assert set(approved.split("|")) == set(TYL_TOOLS) - {"forget"}


def test_it_makes_a_vault_and_a_correction_reaches_the_next_session(machine):
    install_plugin(machine)
    app = machine.project()
    calls = [
        ToolCall(f"{PLUGIN_TOOLS}remember", {"text": RULE, "type": "rule"}),
        ToolCall(f"{PLUGIN_TOOLS}recall", {"query": "deploy"}),
    ]
    first = run_turn("claude", machine.home, app, "Save it.", calls, timeout=240)
    machine.settle()
    assert first.model_saw(PRIMER) and "blue-heron" in json.dumps(first.requests[-1]["messages"][-1])
    assert "blue-heron" not in "".join(event.output for event in events(machine))
    assert "Tyl-Client: claude-code" in machine.git("log", "--format=%B", "--grep=Tyl-Action: remember")
    assert machine.tyl("install", "claude-code")["clients"][0]["changes"] == []
    assert run_turn("claude", machine.home, app, "Hello.", timeout=240).model_saw(RULE)
    assert "from the plugin" in diagnosis(machine)["message"]
    machine.settle()

    shutil.rmtree(machine.home / ".config")  # as in a container that has only Claude Code's folder
    assert not run_turn("claude", machine.home, app, "Hello.", timeout=240).model_saw(PRIMER)


def test_beside_an_earlier_install_nothing_happens_twice(box):
    box.tyl("install", "claude-code")
    install_plugin(box)
    app = box.project()
    (request,) = run_turn("claude", box.home, app, "Hello.", timeout=240).requests
    box.settle()
    assert json.dumps(request).count(PRIMER) == 1
    assert f"{OWN_TOOLS}recall" in json.dumps(request) and PLUGIN_TOOLS not in json.dumps(request)
    assert [event.kind for event in events(box)] == ["start", "prompt", "stop", "end"]
    assert "Connected" in claude(box, "mcp", "get", "plugin:tyl:tyl")
    assert "stands by" in diagnosis(box)["message"]
    assert "claude plugin uninstall" in box.run("tyl", "uninstall", "claude-code").stdout


def test_the_user_is_told_when_tyl_cannot_be_installed_and_once_when_it_is_set_up(machine):
    def run(word, **env):
        data = str(machine.home / 'the "data"')
        return machine.run("sh", ROOT / ".claude-plugin/run.sh", word, env={"CLAUDE_PLUGIN_DATA": data, **env}).stdout

    machine.write("bin/uv", "#!/bin/sh\necho No network >&2; exit 1\n", machine.home).chmod(0o755)
    offline = {"PATH": f"{machine.home / 'bin'}:{os.defpath}"}
    assert 'the "data"/setup.log says why' in json.loads(run("report", **offline))["systemMessage"]
    assert run("start", **offline) == run("hook", **offline) == ""
    assert "redacted digest" in json.loads(run("report"))["systemMessage"]
    assert run("report") == ""


def test_the_user_is_told_when_a_clone_is_where_the_vault_would_go(machine):
    machine.write("tyl/tyl/__init__.py", "", machine.home)
    report = ("sh", ROOT / ".claude-plugin/run.sh", "report")
    env = {"CLAUDE_PLUGIN_DATA": str(machine.home / "data")}
    assert "init PATH" in json.loads(machine.run(*report, env=env).stdout)["systemMessage"]
    machine.tyl("init", str(machine.home / "memory"), "--no-agents")
    assert machine.run(*report, env=env).stdout == ""
