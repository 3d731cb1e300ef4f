"""Settle a conflict by keeping one side, or both.

The next sync settles it on every machine.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.output.terminal import Report
from tyl.sync.contradictions import resolve

EXAMPLE = "tyl resolve staging-port --keep staging-port-conflict-5d41402a\ntyl resolve staging-port --keep both"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("note", metavar="NOTE", help="either side")
    parser.add_argument("--keep", required=True, metavar="NAME|both", help="a side's name, from `tyl conflicts`")


def run(args: Namespace) -> Report:
    done = resolve(caller_of(args), args.note, args.keep)
    return Report(done, f"Resolved {done.note}, keeping the text of {' and '.join(done.kept)}.")
