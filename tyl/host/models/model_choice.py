"""Which model may be asked."""

import json
import os
from enum import StrEnum
from pathlib import Path
lazy import shutil

from tyl.host.errors import TylError
from tyl.host.files import config_folder, write_atomic
from tyl.host.records import NamedTuple
from tyl.host.settings import machine_settings


class Provider(StrEnum):
    AUTO = "auto"
    ANTHROPIC = "anthropic"
    OPENAI = "openai"  # any server with its chat API
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    GEMINI = "gemini"
    COPILOT = "copilot"
    OPENCODE = "opencode"
    NONE = "none"


class Size(StrEnum):
    HAIKU = "haiku"
    SONNET = "sonnet"
    OPUS = "opus"


class Model(NamedTuple):
    provider: Provider  # never AUTO or NONE
    size: Size = Size.HAIKU
    name: str = ""  # the one that ran a session, where a client has several vendors


# The id, and dollars for a million tokens in and out.
CLAUDE_MODELS = {
    Size.HAIKU: ("claude-haiku-5-5", 0.1, 0.5),
    Size.SONNET: ("claude-sonnet-5-6", 2.0, 10.0),
    Size.OPUS: ("claude-opus-5-6", 4.0, 20.0),
}

_CLIENTS = {  # the program, and its title
    Provider.CLAUDE_CODE: ("claude", "Claude Code"),
    Provider.CODEX: ("codex", "Codex"),
    Provider.GEMINI: ("gemini", "Gemini CLI"),
    Provider.COPILOT: ("copilot", "Copilot CLI"),
    Provider.OPENCODE: ("opencode", "OpenCode"),
}

WHAT_IS_SENT = {
    Provider.AUTO: "To learn from a session, tyl sends a redacted digest of it and related notes to the client that "
    "ran it, on the account that client already uses; Cursor's sessions go to no model.",
    Provider.ANTHROPIC: "To learn from a session of any client, tyl sends a redacted digest of it and related notes "
    "to Anthropic's API, billed to your ANTHROPIC_API_KEY.",
    Provider.OPENAI: "To learn from a session of any client, tyl sends a redacted digest of it and related notes "
    "to the server that `llm_url` names.",
    **{
        provider: "To learn from a session of any client, tyl sends a redacted digest of it and related notes "
        f"through {title}, on the account that it already uses."
        for provider, (_, title) in _CLIENTS.items()
    },
    Provider.NONE: "Nothing is sent to a model; tyl keeps a note of each session and what you ask it to remember.",
}


def chosen_provider() -> Provider:
    settings = machine_settings()
    overridden = os.environ.get("TYL_LLM", "").strip()
    name = overridden or settings.get("llm", "auto")
    try:
        return Provider(name.strip().lower())
    except ValueError:
        place = "TYL_LLM" if overridden else f"`llm` in {settings.path}"
        raise TylError(f"{place} is {name!r}; set it to one of {', '.join(Provider)}.") from None


def choose_model(client: str = "", size: Size = Size.HAIKU) -> Model | None:
    """The provider that the user chose. If they chose none, then `client`, where it is installed, and nobody else."""
    provider = chosen_provider()
    if provider is Provider.AUTO:
        provider = next((own for own in _CLIENTS if own == client and find_program(own)), Provider.NONE)
    return None if provider is Provider.NONE else Model(provider, size)


def missing_program(client: str) -> str:
    """The program that would learn from this client's sessions, if it cannot be found."""
    is_needed = client in _CLIENTS and chosen_provider() is Provider.AUTO
    return _CLIENTS[Provider(client)][0] if is_needed and not find_program(Provider(client)) else ""


def record_program(client: str) -> None:
    """From the user's shell. A desktop app starts hooks with a short PATH, which has neither the client nor Node.js."""
    if client in _CLIENTS and (program := shutil.which(_CLIENTS[Provider(client)][0])):
        folders = (os.path.dirname(found) for found in (program, shutil.which("node")) if found)
        write_atomic(program_record(client), json.dumps(list(folders)))


def program_record(client: str) -> Path:
    return config_folder() / "installed" / f"{client}-path.json"


def program_folders(provider: Provider) -> list[str]:
    try:
        recorded = list(map(str, json.loads(program_record(provider).read_bytes())))
    except FileNotFoundError, ValueError, TypeError:
        recorded = []
    return list(filter(os.path.isabs, [*os.get_exec_path(), *recorded, str(Path.home() / ".local" / "bin")]))


def find_program(provider: Provider) -> str | None:
    found = shutil.which(_CLIENTS[provider][0], path=os.pathsep.join(program_folders(provider)))
    return found if found and os.path.isabs(found) else None  # Windows also looks in the current folder


def overridden_name(model: Model) -> str:
    """The model id that this machine's settings give for a size, for when a vendor retires the usual one."""
    return machine_settings().get(("llm_models", model.provider, model.size), "")


def list_price(model: Model, tokens_in: int, tokens_out: int) -> float | None:
    """In dollars, for the models whose price tyl knows."""
    if model.provider not in (Provider.ANTHROPIC, Provider.CLAUDE_CODE) or overridden_name(model):
        return None
    _, price_in, price_out = CLAUDE_MODELS[model.size]
    return (tokens_in * price_in + tokens_out * price_out) / 1e6
