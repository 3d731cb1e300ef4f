"""Which notes stay out of the vault's history because of the project that they come from. They are served meanwhile."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import batched
from pathlib import Path
lazy from hashlib import sha256

from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.files import write_atomic
from tyl.host.projects import Project
from tyl.vault.hold import has_remote, is_anyone_waiting, is_waiting, why_withheld
from tyl.vault.notes.reader import MAX_NOTE_BYTES, read_note
from tyl.vault.vault import OFF, Vault, is_any_off, project_named, route
lazy from tyl.vault.working_tree import status

_NOTES_AT_ONCE = 2000


class HeldNotes:
    """A save marks the notes that it writes for a held session. A new note is also held by its own `project`."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._marking, self._naming = cache(partial(why_withheld, vault)), cache(self._undecided_or_off)

    def project(self, path: str) -> Project | None:
        """The one that holds the note as it is on disk."""
        if not self.applies or not self._vault.is_note(path) or not (self._vault.root / path).is_file():
            return None
        if (marked := self.marked_by(path)) and self._marking(marked):
            return marked
        with suppress(FileNotFoundError), open(self._vault.root / path, "rb") as file:
            return self.project_of_new(path, git.decode(file.read(MAX_NOTE_BYTES + 1)))
        return None

    def project_of_new(self, path: str, text: str | None) -> Project | None:
        """The one that holds a note with this text, unless the note is in history already."""
        if not text or not self.applies or not self._vault.is_note(path):
            return None
        id = read_note(path, git.encode(text)).project
        project = self._naming(id) if id else None
        return project if project and git.attempt(self._vault.root, "cat-file", "-e", f"HEAD:{path}").status else None

    def of_versions(self, versions: Iterable[tuple[str, str]], pushed: str | None) -> dict[tuple[str, str], Project]:
        """Of committed paths and blob ids. A note that the `pushed` commit has is out already."""
        if not self.applies:
            return {}
        vault, found = self._vault, {}
        out = set(git.fields(git.run(vault.root, "ls-tree", "-r", "-z", "--name-only", pushed)) if pushed else ())
        notes = ((path, blob) for path, blob in versions if vault.is_note(path) and path not in out)
        for batch in batched(notes, _NOTES_AT_ONCE, strict=False):
            for (path, blob), data in zip(batch, git.read_blobs(vault.root, (blob for _, blob in batch)), strict=True):
                if (id := read_note(path, data or b"").project) and (project := self._naming(id)):
                    found[path, blob] = project
        return found

    def marked_by(self, path: str) -> Project | None:
        """Also once it no longer holds it."""
        with suppress(FileNotFoundError):
            return project_named(self._vault, *json.loads(_mark(self._vault, path).read_bytes()))
        return None

    @cached_property
    def applies(self) -> bool:
        """Whether anything can be held at all."""
        vault = self._vault
        return has_remote(vault) and (is_any_off() or is_anyone_waiting(vault) or any(_marks(vault).glob("*")))

    def _undecided_or_off(self, id: str) -> Project | None:
        project = project_named(self._vault, id)
        return project if route(project) == OFF or is_waiting(self._vault, project) else None


def held_session(vault: Vault) -> Project | None:
    """The project that holds back whatever the asking agent writes."""
    return vault.withholding() if has_remote(vault) else None


def require_unheld_session(vault: Vault) -> None:
    """For what cannot wait in a note of its own, such as a proposal or a line in a log."""
    if project := held_session(vault):
        raise TylError(f"This was not saved, as it would leave this machine. {why_withheld(vault, project)}")


def hold_together(vault: Vault, texts: Mapping[str, str | None], *, by_agent: bool) -> bool:
    """Before a save: if one of its notes is held, mark them all, since one may name another. Returns whether so."""
    held = HeldNotes(vault)
    projects = (held.project(path) or held.project_of_new(path, text) for path, text in texts.items())
    project = (held_session(vault) if by_agent else None) or next(filter(None, projects), None)
    if not project:
        return False
    for path in filter(vault.is_note, texts):
        write_atomic(_mark(vault, path), json.dumps([project.id, str(project.root)]))
    return True


def hold_named_edits(vault: Vault, command: str) -> None:
    """After a held agent's command: mark the uncommitted notes whose files it names, since it may have written them."""
    if held_session(vault):
        named = (path for path in status(vault).changed if path.rpartition("/")[2] in command)
        hold_together(vault, dict.fromkeys(named), by_agent=True)


def unmark(vault: Vault, paths: Iterable[str]) -> None:
    for path in paths if _marks(vault).is_dir() else ():
        _mark(vault, path).unlink(missing_ok=True)


def _marks(vault: Vault) -> Path:
    return vault.state / local_state.HELD_NOTES


def _mark(vault: Vault, path: str) -> Path:
    return _marks(vault) / sha256(git.encode(path)).hexdigest()
