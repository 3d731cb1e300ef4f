"""Which sessions are due to be crystallized. Session start asks this, so the work itself is imported only to do it."""

import time
from collections.abc import Iterator
from pathlib import Path

from tyl.sessions.crystallizing.progress import read_progress, session_folders, settled_at
from tyl.vault.session_folders import Session, delete_session, read_session_in
from tyl.vault.vault import Vault
lazy from tyl.host.models.usage import Trigger
lazy from tyl.sessions.crystallizing.batch import crystallize
lazy from tyl.sessions.crystallizing.readiness import agent_of, why_waiting
lazy from tyl.vault.new_owners import check_hold

IDLE_SECONDS = 30 * 60  # after which a session that never ended is taken to have been killed
KEPT_SECONDS = 90 * 86400


def has_pending(vault: Vault) -> bool:
    return any(_due(vault)) or any(_expired(vault))


def crystallize_pending(vault: Vault) -> None:
    """The worker's job."""
    if due := list(_due(vault)):
        crystallize(vault, due, Trigger.AUTOMATIC)
    for session in list(_expired(vault)):
        delete_session(vault, session.id)


def unsettled(vault: Vault) -> list[Session]:
    """Those with events that have not been looked at: running, waiting or due."""
    folders = (folder for folder in session_folders(vault) if settled_at(folder) is None)
    return list(filter(None, map(read_session_in, map(Path, folders))))


def _due(vault: Vault) -> Iterator[Session]:
    now = time.time()
    held = set()  # projects, whose sessions may have piled up
    for session in unsettled(vault):
        is_over = session.ended or now - session.last_activity >= IDLE_SECONDS
        if not is_over or session.project in held or read_progress(vault, session.id).retry_at > now:
            continue
        project = (caller := agent_of(vault, session)).project
        if project and project.in_git and project.id == session.project and check_hold(vault, project):
            held.add(session.project)
        elif not why_waiting(caller, session, Trigger.AUTOMATIC):
            yield session


def _expired(vault: Vault) -> Iterator[Session]:
    oldest = time.time() - KEPT_SECONDS
    for folder in session_folders(vault):
        if (settled_at(folder) or oldest) < oldest and (session := read_session_in(Path(folder))):
            yield session
