"""Leave a memo for your other machines.

It travels with the next sync, and is in each machine's primer until it has been read there.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import Subcommands, caller_of, text_of
from tyl.mind.memos import Priority, list_memos, promote_memo, read_memo, send_memo
from tyl.output.memo_reports import listed_report, opened_report
from tyl.output.reports import saved_text
from tyl.output.terminal import Report

EXAMPLE = 'tyl memo send "Staging is down" "Use the local database until Monday" --to laptop\ntyl memo list'


def arguments(parser: ArgumentParser) -> None:
    actions = Subcommands(parser, "list")
    parser.set_defaults(all=False)
    send = actions.add("send", "Write a memo.", EXAMPLE.partition("\n")[0])
    send.add_argument("subject", metavar="SUBJECT")
    send.add_argument("body", metavar="BODY", nargs="*", help="the text, or - to read it from standard input")
    send.add_argument("--type", default="", help="info (the default), request, handoff, warning or any other word")
    send.add_argument("--priority", type=str.lower, choices=[str(one) for one in Priority], help="default: normal")
    send.add_argument("--to", default="", metavar="MACHINE", help="only for this machine")
    listing = actions.add("list", "List the memos for and from this machine, unread ones first.", "tyl memo list")
    listing.add_argument("--all", action="store_true", help="also other machines' memos, and promoted ones")
    read = actions.add("read", "Show a memo, and mark it as read on this machine.", 'tyl memo read "Staging is down"')
    promote = actions.add("promote", "Make a lasting note of a memo.", 'tyl memo promote "Use pnpm" --type decision')
    for action in (read, promote):
        action.add_argument("memo", metavar="MEMO", nargs="+", help="its name or subject")
    promote.add_argument("--type", default="", help="rule, decision, lesson, fact (the default)...")
    promote.add_argument("--global", dest="everywhere", action="store_true", help="for all projects, not only this one")


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    if args.action == "list":
        return listed_report(list_memos(caller, everything=args.all))
    if args.action == "read":
        return opened_report(read_memo(caller, " ".join(args.memo)))
    if args.action == "send":
        priority = Priority(args.priority) if args.priority else None
        saved = send_memo(caller, args.subject, text_of(args.body), args.type, priority, args.to)
    else:
        saved = promote_memo(caller, " ".join(args.memo), args.type, everywhere=args.everywhere)
    return Report(saved, saved_text(saved))
