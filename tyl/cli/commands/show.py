"""Print one note, with its links and warnings."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import add_note, caller_of
from tyl.output.reports import shown_text
from tyl.output.terminal import Report
from tyl.recall.listing import show

EXAMPLE = "tyl show always-run-make-check-k3x9ab"


def arguments(parser: ArgumentParser) -> None:
    add_note(parser)


def run(args: Namespace) -> Report:
    shown = show(caller_of(args), args.note)
    return Report(shown.fields(), shown_text(shown))
