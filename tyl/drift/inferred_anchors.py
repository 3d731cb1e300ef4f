"""Anchors for notes that were written or edited by hand, or imported: to what they name that the project has today."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tyl.drift.code.anchors import COMMIT_LENGTH, locate_all
from tyl.drift.code.checkout import Tree, repository
from tyl.vault.index.queries import Index
from tyl.vault.notes.note import CHRONICLE_TYPES, Note


def infer(index: Index, root: Path, notes: Sequence[Note]) -> list[Note]:
    """The notes with their anchors, which are also kept in the index unless it is read-only."""
    anchored = _anchored(root, notes)
    with suppress(sqlite3.OperationalError), index.db:
        for before, note in zip(notes, anchored, strict=True):
            if index.note(note.path) == before:
                index.infer_anchors(note.path, note.anchors, note.commit)
    return anchored


def key_to_named_code(index: Index, root: Path, notes: Sequence[Note]) -> None:
    """So that a note which was edited by hand is also served with the files that it speaks of now."""
    anchored = _anchored(root, notes)
    with suppress(sqlite3.OperationalError), index.db:
        for note in anchored:
            index.key_to_files(note, [anchor.partition("#")[0] for anchor in note.anchors])


def _anchored(root: Path, notes: Sequence[Note]) -> list[Note]:
    # A record of what happened gives no advice that could go stale.
    texts = ["" if note.type in CHRONICLE_TYPES else f"{note.title}\n{note.body}" for note in notes]
    with repository(root) as repo:
        located, head = locate_all(Tree(repo), texts), repo.head[:COMMIT_LENGTH]
    return [
        note._replace(anchors=anchors, commit=note.commit or head) for note, anchors in zip(notes, located, strict=True)
    ]
