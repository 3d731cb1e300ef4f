"""JSON Lines: what `tyl export` writes, or any objects with a `body`."""

import base64
import json
import re
lazy from typing import Any

from tyl.host import clock, git
from tyl.host.errors import TylError
from tyl.importers.source import (
    PRIVATE,
    Copy,
    Found,
    FoundNote,
    Skipped,
    SourceRequest,
    damaged,
    json_objects,
    origin,
    required_day,
    required_path,
)
from tyl.importers.source_projects import UNKNOWN
from tyl.vault.merging import is_log
from tyl.vault.notes.header import property_key
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note, with_properties
from tyl.vault.vault import SETTINGS_FILE

_PLAIN_PATH = r"(?:[^./\\\0][^/\\\0]{0,254}/)*[^./\\\0][^/\\\0]{0,254}"


def read(request: SourceRequest) -> Found:
    file = required_path(request, "a JSON Lines file")
    for place, line in json_objects(file):
        if line.get("private") is True and not request.private:
            yield Skipped(place, PRIVATE)
        elif "path" in line and not {"properties", "log", "base64"}.isdisjoint(line):
            yield _copy(place, line)
        else:
            yield _entry(request, place, line, origin(file))


def _copy(place: str, line: dict[str, Any]) -> Copy:
    path = line["path"]
    if not isinstance(path, str) or not re.fullmatch(_PLAIN_PATH, path) or path.lower() == SETTINGS_FILE:
        raise damaged(place, "has a `path` that is not a plain path inside a vault")
    is_note = path.lower().endswith(".md")
    match line:
        case {"log": list(entries)} if is_log(path):
            return Copy(
                place, path, git.encode("".join(f"{json.dumps(each, ensure_ascii=False)}\n" for each in entries))
            )
        case {"base64": str(encoded)} if not is_log(path):
            try:
                return Copy(place, path, base64.b64decode(encoded, validate=True))
            except ValueError:
                raise damaged(place, "has `base64` that is cut short or changed") from None
        case {"properties": dict(properties), "body": str(body)} if is_note:
            try:
                return Copy(place, path, _note_text(line, properties, body).encode(errors="replace"))
            except TylError as error:
                raise damaged(place, f"cannot be a note ({str(error).rstrip('.')})") from None
    raise damaged(place, "is not a note, a log or an attachment")


def _note_text(line: dict[str, Any], properties: dict[str, Any], body: str) -> str:
    """`text` is the file as it was written, and holds unless `properties` or `body` were changed after the export."""
    text = line.get("text")
    note = read_note("note.md", text.encode(errors="replace")) if isinstance(text, str) else None
    if not isinstance(text, str) or not note or (note.properties, note.body) != (properties, body):
        text = new_note(properties, body)
    # The other vault knew this date from its history.
    if (
        line.get("created") not in (None, "", clock.today())
        and "created" not in properties
        and not (note and note.problems)
    ):
        return with_properties(text, {"created": line["created"]})
    return text


def _entry(request: SourceRequest, place: str, line: dict[str, Any], file: str) -> FoundNote:
    nested = line.get("properties")
    given = {**line, **(nested if isinstance(nested, dict) else {})}
    fields = {property_key(key): value for key, value in given.items() if key != "properties"}
    body = fields.pop("body" if "body" in fields else "text", None)
    if not isinstance(body, str):
        raise damaged(place, "has no `body` with the note's text")
    told: dict[str, object] = {key: fields[key] for key in ("source", "project") if key in fields}
    note = read_note("note.md", new_note(told, "").encode())
    project = request.projects.with_id(note.project) if note.project else UNKNOWN
    names = tuple(str(fields[key]) for key in ("path", "name", "title") if fields.get(key))
    key = f"{file} {fields['id']}" if fields.get("id") else f"{note.project} {fields.get('title')} {body}"
    created = required_day(place, str(fields.get("created") or ""))
    return FoundNote(place, key, body, {**fields, "created": created, "origin": file}, note.source, project, names)
