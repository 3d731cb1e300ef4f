import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.sync.clones import TOKEN, Clone, all_objects, bare
from tyl.host.errors import TylError
from tyl.sync.remote import standing
from tyl.vault.commits import Change, save
from tyl.vault.git_log import list_commits
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author

AGENT = {"CLAUDECODE": "1"}


def test_first_sync_lists_the_projects_and_a_second_machine_joins(box):
    remote, app = bare(box), box.project()
    box.tyl("remember", "Staging listens on port 6543", cwd=app)
    done = box.run("tyl", "sync", "--remote", "memory.git")
    assert "example.com/acme/app" in done.stderr and "pushed 2 commits" in done.stdout
    box.tyl("init", "desktop", "--from", remote, "--machine", "desktop", "--no-agents")
    desktop = Clone(box, "desktop")
    assert "6543" in desktop.tyl("recall", "staging port")["results"][0]["title"]
    assert desktop.vault.local.get("auto_sync", False) and desktop.is_clean()
    box.settle()


def test_an_agent_cannot_choose_a_remote(box):
    remote = bare(box)
    assert "Only the user" in box.fails("sync", "--remote", remote, env=AGENT)
    assert "Only the user" in box.fails("init", "--from", remote, "--no-agents", env=AGENT)
    assert "no remote" in box.fails("sync")


def test_pull_and_push_do_the_halves(laptop, desktop):
    laptop.write("a.md", "From the laptop\n")
    desktop.write("ü 'b' c.md", "From the desktop\n")
    assert laptop.sync(pull=False).pushed == 1
    with pytest.raises(TylError, match="run `tyl sync`"):
        desktop.sync(pull=False)
    assert desktop.sync(push=False).pulled == 1
    assert standing(desktop.vault)[1:3] == (2, 0) and standing(desktop.vault).failure is None
    desktop.sync()
    laptop.git("fetch", "-q")
    assert standing(laptop.vault)[1:3] == (0, 2)
    laptop.sync()
    assert laptop.files() == desktop.files()


def test_machines_that_sync_at_once_all_get_through(machine, remote, laptop):
    clones = [laptop, *(Clone(machine, f"other{number}").join(remote) for number in range(3))]
    together = threading.Barrier(len(clones))

    def race(clone):
        clone.write(f"{clone.name}.md", clone.name)
        together.wait()
        clone.sync()

    with ThreadPoolExecutor() as pool:
        list(pool.map(race, clones))
    laptop.sync()
    assert all(laptop.read(f"{clone.name}.md") == clone.name for clone in clones)


def test_a_session_syncs_once_the_user_has(box):
    remote, app = bare(box), box.project()
    box.tyl("sync", "--remote", remote)
    box.note("by-hand.md", "Written in Obsidian")
    box.hook("SessionEnd", app)
    box.settle()
    assert "by-hand.md" in box.git("ls-tree", "--name-only", "main", cwd=remote)
    remote.rename(remote.with_name("gone"))
    box.hook("SessionStart", app, source="startup")
    box.settle()
    assert "Could not fetch" in box.tyl("status")["sync"]["failure"]


def test_obsidians_window_state_stays_on_its_machine(laptop, desktop):
    for clone in (laptop, desktop):
        clone.write(".obsidian/workspace.json", json.dumps(clone.name))
        clone.write(".obsidian/graph.json", json.dumps(clone.name))
        assert not clone.sync().conflicts
    assert laptop.read(".obsidian/workspace.json") == '"laptop"' and not desktop.siblings()


def test_the_users_git_settings_do_not_get_in_the_way(machine, remote):
    hook = machine.write("hooks/pre-push", "#!/bin/sh\nexit 1\n", machine.home)
    hook.chmod(0o755)
    settings = (
        f"[commit]\ngpgsign=true\n[push]\ngpgsign=true\n[core]\nautocrlf=true\nhooksPath={hook.parent.as_posix()}\n"
    )
    machine.write(".gitconfig", f"{settings}[init]\ndefaultBranch=master\n[merge]\nff=only\n", machine.home)
    laptop = Clone(machine, "laptop").start(remote)
    laptop.write("n.md", "one\n\ntwo\n")
    laptop.sync()
    desktop = Clone(machine, "desktop").join(remote)
    laptop.write("n.md", "ONE\n\ntwo\n")
    desktop.write("n.md", "one\r\n\r\nTWO\r\n")
    assert not any(clone.sync().conflicts for clone in (laptop, desktop, laptop))
    assert laptop.read("n.md").split() == desktop.read("n.md").split() == ["ONE", "TWO"]


def test_a_secret_is_held_back_and_the_rest_syncs(machine, remote, laptop, desktop, share):
    share("keys.md", "first\n\nsecond\n")
    laptop.write("keys.md", f"first\n\nsecond {TOKEN}\n")
    laptop.write("plain.md", "Harmless\n")
    desktop.write("keys.md", "FIRST\n\nsecond\n")
    desktop.sync()
    assert "Held back: keys.md:3" in laptop.says("sync")
    assert laptop.read("keys.md") == f"FIRST\n\nsecond {TOKEN}\n"
    assert standing(laptop.vault).held_back == ("keys.md",)
    assert b"Harmless" in (stored := all_objects(machine, remote)) and TOKEN.encode() not in stored
    assert TOKEN.encode() not in all_objects(machine, laptop.root)


def test_a_held_back_file_keeps_its_text_in_a_conflict(laptop, desktop, share):
    share("keys.md", "line\n")
    laptop.write("keys.md", f"{TOKEN}\n")
    desktop.write("keys.md", "changed\n")
    desktop.sync()
    (clash,) = laptop.sync().conflicts
    assert laptop.read("keys.md") == f"{TOKEN}\n" and laptop.read(clash.sibling).endswith("changed\n")


def test_a_secret_committed_past_the_hook_is_not_pushed(machine, remote, laptop):
    laptop.write("keys.md", f"{TOKEN}\n")
    laptop.commit()
    laptop.write("keys.md", "Ask the vault service\n")
    message = laptop.fails("sync")
    assert "keys.md:1" in message and TOKEN not in message
    laptop.git(*message.split("`")[1].split()[1:])
    laptop.sync()
    assert b"vault service" in (stored := all_objects(machine, remote)) and TOKEN.encode() not in stored


def test_a_newer_format_is_neither_merged_nor_written(laptop, desktop):
    laptop.write("tyl.toml", "format = 2\n")
    laptop.commit()
    laptop.git("push", "-q")
    for clone in (laptop, desktop):
        with pytest.raises(TylError, match=r"format 2.*upgrade tyl"):
            clone.sync()
    assert desktop.is_clean()


def test_a_remote_that_lost_commits_gets_them_back(machine, remote, laptop, share):
    share("n.md", "Kept\n")
    machine.git("update-ref", "refs/heads/main", "main~", cwd=remote)
    assert laptop.sync().pushed == 1 and laptop.read("n.md") == "Kept\n"


def test_dream_branches_are_fetched_and_pruned(machine, remote, laptop):
    machine.git("branch", "dream/desktop", "main", cwd=remote)
    laptop.sync()
    assert "dream/desktop" in laptop.git("branch", "-r")
    machine.git("branch", "-D", "dream/desktop", cwd=remote)
    laptop.sync()
    assert "dream/desktop" not in laptop.git("branch", "-r")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("answer", ["n", "y"])
def test_at_a_terminal_nothing_is_uploaded_without_a_yes(machine, remote, answer):
    laptop, (keyboard, terminal) = Clone(machine, "laptop").start(), os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = ["tyl", "sync", "--remote", remote, "--vault", laptop.root]
    done = subprocess.run(
        command, stdin=terminal, stdout=terminal, stderr=subprocess.PIPE, cwd=machine.home, timeout=60
    )
    for end in (keyboard, terminal):
        os.close(end)
    uploaded = bool(machine.git("branch", cwd=remote))
    assert uploaded == (done.returncode == 0) == bool(standing(laptop.vault).remote) == (answer == "y")


def test_agents_that_save_during_syncs_keep_their_notes_and_their_name(laptop, desktop):
    agent = Author(Source.AGENT, "codex")

    def save_one(number):
        save(laptop.vault, {f"saved-{number}.md": "By an agent\n"}, Change("Save", "remember", agent))

    def sync_both(number):
        desktop.write(f"typed-{number}.md", "By hand\n")
        desktop.sync()
        laptop.sync()

    with ThreadPoolExecutor(8) as pool:
        for job in [pool.submit(save_one if number % 5 else sync_both, number) for number in range(20)]:
            job.result()
    laptop.sync()
    desktop.sync()
    assert len(list_commits(desktop.vault, action="remember")) == 16 and laptop.files() == desktop.files()
