"""List the vault's recent changes, and who made them."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of, positive
from tyl.history.versions import FeedEntry, Wanted, feed
from tyl.host.messages import one_line
from tyl.output.terminal import Report, table
from tyl.sync.remote import local_time
from tyl.vault.notes.note import Source

EXAMPLE = "tyl log --source agent --since 2027-01-01\ntyl log --machine desktop -n 50"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-n", "--limit", type=positive, default=20, metavar="N", help="how many (default 20)")
    parser.add_argument("--source", default="", choices=[str(source) for source in Source], help="only by this source")
    parser.add_argument("--action", default="", help="only this action, such as remember, edit, forget or undo")
    parser.add_argument("--machine", default="", metavar="NAME", help="only from this machine")
    parser.add_argument("--client", default="", help="only through this client, such as claude-code")
    parser.add_argument("--session", default="", metavar="ID", help="only of this session: its id, or its start or end")
    parser.add_argument("--since", default="", metavar="DATE", help="only from this day on")


def run(args: Namespace) -> Report:
    wanted = Wanted(args.source, args.action, args.machine, args.client, args.session, args.since)
    entries = feed(caller_of(args), wanted, args.limit)
    return Report({"commits": entries}, table(map(_row, entries)) or "No changes fit.")


def _row(entry: FeedEntry) -> tuple[str, ...]:
    who = " ".join(
        filter(None, (entry.source, one_line(entry.author or ""), entry.client, entry.session and entry.session[-8:]))
    )
    return entry.commit[:8], local_time(entry.date), entry.machine or "", who, one_line(entry.subject, 80)
