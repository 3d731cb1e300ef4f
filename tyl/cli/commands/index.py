"""Bring the search index up to date, and download the model if it is missing.

Every read does the first by itself.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.health.reindex import prepare_model, reindex
from tyl.output.terminal import Report, tell

EXAMPLE = "tyl index --rebuild"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--rebuild", action="store_true", help="start from nothing")


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    if failure := prepare_model():
        tell(failure)
    indexed = reindex(caller, rebuild=args.rebuild)
    return Report(indexed, str(indexed))
