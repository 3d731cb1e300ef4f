"""Do the background jobs that are queued, and exit."""

from argparse import ArgumentParser, Namespace

from tyl.output.terminal import Report
from tyl.vault.vault import find_vault
from tyl.worker.work import work

EXAMPLE = "tyl worker"


def arguments(parser: ArgumentParser) -> None:
    """It has none of its own."""


def run(args: Namespace) -> Report:
    work(find_vault(args.vault).root)
    return Report(None, "")
