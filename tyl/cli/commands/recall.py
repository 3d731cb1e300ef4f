"""Search your notes."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import add_filters, caller_of, day_or_age, filters_of, positive, text_of
from tyl.host.errors import UsageError
from tyl.output.reports import past_work_text, recalled_text
from tyl.output.terminal import Report
from tyl.recall.answers import recall
lazy from tyl.history.past_notes import recall_as_of
lazy from tyl.sessions.past_work import recall_work

EXAMPLE = 'tyl recall how do we deploy\ntyl recall "retry policy" --type decision --explain\ntyl recall --since 7d'


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", nargs="*", help="any text, or - to read it from standard input")
    parser.add_argument("-n", "--limit", type=positive, default=5, metavar="N", help="how many results (default 5)")
    add_filters(parser)
    parser.add_argument(
        "--since",
        type=day_or_age,
        metavar="WHEN",
        help="notes and sessions since a date, yesterday, 7d or 2w",
    )
    parser.add_argument("--sessions", action="store_true", help="also search the captured sessions")
    parser.add_argument("--as-of", metavar="DATE", help="search what was known on that day")
    parser.add_argument("--explain", action="store_true", help="show what each score is made of")


def run(args: Namespace) -> Report:
    if not args.query and not args.since:
        raise UsageError("Give something to search for, as in `tyl recall how do we deploy`.")
    if args.as_of and (args.sessions or not args.query):
        raise UsageError("--as-of searches notes alone; give it a query, and leave out --sessions.")
    asked = (caller_of(args), text_of(args.query), args.limit, filters_of(args)._replace(since=args.since or ""))
    if args.as_of:
        recalled = recall_as_of(args.as_of, *asked, explain=args.explain)
    elif args.since or args.sessions:
        work = recall_work(*asked, explain=args.explain)
        return Report(work, past_work_text(work))
    else:
        recalled = recall(*asked, explain=args.explain)
    return Report(recalled, recalled_text(recalled))
