"""List, read and search the sessions captured on this machine.

An agent sees only the sessions of its own client, since a session is read only by the vendor that ran it.
"""

from argparse import ArgumentParser, Namespace
from datetime import datetime

from tyl.cli.options import Subcommands, caller_of, positive
from tyl.clients.known import CLIENTS
from tyl.host.errors import TylError, UsageError
from tyl.host.messages import one_line
from tyl.output.terminal import Report, styled, table
from tyl.sessions.catch_up import catch_up
from tyl.sessions.past_work import may_read
from tyl.vault.events import Event, EventKind, read_events
from tyl.vault.session_folders import Session, find_session, list_sessions
from tyl.vault.vault import Caller
lazy from tyl.sessions.session_search import search_sessions

EXAMPLE = "tyl sessions\ntyl sessions search flaky upload test --client codex\ntyl sessions show 9fbe106da22a"

_SHORT_ID = 12  # from the end, since Codex's ids start with the time


def arguments(parser: ArgumentParser) -> None:
    actions = Subcommands(parser, "list")
    listing = actions.add("list", "List sessions, the most recently active first.", "tyl sessions list --client codex")
    show = actions.add("show", "Print a session's events.", "tyl sessions show 9fbe106da22a")
    show.add_argument("session", metavar="SESSION", help="its id, or the start or the end of it")
    search = actions.add("search", "Find the sessions in which something came up.", "tyl sessions search flaky upload")
    search.add_argument("query", metavar="QUERY", nargs="*", help="any text")
    for action in (listing, search):
        action.add_argument("--client", choices=sorted(client.NAME for client in CLIENTS), help="only this client's")
        action.add_argument("-n", "--limit", type=positive, default=20, metavar="N", help="how many (default 20)")
    parser.set_defaults(client=None, limit=20)


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    if args.action == "show":
        return _show(caller, find_session(caller.vault, args.session))
    client = _allowed(caller, args.client or "")
    sessions = [each for each in list_sessions(caller.vault) if client in ("", each.client) and may_read(caller, each)]
    if args.action == "search":
        return _search(caller, " ".join(args.query), sessions, args.limit)
    listed = [(session, _first_prompt(caller, session)) for session in sessions[: args.limit]]
    rows = table((*_columns(session), prompt) for session, prompt in listed)
    if more := len(sessions) - len(listed):
        rows += f"\n{more:,} more; `tyl sessions list -n {len(sessions)}` lists all."
    data = {"total": len(sessions), "sessions": [{**_fields(session), "prompt": prompt} for session, prompt in listed]}
    return Report(data, rows or "No sessions have been captured; `tyl doctor` checks that a client is connected.")


def _allowed(caller: Caller, client: str) -> str:
    """The client whose sessions to look at; empty for all."""
    if caller.is_person:
        return client
    if client not in ("", caller.author.client):
        raise TylError(f"An agent cannot read the sessions of {client}; run this in your own terminal.")
    return caller.author.client


def _show(caller: Caller, session: Session) -> Report:
    _allowed(caller, session.client)
    if not may_read(caller, session):
        raise TylError("That session is of another account, or of a project kept apart; use your own terminal.")
    catch_up(caller.vault, session.id)
    events = read_events(caller.vault, session.id)
    heading = "  ".join(filter(None, (session.id, session.client, session.project, session.branch)))
    data = {**_fields(session), "events": [{**event._asdict(), "time": _time(event.time)} for event in events]}
    return Report(data, "\n".join([styled(heading, "bold"), *map(_line, events)]))


def _search(caller: Caller, query: str, sessions: list[Session], limit: int) -> Report:
    if not query.strip():
        raise UsageError("Say what to search for, as in `tyl sessions search flaky upload`.")
    hits = search_sessions(caller.vault, query, among=sessions, limit=limit)
    results = [
        {**_fields(hit.session), "event": hit.event, "snippet": hit.snippet, "confident": hit.confident} for hit in hits
    ]
    lines = [f"{styled('  '.join(_columns(hit.session)), 'bold')}\n  {one_line(hit.snippet)}" for hit in hits]
    confident = any(hit.confident for hit in hits)
    lead = [] if confident else ["No confident results." if hits else "No session matches."]
    return Report({"confident": confident, "results": results}, "\n".join([*lead, *lines]))


def _first_prompt(caller: Caller, session: Session) -> str:
    events = read_events(caller.vault, session.id)
    return next((one_line(event.text, 60) for event in events if event.kind is EventKind.PROMPT), "")


def _columns(session: Session) -> tuple[str, ...]:
    when = _time(session.last_activity)[:16].replace("T", " ")
    return session.id[-_SHORT_ID:], when, session.client, session.project.rpartition("/")[2] or "-"


def _fields(session: Session) -> dict[str, object]:
    return {**session._asdict(), "started": _time(session.started), "last_activity": _time(session.last_activity)}


def _line(event: Event) -> str:
    is_prompt, voice = event.kind is EventKind.PROMPT, ""
    if event.subagent:
        voice = "(subagent)"
    elif is_prompt and event.scripted:
        voice = "(not typed)"
    tool = f"(in reply to {event.tool})" if is_prompt and event.tool else event.tool
    said = " ".join(filter(None, (voice, tool, event.text or " ".join(event.files))))
    body = "\n".join((said, *(styled(line, "dim") for line in event.output.splitlines())))
    return f"{_time(event.time)[11:19]}  {event.kind:10}  " + body.replace("\n", f"\n{'':22}")


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
