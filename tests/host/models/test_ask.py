"""The real SDK and the real headless clients, against the loopback mock."""

import json
import sys
from pathlib import Path

import pytest

from tests.harness.mock_model import Answer, HttpError, Silence, Stopped, serving, text_of
from tests.harness.real_clients import need_provider
from tyl.host.models.ask import ask
from tyl.host.models.model_choice import Model, Provider, Size
from tyl.host.models.provider import LimitError, ModelError
from tyl.host.models.usage import Trigger, usage_today
from tyl.host.settings import Settings, machine_settings

SCHEMA = {"type": "object", "properties": {"port": {"type": "integer"}}, "required": ["port"]}
SCHEMA |= {"additionalProperties": False}
PORT = Answer({"port": 6543})
CLIENTS = [Provider.CLAUDE_CODE, Provider.CODEX]
every_provider = pytest.mark.parametrize("provider", [Provider.ANTHROPIC, *CLIENTS])


def call(provider, prompt="Which port?", trigger=Trigger.AUTOMATIC, size=Size.HAIKU):
    need_provider(provider)
    return ask(Model(provider, size), "Answer briefly.", prompt, SCHEMA, trigger)


@every_provider
def test_returns_checked_json_and_counts_the_call(machine, provider):
    with serving(machine, [PORT]) as requests:
        assert call(provider, "Welcher Port für die Brücke? 端口").value == {"port": 6543}
    (request,) = requests
    assert "Answer briefly." in text_of(request) and "Welcher Port für die Brücke? 端口" in text_of(request)
    assert usage_today()[:3] == (1, 100, 10)


@pytest.mark.parametrize("provider", [Provider.ANTHROPIC, Provider.CLAUDE_CODE])
@pytest.mark.parametrize(("size", "dollars"), [(Size.HAIKU, 15e-6), (Size.SONNET, 300e-6), (Size.OPUS, 600e-6)])
def test_sdk_and_claude_code_agree_on_models_and_prices(machine, provider, size, dollars):
    with serving(machine, [PORT]) as requests:
        assert call(provider, size=size).model == requests[0]["model"]
    assert size in requests[0]["model"]
    assert usage_today().dollars == pytest.approx(dollars)


@every_provider
@pytest.mark.parametrize(
    "reply",
    [
        HttpError(500),
        HttpError(401, "authentication_error"),
        Stopped("I cannot help with that.", "refusal"),
        Stopped('{"port": 65', "max_tokens"),
        '{"port": 65',
        Answer({"port": "high"}),
    ],
    ids=["500", "401", "refusal", "out of tokens", "cut-off JSON", "wrong shape"],
)
def test_a_bad_reply_is_an_error_that_stops_nothing_else(machine, provider, reply):
    with serving(machine, then=reply) as requests, pytest.raises(ModelError) as caught:
        call(provider)
    assert requests and not isinstance(caught.value, LimitError)
    assert "\n" not in str(caught.value)
    assert not usage_today().limited


@every_provider
def test_silence_times_out_and_leaves_no_process(machine, provider):
    machine_settings().set("llm_timeout", 2)
    with serving(machine, then=Silence()):
        with pytest.raises(ModelError, match=r"timed out|no answer in 2 seconds"):
            call(provider)
        if sys.platform == "linux":
            assert not [folder for folder in Path("/proc").glob("[0-9]*") if runs_for(machine, folder)]


def runs_for(machine, process):
    try:
        return f"HOME={machine.home}".encode() in (process / "environ").read_bytes().split(b"\0")
    except OSError:
        return False


@every_provider
def test_a_usage_limit_stops_automatic_calls_until_one_succeeds(machine, provider):
    with serving(machine, [HttpError(429, "usage_limit_reached")], then=PORT) as requests:
        for _ in range(2):
            with pytest.raises(LimitError):
                call(provider)
        assert len(requests) == 1
        call(provider, trigger=Trigger.COMMAND)
        call(provider)


@pytest.mark.parametrize(("setting", "value"), [("daily_calls", 2), ("daily_dollars", 20e-6)])
def test_the_daily_cap_stops_all_but_approved_calls(machine, setting, value):
    machine_settings().set(setting, value)
    with serving(machine, then=PORT) as requests:
        for trigger in (Trigger.APPROVED, Trigger.AUTOMATIC, Trigger.COMMAND):
            call(Provider.ANTHROPIC, trigger=trigger)
        for trigger in (Trigger.AUTOMATIC, Trigger.COMMAND):
            with pytest.raises(LimitError, match=setting):
                call(Provider.ANTHROPIC, trigger=trigger)
        call(Provider.ANTHROPIC, trigger=Trigger.APPROVED)
    assert len(requests) == usage_today().calls == 4


@every_provider
def test_no_secret_and_no_mentioned_file_is_sent(machine, provider):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    diary = machine.write("diary.txt", "Dear diary", machine.home)
    with serving(machine, [PORT]) as requests:
        call(provider, f"/init with {token} and @{diary}")
    assert "/init with" in text_of(requests)
    assert token not in text_of(requests) and "Dear diary" not in text_of(requests)


@pytest.mark.parametrize("provider", CLIENTS)
def test_a_client_runs_no_hook_or_server_and_keeps_no_transcript(machine, provider):
    marker = machine.home / "ran"
    touch = [sys.executable, "-c", f"open({str(marker)!r}, 'w')"]
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f'echo > "{marker}"'}]}]}}
    server = f"command = {json.dumps(touch[0])}\nargs = {json.dumps(touch[1:])}\nrequired = true\n"
    files = {
        ".claude/settings.json": json.dumps(hooks | {"verbose": True}),
        ".claude.json": json.dumps({"mcpServers": {"probe": {"command": touch[0], "args": touch[1:]}}}),
        ".codex/hooks.json": json.dumps(hooks),
        ".codex/config.toml": f"notify = {json.dumps(touch)}\n[mcp_servers.my-probe]\n{server}",
    }
    for path, text in files.items():
        machine.write(path, text, machine.home)
    with serving(machine, [PORT]):
        assert call(provider).value == PORT.value
    assert not marker.exists()
    assert not [*machine.home.glob(".claude/projects/*/*.jsonl"), *machine.home.glob(".codex/sessions/**/*.jsonl")]


@pytest.mark.parametrize(
    ("signed_in", "approved", "pays"), [(True, False, "subscription"), (True, True, "key"), (False, False, "key")]
)
def test_claude_code_pays_as_the_users_own_sessions_do(machine, signed_in, approved, pays):
    with serving(machine, [PORT]) as requests:
        machine.env["ANTHROPIC_API_KEY"] = key = "dummy-key-with-more-than-twenty-letters"
        if signed_in:
            machine.env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-subscription"
        if approved:
            state = {"customApiKeyResponses": {"approved": [key[-20:]], "rejected": []}}
            machine.write(".claude.json", json.dumps(state), machine.home)
        call(Provider.CLAUDE_CODE)
    assert f"dummy-{pays}" in requests[0]["signed_with"]


@pytest.mark.parametrize("pays", ["sign-in", "key"])
def test_codex_pays_as_the_users_own_sessions_do(machine, pays):
    need_provider(Provider.CODEX)
    with serving(machine, [PORT]) as requests:
        Settings(machine.home / ".codex" / "config.toml").set("model_providers.mock.requires_openai_auth", True)
        if pays == "sign-in":
            machine.run("codex", "login", "--with-api-key", stdin="dummy-sign-in")
        machine.env["CODEX_API_KEY"] = "dummy-key"
        call(Provider.CODEX)
    assert requests[0]["signed_with"] == f"Bearer dummy-{pays}"


def test_a_missing_key_is_named(machine):
    with pytest.raises(ModelError, match="ANTHROPIC_API_KEY is not set"):
        call(Provider.ANTHROPIC)
