"""Say that a note is still true, and make it your own word."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.output.terminal import Report
from tyl.remember.curating import confirm

EXAMPLE = "tyl confirm staging-uses-port-6543-k3x9ab"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("note", metavar="NOTE", help="a name, path, title or alias")


def run(args: Namespace) -> Report:
    confirmed = confirm(caller_of(args), args.note)
    return Report(confirmed, f"Confirmed {confirmed.name}")
