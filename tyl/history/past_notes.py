"""Recall from the notes as they were at the end of an earlier day."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
lazy import shutil
lazy import tempfile

from tyl.history.versions import may_see, parse_day, sees_all
from tyl.host import git
from tyl.host.files import locked
from tyl.host.messages import progress
from tyl.host.records import NamedTuple
from tyl.recall.answers import Filters, Recalled, recall_from
from tyl.vault.git_log import FileChange, changes_between, later_paths, walk
from tyl.vault.index.file_states import IndexState, is_indexed, load_state
from tyl.vault.index.freshness import index_lock, read_index
from tyl.vault.index.queries import Index, Scope
from tyl.vault.purge_marks import all_marks, is_marked, standing_purges
from tyl.vault.vault import Caller, Vault
lazy from tyl.vault.index.updating import File, create_index, creation_dates, replace_files
lazy from tyl.vault.notes.reader import read_note

Blobs = dict[str, str]  # by path, a name for `git.read_blobs`; empty where there was no file


class Past(NamedTuple):
    day: str
    base: str  # the last commit by then, or the empty tree
    since: str  # the range of the commits that it lacks
    unsynced: Blobs  # what other machines had committed by then


def recall_as_of(
    day: str, caller: Caller, query: str, limit: int = 5, filters: Filters | None = None, *, explain: bool = False
) -> Recalled:
    """Today's code says nothing of then, so drift is left out, and so are the project's shared notes."""
    caller = caller._replace(vault=Vault(caller.vault.root))
    past = known_on(caller.vault, parse_day(day))

    def ask(live: Index) -> Recalled:
        with past_index(caller, live, past) as index:
            return recall_from(index, caller, query, limit, filters, explain=explain, drift=False)

    return read_index(caller.vault, ask)


def known_on(vault: Vault, day: str) -> Past:
    by_then, unsynced = f"--before={day} 23:59:59", Blobs()
    base = git.run(vault.root, "rev-list", "-1", by_then, "HEAD", "--").strip()
    since = f"{base}..HEAD" if base else "HEAD"
    for past in reversed(list(walk(vault, by_then, start=since))):
        unsynced |= {file.old_path: "" for file in past.files} | {file.path: _blob(file) for file in past.files}
    return Past(day, base or git.run(vault.root, "mktree").strip(), since, unsynced)


@contextmanager
def past_index(caller: Caller, live: Index, past: Past) -> Iterator[Index]:
    """`live` itself if no note differs."""
    vault, state = caller.vault, load_state(live)
    if not (differing := _differing(vault, past, state)):
        yield live
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "index")
        # A replaced note still counts in the search's statistics, so most must be the right ones.
        if 2 * len(differing) < live.count(Scope(private=True)):
            with locked(index_lock(live.folder.parent)):
                index = Index(vault, shutil.copytree(live.folder, folder), live.model)
            old = new = differing if (copied := load_state(index)) == state else _differing(vault, past, copied)
        else:
            index, old, new = create_index(vault, folder, live.model), {}, _differing(vault, past, None)
        with closing(index):
            with index.db:
                replace_files(index, old, _files(live, past, _allowed(caller, past, new)))
            yield index


def _differing(vault: Vault, past: Past, state: IndexState | None) -> Blobs:
    """What the notes were then, where an index in this state may hold something else."""
    blobs = {path: f"{past.base}:{path}" for path in (state.watched if state else ())}
    blobs |= {file.path: _blob(file) for file in changes_between(vault, state.head if state else None, past.base)}
    return {path: blob for path, blob in (blobs | past.unsynced).items() if vault.is_note(path) and is_indexed(path)}


def _blob(file: FileChange) -> str:
    return file.after if file.mode.startswith("100") else ""


def _allowed(caller: Caller, past: Past, blobs: Blobs) -> Blobs:
    """Less what has since been purged, or hidden from this caller."""
    later = (each for each in standing_purges(caller.vault, past.since) if each.moment.date().isoformat() > past.day)
    purged = all_marks(later)
    moved = {} if sees_all(caller) else later_paths(walk(caller.vault, start=past.since))
    return {
        path: blob
        for path, blob in blobs.items()
        if blob
        and not (purged and is_marked(purged, path, blob))
        and may_see(caller, FileChange("added", path, path, "", blob), moved.get(path, ""))
    }


def _files(live: Index, past: Past, blobs: Blobs) -> Iterator[File]:
    found = zip(blobs, git.read_blobs(live.vault.root, blobs.values()), strict=True)
    first_commits = cache(lambda: creation_dates(live.vault, "HEAD"))
    for path, text in progress([(path, text) for path, text in found if text is not None], "Indexing"):
        note = read_note(path, text)
        if not note.created:
            created = today.created if (today := live.note(path)) else first_commits().get(path, past.day)
            note = note._replace(created=min(past.day, created))
        yield File(path, note)
