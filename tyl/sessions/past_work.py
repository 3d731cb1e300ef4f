"""Answer "what did we do?": recall notes together with the captured sessions that the caller may read."""

from collections.abc import Iterator
from itertools import islice

from tyl.host import clock
from tyl.host.errors import UsageError
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.recall.answers import Filters, Hit, Recalled, latest_notes, projects_meant, recall
from tyl.sessions.vendor import may_go_to
from tyl.vault.events import Event, EventKind, read_events
from tyl.vault.session_folders import Session, list_sessions
from tyl.vault.vault import Caller, project_named
from tyl.vault.visits import project_of, session_destination, withholding
lazy from tyl.sessions.session_search import search_sessions

EXCERPT_WIDTH = 300


class PastSession(NamedTuple):
    id: str
    client: str
    project: str | None
    branch: str
    day: str
    prompt: str  # its first, or the one of the turn that matched
    snippet: str  # what matched the query
    reply: str  # the agent's last, in the session or in that turn
    confident: bool


class PastWork(NamedTuple):
    confident: bool
    results: list[Hit]
    sessions: list[PastSession]


def recall_work(caller: Caller, query: str, limit: int, filters: Filters, *, explain: bool = False) -> PastWork:
    """Without a query, the latest of both."""
    if query.strip():
        notes = recall(caller, query, limit, filters, explain=explain)
    elif filters.since:
        notes = Recalled(bool(latest := latest_notes(caller, limit, filters)), latest)
    else:
        raise UsageError("Give something to search for, or a day to start from, as in `tyl recall --since 7d`.")
    only_notes = filters.tags or filters.federations or (filters.types and "session" not in filters.types)
    sessions = [] if only_notes else list(islice(_past_sessions(caller, query.strip(), limit, filters), limit))
    return PastWork(notes.confident or any(session.confident for session in sessions), notes.results, sessions)


def may_read(caller: Caller, session: Session) -> bool:
    """An agent reads only what its own vendor has seen, and a waiting project's sessions only in that project."""
    if caller.is_person:
        return True
    if not may_go_to(caller, session):
        return False
    project = project_named(caller.vault, session.project, session.folder) if session.project else None
    then = caller._replace(project=project, author=caller.author._replace(session=session.id))
    if session_destination(then):
        return False
    return (held := withholding(then)) is None or held.id in caller.project_ids


def _past_sessions(caller: Caller, query: str, limit: int, filters: Filters) -> Iterator[PastSession]:
    vault, start = caller.vault, clock.seconds(filters.since)
    sessions = [
        session
        for session in list_sessions(vault)
        if session.last_activity >= start
        and session.id != caller.author.session
        and (caller.is_person or session.client == caller.author.client)
    ]
    if filters.project:
        wanted = projects_meant(caller, filters.project, {session.project.lower() for session in sessions})
        sessions = [session for session in sessions if _project_id(caller, session).lower() in map(str.lower, wanted)]
    if query:
        for hit in search_sessions(vault, query, among=sessions, since=filters.since, limit=2 * limit):
            if may_read(caller, hit.session) and (turn := _turn(read_events(vault, hit.session.id), hit.event)):
                yield _described(caller, hit.session, turn, hit.snippet, confident=hit.confident)
        return
    for session in (session for session in sessions if may_read(caller, session)):
        events = [event for event in read_events(vault, session.id) if event.time >= start]
        if _said(events, EventKind.PROMPT):
            yield _described(caller, session, events, "", confident=True)


def _project_id(caller: Caller, session: Session) -> str:
    return project.id if (project := project_of(caller.vault, session)) else ""


def _turn(events: list[Event], position: int) -> list[Event]:
    """From the prompt at or before `position` up to the next one."""
    prompts = [at for at, event in enumerate(events) if event.kind is EventKind.PROMPT and not event.subagent]
    start = max((at for at in prompts if at <= position), default=0)
    return events[start : min((at for at in prompts if at > position), default=len(events))]


def _said(events: list[Event], kind: EventKind) -> list[str]:
    return [event.text for event in events if event.kind is kind and event.text and not event.subagent]


def _described(caller: Caller, session: Session, events: list[Event], snippet: str, *, confident: bool) -> PastSession:
    prompt = one_line("".join(_said(events, EventKind.PROMPT)[:1]), EXCERPT_WIDTH)
    reply = one_line("".join(_said(events, EventKind.STOP)[-1:]), EXCERPT_WIDTH)
    where = (session.client, _project_id(caller, session) or None, session.branch)
    return PastSession(session.id, *where, clock.day_of(events[-1].time), prompt, snippet, reply, confident)
