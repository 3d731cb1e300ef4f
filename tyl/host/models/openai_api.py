"""A server with OpenAI's chat API as a provider: Ollama, LM Studio, llama.cpp or a hosted one."""

import os
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

lazy import openai

from tyl.host.errors import TylError
from tyl.host.models.model_choice import overridden_name
from tyl.host.models.provider import (
    MAX_OUTPUT_TOKENS,
    LimitError,
    ModelError,
    Reply,
    Request,
    reports_limit,
    summary,
    unfenced,
    with_schema,
)
from tyl.host.settings import machine_settings

_OPENAIS_HOST = "api.openai.com"
_MOST_CHARACTERS_A_TOKEN = 8  # prose and code have three to five


def host_of(url: str) -> str:
    """Raises TylError unless `url` is a web address. There is no default, so nothing leaves the machine unasked."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    raise TylError(
        "The provider `openai` needs a server's address, as in `tyl init --llm-url http://localhost:11434/v1`."
    )


def send(request: Request) -> Reply:
    host = host_of(url := machine_settings().get("llm_url", ""))
    try:
        with _client(url, host, request.timeout) as client:
            return _chat(client, request, is_openais=host == _OPENAIS_HOST)
    except openai.APITimeoutError:
        raise ModelError(f"{host} gave no answer in {request.timeout:g} seconds; raise `llm_timeout`.") from None
    except openai.APIConnectionError:
        raise ModelError(f"The model's server at {host} cannot be reached; start it, or check `llm_url`.") from None
    except openai.AuthenticationError:
        raise ModelError(f"{host} wants another key; set TYL_LLM_KEY.") from None
    except (openai.OpenAIError, ValueError) as error:
        if isinstance(error, openai.RateLimitError) or reports_limit(str(error)):
            raise LimitError(f"{host} reports a limit ({summary(str(error))}); try again later.") from None
        raise ModelError(f"The call to {host} failed ({summary(str(error))}); see the server's log.") from None


def _client(url: str, host: str, timeout: float) -> openai.OpenAI:
    """OpenAI's key goes to OpenAI alone, and neither a proxy nor a redirect takes a local request off the machine."""
    key = os.environ.get("TYL_LLM_KEY") or (os.environ.get("OPENAI_API_KEY") if host == _OPENAIS_HOST else "")
    connection = openai.DefaultHttpxClient(trust_env=not _is_loopback(host), follow_redirects=False)
    return openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=0, http_client=connection)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


def _chat(client: openai.OpenAI, request: Request, *, is_openais: bool) -> Reply:
    name = overridden_name(request.model) or machine_settings().get("llm_model", "") or _only_model(client)
    instructions = with_schema(request)  # a local server enforces the schema, but does not show it to the model
    stream = client.chat.completions.create(
        model=name,
        messages=[{"role": "system", "content": instructions}, {"role": "user", "content": request.prompt}],
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": dict(request.schema)},
        },
        # OpenAI's newer models refuse the older name, which is the one that all other servers know.
        max_completion_tokens=MAX_OUTPUT_TOKENS if is_openais else openai.omit,
        max_tokens=openai.omit if is_openais else MAX_OUTPUT_TOKENS,
        stream=True,
        stream_options={"include_usage": True},
    )
    chunks = list(stream)
    choices = [choice for chunk in chunks for choice in chunk.choices or ()]
    if not (end := next((choice.finish_reason for choice in choices if choice.finish_reason), None)):
        raise ModelError(f"The answer of {name} broke off; check that `llm_url` is the API's, which often ends in /v1.")
    used = next((chunk.usage for chunk in reversed(chunks) if chunk.usage), None)
    tokens_in, tokens_out = (used.prompt_tokens, used.completion_tokens) if used else (0, 0)
    problem = "" if end == "stop" else f"it stopped with {end}"
    # Ollama cuts a long request without a word, and the session would then count as read.
    if 0 < tokens_in < len(instructions + request.prompt) // _MOST_CHARACTERS_A_TOKEN:
        problem = f"the server cut the request to {tokens_in:,} tokens, so it needs a longer context"
    text = "".join(choice.delta.content or "" for choice in choices if choice.delta)
    return Reply(unfenced(text), name, tokens_in, tokens_out, 0, problem)


def _only_model(client: openai.OpenAI) -> str:
    names = [model.id for model in client.models.list().data or ()]
    if len(names) != 1:
        raise ModelError(f"Name a model with `tyl init --llm-model`; the server has {', '.join(names[:10]) or 'none'}.")
    return names[0]
