"""Show notes that contradict each other, with who wrote each side."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.output.conflict_reports import conflict_text
from tyl.output.terminal import Report
from tyl.sync.contradictions import conflicts

EXAMPLE = "tyl conflicts"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="exit with 1 if there are any")


def run(args: Namespace) -> Report:
    found = conflicts(caller_of(args))
    text = "\n\n".join(map(conflict_text, found)) or "No conflicts."
    return Report({"conflicts": found}, text, int(args.check and bool(found)))
