"""Serve a project's shared notes where there is no vault, as in a container: an empty one in the cache stands in."""

from pathlib import Path

from tyl.host.files import locked, write_atomic
from tyl.host.projects import find_project
from tyl.vault.shared_notes import shared_folder
from tyl.vault.vault import SETTINGS_FILE, Author, Caller, NoVaultError, Vault, caller_in, stand_in_root
lazy from tyl.vault.setup import make_repository


def find_reader(folder: Path, author: Author, chosen_vault: str | None = None) -> Caller:
    """As `find_caller`. The stand-in holds the index and what each session was shown, and refuses every save."""
    project = find_project(folder)
    try:
        return caller_in(project, author, chosen_vault)
    except NoVaultError:
        if chosen_vault or not shared_folder(project):
            raise
    root = stand_in_root()
    if not (root / SETTINGS_FILE).exists() or not (root / ".git" / "HEAD").exists():
        with locked(root.with_suffix(".lock")):
            make_repository(root)
            write_atomic(root / SETTINGS_FILE, "", durable=False)
    return Caller(Vault(root), project, author)
