"""Files are the truth: saves outlast the user's own git work, and reads outlast damage."""

import pytest

from tests.sync.clones import Clone
from tyl.health.git_repair import repair_git
from tyl.host.errors import TylError
from tyl.primer.session_start import build_primer, greeted
from tyl.recall.answers import recall
from tyl.remember.curating import forget
from tyl.remember.draft import Draft
from tyl.remember.saving import remember
from tyl.vault.commits import Change, save, waiting_saves
from tyl.vault.damage import any_damage
from tyl.vault.vault import USER


def primer(clone):
    return greeted(clone.caller(), build_primer(clone.caller()))


def stop_at_a_conflict(laptop, desktop, mode):
    for clone in (desktop, laptop):
        clone.write("port.md", f"Staging listens on the port of the {clone.name}\n")
        clone.commit()
    desktop.sync()
    assert laptop.box.run("git", "pull", mode, cwd=laptop.root, check=False).returncode


@pytest.mark.parametrize(
    ("mode", "ending"),
    [
        ("--rebase", ["rebase --abort"]),
        ("--rebase", ["add -A", "rebase --abort"]),
        ("--rebase", ["rebase --skip"]),
        ("--rebase", ["add -A", "-c core.editor=true rebase --continue"]),
        ("--no-rebase", ["reset --hard"]),
    ],
)
def test_saves_made_while_git_is_stopped_stay_however_it_ends(laptop, desktop, mode, ending):
    user = laptop.caller()
    amended = remember(user, Draft("Always deploy to the blue cluster", type="rule"))
    forgotten = remember(user, Draft("Always squash before merging", type="rule"))
    laptop.sync()
    stop_at_a_conflict(laptop, desktop, mode)
    for colour in ("red", "green"):
        remember(user, Draft(f"Always deploy to the {colour} cluster", type="rule", amends=amended.name))
    forget(user, forgotten.name)
    remember(user, Draft("Never retry an upload", type="rule"))
    assert "in progress" in primer(laptop).greeting
    for command in ending:
        laptop.git(*command.split())
    told = "".join(primer(laptop).parts)
    assert "green" in told and "Never retry" in told and "squash" not in told
    laptop.sync()
    assert laptop.is_clean() and not waiting_saves(laptop.vault) and "green" in laptop.read(amended.path)
    assert all(path.startswith("port") for path in laptop.siblings())


@pytest.mark.parametrize(("line", "siblings"), [("three", 0), ("one", 1)])
def test_an_abort_loses_neither_the_save_nor_the_commit_that_it_brings_back(laptop, desktop, share, line, siblings):
    share("n.md", text := "one\n\ntwo\n\nthree\n")
    laptop.write("port.md", "First\n")
    laptop.commit()
    laptop.write("n.md", text.replace("one", "committed"))
    stop_at_a_conflict(laptop, desktop, "--rebase")
    save(laptop.vault, {"n.md": laptop.read("n.md").replace(line, "saved")}, Change("Amend", "remember", USER))
    laptop.git("rebase", "--abort")
    assert recall(laptop.caller(), "saved").results and recall(laptop.caller(), "committed").results
    assert len(laptop.siblings()) == siblings and "saved" in laptop.read("n.md")


def overwrite(file, data=b""):
    file.chmod(0o644)
    file.write_bytes(data)


def loose(clone, name):
    found = clone.git("rev-parse", name).strip()
    return clone.root / ".git/objects" / found[:2] / found[2:]


def cut_the_pack(clone):
    clone.git("gc", "-q")
    (pack,) = clone.root.glob(".git/objects/pack/*.pack")
    overwrite(pack, pack.read_bytes()[:200])


def garble_packed_refs(clone):
    clone.git("pack-refs", "--all")
    overwrite(clone.root / ".git/packed-refs", b"\0\0\0garbage")


DAMAGE = {
    "empty commit": lambda clone: overwrite(loose(clone, "HEAD")),
    "missing tree": lambda clone: loose(clone, "HEAD^{tree}").replace(clone.box.home / "lost"),
    "cut pack": cut_the_pack,
    "empty branch": lambda clone: overwrite(clone.root / ".git/refs/heads/main"),
    "missing branch": lambda clone: (clone.root / ".git/refs/heads/main").unlink(),
    "garbled packed refs": garble_packed_refs,
    "garbled HEAD": lambda clone: overwrite(clone.root / ".git/HEAD", b"\0" * 21),
    "garbled index": lambda clone: overwrite(clone.root / ".git/index", b"garbage"),
    "stray ref": lambda clone: clone.write(".git/refs/heads/main 2", clone.git("rev-parse", "HEAD")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_reads_go_on_and_the_repair_loses_no_note(machine, remote, laptop, damage):
    user = laptop.caller()
    remember(user, Draft("Never deploy on Fridays", type="rule"))
    laptop.write("by-hand.md", "The pager rotates on Thursdays\n")
    DAMAGE[damage](laptop)
    later = remember(user, Draft("Never retry an upload", type="rule"))
    told = primer(laptop)
    assert "Fridays" in told.parts[0] and "Never retry" in told.parts[0] and "tyl doctor --repair" in told.greeting
    assert recall(user, "pager").results
    with pytest.raises(TylError, match="tyl doctor --repair"):
        laptop.sync()
    files = laptop.files()
    assert repair_git(laptop.vault) and not any_damage(laptop.vault) and laptop.files() == files
    laptop.sync()
    assert laptop.is_clean() and laptop.files() == files and "damaged" not in primer(laptop).greeting
    assert {later.path, "by-hand.md"} <= set(machine.git("ls-tree", "-r", "--name-only", "main", cwd=remote).split())
    assert laptop.git("rev-list", "--max-parents=0", "--count", "HEAD") == "1\n"


def test_doctor_names_a_damaged_version_and_mends_it_from_the_file(machine):
    laptop = Clone(machine, "laptop").start()
    saved = remember(laptop.caller(), Draft("Never deploy on Fridays"))
    overwrite(file := loose(laptop, f"HEAD:{saved.path}"), b"garbage")
    assert file.name in (told := laptop.says("doctor")) and "tyl doctor --repair" in told
    assert "git data" not in laptop.says("doctor", "--repair")
    assert laptop.git("rev-parse", "HEAD").strip() == saved.commit and "Fridays" in laptop.git("show")


def test_without_any_whole_commit_the_files_start_a_new_history(machine):
    laptop = Clone(machine, "laptop").start()
    remember(laptop.caller(), Draft("Never deploy on Fridays"))
    files = laptop.files()
    cut_the_pack(laptop)
    repair_git(laptop.vault)
    assert laptop.files() == files and laptop.is_clean() and not any_damage(laptop.vault)
