"""A vault that is copied or moved, and notes from a machine whose clock is ahead."""

import json
import shutil
import sys
import time
from datetime import date, timedelta

import pytest

from tyl.host import clock
from tyl.vault.forgotten import forgotten_at
from tyl.vault.vault import Vault


def test_a_copy_takes_a_name_of_its_own_and_a_moved_vault_keeps_its_name(box):
    copy = shutil.copytree(box.vault, box.home / "copy")
    name = box.tyl("status", "--vault", copy)["machine"]
    assert name != "laptop" and box.tyl("status", "--vault", copy)["machine"] == name
    assert box.tyl("init", copy, "--no-agents", "--machine", "desktop")["machine"] == "desktop"
    assert Vault(box.vault.rename(box.home / "moved")).machine == "laptop"


def test_a_session_says_that_the_vault_has_moved_until_init_finds_it(box):
    project = box.project()
    box.run("tyl", "project", "use", box.vault, cwd=project)
    box.tyl("remember", "Always run make check.", cwd=project)
    box.settle()
    moved = box.vault.rename(box.home / "elsewhere")
    start = {"hook_event_name": "SessionStart", "cwd": str(project), "session_id": "s", "source": "startup"}
    start["transcript_path"] = str(box.home / ".claude/projects/app/s.jsonl")
    answer = json.loads(box.run("tyl", "hook", stdin=json.dumps(start)).stdout)
    for said in (answer["systemMessage"], answer["hookSpecificOutput"]["additionalContext"]):
        assert str(box.vault) in said and "tyl init" in said
    assert not box.hook("UserPromptSubmit", project, prompt="Hello") and not box.vault.exists()
    box.tyl("init", moved, "--no-agents")
    assert "make check" in box.hook("SessionStart", project, source="startup")


@pytest.mark.parametrize("days", [2, 4000])
def test_notes_from_the_future_are_served_and_are_older_than_the_users_next_words(box, days):
    ahead = (date.today() + timedelta(days)).isoformat()
    env = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{ahead}T12:00:00Z")
    heard = {"quote": "use npm here", "said": f"{ahead}T12:00:00.000Z"}
    box.note("knowledge/npm.md", "Always install with npm.", type="rule", created=ahead, **heard)
    box.note("knowledge/port.md", "Staging is on port 6543.", source="agent", created=ahead, confirmed=ahead)
    box.git("add", "-A")
    box.git("commit", "-qm", "From another machine", env=env)
    box.tyl("remember", "Always install with pnpm.")
    primer = box.run("tyl", "primer").stdout
    assert primer.index("with pnpm") < primer.index("with npm")
    for command in (("recall", "staging"), ("dream",), ("status",), ("why", "npm"), ("log",), ("undo",)):
        box.run("tyl", *command)


def test_what_a_fast_clock_logged_does_not_outlast_later_words(box):
    box.tyl("forget", box.tyl("remember", "Always use tabs.")["name"])
    box.tyl("prefs", "like", "tabs")
    later = (date.today() + timedelta(400)).isoformat()
    for log in (folder := box.vault / "journal/log/laptop").iterdir():
        text = log.read_text().replace(clock.today(), later).replace(clock.now()[:10], later)
        box.write(f"journal/log/desktop/{log.name}", text)
    shutil.rmtree(folder)
    assert forgotten_at(Vault(box.vault), (), "Always use tabs.") <= time.time()
    box.tyl("prefs", "forget", "tabs")
    assert "tabs" not in box.run("tyl", "prefs", "list").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="hooks run without a shell there")
def test_a_session_says_that_tyl_has_moved(box):
    (link := box.home / "tyl's bin" / "tyl").parent.mkdir()
    link.symlink_to(shutil.which("tyl"))
    box.run(link, "install", "claude-code")
    settings = box.home / ".claude/settings.json"
    command = json.loads(settings.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    assert not box.run("sh", "-c", command).stdout
    link.unlink()
    assert "tyl install" in json.loads(box.run("sh", "-c", command).stdout)["systemMessage"]
    box.run("tyl", "install", "claude-code")
    assert "s bin" not in settings.read_text()
