"""Send this vault's changes, and get none."""

from argparse import ArgumentParser, Namespace

from tyl.cli.commands.sync import reported
from tyl.cli.options import caller_of
from tyl.output.terminal import Report
from tyl.sync.exchange import sync

EXAMPLE = "tyl push"


def arguments(parser: ArgumentParser) -> None:
    """It has none of its own."""


def run(args: Namespace) -> Report:
    return reported(sync(caller_of(args).vault, pull=False))
