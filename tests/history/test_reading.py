"""`why`, `log` and `recall --as-of`."""

import pytest

from tests.sync.clones import Clone
from tyl.history import past_notes
from tyl.history.past_notes import recall_as_of
from tyl.history.undoing import undo
from tyl.history.versions import Wanted, feed, why
from tyl.host.errors import TylError
from tyl.recall.answers import recall
from tyl.remember.curating import forget
from tyl.vault.commits import Change, save
from tyl.vault.git_log import histories, list_commits
from tyl.vault.hand_edits import commit_hand_edits
from tyl.vault.notes import reader
from tyl.vault.notes.note import Source
from tyl.vault.vault import USER, Author

AGENT = Author(Source.AGENT, "codex", "session-one", "some-model")
TEXT = "---\ntitle: Port\nquote: Staging is on 6543 now.\n---\nStaging listens on port 6543.\n"


def commit_on(clone, day):
    clone.commit(env=dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00"))


def test_why_follows_a_note_through_a_rename_and_past_its_deletion(laptop):
    save(laptop.vault, {"port.md": TEXT}, Change("Remember: Port", "remember", AGENT))
    (laptop.root / "port.md").rename(laptop.root / "stäging port.md")
    laptop.commit()
    renamed, written = laptop.tyl("why", "Port")["history"]
    assert (renamed["source"], renamed["change"], renamed["machine"]) == ("user", "renamed", None)
    wanted = {"source": "agent", "machine": "laptop", "client": "codex", "session": "session-one", "action": "remember"}
    assert wanted.items() <= written.items() and written["quote"] == "Staging is on 6543 now."
    assert "renamed from port.md" in laptop.says("why", "Port")
    assert len(histories(list_commits(laptop.vault))["stäging port.md"]) == 2
    forget(laptop.caller(), "Port")
    assert [version.action for version in why(laptop.caller(), "Port").history] == ["forget", "edit", "remember"]


def test_a_note_that_looks_like_another_has_its_own_history(laptop):
    save(laptop.vault, {"a.md": TEXT}, Change("First", "remember", AGENT))
    save(laptop.vault, {"b.md": TEXT + "More.\n"}, Change("Second", "remember", USER))
    assert [version.source for version in why(laptop.caller(), "b").history] == ["user"]
    undo(laptop.caller(), forget(laptop.caller(), "b").commit)
    assert [version.action for version in why(laptop.caller(), "b").history] == ["undo", "forget", "remember"]
    laptop.write("c.md", "Not committed\n")
    assert why(laptop.caller(), "c")[-2:] == (True, [])


def test_log_filters(laptop):
    laptop.write("old.md", "Old\n")
    commit_on(laptop, "2020-01-01")
    save(laptop.vault, {"a.md": TEXT}, Change("By the agent", "remember", AGENT))
    save(laptop.vault, {"b.md": "B\n"}, Change("By the user", "remember", USER, body="Tyl-Session: session-one"))

    def subjects(**wanted):
        return [entry.subject for entry in feed(laptop.caller(), Wanted(**wanted), 10)]

    for wanted in ({"source": "agent"}, {"client": "Codex"}, {"session": "-one"}):
        assert subjects(**wanted) == ["By the agent"]
    assert subjects(action="remember", machine="laptop") == subjects(since="2021-01-01")[:2]
    assert "By plain git" in subjects() and "By plain git" not in subjects(since="2021-01-01")
    assert [past.subject for past in list_commits(laptop.vault, session="session-one")] == ["By the agent"]
    assert [entry["paths"] for entry in laptop.tyl("log", "-n", "1")["commits"]] == [["b.md"]]
    assert "YYYY-MM-DD" in laptop.fails("log", "--since", "soon", status=2)


def test_recall_as_of_gives_what_was_known_then(laptop):
    for day, text in (("2030-01-01", "Staging listens on port 8080."), ("2030-02-01", "Staging listens on port 9090.")):
        laptop.write("port.md", text)
        commit_on(laptop, day)
    (laptop.root / "port.md").unlink()
    commit_on(laptop, "2030-03-01")

    def ports(day):
        return [hit.snippet[-5:-1] for hit in recall_as_of(day, laptop.caller(), "staging port").results]

    days = ("2001-01-01", "2030-01-31", "2030-02-01", "2030-03-01")
    assert list(map(ports, days)) == [[], ["8080"], ["9090"], []]
    assert "8080" in laptop.says("recall", "staging", "--as-of", "2030-01-01") and laptop.is_clean()


def test_recall_as_of_replaces_only_what_differs_and_leaves_todays_index_alone(laptop, monkeypatch):
    for name in ("kept", "edited", "deleted", "renamed", "typed over", *map(str, range(20))):
        laptop.write(f"{name}.md", f"Filler {name}\n" if name.isdigit() else f"Old walrus, {name}\n")
    commit_on(laptop, "2020-01-01")
    laptop.write("edited.md", "New walrus\n")
    laptop.write("added.md", "New walrus\n")
    (laptop.root / "deleted.md").unlink()
    (laptop.root / "renamed.md").rename(laptop.root / "moved.md")
    commit_on(laptop, "2020-02-01")
    laptop.write("typed over.md", "New walrus\n")
    laptop.write("uncommitted.md", "New walrus\n")
    today = recall(laptop.caller(), "walrus", 10)
    read, read_note = [], reader.read_note
    monkeypatch.setattr(past_notes, "read_note", lambda path, data: read.append(path) or read_note(path, data))
    hits = recall_as_of("2020-01-15", laptop.caller(), "walrus", 10).results
    assert sorted(hit.name for hit in hits) == ["deleted", "edited", "kept", "renamed", "typed over"]
    assert all(hit.snippet.startswith("Old") and hit.created == "2020-01-01" for hit in hits)
    assert "edited.md" in read and "7.md" not in read
    assert recall(laptop.caller(), "walrus", 10) == today


def test_recall_as_of_covers_machines_that_had_not_synced_yet(laptop):
    for branch, start in (("one", "main"), ("two", "main")):
        laptop.git("switch", "-q", "-c", branch, start)
        laptop.write(f"{branch}.md", f"Staging note {branch}\n")
        commit_on(laptop, "2030-01-01")
    laptop.git("merge", "-q", "--no-edit", "one", env={"GIT_COMMITTER_DATE": "2030-05-01T12:00:00"})
    assert {hit.name for hit in recall_as_of("2030-01-02", laptop.caller(), "staging").results} == {"one", "two"}


def test_an_agent_sees_no_private_or_locked_note_in_history(machine):
    clone = Clone(machine, "obsidian")
    clone.write("diary/monday.md", "The walrus called.\n")
    clone.start().write("tyl/tuesday.md", "The walrus wrote.\n")
    commit_hand_edits(clone.vault)
    (clone.root / "tyl/tuesday.md").rename(clone.root / "diary/tuesday.md")
    clone.commit()
    save(clone.vault, {"tyl/ada.md": "---\ntype: person\n---\nKeeps a walrus.\n"}, Change("Meet Ada", "remember", USER))
    clone.write("tyl.toml", clone.read("tyl.toml") + '[people]\npassphrase = "set"\n')
    save(clone.vault, {"tyl/open.md": "A walrus for all.\n"}, Change("Open", "remember", USER))
    agent = clone.caller(AGENT)
    assert [entry.subject for entry in feed(agent, Wanted(), 10)] == ["Open"]
    assert len(feed(clone.caller(), Wanted(), 10)) == 5
    assert [hit.name for hit in recall_as_of("2099-01-01", agent, "walrus").results] == ["open"]
    for name in ("monday", "ada"):
        assert why(clone.caller(), name).history
        with pytest.raises(TylError, match="No note"):
            why(agent, name)
