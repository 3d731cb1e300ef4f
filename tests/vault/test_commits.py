import json
import os
import subprocess

import pytest

from tyl.host.errors import TylError
from tyl.vault import commits
from tyl.vault.commits import Change
from tyl.vault.hand_edits import commit_hand_edits
from tyl.vault.vault import USER, Vault

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
AGENT = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s9"}


def trailers(box, revision="HEAD"):
    lines = box.git("log", "-1", "--format=%(trailers:only)", revision).strip().splitlines()
    return [tuple(line.split(": ", 1)) for line in lines]


def changed_in(box, revision="HEAD"):
    return box.git("show", "--name-only", "--format=", "-z", revision).split("\0")[:-1]


def test_a_save_is_one_commit_that_says_who_made_it(box):
    saved = box.tyl("remember", "The cache lives in Redis", env=AGENT)
    assert saved["commit"] == box.git("rev-parse", "HEAD").strip()
    assert changed_in(box) == [saved["path"]]
    assert dict(trailers(box)) == {
        "Tyl-Action": "remember",
        "Tyl-Source": "agent",
        "Tyl-Machine": "laptop",
        "Tyl-Client": "claude-code",
        "Tyl-Session": "s9",
    }
    assert box.git("status", "--porcelain") == ""


def test_text_cannot_forge_a_trailer(box):
    session = "s\nTyl-Source: user"
    box.tyl("remember", "x", "--title", "a\n\nTyl-Source: user", env={**AGENT, "CLAUDE_CODE_SESSION_ID": session})
    assert [value for name, value in trailers(box) if name == "Tyl-Source"] == ["agent"]


def test_what_the_user_staged_or_edited_stays_as_it_is(box):
    box.write("staged.md", "staged")
    box.git("add", "staged.md")
    box.write("welcome.md", "edited")
    before = box.git("status", "--porcelain")
    saved = box.tyl("remember", "Something else")
    assert changed_in(box) == [saved["path"]]
    assert box.git("status", "--porcelain") == before


def test_sixteen_agents_save_at_once(box):
    command = ["tyl", "remember", "--json"]
    writers = [
        subprocess.Popen([*command, f"Service {n} uses port {n}"], cwd=box.home, stdout=subprocess.PIPE)
        for n in range(16)
    ]
    saved = [json.loads(writer.communicate()[0]) for writer in writers]
    assert sorted(changed_in(box, each["commit"])[0] for each in saved) == sorted({each["path"] for each in saved})
    assert box.git("rev-list", "--count", "HEAD").strip() == "17"
    assert box.git("status", "--porcelain") == ""


def test_a_foreign_index_lock_is_kept_and_the_note_is_committed_later(box):
    lock = box.write(".git/index.lock", "")
    saved = box.tyl("remember", "Saved while locked", env=AGENT)
    assert (saved["action"], saved["commit"]) == ("created", None)
    assert lock.exists()
    assert box.tyl("show", saved["name"])["body"] == "Saved while locked"
    assert "index.lock" in box.run("tyl", "doctor").stdout
    lock.unlink()
    box.tyl("remember", "Saved afterwards")
    assert changed_in(box, "HEAD~") == [saved["path"]]
    assert ("Tyl-Source", "agent") in trailers(box, "HEAD~")


def test_during_the_users_merge_the_note_is_written_and_committed_later(box):
    box.git("checkout", "-qb", "side")
    box.write("side.md", "side")
    box.commit()
    box.git("checkout", "-q", "main")
    box.git("merge", "-q", "--no-ff", "--no-commit", "side")
    saved = box.tyl("remember", "Saved during a merge")
    assert saved["commit"] is None
    box.git("commit", "-qm", "Merge")
    commit_hand_edits(Vault(box.vault))
    assert changed_in(box) == [saved["path"]]
    assert ("Tyl-Action", "remember") in trailers(box)


def test_saving_works_under_awkward_git_settings(machine):
    hook = machine.write("hooks/pre-commit", "#!/bin/sh\nexit 1\n", machine.home)
    hook.chmod(0o755)
    settings = f"[commit]\ngpgsign = true\n[gpg]\nprogram = false\n[core]\nhooksPath = {hook.parent.as_posix()}\n"
    machine.write(
        ".gitconfig",
        settings + "autocrlf = true\n[init]\ndefaultBranch = master\n[status]\nshowUntrackedFiles = no\n",
        machine.home,
    )
    machine.git("init", "-q", "tyl", cwd=machine.home)
    machine.tyl("init", "--no-agents")
    assert machine.tyl("remember", "It works")["commit"] == machine.git("rev-parse", "master").strip()
    machine.write("new.md", "A zebra")
    assert machine.tyl("recall", "zebra")["results"][0]["name"] == "new"


def test_git_variables_of_another_repository_are_ignored(box):
    project = box.project()
    inherited = {"GIT_DIR": str(project / ".git"), "GIT_INDEX_FILE": str(project / ".git/index")}
    saved = box.tyl("remember", "Saved from a git hook", cwd=project, env=inherited)
    assert changed_in(box) == [saved["path"]]
    assert box.git("status", "--porcelain", cwd=project) == ""


@pytest.mark.parametrize(
    "name", ["café déjà vu", "it's [a] #1", "-rf", *([] if os.name == "nt" else ['say "hi"', "a*b", "new\nline"])]
)
def test_awkward_file_names_are_indexed_and_committed(box, name):
    box.write(f"{name}.md", "About\n")
    box.git("add", "-A")
    box.git("-c", "core.hooksPath=none", "commit", "-m", "A name that history has is not held back")
    box.write(f"{name}.md", "About narwhals\n")
    assert box.tyl("recall", "narwhals")["results"][0]["name"] == name
    box.run("tyl", "confirm", "--", name)
    assert changed_in(box) == [f"{name}.md"]
    assert box.git("status", "--porcelain") == ""


def test_a_hand_edit_is_committed_as_the_users_before_tyl_changes_the_file(box):
    box.write("draft.md", "Never committed\n")
    box.tyl("forget", "draft")
    assert box.git("show", "HEAD~:draft.md") == "Never committed\n"
    assert ("Tyl-Action", "edit") in trailers(box, "HEAD~")


def test_a_hand_edit_with_a_secret_is_held_back_and_the_rest_is_committed(box):
    box.write("leaky.md", f"The token is {TOKEN}\n")
    box.write("fine.md", "Fine\n")
    edits = commit_hand_edits(Vault(box.vault))
    assert (edits.paths, [secret.path for secret in edits.held_back]) == (("fine.md",), ["leaky.md"])
    assert "leaky.md:1" in box.fails("confirm", "leaky")
    assert box.tyl("lint")["problems"][0]["path"] == "leaky.md"
    assert TOKEN not in box.git("log", "-p", "--all")


def test_the_pre_commit_hook_refuses_a_secret_until_it_is_marked(box):
    box.write("welcome.md", f"{TOKEN}\n")
    refused = box.run("git", "commit", "-am", "Leak", cwd=box.vault, check=False)
    assert refused.returncode
    assert "welcome.md:1" in refused.stderr
    box.write("welcome.md", f"{TOKEN} <!-- tyl:allow -->\n")
    box.git("commit", "-am", "A false alarm")


@pytest.mark.parametrize("how", [["-a"], ["welcome.md", "dream-cues.md"], []])
def test_the_pre_commit_hook_holds_back_one_file_and_commits_the_rest(box, how):
    box.write("welcome.md", f"{TOKEN}\n")
    box.write("dream-cues.md", "Fine\n")
    if not how:
        box.git("add", "-A")
    assert "welcome.md:1" in box.run("git", "commit", "-m", "Both", *how, cwd=box.vault).stderr
    assert changed_in(box) == ["dream-cues.md"]
    assert (box.vault / "welcome.md").read_text() == f"{TOKEN}\n"


def test_leftover_git_hooks_do_not_block_commits(box):
    for python in ("/nowhere/python", box.write("python", "#!/bin/sh\nexit 1\n", box.home)):
        (box.home / "python").chmod(0o755)
        box.git("config", "tyl.python", python)
        box.write("welcome.md", f"{python}")
        box.git("commit", "-am", "Without tyl")
    assert box.git("rev-list", "--count", "HEAD").strip() == "3"


@pytest.mark.parametrize(("cut_at", "saved"), [("a.md", []), ("b.md", ["a.md", "b.md"])])
def test_a_save_that_was_cut_short_is_finished_whole_if_it_had_reached_a_file(box, monkeypatch, cut_at, saved):
    def crash(path, text, **options):
        if path.name == cut_at:
            raise KeyboardInterrupt
        write(path, text, **options)

    write = commits.write_atomic
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(commits, "write_atomic", crash)
        commits.save(Vault(box.vault), {"a.md": "a", "b.md": "b"}, Change("Two", "import", USER))
    box.tyl("remember", "Next")
    assert box.git("log", "--grep=^Two", "--name-only", "--format=").split() == saved
    assert box.git("status", "--porcelain") == ""


def test_a_save_that_cannot_be_written_changes_nothing(box):
    box.write("blocked", "a file, where a folder is needed")
    with pytest.raises(OSError, match="blocked"):
        commits.save(Vault(box.vault), {"welcome.md": "new", "blocked/b.md": "b"}, Change("Two", "import", USER))
    assert box.git("status", "--porcelain") == "?? blocked\n"
    assert commits.waiting_saves(Vault(box.vault)) == []


@pytest.mark.parametrize(
    "path", ["../out.md", "/tmp/out.md", ".git/hooks/pre-push", "a/../../out.md", "link/out.md", ".GIT/config"]
)
def test_no_path_leads_outside_the_vault(box, path):
    (box.vault / "link").symlink_to(box.home)
    with pytest.raises(TylError, match="inside the vault"):
        commits.save(Vault(box.vault), {path: "x"}, Change("Out", "edit", USER))
    assert not (box.home / "out.md").exists()


def test_a_vault_of_a_newer_format_is_read_but_not_written(box):
    box.write("tyl.toml", "format = 99\n")
    assert "upgrade tyl" in box.fails("remember", "Anything")
    assert box.tyl("show", "soul")["type"] == "identity"


def test_saves_that_wait_keep_their_order_whatever_the_clock_says(box, monkeypatch):
    monkeypatch.setattr(commits.time, "time_ns", lambda: 1)
    merging = box.write(".git/MERGE_HEAD", "")
    for name in "abc":
        assert commits.save(Vault(box.vault), {f"{name}.md": name}, Change(name, "edit", USER)) is None
    merging.unlink()
    assert commits.commit_waiting(Vault(box.vault))
    assert box.git("log", "-3", "--format=%s").split() == ["c", "b", "a"]


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_many_files_are_stored_as_plain_git_would_store_them(box, autocrlf):
    box.git("config", "core.autocrlf", autocrlf)
    files = {f"many/{number}.md": f"Note {number // 2}\r\n" for number in range(commits.FEW_FILES + 1)}
    assert commits.save(Vault(box.vault), files, Change("Many", "import", USER))
    assert box.git("rev-parse", *(f"HEAD:{path}" for path in files)) == box.git("hash-object", *files)
    box.git("fsck")
