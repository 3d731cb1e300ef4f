"""Create an index, and bring it up to date by reading only the files that changed."""

import errno
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import date
from functools import cache, partial
from itertools import batched, chain
from pathlib import Path

from tyl.host import git
from tyl.host.files import CLOCK_TICK_NS, BusyError, is_plain
from tyl.host.messages import progress
from tyl.host.parallel import in_parallel
from tyl.host.records import NamedTuple
from tyl.search.documents import Document
from tyl.search.keyword_index import cut_into_terms
from tyl.search.search_model import SearchModel
from tyl.vault.index.file_states import (
    ABSENT,
    UNSETTLED,
    IndexState,
    is_indexed,
    signature,
    store_state,
    uncommitted,
    walk,
)
from tyl.vault.index.queries import Index, anchor_keys, facets, pack
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.links import link_key
from tyl.vault.notes.names import lasting_name
from tyl.vault.notes.note import PEOPLE_TYPES, TRIGGER_KEYS, Note, Status
from tyl.vault.notes.reader import read_note_file
from tyl.vault.notes.words import gist
from tyl.vault.purged_notes import purged_notes
from tyl.vault.team import Committer, committers, crediting, other_people
from tyl.vault.vault import Vault
from tyl.vault.working_tree import WorkingTree
lazy from tyl.vault import git_log

_SUBMODULE = "160000"
# In bytes to read, of which opening a note and reading its header are worth a thousand.
_NOTE_COST, _TASK_COST, _LARGE_COST = 1000, 300_000, 4_000_000
_ROWS_AT_ONCE = 100
_CACHE_KILOBYTES = 64_000

_DISK_FAILURES = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR_WRITE: errno.ENOSPC,  # a quota, or a limit on a file's size
    sqlite3.SQLITE_READONLY: errno.EROFS,
    sqlite3.SQLITE_READONLY_DIRECTORY: errno.EROFS,
}


class File(NamedTuple):
    path: str
    note: Note | None  # None for an attachment
    signature: str = ""
    modified: int = 0
    document: Document | None = None  # if another process has made it already


def update(index: Index, old: IndexState | None, tree: WorkingTree, stamp: str, asked_ns: int, most: int | None) -> int:
    """`tree` and `stamp` are from the moment `asked_ns`. Returns how many files were read or dropped."""
    vault = index.vault
    loose = set(uncommitted(vault, tree))
    purged = purged_notes(vault)
    purges = sorted(purged.by_purge)
    comparable = old if old and list(old.purges) == purges else None
    everyone, others, others_committed = _people(vault, old, tree.head)
    # Someone turns out to be the user, or no longer to be.
    known = {address for _, address, _ in old.committers} if old else set()
    recredited = bool(old) and not known.isdisjoint(set(others) ^ set(old.others if old else ()))
    asked = _suspects(index, None if recredited else comparable, tree) | loose | set(old.watched if old else ())
    suspects = {path: signature(vault, path) for path in asked}
    returned = {path for path, now in suspects.items() if now != ABSENT and purged.include(vault, path)}
    unsettled = {path for path, seen in old.watched.items() if seen == UNSETTLED} if old else set()
    changed = sorted(
        path
        for path, now in suspects.items()
        if not old
        or recredited
        or others_committed
        or path in unsettled
        or path in returned
        or now != _stored(index, path)
    )
    if most is not None and len(changed) > most:
        raise BusyError("The index is being brought up to date; try again in a moment.")
    if old and changed:
        with (
            disk_failures(index),
            index.db,
        ):  # so that a crash between the engine's commit and the catalog's is repaired
            store_state(index, old._replace(watched={**old.watched, **dict.fromkeys(changed, UNSETTLED)}))
    # A file that changed after git looked at it may differ from HEAD without being in git's list.
    recent = {path for path in changed if _last_touched(suspects[path]) > asked_ns - CLOCK_TICK_NS}
    with disk_failures(index), index.db:
        if changed or not old:
            present = {path: suspects[path] for path in changed if suspects[path] != ABSENT and path not in returned}
            credited = crediting(vault, tree.head, others if tree.head else (), len(present))
            dated = _dated(index, present) if old and old.head == tree.head else {}
            files = (
                file._replace(note=credited(file.note, file.path not in loose)) if file.note else file
                for file in _read(vault, present, tree.head, dated)
            )
            replace_files(index, changed if old else (), files)
        watched = {path: suspects[path] for path in loose | recent}
        store_state(index, IndexState(tree.head, watched, stamp, tree.damage, purges, everyone, others))
    return len(changed)


def _people(vault: Vault, old: IndexState | None, head: str) -> tuple[list[Committer], list[str], bool]:
    """Everyone who has committed, the addresses that are not the user's, and whether those made a new commit."""
    known, others = ([*map(Committer._make, old.committers)], [*old.others]) if old else ([], [])
    if not head or (old and old.head == head):
        return known, others, False
    for revisions in (f"{old.head}..{head}", head) if old and old.head else (head,):
        with suppress(git.GitError):  # history was rewritten, or is damaged
            new = committers(vault, revisions)
            others = other_people(vault, known := list(dict.fromkeys((*known, *new))))
            return known, others, any(each.address in others for each in new)
    return known, others, False


def _last_touched(signature: str) -> int:
    """The later of its two times, since on Windows the second is when the file was made."""
    return max(map(int, signature.split()[:2]), default=0)


def _suspects(index: Index, old: IndexState | None, tree: WorkingTree) -> set[str]:
    if old and old.head == tree.head:
        return set(old.watched)
    if old and old.head and tree.head:
        diff = git.attempt(
            index.vault.root, "diff-tree", "-r", "-z", "--name-only", "--no-renames", old.head, tree.head
        )
        if diff.status == 0:  # else history was rewritten, and the old commit is gone
            return {*filter(is_indexed, git.fields(git.decode(diff.stdout))), *old.watched}
    known = (path for (path,) in index.db.execute("SELECT path FROM files") if is_indexed(path))
    return {*_committed(index.vault, tree.head), *known, *(old.watched if old else ())}


def _committed(vault: Vault, head: str) -> Iterator[str]:
    """As git spells them, like all later changes. On macOS and Windows, the disk may differ in case or accents."""
    for entry in git.fields(git.run(vault.root, "ls-tree", "-r", "-z", head)) if head else ():
        if is_indexed(path := entry.partition("\t")[2]):
            yield from walk(vault, f"{path}/") if entry.startswith(_SUBMODULE) else (path,)


def _stored(index: Index, path: str) -> str:
    row = index.db.execute("SELECT signature FROM files WHERE path = ?", (path,)).fetchone()
    return row[0] if row else ABSENT


def _dated(index: Index, paths: Iterable[str]) -> dict[str, str]:
    """The days that were found for notes without a `created`, so that an edit need not read all history again."""
    notes = (index.note(path) for path in paths)
    return {note.path: note.created for note in notes if note and "created" not in note.properties}


def _read(vault: Vault, signatures: Mapping[str, str], head: str, dated: Mapping[str, str]) -> Iterator[File]:
    @cache
    def first_commits() -> dict[str, str]:
        with suppress(git.GitError):  # old history is damaged
            return creation_dates(vault, head)
        return {}

    is_inside = cache(lambda folder: is_plain(vault.root / folder))
    committed = cache(lambda: set(_committed(vault, head)))
    # A link from the remote could lead anywhere. One in the place of a committed folder was made here.
    paths = [path for path in signatures if is_inside(path.rpartition("/")[0]) or path in committed()]
    costs = {path: _NOTE_COST + int(signatures[path].split()[2]) for path in paths if vault.is_note(path)}
    total, work = sum(costs.values()), partial(_read_notes, str(vault.root))
    tasks = [*batched(costs, 1 + len(costs) * _TASK_COST // (total or 1), strict=False)]
    with closing(in_parallel(work, tasks, is_large=total > _LARGE_COST)) as results:
        read = chain.from_iterable(results)
        for path in progress(paths, "Indexing"):
            modified = int(signatures[path].partition(" ")[0])
            note, document = next(read) if path in costs else (None, None)
            if note and not note.created:
                day = dated[path] if path in dated and path in committed() else first_commits().get(path)
                note = note._replace(created=day or date.fromtimestamp(modified / 1e9).isoformat())
            yield File(path, note and not_ahead(note, modified), signatures[path], modified, document)


def _read_notes(root: str, paths: Iterable[str]) -> list[tuple[Note, Document]]:
    """One step for many notes and then the next, since the processor's caches hold only one step's code and data."""
    notes = [read_note_file(path, f"{root}/{path}") for path in paths]
    return [(note, _document(note)) for note in notes]


def _document(note: Note) -> Document:
    """Without the date and the facets, which depend on the vault's history."""
    # A name that tyl made only repeats the title.
    names = [] if "title" in note.properties or note.title == note.name else [note.name]
    keywords = "\n".join((*note.aliases, *note.tags, *names))
    document = Document(note.path, note.title, without_comments(note.body), keywords=keywords)
    return document._replace(cut=cut_into_terms(document))


def not_ahead(note: Note, modified: int) -> Note:
    """Another machine's clock must not make a note newer than all that the user says after it has arrived."""
    if max(note.created, note.confirmed) <= date.today().isoformat() or note.type == "journal":
        return note
    arrived = min(date.fromtimestamp(modified / 1e9), date.today()).isoformat()
    return note._replace(created=min(note.created, arrived), confirmed=min(note.confirmed, arrived))


def creation_dates(vault: Vault, head: str) -> dict[str, str]:
    """The day on which each note was first committed, through renames."""
    if not head:
        return {}
    dates: dict[str, str] = {}
    # To look for renames among attachments, git would read them all, and a partial clone would have to fetch them.
    notes = (":(icase)*.md",)
    for past in git_log.walk(vault, "--reverse", "--diff-filter=AR", start=head, paths=notes, as_patterns=True):
        for file in past.files:
            dates[file.path] = dates.get(file.old_path, past.date[:10])
    return dates


@contextmanager
def disk_failures(index: Index) -> Iterator[None]:
    """Tell a full or read-only disk from a damaged catalog, which would be deleted."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if number := _DISK_FAILURES.get(error.sqlite_errorcode):
            raise OSError(number, os.strerror(number), str(index.folder)) from error
        raise


def create_index(vault: Vault, folder: Path, model: SearchModel | None) -> Index:
    folder.mkdir(parents=True)
    index = Index(vault, folder, model)
    schema = Path(__file__).with_name("schema.sql").read_text()
    with disk_failures(index):
        index.db.executescript(f"BEGIN; {schema} PRAGMA user_version = {int.from_bytes(os.urandom(3))}; COMMIT;")
    return index


def replace_files(index: Index, old: Iterable[str], new: Iterable[File]) -> None:
    """Remove the `old` paths, then add `new`. The caller commits the catalog's transaction."""
    removed = list(old)
    index.db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
    for table in ("files", "notes", "keys"):
        index.db.executemany(f"DELETE FROM {table} WHERE path = ?", [(path,) for path in removed])
    index.engine.update(_catalogued(index, new), removed)


def _catalogued(index: Index, files: Iterable[File]) -> Iterator[Document]:
    for batch in batched(files, _ROWS_AT_ONCE, strict=False):
        rows, keys, documents = [], [], []
        for path, note, _, modified, document in batch:
            if note:
                marks = facets(note, index.vault.is_private(path))
                is_unanchored = bool(note.project) and not note.anchors
                row = path, note.type, note.project.lower(), note.created, modified, note.pinned, is_unanchored
                rows.append((*row, "\n".join(("", *marks, "")), pack(note)))
                keys += _keys(note)
                documents.append((document or _document(note))._replace(key=path, date=note.created, facets=marks))
        signed = [(file.path, link_key(file.path), file.signature) for file in batch]
        index.db.executemany("INSERT INTO files VALUES (?, ?, ?)", signed)
        index.db.executemany("INSERT INTO notes VALUES (?,?,?,?,?,?,?,?,?)", rows)
        index.db.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", keys)
        yield from documents


def _keys(note: Note) -> list[tuple[str, str, str]]:
    keys = [("title", note.title.casefold()), ("gist", gist(note.body or note.title))]
    keys += [("gist", gist(note.quote))] if note.quote else []
    keys += [] if note.is_shared else [("lasting name", lasting_name(note.name))]
    keys += [("heard", "")] if note.is_heard else []
    keys += [("alias", alias.casefold()) for alias in note.aliases]
    keys += [("person", name) for name in (note.title, *note.aliases) if note.type in PEOPLE_TYPES]
    keys += [("problem", "")] if note.problems else []
    keys += [("trigger", "")] if note.status is Status.CURRENT and any(map(note.properties.get, TRIGGER_KEYS)) else []
    keys += [("glob", pattern) for pattern in note.paths]
    keys += [(link.relation or "link", link_key(link.target)) for link in note.links]
    return [*((kind, key, note.path) for kind, key in keys), *anchor_keys(note)]
