import re
import shlex
import sys

import pytest

from tests.sync.clones import TOKEN, Clone, all_objects
from tyl.history.past_notes import recall_as_of
from tyl.history.undoing import undo
from tyl.history.versions import why
from tyl.host.errors import TylError
from tyl.mind.contacts import Contact, add_contact, log_interaction
from tyl.mind.preferences import Holder, Observation, forget_preference, list_preferences, observe
from tyl.purge.purge_plan import plan_for_note, plan_for_project, plan_for_session
from tyl.purge.removal import purge
from tyl.recall.answers import recall
from tyl.remember.curating import forget
from tyl.remember.draft import Draft
from tyl.remember.saving import remember
from tyl.review.proposals import Idea, ProposalKind
from tyl.review.proposing import propose
from tyl.review.waiting import pending_proposals
from tyl.sync.erasing import erase_history
from tyl.vault.commits import Change, save
from tyl.vault.events import Event, EventKind, append
from tyl.vault.logs import appended, read_log
from tyl.vault.notes.note import Source
from tyl.vault.session_folders import list_sessions
from tyl.vault.shown import Occasion, record_shown
from tyl.vault.vault import USER, Author, Vault
from tyl.worker.start import start_if_asked

SECRET = "The walrus merger closes in March"


def agent(clone, session, project=None):
    caller = clone.box.caller(project, Author(Source.AGENT, "codex", session))
    return caller._replace(vault=clone.vault)


def stored(clone):
    """Every byte that a clone holds: git's objects, tyl's state and the files."""
    files = (file for file in clone.root.rglob("*") if file.is_file() and "objects" not in file.parts)
    return (all_objects(clone.box, clone.root) + b"".join(file.read_bytes() for file in files)).lower()


def run_steps(clone, steps):
    for state in clone.box.home.glob("*/.git/tyl"):  # calls in this process have queued jobs, and started no worker
        start_if_asked(Vault(state.parents[1]))
    clone.box.settle()
    for step in steps:
        words = [word.strip('"') for word in shlex.split(step, posix=sys.platform != "win32")]
        clone.box.run(*words, cwd=clone.root, env={"TYL_VAULT": str(clone.root)})
        clone.box.settle()


def test_the_printed_steps_erase_a_note_from_every_clone(machine, remote, laptop, desktop):
    append(agent(laptop, "told"), Event(EventKind.PROMPT, SECRET))
    append(agent(laptop, "other"), Event(EventKind.PROMPT, "Fix the build"))
    saved = remember(agent(laptop, "told"), Draft(SECRET))
    record_shown(laptop.vault, "other", Occasion.PROMPT, [saved.path])
    save(
        laptop.vault, appended(laptop.vault, "repeats", {"note": saved.name}, {"note": "x"}), Change(SECRET, "r", USER)
    )
    append(agent(desktop, "told"), Event(EventKind.PROMPT, SECRET))
    for clone in (laptop, desktop):
        clone.write(f"{clone.name}.md", "Stays\n")
        clone.sync()
        for path, text in ((saved.path, f"{SECRET}, they say\n"), ("welcome.md", "Hello\n")):
            propose(clone.vault, Idea(ProposalKind.AMEND, text, "Why", (), {path: text}), Author(Source.AGENT))
    laptop.git("push", "-q", "origin", "dream/laptop")
    (laptop.root / saved.path).rename(laptop.root / "the wälrus.md")
    laptop.sync()
    unsynced = remember(agent(desktop, "later"), Draft("Deploys wait for Tuesday"))
    assert b"walrus" in all_objects(machine, remote) and recall(desktop.caller(), "walrus").confident

    purged = laptop.tyl("purge", "the wälrus")
    assert (purged["notes"], purged["sessions"]) == (["the wälrus.md"], ["told"])
    assert not recall_as_of("2099-01-01", laptop.caller(), "walrus").results
    run_steps(laptop, purged["steps"])
    run_steps(desktop, purged["steps_elsewhere"])
    laptop.sync()
    machine.git("gc", "-q", "--prune=now", cwd=remote)

    for held in (stored(laptop), stored(desktop), all_objects(machine, remote).lower()):
        assert not re.search("w(a|ä)lrus".encode(), held)
    assert laptop.files() == desktop.files() and {"laptop.md", "desktop.md"} <= set(laptop.files())
    assert [version.session for version in why(laptop.caller(), unsynced.name).history] == ["later"]
    assert laptop.git("rev-list", "--max-parents=0", "--count", "HEAD") == "1\n"
    assert laptop.git("log", "--format=%s").count("Edit by hand: desktop.md") == 1
    assert [session.id for session in list_sessions(laptop.vault)] == ["other"]
    assert [proposal.summary.strip() for proposal in pending_proposals(desktop.vault)] == ["Hello"]


def test_a_sync_between_the_steps_does_not_bring_it_back(laptop):
    saved = remember(laptop.caller(), Draft(SECRET))
    laptop.sync()
    purge(laptop.caller(), plan_for_note(laptop.caller(), saved.name))
    laptop.sync()
    erase_history(laptop.vault)
    with pytest.raises(TylError, match="--force-with-lease"):
        laptop.sync()
    assert "walrus" not in laptop.git("log", "-p")


def test_a_session_goes_with_its_notes_and_its_amendments(laptop):
    earlier = remember(agent(laptop, "first"), Draft("The build takes ten minutes"))
    append(agent(laptop, "second"), Event(EventKind.PROMPT, SECRET))
    added = remember(agent(laptop, "second"), Draft(SECRET))
    remember(agent(laptop, "second"), Draft("The build takes an hour", amends=earlier.name))
    purged = purge(laptop.caller(), plan_for_session(laptop.caller(), "sec"))
    assert (purged.notes, purged.sessions, purged.check) == ([added.path], ["second"], [earlier.path])
    assert "ten minutes" in laptop.read(earlier.path) and not list_sessions(laptop.vault) and laptop.is_clean()


def test_a_project_goes_with_its_forgotten_notes_and_its_sessions_on_every_machine(machine, laptop, desktop):
    walrus, app = machine.project("walrus"), machine.project("app")
    gone = remember(agent(laptop, "one", walrus), Draft(SECRET))
    remember(agent(laptop, "one", walrus), Draft("Tusks are measured in metres"))
    kept = remember(agent(laptop, "two", app), Draft("Deploys wait for Tuesday"))
    forget(laptop.caller(), gone.name)
    append(agent(desktop, "three", walrus), Event(EventKind.PROMPT, SECRET))
    for clone in (laptop, desktop):
        clone.sync()
    assert len(laptop.tyl("purge", "--project", "walrus", "--dry-run")["notes"]) == 2 and laptop.is_clean()
    purged = purge(laptop.caller(), plan_for_project(laptop.caller(), "walrus"))
    run_steps(laptop, purged.steps)
    run_steps(desktop, purged.steps_elsewhere)
    for clone in (laptop, desktop):
        assert not re.search(b"walrus merger|tusks|acme/walrus", all_objects(machine, clone.root).lower())
        assert kept.path in clone.files() and not list_sessions(clone.vault)


def test_a_person_goes_with_every_note_and_interaction_of_theirs(laptop):
    user = laptop.caller()
    first = add_contact(user, Contact("Wal Rus"))
    log_interaction(user, "Wal Rus", "Spoke of a divorce")
    forget(user, first.name)
    for name in ("Wal Rus", "Seal"):
        add_contact(user, Contact(name))
        log_interaction(user, name, f"Lunch with {name}")
    laptop.write("plans.md", "Ask wal rus\n")
    laptop.commit()
    purged = purge(user, plan_for_note(user, "Wal Rus"))
    assert (len(purged.notes), purged.check) == (2, ["plans.md"])
    assert [entry.facts["text"] for entry in read_log(laptop.vault, "interactions")] == ["Lunch with Seal"]
    assert not read_log(laptop.vault, "forgotten")
    erase_history(laptop.vault)
    history = laptop.git("log", "-p")
    assert not re.search("Wal Rus|wal-rus|divorce", history) and "Interaction: Seal" in history


def test_a_preference_goes_in_every_spelling(laptop):
    user = laptop.caller()
    for subject in ("walrus karaoke", "tabs", "Walrus-Karaoke"):
        observe(user, [Observation(Holder.USER, subject, True)])
    undo(user)
    forget_preference(user, Holder.USER, "walrus karaoke")
    assert laptop.tyl("purge", "--preference", "WALRUS karaoke")["log_lines"] == 2
    erase_history(laptop.vault)
    history = laptop.git("log", "-p")
    assert "walrus" not in history.lower() and "Observe: tabs" in history
    assert [preference.subject for preference in list_preferences(laptop.vault)] == ["tabs"]
    assert "Nothing has been observed" in laptop.fails("purge", "--preference", "walrus karaoke")


def test_a_note_called_like_a_logs_value_takes_only_its_own_lines(laptop):
    user = laptop.caller()
    observe(user, [Observation(Holder.USER, subject, True) for subject in ("tabs", "spaces")])
    laptop.write("user.md", "---\ntype: preference\ntitle: Spaces\n---\n")
    purge(user, plan_for_note(user, "user"))
    assert [preference.subject for preference in list_preferences(laptop.vault)] == ["tabs"]


def test_an_uncommitted_secret_is_purged_without_entering_history(machine):
    laptop = Clone(machine, "laptop").start()
    laptop.write("keys.md", f"{TOKEN}\n")
    laptop.write("index.md", "See [[keys]].\n")
    laptop.git("add", "index.md")
    assert purge(laptop.caller(), plan_for_note(laptop.caller(), "keys")).check == ["index.md"]
    assert TOKEN.lower().encode() not in stored(laptop)


def test_later_notes_at_a_purged_notes_paths_stay(machine):
    laptop = Clone(machine, "laptop").start()
    one_second = {"GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z"}  # so that no time tells the later note from the purged one
    laptop.write("todo.md", SECRET)
    laptop.commit(env=one_second)
    laptop.git("tag", "before")
    (laptop.root / "todo.md").rename(laptop.root / "merger.md")
    laptop.commit(env=one_second)
    laptop.write("todo.md", "Water the plants\n")
    laptop.commit(env=one_second)
    purge(laptop.caller(), plan_for_note(laptop.caller(), "merger"))
    laptop.write("merger.md", "Merge the two parsers\n")
    laptop.commit(env=one_second)
    before = laptop.files()
    run_steps(laptop, erase_history(laptop.vault).steps)
    assert laptop.files() == before and laptop.is_clean() and b"walrus" not in stored(laptop)


def test_only_the_user_purges(laptop):
    assert "Only the user" in laptop.fails("purge", "welcome", env={"CLAUDECODE": "1"})
    assert "Nothing has been purged" in laptop.fails("purge", "--history")
    assert "No note or session" in laptop.fails("purge", "--project", "global")
