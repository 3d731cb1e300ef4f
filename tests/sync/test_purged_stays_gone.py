"""Nothing brings a purged note back, uploads it, or keeps a copy of it."""

import re

import pytest

from tests.sync.clones import TOKEN, all_objects
from tests.sync.test_purging import SECRET, agent
from tests.sync.test_purging_meanwhile import purge_note
from tyl.history.undoing import undo
from tyl.mind.contacts import Contact, add_contact, log_interaction
from tyl.purge.purge_plan import plan_for_note
from tyl.purge.removal import purge
from tyl.recall.answers import recall
from tyl.remember.draft import Draft
from tyl.remember.saving import remember
from tyl.sync.contradictions import conflicts, resolve
from tyl.sync.erasing import erase_history
from tyl.vault.events import Event, EventKind, append
from tyl.vault.purge_marks import path_marks
from tyl.vault.session_folders import list_sessions
from tyl.vault.shown import Occasion, record_shown

TEXT = f"{SECRET}\nIt is worth a lot\nTell nobody about it\n"
NO_HOOKS = ("-c", "core.hooksPath=none")


def is_served(clone):
    return bool(recall(clone.caller(), "walrus").results)


@pytest.mark.parametrize("work", ["nothing", "edit", "rename"])
@pytest.mark.parametrize("pushes", [True, False])
def test_a_note_that_plain_git_brings_back_is_not_served_and_goes_again(
    machine, remote, laptop, desktop, share, work, pushes
):
    share("merger.md", TEXT)
    assert is_served(desktop)
    purge_note(laptop, "merger")
    laptop.sync()
    erase_history(laptop.vault)
    laptop.git("push", "-q", "--force-with-lease")
    if work == "edit":
        desktop.write("merger.md", f"{TEXT}More\n")
    elif work == "rename":
        desktop.git("mv", "merger.md", "other.md")
    desktop.write("mine.md", "Stays\n")
    desktop.commit()
    desktop.git(*NO_HOOKS, "pull", "-q", "--no-edit")
    assert b"walrus" in b"".join(desktop.files().values()) and not is_served(desktop)
    if pushes:
        desktop.git("push", "-q", "--no-verify")
    assert len((laptop if pushes else desktop).sync().purged_again) == 1
    for clone in (desktop, laptop):
        clone.sync()
        assert b"walrus" not in b"".join(clone.files().values()) and "mine.md" in clone.files()
    if pushes:
        erase_history(laptop.vault)
        laptop.git("push", "-q", "--force-with-lease")
    assert "walrus" not in machine.git("log", "-p", "-m", "main", cwd=remote)


@pytest.fixture
def erased(laptop, desktop, share):
    """On the laptop and the remote, while the desktop has a commit of its own."""
    share("own.md", "One\n")
    share("merger.md", TEXT)
    purge_note(laptop, "merger")
    laptop.sync()
    erase_history(laptop.vault)
    laptop.git("push", "-q", "--force-with-lease")
    desktop.write("mine.md", "Stays\n")
    desktop.commit()


@pytest.mark.parametrize(
    "commands",
    [
        ["pull --no-edit"],
        ["pull --no-edit --autostash"],
        ["pull --rebase --autostash"],
        ["fetch", "rebase --autostash origin/main"],  # which replays the erased commits too
    ],
)
def test_plain_git_goes_on_after_an_erasure_and_uploads_nothing_of_it(machine, remote, erased, desktop, commands):
    desktop.write("own.md", "One\nTwo\n")
    desktop.write("merger.md", f"{TEXT}More\n")
    for command in commands:
        desktop.git(*command.split())
    desktop.git("add", "-A")
    desktop.git("commit", "-qm", "Backup")
    desktop.git("push", "-q")
    assert b"walrus" not in machine.git("log", "-p", "-m", "main", cwd=remote).encode()
    assert machine.git("show", "main:own.md", "main:mine.md", cwd=remote) == "One\nTwo\nStays\n"


def test_a_push_that_would_bring_it_back_is_refused_only_once(machine, remote, erased, desktop):
    desktop.git(*NO_HOOKS, "pull", "-q", "--no-edit")
    assert "push again" in machine.run("git", "push", cwd=desktop.root, check=False).stderr
    desktop.git("push", "-q")
    assert "walrus" not in machine.git("log", "-p", "-m", "main", cwd=remote) and not is_served(desktop)
    desktop.sync()
    assert b"walrus" not in all_objects(machine, desktop.root)


@pytest.mark.parametrize("syncs_first", [True, False])
def test_a_remote_that_never_had_it_needs_no_force_push(machine, remote, laptop, desktop, syncs_first):
    saved = remember(agent(laptop, "told"), Draft(SECRET))
    append(agent(desktop, "told"), Event(EventKind.PROMPT, SECRET))
    steps = purge(laptop.caller(), plan_for_note(laptop.caller(), saved.name)).steps
    if syncs_first:
        laptop.sync()
    assert "--force" not in " ".join([*steps, *erase_history(laptop.vault).steps])
    assert b"walrus" not in all_objects(machine, laptop.root)
    desktop.write("mine.md", "Stays\n")
    for clone in (desktop, laptop, desktop):
        clone.sync()
    assert b"walrus" not in all_objects(machine, remote) and "mine.md" in laptop.files()
    assert not list_sessions(desktop.vault)


def test_an_edit_that_was_held_back_does_not_bring_a_purged_note_back(laptop, desktop, share):
    share("merger.md", TEXT)
    desktop.write("merger.md", f"{TEXT}{TOKEN}\n")
    purge_note(laptop, "merger")
    for clone in (laptop, desktop):
        clone.sync()
    assert [held.kind for held in desktop.sync().held_back] == ["purged"] and not is_served(desktop)


def test_a_purged_note_that_was_never_pushed_does_not_reach_the_remote(machine, remote, laptop):
    pushed = laptop.git("rev-parse", "HEAD").strip()
    add_contact(laptop.caller(), Contact("Wal Rus", SECRET))
    log_interaction(laptop.caller(), "Wal Rus", "Spoke of a divorce")
    kept = remember(laptop.caller(), Draft("Deploys wait for Tuesday"))
    purge_note(laptop, "Wal Rus")
    laptop.sync()
    assert not re.search(b"(?i)wal.?rus|divorce", all_objects(machine, remote))
    assert kept.path in machine.git("diff", "--name-only", pushed, "main", cwd=remote) and laptop.is_clean()


def test_a_purged_file_that_a_backup_restores_is_neither_served_nor_committed(laptop, share):
    share("merger.md", TEXT)
    purge_note(laptop, "merger")
    laptop.write("merger.md", TEXT)
    assert [held.kind for held in laptop.sync().held_back] == ["purged"] and not is_served(laptop)
    laptop.write("merger.md", "Another walrus\n")
    assert laptop.sync().committed == 1 and is_served(laptop)


def test_a_purge_that_was_undone_stays_undone_when_history_is_rewritten(laptop, share):
    share("first.md", "The seal is next\n")
    share("merger.md", TEXT)
    purge_note(laptop, "merger")
    undo(laptop.caller())
    assert is_served(laptop) and laptop.is_clean()
    purge_note(laptop, "first")
    erase_history(laptop.vault)
    laptop.git("push", "-q", "--force-with-lease")
    assert not laptop.sync().purged_again and is_served(laptop)


def test_tyl_prunes_by_itself_and_keeps_the_users_stash(machine, laptop):
    for text in ("First", "Second"):
        laptop.write("welcome.md", text)
        laptop.git("stash", "-q")
    saved = remember(laptop.caller(), Draft(SECRET))
    purged = purge(laptop.caller(), plan_for_note(laptop.caller(), saved.name))
    steps = [*purged.steps, *purged.steps_elsewhere, *erase_history(laptop.vault).steps]
    assert not re.search(r"\b(gc|reflog)\b", " ".join(steps))
    assert b"walrus" not in all_objects(machine, laptop.root)
    assert laptop.git("stash", "list").count("\n") == 2


def test_no_local_state_keeps_a_purged_notes_words_or_name(laptop):
    saved = remember(agent(laptop, "wrote"), Draft(SECRET))
    append(agent(laptop, "named"), Event(EventKind.PROMPT, f"Look at {saved.name}"))
    append(agent(laptop, "shown"), Event(EventKind.PROMPT, "Fix the build"))
    record_shown(laptop.vault, "shown", Occasion.PROMPT, [saved.path])
    for session in ("wrote", "shown", "unrelated"):
        laptop.write(f"journal/sessions/{session}.md", f"---\ntype: session\nsession: {session}\n---\nA deal came up\n")
    laptop.write(".git/tyl/events/sessions/_shown/held.json", f'["prompt", ["{SECRET}"]]')
    laptop.write(".git/tyl/last-sync.json", f'[null, "A folder is in the way of {saved.path}"]')
    laptop.write(f".git/tyl/unsaved/{saved.name}.md", "An edit")
    purged = purge(laptop.caller(), plan_for_note(laptop.caller(), saved.name))
    assert purged.check == ["journal/sessions/shown.md", "journal/sessions/wrote.md"]
    files = (file for file in laptop.vault.state.rglob("*") if file.is_file())
    assert [file for file in files if b"walrus" in file.read_bytes().lower() or "walrus" in file.name] == []


@pytest.mark.parametrize(
    "suffix",
    [
        " (Sam's conflicted copy 2027-01-04)",
        " (conflicted copy 2027-01-04 093015)",
        " (Conflicted copy laptop 202701040930)",
        ".sync-conflict-20270104-093015-ABCDEF7",
        "_conflict-20270104-093015",
        "-DESKTOP-4F2KQ9A",
        "-Sam\u2019s MacBook Pro-2",
    ],
)
def test_a_file_syncers_copy_is_a_conflict_and_is_purged_with_its_original(laptop, suffix):
    laptop.write("a/merger.md", TEXT)
    laptop.write(copy := f"a/merger{suffix}.md", TEXT.replace("March", "May"))
    laptop.write("merger.md", "A namesake\n")
    (conflict,) = conflicts(laptop.caller())
    assert [side.path for side in conflict.sides] == ["a/merger.md", copy]
    purge_note(laptop, "a/merger.md")
    assert not is_served(laptop) and "merger.md" in laptop.files()


@pytest.mark.parametrize(("keep", "months"), [("copy", ["May"]), ("both", ["March", "May"])])
def test_a_file_syncers_copy_can_be_resolved(laptop, keep, months):
    laptop.write("merger.md", TEXT)
    laptop.write(copy := "merger (conflicted copy 2027-01-04).md", TEXT.replace("March", "May"))
    resolve(laptop.caller(), "merger.md", copy if keep == "copy" else keep)
    texts = sorted(data.decode() for path, data in laptop.files().items() if path.startswith("merger"))
    assert texts == [TEXT.replace("March", month) for month in months] and not conflicts(laptop.caller())


def test_another_machines_note_at_a_path_that_the_purged_one_once_had_stays(laptop, desktop, share):
    share("todo.md", TEXT)
    desktop.write("todo.md", "Water the plants\n")
    desktop.commit(env={"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"})
    laptop.git("mv", "todo.md", "merger.md")
    laptop.commit()
    laptop.git("fetch", "-q", desktop.root, "main")
    laptop.git("merge", "-q", "-s", "ours", "--no-commit", "FETCH_HEAD")
    laptop.write("todo.md", "Water the plants\n")
    laptop.commit()
    purge_note(laptop, "merger")
    assert not laptop.sync().purged_again and recall(laptop.caller(), "plants").results
    erase_history(laptop.vault)
    assert recall(laptop.caller(), "plants").results and not is_served(laptop)


@pytest.mark.parametrize("returns", ["from a backup", "by plain git"])
def test_a_purge_that_marked_only_paths_knows_its_note(laptop, desktop, share, returns):
    """As tyl 0.1 made them."""
    share("merger.md", TEXT)
    purge(laptop.caller(), plan_for_note(laptop.caller(), "merger")._replace(marks=frozenset(path_marks("merger.md"))))
    laptop.sync()
    if returns == "from a backup":
        laptop.write("merger.md", TEXT)
        assert [held.kind for held in laptop.sync().held_back] == ["purged"] and not is_served(laptop)
    else:
        erase_history(laptop.vault)
        laptop.git("push", "-q", "--force-with-lease")
        desktop.git(*NO_HOOKS, "pull", "-q", "--no-edit")
        assert "merger.md" in desktop.files() and not is_served(desktop)
        assert desktop.sync().purged_again == ["merger.md"]


def test_a_numbered_copy_is_a_conflict_only_where_tyl_made_the_name(laptop):
    path = remember(laptop.caller(), Draft("The walrus merger closes in March")).path
    laptop.write(copy := path.replace(".md", " 2.md"), laptop.read(path).replace("March", "May"))
    for own in ("Chapter.md", "Chapter 2.md", "setup.md", "setup-laptop-settings.md"):
        laptop.write(own, f"About {own}\n")
    (conflict,) = conflicts(laptop.caller())
    assert [side.path for side in conflict.sides] == [path, copy]
    purge_note(laptop, path)
    assert not is_served(laptop)


def test_a_numbered_namesake_is_purged_if_it_is_a_copy_and_named_if_not(laptop):
    form = "## Who was at this meeting\n## What was decided at it\n## What is to be done next\n"
    laptop.write("templates/meeting.md", form)
    laptop.write("merger.md", form + TEXT)
    laptop.write("merger 2.md", form + TEXT.replace("March", "May"))
    laptop.write("merger-STUDY.md", form + TEXT.replace("March", "June"))
    laptop.write("merger 3.md", f"{form}The two parsers become one\n")
    laptop.commit()
    purged = purge(laptop.caller(), plan_for_note(laptop.caller(), "merger.md"))
    assert sorted(purged.notes) == ["merger 2.md", "merger-STUDY.md", "merger.md"] and "merger 3.md" in purged.check
    laptop.write("merger 4.md", form + TEXT)  # iCloud delivers it late
    assert [held.kind for held in laptop.sync().held_back] == ["purged"] and not is_served(laptop)
