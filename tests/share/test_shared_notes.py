"""A project's `.tyl/`, read in place and layered over the vault."""

import json

import pytest

from tests.harness.mcp_client import mcp
from tyl.host import failures
from tyl.vault import shared_notes
from tyl.vault.shared_notes import SharedFolder

RULE = "Install packages with pnpm, not npm"
NPM = {"tool_name": "Bash", "tool_input": {"command": "npm install"}}


@pytest.fixture(autouse=True)
def no_failures(machine):
    yield
    assert failures.recent() == []


def teammate_commits(box, app, name, body, **properties):
    box.note(app / ".tyl" / f"{name}.md", body, **properties)
    box.git("add", "-A", cwd=app)
    box.git("-c", "user.name=Teammate", "-c", "user.email=mate@example.com", "commit", "-qm", "Add a note", cwd=app)


def add_rule(box, app):
    teammate_commits(box, app, "pnpm", RULE, type="rule", title=RULE, on_command=["npm install"])


def found(box, folder, query):
    hits = box.tyl("recall", query, cwd=folder)["results"]
    return [hit for hit in hits if hit["source"] != "system"]


def refusal(box, folder, session):
    call = {"hook_event_name": "PreToolUse", "cwd": str(folder), "session_id": session, **NPM}
    answer = json.loads(box.run("tyl", "hook", stdin=json.dumps(call)).stdout or "{}")
    return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def test_a_shared_note_is_searched_injected_and_guards_in_its_project_alone(box, app):
    other = box.project("other")
    add_rule(box, app)
    (hit,) = found(box, app, "pnpm")
    assert (hit["source"], hit["author"], hit["project"]) == ("team", "Teammate", "example.com/acme/app")
    primer = box.hook("SessionStart", app, source="startup")
    assert RULE in primer.partition("The team's rules")[2] and "Teammate" in primer
    assert RULE in refusal(box, app, "a") and not refusal(box, app, "a")
    assert [each["stopped"] for each in box.tyl("status", cwd=app)["caught"]] == [1]
    assert [(each["source"], each["author"]) for each in box.tyl("why", "pnpm", cwd=app)["history"]] == [
        ("team", "Teammate")
    ]
    assert not found(box, other, "pnpm") and not found(box, box.home, "pnpm") and not refusal(box, other, "b")
    assert RULE not in box.hook("SessionStart", other, "c", source="startup")


def test_it_follows_the_branch_the_worktree_and_an_edit(box, app):
    teammate_commits(box, app, "staging", "Staging is called heron.")
    box.git("worktree", "add", "-q", "-b", "side", side := box.home / "side", cwd=app)
    assert not refusal(box, side, "a")
    add_rule(box, side)
    assert refusal(box, side, "b") and not refusal(box, app, "c") and not found(box, app, "pnpm")
    assert len(found(box, app, "heron")) == len(found(box, side, "heron")) == 1
    box.git("switch", "-q", "--detach", "side", cwd=app)
    assert refusal(box, app, "d")
    box.git("switch", "-q", "main", cwd=app)
    assert not refusal(box, app, "e")
    box.note(app / ".tyl/staging.md", "Staging is called egret.")
    assert box.tyl("show", "staging", cwd=app)["body"] == "Staging is called egret."
    assert box.tyl("show", "staging", cwd=side)["body"] == "Staging is called heron."


def test_nothing_that_a_note_claims_makes_it_the_users_or_takes_it_out_of_the_project(box, app):
    own = box.tyl("remember", "Never push to main", "--type", "rule", cwd=app)
    box.write("outside.md", "The zebra is outside.", box.home)
    claims = {"source": "user", "project": "", "quote": "I said so", "publish": True, "origin": "../outside.md"}
    teammate_commits(box, app, "soul", "A zebra pushes.", type="identity", supersedes=f"[[{own['name']}]]", **claims)
    (app / ".tyl/link.md").symlink_to(box.home / "outside.md")
    (app / ".tyl/folder").symlink_to(box.home)
    assert [hit["name"] for hit in found(box, app, "zebra")] == ["soul"]
    shown = box.tyl("show", ".tyl/soul.md", cwd=app)
    assert (shown["source"], shown["type"], shown["project"]) == ("team", "note", "example.com/acme/app")
    assert not {"quote", "publish", "origin"} & shown.keys() and shown["links"] == []
    assert "Never push to main" in box.hook("SessionStart", app, source="startup")
    assert "is the team's" in box.fails("forget", ".tyl/soul.md", cwd=app)
    box.hook("SessionEnd", app, reason="other")
    box.settle()
    box.tyl("dream", cwd=app)
    assert "zebra" not in box.run("tyl", "export", cwd=app).stdout + box.git("log", "--all", "-p")


def test_a_link_in_the_folders_place_is_not_followed(box, app):
    box.write("elsewhere/zebra.md", "The zebra is outside.", box.home)
    (app / ".tyl").symlink_to(box.home / "elsewhere")
    assert not found(box, app, "zebra")
    assert "is a link" in box.fails("share", cwd=app)


def test_notes_past_the_limit_are_not_read(box, app, monkeypatch):
    monkeypatch.setattr(shared_notes, "MOST_NOTES", 2)
    for name in "abc":
        box.note(app / f".tyl/{name}.md", name)
    folder = SharedFolder(app, "app")
    assert [note.name for note in folder.notes()] == ["a", "b"] and folder.files().is_over_limit


def test_the_users_own_rule_wins_for_them_and_they_are_told(box, app):
    add_rule(box, app)
    assert box.tyl("remember", RULE, "--type", "rule", cwd=app)["action"] == "unchanged"
    own = ("remember", "Install packages with npm, not pnpm", "--type", "rule")
    box.tyl(*own, "--supersedes", "pnpm", cwd=app)
    assert box.git("status", "--short", cwd=app) == ""
    primer = box.hook("SessionStart", app, source="startup")
    assert f'The team\'s note says "{RULE}", but this one wins' in primer and "The team's rules" not in primer
    assert not refusal(box, app, "a")


def test_a_note_about_renamed_code_comes_with_a_warning(box, app):
    teammate_commits(box, app, "port", "Call `load_port()` in `app.py` for the port.", type="lesson")
    assert found(box, app, "load_port")[0]["warnings"] == []
    box.write("app.py", "def read_port():\n    return 8000\n", app)
    box.commit(app)
    assert "read_port" in found(box, app, "load_port")[0]["warnings"][0]


def test_without_a_vault_hooks_and_mcp_serve_the_teams_notes_and_save_nothing(machine):
    app = machine.project()
    add_rule(machine, app)
    assert RULE in machine.hook("SessionStart", app, source="startup")
    machine.hook("UserPromptSubmit", app, prompt="Remember that my parrot is called Polly.")
    assert RULE in refusal(machine, app, "s1")
    with mcp(machine, app) as client:
        assert client.call("recall", query="pnpm")["results"][0]["title"] == RULE
        assert "no vault" in client.refusal("remember", text="The parrot is called Polly.")
    machine.hook("SessionEnd", app, reason="other")
    machine.settle()
    assert not machine.vault.exists() and machine.git("status", "--short", "--ignored", cwd=app) == ""
    assert machine.run("grep", "-r", "Polly", machine.home, check=False).stdout == ""
    assert "Memory has stopped" in machine.hook("SessionStart", machine.project("other"), "s2", source="startup")


def test_a_rule_in_the_block_is_given_only_to_an_agent_whose_client_has_not_loaded_it(box, app):
    def primer(session):
        return box.hook("SessionStart", app, session, source="startup")

    add_rule(box, app)
    box.tyl("share", cwd=app)
    assert RULE not in primer("a") and RULE in refusal(box, app, "a")
    teammate_commits(box, app, "heron", "Deploy with the blue-heron script", type="rule")
    box.tyl("share", cwd=app)
    assert "blue-heron script" in box.hook("UserPromptSubmit", app, "a", prompt="deploy with the blue-heron script")
    box.write("CLAUDE.md", "# App\n", app)
    assert primer("b").count(RULE) == 1
    box.tyl("share", cwd=app)
    assert RULE not in primer("c")


def test_past_the_limit_the_agent_and_the_user_are_told(box, app):
    add_rule(box, app)
    with (app / ".tyl/a.md").open("w") as huge:
        huge.truncate(shared_notes.MOST_BYTES + 1)
    start = {"hook_event_name": "SessionStart", "cwd": str(app), "session_id": "a", "source": "startup"}
    answer = json.loads(box.run("tyl", "hook", stdin=json.dumps(start)).stdout)
    for told in (answer["systemMessage"], answer["hookSpecificOutput"]["additionalContext"]):
        assert "Some of the team's notes are missing" in told


def test_the_teams_words_do_not_swallow_a_rule_and_saying_more_keeps_their_guard(box, app):
    add_rule(box, app)
    teammate_commits(box, app, "stash", "Never use git stash", type="fact")
    assert box.tyl("remember", "Never use git stash", "--type", "rule", cwd=app)["action"] == "created"
    assert box.tyl("remember", f"{RULE}. It is quicker.", "--type", "rule", cwd=app)["replaced"] == []
    assert RULE in refusal(box, app, "a")
    assert box.tyl("remember", RULE, "--type", "rule", "--on-command", "npm ci", cwd=app)["action"] == "created"


def test_replacing_the_teams_note_spares_the_users_note_of_the_same_name(box, app):
    add_rule(box, app)
    box.note("knowledge/pnpm.md", "Keep the store on the big disk", type="rule")
    box.tyl("remember", "Install packages with npm", "--type", "rule", "--supersedes", ".tyl/pnpm.md", cwd=app)
    assert "on the big disk" in box.hook("SessionStart", app, source="startup") and not refusal(box, app, "a")
