"""Disconnect Claude Code, Codex or Cursor; with no name, all three.

It takes out only what `tyl install` added. Your vault stays as it is.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.commands import install
from tyl.clients.connecting import NAMES, uninstall
from tyl.output.terminal import Report

EXAMPLE = "tyl uninstall cursor"


def arguments(parser: ArgumentParser) -> None:
    install.arguments(parser)


def run(args: Namespace) -> Report:
    return install.change_each(
        [args.client] if args.client else NAMES,
        lambda name: uninstall(name, dry_run=args.dry_run),
        "Would disconnect {}:" if args.dry_run else "Disconnected {}.",
        "{} is not connected.",
    )
