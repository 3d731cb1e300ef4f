"""Nothing of held, off or unplaced work reaches the remote, and none of it is lost."""

import re
import time

import pytest

from tests.harness.mcp_client import mcp
from tyl.host.errors import TylError
from tyl.host.projects import find_project
from tyl.host.settings import machine_settings
from tyl.mind.preferences import Holder, Observation, observe
from tyl.remember.attribution import Said, as_heard
from tyl.remember.draft import Draft
from tyl.remember.saving import remember
from tyl.sessions.crystallizing.due import crystallize_pending
from tyl.vault.commits import Change, save
from tyl.vault.events import Event, EventKind, append
from tyl.vault.new_owners import check_hold
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author, Vault
from tyl.vault.visits import hold_back_writes, note_visits

AGENT = Author(Source.AGENT, "claude-code", "s1")


@pytest.fixture
def api(box):
    """A project of an owner that is new to a vault with a remote."""
    box.git("init", "-q", "--bare", "remote.git", cwd=box.home)
    box.git("remote", "add", "origin", box.home / "remote.git")
    return box.project("work/api")


def sent(box):
    box.run("tyl", "sync")
    return box.git("log", "-p", "--all", cwd=box.home / "remote.git").lower()


def agent(box, folder):
    return hold_back_writes(box.caller(folder, AGENT))


def test_what_an_agent_saves_is_served_but_waits_for_the_users_say(box, api):
    with mcp(box, api) as server:
        saved = server.call("remember", text="The Falcon merger closes in March")
        assert "tyl project use" in saved["notices"][0]
        server.call("remember", text="Falcon's people like tea", **{"global": True})
        server.call("memos", subject="Falcon is late")
        assert server.call("recall", query="Falcon merger")["results"][0]["name"] == saved["name"]
    box.note("knowledge/by-hand.md", "Falcon by hand", project="example.com/acme/work/api")
    box.run("tyl", "dream")
    assert "falcon" not in sent(box)
    box.tyl("project", "allow-all", cwd=api)
    history = sent(box)
    assert all(words in history for words in ("falcon merger", "like tea", "falcon is late", "falcon by hand"))
    assert "Tyl-Source: agent" in box.git("log", "--", saved["path"])


def test_held_notes_move_with_their_project(box, api):
    path = remember(agent(box, api), Draft("The Falcon merger closes in March")).path
    box.tyl("init", other := box.home / "other", "--no-agents")
    machine_settings().set("vault", str(box.vault))
    box.tyl("project", "use", other, cwd=api)
    assert "Falcon" in box.git("show", f"HEAD:{path}", cwd=other)
    assert not (box.vault / path).exists()
    assert "falcon" not in sent(box)


def test_held_notes_stay_once_the_project_is_off_even_past_plain_git_and_forget(box, api):
    kept, gone = (remember(agent(box, api), Draft(text)) for text in ("Falcon closes in March", "Falcon needs Redis"))
    box.tyl("project", "use", "off", cwd=api)
    box.note("knowledge/own.md", "Mine")
    box.commit()
    box.tyl("forget", gone.name)
    assert "falcon" not in sent(box)
    assert (box.vault / kept.path).is_file()


def test_a_held_agent_cannot_propose(box, api):
    rule = remember(box.caller(), Draft("Always use tabs"))
    with pytest.raises(TylError, match="would leave this machine"):
        remember(agent(box, api), Draft("Falcon uses spaces", supersedes=[rule.name]))


def test_a_note_saved_above_a_project_that_is_off_waits_until_it_is_confirmed(box, api):
    machine_settings().set(("projects", "example.com/acme"), "off")
    name = remember(agent(box, api.parent), Draft("Falcon closes in March")).name
    assert "falcon" not in sent(box)
    box.tyl("confirm", name)
    assert "falcon" in sent(box)


@pytest.mark.parametrize(
    ("start", "touched", "is_off", "is_learned"),
    [
        ("work", "work/api", True, False),
        ("work", "work/api", False, False),
        ("work", "", True, False),
        ("hobby", "work/api", True, False),
        ("hobby", "work/api", False, False),
        ("work", "hobby", True, True),
        ("hobby", "hobby/vendor", False, True),
    ],
)
def test_a_session_is_learned_from_only_if_all_its_work_may_leave(box, api, start, touched, is_off, is_learned):
    box.project("hobby")
    box.git("remote", "set-url", "origin", "https://example.com/me/hobby", cwd=box.home / "hobby")
    box.project("hobby/vendor")
    Vault(box.vault).local.set("owners", ["example.com/me"])
    if is_off:
        machine_settings().set(("projects", "example.com/acme"), "off")
    caller = box.caller(box.home / start, AGENT)
    append(caller, Event(EventKind.PROMPT, "Fix the billing for Falcon"))
    note_visits(caller, box.home / start, [str(box.home / touched / "README")], changed=True)
    append(caller, Event(EventKind.TOOL, tool="Edit", files=("README",), changed=True))
    append(caller, Event(EventKind.END))
    crystallize_pending(caller.vault)
    assert ("Falcon" in box.git("log", "-p", "--all")) == is_learned


def test_a_copy_a_fork_and_a_folder_that_git_refuses_are_held(box, api):
    vault = Vault(box.vault)
    vault.local.set("owners", ["example.com/me"])
    find_project(api)
    for name in ("copy", "fork"):
        box.git("clone", "-q", api, name, cwd=box.home)
        box.git("remote", "remove", "origin", cwd=box.home / name)
    box.git("remote", "add", "origin", "https://example.com/me/api", cwd=box.home / "fork")
    box.git("remote", "add", "upstream", "https://example.com/acme/work/api", cwd=box.home / "fork")
    assert "acme is new" in check_hold(vault, find_project(box.home / "fork"))
    assert "shares its history" in check_hold(vault, find_project(box.home / "copy"))
    mounted = box.project("mounted", remote=False)
    box.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    assert "cannot say where" in check_hold(vault, find_project(mounted))


@pytest.mark.parametrize("has_pushed", [True, False])
@pytest.mark.parametrize("choice", ["off", "held"])
def test_notes_that_were_committed_before_the_hold_stay_here(box, api, choice, has_pushed):
    if has_pushed:
        sent(box)
    unheld = box.caller(api, AGENT)
    kept, gone = (remember(unheld, Draft(text)) for text in ("Falcon closes in March", "Falcon needs Redis"))
    box.tyl("forget", gone.name)
    remember(box.caller(), Draft("Tea is at four"))
    if choice == "off":
        machine_settings().set(("projects", "example.com/acme"), "off")
    else:
        check_hold(unheld.vault, unheld.project)
    text = (box.vault / kept.path).read_text()
    assert "closes in March" in box.git("log", "-p")
    assert "push again" in box.run("git", "push", "origin", "main", cwd=box.vault, check=False).stderr
    history = sent(box)
    assert "falcon" not in history and "remember: tea is at four" in history
    assert (box.vault / kept.path).read_text() == text and box.git("status", "-s", "-uall") == f"?? {kept.path}\n"
    box.tyl("project", "use", box.vault, cwd=api)
    assert "closes in march" in sent(box) and "Tyl-Session: s1" in box.git("log", "--", kept.path)


def allow(box, *owners):
    Vault(box.vault).local.set("owners", [f"example.com/{owner}" for owner in owners])


@pytest.mark.parametrize("known_by", ["its events", "its note", "its saves", "no session"])
def test_all_that_a_session_wrote_before_its_project_went_off_waits(box, api, known_by):
    allow(box, "acme")
    earlier = remember(box.caller(None, AGENT._replace(session="s0")), Draft("Tea is at four"))
    observe(box.caller(), [Observation(Holder.USER, "tabs", True)])
    sent(box)
    caller = box.caller(api, AGENT._replace(session="" if known_by == "no session" else "s1"))
    if known_by == "its events":
        append(caller, Event(EventKind.PROMPT, "Hello"))
    elif known_by == "its note":
        remember(caller, Draft("Billing was fixed", "session", properties={"session": "s1"}))
    else:
        hold_back_writes(caller)
    everywhere = {"knowledge/deal.md": "Falcon closes in March\n", earlier.path: "Tea with Falcon is at four\n"}
    save(caller.vault, everywhere, Change("Remember: Falcon", "remember", caller.author))
    observe(caller, [Observation(Holder.AGENT, "Falcon's dashboard", True)])
    observe(box.caller(), [Observation(Holder.USER, "coffee", True)])
    box.tyl("project", "use", "off", cwd=api)
    assert "Held back: knowledge/deal.md" in box.run("tyl", "sync").stdout
    history = sent(box)
    assert "falcon" not in history and "observe: coffee" in history
    assert "Tea is at four" in box.git("show", f"main:{earlier.path}", cwd=box.home / "remote.git")
    assert all((box.vault / path).read_text() == text for path, text in everywhere.items())
    box.tyl("project", "use", box.vault, cwd=api)
    history = sent(box)
    assert all(words in history for words in ("falcon closes", "tea with falcon", "falcon's dashboard"))
    assert not box.git("status", "-s")


def test_a_rule_for_all_projects_that_was_heard_before_the_project_went_off_waits(box, api):
    allow(box, "acme")
    words = "In every project, never mention Falcon in a commit"
    append(caller := box.caller(api, AGENT), Event(EventKind.PROMPT, words))
    draft = Draft("Never mention Falcon in a commit", "rule", quote=words, everywhere=True, checked=True)
    saved = remember(caller, as_heard(draft, Said(words, time.time())))
    assert "Tyl-Source: user" in box.git("log", "-1") and "project:" not in (box.vault / saved.path).read_text()
    box.tyl("project", "use", "off", cwd=api)
    assert "falcon" not in sent(box)
    box.tyl("confirm", saved.name)
    assert "never mention falcon" in sent(box)


@pytest.mark.parametrize("by_hand", [True, False])
def test_unpushed_notes_follow_their_project_to_another_vault(box, api, by_hand):
    allow(box, "acme")
    saved = remember(agent(box, api), Draft("Falcon closes in March"))
    own = remember(box.caller(api), Draft("I shall resign in June"))
    box.tyl("init", other := box.home / "other", "--no-agents")
    machine_settings().set("vault", str(box.vault))
    if by_hand:
        machine_settings().set(("projects", "example.com/acme"), str(other))
        assert not re.search("falcon|resign", sent(box))
    box.tyl("project", "use", other, cwd=api)
    assert (other / saved.path).exists() and not (other / own.path).exists()
    box.tyl("confirm", own.name)
    history = sent(box)
    assert "resign" in history and "falcon" not in history


@pytest.mark.parametrize("start", ["hobby", "."])
def test_a_save_waits_if_its_turn_goes_on_to_held_work(box, api, start):
    hobby = box.project("work/hobby")
    box.git("remote", "set-url", "origin", "https://example.com/me/hobby", cwd=hobby)
    allow(box, "me")
    folder = (api.parent / start).resolve()

    def edit(project):
        file = {"file_path": str(project / "README")}
        box.hook("PostToolUse", folder, tool_name="Edit", tool_input=file, tool_response={})

    box.hook("UserPromptSubmit", folder, prompt="Port Falcon's retry code")
    edit(hobby)
    name = remember(agent(box, hobby), Draft("The retry code comes from Falcon")).name
    edit(api)
    assert "falcon" not in sent(box)
    box.tyl("confirm", name)
    assert "falcon" in sent(box)


def test_a_held_note_stays_held_when_it_is_renamed(box, api):
    caller = agent(box, api)
    save(caller.vault, {"deal.md": "Falcon closes in March\n"}, Change("Remember", "remember", AGENT))
    (box.vault / "deal.md").rename(box.vault / "march.md")
    assert "falcon" not in sent(box)
    box.write("march.md", "Falcon closes in May\n")
    assert "falcon" not in sent(box)


def test_a_note_that_the_remote_has_stays_there_when_its_project_goes_off(box, api):
    path = remember(box.caller(api, AGENT), Draft("Falcon closes in March")).path
    sent(box)
    box.tyl("project", "use", "off", cwd=api)
    box.write(path, f"{(box.vault / path).read_text()}Or in May.\n")
    assert "or in may" in sent(box)


@pytest.mark.parametrize(
    ("is_off", "command", "syncs_meanwhile"),
    [
        (True, "make notes", False),
        (False, "make notes", True),
        (False, "cd ~/tyl/knowledge && echo Falcon closes in March > deal.md", False),
    ],
)
def test_a_note_that_a_held_agent_writes_through_the_shell_waits(box, api, is_off, command, syncs_meanwhile):
    box.tyl("project", *(("use", "off") if is_off else ()), cwd=api)
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    box.write("knowledge/before.md", "Tea is at four\n")
    box.hook("PreToolUse", api, **call)
    box.write("knowledge/deal.md", "Falcon closes in March\n")
    if syncs_meanwhile:
        box.commit()
        assert "falcon" not in sent(box)
    box.hook("PostToolUse", api, **call, tool_response={})
    box.write("knowledge/after.md", "Lunch is at one\n")
    history = sent(box)
    assert "falcon" not in history and "tea is at four" in history and "lunch is at one" in history
    box.tyl("project", "use", box.vault, cwd=api)
    assert "falcon" in sent(box)
