"""Delete a note, so that it is not learned again.

History keeps it: `tyl undo` brings it back, and `tyl purge` erases it.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.output.terminal import Report
from tyl.remember.curating import forget, forgotten_text

EXAMPLE = "tyl forget staging-uses-port-6543-k3x9ab"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("note", metavar="NOTE", help="a name, path, title or alias")


def run(args: Namespace) -> Report:
    gone = forget(caller_of(args), args.note)
    return Report(gone, forgotten_text(gone.name, gone))
