"""Anthropic's API as a provider, paid with the user's key."""

import os

import anthropic

from tyl.host.models.model_choice import CLAUDE_MODELS, overridden_name
from tyl.host.models.provider import MAX_OUTPUT_TOKENS, LimitError, ModelError, Reply, Request, reports_limit, summary


def send(request: Request) -> Reply:
    if not (os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")):
        raise ModelError("ANTHROPIC_API_KEY is not set; set it, or choose another provider with TYL_LLM.")
    usual, price_in, price_out = CLAUDE_MODELS[request.model.size]
    name = overridden_name(request.model) or usual
    try:
        with anthropic.Anthropic(timeout=request.timeout, max_retries=0) as client:
            stream = client.messages.create(
                model=name,
                max_tokens=MAX_OUTPUT_TOKENS,
                system=request.instructions,
                messages=[{"role": "user", "content": request.prompt}],
                output_config={"format": {"type": "json_schema", "schema": dict(request.schema)}},
                stream=True,
            )
            events = list(stream)
    except anthropic.AnthropicError as error:
        if isinstance(error, anthropic.RateLimitError | anthropic.PaymentRequiredError) or reports_limit(str(error)):
            raise LimitError(f"Anthropic's API reports a limit ({summary(str(error))}); try again later.") from None
        raise ModelError(f"The call to Anthropic's API failed ({summary(str(error))}); try again later.") from None
    start = next((event for event in events if event.type == "message_start"), None)
    end = next((event for event in reversed(events) if event.type == "message_delta"), None)
    if start is None or end is None:
        raise ModelError("The answer of Anthropic's API broke off; check your network and try again.")
    deltas = (event.delta for event in events if event.type == "content_block_delta")
    tokens_in, tokens_out = start.message.usage.input_tokens, end.usage.output_tokens
    return Reply(
        "".join(delta.text for delta in deltas if delta.type == "text_delta"),
        name,
        tokens_in,
        tokens_out,
        (tokens_in * price_in + tokens_out * price_out) / 1e6,
        "" if end.delta.stop_reason == "end_turn" else f"it stopped with {end.delta.stop_reason}",
    )
