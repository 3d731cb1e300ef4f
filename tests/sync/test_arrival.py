"""What can go wrong while the remote's files are being written."""

import os
import sys

import pytest

from tests.sync.clones import Clone
from tyl.host.errors import TylError
from tyl.sync import updating_files
from tyl.vault import commits
from tyl.vault.git_log import list_commits
from tyl.vault.jobs import Job, ask

needs_symlinks = pytest.mark.skipif(sys.platform == "win32", reason="symlinks need a privilege there")

KILLED_SYNC = """
import os, sys
from pathlib import Path
from tyl.sync.joining import join
from tyl.sync.exchange import sync
from tyl.vault.vault import Vault

root, left = Path(sys.argv[1]), [int(sys.argv[2])]

def die(event, args):
    changes_a_note = event == "os.rename" and any(str(path).endswith(".md") for path in args[:2])
    if changes_a_note or (event == "subprocess.Popen" and "update-ref" in args[1] and "HEAD" in args[1]):
        left[0] -= 1
        if left[0] < 0:
            os._exit(9)

sys.addaudithook(die)
join(root, sys.argv[3], None) if sys.argv[3:] else sync(Vault(root))
"""


@pytest.mark.parametrize("steps", range(6))
def test_a_kill_at_any_step_is_repaired_by_the_next_sync(machine, laptop, desktop, steps):
    for name in ("both", "moved", "edited"):
        laptop.write(f"{name}.md", f"The note called {name}\n")
    laptop.sync()
    desktop.sync()
    desktop.write("both.md", "desktop\n")
    desktop.commit(env={"GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z"})
    laptop.write("both.md", "laptop\n")
    laptop.write("edited.md", "Edited\n")
    (laptop.root / "moved.md").rename(laptop.root / "there.md")
    laptop.sync()
    assert machine.run(sys.executable, "-c", KILLED_SYNC, desktop.root, steps, check=False).returncode == 9
    assert {b"desktop", b"moved"} <= set(b"".join(desktop.files().values()).split())
    if steps % 2:
        desktop.tyl("remember", "Saved in between")
    assert desktop.sync().committed == 0
    laptop.sync()
    assert desktop.is_clean() and desktop.files() == laptop.files() and "moved.md" not in laptop.files()
    (sibling,) = laptop.siblings()
    assert laptop.read("both.md") == "laptop\n" and laptop.read(sibling).endswith("desktop\n")
    assert not [past for past in list_commits(laptop.vault, action="edit") if past.machine == "desktop"]


def test_the_worker_finishes_a_killed_sync_without_the_network(machine, remote, laptop, desktop):
    for name in ("one", "two"):
        laptop.write(f"{name}.md", f"The note called {name}\n")
    laptop.sync()
    assert machine.run(sys.executable, "-c", KILLED_SYNC, desktop.root, 1, check=False).returncode == 9
    remote.rename(remote.with_name("gone"))
    ask(desktop.vault, Job.HAND_EDITS)
    desktop.says("worker")
    machine.settle()
    assert desktop.git("rev-parse", "HEAD") == laptop.git("rev-parse", "HEAD")
    assert desktop.files() == laptop.files() and desktop.is_clean()


def test_a_join_that_was_killed_is_finished_by_the_next(machine, remote, laptop):
    desktop = Clone(machine, "desktop")
    assert machine.run(sys.executable, "-c", KILLED_SYNC, desktop.root, 2, remote, check=False).returncode == 9
    assert desktop.join(remote).files() == laptop.files() and desktop.is_clean()


@pytest.mark.parametrize("moment", ["_check_out", "status", "_in_safe_order"])
def test_an_editor_that_saves_during_a_sync_loses_nothing(laptop, desktop, monkeypatch, moment):
    for name in ("fits", "clashes", "deleted"):
        laptop.write(f"{name}.md", f"{name}\n\nsecond\n")
    laptop.sync()
    desktop.sync()
    laptop.write("fits.md", "remote\n\nsecond\n")
    laptop.write("clashes.md", "clashes\n\nremote\n")
    (laptop.root / "deleted.md").unlink()
    laptop.sync()
    step = getattr(updating_files, moment)

    def save_then(*args):
        for name in ("fits", "clashes", "deleted"):
            desktop.write(f"{name}.md", f"{name}\n\ntyped\n")
        return step(*args)

    with monkeypatch.context() as patch:
        patch.setattr(updating_files, moment, save_then)
        desktop.sync()
    desktop.sync()
    laptop.sync()
    assert laptop.read("fits.md") == "remote\n\ntyped\n"
    assert "typed" in laptop.read("clashes.md") and "typed" in laptop.read("deleted.md")
    assert ["remote" in laptop.read(path) for path in laptop.siblings()] == [True]


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be replaced there")
def test_an_editor_that_writes_to_a_file_just_replaced_loses_nothing(laptop, desktop, share, monkeypatch):
    share("n.md", "first\n\nsecond\n")
    laptop.write("n.md", "remote\n\nsecond\n")
    laptop.sync()
    with open(desktop.root / "n.md", "ab", buffering=0) as opened:

        def write_then(*args, **options):
            opened.write(b"typed\n")
            commits.update_index(*args, **options)

        monkeypatch.setattr(updating_files, "update_index", write_then)
        desktop.sync()
    assert desktop.read("n.md") == "remote\n\nsecond\ntyped\n"


def test_another_programs_index_lock_only_delays_a_pull(laptop, desktop, monkeypatch):
    monkeypatch.setattr(commits, "INDEX_LOCK_WAIT_SECONDS", 0.1)
    laptop.write("n.md", "New\n")
    laptop.sync()
    lock = desktop.write(".git/index.lock", "")
    with pytest.raises(TylError, match=r"index\.lock"):
        desktop.sync()
    lock.unlink()
    assert desktop.sync().committed == 0 and desktop.is_clean() and desktop.read("n.md") == "New\n"


@needs_symlinks
def test_nothing_is_written_through_a_symlink(machine, laptop, desktop):
    outside = machine.write("outside/n.md", "Untouched\n", machine.home)
    os.symlink(outside.parent, laptop.root / "folder")
    os.symlink(outside, laptop.root / "link.md")
    laptop.sync()
    desktop.sync()
    for name in ("folder", "link.md"):
        (laptop.root / name).unlink()
    laptop.write("folder/n.md", "From the remote\n")
    laptop.write("link.md", "From the remote\n")
    laptop.sync()
    desktop.sync()
    assert outside.read_text() == "Untouched\n" and desktop.files() == laptop.files() and desktop.is_clean()

    os.symlink(outside.parent, desktop.root / "own")
    desktop.write(".git/info/exclude", "own\n")
    laptop.write("own/n.md", "From the remote\n")
    laptop.sync()
    with pytest.raises(TylError, match="in the way"):
        desktop.sync()
    assert outside.read_text() == "Untouched\n"


@pytest.mark.parametrize("folder", ["..", ".git"])
def test_a_path_out_of_the_vault_is_refused(machine, laptop, desktop, folder):
    blob = laptop.git("rev-parse", "HEAD:welcome.md").strip()
    inner = laptop.git("mktree", "-z", stdin=f"100644 blob {blob}\tstray.md\0").strip()
    tree = laptop.git("mktree", "-z", stdin=f"{laptop.git('ls-tree', '-z', 'HEAD')}040000 tree {inner}\t{folder}\0")
    commit = laptop.git("commit-tree", "-p", "HEAD", "-m", "Odd", tree.strip()).strip()
    laptop.git("push", "-q", "--no-verify", "origin", f"{commit}:main")
    with pytest.raises(TylError, match="git refuses"):
        desktop.sync()
    assert not list(machine.home.rglob("stray.md"))


@pytest.mark.parametrize("settings", ["format = \n", 'folder = "../out"\n', None])
def test_settings_that_would_break_the_vault_are_refused(laptop, desktop, settings):
    (laptop.root / "tyl.toml").unlink()
    if settings:
        laptop.write("tyl.toml", settings)
    laptop.commit()
    laptop.git("push", "-q")
    with pytest.raises(TylError, match=r"remote.*tyl\.toml"):
        desktop.sync()
    assert "format = 1" in desktop.read("tyl.toml")


def test_a_remotes_attributes_run_nothing(machine, remote, laptop, desktop, share):
    share("n.md", "one\n\ntwo\n")
    laptop.write("n.md", "ONE\n\ntwo\n")
    laptop.write(".gitattributes", "* merge=own diff=own\n")
    laptop.sync()
    desktop.write("n.md", "one\n\nTWO\n")
    ran = f"touch '{(machine.home / 'ran').as_posix()}'"
    for key in ("merge.own.driver", "diff.own.textconv"):
        machine.git("config", "--global", key, ran, cwd=machine.home)
    desktop.sync()
    desktop.tyl("why", "n")
    laptop.write(".gitattributes", "* filter=own\n")
    laptop.sync()
    machine.git("config", "--global", "filter.own.smudge", ran, cwd=machine.home)
    for attempt in (desktop.sync, lambda: Clone(machine, "third").join(remote)):
        with pytest.raises(TylError, match="filter 'own'"):
            attempt()
    assert desktop.read("n.md") == "ONE\n\nTWO\n" and not (machine.home / "ran").exists()
