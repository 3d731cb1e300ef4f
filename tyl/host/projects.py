"""Tell which project a folder belongs to, and under which other ids its notes and settings may be filed."""

import os
from collections.abc import Iterable
from pathlib import Path

from tyl.host import git
from tyl.host.addresses import is_address, names_its_host, owner_of, path_of
from tyl.host.clones import Clone, clone_at, keep, known_clones
from tyl.host.files import identity
from tyl.host.records import NamedTuple


class Project(NamedTuple):
    id: str  # the remote's host/owner/name, else name@first-commit, else the folder
    root: Path  # of this checkout
    former_ids: tuple[str, ...] = ()  # whose notes hold here too: other spellings, earlier names, and its upstream's
    in_git: bool = False
    upstream: str = ""  # the id of what it is a fork of
    kin: tuple[str, ...] = ()  # ids and folders that may be this project: their `off` holds here, their notes do not
    unplaced: bool = False  # git cannot say where it comes from

    @property
    def ids(self) -> tuple[str, ...]:
        return self.id, *self.former_ids

    @property
    def has_remote(self) -> bool:
        return is_address(self.id)

    @property
    def name(self) -> str:
        return self.id.rpartition("/")[2] if self.has_remote else self.root.name

    @property
    def owner(self) -> str:
        """`host/owner`; empty without a remote."""
        return owner_of(self.id)

    @property
    def branch(self) -> str:
        return git.branch(self.root) if self.in_git else ""


def find_project(folder: Path) -> Project | None:
    """The project that holds `folder`. The home folder and what is above it belong to none."""
    home = Path.home().resolve()
    folder = folder.resolve()
    outside = {home, *home.parents}
    inside = [parent for parent in (folder, *folder.parents) if parent not in outside and parent != parent.parent]
    if not inside:
        return None
    if root := next(filter(_is_checkout, inside), None):
        return _project_at(root)
    return Project(folder.as_posix(), folder, tuple(parent.as_posix() for parent in inside[1:]))


def projects_called(id: str, clones: Iterable[Clone]) -> list[Project]:
    """Those that have this id, or else those that had it, as they are now."""
    found = [
        _last_known(clone) for clone in clones if id.lower() in map(str.lower, (*clone.called, clone.first_commit))
    ]
    return [project for project in found if project.id.lower() == id.lower()] or found


def projects_below(folder: Path) -> list[Project]:
    """The checkouts directly in a folder, and deeper ones that have been seen."""
    roots = {*(entry.parent for entry in folder.glob("*/.git")), *(Path(clone.folder) for clone in known_clones())}
    return [_project_at(root) for root in sorted(roots) if folder in root.parents and _is_checkout(root)]


def relatives(project: Project) -> list[Project]:
    """Other projects on this machine with the same first commit: a template, a copy, or this one by another name."""
    clones = (clone for clone in known_clones() if clone.first_commit in project.former_ids)
    return [other for other in map(_last_known, clones) if other.id not in project.ids]


def _is_checkout(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _last_known(clone: Clone) -> Project:
    if _is_checkout(folder := Path(clone.folder)):
        return _project_at(folder)
    id, *former = *clone.called, *clone.borrowed, folder.as_posix()
    return Project(id, folder, tuple(former))


def _project_at(root: Path, passed: tuple[str, ...] = ()) -> Project:
    """`passed` are the clones that were made from this one, which may be its source in turn."""
    seen = clone = clone_at(root)
    source = None
    if clone.source not in ("", clone.folder, *passed) and _is_checkout(Path(clone.source)):
        source = _project_at(Path(clone.source), (*passed, clone.folder))
        clone = clone._replace(borrowed=list(source.ids))
    is_borrowing = bool(clone.source and clone.borrowed)
    own = clone.borrowed if is_borrowing else _own_ids(clone)
    if not is_borrowing:
        clone = clone._replace(called=list(dict.fromkeys((*own, *clone.called))))
    if clone != seen:
        keep(clone)

    # A fork, or a mirror on another host. Any other remote may be anyone's.
    upstream = clone.remotes.get("upstream", [])
    mirrors = (id for ids in clone.remotes.values() if path_of(ids[0]) == path_of(own[0]) for id in ids)
    former = (*own[1:], *_still_its_own(clone, own), *upstream, *mirrors, clone.first_commit)
    ids = dict.fromkeys(filter(None, (own[0], *former, root.as_posix(), Path(clone.folder).as_posix())))
    remotes = (id for ids in clone.remotes.values() for id in ids)
    sources = source.kin if source else [Path(clone.source).as_posix()] if clone.source else []
    kin = dict.fromkeys((*remotes, *clone.called, *clone.borrowed, *sources))
    is_lost = clone.refused or bool(clone.source and not clone.borrowed and not os.path.exists(clone.source))
    return Project(
        own[0],
        root,
        tuple(ids)[1:],
        in_git=True,
        upstream=upstream[0] if upstream else source.upstream if source else "",
        kin=tuple(name for name in kin if name not in ids),
        unplaced=source.unplaced if source else is_lost and not is_address(own[0]),
    )


def _own_ids(clone: Clone) -> list[str]:
    """What it is called now, the main id first."""
    if ids := clone.remotes.get("origin") or next(iter(clone.remotes.values()), None):
        return ids if names_its_host(ids[0]) else [*_with_host(ids[0]), *ids]
    folder = Path(clone.folder).as_posix()
    if not clone.first_commit:
        return [folder]
    # The first commit alone would join all that began from one template.
    id = f"{Path(clone.source or clone.folder).name.removesuffix('.git').lower()}@{clone.first_commit[:12]}"
    is_taken = not clone.source and id not in clone.called and any(id in other.called for other in _others(clone))
    return [folder if is_taken else id]


def _with_host(id: str) -> list[str]:
    """The project behind an alias or a proxy, if just one on this machine has the same owner and name."""
    addresses = (ids[0] for other in known_clones() for ids in other.remotes.values())
    found = {address for address in addresses if names_its_host(address) and path_of(address) == path_of(id)}
    return list(found) if len(found) == 1 and "/" in path_of(id) else []


def _still_its_own(clone: Clone, own: list[str]) -> list[str]:
    """Its former ids, less those that another clone has a claim to: it may be a template's, and not a former name."""
    if not (former := [id for id in clone.called if id not in own]):
        return []
    for other in _others(clone):
        if set(former).isdisjoint(other.called):
            continue
        exists = _is_checkout(Path(other.folder))
        now = (_own_ids(clone_at(Path(other.folder))) if exists else other.called)[0]
        is_only_behind = now in former and (not exists or Path(now).name == Path(own[0]).name)
        if now not in own and not is_only_behind:
            former = [id for id in former if id not in other.called]
    return former


def _others(clone: Clone) -> list[Clone]:
    return [other for other in known_clones() if other.folder != clone.folder]


def head_mark(root: Path) -> str:
    """Changes whenever HEAD or the depth of its history does. Not from the reflog, which can be off."""
    own, common = git.git_folder(root), git.common_folder(root)
    try:
        return f"{_tip(own, common)} {identity(common / 'shallow')}"
    except OSError:
        return ""


def _tip(own: Path, common: Path) -> str:
    head = _text(own / "HEAD")
    if head == "ref: refs/heads/.invalid":
        return " ".join(_text(each / "reftable" / "tables.list") for each in (own, common))
    if not head.startswith("ref: "):
        return head
    try:
        return f"{head} {_text(common / head.removeprefix('ref: '))}"
    except FileNotFoundError:
        return f"{head} {identity(common / 'packed-refs')}"


def _text(file: Path) -> str:
    return git.decode(file.read_bytes()).strip()
