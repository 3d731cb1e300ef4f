"""Say where a project's memory goes, and which other ids are the same project."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tyl.host.errors import TylError, UsageError
from tyl.host.projects import Project, find_project, remote_id
from tyl.host.settings import machine_settings
from tyl.vault.commits import Change, save, writing
from tyl.vault.jobs import Job, ask
from tyl.vault.vault import (
    OFF,
    SETTINGS_FILE,
    Author,
    Caller,
    MemoryOffError,
    NoVaultError,
    Vault,
    default_root,
    find_vault,
    require_person,
)


class Whereabouts(NamedTuple):
    project: str | None
    folder: str
    vault: str  # its path, or "off"
    aliases: tuple[str, ...]


def describe(folder: Path, chosen_vault: str | None) -> Whereabouts:
    project = find_project(folder)
    try:
        vault = find_vault(chosen_vault, project)
    except MemoryOffError:
        where, aliases = OFF, tuple[str, ...]()
    else:
        where = str(vault.root)
        aliases = tuple(name for name in vault.project_ids(project)[1:] if project and name not in project.former_ids)
    return Whereabouts(project.id if project else None, str(project.root) if project else "", where, aliases)


def use_vault(
    folder: Path, author: Author, target: str, *, whole_owner: bool = False, pattern: str = ""
) -> list[Vault]:
    """Choosing a vault also says that this owner's sessions may be learned into it.

    Returns the vaults that were given a job: sessions that waited for this choice are now learned or moved.
    """
    project = find_project(folder)
    if pattern.startswith("."):
        pattern = (folder / pattern).resolve().as_posix()
    if pattern := remote_id(pattern) or pattern:
        owner = "" if pattern.startswith(("~", "/")) else "/".join(pattern.split("/")[:2])
    else:
        owner = _required(project).owner
        if not (pattern := owner if whole_owner else _required(project).id):
            raise TylError("This project has no remote, so no owner; use --match with a folder instead.")
    vaults = []
    with suppress(MemoryOffError, NoVaultError):
        vaults.append(find_vault(None, project))
    if target.lower() == OFF:
        machine_settings().set(("projects", pattern), OFF)
    else:
        vaults.append(vault := find_vault(str(default_root()) if target == "default" else target))
        require_person(Caller(vault, project, author), "choose where memory goes")
        machine_settings().set(("projects", pattern), str(vault.root))
        if owner:
            vault.local.set("owners", list(dict.fromkeys([*vault.local.get("owners", []), owner])))
    for vault in vaults:
        ask(vault, Job.CRYSTALLIZE)
    return vaults


def allow_all_owners(caller: Caller) -> None:
    require_person(caller, "choose where memory goes")
    caller.vault.local.set("owners", ["*"])
    ask(caller.vault, Job.CRYSTALLIZE)


def add_alias(caller: Caller, other: str) -> None:
    """In `tyl.toml`, so that it holds on every machine."""
    require_person(caller, "join two projects")
    vault, project, other = caller.vault, _required(caller.project), remote_id(other) or other.strip().lower()
    if not other:
        raise UsageError("The id is empty; `tyl project` in the other project shows it.")
    with writing(vault):
        vault.settings.forget()
        if other not in caller.project_ids:
            key = ("aliases", project.id)
            text = vault.settings.changed(key, [*vault.settings.get(key, []), other])
            save(vault, {SETTINGS_FILE: text}, Change(f"Join {other} with {project.id}", "alias", caller.author))


def _required(project: Project | None) -> Project:
    if project is None:
        raise TylError("This folder is in no project; run the command inside one.")
    return project
