"""What differs between the vault's files and its last commit."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tyl.host import git
from tyl.host.records import NamedTuple
from tyl.vault.vault import Vault

_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class WorkingTree(NamedTuple):
    head: str  # empty before the first commit
    changed: list[str]  # edited, staged, deleted or untracked
    ignored: list[str]  # a folder ends in "/"
    damage: str = ""  # why git could not say, so that every file counts as changed


_under_way: dict[Path, Callable[[], WorkingTree]] = {}


def start_status(vault: Vault, *paths: str) -> Callable[[], WorkingTree]:
    """Start `git status`, and return the function that waits for it, so that other work can run beside it."""
    options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=all")
    only_here = {"GIT_CEILING_DIRECTORIES": str(vault.root.parent)}  # git passes over a damaged repository
    process = git.start(
        vault.root, "status", *options, "-z", "-uall", "--ignored=matching", "--", *paths, env=only_here
    )

    def wait() -> WorkingTree:
        result = git.finish(process)
        if result.status:
            raise git.GitError("status", result.stderr)
        head, changed, ignored = "", [], []
        for entry in git.fields(git.decode(result.stdout)):
            if entry[0] in _FIELDS_BEFORE_PATH:
                changed.append(entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])[-1])
            elif entry[0] == "!":
                ignored.append(entry[2:])
            elif entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
                head = entry.rpartition(" ")[2]
        return WorkingTree(head, changed, ignored)

    return wait


def look_ahead(vault: Vault) -> None:
    """For a short-lived process that is about to read the index: let git work while Python is still importing."""
    if vault.root not in _under_way:
        _under_way[vault.root] = start_status(vault)


def take_status(vault: Vault) -> Callable[[], WorkingTree]:
    """The one that `look_ahead` started, else a new one."""
    return _under_way.pop(vault.root, None) or start_status(vault)


def drop_status(vault: Vault) -> None:
    """What `look_ahead` saw is of no use to a reader that has to update the index first."""
    if wait := _under_way.pop(vault.root, None):
        with suppress(git.GitError):
            wait()


def status(vault: Vault, *paths: str) -> WorkingTree:
    return start_status(vault, *paths)()


def obstacle(vault: Vault) -> str:
    """Why nothing can be committed just now; empty when it can."""
    folder = vault.state.parent
    for marker, operation in _UNFINISHED.items():
        if operation != vault.concluding and (folder / marker).exists():
            return f"a git {operation} is in progress in the vault"
    branch = git.branch(vault.root)
    if not branch or (branch != vault.main and git.resolve(vault.root, f"refs/heads/{vault.main}")):
        return f"the vault is not on its branch {vault.main}"
    return ""
