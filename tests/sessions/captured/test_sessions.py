import pytest

from tyl.host.errors import TylError
from tyl.sessions.session_search import search_sessions
from tyl.vault.events import EventKind, read_events
from tyl.vault.session_folders import (
    delete_session,
    events_folder,
    find_session,
    latest_session,
    list_sessions,
    read_session,
    search_folder,
)

APP = "example.com/acme/app"


def test_a_session_knows_its_project_branch_and_times(machine, vault, log):
    app = machine.project()
    log(EventKind.START, project=app, time=100)
    machine.git("switch", "-c", "feature", cwd=app)
    log(EventKind.PROMPT, project=app, time=150)
    log(EventKind.END, project=machine.project("other"), time=200)
    assert list_sessions(vault) == [("s1", "claude-code", APP, str(app), "feature", 100, 200, True)]
    log(EventKind.START, "resume", project=app)
    assert not read_session(vault, "s1").ended


def test_any_id_stays_in_the_folder_and_apart_from_the_others(machine, vault, log):
    ids = [
        "../../x",
        "/abs",
        "..",
        ".",
        "a\\b",
        "CON",
        "con",
        "a:b",
        "é",
        "\ud800",
        "x" * 999,
        "x" * 998,
        "%2e%",
        "a\0",
    ]
    for number, session in enumerate(ids):
        log(text=f"prompt {number}", session=session)
    assert [[event.text for event in read_events(vault, name)] for name in ids] == [
        [f"prompt {number}"] for number in range(len(ids))
    ]
    assert {session.id for session in list_sessions(vault)} == set(ids)
    logs = list(machine.home.rglob("events.jsonl"))
    assert {file.parents[2] for file in logs} == {events_folder(vault)}
    assert len({file.parent.name.lower() for file in logs}) == len(ids)


def test_the_latest_session_is_by_project_and_client(machine, vault, log):
    app = machine.project()
    log(session="first", client="codex", project=app, time=10)
    log(session="second", client="codex", project=app, time=20)
    log(session="first", client="codex", project=app, time=30)
    log(session="claude", project=app, time=40)
    log(session="elsewhere", client="codex", project=machine.project("other"), time=50)
    log(session="imported", client="codex", project=app, time=5)
    log(session="homeless", time=60)
    assert latest_session(vault, [APP], "codex").id == "first"
    assert latest_session(vault, ["old-name", APP]).id == "claude"
    assert latest_session(vault, []).id == "homeless"
    assert latest_session(vault, [APP], "cursor") is None


def test_a_session_is_found_by_either_end_of_its_id(vault, log):
    log(session="01a2-aaaa")
    log(session="01a2-bbbb")
    assert find_session(vault, "bbbb").id == find_session(vault, "01a2-b").id == "01a2-bbbb"
    with pytest.raises(TylError, match="fits 2 sessions"):
        find_session(vault, "01a2")


def test_search_finds_sessions_across_clients_or_within_one(vault, log):
    log(text="why does the invoice export time out?", session="one")
    log(text="rename the button", session="two", client="codex")
    log(EventKind.FAILURE, "make", output="invoice.py: no such file", session="two", client="codex")
    log(text="unrelated", session="three")
    assert [hit.session.id for hit in search_sessions(vault, "invoice export")] == ["one", "two"]
    (hit,) = search_sessions(vault, "invoice export", among=[s for s in list_sessions(vault) if s.client == "codex"])
    assert hit.session.id == "two" and "invoice.py" in hit.snippet


def test_search_follows_a_growing_session_and_survives_damage(vault, log):
    log(EventKind.START)
    assert search_sessions(vault, "flamingo") == []
    log(text="first question")
    log(text="second question")
    assert search_sessions(vault, "flamingo") == []
    log(EventKind.STOP, "It was the flamingo.")
    assert [hit.event for hit in search_sessions(vault, "flamingo")] == [2]
    (search_folder(vault) / "keywords" / "meta.json").write_text("damaged")
    assert [hit.event for hit in search_sessions(vault, "first")] == [0]


def test_a_deleted_session_leaves_none_of_its_text(vault, log):
    log(text="something else", session="kept")
    log(text="flamingo", session="gone")
    assert search_sessions(vault, "flamingo")
    delete_session(vault, "gone")
    assert not any(b"flamingo" in file.read_bytes() for file in vault.state.rglob("*") if file.is_file())
    assert [session.id for session in list_sessions(vault)] == ["kept"]
    assert search_sessions(vault, "flamingo") == []
