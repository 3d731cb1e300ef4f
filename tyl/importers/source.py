"""What a source is asked, what it finds, and how its files are read. They are never changed."""

import json
import os
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
lazy from typing import Any

from tyl.host.errors import TylError, UsageError
from tyl.host.projects import Project
from tyl.host.records import NamedTuple
from tyl.importers.source_projects import UNKNOWN, Projects
from tyl.vault.notes.note import Source
from tyl.vault.notes.reader import MAX_NOTE_BYTES, iso_date, plain_lines, split_header

PRIVATE = "it is private; --private imports it"
_STATUSES = {"deprecated": "superseded", "obsolete": "superseded", "fixed": "resolved"}


class SourceRequest(NamedTuple):
    path: Path | None  # None for the tool's usual place
    projects: Projects
    private: bool = False  # also what the source marks as private


class FoundNote(NamedTuple):
    """One note to be. Nothing in it has been checked for secrets yet."""

    place: str  # where it is in the source, for the user
    key: str  # the same in every run, also after its text has changed
    body: str
    header: Mapping[str, object]
    source: Source = Source.AGENT
    project: Project | None = UNKNOWN  # None applies everywhere
    names: tuple[str, ...] = ()  # what links call it; the first is its path, if it has one
    family: str = ""  # links lead only to entries of the same family
    part_of: str = ""  # the file or folder that holds it; it is archived when that no longer does


class Emptied(NamedTuple):
    """A file or folder that is still there, with no entry left in it."""

    name: str  # as its entries had it in `part_of`


class Copy(NamedTuple):
    """A file of another vault, which keeps its path."""

    place: str
    path: str  # below tyl's own folder
    data: bytes


class Skipped(NamedTuple):
    path: str
    reason: str


Found = Iterator[FoundNote | Emptied | Copy | Skipped]


class SourcePage(NamedTuple):
    """A markdown file."""

    file: Path
    text: str
    header: Mapping[str, Any]
    body: str

    @property
    def day(self) -> str:
        return date.fromtimestamp(self.file.stat().st_mtime).isoformat()


def required_path(request: SourceRequest, what: str) -> Path:
    if request.path is None:
        raise UsageError(f"This source has no usual place; give the path of {what}.")
    return request.path


def origin(file: Path) -> str:
    """A path that also holds on a machine with another home."""
    text, home = str(file), os.path.expanduser(f"~{os.sep}")
    return (f"~/{text.removeprefix(home)}" if text.startswith(home) else text).replace(os.sep, "/")


def read_text(file: Path) -> str:
    if file.is_dir():
        raise TylError(f"{file} is a folder; name the file to import.")
    try:
        return plain_lines(file.read_bytes().decode())
    except UnicodeDecodeError:
        raise TylError(f"{file} is not UTF-8 text; check that it is the right file, and save it as UTF-8.") from None


def read_page(file: Path) -> SourcePage | Skipped:
    if not file.is_file():
        return Skipped(origin(file), "it is not a file that can be read")
    if file.stat().st_size > MAX_NOTE_BYTES:
        return Skipped(origin(file), f"it is over {MAX_NOTE_BYTES:,} bytes; split it")
    try:
        text = read_text(file)
    except TylError:
        text = "\0"
    if "\0" in text:
        return Skipped(origin(file), "it is not UTF-8 text; save it as UTF-8")
    return SourcePage(file, text, *split_header(text))


def read_pages(path: Path) -> Iterator[SourcePage | Skipped]:
    """Of a file, or of a folder and all below it but dot-folders."""
    files = [path] if path.is_file() else []
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        files += (Path(folder, name) for name in sorted(names) if not name.startswith("."))
    for file in files:
        if file.suffix.lower() not in (".md", ".markdown"):
            yield Skipped(origin(file), "it is not markdown")
        elif file != path and file.is_symlink() and not file.resolve().is_relative_to(path):
            yield Skipped(origin(file), "it is a link to a file outside the folder")
        else:
            yield read_page(file)


def json_objects(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line's place and object."""
    for number, line in enumerate(read_text(file).split("\n"), 1):
        if line.strip():
            try:
                fields = json.loads(line)
            except ValueError, RecursionError:
                fields = None
            if not isinstance(fields, dict):
                raise damaged(f"{origin(file)}:{number}", "is not one whole JSON object")
            yield f"{origin(file)}:{number}", fields


def damaged(place: str, cause: str) -> TylError:
    return TylError(f"{place} {cause}, so nothing was imported; mend it, or check that it is the right source.")


def required_day(place: str, written: str) -> str:
    """Empty if nothing is written."""
    try:
        return written and iso_date(written)
    except ValueError as error:
        raise damaged(place, f"has the date {written!r}, which {error} (write it as YYYY-MM-DD)") from None


def status_of(written: str) -> str:
    """tyl's word for another tool's status, where it has one."""
    return _STATUSES.get(written.strip().lower(), written)


def first_day(*written: object) -> str:
    """The first of these that is a date."""
    for each in filter(None, written):
        try:
            return iso_date(str(each))
        except ValueError:
            continue
    return ""
