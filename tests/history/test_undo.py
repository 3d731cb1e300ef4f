import pytest

from tests.sync.clones import Clone, bare
from tyl.history.undoing import undo
from tyl.host.errors import TylError
from tyl.mind.preferences import Holder, Observation, list_preferences, observe
from tyl.purge.purge_plan import plan_for_note
from tyl.purge.removal import purge
from tyl.remember.curating import confirm, forget
from tyl.remember.draft import Draft
from tyl.remember.saving import remember
from tyl.sync.erasing import erase_history
from tyl.vault.commits import Change, save
from tyl.vault.forgotten import forgotten_at
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author

AGENT = Author(Source.AGENT, "codex", "session-one")
FACT = "The staging database listens on port 6543"


def agent_saves(clone, path, text):
    return save(clone.vault, {path: text}, Change(f"Save {path}", "amend", AGENT))


def test_undo_goes_back_one_change_at_a_time(laptop):
    first, second = (remember(laptop.caller(), Draft(text)).path for text in (FACT, "Deploys wait for Tuesday"))
    assert laptop.tyl("undo")["paths"] == [second]
    done = undo(laptop.caller())
    assert done.paths == [first] and first not in laptop.files() and laptop.is_clean()
    assert "no change" in laptop.fails("undo")
    undo(laptop.caller(), done.commit)
    assert FACT in laptop.read(first)


def test_an_observation_or_a_purge_is_a_last_change_too(laptop):
    kept, purged = (remember(laptop.caller(), Draft(text)).path for text in ("Deploys wait for Tuesday", FACT))
    observe(laptop.caller(), [Observation(Holder.USER, "tabs", True)])
    purge(laptop.caller(), plan_for_note(laptop.caller(), purged))
    assert undo(laptop.caller()).paths == [purged]
    with pytest.raises(TylError, match="Nothing has been purged"):
        erase_history(laptop.vault)
    undo(laptop.caller())
    assert not list_preferences(laptop.vault) and {kept, purged} <= set(laptop.files())


def test_later_edits_and_renames_stay(laptop):
    agent_saves(laptop, "n.md", "one\n\ntwo\n\nthree\n")
    commit = agent_saves(laptop, "n.md", "ONE\n\ntwo\n\nthree\n")
    (laptop.root / "n.md").rename(laptop.root / "m.md")
    laptop.commit()
    laptop.write("m.md", "ONE\n\ntwo\n\nthree, by hand\n")
    assert undo(laptop.caller(), commit[:8]).kept == []
    assert laptop.read("m.md") == "one\n\ntwo\n\nthree, by hand\n" and laptop.is_clean()


def test_a_whole_session_goes_but_not_what_the_user_built_on(laptop):
    laptop.write("old.md", "As it was\n")
    laptop.commit()
    for path, text in (("a.md", "A\n"), ("a.md", "A again\n"), ("b.md", "B\n"), ("old.md", "Amended\n")):
        agent_saves(laptop, path, text)
    laptop.write("b.md", "B, corrected by hand\n")
    assert "Kept b.md" in laptop.says("undo", "--session", "session-o")
    assert "a.md" not in laptop.files() and laptop.read("old.md") == "As it was\n" and "hand" in laptop.read("b.md")
    assert undo(laptop.caller(), session="session-one").commit is None


def test_a_learned_note_that_is_undone_is_not_learned_again(laptop):
    remember(laptop.caller(AGENT), Draft(FACT))
    done = undo(laptop.caller())
    assert forgotten_at(laptop.vault, (), FACT)
    undo(laptop.caller(), done.commit)
    assert forgotten_at(laptop.vault, (), FACT) is None


def test_undoing_forget_lifts_it_also_from_another_machine(machine):
    laptop = Clone(machine, "laptop").start(remote := bare(machine))
    saved, other = (remember(laptop.caller(), Draft(text)) for text in (FACT, "Deploys wait for Tuesday"))
    commit = forget(laptop.caller(), saved.name).commit
    laptop.sync()
    desktop = Clone(machine, "desktop").join(remote)
    forget(laptop.caller(), other.name)
    undo(desktop.caller(), commit)
    desktop.sync()
    laptop.sync()
    assert FACT in laptop.read(saved.path) and forgotten_at(laptop.vault, (), FACT) is None
    assert forgotten_at(laptop.vault, (), other.title)


def test_an_agent_undoes_only_an_agents_work(laptop):
    agent = laptop.caller(AGENT)
    users = remember(laptop.caller(), Draft("Deploys wait for Tuesday"))
    own = remember(agent, Draft(FACT))
    amended = remember(agent, Draft(f"{FACT}, over TLS", amends=own.name))
    confirm(laptop.caller(), own.name)
    for commit in (users.commit, None):
        with pytest.raises(TylError, match="Only the user"):
            undo(agent, commit)
    assert undo(agent, amended.commit).kept == [own.path]
    fresh = remember(agent, Draft("The linter runs in the editor"))
    assert undo(agent).paths == [fresh.path] and forgotten_at(laptop.vault, (), fresh.title) is None


@pytest.mark.parametrize(
    ("commit", "message"), [("HEAD", "cannot be undone"), ("--all", "no commit"), ("", "no commit")]
)
def test_what_cannot_be_undone_is_refused(laptop, commit, message):
    with pytest.raises(TylError, match=message):
        undo(laptop.caller(), commit)
