"""Answer one of the vault's git hooks."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from tyl.clients.markers import shell_author
from tyl.host.errors import TylError
from tyl.host.git import GitError, resolve
from tyl.output.terminal import Report
from tyl.vault.agent_commands import unattributed
from tyl.vault.hand_edits import hold_back_staged
from tyl.vault.jobs import Job, ask
from tyl.vault.vault import SETTINGS_FILE, USER, Vault
from tyl.worker.start import start_if_asked
lazy from tyl.sync.exchange import tidy_unsent
lazy from tyl.sync.remote import why_unsendable
lazy from tyl.vault.first_commits import note_folders

REFUSED = 3  # the only status on which a hook stops a commit or a push
_NOT_AS_THE_USER = "tyl: not committed, since it would pass for the user's; tyl saves your edit when this command ends."
_CONCLUDED = {"post-merge": "merge", "post-rewrite": "rebase"}

EXAMPLE = "tyl git-hook post-merge"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="the hook that git is running")
    parser.add_argument("--remote", default="origin", help="the one that a push goes to")


def run(args: Namespace) -> Report:
    vault = Vault(Path.cwd().resolve())
    if args.name == "pre-commit":
        try:
            if shell_author() != USER and unattributed(vault):
                return Report(None, _NOT_AS_THE_USER, REFUSED)
            held, goes_on = hold_back_staged(vault, os.environ.get("GIT_INDEX_FILE"))
        except GitError as error:
            return Report(None, f"tyl: could not check the commit: {error}", REFUSED)
        return Report(None, "\n".join(f"tyl: not committed: {each}" for each in held), 0 if goes_on else REFUSED)
    if args.name == "pre-push":
        try:
            reason = _why_refused(vault, args.remote)
        except GitError as error:
            reason = f"could not check the push: {error}"
        # Git has chosen the commits of this push already, so only the next one can gain.
        if reason and _put_right(vault):
            reason = f"Nothing was pushed, as purged or held notes had to be taken out of {vault.main}; push again."
        return Report(None, f"tyl: {reason}", REFUSED) if reason else Report(None, "")
    if args.name in _CONCLUDED:
        vault.concluding = _CONCLUDED[args.name]
        with suppress(TylError, OSError):
            note_folders(vault, resolve(vault.root, "ORIG_HEAD"))
        _put_right(vault)
    if (vault.root / SETTINGS_FILE).is_file() and not os.environ.get("TYL_OFF"):
        ask(vault, Job.INDEX)
        start_if_asked(vault)
    return Report(None, "")


def _put_right(vault: Vault) -> bool:
    """If this fails, the push is still checked."""
    with suppress(TylError, OSError):
        return tidy_unsent(vault)
    return False


def _why_refused(vault: Vault, remote: str) -> str:
    """Git gives each ref a line, with its name and id here and there. An id of zeros stands for none."""
    for *_, ours, _, theirs in filter(None, map(str.split, sys.stdin)):
        commit, pushed = (resolve(vault.root, id) if id.strip("0") else None for id in (ours, theirs))
        if commit and (reason := why_unsendable(vault, remote, commit, pushed)):
            return reason
    return ""
