"""The notes that a team commits in a project's `.tyl/`. They are other people's text, so little of a header counts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tyl.host.files import is_plain, signature
from tyl.host.projects import Project, head_mark
from tyl.host.records import NamedTuple
from tyl.vault.notes.note import RELATIONS, SHARED_FOLDER, TRIGGER_KEYS, Note, Source
lazy from tyl.vault.notes.reader import read_note_file

MOST_NOTES = 5000
MOST_BYTES = 20_000_000
LIMITS = f"tyl reads no more than {MOST_NOTES:,} notes or {MOST_BYTES:,} bytes in {SHARED_FOLDER}/"
SHARED_TYPES = ("rule", "decision", "lesson", "fact", "reference", "status", "preference", "insight", "note")
# What `share` writes, and all that is read.
SHARED_KEYS = (
    "type", "title", "description", "evidence", "status", "created", "confirmed", "stale_after", "tags", "aliases",
    "paths", *TRIGGER_KEYS, "too_broad", "pinned", *RELATIONS,
)  # fmt: skip


class SharedFiles(NamedTuple):
    signatures: dict[str, str]  # by each note's whole path
    is_over_limit: bool  # so that the rest are left out


class SharedFolder(NamedTuple):
    root: Path  # of the checkout
    project: str  # its id

    @property
    def path(self) -> str:
        """What the path of each of its notes starts with."""
        return f"{self.root.as_posix()}/{SHARED_FOLDER}/"

    def stamp(self) -> str:
        """Changes with a commit, a switch of branch or a new file, and is had without a look at each note."""
        return ascii((self.project, head_mark(self.root), signature(self.path)))

    def files(self) -> SharedFiles:
        signatures, size = dict[str, str](), 0
        for path in _markdown_files(self.path):
            if signed := signature(path, plain_only=True):
                size += int(signed.rpartition(" ")[2])
                if len(signatures) == MOST_NOTES or size > MOST_BYTES:
                    return SharedFiles(signatures, is_over_limit=True)
                signatures[path] = signed
        return SharedFiles(signatures, is_over_limit=False)

    def read(self, path: str) -> Note:
        """The team's, and for this project alone, whatever it claims."""
        note = read_note_file(path, path)
        return note._replace(
            source=Source.TEAM,
            project=self.project,
            type=note.type if note.type in SHARED_TYPES else "note",
            properties={key: value for key, value in note.properties.items() if key in SHARED_KEYS},
            federations=(),
            anchors=(),
            commit="",
            quote="",
            publish=False,
        )

    def notes(self) -> list[Note]:
        return list(map(self.read, self.files().signatures))


def shared_folder(project: Project | None) -> SharedFolder | None:
    """None if the project has none. A link in its place could lead anywhere."""
    if project and os.path.isdir(folder := project.root / SHARED_FOLDER) and is_plain(folder):
        return SharedFolder(project.root, project.id) if str(folder).isprintable() else None
    return None


def _markdown_files(folder: str) -> Iterator[str]:
    """In the same order on every machine."""
    waiting = [folder]
    for inner in waiting:
        with suppress(OSError), os.scandir(inner) as entries:
            for name, is_folder in sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries):
                if name.startswith(".") or not name.isprintable():
                    continue
                if is_folder:
                    waiting.append(f"{inner}{name}/")
                elif name.lower().endswith(".md"):
                    yield inner + name
