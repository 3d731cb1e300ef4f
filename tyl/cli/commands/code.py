"""Find this project's functions and classes by name or purpose."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of, positive, text_of
from tyl.drift.code.code_search import search_code
from tyl.host.errors import UsageError
from tyl.output.reports import code_text
from tyl.output.terminal import Report

EXAMPLE = "tyl code validate_key\ntyl code where redirects are followed"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", nargs="*", help="a name or any text, or - for standard input")
    parser.add_argument("-n", "--limit", type=positive, default=10, metavar="N", help="how many results (default 10)")


def run(args: Namespace) -> Report:
    if not args.query:
        raise UsageError("Give something to search for, as in `tyl code parse the config`.")
    found = search_code(caller_of(args), text_of(args.query), args.limit)
    return Report(found, code_text(found))
