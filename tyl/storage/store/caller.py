"""Who is asking, from which project, of which vault."""

from pathlib import Path
from typing import NamedTuple

from tyl.host.project import Project, find_project
from tyl.storage.notes.note import NO_PROJECT, Source
from tyl.storage.store.vault import Vault, find_vault


class Author(NamedTuple):
    """What a commit's trailers record."""

    source: Source
    client: str = ""  # claude-code, codex, cursor, or another MCP client's name
    session: str = ""
    model: str = ""


USER = Author(Source.USER)
SYSTEM = Author(Source.SYSTEM)


class Caller(NamedTuple):
    vault: Vault
    project: Project | None
    author: Author

    @property
    def is_person(self) -> bool:
        return self.author.source is Source.USER

    @property
    def project_ids(self) -> tuple[str, ...]:
        return self.vault.project_ids(self.project)

    @property
    def serving_ids(self) -> tuple[str, ...]:
        """The `project` values of the notes that hold here and not everywhere."""
        return self.project_ids or (NO_PROJECT,)


def find_caller(folder: Path, author: Author, chosen_vault: str | None = None) -> Caller:
    project = find_project(folder)
    vault = find_vault(chosen_vault, project)
    return Caller(vault, None if project and project.root == vault.root else project, author)
