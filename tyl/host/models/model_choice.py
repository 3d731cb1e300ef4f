"""Which model may be asked."""

import os
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple
lazy import shutil

from tyl.host.errors import TylError
from tyl.host.settings import machine_settings


class Provider(StrEnum):
    AUTO = "auto"
    ANTHROPIC = "anthropic"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    NONE = "none"


class Size(StrEnum):
    HAIKU = "haiku"
    SONNET = "sonnet"
    OPUS = "opus"


class Model(NamedTuple):
    provider: Provider  # never AUTO or NONE
    size: Size = Size.HAIKU


WHAT_IS_SENT = {
    Provider.AUTO: "To learn from a session, tyl sends a redacted digest of it and related notes to the client that "
    "ran it (Claude Code or Codex), on the account that client already uses; Cursor's sessions go to no model.",
    Provider.ANTHROPIC: "To learn from a session of any client, tyl sends a redacted digest of it and related notes "
    "to Anthropic's API, billed to your ANTHROPIC_API_KEY.",
    Provider.CLAUDE_CODE: "To learn from a session of any client, tyl sends a redacted digest of it and related notes "
    "through Claude Code, on the account that it already uses.",
    Provider.CODEX: "To learn from a session of any client, tyl sends a redacted digest of it and related notes "
    "through Codex, on the account that it already uses.",
    Provider.NONE: "Nothing is sent to a model; tyl keeps a note of each session and what you ask it to remember.",
}

_PROGRAMS = {Provider.CLAUDE_CODE: "claude", Provider.CODEX: "codex"}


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
        provider = next((own for own in _PROGRAMS if own == client and find_program(own)), Provider.NONE)
    return None if provider is Provider.NONE else Model(provider, size)


def find_program(provider: Provider) -> str | None:
    # A desktop app starts hooks without the shell's PATH, and so without the folder that the clients install into.
    folders = [*os.get_exec_path(), str(Path.home() / ".local" / "bin")]
    found = shutil.which(_PROGRAMS[provider], path=os.pathsep.join(filter(os.path.isabs, folders)))
    return found if found and os.path.isabs(found) else None  # Windows also looks in the current folder


def overridden_name(model: Model) -> str:
    """The model id that this machine's settings give for a size, for when a vendor retires the usual one."""
    return machine_settings().get(("llm_models", model.provider, model.size), "")
