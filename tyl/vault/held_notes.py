"""Which notes stay out of the vault's history because of the project that they come from. They are served meanwhile."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
lazy from hashlib import sha256

from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.files import delete_tree, write_atomic
from tyl.host.projects import Project
from tyl.vault.hold import has_remote, is_anyone_waiting, is_waiting, why_withheld
from tyl.vault.notes.reader import MAX_NOTE_BYTES, read_note
from tyl.vault.vault import OFF, Vault, is_any_off, project_named, route


class HeldNotes:
    """A save marks the notes that it writes for a held session. A new note is also held by its own `project`."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._marking, self.naming = cache(partial(why_withheld, vault)), cache(self._undecided_or_off)

    def project(self, path: str) -> Project | None:
        """The one that holds the note as it is on disk."""
        if not self.applies or not self._vault.is_note(path) or not (self._vault.root / path).is_file():
            return None
        if (marked := self.marked_by(path)) and self._marking(marked):
            return marked
        return self.project_of_new(path, git.decode(_start_of(self._vault, path)))

    def project_of_new(self, path: str, text: str | None) -> Project | None:
        """The one that holds a note with this text, unless the note is in history already."""
        if not text or not self.applies or not self._vault.is_note(path):
            return None
        id = read_note(path, git.encode(text)).project
        project = self.naming(id) if id else None
        return project if project and _is_new(self._vault, path) else None

    def marked_by(self, path: str) -> Project | None:
        """Also once it no longer holds it. A new file with a marked note's text is that note, renamed or copied."""
        vault, mark = self._vault, _mark(self._vault, path)
        if not mark.exists() and self._has_marks and (by_text := _text_mark(vault, path, None)) and by_text.exists():
            if not _is_new(vault, path):
                return None
            with suppress(OSError):
                write_atomic(mark, by_text.read_bytes())  # since it may be edited next
            return _project_in(vault, by_text)
        return _project_in(vault, mark)

    @cached_property
    def _has_marks(self) -> bool:
        return any(_marks(self._vault).glob("*"))

    @cached_property
    def applies(self) -> bool:
        """Whether anything can be held at all."""
        vault = self._vault
        return has_remote(vault) and (is_any_off() or is_anyone_waiting(vault) or self._has_marks)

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
    if by_agent:
        _note_origin(vault, texts)
    held = HeldNotes(vault)
    projects = (held.project(path) or held.project_of_new(path, text) for path, text in texts.items())
    project = (held_session(vault) if by_agent else None) or next(filter(None, projects), None)
    if project:
        mark_held(vault, texts, project)
    return bool(project)


def mark_held(vault: Vault, texts: Mapping[str, str | None], project: Project) -> None:
    """A text of None stands for the file on disk."""
    for path in filter(vault.is_note, texts):
        for mark in filter(None, (_mark(vault, path), _text_mark(vault, path, texts[path]))):
            write_atomic(mark, json.dumps([project.id, str(project.root)]))


def origins(vault: Vault, writer: str) -> list[Project]:
    """Where agents worked when they made the saves that are yet to be pushed: of a session or, without one, a path."""
    return list(filter(None, (_project_in(vault, file) for file in _origins(vault, writer).glob("[!.]*"))))


def forget_origins(vault: Vault) -> None:
    """Once every commit has been pushed."""
    delete_tree(vault.state / local_state.ORIGINS)


def _note_origin(vault: Vault, paths: Iterable[str]) -> None:
    """The project may be held later, and no commit names it."""
    if vault.origin:
        session, project = vault.origin
        for writer in [session] if session else paths:
            if not (file := _origins(vault, writer) / _hashed(project.id)).exists():
                write_atomic(file, json.dumps([project.id, str(project.root)]), durable=False)


def unmark(vault: Vault, paths: Iterable[str]) -> None:
    for path in paths if _marks(vault).is_dir() else ():
        with suppress(FileNotFoundError):
            _mark(vault, path).unlink()
            if by_text := _text_mark(vault, path, None):
                by_text.unlink()


def _is_new(vault: Vault, path: str) -> bool:
    return bool(git.attempt(vault.root, "cat-file", "-e", f"HEAD:{path}").status)


def _project_in(vault: Vault, file: Path) -> Project | None:
    with suppress(FileNotFoundError):
        return project_named(vault, *json.loads(file.read_bytes()))
    return None


def _start_of(vault: Vault, path: str) -> bytes:
    with suppress(FileNotFoundError, IsADirectoryError), open(vault.root / path, "rb") as file:
        return file.read(MAX_NOTE_BYTES + 1)
    return b""


def _marks(vault: Vault) -> Path:
    return vault.state / local_state.HELD_NOTES


def _mark(vault: Vault, path: str) -> Path:
    return _marks(vault) / _hashed(path)


def _text_mark(vault: Vault, path: str, text: str | None) -> Path | None:
    body = read_note(path, _start_of(vault, path) if text is None else git.encode(text)).body.strip()
    return _marks(vault) / f"text-{_hashed(body)}" if body else None


def _origins(vault: Vault, writer: str) -> Path:
    return vault.state / local_state.ORIGINS / _hashed(writer)[:32]


def _hashed(text: str) -> str:
    return sha256(git.encode(text)).hexdigest()
