import json
import os
import shutil
import sys
import tomllib
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from tests.harness.sandbox import Sandbox
from tyl.clients.connecting import NAMES, client_health
from tyl.clients.entries import hook_program, quoted

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks, sh or permission bits")

OWN_HOOKS = '{\n    "hooks": {\n        "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]\n    }\n}\n'
LIVED_IN = {
    ".claude/settings.json": OWN_HOOKS.replace('{\n    "hooks', '{\n    "permissions": {"allow": []},\n    "hooks'),
    ".claude.json": '\ufeff{\r\n  "name": "Zoë",\r\n  "cost": 1e-7,\r\n  "mcpServers": {}\r\n}',
    ".codex/hooks.json": OWN_HOOKS,
    ".codex/config.toml": '# mine\nmodel = "x"\n\n[mcp_servers.docs]\ncommand = "docs"  # why\n\n[tui]\ntheme = "y"\n',
    ".cursor/hooks.json": '{"version":1,"hooks":{"sessionStart":[{"command":"./mine.sh"}]}}',
    ".cursor/mcp.json": '{\n\t"mcpServers": {\n\t\t"docs": {"url": "http://localhost/mcp"}\n\t}\n}\n',
    ".gemini/settings.json": '{\n  // mine\n  "ui": {"theme": "x"}\n}\n',
    ".copilot/mcp-config.json": '{"mcpServers": {"docs": {"type": "http", "url": "http://localhost/mcp"}}}',
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "theme": "x",\n}\n',
}
BARE = dict.fromkeys(LIVED_IN, "{}\n") | {".codex/config.toml": ""}
TYLS = (".config/tyl", ".cache", "tyl")


def settings_of(machine):
    """Every file and folder in the home but tyl's own."""
    found = {path.relative_to(machine.home): path for path in machine.home.rglob("*")}
    theirs = {name: path for name, path in found.items() if not any(map(name.is_relative_to, TYLS))}
    theirs.pop(Path(".config"), None)
    return {name.as_posix(): path.is_file() and path.read_bytes() for name, path in theirs.items()}


def write_all(machine, files):
    for path, text in files.items():
        machine.write(path, text, machine.home)


def read_json(machine, path):
    return json.loads((machine.home / path).read_bytes())


def first_hook(machine, event="SessionStart"):
    return read_json(machine, ".claude/settings.json")["hooks"][event][-1]["hooks"][0]["command"]


def start_session(machine, command, **options):
    payload = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "s1", "cwd": str(machine.home)}
    return machine.run("/bin/sh", "-c", command, stdin=json.dumps(payload), **options).stdout


@pytest.mark.parametrize("blank", ["", "\n"])
def test_a_blank_settings_file_is_blank_again_after_uninstall(machine, blank):
    file = machine.write(".claude/settings.json", blank, machine.home)
    machine.tyl("install", "claude-code")
    assert first_hook(machine)
    machine.tyl("uninstall", "claude-code")
    assert file.read_text() == blank


@pytest.mark.parametrize("files", [{}, LIVED_IN, BARE], ids=["new", "lived in", "bare"])
@pytest.mark.parametrize("client", NAMES)
def test_twice_is_once_and_uninstall_gives_every_byte_back(machine, client, files):
    write_all(machine, files)
    before = settings_of(machine)
    planned = machine.tyl("install", client, "--dry-run")["clients"]
    assert settings_of(machine) == before
    (done,) = machine.tyl("install", client)["clients"]
    installed = settings_of(machine)
    changed = {machine.home / name for name, data in installed.items() if data and data != before.get(name)}
    assert [done] == planned and {Path(change["path"]) for change in done["changes"]} == changed
    assert machine.tyl("install", client)["clients"][0]["changes"] == []
    machine.tyl("uninstall", client, "--dry-run")
    assert settings_of(machine) == installed
    machine.tyl("uninstall", client)
    assert settings_of(machine) == before


@pytest.mark.parametrize(
    "config",
    [
        'model = "x"',
        'model = "x"\r\n\r\n[tui]\r\na = 1\r\n',
        'mcp_servers = { docs = { command = "d" } }\n',
        'mcp_servers.docs.command = "d"\nmodel = "x"\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\n[mcp_servers.b]\ncommand = "b"\n',
        "[mcp_servers]\n\n# the look\n[tui]\n",
        '[mcp_servers.a]\ncommand = "a"\n\n# the look\n[tui]\nx = 1\n',
    ],
)
def test_codex_settings_in_any_toml_style_keep_their_meaning_and_come_back(machine, config):
    file = machine.write(".codex/config.toml", config, machine.home)
    machine.tyl("install", "codex")
    after = tomllib.loads(file.read_bytes().decode())
    assert after["mcp_servers"].pop("tyl")["args"] == ["mcp"]
    assert after == {"mcp_servers": {}} | tomllib.loads(config)
    machine.tyl("uninstall", "codex")
    assert file.read_bytes().decode() == config


def test_the_users_own_entries_keep_their_places_and_later_ones_survive_uninstall(machine):
    write_all(machine, LIVED_IN)
    machine.tyl("install", "codex")
    hooks = read_json(machine, ".codex/hooks.json")
    mine, tyls = hooks["hooks"]["Stop"]
    assert mine["hooks"][0]["command"] == "say done"
    tyls["hooks"].append({"type": "command", "command": "tyl sync"})
    machine.write(".codex/hooks.json", json.dumps(hooks), machine.home)
    assert machine.tyl("install", "codex")["clients"][0]["changes"] == []
    machine.tyl("uninstall", "codex")
    assert read_json(machine, ".codex/hooks.json") == {"hooks": {"Stop": [mine, {"hooks": tyls["hooks"][1:]}]}}


def test_a_skill_of_the_users_with_the_same_name_is_left_alone(machine):
    skill = machine.write(".claude/skills/recall/SKILL.md", "mine", machine.home)
    assert "is your own" in machine.run("tyl", "install", "claude-code").stdout
    machine.tyl("uninstall", "claude-code")
    assert skill.read_text() == "mine"


@posix_only
def test_symlinked_settings_stay_links_and_keep_their_permissions(machine):
    target = machine.write("dotfiles/settings.json", OWN_HOOKS, machine.home)
    target.chmod(0o640)
    (machine.home / ".claude").mkdir()
    (link := machine.home / ".claude" / "settings.json").symlink_to(target)
    machine.tyl("install", "claude-code")
    assert link.is_symlink() and "mcp__tyl" in target.read_text() and target.stat().st_mode & 0o777 == 0o640
    machine.tyl("uninstall", "claude-code")
    assert link.is_symlink() and target.read_text() == OWN_HOOKS


@pytest.mark.parametrize("text", ['{"a": 1,}', "// mine\n{}", "[]", '{"mcpServers": []}', "{}".encode("utf-16")])
def test_settings_that_cannot_be_read_are_left_alone_and_so_are_the_clients_other_files(machine, text):
    file = machine.write(".claude.json", text, machine.home)
    before = settings_of(machine)
    assert str(file) in machine.fails("install", "claude-code")
    assert settings_of(machine) == before


def test_without_a_name_the_clients_found_are_connected_and_one_failure_stops_no_other(machine):
    only_tyl = {"PATH": str(Path(shutil.which("tyl")).parent)}
    assert "name one" in machine.fails("install", env=only_tyl)
    write_all(machine, {".codex/config.toml": "not toml", ".cursor/mcp.json": "{}"})
    assert "config.toml is not valid TOML" in machine.fails("install", env=only_tyl)
    assert "tyl" in read_json(machine, ".cursor/mcp.json")["mcpServers"]
    assert not (machine.home / ".claude").exists()


def test_the_clients_own_variables_move_their_settings(machine):
    env = {"CLAUDE_CONFIG_DIR": str(machine.home / "a"), "CODEX_HOME": str(machine.home / "b")}
    machine.tyl("install", "claude-code", env=env)
    assert "/hooks" in machine.run("tyl", "install", "codex", env=env).stdout
    assert {"a/settings.json", "a/.claude.json", "b/hooks.json", "b/config.toml"} <= set(settings_of(machine))
    assert not {".claude", ".claude.json", ".codex"} & set(settings_of(machine))


@posix_only
def test_hooks_work_from_an_odd_home_without_the_users_path_and_after_an_upgrade(tmp_path):
    machine = Sandbox(tmp_path / "Zoë O'Neil $x")
    machine.run("tyl", "init", "--no-agents")
    machine.tyl("remember", "Measure größe in 尺寸", "--type", "rule", "--global")
    link, old, new = (machine.home / folder / "tyl" for folder in ("bin", "version-1", "version-2"))
    for program in (link, old, new):
        program.parent.mkdir()
    link.symlink_to(shutil.copy(shutil.which("tyl"), old))
    machine.run(link, "install", "claude-code")
    link.unlink()
    link.symlink_to(old.rename(new))
    output = start_session(machine, first_hook(machine), env={"PATH": os.defpath, "PYTHONIOENCODING": "cp1252"})
    assert "Measure größe in 尺寸" in json.loads(output)["hookSpecificOutput"]["additionalContext"]
    assert (
        machine.tyl("install", "claude-code", env={"PATH": f"{link.parent}:{os.defpath}"})["clients"][0]["changes"]
        == []
    )
    machine.settle()


@posix_only
def test_health_follows_a_connection_from_missing_to_working_to_moved(box):
    def health():
        return next(health for health in client_health() if health.client == "claude-code")

    (box.home / ".claude").mkdir()
    assert not health().installed and "tyl install claude-code" in health().problem
    program = Path(shutil.copy(shutil.which("tyl"), box.home / ".claude"))
    box.run(program, "install", "claude-code")
    assert health().installed and "never run" in health().problem
    start_session(box, first_hook(box))
    assert health().last_fired and not health().problem
    program.unlink()
    assert not health().command_exists and "is gone" in health().problem
    box.tyl("install", "claude-code")
    assert not health().problem and len(read_json(box, ".claude/settings.json")["hooks"]["Stop"]) == 1
    box.settle()


@posix_only
def test_copilots_calls_go_through_when_tyl_has_gone(machine):
    machine.tyl("install", "copilot")
    [hook] = json.loads((machine.home / ".copilot/hooks/tyl.json").read_bytes())["hooks"]["preToolUse"]
    gone = hook["command"].replace(hook_program(hook), "/gone/tyl")
    assert machine.run("sh", "-c", gone, stdin="{}").returncode == 0


@posix_only
def test_hooks_are_silent_on_a_machine_that_never_had_tyl_but_not_where_it_has_gone(machine):
    program = Path(shutil.copy(shutil.which("tyl"), machine.home / "tyl"))
    machine.run(program, "install", "claude-code")
    program.unlink()
    assert "Memory has stopped" in start_session(machine, first_hook(machine))
    assert machine.run("/bin/sh", "-c", first_hook(machine, "Stop"), check=False).returncode == 1
    shutil.rmtree(machine.home / ".config")
    for groups in read_json(machine, ".claude/settings.json")["hooks"].values():
        assert {start_session(machine, hook["command"]) for group in groups for hook in group["hooks"]} == {""}


@pytest.mark.parametrize(
    ("program", "powershell", "word"),
    [
        (PureWindowsPath(r"C:\Users\zoë\.local\bin\tyl.exe"), True, "C:/Users/zoë/.local/bin/tyl.exe"),
        (PureWindowsPath(r"C:\Users\Al O'Neil $x\tyl.exe"), True, "& 'C:/Users/Al O''Neil $x/tyl.exe'"),
        (PureWindowsPath(r"C:\Users\Al Neil\tyl.exe"), False, "'C:/Users/Al Neil/tyl.exe'"),
        (PurePosixPath("/home/o'neil/tyl"), False, "'/home/o'\"'\"'neil/tyl'"),
    ],
)
def test_a_program_is_quoted_for_the_clients_shell_and_read_back(program, powershell, word):
    assert quoted(program, powershell=powershell) == word
    assert hook_program({"command": f"{word} hook --part 2"}) == program.as_posix()
