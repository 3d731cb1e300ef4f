"""The one way that tyl asks a model."""

import json
from collections.abc import Mapping
lazy from typing import Any

lazy import jsonschema

from tyl.host.models import usage
from tyl.host.models.model_choice import Model, Provider
from tyl.host.models.provider import LimitError, ModelError, Reply, Request
from tyl.host.models.usage import Trigger
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.host.settings import machine_settings
lazy from tyl.host.models import anthropic_api, claude_cli, codex_cli, copilot_cli, gemini_cli, openai_api, opencode_cli

TIMEOUT_SECONDS = 180.0


class Answer(NamedTuple):
    value: dict[str, Any]  # fits the schema
    model: str  # its id, for the `Tyl-Model` trailer


def ask(model: Model, instructions: str, prompt: str, schema: Mapping[str, Any], trigger: Trigger) -> Answer:
    """One call, with no tools and no retry. Raises ModelError, or LimitError when further calls are pointless.

    `instructions` are tyl's own; all text from sessions and notes belongs in `prompt`, which is redacted.
    To suit every provider, each object in `schema` requires all its properties and allows no others, and there are
    no bounds on numbers, texts or lists.
    """
    timeout = machine_settings().get("llm_timeout", TIMEOUT_SECONDS)
    request = Request(model, instructions, redact(prompt).text.encode(errors="replace").decode(), schema, timeout)
    usage.start_call(model.provider, trigger)
    try:
        reply = _send(request)
    except LimitError:
        usage.record_limit(model.provider)
        raise
    usage.record_reply(model.provider, trigger, reply)
    if reply.problem:
        raise ModelError(f"{reply.model} gave no answer ({reply.problem}); try again later.")
    try:
        value = json.loads(reply.text)
        jsonschema.validate(value, schema)
    except ValueError, jsonschema.ValidationError:
        raise ModelError(f"{reply.model} did not answer with the JSON asked for; try again later.") from None
    return Answer(value, reply.model)


def _send(request: Request) -> Reply:
    match request.model.provider:
        case Provider.ANTHROPIC:
            return anthropic_api.send(request)
        case Provider.OPENAI:
            return openai_api.send(request)
        case Provider.CODEX:
            return codex_cli.send(request)
        case Provider.GEMINI:
            return gemini_cli.send(request)
        case Provider.COPILOT:
            return copilot_cli.send(request)
        case Provider.OPENCODE:
            return opencode_cli.send(request)
        case _:
            return claude_cli.send(request)
