"""A purge on the laptop meets what the desktop did before it knew."""

import re

import pytest

from tests.sync.clones import Clone
from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.files import locked
from tyl.mind.contacts import Contact, add_contact, log_interaction
from tyl.purge.purge_plan import plan_for_note
from tyl.purge.removal import purge
from tyl.sync.erasing import erase_history

SECRET = "The walrus merger closes in March\nIt is worth a lot\nTell nobody about it\n"
PLANTS = "Water the plants\nFeed the cat\nCall the plumber\n"
LONGER = SECRET + "".join(f"Further detail number {number}\n" for number in range(5))
# The commits of the desktop, which starts with the secret in todo.md, and the files that must remain.
WORK = {
    "edits it": ([{"todo.md": LONGER}], {}),
    "renames and edits it at once": ([{"todo.md": None, "a.md": f"{SECRET}More\n"}], {}),
    "renames it twice": ([{"todo.md": None, "a.md": SECRET}, {"a.md": None, "b.md": SECRET}], {}),
    "renames and rewrites it": ([{"todo.md": None, "a.md": SECRET}, {"a.md": LONGER}], {}),
    "renames and deletes it": ([{"todo.md": None, "a.md": SECRET}, {"a.md": None}], {}),
    "renames it in two commits": ([{"todo.md": None}, {"a.md": SECRET}], {}),
    "deletes and restores it": ([{"todo.md": None}, {"todo.md": SECRET}], {}),
    "renames it for another": ([{"todo.md": None, "a.md": SECRET}, {"todo.md": PLANTS}], {"todo.md": PLANTS}),
    "deletes it for another": ([{"todo.md": None}, {"todo.md": PLANTS}], {"todo.md": PLANTS}),
    "moves another there": (
        [{"todo.md": None}, {"a.md": PLANTS}, {"a.md": None, "todo.md": PLANTS}],
        {"todo.md": PLANTS},
    ),
}
whenever_the_desktop_syncs = pytest.mark.parametrize("when", ["before the purge", "after it", "only pulls", "not yet"])


def purge_note(clone, name):
    purge(clone.caller(), plan_for_note(clone.caller(), name))


def erase_everywhere(laptop, desktop, when="not yet"):
    """Returns the conflicts that any sync on the way reported."""
    syncs = [desktop.sync()] if when == "before the purge" else []
    syncs.append(laptop.sync())
    if when in ("after it", "only pulls"):
        syncs += desktop.sync(push=when == "after it"), laptop.sync()
    erase_history(laptop.vault)
    laptop.git("push", "-q", "--force-with-lease")
    syncs += desktop.sync(), laptop.sync()
    assert desktop.git("rev-parse", "HEAD") == laptop.git("rev-parse", "HEAD")
    assert desktop.is_clean() and laptop.is_clean() and not laptop.siblings()
    assert not re.search("(?i)wal.?rus|divorce", laptop.git("log", "-p", "-m"))
    return [clash for synced in syncs for clash in synced.conflicts]


def notes(clone):
    return {path: clone.read(path) for path in ("todo.md", "a.md", "b.md") if path in clone.files()}


@whenever_the_desktop_syncs
@pytest.mark.parametrize("work", WORK)
def test_the_note_goes_under_any_name_and_no_other_does(laptop, desktop, share, work, when):
    share("todo.md", SECRET)
    commits, remaining = WORK[work]
    for files in commits:
        for path, text in files.items():
            desktop.write(path, text) if text else (desktop.root / path).unlink()
        desktop.commit()
    purge_note(laptop, "todo")
    conflicts = erase_everywhere(laptop, desktop, when)
    assert notes(laptop) == remaining
    assert {clash.path for clash in conflicts} <= set(remaining)  # a merge names a file that stays at a deleted path


@whenever_the_desktop_syncs
def test_a_persons_new_log_lines_go_too(laptop, desktop, when):
    add_contact(laptop.caller(), Contact("Wal Rus", SECRET))
    for clone in (laptop, desktop):
        clone.sync()
    log_interaction(desktop.caller(), "Wal Rus", "Spoke of a divorce")
    desktop.write("a.md", PLANTS)
    purge_note(laptop, "Wal Rus")
    assert not erase_everywhere(laptop, desktop, when)
    assert notes(laptop) == {"a.md": PLANTS}


@whenever_the_desktop_syncs
def test_a_file_that_the_purge_never_saw_stays_with_its_edit(laptop, desktop, when):
    laptop.write("todo.md", SECRET)
    laptop.commit()
    desktop.write("todo.md", PLANTS)
    desktop.sync()
    desktop.write("todo.md", f"{PLANTS}Buy milk\n")
    purge_note(laptop, "todo")
    erase_everywhere(laptop, desktop, when)
    assert notes(laptop) == {"todo.md": f"{PLANTS}Buy milk\n"}


def test_a_file_that_was_kept_is_left_alone_by_later_erasures(laptop, desktop, share):
    share("b.md", "The seal is next\n")  # so that the remote's history has to be rewritten
    purge_note(laptop, "b")
    laptop.write("todo.md", SECRET)
    laptop.commit()
    desktop.write("todo.md", PLANTS)
    purge_note(laptop, "todo")
    erase_everywhere(laptop, desktop)
    assert erase_history(laptop.vault).commits == 0
    (desktop.root / "todo.md").rename(desktop.root / "a.md")
    purge_note(laptop, "welcome")
    erase_everywhere(laptop, desktop)
    assert notes(laptop) == {"a.md": PLANTS}


def test_a_sibling_that_was_never_pushed_goes(laptop, desktop, share):
    share("todo.md", SECRET)
    for clone, month in ((laptop, "April"), (desktop, "May")):
        clone.write("todo.md", SECRET.replace("March", month))
        clone.sync(push=clone is laptop)
    (desktop.root / desktop.siblings()[0]).unlink()
    purge_note(laptop, "todo")
    erase_everywhere(laptop, desktop)
    assert notes(laptop) == {}


def test_a_machine_that_was_away_follows_two_erasures_at_once(machine, remote, laptop, desktop, share):
    for path in ("todo.md", "a.md"):
        share(path, f"{SECRET}{path}" if path == "todo.md" else "The seal is next\n")
    away = Clone(machine, "away").join(remote)
    (away.root / "todo.md").rename(away.root / "moved.md")
    away.write("b.md", PLANTS)
    for name in ("todo", "a"):
        purge_note(laptop, name)
        erase_everywhere(laptop, desktop)
    away.sync()
    assert notes(away) == {"b.md": PLANTS} and not re.search("walrus|The seal", away.git("log", "-p", "-m"))


def test_two_machines_that_erase_at_once_keep_neither_note(laptop, desktop, share):
    for path in ("a.md", "b.md"):
        share(path, f"{SECRET}{path}")
    for clone, name in ((laptop, "b"), (desktop, "a")):
        purge_note(clone, name)
        erase_history(clone.vault)
    laptop.git("push", "-q", "--force-with-lease")
    with pytest.raises(TylError, match="--force-with-lease"):
        desktop.sync()
    assert "walrus" not in desktop.git("log", "-p", "-m")


def test_a_purge_looks_into_the_remotes_history_only_in_its_turn(laptop, share, monkeypatch):
    """A sync that rewrites commits just then would be given the purge's result for its own."""
    share("todo.md", SECRET)
    run, were_free = git.run, []

    def noting_the_lock(root, *args, **options):
        if "fast-export" in args:
            with locked(laptop.vault.state / local_state.WRITE_LOCK) as is_free:
                were_free.append(is_free)
        return run(root, *args, **options)

    monkeypatch.setattr(git, "run", noting_the_lock)
    purge_note(laptop, "todo")
    assert were_free and not any(were_free)
