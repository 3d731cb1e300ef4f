"""Decide what may not leave this machine. Every commit and every push asks here, whoever wrote the file."""

import io
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import batched
from pathlib import PurePosixPath
lazy from typing import BinaryIO

from tyl.host import git
from tyl.host.files import is_plain
from tyl.host.projects import Project
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import find_secrets
from tyl.vault.held_notes import HeldNotes
from tyl.vault.purged_notes import PurgedNotes, purged_notes
from tyl.vault.vault import Vault
lazy from tyl.vault.notes.reader import read_note

MAX_FILE_BYTES = 100_000_000  # GitHub and GitLab refuse a push with a larger file in any of its commits
PIECE_BYTES = 1_000_000
OVERLAP_BYTES = 20_000  # more than the longest secret, a private key
BLOBS_AT_ONCE = 2000

_SYMLINK = "120000"
_NOT_ON_WINDOWS = (
    r'(?i)[<>:"\\|?*\x00-\x1f\ud800-\udfff]|[. ](?:/|\Z)'
    r"|(?:\A|/)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[1-9¹²³]) *(?:[./]|\Z)"
)


class HeldBack(NamedTuple):
    path: str
    line: int  # 0 where it is about the whole file
    kind: str  # of secret, or else size, name, link, purged or project
    reason: str  # follows the path in a sentence
    step: str

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    def __str__(self) -> str:
        return f"{self.place} {self.reason}; {self.step}."


class Outgoing(NamedTuple):
    """One version of a file, on disk or in git."""

    path: str
    size: int
    content: BinaryIO
    blob: str = ""  # empty on disk


class Gate:
    """Its answers map each path that must stay to the reason, which for a linked folder's files is the link."""

    def __init__(self, vault: Vault, known: Collection[str] = ("HEAD",), restored: Collection[str] = ()) -> None:
        """Names that the `known` commits have are out already. `restored` are the ids of purges being undone."""
        self._vault, self._known, self._restored = vault, known, restored
        self._held_notes = HeldNotes(vault)
        self._linked_folder = cache(self._first_link)
        self._spellings = cache(self._names_in)

    def on_disk(self, paths: Collection[str]) -> dict[str, HeldBack]:
        found = {path: held for path in paths if (held := self._link(path) or self._file(path) or self._work(path))}
        return self._with_old_names(found, (path for path in paths if not os.path.lexists(self._vault.root / path)))

    def staged(self, blobs: Mapping[str, str]) -> dict[str, HeldBack]:
        """By path; an empty id deletes."""
        present = {path: blob for path, blob in blobs.items() if blob}
        found = [*self.stored(present.items()), *self.names(present), *filter(None, map(self._work, present))]
        linked = {path: held for path in blobs if (held := self._link(path))}
        return self._with_old_names({held.path: held for held in found} | linked, blobs.keys() - present.keys())

    def stored(self, versions: Iterable[tuple[str, str]]) -> Iterator[HeldBack]:
        """Of each path and blob id, by content."""
        for batch in batched(versions, BLOBS_AT_ONCE, strict=False):
            ids = "".join(f"{blob}\n" for _, blob in batch)
            listed = git.run(self._vault.root, "cat-file", "--batch-check=%(objectsize)", stdin=ids).splitlines()
            sizes = [int(size) if size.isdigit() else 0 for size in listed]  # a submodule's commit is missing
            small = [blob for (_, blob), size in zip(batch, sizes, strict=True) if size <= MAX_FILE_BYTES]
            contents = dict(zip(small, git.read_blobs(self._vault.root, small), strict=True))
            for (path, blob), size in zip(batch, sizes, strict=True):
                if held := self._content(Outgoing(path, size, io.BytesIO(contents.get(blob) or b""), blob)):
                    yield held

    def names(self, paths: Iterable[str]) -> Iterator[HeldBack]:
        """A name matters only in the commit that is checked out, where it stops the whole checkout."""
        for path in paths:
            if re.search(_NOT_ON_WINDOWS, path):
                reason = "has a name that Windows cannot hold"
            elif twin := self._twin(path):
                reason = f"is the same name as {twin} on Windows and macOS"
            else:
                continue
            if not self._vault.is_private(path) and not self._known_modes(path):
                yield HeldBack(path, 0, "name", reason, "rename it")

    def _with_old_names(self, found: dict[str, HeldBack], deleted: Iterable[str]) -> dict[str, HeldBack]:
        """Half of a rename would delete the note elsewhere. A new file with most of a note's lines is that note."""
        new = [held for held in found.values() if held.line or held.kind == "name"]
        if not new or not (gone := [path for path in deleted if path not in found and self._vault.is_note(path)]):
            return found
        lines = {held: self._lines_of_new(held.path) for held in new}
        for path, data in zip(gone, git.read_blobs(self._vault.root, (f"HEAD:{path}" for path in gone)), strict=True):
            had = _body_lines(data or b"")
            if had and (held := next((each for each in new if 2 * len(had & lines[each]) >= len(had)), None)):
                found[path] = held
        return found

    def _lines_of_new(self, path: str) -> set[str]:
        if is_plain(file := self._vault.root / path) and not self._known_modes(path):
            with suppress(OSError), open(file, "rb") as content:
                return _body_lines(content.read(PIECE_BYTES))
        return set()

    def _content(self, file: Outgoing) -> HeldBack | None:
        if file.size > MAX_FILE_BYTES and (file.blob or not self._is_in_lfs(file.path)):
            reason = f"is over {MAX_FILE_BYTES // 1_000_000} MB, which git hosts refuse"
            return HeldBack(file.path, 0, "size", reason, "move it out of the vault, or list it in .gitignore")
        if self._purged.include(self._vault, file.path, file.blob):
            return HeldBack(file.path, 0, "purged", "was purged", "delete it")
        return secret_in(file.path, file.content)

    def _file(self, path: str) -> HeldBack | None:
        file = self._vault.root / path
        if not os.path.lexists(file):
            return None
        if (held := next(self.names([path]), None)) or file.is_symlink() or not file.is_file():
            return held
        with suppress(FileNotFoundError), open(file, "rb") as content:  # an editor may have moved it just now
            return self._content(Outgoing(path, os.fstat(content.fileno()).st_size, content))
        return None

    def _work(self, path: str) -> HeldBack | None:
        return held_by(path, project) if (project := self._held_notes.project(path)) else None

    def _link(self, path: str) -> HeldBack | None:
        """Git takes what a link has replaced for deleted, and so would every other machine."""
        link = self._linked_folder(path.rpartition("/")[0])
        if not link and os.path.islink(self._vault.root / path) and self._known_modes(path) - {_SYMLINK}:
            link = path
        reason = "has been replaced by a link, which other machines cannot follow"
        return HeldBack(link, 0, "link", reason, "move it back, and link to it from the other place") if link else None

    def _first_link(self, folder: str) -> str:
        if not folder or is_plain(self._vault.root / folder):
            return ""
        return self._linked_folder(folder.rpartition("/")[0]) or folder

    def _twin(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        alike = self._spellings(folder).get(folded(name), [])
        return next(other for other in alike if other != name) if alike[1:] else ""

    def _names_in(self, folder: str) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        with suppress(OSError):
            for name in os.listdir(self._vault.root / folder):
                names.setdefault(folded(name), []).append(name)
        return names

    def _known_modes(self, path: str) -> set[str]:
        listed = (git.attempt(self._vault.root, "ls-tree", commit, "--", path).stdout for commit in self._known)
        return {entry.split()[0].decode() for entry in listed if entry}

    def _is_in_lfs(self, path: str) -> bool:
        return git.fields(git.run(self._vault.root, "check-attr", "-z", "filter", "--", path))[-1] == "lfs"

    @cached_property
    def _purged(self) -> PurgedNotes:
        return purged_notes(self._vault).less(self._restored).with_stashed_edits(self._vault)


def held_by(path: str, project: Project) -> HeldBack:
    step = "`tyl project` there says why, and `tyl project use VAULT` decides"
    if not project.in_git:
        step = "`tyl confirm` lets it out"
    return HeldBack(path, 0, "project", f"comes from {project.id}, whose memory stays on this machine", step)


def _body_lines(data: bytes) -> set[str]:
    return set(filter(None, read_note("", data).body.split("\n")))


def folded(name: str) -> str:
    """As the disks of Windows and macOS compare names."""
    return unicodedata.normalize("NFC", name).casefold()


def secret_in(path: str, content: bytes | BinaryIO) -> HeldBack | None:
    """In pieces, since a video or a log in the vault may be larger than memory."""
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    is_markdown, lines_before, overlap = PurePosixPath(path).suffix.lower() == ".md", 0, b""
    while piece := file.read(PIECE_BYTES) + file.readline(PIECE_BYTES):
        piece = overlap + piece
        if not is_markdown and b"\0" in piece[:8000]:
            break
        for secret in find_secrets(git.decode(piece)):
            step = "remove it, or mark the line with tyl:allow"
            return HeldBack(path, lines_before + secret.line, secret.kind, f"holds a secret ({secret.kind})", step)
        overlap = piece[-OVERLAP_BYTES:]
        lines_before += piece.count(b"\n") - overlap.count(b"\n")
    return None
