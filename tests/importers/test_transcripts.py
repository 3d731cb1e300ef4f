import os

import pytest

from tests.harness.mock_model import HttpError, serving
from tyl.sessions.crystallizing.due import has_pending
from tyl.vault.events import read_events
from tyl.vault.session_folders import list_sessions
from tyl.vault.vault import Vault

CLAUDE_SESSION = "c4f32ecd-59fe-4d37-9c95-dc288cced6ca"
IMPORT = ("import", "transcripts", "--since", "2027-01-01")


@pytest.fixture
def files(box, tides, samples):
    places = {
        "claude-code": f".claude/projects/p/{CLAUDE_SESSION}.jsonl",
        "codex": ".codex/sessions/2027/01/02/r.jsonl",
    }
    texts = {client: (samples / f"transcripts/{client}.jsonl").read_text() for client in places}
    return [
        box.write(places[each], texts[each].replace("/home/user/project", tides.as_posix()), box.home)
        for each in places
    ]


@pytest.fixture(autouse=True)
def _recent(files):

    for file in files:
        os.utime(file, (1_798_910_000, 1_798_910_000))


def test_both_clients_sessions_are_captured_once_and_wait_for_the_user(box):
    assert box.tyl(*IMPORT, "--dry-run")["imported"] == 2
    assert box.tyl("import", "transcripts", "--since", "2027-02-01")["imported"] == 0
    assert box.tyl(*IMPORT)["imported"] == 2
    vault = Vault(box.vault)
    for session in list_sessions(vault):
        events = read_events(vault, session.id)
        told = [(event.kind, event.text) for event in events if event.text]
        assert session.project == "example.com/acme/tide_table"
        assert told == [
            ("prompt", "Change the port to 6543."),
            ("failure", "ls missing.txt"),
            ("stop", "The port is now 6543."),
        ]
        assert [event.files for event in events if event.changed] == [("app.py",)]
        assert events[0].scripted
    assert CLAUDE_SESSION[-8:] in str(box.tyl("sessions", "search", "6543"))
    assert not has_pending(vault)
    assert box.tyl(*IMPORT)["unchanged"] == 2


def test_a_large_import_keeps_the_first_of_two_copies_and_runs_nothing_from_the_current_folder(box, tides, files):
    padding = f'{{"type": "unknown", "text": "{"x" * 21_000_000}"}}\n'
    box.write("z.jsonl", files[0].read_text().replace("6543", "9999") + padding, files[0].parent)
    box.write("multiprocessing.py", "raise SystemExit(3)", tides)
    done = box.tyl("import", "transcripts", "--since", "2020-01-01", cwd=tides)
    assert (done["imported"], done["unchanged"]) == (2, 1)
    assert read_events(Vault(box.vault), CLAUDE_SESSION)[0].text == "Change the port to 6543."


def test_no_model_is_called_until_the_user_has_seen_the_count_and_agreed(box):
    box.env["TYL_LLM"] = "anthropic"
    with serving(box, then=HttpError(400)) as requests:
        assert "takes 2 model calls" in box.run("tyl", *IMPORT).stdout
        assert "Only the user" in box.fails(*IMPORT, "--yes", env={"CLAUDECODE": "1"})
        box.settle()
        assert requests == []
        assert "takes 2 model calls" in box.fails(*IMPORT, "--yes")
        assert len(requests) == 2
    box.env["TYL_LLM"] = "none"
    assert [each["outcome"] for each in box.tyl(*IMPORT, "--yes")["crystallized"]] == ["crystallized"] * 2
    assert box.tyl(*IMPORT, "--yes")["crystallized"] == []


def test_hooked_damaged_and_switched_off_sessions_are_left(box, tides, files):
    box.hook("UserPromptSubmit", tides, CLAUDE_SESSION, prompt="Hello")
    box.run("tyl", "project", "use", "off", cwd=tides)
    box.write("broken.jsonl", "{\n{}\n", files[0].parent)
    done = box.tyl("import", "transcripts", "--since", "2020-01-01")
    assert (done["imported"], done["unchanged"]) == (0, 1)
    assert [each["reason"].split()[2] for each in done["skipped"]] == ["no", "off"]
