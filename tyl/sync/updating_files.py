"""Move the vault from one commit to another, losing nothing to a kill or to an editor that saves meanwhile.

Each file is replaced whole: new ones first, deletions last, and the branch only after them all. So wherever this stops,
the files hold every text, and at worst look like hand edits that agree with what was arriving.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tyl.history.merging_commits import folders_of
from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.files import is_plain, replace, write_atomic
from tyl.host.records import NamedTuple
from tyl.vault.commits import FEW_FILES, refresh_index, update_index
from tyl.vault.gate import folded
from tyl.vault.git_log import FileChange
from tyl.vault.merging import Clash, Kind, merge_contents, sibling_of
from tyl.vault.vault import SETTINGS_FILE, Vault
from tyl.vault.working_tree import status

_SUBMODULE = "160000"
_STAGE = ".tyl-arriving-"


class Incoming(NamedTuple):
    path: str
    new: Path | None  # in the stage; None deletes
    base: str | bytes  # what it was made from: a blob's id, empty for none, or the content
    clean: bytes | None  # what the file holds if it has not been edited


class Placer:
    """No system replaces a file only if it is unchanged. So the replaced file is kept, and looked at again later."""

    def __init__(self, vault: Vault, stage: Path) -> None:
        self.clashes: list[Clash] = []
        self._vault, self._stage = vault, stage
        self._replaced: list[tuple[str, Path, bytes]] = []

    def place(self, incoming: Incoming) -> None:
        file = self._vault.root / incoming.path
        is_reachable = is_plain(file.parent)
        if incoming.new is None:
            if is_reachable:
                self._delete(incoming)
            return
        if not is_reachable or (file.is_dir() and not file.is_symlink()):
            raise TylError(f"A folder or a symlink is in the way of {incoming.path}; move it, and sync again.")
        file.parent.mkdir(parents=True, exist_ok=True)
        while True:
            now = content(file)
            is_unedited = now is None or now in (incoming.clean, content(incoming.new))
            draft = incoming.new if is_unedited else self._merged(incoming, incoming.new, now or b"")
            if draft is None or self._swap(incoming.path, draft, now):
                return

    def rescue_late_saves(self) -> None:
        """An editor that had a file open while it was replaced has written to the old one."""
        while self._replaced:
            path, old, was = self._replaced.pop(0)
            if content(old) != was:
                write_atomic(late := self._scratch(), content(old) or b"", durable=False)
                self.place(Incoming(path, late, was, None))

    def _delete(self, incoming: Incoming) -> None:
        file = self._vault.root / incoming.path
        if (now := content(file)) is None:
            return
        if now != incoming.clean:
            self.clashes.append(Clash(Kind.DELETED, incoming.path))
            return
        os.replace(file, old := self._scratch())
        self._replaced.append((incoming.path, old, now))
        with suppress(OSError):
            os.removedirs(file.parent)

    def _swap(self, path: str, draft: Path, expected: bytes | None) -> bool:
        file, old = self._vault.root / path, self._scratch()
        if not file.is_symlink():
            with suppress(OSError):  # there is no file yet, or this file system has no hard links
                os.link(file, old)
        if content(file) != expected:
            return False
        # Only Windows needs the patience of `replace`; elsewhere it would keep a mode that the remote has changed.
        (replace if sys.platform == "win32" else os.replace)(draft, file)
        if expected is not None and old.exists():
            self._replaced.append((path, old, expected))
        return True

    def _merged(self, incoming: Incoming, new: Path, edited: bytes) -> Path | None:
        """Where the two do not merge, the uncommitted text keeps its place and the other is put beside it."""
        vault, path, arriving = self._vault, incoming.path, content(new) or b""
        if not (vault.is_private(path) or (vault.root / path).is_symlink() or new.is_symlink()):
            ours, theirs = merge_contents(path, self._base(incoming), edited, arriving)
            if ours == theirs:
                write_atomic(draft := self._scratch(), ours)
                return draft
        if not path.startswith(".obsidian/"):
            beside, data = sibling_of(vault, path, arriving)
            if not os.path.lexists(vault.root / beside):
                write_atomic(vault.root / beside, data)
            self.clashes.append(Clash(Kind.BOTH_CHANGED, path, beside))
        return None

    def _base(self, incoming: Incoming) -> bytes | None:
        if isinstance(incoming.base, bytes):
            return incoming.base
        return git.read_blobs(self._vault.root, [incoming.base])[0] if incoming.base else None

    def _scratch(self) -> Path:
        return self._stage / os.urandom(8).hex()


def arrive(vault: Vault, head: str | None, target: str, changes: Sequence[FileChange]) -> list[Clash]:
    """`changes` lead from `head` to `target`. Hold the write lock. Returns the clashes with uncommitted files."""
    for left in vault.root.glob(f"{_STAGE}*.tmp"):
        shutil.rmtree(left, ignore_errors=True)
    clashes = _write_files(vault, changes, len(target)) if changes else []
    git.run(vault.root, "update-ref", "-m", "tyl sync", "HEAD", target, head or "")
    return clashes


def _write_files(vault: Vault, changes: Sequence[FileChange], id_length: int) -> list[Clash]:
    with tempfile.TemporaryDirectory(".tmp", _STAGE, vault.root) as stage:
        staged, placer = _check_out(vault, changes, Path(stage), id_length), Placer(vault, Path(stage))
        # Read before git is asked, so that whatever is saved later differs from this.
        seen = {change.path: content(vault.root / change.path) for change in changes}
        edited = set(status(vault, *(seen if len(seen) <= FEW_FILES else ())).changed)
        try:
            for change in _in_safe_order(changes):
                clean = seen[change.path] if change.before and change.path not in edited else None
                new = staged / change.path if change.after else None
                placer.place(Incoming(change.path, new, change.before, clean))
            update_index(vault, "-z", "--index-info", stdin=_entries(changes, id_length))
            refresh_index(vault)
        finally:
            placer.rescue_late_saves()
    return placer.clashes


def _entries(changes: Sequence[FileChange], id_length: int) -> str:
    ordered = sorted(changes, key=lambda change: bool(change.after))
    return git.joined(f"{change.mode} {change.after or '0' * id_length}\t{change.path}" for change in ordered)


def _check_out(vault: Vault, changes: Sequence[FileChange], stage: Path, id_length: int) -> Path:
    """Git writes the new files, with this machine's line ends, and is the judge of which paths are safe."""
    env = {"GIT_INDEX_FILE": str(stage / "index")}
    listed = git.attempt(vault.root, "update-index", "-z", "--index-info", stdin=_entries(changes, id_length), env=env)
    if listed.status or "Ignoring path" in listed.stderr:
        raise TylError(f"The remote holds a path that git refuses here ({listed.stderr.strip()}); remove it there.")
    git.run(vault.root, "checkout-index", "--all", "--force", f"--prefix={stage.name}/files/", env=env)
    return stage / "files"


def _in_safe_order(changes: Sequence[FileChange]) -> list[FileChange]:
    """A deletion goes first only to make room: for a folder, or for its own name in another case."""
    added = {folded(change.path) for change in changes if change.kind == "added"}
    needed = added | {folder for path in added for folder in folders_of(path)}

    def turn(change: FileChange) -> int:
        path = folded(change.path)
        if change.kind == "deleted":
            return 0 if path in needed or not added.isdisjoint(folders_of(path)) else 4
        return 1 if change.kind == "added" else 3 if change.path == SETTINGS_FILE else 2

    return sorted((change for change in changes if change.mode != _SUBMODULE), key=turn)


def content(file: Path) -> bytes | None:
    """Of a symlink, where it points."""
    if file.is_symlink():
        return os.fsencode(os.readlink(file))
    with suppress(FileNotFoundError):
        return file.read_bytes() if file.is_file() else None
    return None
