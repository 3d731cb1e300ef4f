"""List notes, newest first."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import add_filters, caller_of, filters_of, positive
from tyl.host.messages import one_line
from tyl.output.terminal import Report, table
from tyl.recall.listing import list_notes, summary

EXAMPLE = "tyl list --type rule --project ."


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-n", "--limit", type=positive, metavar="N", help="how many (default 50; with --json, all)")
    add_filters(parser)


def run(args: Namespace) -> Report:
    listed = list_notes(caller_of(args), filters_of(args), args.limit or (-1 if args.json else 50))
    if args.json:
        return Report({"total": listed.total, "notes": [summary(note) for note in listed.notes]}, "")
    rows = table((note.created, note.type, note.source, one_line(note.title, 60), note.name) for note in listed.notes)
    more = listed.total - len(listed.notes)
    return Report(None, f"{rows}\n{more:,} more; -n {listed.total} lists all." if more else rows or "No notes fit.")
