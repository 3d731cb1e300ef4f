"""What git knows of each clone that tyl has seen on this machine, kept so that a hook need not start git."""

import json
import os
from contextlib import suppress
from pathlib import Path
from zlib import adler32, crc32
lazy from urllib.request import url2pathname

from tyl.host import git
from tyl.host.addresses import expanded, ids_of, ssh_settings
from tyl.host.files import config_folder, write_atomic
from tyl.host.records import NamedTuple

_ADDRESSES = r"^(remote\..*\.url|url\..*\.insteadof)$"


class Clone(NamedTuple):
    """One repository on this disk, with all its worktrees."""

    folder: str
    inode: int  # of its `.git`, by which it is known after a move
    stamp: str  # of the files that the next four were read from
    remotes: dict[str, list[str]]  # the ids of each remote that has an address
    source: str  # the folder that `origin` names, if it is one
    first_commit: str
    refused: bool  # git would not read it
    called: list[str]  # the ids that it has had, the latest first
    borrowed: list[str]  # the ids of its source, when that was last seen


def clone_at(root: Path) -> Clone:
    """`root` has a `.git`."""
    folder, common = main_checkout(root), git.common_folder(root)
    known = _read(_file(str(folder)))
    if known and known.stamp == _stamp(common, known.first_commit):
        return known
    clone = _examined(root, folder, common)
    if before := next(filter(lambda other: _is_same(clone, other), [known] if known else known_clones()), None):
        clone = clone._replace(called=before.called, borrowed=before.borrowed)
        if before.folder != clone.folder:
            with suppress(OSError):
                _file(before.folder).unlink()
    keep(clone)
    return clone


def known_clones() -> list[Clone]:
    """As they were last seen, also those that are gone."""
    return list(filter(None, map(_read, sorted((config_folder() / "clones").glob("*.json")))))


def keep(clone: Clone) -> None:
    """Not in the cache, since a project that is off under a former name must stay off."""
    with suppress(OSError):  # a sandbox may forbid it
        write_atomic(_file(clone.folder), json.dumps(clone._asdict()), durable=False, mode=0o600)


def main_checkout(root: Path) -> Path:
    """A worktree's clone, which outlasts it. Any other checkout is its own."""
    common = git.common_folder(root)
    if common == git.git_folder(root):
        return root
    return common.parent if common.name.startswith(".") else common


def _file(folder: str) -> Path:
    name = git.encode(folder)
    return config_folder() / "clones" / f"{crc32(name):08x}{adler32(name):08x}.json"


def _read(file: Path) -> Clone | None:
    try:
        return Clone(**json.loads(file.read_bytes()))
    except OSError, ValueError, TypeError:
        return None


def _stamp(common: Path, first_commit: str) -> str:
    home, parts = Path.home(), []
    settings = (common / "config", home / ".gitconfig", home / ".config" / "git" / "config", ssh_settings())
    branches = () if first_commit else (common / "refs" / "heads", common / "reftable")
    for file in (*settings, *branches):
        with suppress(OSError):
            parts.append(f"{(found := file.stat()).st_ino}-{found.st_ctime_ns}-{found.st_mtime_ns}-{found.st_size}")
    return " ".join(parts)


def _is_same(clone: Clone, before: Clone) -> bool:
    """A folder may hold another repository by now, and a new folder may be given a deleted one's inode."""
    has_same_start = clone.first_commit == before.first_commit
    if clone.folder != before.folder:
        return has_same_start and clone.inode == before.inode and not os.path.exists(before.folder)
    has_same_remotes = bool(clone.remotes) and clone.remotes == before.remotes
    return has_same_start or has_same_remotes or clone.refused or not before.first_commit


def _examined(root: Path, folder: Path, common: Path) -> Clone:
    history = git.attempt(root, "rev-list", "--max-parents=0", "--first-parent", "--ignore-missing", "HEAD")
    first_commit = "".join(git.decode(history.stdout).split()[-1:])
    stamp = _stamp(common, first_commit)
    settings = _addresses(root)
    if history.status:  # as for a folder of another owner, whose settings can still be read as a file
        settings += _addresses(Path(root.anchor), "--file", str(common / "config"))
    instead_of = {value: _middle(key) for key, value in settings if key.startswith("url.")}
    urls: dict[str, str] = {}
    for key, value in settings:
        if key.startswith("remote."):
            urls.setdefault(_middle(key), value)
    remotes = {name: ids for name, url in urls.items() if (ids := ids_of(url, expanded(url, instead_of)))}
    origin = "" if "origin" in remotes else expanded(urls.get("origin", ""), instead_of)
    if origin.startswith("file:"):
        origin = url2pathname(origin, require_scheme=True)
    source = origin and os.path.realpath(folder / os.path.expanduser(origin)).removesuffix(f"{os.sep}.git")
    inode = os.stat(common).st_ino if os.path.exists(common) else 0
    return Clone(str(folder), inode, stamp, remotes, source, first_commit, bool(history.status), [], [])


def _addresses(folder: Path, *options: str) -> list[tuple[str, str]]:
    said = git.decode(git.attempt(folder, "config", "-z", *options, "--get-regexp", _ADDRESSES).stdout)
    return [entry.partition("\n")[::2] for entry in git.fields(said)]


def _middle(key: str) -> str:
    return key.partition(".")[2].rpartition(".")[0]
