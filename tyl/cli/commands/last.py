"""Show what the last session was given and what it saved, each with its undo command."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from tyl.cli.options import caller_of
from tyl.host.messages import counted, one_line
from tyl.output.reports import caught_text
from tyl.output.terminal import Report, styled, table
from tyl.sessions.last_session import account_of, last_session
from tyl.vault.session_folders import find_session

EXAMPLE = "tyl last\ntyl last 9fbe106da22a"

_TITLE_WIDTH = 50


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION", nargs="?", help="by default, the last one in this project")


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    session = find_session(caller.vault, args.session) if args.session else last_session(caller)
    if session is None:
        nothing = "No session has been captured here; `tyl doctor` checks that a client is connected."
        return Report({"session": None, "given": [], "saved": [], "caught": []}, nothing)
    account = account_of(caller, session)
    heading = (account.client, account.project, account.date[:16].replace("T", " "), account.session)
    given = [(each.occasion, one_line(each.title, _TITLE_WIDTH), each.undo) for each in account.given]
    saved = [
        (each.action, each.type, f"from the {each.source}", one_line(each.title, _TITLE_WIDTH), each.undo)
        for each in account.saved
    ]
    parts = [
        styled(" · ".join(filter(None, heading)), "bold"),
        _listing(f"Given {counted(len(given), 'note')}, in about {counted(account.tokens, 'token')}", given),
        caught_text(account.caught),
        _listing(f"Saved {counted(len(saved), 'change')}" if saved else "Saved nothing", saved),
        f"`tyl undo --session {account.session}` takes back all that it saved." if len(saved) > 1 else "",
        f"Not crystallized yet. {account.pending}" if account.pending else "",
    ]
    return Report(account, "\n\n".join(filter(None, parts)))


def _listing(heading: str, rows: Sequence[Sequence[str]]) -> str:
    return "\n  ".join([f"{heading}{':' if rows else '.'}", *table(rows).splitlines()])
