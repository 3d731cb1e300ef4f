"""Keep a session from a vendor or account that did not run it, as when one shell uses Bedrock and another does not."""

from contextlib import suppress
from pathlib import Path

from tyl.host.files import write_atomic
from tyl.host.models.endpoint import endpoint
from tyl.vault.session_folders import Session, make_session_folder, session_folder
from tyl.vault.vault import Caller, Vault
lazy from tyl.host.models import codex_cli, copilot_cli
lazy from tyl.host.models.model_choice import Model, Provider, choose_model, chosen_provider


def record_vendor(caller: Caller, provider: str = "") -> None:
    """Call this from a hook, which has the session's own environment."""
    mark = endpoint(caller.author.client, provider)
    write_atomic(_file(caller.vault, caller.author.session), f"{mark} {provider}", durable=False, mode=0o600)


def carry_vendor(vault: Vault, session: Session, moved: Caller) -> None:
    """For a session that moves to another vault, where it would otherwise pass for an imported one."""
    with suppress(FileNotFoundError):
        mark = _file(vault, session.id).read_text()
        make_session_folder(moved.vault, moved.author.session)
        write_atomic(_file(moved.vault, moved.author.session), mark, durable=False, mode=0o600)


def has_same_vendor(vault: Vault, session: Session) -> bool:
    """Whether its client, started from this process, would reach the same one. An imported session left no mark."""
    mark, provider = _recorded(vault, session)
    if provider and session.client == Provider.CODEX:
        provider = codex_cli.configured_vendor()
    elif session.client == Provider.COPILOT:
        provider = copilot_cli.configured_vendor()
    return not mark or mark == endpoint(session.client, provider)


def may_go_to(caller: Caller, session: Session) -> bool:
    """Whether the caller's agent runs where `session` did. A server may lack the environment, but has the mark."""
    if session.client != caller.author.client:
        return False
    own = _recorded(caller.vault, session._replace(id=caller.author.session))[0] if caller.author.session else ""
    return _recorded(caller.vault, session)[0] in ("", own) if own else has_same_vendor(caller.vault, session)


def session_model(vault: Vault, session: Session) -> Model | None:
    """The user's chosen provider, or else the session's own client. OpenCode is told which vendor's model it ran on."""
    model = choose_model(session.client)
    if model and model.provider is Provider.OPENCODE and chosen_provider() is Provider.AUTO:
        return model._replace(name=name) if (name := _recorded(vault, session)[1]) else None
    return model


def _recorded(vault: Vault, session: Session) -> tuple[str, str]:
    with suppress(FileNotFoundError):
        mark, _, provider = _file(vault, session.id).read_text().partition(" ")
        return mark, provider
    return "", ""


def _file(vault: Vault, session: str) -> Path:
    return session_folder(vault, session) / "vendor"
