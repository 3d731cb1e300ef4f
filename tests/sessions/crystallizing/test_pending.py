"""When the worker crystallizes a session, and when it must not."""

import os
import shutil
import time

import pytest

from tests.harness.mock_model import HttpError
from tests.sessions.crystallizing.scene import WORK, reading
from tyl.host import failures
from tyl.host.models.usage import Trigger
from tyl.host.projects import find_project
from tyl.host.settings import machine_settings
from tyl.remember.draft import Draft
from tyl.remember.saving import remember
from tyl.sessions.crystallizing.batch import count_calls, crystallize, set_aside
from tyl.sessions.crystallizing.due import IDLE_SECONDS, crystallize_pending, has_pending
from tyl.sessions.crystallizing.progress import read_progress, write_progress
from tyl.sessions.crystallizing.readiness import MOST_FAILURES
from tyl.sessions.vendor import has_same_vendor, record_vendor
from tyl.vault.new_owners import check_hold
from tyl.vault.session_folders import list_sessions, session_folder
from tyl.vault.vault import Vault

DAY = 86400


def work_off(scene):
    """Run the worker's job, and return the sessions that have a note."""
    crystallize_pending(scene.vault)
    assert not has_pending(scene.vault)
    return {note.text("session") for note in scene.session_notes()}


def test_ended_and_killed_sessions_are_crystallized_but_not_a_running_one(scene):
    scene.play(*WORK, session="running", ended=False)
    assert not has_pending(scene.vault)
    scene.play(*WORK, session="ended")
    scene.play(*WORK, session="killed", ended=False, time=time.time() - IDLE_SECONDS - 1)
    assert has_pending(scene.vault)
    assert work_off(scene) == {"ended", "killed"}


def test_a_failing_model_is_retried_ever_later_and_in_the_end_done_without(scene, model):
    scene.play(*WORK)
    requests, waits = model(then=HttpError(500)), []
    for attempt in range(1, MOST_FAILURES + 1):
        assert work_off(scene) == work_off(scene) == set() and len(requests) == attempt
        progress = read_progress(scene.vault, "s1")
        waits.append(round((progress.retry_at - time.time()) / 60))
        write_progress(scene.vault, "s1", progress._replace(retry_at=0))
    assert waits[:3] == [5, 20, 80] and failures.recent()[-1].where == "crystallize"
    assert work_off(scene) == {"s1"} and len(requests) == MOST_FAILURES


@pytest.mark.parametrize("trigger", Trigger)
def test_a_usage_limit_spares_the_other_sessions_their_calls(scene, model, trigger):
    sessions = [scene.play(*WORK, session=name) for name in "abc"]
    requests = model(then=HttpError(429))
    assert [result.outcome for result in crystallize(scene.vault, sessions, trigger)] == [
        "failed",
        "waiting",
        "waiting",
    ]
    assert work_off(scene) == set() and len(requests) == 1


def test_sessions_past_the_daily_cap_wait_unless_their_calls_are_approved(scene, model):
    machine_settings().set("daily_calls", 2)
    sessions = [scene.play(*WORK, session=name) for name in "abcd"]
    requests = model(then=reading())
    assert len(work_off(scene)) == len(requests) == 2 == count_calls(scene.vault, sessions)
    crystallize(scene.vault, sessions, Trigger.APPROVED)
    assert len(work_off(scene)) == len(requests) == 4


def test_a_session_that_was_set_aside_is_read_only_when_named(scene):
    set_aside(scene.vault, scene.play(*WORK))
    assert work_off(scene) == set()
    assert scene.crystallize().outcome == "crystallized"


def test_by_default_each_session_goes_to_its_own_vendor_and_cursors_to_none(scene, model):
    for client in ("claude-code", "codex", "cursor"):
        scene.play(*WORK, ("user", f"Typed in {client}."), session=client, client=client)
    requests = model(provider="auto", then=reading())
    assert len(work_off(scene)) == 3
    claude, codex = requests
    assert "Typed in claude-code." in str(claude["messages"]) and "Typed in codex." in str(codex["input"])


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_session_that_ran_on_another_provider_is_not_sent_to_this_one(scene, model, monkeypatch, client):
    requests = model(provider="auto", then=reading())
    for session, age in (("recent", 0), ("old", 4 * DAY)):
        scene.play(*WORK, session=session, client=client, time=time.time() - age)
        with monkeypatch.context() as patch:
            patch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
            record_vendor(scene.agent(session, client), "ollama" if client == "codex" else "")
    assert work_off(scene) == {"old"} and requests == []
    assert "another provider" in scene.crystallize("recent").reason
    record_vendor(scene.agent("recent", client), "mock" if client == "codex" else "")
    assert work_off(scene) == {"old", "recent"} and len(requests) == 1


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_client_that_is_not_signed_in_counts_as_no_model(scene, model, client):
    requests = model(provider="auto")
    del scene.box.env["ANTHROPIC_API_KEY"]
    scene.box.write(
        ".codex/config.toml", f'openai_base_url = "{scene.box.env["ANTHROPIC_BASE_URL"]}/v1"', scene.box.home
    )
    scene.play(*WORK, client=client)
    assert work_off(scene) == {"s1"} and requests == []
    assert "not signed in" in failures.recent()[-1].message


def test_a_session_waits_for_a_client_that_is_off_the_path_and_finds_it_where_install_saw_it(scene, model):
    requests = model(provider="auto", then=reading())
    full = scene.box.env["PATH"]
    short = os.pathsep.join(folder for folder in os.get_exec_path() if not shutil.which("claude", path=folder))
    scene.play(*WORK)
    scene.box.env["PATH"] = short
    assert work_off(scene) == set() and "`claude` was not found" in scene.crystallize().reason
    scene.box.tyl("install", "claude-code", env={"PATH": full})
    assert work_off(scene) == {"s1"} and len(requests) == 1


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_a_claude_code_that_lacks_an_option_is_reported_as_too_old(scene, model):
    model(provider="auto")
    older = f'#!/bin/sh\nexec {shutil.which("claude")} --option-of-a-later-version "$@"\n'
    scene.box.write("bin/claude", older, scene.box.home).chmod(0o755)
    scene.box.env["PATH"] = f"{scene.box.home / 'bin'}{os.pathsep}{scene.box.env['PATH']}"
    scene.play(*WORK)
    result = scene.crystallize()
    assert result.outcome == "failed" and "2.1.169; run `claude update`" in result.reason


def test_events_are_pruned_90_days_after_crystallizing_and_never_before_it(scene):
    for name in ("old", "recent"):
        scene.play(*WORK, session=name, time=time.time() - 200 * DAY)
    work_off(scene)
    for name, days in (("old", 91), ("recent", 89)):
        for file in session_folder(scene.vault, name).iterdir():
            os.utime(file, (time.time() - days * DAY,) * 2)
    assert has_pending(scene.vault)
    assert work_off(scene) == {"old", "recent"}
    assert [session.id for session in list_sessions(scene.vault)] == ["recent"]


@pytest.fixture
def held(scene):
    """A session of a new owner, in a vault with a remote."""
    scene.box.git("init", "-q", "--bare", "remote.git", cwd=scene.box.home)
    assert check_hold(scene.vault, scene.agent().project) == ""
    scene.box.git("remote", "add", "origin", scene.box.home / "remote.git")
    scene.play(*WORK)
    return scene


def test_a_new_owner_is_held_even_after_an_agent_saves_a_note_there(held):
    assert check_hold(held.vault, held.agent().project).startswith("example.com/acme is new")
    remember(held.agent(), Draft("The uploader retries."))
    assert work_off(held) == set()
    assert "tyl project use" in held.crystallize().reason


def test_a_note_that_an_agent_saved_first_does_not_end_the_hold(held):
    remember(held.agent(), Draft("The uploader retries."))
    assert work_off(held) == set()


def test_an_owner_with_notes_in_the_vault_is_not_new(held):
    held.box.note("knowledge/a.md", "Theirs.", project="example.com/acme-labs/web")
    held.box.note("knowledge/b.md", "Ours.", project="example.com/acme/web")
    assert work_off(held) == {"s1"}


def test_a_project_without_an_owner_is_not_held(held):
    assert check_hold(held.vault, find_project(held.box.project("local", remote=False))) == ""


@pytest.mark.parametrize("command", [["allow-all"], ["use", "~/tyl"]])
def test_the_users_say_ends_the_hold(held, command):
    assert work_off(held) == set()
    held.box.tyl("project", *command, cwd=held.project)
    assert work_off(held) == {"s1"}


def test_held_sessions_are_not_learned_from_once_the_project_is_off(held):
    held.box.tyl("project", "use", "off", cwd=held.project)
    assert work_off(held) == set()


def test_held_sessions_follow_their_project_to_another_vault(held):
    work = held.box.home / "work"
    machine_settings().set("vault", str(held.box.vault))
    held.box.tyl("init", work, "--no-agents")
    held.box.tyl("project", "use", work, cwd=held.project)
    assert work_off(held) == set() and list_sessions(held.vault) == []
    crystallize_pending(Vault(work))
    assert len(list(work.glob("journal/sessions/*/*.md"))) == 1


def test_a_session_that_moves_to_another_vault_keeps_its_vendor(held, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
        record_vendor(held.agent())
    work = held.box.home / "work"
    held.box.tyl("init", work, "--no-agents")
    machine_settings().set(("projects", "example.com/acme"), str(work))
    work_off(held)
    (moved,) = list_sessions(Vault(work))
    assert not has_same_vendor(Vault(work), moved)
