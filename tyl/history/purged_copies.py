"""Take what was purged out of `.git/tyl/`, as `local_state` says of each entry."""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress

from tyl.history.purged_lines import scrubbed
from tyl.host import git, local_state
from tyl.host.files import delete_tree, locked, write_atomic
from tyl.vault.purge_marks import Of, mark
from tyl.vault.session_folders import HELD_FILE, LOG_FILE, delete_session, events_folder, search_folder
from tyl.vault.vault import Vault


def clear_local_state(
    vault: Vault, marks: frozenset[str], sessions: Iterable[str], texts: Collection[str] = ()
) -> None:
    """`texts` are the notes' names and lines, which only the clone that purged them knows."""
    _sift_events(vault, marks, sessions)
    for file in (vault.state / local_state.UNSAVED).glob("*"):
        if mark(file.stem, Of.NOTE) in marks or holds_any(file.read_bytes(), texts):
            file.unlink()
    for file in (vault.state / local_state.HELD_LINES).glob("[!.]*"):
        project, *_ = json.loads((data := file.read_bytes()).partition(b"\n")[0])
        if mark(project, Of.PROJECT) in marks:
            file.unlink()
        elif (kept := scrubbed(data, marks)) != data:
            write_atomic(file, kept, mode=0o600)
    with suppress(FileNotFoundError):
        if holds_any((last_sync := vault.state / local_state.LAST_SYNC).read_bytes(), texts):
            last_sync.unlink()
    with locked(vault.state / local_state.INDEX_LOCK):
        for entry in local_state.deleted_on_purge(vault.state):
            delete_tree(entry)


def holds_any(data: bytes, texts: Iterable[str]) -> bool:
    """As they are, or inside JSON."""
    content = git.decode(data)
    spellings = ((text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]) for text in texts)
    return any(spelling in content for each in spellings for spelling in each)


def _sift_events(vault: Vault, marks: frozenset[str], sessions: Iterable[str]) -> None:
    for session in sessions:
        delete_session(vault, session)
    delete_tree(search_folder(vault))
    for file in events_folder(vault).glob(f"sessions/*/{HELD_FILE}"):
        file.unlink(missing_ok=True)
    # The lists of what other sessions were shown hold the notes' paths.
    for file in events_folder(vault).glob("sessions/*/*.jsonl"):
        if file.name != LOG_FILE and (kept := scrubbed(data := file.read_bytes(), marks)) != data:
            write_atomic(file, kept, durable=False, mode=0o600)
