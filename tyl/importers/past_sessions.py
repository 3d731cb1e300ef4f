"""Capture the sessions that the hooks did not see, and leave them uncrystallized until the user agrees."""

import os
from datetime import datetime
from functools import partial
from heapq import merge
from pathlib import Path

from tyl.host import local_state
from tyl.host.client_folders import claude_folder, codex_folder
from tyl.host.errors import TylError
from tyl.host.files import locked
from tyl.host.messages import progress
from tyl.host.parallel import in_parallel
from tyl.host.projects import Project
from tyl.host.records import NamedTuple
from tyl.importers.source import Skipped, origin
from tyl.importers.source_projects import UNKNOWN, Projects, is_unknown
from tyl.sessions.crystallizing.batch import set_aside
from tyl.sessions.crystallizing.progress import Progress, read_progress, write_progress
from tyl.sessions.transcripts.transcript_files import Transcript, read_transcript, subagent_files
from tyl.vault.events import Event, EventKind, append_lines, log_lines, read_events
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Scope
from tyl.vault.notes.note import Source
from tyl.vault.session_folders import (
    LOG_FILE,
    Session,
    delete_session,
    find_session,
    is_known,
    list_sessions,
    make_session_folder,
    session_folder,
    update_session,
)
from tyl.vault.vault import Author, Caller, Vault

_BEGUN, _IMPORTED = "importing", "imported"
_ID_LENGTH = 36  # of the UUID that ends a transcript's name
_MANY_BYTES = 20_000_000


class Captured(NamedTuple):
    sessions: list[str]
    skipped: list[Skipped]
    unchanged: int


class _PastSession(NamedTuple):
    transcript: Transcript  # without its events
    times: tuple[float, float, float]  # of its start, its last prompt and its end
    log: bytes  # empty in a dry run


def capture_transcripts(projects: Projects, path: Path | None, since: str, *, dry_run: bool) -> Captured:
    vault, oldest = projects.caller.vault, datetime.fromisoformat(since).timestamp()
    if not (files := _files(path)):
        raise TylError(
            f"{path or 'This machine'} has no transcript of Claude Code or Codex; give a PATH that has some."
        )
    # Another machine may have crystallized a session, and this one prunes its events in the end.
    noted = read_index(vault, lambda index: {note.text("session") for note in index.notes(Scope(types=("session",)))})
    sessions, skipped, unchanged = list[str](), list[Skipped](), 0
    with locked(vault.state / local_state.IMPORT_LOCK):
        files = [file for file in files if file.stat().st_mtime >= oldest]
        is_large = sum(file.stat().st_size for file in files) > _MANY_BYTES
        readers = Projects(projects.caller._replace(vault=Vault(vault.root)))
        read = in_parallel(partial(_read, readers, noted, dry_run), files, is_large=is_large)
        for file, past in zip(progress(files, "Reading transcripts"), read, strict=True):
            if isinstance(past, Skipped):
                skipped.append(past)
            elif not past or (found := past.transcript).session in sessions or _is_captured(vault, found.session):
                unchanged += 1
            elif reason := projects.refusal(project := projects.at(found.folder)):
                skipped.append(Skipped(origin(file), reason))
            elif past.times[-1] >= oldest:
                sessions.append(found.session)
                if not dry_run:
                    _capture(vault, project, past)
    if path and path.is_file() and skipped:
        raise TylError(f"{path} was not imported: {skipped[0].reason}.")
    return Captured(sessions, skipped, unchanged)


def count_unseen(vault: Vault, since: str) -> int:
    """By their files' names and dates alone. 0 once the user has imported some, and so knows the way."""
    oldest = datetime.fromisoformat(since).timestamp()
    if any((session_folder(vault, session.id) / _IMPORTED).exists() for session in list_sessions(vault)):
        return 0
    return sum(file.stat().st_mtime >= oldest and not is_known(vault, file.stem[-_ID_LENGTH:]) for file in _files(None))


def uncrystallized(vault: Vault, since: str) -> list[Session]:
    """The imported sessions, of this run or an earlier one, that no model has read to their end."""
    oldest = datetime.fromisoformat(since).timestamp()
    return [
        session
        for session in list_sessions(vault)
        if session.last_activity >= oldest
        and (session_folder(vault, session.id) / _IMPORTED).exists()
        and (not (done := read_progress(vault, session.id).events) or done < len(read_events(vault, session.id)))
    ]


def _files(path: Path | None) -> list[Path]:
    if path and path.is_file():
        return [path]
    folders = [path] if path else [claude_folder() / "projects", codex_folder() / "sessions"]
    return sorted(file for folder in folders for file in folder.rglob("*.jsonl") if not _is_subagents(file))


def _is_subagents(file: Path) -> bool:
    return "subagents" in file.parts[-4:] or file.name.startswith("agent-")


def _read(projects: Projects, noted: set[str], dry_run: bool, file: Path) -> _PastSession | Skipped | None:
    """None for a session that is here already."""
    vault, found = projects.caller.vault, read_transcript(file)
    if not found.session or not found.events or not found.events[-1].time:
        return Skipped(origin(file), "it holds no session of yours with Claude Code or Codex")
    if not any(event.kind is EventKind.PROMPT for event in found.events):
        return Skipped(origin(file), "it holds no prompt of yours")
    if found.session in noted or _is_captured(vault, found.session):
        return None
    replies = (event for each in subagent_files(file) for event in read_transcript(each).events)
    events = list(merge(found.events, sorted(replies, key=_time), key=_time))
    events.append(Event(EventKind.END, time=events[-1].time))
    project = projects.at(found.folder)
    root = f"{project.root}{os.sep}" if project and project != UNKNOWN else ""
    log = b"" if dry_run else log_lines(vault, (_relative(event, root) if event.files else event for event in events))
    prompted = next(event.time for event in reversed(events) if event.kind is EventKind.PROMPT)
    return _PastSession(found._replace(events=[]), (events[0].time, prompted, events[-1].time), log)


def _relative(event: Event, root: str) -> Event:
    return event._replace(files=tuple(file.removeprefix(root).replace(os.sep, "/") for file in event.files))


def _time(event: Event) -> float:
    return event.time


def _is_captured(vault: Vault, session: str) -> bool:
    return is_known(vault, session) and not (session_folder(vault, session) / _BEGUN).exists()


def _capture(vault: Vault, project: Project | None, past: _PastSession) -> None:
    found, (started, prompted, ended), lines = past
    if project and not is_unknown(project) and project.branch != found.branch:
        project = project._replace(in_git=False)  # or it would be filed under today's branch
    caller = Caller(vault, project, Author(Source.AGENT, found.client, found.session))
    if is_known(vault, found.session):  # an import was interrupted
        delete_session(vault, found.session)
    begun = make_session_folder(vault, found.session) / _BEGUN
    begun.touch()
    write_progress(vault, found.session, Progress(retry_at=float("inf")))  # keeps the worker off
    append_lines(log := begun.with_name(LOG_FILE), lines)
    os.utime(log, (ended, ended))  # the file's time is the session's last activity
    for time in (started, prompted):
        update_session(caller, time or ended, ended=False)
    update_session(caller, ended, ended=True)
    set_aside(vault, find_session(vault, found.session))
    write_progress(vault, found.session, Progress())
    begun.rename(begun.with_name(_IMPORTED))
