import pytest

CLAUDES_SHELL = {"CLAUDECODE": "1"}


@pytest.fixture(autouse=True)
def two_sessions(claude, codex):
    claude.send("UserPromptSubmit", prompt="Why is the upload test flaky?")
    claude.send("PostToolUseFailure-Bash")
    codex.send("UserPromptSubmit", prompt="Make the upload faster.")


def test_list_shows_the_newest_first_with_an_id_that_show_takes(box):
    newest, older = box.run("tyl", "sessions").stdout.splitlines()
    assert newest.endswith("codex        app  Make the upload faster.")
    shown = box.run("tyl", "sessions", "show", older.split()[0]).stdout
    assert "Why is the upload test flaky?" in shown and "cannot access 'missing.txt'" in shown
    assert [event["kind"] for event in box.tyl("sessions", "show", older.split()[0])["events"]] == ["prompt", "failure"]
    assert "No session has the id" in box.fails("sessions", "show", "../x")


def test_search_and_list_work_across_clients_or_within_one(box):
    def clients(*words):
        return [hit["client"] for hit in box.tyl("sessions", "search", *words)["results"]]

    assert clients("flaky", "upload") == ["claude-code", "codex"]
    assert clients("flaky", "upload", "--client", "codex") == ["codex"]
    assert box.tyl("sessions", "list", "--client", "codex")["total"] == 1


def test_an_agent_reads_only_its_own_clients_sessions(box, codex):
    assert box.tyl("sessions", env=CLAUDES_SHELL)["total"] == 1
    assert len(box.tyl("sessions", "search", "upload", env=CLAUDES_SHELL)["results"]) == 1
    session = codex.payloads["UserPromptSubmit"]["session_id"]
    assert "your own terminal" in box.fails("sessions", "show", session, env=CLAUDES_SHELL)
