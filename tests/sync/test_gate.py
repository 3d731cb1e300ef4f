"""What may not leave this machine stays and is named, whoever wrote it, and the rest syncs."""

import os
import shutil
import sys

import pytest

from tests.sync.clones import TOKEN, all_objects
from tyl.health.problems import lint
from tyl.host.errors import TylError
from tyl.recall.answers import recall
from tyl.vault import gate
from tyl.vault.commits import Change, save
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks, or names that Windows cannot hold")
AGENT = Author(Source.AGENT, "codex", "s1")


def pushed(machine, remote):
    return machine.git("ls-tree", "-r", "-z", "--name-only", "main", cwd=remote).split("\0")


def test_a_save_of_tyls_own_waits_at_the_gate_and_keeps_its_author(laptop, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(gate, "MAX_FILE_BYTES", 10)
        save(laptop.vault, {"long.md": "More than ten bytes", "short.md": "Short"}, Change("Two", "import", AGENT))
        save(laptop.vault, {"long.md": "Still more than ten"}, Change("Amend", "remember", AGENT))
        assert [held.path for held in laptop.sync().held_back] == ["long.md"]
    assert laptop.sync().committed == 0 and laptop.is_clean()
    assert "Tyl-Session: s1" in laptop.git("log", "-1", "--", "long.md")


def test_a_secret_in_a_save_is_not_committed(machine, laptop):
    assert save(laptop.vault, {"keys.md": TOKEN}, Change("Keys", "import", AGENT)) is None
    assert TOKEN.encode() not in all_objects(machine, laptop.root)


def test_a_file_that_hosts_refuse_is_held_back_and_the_rest_syncs(machine, remote, laptop):
    with open(laptop.root / "demo.mp4", "wb") as video:
        video.truncate(gate.MAX_FILE_BYTES + 1)
    laptop.write("plain.md", "Harmless\n")
    assert "Held back: demo.mp4 is over 100 MB" in laptop.says("sync")
    assert "plain.md" in pushed(machine, remote) and "demo.mp4" not in laptop.git("log", "--stat")


def test_a_large_file_that_plain_git_committed_stops_the_push_with_a_way_out(machine, remote, laptop, monkeypatch):
    monkeypatch.setattr(gate, "MAX_FILE_BYTES", 1000)
    video = laptop.write("demo.mp4", "\0" * 1001)
    laptop.commit()
    video.rename(machine.home / "demo.mp4")
    laptop.write("plain.md", "Harmless\n")
    with pytest.raises(TylError, match=r"demo\.mp4 is over") as refusal:
        laptop.sync()
    laptop.git(*str(refusal.value).split("`")[1].split()[1:])
    laptop.sync()
    assert "plain.md" in pushed(machine, remote) and b"demo.mp4" not in all_objects(machine, remote)


@posix_only
def test_names_that_windows_cannot_hold_are_held_back_and_named(machine, remote, laptop):
    bad = ["why retry?.md", "a: b.md", "aux.md", "Com1/x.md", "dot./x.md", "space /x.md", "back\\slash.md", "nul"]
    fine = ["auxiliary.md", "con-call.md", "it's [a] #1.md", "größe.md", "v1.2/x.md"]
    for path in (*bad, *fine):
        laptop.write(path, "Text\n")
    assert {held.path for held in laptop.sync().held_back} == set(bad)
    assert {problem.path for problem in lint(laptop.caller())} == set(bad)
    assert set(pushed(machine, remote)) & {*bad, *fine} == set(fine)
    laptop.git("add", "-A")
    assert "aux.md has a name" in machine.run("git", "commit", "-m", "All", cwd=laptop.root, check=False).stderr
    laptop.commit()
    with pytest.raises(TylError, match=r"Nothing was pushed.*rename it"):
        laptop.sync()


@pytest.mark.skipif(sys.platform != "linux", reason="the disk must tell cases apart")
def test_a_name_that_differs_only_in_case_is_held_back(laptop):
    laptop.write("Welcome.md", "Another\n")
    laptop.write("welcome.md", "Edited\n")
    assert [held.path for held in laptop.sync().held_back] == ["Welcome.md"]


@posix_only
@pytest.mark.parametrize("moved", ["a", "a/b", "a/b/n.md"])
@pytest.mark.parametrize("by_plain_git", [False, True])
def test_what_a_link_replaces_is_not_deleted_elsewhere(machine, laptop, desktop, share, moved, by_plain_git):
    share("a/b/n.md", "Stays\n")
    (laptop.root / moved).rename(machine.home / "moved")
    os.symlink(machine.home / "moved", laptop.root / moved)
    laptop.write("plain.md", "Harmless\n")
    if by_plain_git:
        laptop.git("add", "-A")
        laptop.git("commit", "-m", "All")
    assert [held.path for held in laptop.sync().held_back] == [moved]
    assert moved in [problem.path for problem in lint(laptop.caller())]
    desktop.sync()
    assert not (desktop.root / moved).is_symlink() and {"a/b/n.md", "plain.md"} <= set(desktop.files())


@posix_only
def test_behind_a_link_the_committed_notes_are_served_and_lint_names_what_is_skipped(machine, laptop, share):
    share("a/n.md", "About narwhals\n")
    (laptop.root / "a").rename(machine.home / "moved")
    os.symlink(machine.home / "moved", laptop.root / "a")
    os.symlink(machine.write("team/o.md", "About okapis\n", machine.home).parent, laptop.root / "handbook")
    assert recall(laptop.caller(), "narwhals").results and not recall(laptop.caller(), "okapis").results
    assert [problem.path for problem in lint(laptop.caller())] == ["a", "handbook"]


@pytest.mark.parametrize(("name", "more"), [pytest.param("why?.md", "", marks=posix_only), ("keys.md", TOKEN)])
def test_a_rename_that_is_held_back_does_not_delete_the_note_elsewhere(laptop, desktop, share, name, more):
    share("n.md", "Stays\n")
    (laptop.root / "n.md").unlink()
    (laptop.root / "welcome.md").unlink()
    laptop.write(name, f"Stays\n{more}")
    assert [held.path for held in laptop.sync().held_back] == [name]
    desktop.sync()
    assert "n.md" in desktop.files() and "welcome.md" not in desktop.files()


def test_a_plain_push_is_checked_on_any_branch(machine, remote, laptop):
    laptop.write("plain.md", "Harmless\n")
    laptop.commit()
    laptop.git("push", "-q", "origin", "main", "main:other")
    laptop.write("keys.md", TOKEN)
    laptop.commit()
    for target in (["origin", "main"], ["origin", "main:new"], [remote, "main"]):
        assert "keys.md:1 holds a secret" in machine.run("git", "push", *target, cwd=laptop.root, check=False).stderr
    laptop.git("push", "-q", "origin", ":other")
    assert TOKEN.encode() not in all_objects(machine, remote)


def test_what_the_remote_has_does_not_stop_a_forced_push(laptop):
    first = laptop.git("rev-parse", "HEAD").strip()
    keys = laptop.write("keys.md", TOKEN)
    laptop.commit()
    keys.unlink()
    laptop.commit()
    laptop.git("push", "-q", "--no-verify")
    laptop.git("reset", "-q", "--soft", first)
    laptop.write("keys.md", TOKEN)
    laptop.write("plain.md", "Harmless\n")
    laptop.commit()
    laptop.git("push", "-q", "--force-with-lease")
    assert laptop.git("rev-parse", "HEAD") == laptop.git("rev-parse", "origin/main")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")
def test_sync_uploads_the_files_of_git_lfs(machine, remote, laptop):
    machine.git("lfs", "install", "--skip-repo", cwd=machine.home)
    laptop.write(".gitattributes", "*.bin filter=lfs -text\n")
    laptop.write("film.bin", b"\0frames")
    laptop.sync()
    machine.git("clone", "-q", remote, "other", cwd=machine.home)
    assert "oid sha256" in laptop.git("show", "HEAD:film.bin")
    assert (machine.home / "other" / "film.bin").read_bytes() == b"\0frames"
