"""A folder of markdown files, such as an Obsidian vault."""

import re
from pathlib import Path

from tyl.host.errors import TylError
from tyl.importers.source import (
    Found,
    FoundNote,
    Skipped,
    SourcePage,
    SourceRequest,
    first_day,
    origin,
    read_pages,
    required_path,
    status_of,
)
from tyl.importers.source_projects import UNKNOWN
from tyl.vault.notes.note import Source
from tyl.vault.notes.reader import read_note
from tyl.vault.vault import Vault


def read(request: SourceRequest) -> Found:
    root = required_path(request, "a folder or a file of markdown")
    if (vault := request.projects.caller.vault.root).is_relative_to(root):
        raise TylError(
            f"{root} holds the vault, which would get each of its notes twice; name a folder beside {vault}."
        )
    templates = Vault(root).templates if (root / ".obsidian").is_dir() else ()
    for page in read_pages(root):
        if isinstance(page, Skipped):
            yield page
        elif templates and page.file.relative_to(root).as_posix().lower().startswith(templates):
            yield Skipped(origin(page.file), "it is a template")
        else:
            yield page_entry(request, root, page)


def page_entry(request: SourceRequest, root: Path, page: SourcePage) -> FoundNote:
    path = page.file.name if page.file == root else page.file.relative_to(root).as_posix()
    note, place = read_note(f"{page.file.stem}.md", page.text.encode()), origin(page.file)
    written = page.header.get("source")
    # The note gets a new name, and its old one often says more than its first heading, such as "Overview".
    title = note.title if page.header.get("title") or re.match(r"#\s|.+\n=+\s", f"{page.body}\n") else note.name
    aliases = tuple(name for name in dict.fromkeys((*note.aliases, note.name)) if name != title)
    header = {
        **page.header,
        "type": note.type,
        "title": title if page.body or page.header else "",
        "aliases": aliases,
        "created": note.created or first_day(page.header.get("date"), page.header.get("modified")) or page.day,
        "created_as_written": None if note.created else page.header.get("created"),
        "original_source": None if str(written).lower() in tuple(Source) else written,
        "origin": place,
    }
    if isinstance(status := page.header.get("status"), str):
        header["status"] = status_of(status)
    project = request.projects.written(note.project) if note.project else UNKNOWN
    if project == UNKNOWN and note.project not in ("", UNKNOWN.id):
        header["original_project"] = note.project
    names = (path, title, *note.aliases)
    return FoundNote(place, place, page.body, header, note.source, project, names, str(root))
