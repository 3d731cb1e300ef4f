"""Tell which project a source means, and whether that project's memory belongs in this vault."""

import json
import re
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from tyl.host.addresses import canonical, remote_id
from tyl.host.client_folders import claude_folder
from tyl.host.errors import TylError
from tyl.host.projects import Project, find_project
from tyl.host.settings import machine_settings
from tyl.sessions.payloads import Payload, is_path
from tyl.vault.new_owners import check_hold
from tyl.vault.notes.note import UNKNOWN_PROJECT
from tyl.vault.vault import OFF, Caller, absolute, default_root, route

UNKNOWN = Project(UNKNOWN_PROJECT, Path(UNKNOWN_PROJECT))

_SLUG_LENGTH = 200  # after which Claude Code adds a hash
_OPENING_LINES = 50


def is_unknown(project: Project | None) -> bool:
    return project is not None and project.id == UNKNOWN_PROJECT


class Projects:
    """With `takes_all`, the user has named the vault, so it takes the projects that are not sent anywhere."""

    def __init__(self, caller: Caller, *, takes_all: bool = False) -> None:
        self.caller, self._takes_all = caller, takes_all
        self._at: dict[str, Project | None] = {}
        self._refusals: dict[Project, str] = {}

    def at(self, folder: str) -> Project | None:
        """A folder that is gone still says where its notes may go."""
        if folder not in self._at:
            if not is_path(folder) or folder.startswith(("//", "\\\\")) or not Path(folder).is_absolute():
                self._at[folder] = UNKNOWN
            elif Path(folder).is_dir():
                self._at[folder] = find_project(Path(folder))
            else:
                seen = (name for name, root in self._checkouts.items() if Path(folder).is_relative_to(root))
                self._at[folder] = Project(next(seen, UNKNOWN_PROJECT), Path(folder))
        return self._at[folder]

    def with_id(self, id: str) -> Project:
        return Project(id, self._checkouts.get(id, Path(id)))

    def written(self, project: str) -> Project:
        """By what a note's header says, which is an id or a bare name."""
        return (
            self.with_id(project) if project in self._checkouts or re.search("[/@]", project) else self.named(project)
        )

    def named(self, name: str) -> Project:
        """By its folder's or its repository's name, if only one has it."""
        found = {project.id: project for project in self.known if name in (project.root.name, project.name)}
        return found.popitem()[1] if len(found) == 1 else UNKNOWN

    def of_claude(self, folder: Path) -> Project | None:
        """Of a folder under Claude Code's `projects`, whose name is a path that cannot be read backwards."""
        wanted = folder.name[:_SLUG_LENGTH]
        folders = [str(project.root) for project in self.known if _slug(project.root) == wanted]
        folders = folders or [cwd for file in folder.glob("*.jsonl") if _slug(cwd := _first_folder(file)) == wanted]
        folders = folders or [str(found) for found in _folders_with_slug(Path(Path.home().anchor), wanted)]
        return self.at(folders[0]) if len(set(folders)) == 1 else UNKNOWN

    def chosen(self, wanted: str) -> Project | None:
        """What the user means by `--project`."""
        if wanted == "global":
            return None
        if Path(wanted).expanduser().is_dir():
            project = find_project(absolute(wanted)) or UNKNOWN
        elif re.match(r"[^./~].*/.+/.|.+@.+:.", wanted):
            project = self.with_id(canonical(remote_id(wanted) or wanted.lower()))
        else:
            project = self.named(wanted)
        if is_unknown(project):
            raise TylError(
                f"{wanted!r} is not one project here; give its folder, its id (host/owner/name) or `global`."
            )
        return project

    def refusal(self, project: Project | None) -> str:
        """Why this vault does not take the project's memory; empty if it does."""
        if project and project not in self._refusals:
            self._refusals[project] = self._refusal(project)
        return self._refusals[project] if project else ""

    def _refusal(self, project: Project) -> str:
        name = project.root if is_unknown(project) else project.id
        if (routed := route(project)) == OFF:
            return f"memory is off for {name}"
        if routed or not (self._takes_all or project == UNKNOWN):
            root = absolute(routed) if routed else default_root()
            if root != self.caller.vault.root:
                return f"{name} belongs in {root}; import it there, with --vault"
        return check_hold(self.caller.vault, project).rstrip(".") if project.in_git else ""

    @cached_property
    def _checkouts(self) -> dict[str, Path]:
        return self.caller.vault.checkouts()

    @cached_property
    def known(self) -> list[Project]:
        """Those that tyl or Claude Code has seen on this machine."""
        folders = [*map(str, self._checkouts.values())]
        for state in (claude_folder() / ".claude.json", Path.home() / ".claude.json"):
            with suppress(OSError, ValueError):
                listed = Payload(json.loads(state.read_bytes())).get("projects")
                folders += listed if isinstance(listed, dict) else ()
        routed = (name for name in machine_settings().keys("projects") if name.count("/") > 1 and "*" not in name)
        found = (*map(self.with_id, routed), *map(self.at, folders), self.caller.project)
        return list({each.id: each for each in found if each and not is_unknown(each)}.values())


def _slug(path: Path | str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", str(path))[:_SLUG_LENGTH]


def _first_folder(transcript: Path) -> str:
    with suppress(OSError, ValueError), transcript.open("rb") as lines:
        return next(filter(None, (Payload(json.loads(line)).text("cwd") for line in islice(lines, _OPENING_LINES))), "")
    return ""


def _folders_with_slug(parent: Path, slug: str) -> list[Path]:
    """Only folders on the way are listed."""
    found: list[Path] = []
    with suppress(OSError):
        for child in parent.iterdir():
            if f"{slug}-".startswith(f"{_slug(child)}-") and child.is_dir():
                found += [child] if _slug(child) == slug else _folders_with_slug(child, slug)
    return found
