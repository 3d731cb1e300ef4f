"""Answer a client's hook; `tyl install` sets this up.

It reads the payload of any client from standard input, and always exits 0.
"""

from argparse import ArgumentParser, Namespace

from tyl.hooks.entry import main
from tyl.output.terminal import Report

EXAMPLE = "tyl hook < payload.json"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--part", default="1", metavar="N", help="give this part of a long primer")


def run(args: Namespace) -> Report:
    main(["--part", args.part])
    return Report(None, "")
