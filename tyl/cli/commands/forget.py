"""Delete a note, so that it is not learned again.

History keeps it: `tyl undo` brings it back, and `tyl purge` erases it.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import add_note, on_note
from tyl.output.terminal import Report
from tyl.remember.curating import forget, forgotten_text

EXAMPLE = "tyl forget staging-uses-port-6543-k3x9ab"


def arguments(parser: ArgumentParser) -> None:
    add_note(parser)


def run(args: Namespace) -> Report:
    gone = on_note(args, "Forget", forget)
    return Report(gone, forgotten_text(gone.name, gone))
