"""Disconnect a coding agent; with no name, all of them.

It takes out only what `tyl install` added. Your vault stays as it is.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.commands import install
from tyl.clients.connecting import NAMES, uninstall
from tyl.host.errors import TylError
from tyl.output.terminal import Report
from tyl.vault.vault import find_vault

EXAMPLE = "tyl uninstall cursor"


def arguments(parser: ArgumentParser) -> None:
    install.arguments(parser)


def run(args: Namespace) -> Report:
    report = install.change_each(
        [args.client] if args.client else NAMES,
        lambda name: uninstall(name, dry_run=args.dry_run),
        "Would disconnect {}:" if args.dry_run else "Disconnected {}.",
        "{} is not connected.",
    )
    try:
        root = find_vault(args.vault).root
    except TylError:  # clients can be disconnected after the vault is gone
        return report
    data = {**report.data, "vault": root} if isinstance(report.data, dict) else report.data
    remains = f"Your notes remain in {root}, as markdown files in a git repository."
    return report._replace(data=data, text=f"{report.text}\n{remains}".strip())
