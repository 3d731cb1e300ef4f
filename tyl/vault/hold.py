"""Keep an employer's work out of a vault that syncs somewhere personal, until the user says where it belongs."""

import os
from contextlib import suppress
from pathlib import Path

from tyl.host import git, local_state
from tyl.host.addresses import canonical, is_address, owner_of, path_of
from tyl.host.files import write_atomic
from tyl.host.projects import Project, projects_below, relatives
from tyl.vault.vault import OFF, Vault, absolute, route
lazy from tyl.vault.index.freshness import peek_index, read_index
lazy from tyl.vault.index.queries import Index, Scope

EVERY_OWNER = "*"
_CHOICES = "run `tyl project use VAULT` or `tyl project use off` in the project"


def why_held(vault: Vault, project: Project | None) -> str:
    """Why the project's sessions and notes wait for the user; empty if they do not."""
    if not project or not has_remote(vault) or _is_decided(vault, project):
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
    return any(_mark(vault, owner).exists() for owner in _owners(project)) and _is_held(vault, project)


def is_anyone_waiting(vault: Vault) -> bool:
    return (vault.state / local_state.HELD).is_dir()


def has_remote(vault: Vault) -> bool:
    return b'[remote "' in (git.common_folder(vault.root) / "config").read_bytes()


def _is_held(vault: Vault, project: Project) -> bool:
    return not _is_decided(vault, project) and (project.unplaced or bool(_new_owner(vault, project)))


def _is_decided(vault: Vault, project: Project) -> bool:
    """What was chosen for a template, or for what this is a fork of, says nothing of this project's owner."""
    own = tuple(id for id in project.former_ids if not is_address(id) or _is_spelling(id, project))
    return EVERY_OWNER in vault.local.get("owners", []) or bool(route(project._replace(former_ids=own, kin=())))


def _is_spelling(id: str, project: Project) -> bool:
    return path_of(canonical(id)) == path_of(project.id)


def _owners(project: Project) -> list[str]:
    return list(filter(None, map(owner_of, (*project.ids, *project.kin))))


def _new_owner(vault: Vault, project: Project) -> str:
    """Its own, or its upstream's, or a waiting one that it had before."""
    allowed = {owner.lower() for owner in vault.local.get("owners", [])}
    spellings = {owner_of(id) for id in project.ids if _is_spelling(id, project)}
    if not allowed.isdisjoint(spellings):
        allowed |= spellings
    # The mark keeps the hold in place when an agent saves a note there, which is not the user's say.
    for owner in _owners(project):
        if owner not in allowed and _mark(vault, owner).exists():
            return owner
    # A fork that the vault has learned from is not held for its upstream.
    wanted = {project.owner: spellings, owner_of(project.upstream): {owner_of(project.upstream), project.id}}
    for owner, starts in wanted.items():
        if owner and owner not in allowed and not _has_notes(vault, starts):
            with suppress(OSError):
                write_atomic(_mark(vault, owner), "", durable=False)
            return owner
    return ""


def _mark(vault: Vault, owner: str) -> Path:
    return vault.state / local_state.HELD / git.encode(owner).hex()[:200]


def _has_notes(vault: Vault, starts: set[str]) -> bool:
    def has_notes(index: Index) -> bool:
        """The user's, or a session's. A scripted run's agent may have saved one before any hold was marked."""
        names = (name for name in index.projects() if starts & {name, owner_of(name), owner_of(canonical(name))})
        theirs = Scope(projects=tuple(names))
        signs = (theirs._replace(sources=("user",)), theirs._replace(types=("session",)))
        return bool(theirs.projects) and any(index.notes(scope, 1) for scope in signs)

    return peek_index(vault, has_notes) or read_index(vault, has_notes, hurried=True)
