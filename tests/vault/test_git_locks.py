"""A lock that tyl's killed git left is cleared. Any other is kept."""

import os
import shutil
import sys
import time

import pytest

from tyl.host import git_locks
from tyl.vault import commits
from tyl.vault.commits import Change, commit_waiting, save
from tyl.vault.jobs import Job, ask
from tyl.vault.vault import USER, Vault

posix = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for git is a shell script")


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(git_locks, "PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(commits, "INDEX_LOCK_WAIT_SECONDS", 0.1)


def path_with_git_that(box, command, dies):
    dying = f'case "$*" in *" {command} "*) {dies};; esac'
    box.write("bin/git", f'#!/bin/sh\n{dying}\nexec "{shutil.which("git")}" "$@"\n', box.home).chmod(0o755)
    return f"{box.home / 'bin'}:{box.env['PATH']}"


def power_cut(box, command, lock, *words):
    """Run tyl with a git that, at `command`, takes `lock` and dies together with tyl."""
    path = path_with_git_that(box, command, f'touch "{lock}"; kill -9 $PPID $$')
    assert box.run("tyl", *words, env={"PATH": path}, check=False).returncode == -9


def saved(box):
    return save(Vault(box.vault), {"next.md": "Next"}, Change("Next", "edit", USER))


@posix
@pytest.mark.parametrize(
    ("command", "lock"),
    [
        ("update-index", "$GIT_INDEX_FILE.lock"),
        ("fast-import", "$HOME/tyl/.git/refs/heads/main.lock"),
        ("fast-import", "$HOME/tyl/.git/HEAD.lock"),
    ],
)
def test_the_save_is_finished_after_its_git_died_holding_a_lock(box, command, lock):
    power_cut(box, command, lock, "remember", "Cut short")
    assert saved(box)
    assert "Cut short" in box.git("log", "-1", "HEAD~")
    box.git("commit", "--allow-empty", "-m", "Plain git works too")


@posix
@pytest.mark.parametrize(
    ("command", "lock"), [("config", "$HOME/tyl/.git/config.lock"), ("init", "$2/.git/HEAD")], ids=["config", "init"]
)
def test_init_can_be_run_again_after_its_git_died(machine, command, lock):
    power_cut(machine, command, lock, "init", "--no-agents")
    assert machine.tyl("init", "--no-agents")["action"] == "created"
    assert machine.git("status", "--porcelain", "--ignored") == ""


@posix
def test_a_killed_worker_leaves_no_index_lock(box):
    ask(Vault(box.vault), Job.INDEX)
    power_cut(box, "update-index", "${GIT_INDEX_FILE:-$HOME/tyl/.git/index}.lock", "worker", "--vault", box.vault)
    assert saved(box)


@posix
@pytest.mark.parametrize("command", ["config", "rev-list"])
def test_a_killed_git_is_not_taken_to_have_said_no(box, command):
    project = box.project()
    path = path_with_git_that(box, command, "kill -9 $$")
    assert "killed by signal 9" in box.fails("project", cwd=project, env={"PATH": path})
    assert "example.com/acme/app" in box.run("tyl", "project", cwd=project).stdout


def test_a_draft_that_a_killed_init_left_is_no_note_of_the_users(machine):
    machine.write(".tyl-0123456789ab.tmp", "format = 1")
    assert machine.tyl("init", "--no-agents")["action"] == "created"


@posix
@pytest.mark.parametrize(
    ("lock", "age"), [("index.lock", 0), ("refs/heads/main.lock", 60), ("refs/heads/main.lock", -60)]
)
def test_another_programs_lock_is_kept_even_after_a_kill(box, lock, age):
    power_cut(box, "fast-import", "/dev/null", "remember", "Cut short")
    file = box.write(f".git/{lock}", "")
    os.utime(file, (time.time() - age,) * 2)
    assert saved(box) is None
    file.unlink()
    assert commit_waiting(Vault(box.vault))


def test_a_ref_lock_is_kept_when_no_git_of_tyls_was_killed(box):
    lock = box.write(".git/refs/heads/main.lock", "")
    assert saved(box) is None
    assert not commit_waiting(Vault(box.vault))
    assert lock.exists()


def test_an_index_lock_that_is_tyls_own_draft_is_cleared(box):
    os.link(box.write(".git/tyl/staging/draft", (box.vault / ".git/index").read_bytes()), box.vault / ".git/index.lock")
    assert saved(box)
    assert not (box.vault / ".git/index.lock").exists()


def test_what_the_user_stages_while_tyl_does_stays_staged(box, monkeypatch):
    def stage_first(*args):
        monkeypatch.setattr(commits, "_put_in_place", put_in_place)
        box.git("add", box.write("theirs.md", "Theirs"))
        return put_in_place(*args)

    put_in_place = commits._put_in_place
    monkeypatch.setattr(commits, "_put_in_place", stage_first)
    assert saved(box)
    assert box.git("status", "--porcelain") == "A  theirs.md\n"


def test_a_disk_without_hard_links_works(box, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert saved(box)
    assert box.git("status", "--porcelain") == ""
