"""What an index was built from, and whether the files still look like that."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
lazy from typing import Any

from tyl.host import files, git
from tyl.host.records import NamedTuple
from tyl.vault.index.queries import Index
from tyl.vault.vault import Vault
from tyl.vault.working_tree import WorkingTree
lazy from tyl.vault.damage import is_refusal

ABSENT = ""
UNSETTLED = "?"  # equals no signature, so the file is read again


class IndexState(NamedTuple):
    """Every file is as in commit `head`, except the `watched` ones, which had these signatures."""

    head: str
    watched: Mapping[str, str]
    stamp: str  # changes with each commit, and can be had without starting git
    damage: str = ""  # why git could not be asked
    purges: Sequence[str] = ()  # those whose notes were left out
    committers: Sequence[Sequence[Any]] = ()  # everyone up to `head`
    others: Sequence[str] = ()  # the addresses of those who are not the user


def load_state(index: Index) -> IndexState | None:
    """None until the first build is complete."""
    if not index.db.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchone():
        return None
    row = index.db.execute("SELECT value FROM state").fetchone()
    return IndexState(*json.loads(row[0])) if row else None


def store_state(index: Index, state: IndexState) -> None:
    index.db.execute("REPLACE INTO state (rowid, value) VALUES (1, ?)", (json.dumps(state),))


def despite_damage[Outcome](
    vault: Vault, wait: Callable[[], WorkingTree], use: Callable[[WorkingTree], Outcome]
) -> Outcome:
    """Use git's account of the files, or the files alone if git fails on the way."""
    try:
        return use(wait())
    except git.GitError as error:
        if is_refusal(error.stderr):
            raise
        return use(WorkingTree("", list(walk(vault)), [], str(error)))


def is_current(vault: Vault, state: IndexState, tree: WorkingTree) -> bool:
    return (
        state.head == tree.head
        and all(path in state.watched for path in uncommitted(vault, tree))
        and all(signature(vault, path) == seen for path, seen in state.watched.items())
    )


def has_layer(index: Index) -> bool:
    """Whether it has read the reader's shared notes since the project's last commit or switch of branch."""
    shared = index.vault.shared
    return shared is None or index.layers().get(shared.path) == shared.stamp()


def is_layer_current(index: Index) -> bool:
    if (shared := index.vault.shared) is None:
        return True
    read = {path: signed.partition("\n")[0] for path, signed in index.signatures_under(shared.path).items()}
    return has_layer(index) and read == shared.files().signatures


def signature(vault: Vault, path: str) -> str:
    """ABSENT for anything but a plain file: a symlink could lead outside the vault."""
    return files.signature(f"{vault.root}/{path}", plain_only=True)


def is_indexed(path: str) -> bool:
    """Everything outside dot-folders whose name is text."""
    return "/." not in f"/{path}" and (path.isascii() or path.encode(errors="replace").decode() == path)


def uncommitted(vault: Vault, tree: WorkingTree) -> Iterator[str]:
    for path in filter(is_indexed, (*tree.changed, *tree.ignored)):
        if path.endswith("/"):
            yield from walk(vault, path)
        else:
            yield path


def walk(vault: Vault, folder: str = "") -> Iterator[str]:
    """The files under a folder of the vault, which is empty or ends in a slash."""
    try:
        with os.scandir(f"{vault.root}/{folder}") as entries:
            found = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries if is_indexed(entry.name)]
    except OSError:
        return
    for name, is_folder in found:
        if not is_folder:
            yield folder + name
        elif name != "node_modules":
            yield from walk(vault, f"{folder}{name}/")
