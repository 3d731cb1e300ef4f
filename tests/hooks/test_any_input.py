"""A hook never breaks the agent, whatever it is given and whatever state the vault is in."""

import json
import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tyl.hooks.entry import INPUT_LIMIT, handle
from tyl.host import failures
from tyl.vault.session_folders import events_folder
from tyl.vault.vault import Vault

texts = st.text(st.characters(), max_size=20) | st.sampled_from(
    ["\0", "\ud800", "\udfff", "[" * 5000, "..", "/", "~x", "x" * 5000, "tyl.toml"]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["type", "text", "command", "file_path"]), inner)
    ),
    max_leaves=5,
)
sharing_a_vault = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]


def run_hook(box, data, *args):
    done = subprocess.run(
        [shutil.which("tyl"), "hook", *args], input=data, capture_output=True, cwd=box.home, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


@settings(max_examples=25, suppress_health_check=sharing_a_vault)
@given(st.binary() | values.map(lambda value: json.dumps(value).encode()))
def test_any_bytes_give_exit_0_and_no_output(box, data):
    assert run_hook(box, data) == b""


@settings(max_examples=300, suppress_health_check=sharing_a_vault)
@given(st.data())
def test_a_payload_with_any_value_in_any_field_is_no_failure(claude, codex, cursor, data):
    agent = data.draw(st.sampled_from([claude, codex, cursor]))
    payload = agent.payloads[data.draw(st.sampled_from(sorted(agent.payloads)))]
    changes = data.draw(st.dictionaries(st.sampled_from(sorted(payload)), values, min_size=1, max_size=3))
    answers = []
    handle(json.dumps(payload | changes).encode(), 1, answers.append)
    for answer in answers:
        assert set(json.loads(answer)) <= {"hookSpecificOutput", "systemMessage", "additional_context", "continue"}
    assert len(answers) <= 1 and [failure for failure in failures.recent() if failure.where == "hook"] == []


@pytest.mark.parametrize("args", [["--part"], ["--part", "x"], ["--part", "-1"], ["--part", "99"], ["--new-option"]])
def test_wrong_arguments_do_not_block_the_prompt(box, claude, args):
    assert run_hook(box, json.dumps(claude.payloads["UserPromptSubmit"]).encode(), *args) == b""


def test_input_past_the_limits_is_refused_and_logged(box):
    assert run_hook(box, b"[" * 100_000) == run_hook(box, b"x" * (INPUT_LIMIT + 2_000_000)) == b""
    nested, huge = failures.recent()
    assert "not JSON" in nested.message and "more than 64 MB" in huge.message


def test_a_log_that_cannot_be_written_does_not_cost_the_primer(box, claude):
    box.tyl("remember", "Run the linter before each commit", "--type", "rule", "--global")
    events_folder(Vault(box.vault)).write_text("not a folder")
    assert "Run the linter" in claude.context("SessionStart-startup")
    assert failures.recent()[0].where == "hook"


def test_broken_settings_are_logged_and_the_hook_is_silent(box, claude):
    box.write(".config/tyl/config.toml", "vault = ", box.home)
    assert claude.send("SessionStart-startup") is None
    assert "config.toml is not valid TOML" in failures.recent()[0].message
