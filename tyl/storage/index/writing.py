"""Put notes into an index, and take them out."""

import errno
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tyl.storage.index.index import Index, anchor_keys
from tyl.storage.index.records import pack
from tyl.storage.index.scope import facets
from tyl.storage.notes.comments import without_comments
from tyl.storage.notes.links import link_key
from tyl.storage.notes.note import PEOPLE_TYPES, Note
from tyl.storage.notes.words import gist
from tyl.storage.search.documents import Document
from tyl.storage.search.model import Model
from tyl.storage.store.vault import Vault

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


@contextmanager
def disk_failures(index: Index) -> Iterator[None]:
    """Tell a full or read-only disk from a damaged catalog, which would be deleted."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if number := _DISK_FAILURES.get(error.sqlite_errorcode):
            raise OSError(number, os.strerror(number), str(index.folder)) from error
        raise


def create_index(vault: Vault, folder: Path, model: Model | None) -> Index:
    folder.mkdir(parents=True)
    index = Index(vault, folder, model)
    schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
    with disk_failures(index):
        index.db.executescript(f"BEGIN; {schema} PRAGMA user_version = {int.from_bytes(os.urandom(3))}; COMMIT;")
    return index


def replace_files(index: Index, old: Iterable[str], new: Iterable[File]) -> None:
    """Remove the `old` paths, then add `new`. The caller commits the catalog's transaction."""
    removed = list(old)
    for table in ("files", "notes", "keys"):
        index.db.executemany(f"DELETE FROM {table} WHERE path = ?", [(path,) for path in removed])
    index.engine.update(_catalogued(index, new), removed)


def _catalogued(index: Index, files: Iterable[File]) -> Iterator[Document]:
    for path, note, signature, modified in files:
        index.db.execute("INSERT INTO files VALUES (?, ?, ?)", (path, link_key(path), signature))
        if note is None:
            continue
        marks = facets(note, index.vault.is_private(path))
        row = (
            path,
            note.type,
            note.project.lower(),
            note.created,
            modified,
            note.pinned,
            bool(note.project) and not note.anchors,
        )
        index.db.execute(
            "INSERT INTO notes VALUES (?,?,?,?,?,?,?,?,?)", (*row, "\n".join(("", *marks, "")), pack(note))
        )
        index.db.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", _keys(note))
        # A name that tyl made only repeats the title.
        keywords = (
            *note.aliases,
            *note.tags,
            *([] if "title" in note.properties or note.title == note.name else [note.name]),
        )
        yield Document(path, note.title, without_comments(note.body), note.created, "\n".join(keywords), marks)


def _keys(note: Note) -> list[tuple[str, str, str]]:
    keys = [("title", note.title.casefold()), ("gist", gist(note.body or note.title))]
    keys += [("gist", gist(note.quote))] if note.quote else []
    keys += [("heard", "")] if note.is_heard else []
    keys += [("alias", alias.casefold()) for alias in note.aliases]
    keys += [("person", name) for name in (note.title, *note.aliases) if note.type in PEOPLE_TYPES]
    keys += [("problem", "")] if note.problems else []
    keys += [("glob", pattern) for pattern in note.paths]
    keys += [(link.relation or "link", link_key(link.target)) for link in note.links]
    return [*((kind, key, note.path) for kind, key in keys), *anchor_keys(note)]
