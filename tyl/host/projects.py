"""Tell which project a folder belongs to and whether its HEAD has moved, without starting git once it has been seen."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tyl.host import git
from tyl.host.files import cache_folder, identity, write_atomic


class Project(NamedTuple):
    id: str  # the remote's host/owner/name, else the root commit, else the folder
    root: Path  # of this checkout
    former_ids: tuple[str, ...] = ()  # what it was called before it had a remote or a commit
    in_git: bool = False

    @property
    def has_remote(self) -> bool:
        return "/" in self.id and not Path(self.id).is_absolute()

    @property
    def name(self) -> str:
        return self.id.rpartition("/")[2] if self.has_remote else self.root.name

    @property
    def owner(self) -> str:
        """`host/owner`; empty without a remote."""
        return "/".join(self.id.split("/")[:2]) if self.has_remote else ""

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
    root = next((parent for parent in inside if (parent / ".git").exists()), None)
    if root is None:
        return Project(folder.as_posix(), folder, tuple(parent.as_posix() for parent in inside[1:]))
    first, *former = [*_repository_ids(root), root.as_posix()]
    return Project(first, root, tuple(former), in_git=True)


def remote_id(url: str) -> str:
    """`host/owner/name` for any spelling of a remote's address; empty for a folder."""
    address = re.fullmatch(
        r"(?:\w[\w+.-]*://(?:.*@)?([^/:@]+)(?::\d*)?/|(?:[^/]*@)?([^/:@\\]{2,}):(?!//))(.+)", url.strip()
    )
    if not address:
        return ""
    path = re.split(r"[?#]", address[3])[0].strip("/").removesuffix(".git")
    return f"{address[1] or address[2]}/{path}".lower()


def _repository_ids(root: Path) -> list[str]:
    """The remote's id and the root commit, cached until the repository's configuration changes."""
    try:
        config = (git.common_folder(root) / "config").stat()
    except OSError:
        return []
    cache = cache_folder() / "projects" / f"{config.st_dev}-{config.st_ino}-{config.st_ctime_ns}"
    with suppress(FileNotFoundError):
        return cache.read_text(encoding="utf-8").splitlines()
    roots = git.decode(git.attempt(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD").stdout).split()
    ids = [found for found in (_remote(root), *roots[-1:]) if found]
    if roots:
        with suppress(OSError):  # a sandbox may forbid the cache
            write_atomic(cache, "\n".join(ids), durable=False)
    return ids


def _remote(root: Path) -> str:
    lines = git.decode(git.attempt(root, "remote", "--verbose").stdout).splitlines()
    remotes = {
        words[0]: remote_id(words[1]) for words in map(str.split, lines) if words[-1:] != ["(push)"] and words[1:]
    }
    return remotes.get("origin") or next(filter(None, remotes.values()), "")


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
