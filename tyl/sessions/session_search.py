"""Search captured sessions, with the engine that searches notes. Its index is brought up to date by each search."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from tyl.host import clock
from tyl.host.files import locked, write_atomic
from tyl.host.messages import progress
from tyl.host.parallel import in_parallel
from tyl.host.records import NamedTuple
from tyl.search.documents import Document, Filter, Match
from tyl.search.engine import Engine
from tyl.search.keyword_index import cut_into_terms
from tyl.search.rebuilding import rebuilding_if_damaged
from tyl.search.search_model import current_model
from tyl.vault.events import Event, EventKind, read_events
from tyl.vault.session_folders import LOG_FILE, Session, list_sessions, search_folder, session_folder
from tyl.vault.vault import Vault

_PASSAGE_LENGTH = 4000  # characters; a turn that is longer goes on in another passage
_PASSAGES_PER_HIT = 10  # asked for, since the best ones are often all from one session
_MANY_BYTES = 4_000_000
_SAID = (EventKind.PROMPT, EventKind.TOOL, EventKind.FAILURE, EventKind.STOP, EventKind.CHECKPOINT)


class SessionHit(NamedTuple):
    session: Session
    event: int  # the position at which the best passage starts
    snippet: str
    confident: bool


class _Indexed(NamedTuple):
    size: int  # of the log
    last_passage: int  # its first event; only from there on can the passages change


def search_sessions(
    vault: Vault, query: str, *, among: Sequence[Session] | None = None, since: str = "", limit: int = 10
) -> list[SessionHit]:
    """The sessions that best match, each with its best passage."""
    sessions = {session.id: session for session in list_sessions(vault)}
    wanted = list(sessions.values()) if among is None else among
    if not wanted:
        return []
    where = Filter(all_of=(tuple(session.id for session in wanted),), since=since)
    matches = _with_index(vault, sessions, lambda engine: engine.search(query, where, limit * _PASSAGES_PER_HIT))
    hits: dict[str, SessionHit] = {}
    for match in matches:
        position, _, session = match.key.partition(" ")
        if session in sessions:
            hits.setdefault(session, SessionHit(sessions[session], int(position), match.snippet, match.confident))
    return list(hits.values())[:limit]


def index_sessions(vault: Vault) -> None:
    """After an import, so that the first search does not wait for it."""
    _with_index(vault, {session.id: session for session in list_sessions(vault)}, lambda engine: [])


def _with_index(vault: Vault, sessions: dict[str, Session], use: Callable[[Engine], list[Match]]) -> list[Match]:
    folder = search_folder(vault)

    def attempt() -> list[Match]:
        engine = Engine(folder, current_model())
        _update(vault, engine, folder / "sessions.json", sessions)
        return use(engine)

    with locked(folder.with_suffix(".lock")):
        return rebuilding_if_damaged(folder, attempt)


def _update(vault: Vault, engine: Engine, manifest: Path, sessions: dict[str, Session]) -> None:
    try:
        indexed = {name: _Indexed(*fields) for name, fields in json.loads(manifest.read_bytes()).items()}
    except FileNotFoundError, ValueError:
        indexed = {}
    sizes = {name: (session_folder(vault, name) / LOG_FILE).stat().st_size for name in sessions}
    grown = [name for name in sessions if name not in indexed or indexed[name].size != sizes[name]]

    def documents() -> Iterator[Document]:
        starts = [(sessions[name], indexed[name].last_passage if name in indexed else 0) for name in grown]
        is_large = sum(sizes[name] - (indexed[name].size if name in indexed else 0) for name in grown) > _MANY_BYTES
        read = in_parallel(partial(_documents, Vault(vault.root)), starts, is_large=is_large)
        for name, (found, last) in zip(progress(grown, "Indexing sessions"), read, strict=True):
            yield from found
            indexed[name] = _Indexed(sizes[name], last)

    if grown:
        engine.update(documents())
        write_atomic(manifest, json.dumps(indexed), durable=False)


def _documents(vault: Vault, start: tuple[Session, int]) -> tuple[list[Document], int]:
    """A session's passages from an event on, and the event at which the last one starts."""
    session, first = start
    passages = dict(_passages(read_events(vault, session.id), first))
    return [_document(session, *passage) for passage in passages.items()], max(passages, default=first)


def _passages(events: list[Event], start: int) -> Iterator[tuple[int, list[Event]]]:
    passage: list[Event] = []
    length = 0
    for position, event in enumerate(events[start:], start):
        if event.kind not in _SAID:
            continue
        if passage and (event.kind is EventKind.PROMPT or length > _PASSAGE_LENGTH):
            yield start, passage
            start, passage, length = position, [], 0
        passage.append(event)
        length += len(event.text) + len(event.output) + sum(map(len, event.files))
    if passage:
        yield start, passage


def _document(session: Session, position: int, events: list[Event]) -> Document:
    text = "\n".join(part for event in events for part in (event.text, *event.files, event.output) if part)
    document = Document(f"{position} {session.id}", "", text, clock.day_of(events[0].time), facets=(session.id,))
    return document._replace(cut=cut_into_terms(document))
