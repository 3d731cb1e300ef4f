"""Keep an employer's sessions out of a vault that syncs somewhere personal, until the user says where they belong."""

from contextlib import suppress
from pathlib import Path

from tyl.host import git, local_state
from tyl.host.files import write_atomic
from tyl.vault.vault import Caller, Vault, route
lazy from tyl.vault.index.freshness import peek_index, read_index
lazy from tyl.vault.index.queries import Index, Scope

EVERY_OWNER = "*"


def held_owner(caller: Caller) -> str:
    """The project's `host/owner`, if the vault has a remote and that owner is new to it; else empty."""
    vault, project = caller.vault, caller.project
    if not project or not project.owner or not _has_remote(vault):
        return ""
    if {project.owner, EVERY_OWNER} & {owner.lower() for owner in vault.local.get("owners", [])} or route(project):
        return ""
    # The mark keeps the hold in place when an agent saves a note there, which is not the user's say.
    if not (mark := _mark(vault, project.owner)).exists():
        if _has_notes(vault, project.owner):
            return ""
        with suppress(OSError):
            write_atomic(mark, "", durable=False)
    return project.owner


def explain_hold(owner: str) -> str:
    return (
        f"{owner} is new to this vault, which has a remote, so its sessions wait; run `tyl project use VAULT` or "
        "`tyl project use off` in the project, or `tyl project allow-all`."
    )


def _has_remote(vault: Vault) -> bool:
    return b'[remote "' in (git.common_folder(vault.root) / "config").read_bytes()


def _mark(vault: Vault, owner: str) -> Path:
    return vault.state / local_state.HELD / git.encode(owner).hex()[:200]


def _has_notes(vault: Vault, owner: str) -> bool:
    def has_notes(index: Index) -> bool:
        """The user's, or a session's. A scripted run's agent may have saved one before any hold was marked."""
        theirs = Scope(projects=tuple(name for name in index.projects() if name.startswith(f"{owner}/")))
        signs = (theirs._replace(sources=("user",)), theirs._replace(types=("session",)))
        return bool(theirs.projects) and any(index.notes(scope, 1) for scope in signs)

    return peek_index(vault, has_notes) or read_index(vault, has_notes, hurried=True)
