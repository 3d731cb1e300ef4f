"""The manual's ways to install tyl, in an empty home whose `python3` is 3.9. `.ci/check-from-nothing` runs these."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.harness.mock_model import ToolCall
from tests.harness.models import OUTER_ENVIRONMENT as OUTER
from tests.harness.plugin import ROOT, copy_checkout, install_plugin
from tests.harness.real_clients import run_turn
from tests.harness.sandbox import Sandbox
from tests.test_docs import blocks
from tyl.vault.events import PLUGIN_TOOLS
from tyl.vault.vault import Vault

pytestmark = pytest.mark.from_nothing

RULE = "Always water the ferns"


@pytest.fixture
def stock(machine):
    """Python 3.15 is there under its full name only, so that uv need not download it."""
    folder = machine.home / "bin"
    folder.mkdir()
    (folder / "python3").symlink_to(OUTER["OLD_PYTHON"])
    (folder / "python3.15").symlink_to(Path(sys.executable).resolve())
    machine.env["PATH"] = os.pathsep.join([str(folder), os.path.dirname(shutil.which("git")), os.defpath])
    machine.env.update({name: value for name, value in OUTER.items() if name.startswith(("SSL_", "PIP_", "UV_CACHE"))})
    assert "3.9." in machine.run("python3", "--version").stdout and not shutil.which("tyl") and not shutil.which("uv")
    machine.timeout = 900
    yield machine
    machine.settle()


@pytest.fixture
def with_uv(stock):
    (stock.home / "bin/uv").symlink_to(OUTER["UV_BIN"])
    return stock


def test_the_readmes_line(with_uv):
    (with_uv.home / ".claude").mkdir()
    clone = copy_checkout(with_uv.home / "code")
    assert "Connected Claude Code" in with_uv.run("sh", "-c", blocks(ROOT / "README.md", "sh")[0], cwd=clone).stdout
    with_uv.run(with_uv.home / ".local/bin/tyl", "remember", "--global", RULE)
    assert run_turn("claude", with_uv.home, with_uv.project(), "Hello.", env=with_uv.env, timeout=240).model_saw(RULE)


def test_the_plugin_installs_tyl_without_uv(stock):
    install_plugin(stock)
    app, options = stock.project(), {"env": stock.env, "timeout": 600}
    assert run_turn("claude", stock.home, app, "Hello.", **options).model_saw("long-term memory through the tyl")
    run_turn("claude", stock.home, app, "Save it.", [ToolCall(f"{PLUGIN_TOOLS}remember", {"text": RULE})], **options)
    assert RULE in stock.run(stock.home / ".local/bin/tyl", "recall", "ferns", cwd=app).stdout


def test_the_recipe_for_a_container(with_uv, tmp_path):
    laptop, remote, source = Sandbox(tmp_path / "laptop"), tmp_path / "memory.git", copy_checkout(tmp_path / "source")
    laptop.git("init", "-q", "--bare", remote, cwd=tmp_path)
    laptop.git("init", "-q", cwd=source)
    laptop.commit(source)
    for words in (["init", "--no-agents"], ["remember", "--global", RULE], ["sync", "--remote", remote, "--yes"]):
        laptop.run(sys.executable, "-m", "tyl", *words)
    recipe = json.loads(blocks(ROOT / "docs/upgrading.md", "json")[0])
    given = dict(zip(recipe["containerEnv"], (f"git+{source.as_uri()}", str(remote)), strict=True))
    with_uv.run("sh", "-c", recipe["postCreateCommand"]["tyl"], env=given)
    assert Vault(with_uv.vault).local.get("auto_sync", False)
    assert run_turn("claude", with_uv.home, with_uv.project(), "Hello.", env=with_uv.env, timeout=240).model_saw(RULE)


@pytest.mark.parametrize("platform", ["aarch64-apple-darwin", "x86_64-apple-darwin", "x86_64-pc-windows-msvc"])
def test_the_versions_that_an_installer_picks_all_have_wheels(with_uv, platform):
    resolve = ["uv", "pip", "compile", ROOT / "pyproject.toml", "--no-header", "--python-version=3.15"]
    resolve.append(f"--python-platform={platform}")
    assert with_uv.run(*resolve).stdout == with_uv.run(*resolve, "--only-binary=:all:").stdout
