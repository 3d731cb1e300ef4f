"""Commit hand edits, fetch, merge and push, when asked or in the background."""

import os
import time
from contextlib import suppress
from pathlib import Path

from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.failures import explain
from tyl.host.files import locked
from tyl.host.records import NamedTuple
from tyl.review.pull_requests import settle_pull_requests
from tyl.sync.erasing import follow_erasure, follow_purges, prune_if_due
from tyl.sync.network import LostRaceError, fetch, send
from tyl.sync.plain_git import prepare_plain_git, track
from tyl.sync.pulling import Pulled, commit_local_work, common_commit, merge_in, require_free
from tyl.sync.remote import Remote, find_remote, record_attempt, require_remote
from tyl.sync.returned_notes import mark_edits_of_purged, remove_returned, spare_the_remote
from tyl.sync.withheld_notes import withhold_unsent
from tyl.vault.commits import writing
from tyl.vault.damage import naming_damage
from tyl.vault.forgotten import forgetting
from tyl.vault.gate import HeldBack
from tyl.vault.hand_edits import held_back
from tyl.vault.held_notes import forget_origins
from tyl.vault.merging import Clash, Kind
from tyl.vault.vault import SETTINGS_FILE, Vault

ATTEMPTS = 10
HOOK_WAIT_SECONDS = 10  # for a sync that is under way


class Synced(NamedTuple):
    remote: str
    committed: int  # files that were edited by hand
    pulled: int  # files
    pushed: int  # commits
    conflicts: list[Clash]
    held_back: tuple[HeldBack, ...]
    pull_requests: list[str]  # how those of dreams ended
    purged_again: list[str]  # notes that plain git had brought back


def sync(vault: Vault, *, pull: bool = True, push: bool = True) -> Synced:
    """One runs at a time. How it went is kept for `status`."""
    with naming_damage(vault):
        remote = require_remote(vault)
    with locked(vault.state / local_state.SYNC_LOCK):
        try:
            with naming_damage(vault):
                synced = _sync(vault.root, remote, pull, push)
        except (TylError, OSError) as error:
            record_attempt(vault, explain(error))
            raise
        record_attempt(vault, None)
        return synced


def fetch_branch(vault: Vault, remote: Remote) -> tuple[Remote, str | None]:
    """The remote, with the branch that holds its vault, and that branch's commit."""
    fetch(vault, remote, first=not remote.is_upstream)
    if tip := git.resolve(vault.root, remote.tracking):
        return remote, tip
    # A remote that was begun elsewhere may call its branch something else.
    listed = git.run(vault.root, "for-each-ref", "--format=%(refname:lstrip=3)", f"refs/remotes/{remote.name}/")
    others = [remote._replace(branch=name, is_upstream=False) for name in listed.split() if name != "HEAD"]
    others = [other for other in others if not other.branch.startswith("dream/")]
    if not others or any(common_commit(vault, "HEAD", other.tracking) for other in others):
        return remote, None
    settings = git.read_blobs(vault.root, (f"{other.tracking}:{SETTINGS_FILE}" for other in others))
    ranks = [
        (text is None, other.branch not in ("main", "master")) for other, text in zip(others, settings, strict=True)
    ]
    chosen = others[ranks.index(min(ranks))]
    return chosen, git.resolve(vault.root, chosen.tracking)


def _sync(root: Path, remote: Remote, pull: bool, push: bool) -> Synced:
    # Each step gets a new Vault, as a pull may change the settings.
    prepare_plain_git(Vault(root))
    require_free(Vault(root))
    finished, edits = commit_local_work(root)
    pulls, pushed, settled, returned = [finished], 0, list[str](), list[str]()
    for attempt in range(1, ATTEMPTS + 1):
        remote, tip = fetch_branch(Vault(root), remote) if pull else (remote, git.resolve(root, remote.tracking))
        if pull and tip:
            pulls += _pull(root, remote, tip)
            settled += map(str, settle_pull_requests(Vault(root), forgetting))
        returned += remove_returned(Vault(root))
        follow_purges(Vault(root))
        if push and _keep_back(Vault(root), remote, tip):
            edits = edits._replace(held_back=tuple(held_back(Vault(root))))
        try:
            pushed = _push(Vault(root), remote, tip) if push else 0
            break
        except LostRaceError:
            if not pull or attempt == ATTEMPTS:
                raise
            time.sleep(attempt * os.urandom(1)[0] / 2000)  # at random, so that the rivals part
    if not remote.is_upstream and (tip or pushed):
        track(Vault(root), remote)
    prune_if_due(Vault(root))
    paths = {path for pulled in pulls for path in pulled.paths}
    clashes = [clash for pulled in pulls for clash in pulled.clashes]
    return Synced(remote.shown, len(edits.paths), len(paths), pushed, clashes, edits.held_back, settled, returned)


def _pull(root: Path, remote: Remote, tip: str) -> list[Pulled]:
    head = git.resolve(root, "HEAD")
    pulls = [follow_erasure(Vault(root), remote, tip), merge_in(Vault(root), tip)]
    if head and (kept := {clash.path for pulled in pulls for clash in pulled.clashes if clash.kind is Kind.DELETED}):
        mark_edits_of_purged(Vault(root), head, kept)
    return pulls


def tidy_unsent(vault: Vault) -> bool:
    """Take out of the unsent commits what a sync would, without the network. Returns whether main has changed."""
    if not (remote := find_remote(vault)):
        return False
    with locked(vault.state / local_state.SYNC_LOCK, HOOK_WAIT_SECONDS):
        head, tip = git.resolve(vault.root, "HEAD"), git.resolve(vault.root, remote.tracking)
        # Until the remote's commits are merged, a purge among them may be unknown, or an erasure half done.
        if head and head != tip and (not tip or common_commit(vault, head, tip) == tip):
            remove_returned(vault)
            _keep_back(vault, remote, tip)
        return git.resolve(vault.root, "HEAD") != head


def _keep_back(vault: Vault, remote: Remote, tip: str | None) -> bool:
    """Returns whether notes that had been committed are now held back."""
    spare_the_remote(vault, tip)
    return withhold_unsent(vault, remote, tip)


def _push(vault: Vault, remote: Remote, tip: str | None) -> int:
    commits = git.run(
        vault.root, "rev-list", "--topo-order", f"refs/heads/{vault.main}", *([f"^{tip}"] if tip else [])
    ).split()
    if commits:
        send(vault, remote, commits[0], first=tip is None)
        with writing(vault):
            if git.resolve(vault.root, "HEAD") == commits[0]:
                forget_origins(vault)
    return len(commits)


def sync_in_background(vault: Vault) -> None:
    """A failure shows in `status`. It stays out of the primer, since a laptop is often offline."""
    if find_remote(vault):
        with suppress(TylError):
            sync(vault)


def is_undecided(vault: Vault) -> bool:
    """Whether `auto_sync` is neither true nor false, as it is until the user first syncs."""
    return vault.local.get("auto_sync", True) != vault.local.get("auto_sync", False)


def start_syncing_in_background(vault: Vault) -> bool:
    """Returns whether this turned it on. The user's own `auto_sync = false` stays."""
    if undecided := is_undecided(vault):
        vault.local.set("auto_sync", True)
    return undecided
