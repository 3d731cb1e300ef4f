"""Set a clone up so that plain `git pull` and `git push` work, and merge notes as tyl does."""

from pathlib import Path

from tyl.host import git
from tyl.host.files import write_atomic
from tyl.sync.remote import Remote
from tyl.vault.vault import Vault
lazy from tyl.vault.merging import merge_contents, merge_file

CONFLICTED = 3  # any other failure of `tyl merge-driver` means that tyl is gone or broken

_DRIVER = (
    '"$(git config --get tyl.python)" -P -m tyl merge-driver -- %O %A %B %P 2>/dev/null; '
    f"case $? in 0) ;; {CONFLICTED}) exit 1 ;; *) git merge-file -L ours -L base -L theirs %A %O %B || exit 1 ;; esac"
)
_ATTRIBUTES = b"*.md merge=tyl\n**/journal/log/*/*.jsonl merge=tyl\n/tyl.toml merge=tyl\n"


def prepare_plain_git(vault: Vault) -> None:
    """In the clone's own files, which no remote can change."""
    attributes = git.common_folder(vault.root) / "info" / "attributes"
    present = attributes.read_bytes() if attributes.is_file() else b""
    if _ATTRIBUTES in present:
        return
    git.run(vault.root, "config", "merge.tyl.driver", _DRIVER)
    # Without a choice, git refuses to pull once both sides have new commits.
    if git.attempt(vault.root, "config", "--get", "pull.rebase").status:
        git.run(vault.root, "config", "pull.rebase", "false")
    write_atomic(attributes, _ATTRIBUTES + present, durable=False)


def track(vault: Vault, remote: Remote) -> None:
    git.run(vault.root, "config", f"branch.{vault.main}.remote", remote.name)
    git.run(vault.root, "config", f"branch.{vault.main}.merge", f"refs/heads/{remote.branch}")
    if remote.branch != vault.main:
        git.run(vault.root, "config", "push.default", "upstream")


def merge_for_git(path: str, base: Path, ours: Path, theirs: Path) -> bool:
    """Leave the result in `ours`, with markers around a true conflict. Returns whether there was none."""
    first, second = merge_contents(path, base.read_bytes() or None, ours.read_bytes(), theirs.read_bytes())
    marked = first if first == second else git.encode(merge_file("", git.decode(first), git.decode(second)))
    write_atomic(ours, marked, durable=False)
    return first == second
