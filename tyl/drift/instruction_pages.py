"""A project's instruction files as they are now, each parsed once. Hooks load this module."""

import os
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path

from tyl.drift.code.verdicts import cache_file, load, read_file, store
from tyl.host.files import signature
from tyl.host.records import NamedTuple
from tyl.vault.notes.note import Note
from tyl.vault.vault import Caller, Vault
lazy from tyl.drift.instruction_files import (
    IMPORT_DEPTH,
    PERSONAL,
    applies_to,
    files_in,
    folders_down_to,
    is_instruction_file,
)
lazy from tyl.drift.statements import own_text, pieces, pulled_in, reach
lazy from tyl.guards.triggers import stands_for_a_line
lazy from tyl.host.secrets.redact import redact
lazy from tyl.vault.notes.comments import without_comments
lazy from tyl.vault.notes.header import cut
lazy from tyl.vault.notes.reader import plain_lines, split_header

CODEX_BYTES = 32 * 1024  # all that it reads of a project's instructions


class InstructionPassage(NamedTuple):
    words: str  # without its bullet and its line breaks, so that the same text is known in another file
    rows: Sequence[Sequence[int]]  # of what it stands under, and then its own


class InstructionPage(NamedTuple):
    path: str  # from the project's root, with links followed
    source: str  # the instruction file: the same, a link to it, or one that pulls it in
    is_pulled_in: bool
    lines: Sequence[str]  # without secrets and comments
    passages: Sequence[InstructionPassage]
    globs: Sequence[str] | None  # None if it is loaded only when asked for
    description: str

    @property
    def is_shared(self) -> bool:
        return not any(path.endswith(PERSONAL) for path in (self.path, self.source))


class CopyState(Enum):
    """Of a note that was imported from an instruction file."""

    IN_PLACE = auto()  # a file says the same
    OUTDATED = auto()  # its file no longer does


def pages_in(vault: Vault, root: Path, folders: Iterable[str]) -> list[InstructionPage]:
    """A file comes once for each instruction file that leads to it."""
    pages, seen = [], set[tuple[str, str]]()
    queue = [(root / source, source, 0) for folder in folders for source in files_in(root, folder)]
    for file, source, depth in queue:
        real = Path(os.path.realpath(file))
        if not real.is_relative_to(root) or not os.path.isfile(real):
            continue
        if ((path := real.relative_to(root).as_posix()), source) not in seen:
            seen.add((path, source))
            names, lines, passages, globs, description = _parsed(vault, root, path, source)
            its_passages = [InstructionPassage(*passage) for passage in passages]
            pages.append(InstructionPage(path, source, depth > 0, lines, its_passages, globs, description))
            queue += [(file.parent / name, source, depth + 1) for name in names if depth < IMPORT_DEPTH]
    return pages


type _Parsed = tuple[list[str], list[str], list[InstructionPassage], list[str] | None, str]


def _parsed(vault: Vault, root: Path, path: str, source: str) -> _Parsed:
    """Kept until the file changes, since the parser takes longer to load than a hook takes to run."""
    about = [str(root), path, source]
    file, now = cache_file(vault, "page", *about), [*about, signature(root / path)]
    if (kept := load(file)) and kept[0] == now:
        parsed: _Parsed = kept[1]
    else:
        parsed = _parse(read_file(root, path), path, source)
        store(file, [now, parsed])
    return parsed


def _parse(text: str, path: str, source: str) -> _Parsed:
    text = "" if "\0" in text else redact(plain_lines(text)).text
    header = split_header(text)[0]
    if header or path.endswith(".mdc"):
        body = cut(text).body
        text = "\n" * (text.count("\n") - body.count("\n")) + body
    own = own_text(text)
    lines = without_comments(own).split("\n")
    passages = [InstructionPassage(_words(piece.text), (*piece.under, piece.rows)) for piece in pieces(own)]
    passages = sorted([*passages, *_bare_headings(lines, passages)], key=lambda passage: passage.rows[-1][0])
    globs = reach(path, applies_to(source), header)
    return pulled_in(text), lines, passages, globs, _words(str(header.get("description") or ""))


def _bare_headings(lines: Sequence[str], passages: Sequence[InstructionPassage]) -> Iterator[InstructionPassage]:
    """A heading with nothing under it may be a rule by itself, unless it is the file's title."""
    covered = {row for passage in passages for rows in {*passage.rows} for row in range(*rows)}
    covered.add(next((row for row, line in enumerate(lines) if line.strip()), 0))
    for row, line in enumerate(lines):
        if line.startswith("#") and row not in covered:
            yield InstructionPassage(_words(line), ((row, row + 1),))


def _words(text: str) -> str:
    return " ".join(text.split())


class ImportedCopies:
    """A copy in the vault gives way to the project's files, and takes over only when its file is deleted."""

    def __init__(self, caller: Caller) -> None:
        self._caller, self._pages = caller, lru_cache(self._read)

    def state(self, note: Note) -> CopyState | None:
        """None for any other note."""
        origin = note.text("origin")
        is_here = note.project and note.project.lower() in map(str.lower, self._caller.project_ids) if origin else False
        if not is_here or origin.startswith("~") or os.path.isabs(origin):
            return None
        folder = applies_to(origin) if is_instruction_file(origin) else "".join(note.paths[:1]).partition("*")[0]
        paths, endings = self._pages(folder)
        if f" {_words(note.body)}".endswith(endings):  # a copy starts with its heading
            return CopyState.IN_PLACE
        return CopyState.OUTDATED if origin in paths or stands_for_a_line(note) else None

    def _read(self, folder: str) -> tuple[set[str], tuple[str, ...]]:
        vault, project = self._caller.vault, self._caller.project
        pages = pages_in(vault, project.root, folders_down_to([folder])) if project else []
        served = [page for page in pages if page.is_shared and page.globs is not None]
        return {page.path for page in served}, tuple(f" {each.words}" for page in served for each in page.passages)
