"""Crystallize some sessions, whatever state each is in, and report what became of them."""

import time
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from tyl.host import failures, local_state
from tyl.host.errors import TylError
from tyl.host.files import locked
from tyl.host.messages import progress as with_progress_bar
from tyl.host.models.model_choice import Model, Provider, chosen_provider, list_price, missing_program
from tyl.host.models.provider import LimitError, ModelError, SignedOutError
from tyl.host.models.usage import Trigger
from tyl.host.records import NamedTuple
from tyl.remember.saving import Saved
from tyl.sessions import activity
from tyl.sessions.activity import requested
from tyl.sessions.catch_up import catch_up
from tyl.sessions.crystallizing.learning import Work, crystallize_session
from tyl.sessions.crystallizing.memories import Dropped
from tyl.sessions.crystallizing.model_request import Piece, most_tokens, pieces
from tyl.sessions.crystallizing.progress import Progress, log_size, read_progress, settle, unsettle, write_progress
from tyl.sessions.crystallizing.readiness import agent_of, model_for, why_waiting
from tyl.sessions.vendor import carry_vendor
from tyl.vault.events import Event, append, read_events
from tyl.vault.session_folders import Session, delete_session, is_known
from tyl.vault.vault import OFF, Caller, Vault, find_vault
from tyl.vault.visits import carry_visits, session_destination

FIRST_RETRY_SECONDS = 300  # and four times as long after each further failure
_LOCK_WAIT_SECONDS = 1800
_ANSWER_TOKENS = 2000  # a guess, with thinking


class SessionOutcome(StrEnum):
    CRYSTALLIZED = "crystallized"
    SKIPPED = "skipped"
    WAITING = "waiting"
    FAILED = "failed"


class Crystallized(NamedTuple):
    session: str
    client: str
    outcome: SessionOutcome
    reason: str = ""
    saved: tuple[Saved, ...] = ()
    dropped: tuple[Dropped, ...] = ()


class Estimate(NamedTuple):
    calls: int
    tokens: int
    dollars: float | None  # at list prices; None where tyl does not know them


def crystallize(vault: Vault, sessions: Iterable[Session], trigger: Trigger) -> list[Crystallized]:
    """The oldest first, so that a later correction has the last word. One that fails does not stop the rest."""
    results = []
    limits: dict[str, str] = {}  # by client, once its model has reported one
    for session in with_progress_bar(sorted(sessions, key=lambda session: session.last_activity), "Crystallizing"):
        with locked(vault.state / local_state.CRYSTALLIZE_LOCK, _LOCK_WAIT_SECONDS):
            if session.client in limits:
                results.append(Crystallized(session.id, session.client, SessionOutcome.WAITING, limits[session.client]))
            elif is_known(vault, session.id):
                results.append(_attempt(agent_of(vault, session), session, trigger, limits))
    return results


def count_calls(vault: Vault, sessions: Iterable[Session]) -> int:
    """How many model calls it would take to crystallize these now, with `Trigger.APPROVED`."""
    return sum(1 for _ in _planned_calls(vault, sessions))


def estimate(vault: Vault, sessions: Iterable[Session]) -> Estimate:
    """As if each call were shown as many notes as fit, which a young vault does not have."""
    calls = [(model, most_tokens(piece)) for model, piece in _planned_calls(vault, sessions)]
    prices = [list_price(model, tokens, _ANSWER_TOKENS) for model, tokens in calls]
    dollars = None if None in prices else sum(filter(None, prices))
    return Estimate(len(calls), sum(tokens + _ANSWER_TOKENS for _, tokens in calls), dollars)


def _planned_calls(vault: Vault, sessions: Iterable[Session]) -> Iterator[tuple[Model, Piece]]:
    for session in sessions:
        caller = agent_of(vault, session)
        if session_destination(caller) or why_waiting(caller, session, Trigger.APPROVED):
            continue
        if model := model_for(vault, session, Trigger.APPROVED):
            unread = read_events(vault, session.id)[read_progress(vault, session.id).events :]
            yield from ((model, piece) for piece in pieces(unread)) if _is_worth_reading(unread, has_model=True) else ()


def set_aside(vault: Vault, session: Session) -> None:
    """Keep a session from the worker until it grows. `crystallize` still reads it when it is named."""
    settle(vault, session.id, log_size(vault, session.id))


def start_over(vault: Vault, session: Session) -> None:
    """Have a session read again from its start, into the same session note."""
    with locked(vault.state / local_state.CRYSTALLIZE_LOCK, _LOCK_WAIT_SECONDS):
        before = read_progress(vault, session.id)
        write_progress(vault, session.id, Progress(note=before.note, written=before.written))
        unsettle(vault, session.id)


def _attempt(caller: Caller, session: Session, trigger: Trigger, limits: dict[str, str]) -> Crystallized:
    results: list[Saved | Dropped] = []
    try:
        outcome, reason = _crystallize(caller, session, trigger, results)
    except Exception as error:
        _back_off(caller.vault, session, error, trigger)  # for any error, or this session would block all later ones
        if not isinstance(error, TylError | OSError):
            raise
        outcome, reason = SessionOutcome.FAILED, failures.explain(error)
        if isinstance(error, LimitError):
            limits[session.client] = reason
        if trigger is Trigger.AUTOMATIC:
            failures.record("crystallize", error)
    saved = {result.path: result for result in reversed(results) if isinstance(result, Saved)}
    dropped = tuple(result for result in results if isinstance(result, Dropped))
    return Crystallized(session.id, session.client, outcome, reason, tuple(reversed(saved.values())), dropped)


def _crystallize(
    caller: Caller, session: Session, trigger: Trigger, results: list[Saved | Dropped]
) -> tuple[SessionOutcome, str]:
    catch_up(vault := caller.vault, session.id)
    size = log_size(vault, session.id)
    if destination := session_destination(caller):
        return SessionOutcome.SKIPPED, _send_away(caller, session, destination)
    events, progress = read_events(vault, session.id), read_progress(vault, session.id)
    is_under_way = progress.paid or progress.error
    model, unread = model_for(vault, session, trigger), events[progress.events :]
    expects_model = bool(model or missing_program(session.client))
    if not unread or not (is_under_way or _is_worth_reading(unread, has_model=expects_model)):
        settle(vault, session.id, size)  # the watermark stays, so that these are read with what follows them
        return SessionOutcome.SKIPPED, "Nothing new in it is worth a note."
    if reason := why_waiting(caller, session, trigger):
        return SessionOutcome.WAITING, reason
    unsettle(vault, session.id)
    work = Work(caller, session, events, model, trigger)
    try:
        results += crystallize_session(work)
    except SignedOutError as error:
        if chosen_provider() is not Provider.AUTO:
            raise
        failures.record("crystallize", error)  # a desktop app may have a sign-in that its command line lacks
        results += crystallize_session(work._replace(model=None))
        reason = str(error)
    settle(vault, session.id, size)
    return SessionOutcome.CRYSTALLIZED, reason


def _is_worth_reading(events: Sequence[Event], *, has_model: bool) -> bool:
    """Three words can be a correction, and only a model can tell."""
    typed = activity.typed(events)
    may_teach = typed if has_model else any(requested(event.text) for event in typed)
    return bool(may_teach) or not activity.is_slight(events)


def _back_off(vault: Vault, session: Session, error: Exception, trigger: Trigger) -> None:
    """A limit is no fault of the session's, and the user's own tries do not use up the automatic ones."""
    before = read_progress(vault, session.id)
    counts = trigger is Trigger.AUTOMATIC and isinstance(error, ModelError) and not isinstance(error, LimitError)
    retry_at = time.time() + FIRST_RETRY_SECONDS * 4**before.failures
    failed = before._replace(failures=before.failures + counts, retry_at=retry_at, error=failures.explain(error))
    write_progress(vault, session.id, failed)


def _send_away(caller: Caller, session: Session, destination: str) -> str:
    if destination == OFF:
        set_aside(caller.vault, session)
        return "Memory is off for a project that it was in, or is kept in another vault."
    other = find_vault(destination)
    # The session may have gone on in the other vault, and a log only grows at its end.
    name = f"{session.id}-earlier" if is_known(other, session.id) else session.id
    moved = Caller(other, caller.project, caller.author._replace(session=name))
    carry_vendor(caller.vault, session, moved)
    carry_visits(caller, moved)
    for event in read_events(caller.vault, session.id)[read_progress(caller.vault, session.id).events :]:
        append(moved, event)
    delete_session(caller.vault, session.id)
    return f"It was moved to {other.root}, where its project now belongs."
