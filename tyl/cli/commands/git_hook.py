"""Answer one of the vault's git hooks."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tyl.host.git import GitError
from tyl.output.terminal import Report
from tyl.vault.hand_edits import hold_back_staged
from tyl.vault.jobs import Job, ask
from tyl.vault.vault import SETTINGS_FILE, Vault
from tyl.worker.start import start_if_asked

REFUSED = 3  # the only status on which the pre-commit hook stops a commit

EXAMPLE = "tyl git-hook post-merge"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="the hook that git is running")


def run(args: Namespace) -> Report:
    vault = Vault(Path.cwd().resolve())
    if args.name == "pre-commit":
        try:
            held, goes_on = hold_back_staged(vault, os.environ.get("GIT_INDEX_FILE"))
        except GitError as error:
            return Report(None, f"tyl: could not check the commit: {error}", REFUSED)
        return Report(None, "\n".join(f"tyl: not committed: {each}" for each in held), 0 if goes_on else REFUSED)
    if (vault.root / SETTINGS_FILE).is_file() and not os.environ.get("TYL_OFF"):
        ask(vault, Job.INDEX)
        start_if_asked(vault)
    return Report(None, "")
