"""Every note, log and attachment as one JSON object a line, which `import jsonl` reads back."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tyl.host import git
from tyl.host.secrets.redact import find_secrets, redact
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, visible_to
from tyl.vault.notes.note import Note
from tyl.vault.notes.reader import MAX_NOTE_BYTES, read_note
from tyl.vault.vault import Caller, Vault

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def export_lines(caller: Caller) -> Iterator[str]:
    """An agent gets the notes that it may see, without secrets. Logs may be about anyone, so they are the user's."""
    vault = caller.vault

    def find(index: Index) -> tuple[list[Note], set[str | None]]:
        notes = index.notes(visible_to(caller))
        # A link to an attachment names its extension.
        links = ((link.target, note.path) for note in notes for link in note.links if "." in link.target)
        return notes, {index.resolve(*link) for link in links}

    notes, linked = read_index(vault, find)
    for note in sorted(notes, key=lambda note: note.path):
        yield _line(vault, note.path, _note(caller, note))
    if caller.is_person:
        for file in filter(_is_plain, sorted((vault.root / f"{vault.folder}journal/log").glob("*/*.jsonl"))):
            yield _line(vault, file.relative_to(vault.root).as_posix(), {"log": list(_entries(file))})
        for path in sorted(path for path in linked if path and is_attachment(path)):
            if _is_plain(file := vault.root / path):
                yield _line(vault, path, {"base64": base64.b64encode(file.read_bytes()).decode()})


def is_attachment(path: str) -> bool:
    return bool(path) and not path.lower().endswith((".md", ".toml", ".jsonl"))


def _line(vault: Vault, path: str, fields: dict[str, object]) -> str:
    private = {"private": True} if vault.is_private(path) else {}
    return _encode({"path": path.removeprefix(vault.folder), **private, **fields})


def _note(caller: Caller, note: Note) -> dict[str, object]:
    """`text` is the file as it is written; the other fields are for scripts, and the index has them ready."""
    with open(f"{caller.vault.root}/{note.path}", "rb", buffering=0) as file:
        data = file.read()
    text = git.decode(data)
    if not caller.is_person and find_secrets(text):
        data = git.encode(text := redact(text).text)
        note = read_note(note.path, data)._replace(created=note.created)
    if len(data) > MAX_NOTE_BYTES or text != data.decode(errors="replace"):
        return {"base64": base64.b64encode(data).decode()}
    return {"name": note.name, "created": note.created, "properties": note.properties, "body": note.body, "text": text}


def _entries(log: Path) -> Iterator[object]:
    for line in log.read_bytes().splitlines():
        with suppress(ValueError):  # no reader of logs sees a damaged line
            yield json.loads(line)


def _is_plain(file: Path) -> bool:
    """A remote can send symlinks."""
    return file.is_file() and file.resolve() == file
