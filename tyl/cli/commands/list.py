"""List notes, newest first.

A note is marked if it is retired, or stale since the code that it names has changed; `tyl show` says how.
"""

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
        notes = [summary(note) | {"warnings": listed.warnings(note)} for note in listed.notes]
        return Report({"total": listed.total, "notes": notes}, "")
    rows = table(
        (note.created, note.type, note.source, one_line(note.title, 60), note.name, listed.mark(note))
        for note in listed.notes
    )
    more = listed.total - len(listed.notes)
    return Report(None, f"{rows}\n{more:,} more; -n {listed.total} lists all." if more else rows or "No notes fit.")
