"""Find the vault that listens to a hook, record its event and any edits of notes, and start the work it calls for."""

import os
from contextlib import suppress
from pathlib import Path
lazy from zlib import adler32, crc32

from tyl.clients.known import fired_file
from tyl.host.projects import find_project
from tyl.sessions.payloads import Hook, paths_named
from tyl.vault import session_folders
from tyl.vault.events import SHELL, Event, EventKind, append
from tyl.vault.notes.note import Source
from tyl.vault.session_folders import make_session_folder
from tyl.vault.stand_in import find_reader
from tyl.vault.vault import (
    OFF,
    SETTINGS_FILE,
    Author,
    Caller,
    MemoryOffError,
    NoVaultError,
    Vault,
    find_caller,
    route,
    with_shared_notes,
)
from tyl.vault.visits import at_its_place, hold_back_writes, note_visits
lazy from tyl.remember.agent_edits import record_agent_edit
lazy from tyl.sessions.catch_up import catch_up, follow, unfollow
lazy from tyl.sessions.checkpoints import checkpoint_if_due
lazy from tyl.sessions.vendor import record_vendor
lazy from tyl.vault.agent_commands import read_watch, start_watch, watch_file
lazy from tyl.worker.start import session_ended, session_started, start_if_asked

_ID_LIMIT = 200  # characters
_GIVEN_FOLDERS = (SHELL, "Grep", "Glob")


def author(client: str, hook: Hook) -> Author:
    return Author(Source.AGENT, client, hook.session[:_ID_LIMIT], hook.model[:_ID_LIMIT])


def find_listening_caller(author: Author, hook: Hook, part: int) -> Caller | None:
    """None where there is no vault, the project is off, or another process has this same event."""
    if part > 1 and hook.event.kind is not EventKind.START:
        return None
    try:
        caller = with_shared_notes(_caller(author, hook))._replace(start=hook.start)
    except NoVaultError, MemoryOffError:
        return None
    return caller if not hook.key or _is_first(caller, f"{part} {hook.key}") else None


def missing_vault(author: Author, hook: Hook) -> str:
    """What to say as a session starts, since memory that has stopped must not look empty."""
    if hook.event.kind is EventKind.START and not hook.event.subagent:
        try:
            with suppress(MemoryOffError):
                find_caller(Path(hook.started_in or hook.folder), author)
        except NoVaultError as error:
            return f"tyl · Memory has stopped. {error}"
    return ""


def record(caller: Caller, hook: Hook) -> None:
    event = hook.event
    if caller.vault.is_stand_in or (event.kind is EventKind.START and (event.subagent or event.text == "compact")):
        return
    root = f"{caller.project.root}{os.sep}" if caller.project else ""
    files = tuple(file.removeprefix(root).replace(os.sep, "/") for file in event.files)
    try:
        if hook.transcript and event.kind not in (EventKind.TOOL, EventKind.FAILURE) and not event.subagent:
            _read_transcript(caller, hook)
    finally:
        for each in (event._replace(files=files), *hook.replies):
            append(caller, each)
    if event.kind in (EventKind.START, EventKind.END) and event.text in session_folders.SWITCHES:
        switch = session_folders.enter if event.kind is EventKind.START else session_folders.leave
        switch(caller.vault, hook.window, caller.author.session)
    if (event.kind is EventKind.PROMPT or hook.provider) and not event.subagent:
        record_vendor(caller, hook.provider)
    if event.kind in (EventKind.START, EventKind.PROMPT):
        fired = fired_file(caller.author.client)
        with suppress(OSError):  # only `doctor` reads it
            fired.parent.mkdir(parents=True, exist_ok=True)
            fired.touch()


def record_vault_edits(author: Author, hook: Hook) -> str:
    """From any project, also one that is off, or the edit would pass for the user's. Returns what to tell the agent."""
    told = []
    for file in map(Path, hook.event.files if hook.event.changed else ()):
        if file.suffix.lower() == ".md" and (root := next(filter(_is_vault, file.parents), None)):
            if hook.call:  # not every client tells what the file held, and git lacks what the user has just typed
                start_watch(Vault(root), author.session, str(file))
                continue
            caller = hold_back_writes(Caller(Vault(root), find_project(hook.folder), author))
            watched = watch_file(caller.vault, author.session, str(file))
            texts = watch.texts if (watch := read_watch(watched)) else {}
            told.append(record_agent_edit(caller, file, hook.original or texts.get(file.relative_to(root).as_posix())))
            watched.unlink(missing_ok=True)
            start_if_asked(Vault(root))
    return "\n".join(filter(None, told))


def follow_up(caller: Caller, event: Event) -> None:
    if event.kind is EventKind.START and not event.subagent and event.text != "compact":
        session_started(caller)
    elif caller.vault.is_stand_in:
        return
    elif event.kind is EventKind.END:
        session_ended(caller)
    elif event.kind in (EventKind.STOP, EventKind.COMPACTION) and not event.subagent:
        checkpoint_if_due(caller, compacting=event.kind is EventKind.COMPACTION)


def _read_transcript(caller: Caller, hook: Hook) -> None:
    vault, session = caller.vault, caller.author.session
    if hook.event.kind is EventKind.START:
        catch_up(vault, session)  # it may have been killed, and be resumed now
        unfollow(vault, session)
        follow(vault, session, hook.transcript, is_new=hook.event.text in ("startup", "clear"))
    else:
        follow(vault, session, hook.transcript)
        catch_up(vault, session)


def _caller(author: Author, hook: Hook) -> Caller:
    """In the checkout that the session is working in. Nothing is taken from a call that touches one that is off."""
    start = find_reader(Path(hook.started_in or hook.folder), author)
    event = hook.event
    named = paths_named(event.text, hook.folder, os.path.isdir) if event.tool in _GIVEN_FOLDERS else ()
    touched = note_visits(start, hook.folder, event.files, changed=event.changed, named=named)
    try:
        if any(route(project) == OFF for project in touched):
            raise MemoryOffError
        caller = at_its_place(start)
    except MemoryOffError:
        unfollow(start.vault, author.session)  # or what is said there would be captured later
        raise
    is_in_checkout = caller.project and caller.project.in_git
    return caller if is_in_checkout or not hook.started_in else find_reader(hook.folder, author)


def _is_vault(folder: Path) -> bool:
    """A clone that tyl has never been run in has no state, and is someone else's."""
    return os.path.isfile(folder / SETTINGS_FILE) and Vault(folder).state.is_dir()


def _is_first(caller: Caller, key: str) -> bool:
    data = key.encode(errors="replace")
    claims = make_session_folder(caller.vault, caller.author.session) / "delivered"
    claims.mkdir(exist_ok=True)
    try:
        (claims / f"{crc32(data):08x}{adler32(data):08x}").touch(0o600, exist_ok=False)
    except FileExistsError:
        return False
    return True
