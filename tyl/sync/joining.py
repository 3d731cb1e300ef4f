"""Join the vault at a remote from another machine."""

import tempfile
from pathlib import Path

from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.files import write_atomic
from tyl.sync.exchange import fetch_branch, start_syncing_in_background, sync
from tyl.sync.pulling import merge_in
from tyl.sync.remote import find_remote, full_address, set_remote
from tyl.vault.merging import Clash
from tyl.vault.setup import make_repository, set_up_vault
from tyl.vault.vault import SETTINGS_FILE, Vault


def join(root: Path, url: str, machine: str | None) -> tuple[Vault, list[Clash]]:
    """Notes that are already at `root` are merged with the remote's, and go up only once the user syncs."""
    address = full_address(url)
    is_new = not root.exists() or (root.is_dir() and not any(root.iterdir()))
    if is_new:
        _clone_or_leave_nothing(root, address)
    elif is_new := (Vault(root).state / local_state.CLONING).exists():
        # It was killed halfway, so its files are not the user's to adopt.
        _clone(root, address)
    vault, _ = set_up_vault(root, machine)
    if not is_new:
        _connect(vault, address)
    synced = sync(vault, push=False)
    if is_new:
        start_syncing_in_background(vault)
    return Vault(root), synced.conflicts


def _connect(vault: Vault, address: str) -> None:
    """An address that does not answer is not kept, so that the command can be run again with the right one."""
    if remote := find_remote(vault):
        if remote.url != address:
            raise TylError(f"{vault.root} syncs with {remote.shown}; `tyl sync --remote URL` changes that.")
        return
    remote = set_remote(vault, address)
    try:
        fetch_branch(vault, remote)
    except TylError:
        git.run(vault.root, "remote", "remove", remote.name)
        raise


def _clone(root: Path, address: str) -> None:
    """Not `git clone`, which would check files out before they are inspected."""
    make_repository(root)
    write_atomic(unfinished := Vault(root).state / local_state.CLONING, "", durable=False)
    remote, tip = fetch_branch(Vault(root), set_remote(Vault(root), address))
    if not tip or git.read_blobs(root, [f"{tip}:{SETTINGS_FILE}"])[0] is None:
        raise TylError(f"{remote.shown} holds no vault; run `tyl sync --remote URL` on the first machine.")
    git.run(root, "symbolic-ref", "HEAD", f"refs/heads/{remote.branch}")
    merge_in(Vault(root), tip)
    unfinished.unlink()


def _clone_or_leave_nothing(root: Path, address: str) -> None:
    existed = root.exists()
    try:
        _clone(root, address)
    except TylError, KeyboardInterrupt:
        made = list(root.iterdir())
        # Unlike rmtree, this also deletes git's read-only objects on Windows.
        with tempfile.TemporaryDirectory(dir=root) as waste:
            for entry in made:
                entry.rename(Path(waste, entry.name))
        if not existed:
            root.rmdir()
        raise
