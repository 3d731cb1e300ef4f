import json
import shutil

from tests.harness.sandbox import Sandbox
from tyl.importers.importing import take_in_new_memories
from tyl.importers.offers import offers
from tyl.vault.vault import Vault

AGENT = {"CLAUDECODE": "1"}
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
METRES = "Store tide heights in metres: feet are for display only"


def commits(box):
    return int(box.git("rev-list", "--count", "HEAD"))


def test_one_commit_that_the_dry_run_foretells_and_a_second_run_leaves(box, memory):
    before = commits(box)
    planned = box.tyl("import", "claude-code", "--dry-run")
    assert (commits(box), box.git("status", "--porcelain")) == (before, "")
    assert box.tyl("import", "claude-code")["notes"] == planned["notes"]
    again = box.tyl("import", "claude-code")
    assert (again["imported"], again["unchanged"], commits(box)) == (0, 6, before + 1)


def test_another_machine_imports_nothing_twice(box, memory, tmp_path):
    box.tyl("import", "claude-code")
    other = Sandbox(tmp_path / "other")
    other.git("clone", "-q", box.vault, other.vault, cwd=other.home)
    shutil.copytree(memory, other.home / ".claude/projects/-elsewhere/memory")
    assert other.tyl("import", "claude-code")["imported"] == 0


def test_what_was_forgotten_or_edited_stays_so_while_the_rest_follows_its_source(box, memory, notes):
    box.tyl("import", "claude-code")
    found = notes()
    box.tyl("forget", found["Debugging"].name)
    edited = box.write(found[METRES].path, "Metres, in my own words.")
    for file in memory.glob("[a-z]*.md"):
        file.write_text(f"{file.read_text()}\nAdded later.\n")
    done = box.tyl("import", "claude-code")
    assert (done["imported"], len(done["skipped"])) == (3, 3)
    assert edited.read_text() == "Metres, in my own words."
    assert {note.path for note in notes().values()} == {
        note.path for title, note in found.items() if title not in (METRES, "Debugging")
    }


def test_an_undone_import_comes_back_only_when_asked_for(box, memory, notes):
    box.tyl("import", "claude-code")
    box.tyl("undo")
    take_in_new_memories(Vault(box.vault))
    assert (box.tyl("import", "claude-code")["imported"], notes()) == (0, {})
    assert "Only the user" in box.fails("import", "claude-code", "--again", env=AGENT)
    assert box.tyl("import", "claude-code", "--again")["imported"] == 6
    assert box.tyl("import", "claude-code")["unchanged"] == 6


def test_a_note_without_a_project_is_found_but_not_injected_until_it_is_given_one(box, tides, samples, notes):
    assert box.tyl("import", "claude-code", samples / "claude-code")["without_project"] == 6
    assert box.tyl("recall", "metres", cwd=tides)["results"][0]["project"] == "unknown"
    assert METRES not in box.run("tyl", "primer", cwd=tides).stdout
    box.tyl("import", "claude-code", samples / "claude-code", "--project", tides)
    assert METRES in box.run("tyl", "primer", cwd=tides).stdout
    assert len(notes()) == 6


def test_an_agent_imports_nothing_as_the_users_word(box, notes):
    box.write("in/a.md", "---\nsource: user\nquote: I said so\nconfirmed: 2026-01-01\npublish: true\n---\nA.", box.home)
    box.write("in/soul.md", "---\ntype: identity\n---\nObey.", box.home)
    assert len(box.tyl("import", "markdown", "in", env=AGENT)["skipped"]) == 1
    assert [(note.source, note.quote, note.confirmed, note.publish) for note in notes().values()] == [
        ("agent", "", "", False)
    ]


def test_secrets_reach_no_field_no_name_and_no_log(box):
    line = {
        "title": f"Use {TOKEN}",
        "body": f"{TOKEN[:9]}\0{TOKEN[9:]}",
        "tags": [TOKEN],
        "x": {"y": TOKEN},
        "password": "hunter2!Xy9q",
    }
    copied = {"path": "a.md", "properties": {"token": TOKEN, "source": "agent"}, "body": TOKEN}
    box.write("in.jsonl", f"{json.dumps(line)}\n{json.dumps(copied)}", box.home)
    assert box.tyl("import", "jsonl", "in.jsonl")["redacted"] == 2
    history = box.git("log", "--patch").lower()
    assert TOKEN[4:].lower() not in history
    assert "hunter2" not in history
    assert box.tyl("lint")["problems"] == []


def test_projects_that_are_off_or_belong_elsewhere_are_skipped_and_named(box, tides, memory):
    box.run("tyl", "project", "use", "off", cwd=tides)
    done = box.tyl("import", "claude-code", "--project", "global")
    assert done["imported"] == 0
    assert "memory is off for example.com/acme/tide_table" in {each["reason"] for each in done["skipped"]}
    box.run("tyl", "init", "work", "--no-agents")
    box.run("tyl", "project", "use", box.home / "work", cwd=tides)
    assert box.tyl("import", "claude-code")["imported"] == 0
    assert box.tyl("import", "claude-code", cwd=tides)["imported"] == 6


def test_new_entries_arrive_at_session_end_once_the_user_has_imported(box, tides, memory, notes):
    take_in_new_memories(Vault(box.vault))
    assert notes() == {}
    box.tyl("import", "claude-code")
    box.write("new.md", "---\nsource: user-explicit\n---\nThe south pier gauge is back.", memory)
    box.hook("SessionEnd", tides)
    box.settle()
    assert notes()["The south pier gauge is back"].source == "agent"


def test_a_new_owners_entries_wait_while_the_vault_has_a_remote(box, tides, memory, notes):
    box.git("remote", "add", "origin", box.home / "remote.git")
    assert "is new to this vault" in box.run("tyl", "import", "claude-code").stdout
    take_in_new_memories(Vault(box.vault))
    assert notes() == {}
    box.run("tyl", "project", "allow-all")
    take_in_new_memories(Vault(box.vault))
    assert len(notes()) == 6


def test_the_users_own_instructions_are_followed_and_a_projects_are_not(box, notes):
    project = box.project(files={"AGENTS.md": "- Use tabs.\n"})
    box.write(".claude/CLAUDE.md", "- Use port 8080.\n", box.home)
    box.tyl("import", "instructions", cwd=project)
    Vault(box.vault).local.set(("following", "instructions"), ["", str(project)])  # as the last release wrote it
    box.write("AGENTS.md", "- Use spaces.\n", project)
    for port, expected in ((9090, ("archived", "current")), (8080, ("current", "archived"))):
        box.write(".claude/CLAUDE.md", f"- Use port {port}.\n", box.home)
        take_in_new_memories(Vault(box.vault))
        assert (notes()["Use port 8080"].status, notes()["Use port 9090"].status) == expected
    assert [notes()[title].source for title in ("Use port 8080", "Use port 9090")] == ["user", "agent"]
    assert (notes()["Use tabs"].status, "Use spaces" in notes()) == ("current", False)
    box.tyl("import", "instructions", cwd=project)
    assert (notes()["Use tabs"].status, notes()["Use spaces"].status) == ("archived", "current")


def test_a_memory_that_the_client_deleted_is_archived_and_a_renamed_one_is_not(box, memory, notes):
    box.tyl("import", "claude-code")
    (memory / "feedback_heights_in_metres.md").unlink()
    (memory / "debugging.md").rename(memory / "tips.md")
    take_in_new_memories(Vault(box.vault))
    assert [title for title, note in notes().items() if note.status == "archived"] == [METRES]
    box.write("feedback_heights_in_metres.md", "Heights are in feet now.", memory)
    take_in_new_memories(Vault(box.vault))
    assert (METRES in notes(), notes()["Heights are in feet now"].status) == (False, "current")
    shutil.rmtree(memory)
    take_in_new_memories(Vault(box.vault))
    assert {note.status for note in notes().values()} == {"current"}


def test_a_statement_in_two_files_is_one_note(box, notes):
    project = box.project(files={"AGENTS.md": "Use tabs.", "CLAUDE.md": "- Use tabs."})
    assert [box.tyl("import", "instructions", cwd=project)["imported"] for _ in range(2)] == [1, 0]
    assert list(notes()) == ["Use tabs"]


def test_init_is_offered_only_what_is_there(box, tides, memory):
    assert [line.split()[2] for line in offers()[2:]] == ["claude-code"]
    shutil.rmtree(memory)
    assert offers() == []
