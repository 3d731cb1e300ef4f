"""Which remote a vault syncs with, how the last sync went, and what a push would upload, which the gate must pass."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from tyl.host import clock, git, local_state
from tyl.host.errors import TylError, UsageError
from tyl.host.files import write_atomic
from tyl.host.messages import counted
from tyl.host.records import NamedTuple
from tyl.sync.held_work import held_work
from tyl.vault.gate import Gate, HeldBack, held_by
from tyl.vault.git_log import changes_between
from tyl.vault.hand_edits import held_back
from tyl.vault.vault import Caller, Vault, absolute
lazy from tyl.vault.index.freshness import read_index
lazy from tyl.vault.index.queries import Scope

DEFAULT_NAME = "origin"


class Remote(NamedTuple):
    name: str
    url: str
    branch: str  # there; it may be named differently from the vault's main
    is_upstream: bool = False  # whether plain git knows it as main's

    @property
    def tracking(self) -> str:
        """The ref that holds the remote's branch as it was last seen."""
        return f"refs/remotes/{self.name}/{self.branch}"

    @property
    def shown(self) -> str:
        return without_credentials(self.url)


class Standing(NamedTuple):
    remote: str | None  # without credentials
    ahead: int
    behind: int
    last_sync: str | None  # the last that succeeded
    failure: str | None  # of the last attempt
    held_back: tuple[str, ...]  # the files that the gate keeps here


class Upload(NamedTuple):
    projects: Mapping[str, int]  # notes by project; "" for those that apply everywhere
    private: int  # files of private folders that the user has committed with plain git


def find_remote(vault: Vault) -> Remote | None:
    """Main's upstream, else `origin`."""
    listed = git.attempt(vault.root, "config", "-z", "--get-regexp", r"^(remote\..*\.url|branch\..*\.(remote|merge))$")
    config = dict(entry.partition("\n")[::2] for entry in git.fields(git.decode(listed.stdout)))
    name = config.get(f"branch.{vault.main}.remote", DEFAULT_NAME)
    branch = config.get(f"branch.{vault.main}.merge", vault.main).removeprefix("refs/heads/")
    url = config.get(f"remote.{name}.url")
    return Remote(name, url, branch, f"branch.{vault.main}.merge" in config) if url else None


def require_remote(vault: Vault) -> Remote:
    if remote := find_remote(vault):
        return remote
    raise TylError("This vault has no remote; make an empty private repository and run `tyl sync --remote URL`.")


def full_address(url: str) -> str:
    """A folder is made absolute, since git would look for it from the vault."""
    if not (url := url.strip()) or url.startswith("-"):
        raise UsageError("That is no address of a git remote; give a URL or a folder.")
    return url if re.match(r"[^/\\]{2,}?:", url) else str(absolute(url))


def set_remote(vault: Vault, address: str) -> Remote:
    remote = find_remote(vault)
    if remote is None or remote.url != address:
        name = remote.name if remote else DEFAULT_NAME
        # What was known of another remote says nothing of this one.
        git.attempt(vault.root, "remote", "remove", name)
        git.run(vault.root, "remote", "add", "--", name, address)
    return require_remote(vault)


def without_credentials(text: str) -> str:
    """Addresses in `text`, less a password or a token. The `git@` of an SSH address is no secret."""
    return re.sub(r"(?<=://)(?!git@)[^/\s]*@", "", text)


def standing(vault: Vault) -> Standing:
    held = tuple(each.path for each in held_back(vault))
    if not (remote := find_remote(vault)):
        return Standing(None, 0, 0, None, None, held)
    compared = f"{remote.tracking}...HEAD" if git.resolve(vault.root, remote.tracking) else "HEAD"
    behind, ahead = map(int, git.run(vault.root, "rev-list", "--count", "--left-right", compared, "--").split())
    return Standing(remote.shown, ahead, behind, *_last_attempt(vault), held)


def describe(standing: Standing) -> str:
    parts = ["no remote; `tyl sync --remote URL` sets one"]
    if standing.remote:
        when = f"last synced {local_time(standing.last_sync)}" if standing.last_sync else "never synced through tyl"
        parts = [f"{standing.remote}: {standing.ahead:,} ahead, {standing.behind:,} behind, {when}"]
    if standing.held_back:
        parts.append(f"{counted(len(standing.held_back), 'file')} held back ({standing.held_back[0]}, see `tyl lint`)")
    if standing.failure:
        parts.append(f"the last attempt failed: {standing.failure}")
    return "; ".join(parts)


def local_time(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M")


def record_attempt(vault: Vault, failure: str | None) -> None:
    succeeded = _last_attempt(vault)[0] if failure else clock.now()
    write_atomic(vault.state / local_state.LAST_SYNC, json.dumps([succeeded, failure]), durable=False)


def _last_attempt(vault: Vault) -> tuple[str | None, str | None]:
    try:
        succeeded, failure = json.loads((vault.state / local_state.LAST_SYNC).read_bytes())
    except FileNotFoundError, ValueError:
        return None, None
    return succeeded, failure


def upload(caller: Caller) -> Upload:
    counts = Counter(read_index(caller.vault, lambda index: index.facet_counts(Scope())))
    projects = {facet.removeprefix("project:"): n for facet, n in counts.most_common() if facet.startswith("project:")}
    tracked = git.fields(git.run(caller.vault.root, "ls-files", "-z"))
    return Upload(projects, sum(map(caller.vault.is_private, tracked)))


def unsent_versions(vault: Vault, name: str, commit: str, pushed: str | None) -> list[tuple[str, str]]:
    """The path and blob id of each version behind `commit` that the remote called `name` lacks."""
    versions = _versions(vault, commit, "--not", *_sent(name, pushed))
    # Git looks only at the edge of what was sent, and a rewritten history has left that.
    if pushed and versions and git.attempt(vault.root, "merge-base", "--is-ancestor", pushed, commit).status:
        sent = {blob for _, blob in _versions(vault, *_sent(name, pushed))}
        return [(path, blob) for path, blob in versions if blob not in sent]
    return versions


def _sent(name: str, pushed: str | None) -> list[str]:
    return [f"--remotes={name}", *filter(None, [pushed])]


def _versions(vault: Vault, *span: str) -> list[tuple[str, str]]:
    listed = git.run(vault.root, "rev-list", "--objects", "--filter=object:type=blob", *span, "--").split("\n")
    return [(path, blob) for blob, _, path in (line.partition(" ") for line in listed) if path]


def why_unsendable(vault: Vault, name: str, commit: str, pushed: str | None = None) -> str:
    """Ask the gate about every version that the remote lacks, since plain git can commit past the hook."""
    branch = remote.branch if (remote := find_remote(vault)) else vault.main
    pushed = pushed or git.resolve(vault.root, f"refs/remotes/{name}/{branch}")
    gate = Gate(vault, known=[pushed] if pushed else [])
    for held in gate.names(change.path for change in changes_between(vault, pushed, commit) if change.kind == "added"):
        return f"Nothing was pushed, as {held}"
    versions = unsent_versions(vault, name, commit, pushed)
    if first_held := held_work(vault, commit, pushed, versions).first():
        return _sync_leaves_out(vault, held_by(*first_held))
    for held in gate.stored(versions):
        if held.kind == "purged":
            return _sync_leaves_out(vault, held)
        span = (commit, "--not", *_sent(name, pushed), "--", held.path)
        first = git.run(vault.root, "rev-list", "--full-history", *span).split()[-1:] or [commit]
        return (
            f"Nothing was pushed, as {held.place} {held.reason} in a commit; "
            f"run `git reset --soft {pushed[:8] if pushed else f'{first[0][:8]}~'}` in the vault and sync again, "
            "or, if it is a false alarm, `git push --no-verify`."
        )
    return ""


def _sync_leaves_out(vault: Vault, held: HeldBack) -> str:
    return f"Nothing was pushed, as {held.path} {held.reason}; `tyl sync` pushes {vault.main} without it."
