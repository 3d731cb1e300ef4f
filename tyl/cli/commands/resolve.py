"""Settle a conflict by keeping one side, or both.

The next sync settles it on every machine.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import on_note
from tyl.output.terminal import Report
from tyl.sync.contradictions import resolve

EXAMPLE = "tyl resolve staging-port --keep laptop\ntyl resolve staging-port --keep both"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("note", metavar="NOTE", help="either side")
    parser.add_argument(
        "--keep", required=True, metavar="MACHINE|NAME|both", help="the machine that wrote a side, or the side's name"
    )


def run(args: Namespace) -> Report:
    done = on_note(args, "Resolve", lambda caller, note: resolve(caller, note, args.keep))
    return Report(done, f"Resolved {done.note}, keeping the text of {' and '.join(done.kept)}.")
