"""The same results, however the user has set git up."""

import pytest

from tyl.vault.hand_edits import commit_hand_edits
from tyl.vault.index.freshness import peek_index, read_index
from tyl.vault.index.queries import Scope
from tyl.vault.vault import Vault

SETTINGS = {
    "line ends": "core.autocrlf=true core.safecrlf=true core.eol=crlf core.quotePath=true",
    "index": "core.splitIndex=true core.untrackedCache=true index.version=4",
    "trust": "core.ignoreStat=true core.logAllRefUpdates=false core.fileMode=false core.sharedRepository=group",
    "reports": "log.showRoot=false log.follow=true log.decorate=full log.date=relative format.pretty=oneline "
    "diff.renames=copies diff.noprefix=true diff.relative=true color.diff=always status.short=true "
    "status.renames=copies status.showStash=true status.showUntrackedFiles=no core.abbrev=5",
    "encodings": "i18n.commitEncoding=ISO-8859-1 i18n.logOutputEncoding=UTF-16",
}


def lives_normally(box):
    """`box.vault` is a repository with nothing in it."""
    box.tyl("init", box.vault, "--no-agents")
    saved = box.tyl("remember", "Le café est fermé")
    assert saved["commit"] == box.git("rev-parse", "HEAD").strip()
    assert box.tyl("why", saved["name"])["history"][0]["action"] == "remember"
    assert "café est fermé" in box.run("tyl", "log").stdout
    assert box.tyl("why", "welcome")["history"][-1]["action"] == "init"

    vault = Vault(box.vault)
    box.write(saved["path"], "Now about zebras\n")
    assert [hit["path"] for hit in box.tyl("recall", "zebras")["results"]] == [saved["path"]]
    assert commit_hand_edits(vault).paths == (saved["path"],)
    assert peek_index(vault, lambda _: True) is None
    assert read_index(vault, lambda index: index.count(Scope())) == peek_index(vault, lambda i: i.count(Scope()))

    box.git("init", "-q", "--bare", f"--object-format={box.git('rev-parse', '--show-object-format').strip()}", "../far")
    assert box.tyl("sync", "--remote", box.home / "far")["pushed"]
    box.tyl("undo")
    assert "café" in box.tyl("show", saved["name"])["body"]
    assert box.git("status", "--porcelain", "-uall") == ""
    box.git("fsck")


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_the_users_git_settings_change_nothing(machine, settings):
    for setting in settings.split():
        machine.git("config", "--global", *setting.split("="), cwd=machine.home)
    lives_normally(machine)


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable", "--separate-git-dir=elsewhere"])
def test_any_kind_of_repository_can_be_a_vault(machine, option):
    if machine.run("git", "init", "-q", option, "tyl", check=False).returncode:
        pytest.skip(f"this git has no {option}")
    lives_normally(machine)


def test_a_worktree_can_be_a_vault(machine):
    machine.git("init", "-q", "first", cwd=machine.home)
    machine.commit(machine.home / "first")
    machine.git("worktree", "add", "-q", "-b", "memory", machine.vault, cwd=machine.home / "first")
    lives_normally(machine)


def test_a_vault_of_another_owner_says_how_to_trust_it(box):
    assert "safe.directory" in box.fails("recall", "x", env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})


def test_a_note_of_the_first_commit_is_dated_by_it(machine):
    machine.git("config", "--global", "log.showRoot", "false", cwd=machine.home)
    machine.write("old.md", "Old")
    machine.git("init", "-q")
    machine.git("add", "-A")
    machine.git("commit", "-qm", "Start", "--date=2020-02-03T12:00:00")
    machine.tyl("init", "--no-agents")
    assert read_index(Vault(machine.vault), lambda index: index.note("old.md")).created == "2020-02-03"
