"""What a session was given and what was saved from it."""

from collections.abc import Iterator
from datetime import datetime

from tyl.guards.catches import CaughtBy, caught_by
from tyl.host.messages import command_line
from tyl.host.models.usage import Trigger
from tyl.host.records import NamedTuple
from tyl.review.waiting import open_proposals
from tyl.sessions import activity
from tyl.sessions.crystallizing.progress import read_progress, settled_at
from tyl.sessions.crystallizing.readiness import agent_of, why_waiting
from tyl.vault.events import read_events
from tyl.vault.git_log import PastCommit, list_commits
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, visible_to
from tyl.vault.notes.note import Note
from tyl.vault.session_folders import Session, list_sessions, session_folder
from tyl.vault.shown import read_shown
from tyl.vault.vault import Caller, Vault

_SHORT_COMMIT = 10


class Given(NamedTuple):
    name: str
    path: str
    title: str
    occasion: str
    undo: str


class Kept(NamedTuple):
    name: str  # empty for a change to a log, such as a repeat or a preference
    path: str
    title: str
    type: str
    source: str
    action: str
    commit: str
    undo: str


class Account(NamedTuple):
    session: str
    client: str
    project: str | None
    date: str  # of its last activity
    pending: str  # why it has not been crystallized; empty once it has
    tokens: int  # an estimate of all that was injected
    given: list[Given]
    saved: list[Kept]
    caught: list[CaughtBy]


def last_session(caller: Caller) -> Session | None:
    """In the caller's project, or anywhere outside one. One that has only just started is passed over."""
    here = [found for found in list_sessions(caller.vault) if not caller.project or found.project in caller.project_ids]
    earlier = (found for found in here if found.id != caller.author.session)
    used = (found for found in earlier if activity.requests(read_events(caller.vault, found.id)))
    return next(used, here[0] if here else None)


def account_of(caller: Caller, session: Session) -> Account:
    """Only notes that still exist and that the caller may see."""
    vault, scope = caller.vault, visible_to(caller)
    shown = read_shown(vault, session.id)
    occasions = {path: each.occasion for each in reversed(shown) for path in reversed(each.notes)}
    undone = {commit for undo in list_commits(vault, action="undo") for commit in undo.undoes}
    commits = [past for past in list_commits(vault, session=session.id) if past.commit not in undone]

    def look_up(index: Index) -> tuple[list[Given], list[Kept]]:
        notes = (note for note in map(index.note, reversed(occasions)) if note and index.admits(scope, note))
        given = [Given(n.name, n.path, n.title, occasions[n.path], _way_out(n)) for n in notes]
        return given, [kept for past in reversed(commits) for kept in _kept(caller, index, past)]

    given, saved = read_index(vault, look_up)
    saved += [
        Kept(each.notes[0], "", each.summary, "", "agent", "proposed", each.commit, f"tyl review reject {each.id}")
        for each in open_proposals(vault)
        if each.session == session.id
    ]
    date = datetime.fromtimestamp(session.last_activity).astimezone().isoformat(timespec="seconds")
    tokens, caught = sum(each.tokens for each in shown), caught_by(caller, session.id)
    return Account(
        session.id,
        session.client,
        session.project or None,
        date,
        _pending(vault, session),
        tokens,
        given,
        saved,
        caught,
    )


def _way_out(note: Note) -> str:
    return command_line("tyl", "edit" if note.type == "identity" else "forget", note.name)


def _kept(caller: Caller, index: Index, past: PastCommit) -> Iterator[Kept]:
    """One line for a commit, since that is what can be undone. A new note stands for the one that it supersedes."""
    undo = f"tyl undo {past.commit[:_SHORT_COMMIT]}"
    files = sorted((file for file in past.files if caller.vault.is_note(file.path)), key=lambda file: file.kind)
    if note := index.note(files[0].path) if files else None:
        if index.admits(visible_to(caller), note):
            yield Kept(note.name, note.path, note.title, note.type, past.source, past.action, past.commit, undo)
    elif (not files or files[0].kind == "deleted") and (caller.is_person or not caller.vault.people_locked):
        yield Kept(
            "", "", past.subject.partition(": ")[2] or past.subject, "", past.source, past.action, past.commit, undo
        )


def _pending(vault: Vault, session: Session) -> str:
    if settled_at(session_folder(vault, session.id)) is not None:
        return ""
    waiting = why_waiting(agent_of(vault, session), session, Trigger.AUTOMATIC)
    soon = "It is next in line." if session.ended else "It has not ended."
    return waiting or read_progress(vault, session.id).error or f"{soon} `tyl crystallize` reads it now."
