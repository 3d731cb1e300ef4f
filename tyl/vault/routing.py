"""Say where a project's memory goes, and which other ids are the same project."""

from contextlib import suppress
from pathlib import Path

from tyl.host import git
from tyl.host.addresses import canonical, owner_of, remote_id
from tyl.host.errors import TylError, UsageError
from tyl.host.projects import Project, find_project
from tyl.host.records import NamedTuple
from tyl.host.settings import machine_settings
from tyl.vault.commits import CannotCommitError, Change, commit_held_saves, save, write_files, writing
from tyl.vault.held_notes import HeldNotes
from tyl.vault.hold import destination
from tyl.vault.index.freshness import read_index
from tyl.vault.jobs import Job, ask
from tyl.vault.lookalikes import lookalikes
from tyl.vault.new_owners import check_hold
from tyl.vault.notes.note import Source
from tyl.vault.notes.reader import read_note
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
    from_home,
    require_person,
)


class Whereabouts(NamedTuple):
    project: str | None
    folder: str
    vault: str  # its path, or "off"
    aliases: tuple[str, ...]
    also_serves: tuple[str, ...] = ()  # former names and upstreams that have notes
    may_be: tuple[str, ...] = ()  # projects whose notes are not served here until the user joins the two
    held: str = ""  # why its sessions and notes wait


def describe(folder: Path, chosen_vault: str | None) -> Whereabouts:
    if not (project := find_project(folder)):
        return Whereabouts(None, "", str(find_vault(chosen_vault).root), ())
    try:
        vault = find_vault(chosen_vault, project)
    except MemoryOffError:
        return Whereabouts(project.id, str(project.root), OFF, ())
    aliases = tuple(name for name in vault.project_ids(project) if name not in project.ids)
    filed, may_be = read_index(vault, lambda index: (index.projects(), lookalikes(index, project)))
    former = tuple(name for name in project.former_ids if name.lower() in filed and name not in may_be)
    held = "" if project.root == vault.root else check_hold(vault, project)
    return Whereabouts(project.id, str(project.root), str(vault.root), aliases, former, tuple(may_be), held)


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
        owner = "" if pattern.startswith(("~", "/")) else owner_of(canonical(pattern.lower()))
    else:
        owner = _required(project).owner
        if not (pattern := owner if whole_owner else _required(project).id):
            raise TylError("This project has no remote, so no owner; use --match with a folder instead.")
    vaults = []
    for routed in (project, None):  # notes may wait in the default vault, if the settings were changed by hand
        with suppress(MemoryOffError, NoVaultError):
            vaults.append(find_vault(None, routed))
    if target.lower() == OFF:
        machine_settings().set(("projects", pattern), OFF)
    else:
        vaults.append(vault := find_vault(str(default_root()) if target == "default" else target))
        require_person(Caller(vault, project, author), "choose where memory goes")
        machine_settings().set(("projects", pattern), str(vault.root))
        if owner:
            vault.local.set("owners", list(dict.fromkeys([*vault.local.get("owners", []), owner])))
    vaults = list({vault.root: vault for vault in vaults}.values())
    for vault in vaults:
        let_out(vault)
    return vaults


def follow_move(vault: Vault) -> None:
    """Send here the projects that went to this vault's former place, if no vault is there now."""
    former, settings = vault.local.get("path", ""), machine_settings()
    if former and not Path(former, SETTINGS_FILE).exists():
        for pattern in settings.keys("projects"):
            if from_home(settings.get(("projects", pattern), "").strip()) == Path(former):
                settings.set(("projects", pattern), str(vault.root))
    vault.local.set("path", str(vault.root))


def allow_all_owners(caller: Caller) -> None:
    require_person(caller, "choose where memory goes")
    caller.vault.local.set("owners", ["*"])
    let_out(caller.vault)


def let_out(vault: Vault) -> None:
    """Send the notes and the sessions that waited for a choice where they now belong."""
    with suppress(CannotCommitError), writing(vault):
        held = HeldNotes(vault)
        for path in git.fields(git.run(vault.root, "ls-files", "-z", "--others", "--exclude-standard")):
            if (project := held.marked_by(path)) and (other := destination(vault, project)) not in ("", OFF):
                _move(vault, path, project, find_vault(other))
        commit_held_saves(vault)
    ask(vault, Job.CRYSTALLIZE)


def _move(vault: Vault, path: str, project: Project, other: Vault) -> None:
    note = read_note(path, git.encode(text := vault.read(path)))
    # The other vault may be shared, and the user may have put a note of their own here on purpose.
    is_put_here = note.project and note.source is Source.USER and not note.quote
    if note.project in ("", *project.ids) and not is_put_here:  # nor one of another project of the same session
        change = Change(f"Remember: {note.title}", "remember", Author(note.source))
        save(other, {other.folder + path.removeprefix(vault.folder): text}, change)
        write_files(vault, {path: None})


def add_alias(caller: Caller, other: str) -> None:
    """In `tyl.toml`, so that it holds on every machine."""
    require_person(caller, "join two projects")
    vault, project, other = (
        caller.vault,
        _required(caller.project),
        canonical(remote_id(other)) or other.strip().lower(),
    )
    if not other:
        raise UsageError("The id is empty; `tyl project` in the other project shows it.")
    with writing(vault):
        vault.settings.forget()
        # A former name is known to this clone only, so it is written down too.
        if other not in vault.project_ids(project._replace(former_ids=())):
            key = ("aliases", project.id)
            text = vault.settings.changed(key, [*vault.settings.get(key, []), other])
            save(vault, {SETTINGS_FILE: text}, Change(f"Join {other} with {project.id}", "alias", caller.author))


def _required(project: Project | None) -> Project:
    if project is None:
        raise TylError("This folder is in no project; run the command inside one.")
    return project
