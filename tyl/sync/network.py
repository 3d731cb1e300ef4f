"""Talk to the remote. Nothing here asks the user anything, and the vault's write lock is never held meanwhile."""

import re
lazy import shutil

from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.host.secrets.redact import redact
from tyl.sync.remote import Remote, why_unsendable, without_credentials
from tyl.vault.vault import Vault

TIMEOUT_SECONDS = 120
FIRST_TIMEOUT_SECONDS = 1800  # for the transfer of a whole vault
FETCH_ATTEMPTS = 4

# git has no terminal here; these keep it, ssh and Git Credential Manager from opening a window instead.
_NO_PROMPTS = {
    "GIT_ASKPASS": "", "SSH_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "60",
}  # fmt: skip
_LOST_RACE = (
    r"\((?:fetch first|non-fast-forward|failed to update ref|incorrect old value provided|reference already exists)\)"
    r"|cannot lock ref"
)
_MET_ANOTHER_GIT = r"cannot lock ref|could not delete ref|fetching ref \S+ failed"
_WANTS_LOGIN = (
    r"(?i).*(?:(?:could not read|unable to get) (?:username|password)"
    r"|authentication failed|permission denied \(|host key).*"
)


class LostRaceError(TylError):
    """The remote has commits that this vault has not seen."""


class BusyRefError(TylError):
    """Another git in this vault moved or held a branch that a fetch had to update."""


def talk(vault: Vault, remote: Remote, *command: str, timeout: float = TIMEOUT_SECONDS) -> str:
    """Run `git fetch` or `git push`, and return its output."""
    result = git.attempt(vault.root, "-c", "credential.interactive=false", *command, env=_NO_PROMPTS, timeout=timeout)
    if result.status == 0:
        return git.decode(result.stdout)
    said = redact(without_credentials(result.stderr)).text
    if command[0] == "push" and re.search(_LOST_RACE, said):
        raise LostRaceError(f"{remote.shown} has commits that this vault lacks; run `tyl sync`.")
    if login := re.search(_WANTS_LOGIN, said):
        raise TylError(
            f"{remote.shown} asks for a password or a key ({_cause(login[0])}), and tyl never prompts; "
            f"set up a credential helper or ssh-agent, so that `git fetch` in the vault asks nothing."
        )
    verb = "fetch from" if command[0] == "fetch" else "push to"
    failure = BusyRefError if re.search(_MET_ANOTHER_GIT, said) else TylError
    raise failure(f"Could not {verb} {remote.shown} ({_cause(said)}); nothing is lost, so check it and sync again.")


def fetch(vault: Vault, remote: Remote, *, first: bool, everything: bool = False) -> None:
    """Every branch, since dream branches are reviewed on any machine. `everything` includes what git has already."""
    options = ["--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"]
    options += ["--refetch"] if everything else []
    branches = f"+refs/heads/*:refs/remotes/{remote.name}/*"
    for attempt in range(1, FETCH_ATTEMPTS + 1):
        try:
            talk(vault, remote, "fetch", *options, "--", remote.name, branches, timeout=_patience(first))
            return
        except BusyRefError:  # an editor's own fetch, or the git that a killed tyl left to finish
            if attempt == FETCH_ATTEMPTS:
                raise


def send(vault: Vault, remote: Remote, commit: str, *, first: bool) -> None:
    """The only push there is. No commit deletes the branch."""
    if commit and (reason := why_unsendable(vault, remote.name, commit)):
        raise TylError(reason)
    # Git LFS would upload its files from a hook. Without them, other machines would get only pointers.
    if commit and (git.common_folder(vault.root) / "lfs").is_dir() and shutil.which("git-lfs"):
        talk(vault, remote, "lfs", "push", remote.name, commit, timeout=FIRST_TIMEOUT_SECONDS)
    options = ("--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
    forwards_only = f"{commit}:refs/heads/{remote.branch}"
    talk(vault, remote, "push", *options, "--", remote.name, forwards_only, timeout=_patience(first))


def _patience(first: bool) -> float:
    return FIRST_TIMEOUT_SECONDS if first else TIMEOUT_SECONDS


def _cause(said: str) -> str:
    lines = [line for line in said.splitlines() if line.strip() and not line.startswith(("To ", "hint:", "Warning:"))]
    return one_line(" ".join(line.removeprefix("fatal: ") for line in lines[:2]), 240).rstrip(".") or "no message"
