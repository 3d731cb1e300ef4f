"""CLAUDE.md, AGENTS.md, and Claude Code's and Cursor's rules, as one note for each statement."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tyl.drift.instruction_files import IMPORT_DEPTH, applies_to, files_in, instruction_files
from tyl.drift.statements import own_text, pieces, pulled_in, reach
from tyl.host.client_folders import claude_folder, codex_folder
from tyl.host.projects import Project, find_project
from tyl.host.records import NamedTuple
from tyl.importers.source import (
    PRIVATE,
    Emptied,
    Found,
    FoundNote,
    Skipped,
    SourcePage,
    SourceRequest,
    origin,
    read_page,
)
from tyl.vault.notes.note import Source
from tyl.vault.notes.writer import list_items
lazy from tyl.host.blame import days_written

_PERSONAL_READERS = {"CLAUDE.local.md": ("claude-code",), "AGENTS.override.md": ("codex",)}


class Loaded(NamedTuple):
    file: Path
    clients: tuple[str, ...]  # that load it, if it is a file that tyl does not read in place
    folder: str = ""  # that it applies to, from the project's root
    is_pulled_in: bool = False  # by `@path`, so it may be any document


def read(request: SourceRequest) -> Found:
    if request.path is None:
        claude = [claude_folder() / "CLAUDE.md", *sorted(claude_folder().glob("rules/**/*.md"))]
        own = [*(Loaded(file, ("claude-code",)) for file in claude), Loaded(codex_folder() / "AGENTS.md", ("codex",))]
        yield from _entries(request, None, [each for each in own if each.file.exists()])
    here = request.projects.caller.project
    if path := request.path or (here and here.root):
        project = find_project(path if path.is_dir() else path.parent)
        root = project.root if project else path.parent if path.is_file() else path
        files = [each for each in _files(root, project) if each.file.is_relative_to(path)]
        is_markdown = path.is_file() and path.suffix.lower() in (".md", ".mdc")
        yield from _entries(request, project, files or [Loaded(path, ())] * is_markdown)


def _files(root: Path, project: Project | None) -> Iterator[Loaded]:
    listed = instruction_files(root) if project and project.in_git else []
    for name in sorted({*files_in(root, ""), *listed}):
        yield Loaded(root / name, _PERSONAL_READERS.get(name.rpartition("/")[2], ()), applies_to(name))


def _entries(request: SourceRequest, project: Project | None, files: list[Loaded]) -> Found:
    """A file that several others link to or pull in is read once, as loaded by all their clients."""
    pages: dict[Path, tuple[SourcePage, Loaded]] = {}
    queue = [(loaded, 0) for loaded in files]
    for loaded, depth in queue:
        real = loaded.file.resolve()
        if real in pages:
            page, first = pages[real]
            pages[real] = page, first._replace(clients=tuple(sorted({*first.clients, *loaded.clients})))
        elif project and not real.is_relative_to(project.root):
            yield Skipped(origin(loaded.file), "it is outside the project; import it by its own path")
        elif loaded.file.name in _PERSONAL_READERS and not request.private:
            yield Skipped(origin(loaded.file), PRIVATE)
        elif isinstance(read := read_page(real if project else loaded.file), Skipped):
            yield read
        else:
            pages[real] = read, loaded
            if depth < IMPORT_DEPTH and loaded.clients != ("codex",) and loaded.file.suffix == ".md":
                for name in pulled_in(read.body):
                    file = loaded.file.parent / (Path.home() / name[2:] if name.startswith("~/") else name)
                    queue.append((Loaded(file, loaded.clients, loaded.folder, is_pulled_in=True), depth + 1))
    statements = [each for page, loaded in pages.values() for each in _statements(page, loaded, project)]
    yield from (each for each in statements if isinstance(each, Emptied))
    yield from _once_each(each for each in statements if isinstance(each, FoundNote))


def _once_each(entries: Iterator[FoundNote]) -> Iterator[FoundNote]:
    """AGENTS.md is often a copy of CLAUDE.md."""
    same: dict[str, list[FoundNote]] = defaultdict(list)
    for entry in entries:
        same[entry.key].append(entry)
    for group in same.values():
        clients = sorted({client for entry in group for client in list_items(entry.header["loaded_by"])}, key=str)
        yield group[0]._replace(header={**group[0].header, "loaded_by": clients})


def _statements(page: SourcePage, loaded: Loaded, project: Project | None) -> Iterator[FoundNote | Emptied]:
    place = page.file.relative_to(project.root).as_posix() if project else origin(page.file)
    paths = reach(page.file.name, loaded.folder, page.header)
    whole, days = f"{project and project.id} {place}", _days(page, project)
    if not (found := pieces(own_text(page.body))):
        yield Emptied(whole)
    for piece in found:
        written_on = (days.get(line.lstrip("-*+ \t").rstrip(), "") for line in piece.text.split("\n") if line.strip())
        header = {
            "type": "reference" if paths is None or loaded.is_pulled_in else "rule",
            "title": piece.title,
            "created": max(written_on) or page.day,
            "paths": paths or ([f"{loaded.folder}**"] if loaded.folder else []),
            "origin": place,
            "loaded_by": list(loaded.clients),
        }
        key = f"{project and project.id} {header['paths']} {piece.body}"
        yield FoundNote(f"{place}: {piece.title}", key, piece.body, header, Source.USER, project, part_of=whole)


def _days(page: SourcePage, project: Project | None) -> dict[str, str]:
    """When each line was written, so that drift compares it with the code as it was then."""
    if not project or not project.in_git:
        return {}
    return {line.lstrip("-*+ \t").rstrip(): day.isoformat() for line, day in days_written(project.root, page.file)}
