"""Headless Claude Code as a provider."""

import json

from tyl.host.client_folders import claude_state_file
from tyl.host.models.model_choice import overridden_name
from tyl.host.models.provider import (
    MAX_OUTPUT_TOKENS,
    LimitError,
    ModelError,
    Reply,
    Request,
    SignedOutError,
    headless,
    reports_limit,
    summary,
)

_KEY = "ANTHROPIC_API_KEY"
_OLDEST = "2.1.169"  # the first with --safe-mode
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # else `@path` in a session's text would send that file
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(MAX_OUTPUT_TOKENS),
    "CLAUDE_CODE_MAX_RETRIES": "0",
}
# Not --bare, which ignores a subscription. The extra turns let it correct an answer that misses the schema.
_OPTIONS = (
    "--print", "--safe-mode", "--tools", "", "--disable-slash-commands", "--no-session-persistence",
    "--max-turns", "3", "--output-format", "json",
)  # fmt: skip


def send(request: Request) -> Reply:
    name = overridden_name(request.model) or request.model.size
    with headless(request) as claude:
        claude.env.update(_VARIABLES)
        if not _approved(claude.env.get(_KEY, "")):
            claude.prefer_sign_in(_KEY, "auth", "status")
        done = claude.run(
            *_OPTIONS,
            *("--model", name),
            *("--system-prompt-file", claude.file("instructions.md", request.instructions)),
            *("--json-schema", json.dumps(request.schema, separators=(",", ":"))),
            stdin=f"Input:\n{request.prompt}",  # a leading slash would make it a command
        )
    if done.returncode and "unknown option" in done.stderr:
        raise ModelError(f"Claude Code is too old to be tyl's model, which needs {_OLDEST}; run `claude update`.")
    try:
        printed = json.loads(done.stdout)
        result = printed[-1] if isinstance(printed, list) else printed  # a list under the `verbose` setting
        used, dollars = result["usage"], result["total_cost_usd"]
    except ValueError, LookupError, TypeError:
        raise ModelError(f"claude failed ({summary(done.stderr or done.stdout)}); run `claude doctor`.") from None
    problem = summary(result.get("result") or result["subtype"]) if result["is_error"] else ""
    if problem.startswith("Not logged in"):
        raise SignedOutError("Claude Code is not signed in, so it cannot be tyl's model; run `claude auth login`.")
    if result.get("api_error_status") == 429 or reports_limit(problem):
        raise LimitError(f"Claude Code reports a limit ({problem}); try again later.")
    return Reply(
        json.dumps(result["structured_output"]) if "structured_output" in result else result.get("result", ""),
        next(iter(result.get("modelUsage", ())), name),
        sum(used.get(f"{kind}input_tokens", 0) for kind in ("", "cache_creation_", "cache_read_")),
        used["output_tokens"],
        dollars,
        problem,
    )


def _approved(key: str) -> bool:
    """Whether the user told Claude Code to use this key in place of their sign-in. It keeps the key's end."""
    state = claude_state_file()
    try:
        return bool(key) and key.strip()[-20:] in json.loads(state.read_bytes())["customApiKeyResponses"]["approved"]
    except OSError, ValueError, LookupError, TypeError:
        return False
