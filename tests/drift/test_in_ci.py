"""The pre-commit hook, the GitHub Action and `tyl init` report a project's stale lines."""

import shlex
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
AUTH = "def {}(key):\n    return key in KEYS and len(key) == 32\n"


@pytest.fixture
def stale(box):
    """A project with a rename that is not committed yet."""
    line = "Check keys with `validate_key()`.\n"
    project = box.project(files={"CLAUDE.md": line, "my notes.md": line, "auth.py": AUTH.format("validate_key")})
    box.write("auth.py", AUTH.format("check_token"), project)
    return project


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_the_hook_stops_a_commit_for_a_stale_line_and_not_for_a_stale_note(box, stale):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    box.note("knowledge/dead.md", "See [[nowhere]].")
    box.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {hook['entry']}\n", stale).chmod(0o755)
    refused = box.run("git", "commit", "-am", "Rename", cwd=stale, check=False)
    assert refused.returncode and "CLAUDE.md:1:" in refused.stderr
    box.run(*shlex.split(hook["entry"]), "--fix", cwd=stale)
    box.git("commit", "-am", "Rename", cwd=stale)
    assert box.tyl("drift", cwd=stale)["findings"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_the_action_fetches_history_and_annotates_the_line(box, stale):
    box.commit(stale)
    box.git("clone", "-q", "--depth=1", stale.as_uri(), "clone", cwd=box.home)
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]

    def run(files, check):
        env = {"GITHUB_ACTIONS": "true", "RUNNER_TEMP": str(box.home), "FILES": files, "CHECK": check}
        return box.run("bash", "-eo", "pipefail", "-c", script, cwd=box.home / "clone", env=env, check=False)

    failed, passed = run("", "true"), run("my notes.md\n", "false")
    assert (
        failed.returncode == 1 and "::error file=CLAUDE.md,line=1," in failed.stdout and "check_token" in failed.stdout
    )
    assert passed.returncode == 0 and "::warning file=my notes.md,line=1," in passed.stdout


def test_init_ends_with_what_it_found(box, stale):
    said = box.run("tyl", "init", "--no-agents", cwd=stale).stdout
    assert "CLAUDE.md:1: renamed" in said and said.splitlines()[-1].startswith("1 stale line in 1 instruction file")
    box.tyl("drift", "--fix", cwd=stale)
    assert box.run("tyl", "init", "--no-agents", cwd=stale).stdout.endswith("Checked 1 instruction file: no drift.\n")
