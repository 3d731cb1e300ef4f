"""Keep an employer's work out of a vault that syncs somewhere personal, until the user says where it belongs."""

import os
from contextlib import suppress
from pathlib import Path

from tyl.host import git, local_state
from tyl.host.addresses import canonical, is_address, owner_of, path_of
from tyl.host.files import write_atomic
from tyl.host.projects import Project, projects_below, relatives
from tyl.vault.vault import OFF, Vault, absolute, route

EVERY_OWNER = "*"
_CHOICES = "run `tyl project use VAULT` or `tyl project use off` in the project"


def why_held(vault: Vault, project: Project | None) -> str:
    """Why the project's sessions and notes wait for the user, going by the owners that the vault has met."""
    if not project or not has_remote(vault) or is_decided(vault, project):
        return ""
    if owner := _new_owner(vault, project):
        return (
            f"{owner} is new to this vault, which has a remote, so its sessions and notes wait; {_CHOICES}, "
            "or `tyl project allow-all`."
        )
    if project.unplaced:
        return f"git cannot say where {project.root} comes from, so its sessions and notes wait; {_CHOICES}."
    for other in relatives(project) if project.in_git else ():
        if destination(vault, other) or (not project.has_remote and _is_held(vault, other)):
            return (
                f"{project.root} shares its history with {other.id}, whose memory is kept out of this vault, "
                f"so its sessions and notes wait; {_CHOICES}."
            )
    for other in projects_below(project.root) if not project.in_git else ():
        if other.root != vault.root and (destination(vault, other) or _is_held(vault, other)):
            return (
                f"This folder holds {other.id}, whose memory is kept out of this vault, so a session here waits "
                "until it works on one project's files; start the agent in a project to be sure."
            )
    return ""


def why_withheld(vault: Vault, project: Project) -> str:
    """Why nothing of the project may go into this vault's history; empty if it may."""
    if elsewhere := destination(vault, project):
        return f"Memory is off for {project.id}." if elsewhere == OFF else f"{project.id} belongs in {elsewhere}."
    return why_held(vault, project)


def destination(vault: Vault, project: Project | None) -> str:
    """Where the user has sent the project, if not here: another vault, or OFF."""
    routed = route(project)
    stays = vault.root in (absolute(path) for path in (routed, os.environ.get("TYL_VAULT")) if path)
    return routed if routed == OFF or not stays else ""


def is_waiting(vault: Vault, project: Project) -> bool:
    """Whether an agent has worked for the project's owner, and the user has yet to say where that belongs."""
    return bool(_new_owner(vault, project)) and not is_decided(vault, project)


def is_anyone_waiting(vault: Vault) -> bool:
    return (vault.state / local_state.HELD).is_dir()


def has_remote(vault: Vault) -> bool:
    return b'[remote "' in (git.common_folder(vault.root) / "config").read_bytes()


def _is_held(vault: Vault, project: Project) -> bool:
    return not is_decided(vault, project) and (project.unplaced or bool(_new_owner(vault, project)))


def is_decided(vault: Vault, project: Project) -> bool:
    """What was chosen for a template, or for what this is a fork of, says nothing of this project's owner."""
    own = tuple(id for id in project.former_ids if not is_address(id) or _is_spelling(id, project))
    return EVERY_OWNER in vault.local.get("owners", []) or bool(route(project._replace(former_ids=own, kin=())))


def _is_spelling(id: str, project: Project) -> bool:
    return path_of(canonical(id)) == path_of(project.id)


def own_owners(project: Project) -> set[str]:
    """Its owner in each spelling of its address."""
    return {owner_of(id) for id in project.ids if _is_spelling(id, project)}


def allowed_owners(vault: Vault, project: Project) -> set[str]:
    allowed, own = {owner.lower() for owner in vault.local.get("owners", [])}, own_owners(project)
    return allowed if allowed.isdisjoint(own) else allowed | own


def put_on_hold(vault: Vault, owner: str) -> None:
    """The mark keeps the hold in place when an agent saves a note there, which is not the user's say."""
    with suppress(OSError):
        if not _mark(vault, owner).exists():
            write_atomic(_mark(vault, owner), "", durable=False)


def _new_owner(vault: Vault, project: Project) -> str:
    """Of any of its names, since held work stays held when its remote changes."""
    allowed, owners = allowed_owners(vault, project), filter(None, map(owner_of, (*project.ids, *project.kin)))
    return next((owner for owner in owners if owner not in allowed and _mark(vault, owner).exists()), "")


def _mark(vault: Vault, owner: str) -> Path:
    return vault.state / local_state.HELD / git.encode(owner).hex()[:200]
