"""Find a vault, say where things are in it, and say who is asking of it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
lazy import json
lazy import platform
lazy import re
lazy from fnmatch import fnmatchcase
lazy from unicodedata import normalize
lazy from zlib import crc32

from tyl.host import git, local_state
from tyl.host.addresses import canonical, is_address, is_commit_id, names_its_host, path_of, remote_id
from tyl.host.clones import known_clones, main_checkout
from tyl.host.errors import TylError
from tyl.host.files import cache_folder, is_plain
from tyl.host.projects import Project, find_project, projects_called
from tyl.host.records import NamedTuple
from tyl.host.settings import Settings, machine_settings
from tyl.vault.notes.note import NO_PROJECT, Source, layer_of
from tyl.vault.shared_notes import SharedFolder, shared_folder
lazy from tyl.vault.notes.names import slug

FORMAT = 1
SETTINGS_FILE = "tyl.toml"
MAILMAP = ".mailmap"  # git's own way to say that two addresses are one person
DEFAULT_VAULT = "~/tyl"
OFF = "off"
FILED_IN = "filed_in"  # in the clone's settings, the folders of the notes under each first commit
MAX_CHANGED_BYTES = 10_000_000


class MemoryOffError(TylError):
    """The user has switched tyl off for this project."""


class NoVaultError(TylError):
    """Nothing has been set up at the vault's path."""


def _no_project() -> None:
    """Unlike a lambda, this lets a new Vault be sent to another process."""


class Vault:
    """Settings are read once, so a long-lived process makes a new Vault for each request."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.state = git.git_folder(root) / local_state.FOLDER
        self.settings = Settings(root / SETTINGS_FILE)
        self.local = Settings(self.state / local_state.SETTINGS)
        self.withholding: Callable[[], Project | None] = _no_project  # the project that holds back an asking agent
        self.origin: tuple[str, Project] | None = None  # that agent's session, if it is known, and its project
        self.concluding = ""  # in a git hook, the merge or rebase that is over though git has yet to clear its marks
        self.shared: SharedFolder | None = None  # the notes that are layered over it for this reader

    @property
    def machine(self) -> str:
        """This clone's name. One made by plain `git clone`, or by copying another, is named at its first use."""
        if not self.known_machine:
            self.local.set(self._name_key, new_machine_name())
        if not self.local.get("named_at", ""):
            with suppress(OSError):  # a sandbox may forbid it
                self.local.set("named_at", self._place)
        return self.known_machine

    @property
    def known_machine(self) -> str:
        """Empty until it is named. For a reader, which must change nothing."""
        return self.local.get(self._name_key, "")

    def name_machine(self, name: str) -> None:
        self.local.set("named_at", self._place)
        self.local.set("machine", name)

    @property
    def _name_key(self) -> tuple[str, ...]:
        """Each place has its own, so that a host and a container that share the folder do not rename it in turns."""
        return ("machine",) if self.local.get("named_at", "") in ("", self._place) else ("copies", self._place)

    @cached_property
    def _place(self) -> str:
        """Differs in any copy, also of a whole home or a Linux disk. A host's name would change with the network."""
        system = b""
        with suppress(OSError):
            system = Path("/etc/machine-id").read_bytes()
        return f"{self.root.stat().st_ino:x}-{crc32(system):08x}"

    @property
    def is_stand_in(self) -> bool:
        return self.root == stand_in_root()

    @property
    def main(self) -> str:
        return self.local.get("main", "") or git.branch(self.root) or "main"

    @cached_property
    def folder(self) -> str:
        """Where tyl's own folders are: `tyl/` in an adopted vault, else empty."""
        folder = self.settings.get("folder", "").strip("/")
        # An emptied file or a mistyped key must not open the user's own notes to agents and to the remote.
        is_own = self.settings.path.parent == self.root
        if not folder and is_own and (was := self.local.get("folder", "")) and "folder" not in self.settings.keys(()):
            raise TylError(
                f'{self.settings.path} has lost `folder = "{was}"`, which keeps your own notes private; '
                'put that line back at its top, or write `folder = ""` there to open them all.'
            )
        return f"{folder}/" if folder else ""

    @cached_property
    def _included(self) -> tuple[str, ...]:
        folders = (name.replace("\\", "/").removeprefix("./").strip("/") for name in self.settings.get("include", []))
        return (self.folder, f"{SETTINGS_FILE}/", *("" if name == "." else f"{name}/" for name in folders))

    @cached_property
    def templates(self) -> tuple[str, ...]:
        """The folders of tyl's and of Obsidian's templates, in lower case."""
        try:
            chosen = json.loads((self.root / ".obsidian" / "templates.json").read_bytes())["folder"].strip("/")
        except OSError, ValueError, LookupError, TypeError, AttributeError:
            chosen = "templates"
        return tuple(sorted({f"{self.folder}templates/".lower(), f"{chosen}/".lower()}))

    @property
    def layout(self) -> tuple[tuple[str, ...], ...]:
        """The settings that decide which files are notes, and which of those are private."""
        return self._included, self.templates

    def is_note(self, path: str) -> bool:
        lowered = path.lower()
        return lowered.endswith(".md") and "/." not in f"/{path}" and not lowered.startswith(self.templates)

    def is_private(self, path: str) -> bool:
        """Whether `path` is in an adopted vault's own folders, which tyl only searches, and only for a person."""
        return not f"{path}/".startswith(self._included) and not layer_of(path)

    def require_included(self, path: str) -> None:
        if self.is_private(path):
            raise TylError(f"{path} is private, so tyl leaves it alone; list its folder under `include` in tyl.toml.")

    def file(self, path: str) -> Path:
        """The file at a vault path, which may not lead outside the vault, into `.git`, or through a symlink."""
        if layer_of(path):
            raise TylError(f"{path} is the team's; change or delete that file in the project, then run `tyl share`.")
        file = self.root / path
        parts = path.lower().replace("\\", "/").split("/")
        if ".git" in parts or Path(path).anchor or not is_plain(file):
            raise TylError(
                f"{path!r} is not a plain path inside the vault; name a file in {self.root}, behind no link."
            )
        return file

    def read(self, path: str) -> str:
        """A file's exact text, such that saving it again changes no byte."""
        if (file := self.file(path)).stat().st_size > MAX_CHANGED_BYTES and self.is_note(path):
            raise TylError(f"{path} is over {MAX_CHANGED_BYTES:,} bytes, too large for tyl to change; use an editor.")
        return git.decode(file.read_bytes())

    @property
    def people_locked(self) -> bool:
        """Whether a passphrase is set that has not been given on this machine."""
        return self.settings.get("people.passphrase", "") not in ("", self.local.get("people_verified", ""))

    def project_ids(self, project: Project | None) -> tuple[str, ...]:
        """Every id under which notes of this project may be filed."""
        ids = dict.fromkeys(id for id in (project.ids if project else ()) if not self._is_anothers(id, project))
        groups = [{name, *self.settings.get(("aliases", name), [])} for name in self.settings.keys("aliases")]
        while joined := [group for group in groups if not group.isdisjoint(ids) and not group.issubset(ids)]:
            ids.update(dict.fromkeys(sorted(joined[0])))
        return tuple(ids)

    def _is_anothers(self, id: str, project: Project | None) -> bool:
        """tyl 0.1 filed notes under a first commit, which all projects from one template have, and noted where."""
        if not project or not is_commit_id(id):
            return False
        if not (folder := self.local.get(("checkouts", id), "")):
            filed_in = self.local.get((FILED_IN, id), [])
            return bool(filed_in) and all(slug(Path(own).name.partition("@")[0]) not in filed_in for own in project.ids)
        writer = find_project(Path(folder))
        return bool(writer and id in writer.ids and writer.id not in project.ids)

    def checkouts(self) -> dict[str, Path]:
        """Where each project was last seen on this machine."""
        return {name: Path(self.local.get(("checkouts", name), "")) for name in self.local.keys("checkouts")}

    def record_checkout(self, project: Project) -> None:
        """A worktree stands for its clone, which outlasts it."""
        root = main if ((main := main_checkout(project.root)) / ".git").is_dir() else project.root
        if root.is_dir() and self.local.get(("checkouts", project.id), "") != str(root):
            self.local.set(("checkouts", project.id), str(root))


class Author(NamedTuple):
    """What a commit's trailers record."""

    source: Source
    client: str = ""  # claude-code, codex, cursor, or another MCP client's name
    session: str = ""
    model: str = ""


USER = Author(Source.USER)
SYSTEM = Author(Source.SYSTEM)


class Caller(NamedTuple):
    vault: Vault
    project: Project | None
    author: Author
    start: Path | None = None  # in a hook, the folder whose instruction files the client has loaded

    @property
    def is_person(self) -> bool:
        return self.author.source is Source.USER

    @property
    def project_ids(self) -> tuple[str, ...]:
        return self.vault.project_ids(self.project)

    @property
    def serving_ids(self) -> tuple[str, ...]:
        """The `project` values of the notes that hold here and not everywhere."""
        return self.project_ids or (NO_PROJECT,)


def new_machine_name() -> str:
    """The host's name and a random part, since two clones must never share a log."""
    host = re.sub("[^a-z0-9]+", "-", platform.node().partition(".")[0].lower()).strip("-")
    return f"{host[:24] or 'machine'}-{os.urandom(2).hex()}"


def route(project: Project | None) -> str:
    """The vault, or OFF, that this machine's settings send a project to.

    The most specific pattern wins. Unless it names the project itself, a project that is off by any other name is off.
    """
    if project is None or not (routes := _routes()):
        return ""
    own = [_folded(project.id), _folded(project.root.as_posix())]
    if exact := [name for name in own if name in routes]:
        return routes[max(exact, key=len)]
    ids = [*own, *map(_folded, project.former_ids)]
    hosts = {glob.partition("/")[0] for glob in routes if is_address(glob)}
    unsure = [*map(_folded, project.kin)]
    if project.has_remote and not names_its_host(project.id):
        unsure += [f"{host}/{path_of(project.id)}" for host in hosts]
    addresses = [name for name in ids if is_address(name) and name != own[0]]
    if any(_best_route(routes, [name]) == OFF for name in (*addresses, *unsure)):
        return OFF
    return _best_route(routes, ids)


def _best_route(routes: Mapping[str, str], names: Sequence[str]) -> str:
    for glob in sorted(routes, key=lambda glob: (glob in names, len(glob)), reverse=True):
        for name in names:
            if f"{name}/".startswith(f"{glob}/") or fnmatchcase(name, glob) or fnmatchcase(name, f"{glob}/*"):
                return routes[glob]
    return ""


def is_any_off() -> bool:
    return OFF in _routes().values()


def is_any_routed() -> bool:
    return bool(_routes())


def switched_off(vault: Vault, ids: Callable[[], Iterable[str]]) -> set[str]:
    """Of the ids that notes are filed under, in lower case, those of projects that are off."""
    if not is_any_off():
        return set()
    clones, checkouts, off = known_clones(), {name.lower(): root for name, root in vault.checkouts().items()}, set()
    for id in ids():
        projects = projects_called(id, clones) or [Project(id, checkouts.get(id, Path(id)), (canonical(id),))]
        for project in projects:
            if route(project) == OFF:
                off.add(id)
                off.update(name.lower() for name in vault.project_ids(Project(id, project.root)))
    return off


def _routes() -> dict[str, str]:
    """A line that was passed over would capture a project that is meant to be off, so every line is read."""
    settings, routes = machine_settings(), {}
    for misspelt in filter(settings.keys, ("project", "Project", "Projects", "PROJECTS")):
        raise TylError(f"[{misspelt}] in {settings.path} is not a setting; write [projects].")
    for pattern in settings.keys("projects"):
        glob = os.path.expanduser(remote_id(pattern) or pattern.strip())
        target = settings.get(("projects", pattern), "").strip()
        # A project's folder is known by its real path.
        routes[_folded(os.path.realpath(glob) if os.path.isabs(glob) else glob)] = (
            OFF if target.lower() == OFF else target and str(from_home(target))
        )
    return {canonical(glob): target for glob, target in routes.items()} | routes


def _folded(name: str) -> str:
    return normalize("NFC", name).replace("\\", "/").rstrip("/").lower()


def from_home(path: str) -> Path:
    """A path in the settings means the same in every folder."""
    return (Path.home() / os.path.expanduser(path)).resolve()


def configured_root() -> Path:
    return from_home(machine_settings().get("vault", "") or DEFAULT_VAULT)


def stand_in_root() -> Path:
    return cache_folder().resolve() / "no-vault"


def default_root() -> Path:
    return absolute(named) if (named := os.environ.get("TYL_VAULT")) else configured_root()


def known_roots() -> list[Path]:
    """Where this machine's settings say that there is a vault."""
    routed = (Path(target) for target in _routes().values() if target not in ("", OFF))
    return list(dict.fromkeys((default_root(), *routed)))


def find_vault(chosen: str | None = None, project: Project | None = None) -> Vault:
    """By `--vault`, then `TYL_VAULT`, then this machine's settings. Only `--vault` overrides a project that is off."""
    routed = "" if chosen else route(project)
    if routed == OFF:
        raise MemoryOffError("Memory is off for this project; `tyl project use VAULT` turns it on.")
    named = chosen or os.environ.get("TYL_VAULT") or routed
    root = absolute(named) if named else default_root()
    if not (root / SETTINGS_FILE).is_file() or not (root / ".git").exists():
        raise NoVaultError(
            f"There is no vault at {root}; run `tyl init` to make one, or `tyl init NEW_PATH` if it has moved."
        )
    return Vault(root)


def absolute(path: str) -> Path:
    return Path(os.path.expanduser(path)).resolve()


def find_caller(folder: Path, author: Author, chosen_vault: str | None = None) -> Caller:
    return caller_in(find_project(folder), author, chosen_vault)


def caller_in(project: Project | None, author: Author, chosen_vault: str | None = None) -> Caller:
    vault = find_vault(chosen_vault, project)
    return Caller(vault, None if project and project.root == vault.root else project, author)


def with_shared_notes(caller: Caller) -> Caller:
    """From here on, every read of the index also sees the project's `.tyl/`. What fills the vault goes without."""
    caller.vault.shared = shared_folder(caller.project)
    return caller


def project_named(vault: Vault, id: str, folder: str = "") -> Project:
    """From what was recorded. The folder may have been a worktree that is gone, or hold another project by now."""
    checkout = vault.checkouts().get(id)
    for place in filter(os.path.isdir, (folder, checkout or "")):
        if (found := find_project(Path(place))) and id in (*found.ids, *found.kin):
            return found
    unseen = Project(id, Path(folder or checkout or id), (canonical(id),))
    return next(iter(projects_called(id, known_clones())), unseen)


def require_person(caller: Caller, deed: str) -> None:
    if not caller.is_person:
        raise only_the_user(deed)


def only_the_user(deed: str) -> TylError:
    return TylError(f"Only the user can {deed}; ask them to run this command in their own terminal.")
