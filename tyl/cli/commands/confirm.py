"""Say that a note is still true, and make it your own word."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import add_note, on_note
from tyl.output.terminal import Report
from tyl.remember.curating import confirm

EXAMPLE = "tyl confirm staging-uses-port-6543-k3x9ab"


def arguments(parser: ArgumentParser) -> None:
    add_note(parser)


def run(args: Namespace) -> Report:
    confirmed = on_note(args, "Confirm", confirm)
    return Report(confirmed, f"Confirmed {confirmed.name}")
