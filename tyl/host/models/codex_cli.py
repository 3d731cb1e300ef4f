"""Headless Codex as a provider. It keeps the user's settings, since they say which vendor serves Codex."""

import json

from tyl.host.client_folders import codex_folder
from tyl.host.models.model_choice import Size, overridden_name
from tyl.host.models.provider import (
    Reply,
    Request,
    SignedOutError,
    failure,
    headless,
    last_of_each_type,
)
from tyl.host.settings import Settings

_OWN_VENDOR = "openai"
_MODELS = {Size.HAIKU: "gpt-6-luna", Size.SONNET: "gpt-6.2-sol", Size.OPUS: "gpt-6.3-astra"}
_OPTIONS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
_SETTINGS = (
    'approval_policy="never"', 'web_search="disabled"', 'model_reasoning_effort="low"', "agents.enabled=false",
    "notify=[]", "project_doc_max_bytes=0", "skills.include_instructions=false",
)  # fmt: skip
_FEATURES_OFF = (
    "hooks", "shell_tool", "shell_snapshot", "view_image", "image_generation", "browser_use", "computer_use", "apps",
    "plugins", "memories", "goals", "sleep_tool", "unbounded_connection_retries",
)  # fmt: skip


def configured_vendor() -> str:
    return _user_settings().get("model_provider", _OWN_VENDOR)


def _user_settings() -> Settings:
    return Settings(codex_folder() / "config.toml")


def send(request: Request) -> Reply:
    settings = _user_settings()
    # Another vendor has other models, of which the user's own choice is the only one known to exist.
    is_own_vendor = configured_vendor() == _OWN_VENDOR
    usual = _MODELS[request.model.size] if is_own_vendor else ""
    name = overridden_name(request.model) or usual or settings.get("model", "")
    servers = ",".join(f"{json.dumps(server)}={{enabled=false}}" for server in settings.keys("mcp_servers"))
    with headless(request) as codex:
        codex.prefer_sign_in("CODEX_API_KEY", "login", "status")
        has_key = codex.env.get("CODEX_API_KEY") or codex.env.get("OPENAI_API_KEY")
        if is_own_vendor and not has_key and codex.run("login", "status").returncode:  # it would send the prompt anyway
            raise SignedOutError("Codex is not signed in, so it cannot be tyl's model; run `codex login`.")
        features = codex.run("features", "list").stdout.split()  # naming one that this version lacks is an error
        instructions = codex.folder / codex.file("instructions.md", request.instructions)
        overrides = (
            *_SETTINGS,
            *(f"features.{feature}=false" for feature in _FEATURES_OFF if feature in features),
            f"mcp_servers={{{servers}}}",
            f"model_instructions_file={json.dumps(str(instructions), ensure_ascii=False)}",
        )
        done = codex.run(
            *_OPTIONS,
            *(word for override in overrides for word in ("--config", override)),
            *(("--model", name) if name else ()),
            *("--output-schema", codex.file("schema.json", json.dumps(request.schema)), "-"),
            stdin=request.prompt,
        )
    last = last_of_each_type(done.stdout)
    if "turn.completed" not in last:
        raise failure("Codex", last["turn.failed"]["error"]["message"] if "turn.failed" in last else done.stderr[-200:])
    used = last["turn.completed"]["usage"]
    text = last.get("agent_message", {}).get("text", "")
    return Reply(text, name or "codex", used["input_tokens"], used["output_tokens"], 0)
