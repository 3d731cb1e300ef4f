"""Claude Code's auto-memory: a folder for each project, with an index that every session loads."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote
lazy from typing import Any

from tyl.drift.statements import pieces
from tyl.host.client_folders import claude_folder
from tyl.host.projects import Project
from tyl.importers.source import (
    Emptied,
    Found,
    FoundNote,
    Skipped,
    SourcePage,
    SourceRequest,
    first_day,
    origin,
    read_pages,
    status_of,
)
from tyl.importers.source_projects import UNKNOWN
from tyl.sessions.payloads import Payload
from tyl.vault.notes.names import title_of, wikilink
from tyl.vault.notes.note import Source

CLIENT = "claude-code"
INDEX = "MEMORY.md"

_LOADED_LINES, _LOADED_CHARACTERS = 200, 25_000  # of the index; the files that it lists are not loaded
_POINTER = re.compile(r"(?m)^[ \t]*[-*] +\[.*?\]\(<?(?:\./)?([^()<>:\n]+\.md)>?\).*$")

_TYPES = {
    **dict.fromkeys(("feedback", "rule"), "rule"),
    **dict.fromkeys(("worked", "failed", "bug", "finding"), "lesson"),
    **dict.fromkeys(("handoff", "todo", "status"), "status"),
    **dict.fromkeys(("reference", "research"), "reference"),
    "decision": "decision",
    "synthesis": "insight",
}
_SOURCES = {"user-explicit": Source.USER, "user": Source.USER, "system-generated": Source.SYSTEM}
_AGENTS_SECTION = re.compile(r"(?ms)^## (?:History|Evidence|Update \d).*?(?=^## |\Z)")


def read(request: SourceRequest) -> Found:
    for found in read_folders(request, [request.path] if request.path else usual_places(request)):
        yield found._replace(source=Source.AGENT) if isinstance(found, FoundNote) else found


def usual_places(request: SourceRequest) -> list[Path]:
    moved = (_moved_by(claude_folder() / "settings.json"), *_moved_by_projects(request))
    return list(dict.fromkeys((claude_folder(), *filter(None, moved))))


def _moved_by(settings: Path) -> Path | None:
    """Claude Code takes only a path from the root or from the home."""
    with suppress(OSError, ValueError, RuntimeError):
        folder = Path(Payload(json.loads(settings.read_bytes())).text("autoMemoryDirectory")).expanduser()
        return folder if folder.is_absolute() else None
    return None


def _moved_by_projects(request: SourceRequest) -> dict[Path, Project]:
    users: dict[Path, dict[str, Project]] = {}
    for project in request.projects.known:
        for name in ("settings.local.json", "settings.json"):
            settings = project.root / ".claude" / name
            folder = None if settings.parent == claude_folder() else _moved_by(settings)
            # A repository's settings cannot claim another project's memory.
            if folder and not folder.resolve().is_relative_to((claude_folder() / "projects").resolve()):
                users.setdefault(folder, {})[project.id] = project
    return {folder: _owner(request, [*projects.values()]) for folder, projects in users.items()}


def _owner(request: SourceRequest, projects: list[Project]) -> Project:
    """A folder that several projects share is of none of them, but is refused if one of them is."""
    return next(filter(request.projects.refusal, projects), UNKNOWN if projects[1:] else projects[0])


def read_folders(request: SourceRequest, places: list[Path]) -> Found:
    moved = _moved_by_projects(request)
    for folder in dict.fromkeys(folder for place in places for folder in _memory_folders(place)):
        project = moved.get(folder) or (
            request.projects.of_claude(folder.parent) if folder.name == "memory" else UNKNOWN
        )
        pages = list(read_pages(folder))
        index = next((page for page in pages if isinstance(page, SourcePage) and page.file == folder / INDEX), None)
        if index and pages == [index] and not pieces(_POINTER.sub("", index.body)):
            yield Emptied(origin(folder))
        for page in pages:
            if isinstance(page, Skipped):
                yield page
            elif page is index:
                yield from _index_entries(page, project)
            elif page.file.name == "BACKLOG.md":
                yield Skipped(origin(page.file), "it is a list of tasks, not a memory")
            else:
                yield from card_entries(page, folder, project)


def _memory_folders(place: Path) -> list[Path]:
    """`place` is Claude Code's folder, its `projects`, one project's folder, or a memory folder."""
    patterns = ("projects/*/memory", "*/memory", "memory", "agent-memory/*")
    found = sorted({folder for pattern in patterns for folder in place.glob(pattern) if folder.is_dir()})
    return [place] if place.name == "memory" or (place / INDEX).is_file() else found


def _index_entries(page: SourcePage, project: Project | None) -> Iterator[FoundNote | Skipped]:
    """Its pointers add nothing to the files that they name, but it may hold prose of its own."""
    folder, place = page.file.parent, origin(page.file)
    for name in map(unquote, _POINTER.findall(page.body)):
        if not (folder / name).exists():
            yield Skipped(origin(folder / name), f"{INDEX} lists it, but it does not exist")
    loaded = {piece.text for piece in pieces(_POINTER.sub("", _loaded_part(page.text)))}
    for piece in pieces(_POINTER.sub("", page.body)):
        if re.fullmatch(r"(?i).*memory( index)?", piece.heading):
            piece = piece._replace(heading="")
        clients = [CLIENT] if piece.text in loaded else []
        header = {"type": "fact", "title": piece.title, "created": page.day, "origin": place, "loaded_by": clients}
        entry = FoundNote(f"{place}: {piece.title}", f"{place} {piece.body}", piece.body, header, project=project)
        yield entry._replace(family=str(folder), part_of=origin(folder))


def _loaded_part(index: str) -> str:
    """Claude Code keeps whole lines, and counts characters as JavaScript does."""
    lines = index.strip().split("\n")[:_LOADED_LINES]
    ends = accumulate(len(line.encode("utf-16-le")) // 2 + 1 for line in lines)
    return "\n".join(line for line, end in zip(lines, ends, strict=True) if end - 1 <= _LOADED_CHARACTERS)


def card_entries(page: SourcePage, folder: Path, project: Project | None) -> Iterator[FoundNote]:
    nested = page.header.get("metadata")
    fields: Mapping[str, Any] = {**(nested if isinstance(nested, dict) else {}), **page.header}
    kind, source, status, name = (
        str(next(filter(None, map(fields.get, keys)), "")).strip()
        for keys in (("card_kind", "kind", "memory_kind", "type"), ("source",), ("status",), ("name",))
    )
    place = origin(page.file)
    header = {
        "type": _TYPES.get(kind.lower(), "fact"),
        "title": str(fields.get("description", "")) or (name if " " in name else title_of(page.body)),
        "evidence": fields.get("evidence"),
        "status": "superseded" if fields.get("superseded_by") else status_of(status),
        "created": first_day(*map(fields.get, ("created", "last_verified", "modified"))) or page.day,
        "tags": fields.get("tags"),
        "aliases": [name] if name else [],
        "supersedes": fields.get("supersedes"),
        "contradicts": fields.get("contradicts") or fields.get("contradicted_by"),
        "related": fields.get("superseded_by"),
        "origin": place,
    }
    names = tuple(filter(None, (page.file.relative_to(folder).as_posix(), name)))
    author = _SOURCES.get(source.lower(), Source.AGENT)
    card = FoundNote(place, place, page.body, header, author, project, names, str(folder), origin(folder))
    if page.file.parent.name == "signals":
        yield from _signals(card)
    elif author is Source.USER and (added := _AGENTS_SECTION.findall(page.body)):
        yield card._replace(body=_AGENTS_SECTION.sub("", page.body).strip())
        about = {"type": "lesson", "title": f"History of: {header['title']}", "related": wikilink(names[0])}
        kept = {key: header[key] for key in ("created", "status", "origin")}
        yield card._replace(
            key=f"{place} history", body="".join(added), header=about | kept, source=Source.AGENT, names=()
        )
    else:
        yield card


def _signals(card: FoundNote) -> Iterator[FoundNote]:
    """One memory a bullet, each starting with its kind."""
    for piece in pieces(card.body):
        kind = _TYPES.get(piece.text.partition(":")[0].lower(), "fact")
        body = piece._replace(heading="").body
        header = {**card.header, "type": kind, "title": title_of(body), "aliases": []}
        yield card._replace(key=f"{card.key} {body}", body=body, header=header, names=())
