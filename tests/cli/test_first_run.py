"""What `tyl init` asks a person, and what it does with the answers."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from tests.harness.mock_model import serving
from tests.harness.models import english_model
from tests.harness.terminal import on_a_terminal
from tests.sessions.crystallizing.scene import memory, reading
from tyl.host.settings import machine_settings
from tyl.search.model_setup import FALLBACK_MODEL
from tyl.search.search_model import cached_folder

INIT = ("init", "--no-agents")
PNPM, TABS = "Install packages with pnpm.", "Indent with tabs."
SAID = ["no, use pnpm", "tabs please, not spaces", "I told you: pnpm, not npm", "again, pnpm here"]


@pytest.fixture
def past(machine):
    """Four sessions of the last days, on a machine without a vault."""
    project = machine.project()
    for number, said in enumerate(SAID):
        session, time = str(uuid4()), datetime.now(UTC) - timedelta(days=9 - number)
        line = {"type": "user", "sessionId": session, "cwd": str(project), "uuid": session, "timestamp": f"{time}"}
        line["message"] = {"role": "user", "content": said}
        machine.write(f".claude/projects/app/{session}.jsonl", json.dumps(line) + "\n", machine.home)
    machine.env["TYL_LLM"] = "anthropic"
    yield machine
    machine.settle()


def test_past_sessions_are_learned_from_and_the_repeated_correction_is_offered(past):
    first, other = (reading(memory(said, rule, "rule")) for said, rule in zip(SAID, (PNPM, TABS), strict=False))
    again = [reading(memory(said, PNPM, "rule", "repeat", PNPM)) for said in SAID[2:]]
    with serving(past, [first, other, *again]) as requests:
        shown = on_a_terminal(past, ["y", "y", "c"], words=INIT)
    assert "takes 4 model calls" in shown.partition("Learn from them now?")[0] and len(requests) == 4
    offered = shown.partition("repeated most")[2]
    assert '"no, use pnpm" (3 times' in offered and TABS not in offered
    rules = past.tyl("rules", "--all")["rules"]
    assert {rule["title"] + ".": rule["heard"] for rule in rules} == {PNPM: False, TABS: True}


def test_they_can_be_searched_without_a_model_call_and_are_offered_only_once(past):
    with serving(past) as requests:
        assert "at list prices" in on_a_terminal(past, ["y", "n"], words=INIT)
        past.settle()
    assert requests == [] and SAID[1] in str(past.tyl("sessions", "search", "tabs"))
    assert "Take them in" not in on_a_terminal(past, ["n"], words=INIT)


def test_nothing_is_taken_in_after_a_no_or_without_a_terminal(past):
    assert "Found 4 sessions" in on_a_terminal(past, ["n"], words=INIT)
    assert "tyl import transcripts" in past.run("tyl", *INIT).stdout
    assert past.tyl("sessions", "list")["sessions"] == []


def test_the_fallback_is_offered_when_the_default_model_cannot_be_downloaded(machine):
    shutil.copytree(english_model(), cached_folder(FALLBACK_MODEL))
    del machine.env["TYL_MODEL"]
    assert "by keywords only" in on_a_terminal(machine, ["n"], words=INIT)
    assert f"with {FALLBACK_MODEL}" in on_a_terminal(machine, ["y"], words=INIT)
    assert machine_settings().get("model", "") == FALLBACK_MODEL


def test_a_servers_address_chooses_its_provider_and_a_bad_one_changes_nothing(machine):
    assert "http://localhost" in machine.fails(*INIT, "--llm-url", "localhost:11434")
    assert "Only the user" in machine.fails(*INIT, "--llm-url", "http://localhost:1/v1", env={"CLAUDECODE": "1"})
    assert not machine.vault.exists()
    machine.tyl(*INIT, "--llm-url", "http://localhost:1/v1", "--llm-model", "small")
    chosen = [machine_settings().get(key, "") for key in ("llm", "llm_url", "llm_model")]
    assert chosen == ["openai", "http://localhost:1/v1", "small"]
