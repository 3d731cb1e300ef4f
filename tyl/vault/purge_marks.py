"""What a purge removed, as hashes in its commit, so that every clone can erase the same and none is told the names."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from pathlib import PurePosixPath
lazy from hashlib import sha256

from tyl.host import git
from tyl.vault.vault import Vault
lazy from tyl.vault.git_log import PastCommit, walk

PURGE = "purge"
ERASED = "erased"  # what a purge's action becomes once history has been rewritten for it
TRAILER = "Purges"
PURGED_SUBJECT = "Change something that was later purged"  # of a commit that has been written again without it
RESTORES = "Restores"  # the trailer of an undo, with the `purge_id` of each purge that it takes back
OUTLIVES = "Outlives"  # the trailer of a commit that these purges do not reach, though it does not follow them
EMPTY_BLOBS = (
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)


class Of(StrEnum):
    """What a mark stands for."""

    FILE = "file"  # a path, or a `path blob` pair for one version
    NOTE = "note"  # by its name
    SESSION = "session"
    EVENTS = "events"  # of a session whose other work stays
    PROJECT = "project"
    PERSON = "person"
    PREFERENCE = "preference"
    FORGOTTEN = "forgotten"  # the hashed words that `forget` kept


def mark(text: str, of: Of = Of.FILE) -> str:
    return sha256(git.encode(f"{of} {text}")).hexdigest()[:12]


def path_marks(path: str) -> set[str]:
    return {mark(path), mark(PurePosixPath(path).stem, Of.NOTE)}


def version_mark(path: str, blob: str) -> str:
    return mark(f"{path} {blob}")


def purge_id(marks: Iterable[str]) -> str:
    return mark(" ".join(sorted(marks)))


def marks_of(past: PastCommit) -> frozenset[str]:
    return frozenset(past.trailers.get(TRAILER, "").split())


def all_marks(purges: Iterable[PastCommit]) -> frozenset[str]:
    return frozenset[str]().union(*map(marks_of, purges))


def is_marked(marks: Collection[str], path: str, blob: str) -> bool:
    return mark(path) in marks or version_mark(path, blob) in marks


def standing_purges(vault: Vault, span: str) -> list[PastCommit]:
    """Those among these commits that were not undone, newest first."""
    undone: set[str] = set()
    found = []
    for past in walk(vault, "--extended-regexp", f"--grep=^Tyl-Action: ({PURGE}|{ERASED}|undo)$", start=span):
        if past.action == PURGE and (own := purge_id(marks_of(past))) in undone:
            undone.remove(own)  # commits get new ids when history is rewritten, and a purge keeps this one
        elif past.commit not in undone:
            undone.update(past.undoes, past.trailers.get(RESTORES, "").split())
            found += [past] if past.action in (PURGE, ERASED) else []
    return found
