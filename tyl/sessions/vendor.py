"""Keep a session from a vendor or account that did not run it, as when one shell uses Bedrock and another does not."""

from contextlib import suppress
from pathlib import Path

from tyl.host.files import write_atomic
from tyl.host.models.endpoint import endpoint
from tyl.vault.session_folders import Session, make_session_folder, session_folder
from tyl.vault.vault import Caller, Vault
lazy from tyl.host.models.codex_cli import configured_vendor


def record_vendor(caller: Caller, codex_provider: str = "") -> None:
    """Call this from a prompt's hook, which has the session's own environment."""
    mark = endpoint(caller.author.client, codex_provider)
    write_atomic(_file(caller.vault, caller.author.session), f"{mark} {codex_provider}", durable=False, mode=0o600)


def carry_vendor(vault: Vault, session: Session, moved: Caller) -> None:
    """For a session that moves to another vault, where it would otherwise pass for an imported one."""
    with suppress(FileNotFoundError):
        mark = _file(vault, session.id).read_text()
        make_session_folder(moved.vault, moved.author.session)
        write_atomic(_file(moved.vault, moved.author.session), mark, durable=False, mode=0o600)


def has_same_vendor(vault: Vault, session: Session) -> bool:
    """Whether its client, started from this process, would reach the same one. An imported session left no mark."""
    with suppress(FileNotFoundError):
        mark, _, provider = _file(vault, session.id).read_text().partition(" ")
        if provider:
            provider = configured_vendor()
        return mark == endpoint(session.client, provider)
    return True


def _file(vault: Vault, session: str) -> Path:
    return session_folder(vault, session) / "vendor"
