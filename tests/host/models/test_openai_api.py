"""OpenAI's real SDK against the loopback mock. `.ci/check-local-model` runs it against llama.cpp."""

from contextlib import contextmanager

import pytest

from tests.harness.mock_model import Answer, HttpError, Silence, Stopped, mock_model, text_of
from tyl.host.errors import TylError
from tyl.host.models.ask import ask
from tyl.host.models.model_choice import Model, Provider, Size
from tyl.host.models.provider import LimitError, ModelError
from tyl.host.models.usage import Trigger, usage_today
from tyl.host.settings import machine_settings

SCHEMA = {"type": "object", "properties": {"port": {"type": "integer"}}, "required": ["port"]}
PORT = Answer({"port": 6543})


@contextmanager
def server(reply):
    with mock_model((), reply) as (url, requests):
        machine_settings().set("llm_url", f"{url}/v1")
        machine_settings().set("llm_model", "small")
        yield requests


def call(prompt="Which port?", size=Size.HAIKU):
    return ask(Model(Provider.OPENAI, size), "Answer briefly.", prompt, SCHEMA, Trigger.AUTOMATIC)


def test_returns_checked_json_and_counts_the_call():
    machine_settings().set(("llm_models", "openai", "opus"), "large")
    with server(PORT) as requests:
        assert [call("Brücke 端口"), call(size=Size.OPUS)] == [(PORT.value, "small"), (PORT.value, "large")]
    assert "Brücke 端口" in text_of(requests[0]) and requests[0]["response_format"]["json_schema"]["schema"] == SCHEMA
    assert usage_today()[:4] == (2, 200, 20, 0)


def test_openais_key_and_a_proxy_are_not_used_for_a_local_server(machine):
    with server(PORT) as requests, mock_model(()) as (proxy, _):
        machine.env.update(OPENAI_API_KEY="for-openai", HTTP_PROXY=proxy, ALL_PROXY=proxy)
        call()
        machine.env["TYL_LLM_KEY"] = "for-this-server"
        call()
    assert [request["signed_with"] for request in requests] == ["Bearer none", "Bearer for-this-server"]


def test_without_an_address_nothing_is_sent(machine):
    with mock_model(()) as (url, requests), pytest.raises(TylError, match="--llm-url"):
        machine.env.update(OPENAI_BASE_URL=f"{url}/v1", OPENAI_API_KEY="for-openai")
        call()
    assert requests == []


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (HttpError(400, message="the request exceeds the available context size"), "context size"),
        (HttpError(401), "TYL_LLM_KEY"),
        (Stopped('{"port": 65', "max_tokens"), "stopped with length"),
        ("The port is 6543.", "JSON asked for"),
        (Silence(), "llm_timeout"),
    ],
)
def test_a_bad_reply_is_explained_and_stops_nothing_else(reply, message):
    machine_settings().set("llm_timeout", 1 if reply == Silence() else 60)
    with server(reply), pytest.raises(ModelError, match=message) as caught:
        call()
    assert not isinstance(caught.value, LimitError)


def test_a_limit_stops_automatic_calls():
    with server(HttpError(429)), pytest.raises(LimitError):
        call()
    assert usage_today().limited == ("openai",)


def test_an_answer_to_a_request_that_the_server_cut_is_not_used():
    with server(PORT), pytest.raises(ModelError, match="longer context"):
        call("Which port does the gauge use? " * 100)


def test_a_server_that_is_not_running_is_named():
    with server(PORT):
        pass
    with pytest.raises(ModelError, match=r"127\.0\.0\.1 cannot be reached; start it"):
        call()
