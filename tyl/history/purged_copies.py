"""Take what was purged out of `.git/tyl/`, as `local_state` says of each entry."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from tyl.history.purged_lines import scrubbed
from tyl.host import local_state
from tyl.host.files import delete_tree, locked, write_atomic
from tyl.vault.session_folders import LOG_FILE, delete_session, events_folder
from tyl.vault.vault import Vault


def clear_local_state(vault: Vault, marks: frozenset[str], sessions: Iterable[str], notes: Iterable[str] = ()) -> None:
    """`notes` are paths, which only the clone that purged them knows."""
    _sift_events(vault, marks, sessions)
    for path in notes:
        (vault.state / local_state.UNSAVED / PurePosixPath(path).name).unlink(missing_ok=True)
    with locked(vault.state / local_state.INDEX_LOCK):
        for entry in local_state.deleted_on_purge(vault.state):
            delete_tree(entry)


def _sift_events(vault: Vault, marks: frozenset[str], sessions: Iterable[str]) -> None:
    for session in sessions:
        delete_session(vault, session)
    # The lists of what other sessions were shown hold the notes' paths.
    for file in events_folder(vault).glob("sessions/*/*.jsonl"):
        if file.name != LOG_FILE and (kept := scrubbed(data := file.read_bytes(), marks)) != data:
            write_atomic(file, kept, durable=False, mode=0o600)
