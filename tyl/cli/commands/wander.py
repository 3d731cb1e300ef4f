"""Come across a note that is related, but not obvious."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of, text_of
from tyl.output.reports import wandered_text
from tyl.output.terminal import Report
from tyl.recall.wandering import wander

EXAMPLE = "tyl wander caching"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", nargs="*", help="where to start; by default a recent note")


def run(args: Namespace) -> Report:
    wandered = wander(caller_of(args), text_of(args.query))
    return Report(wandered, wandered_text(wandered))
