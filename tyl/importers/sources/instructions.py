"""CLAUDE.md, AGENTS.md, and Claude Code's and Cursor's rules, as one note for each statement."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from tyl.host import git
from tyl.host.client_folders import claude_folder, codex_folder
from tyl.host.messages import one_line
from tyl.host.projects import Project, find_project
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
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.names import TITLE_LENGTH, title_of
from tyl.vault.notes.note import Source
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import list_items, new_note
lazy from tyl.host.blame import days_written

# Each pattern's group is the folder that the file applies to.
_READERS = {
    r"(.*/)?\.claude/(?:CLAUDE\.md|rules/.+\.md)": ("claude-code",),
    r"(.*/)?CLAUDE(?:\.local)?\.md": ("claude-code",),
    r"(.*/)?\.claude/AGENTS\.md": (),
    r"()AGENTS\.override\.md": ("codex",),
    r"()AGENTS\.md": ("codex", "cursor"),
    r"(.*/)AGENTS\.md": ("cursor",),  # Codex reads it only when it is started there
    r"(.*/)?(?:\.cursor/rules/.+\.mdc?|\.cursorrules)": ("cursor",),
}
_USUAL = ("CLAUDE*.md", "AGENTS*.md", ".claude/*.md", ".claude/rules/**/*.md", ".cursor/rules/**/*", ".cursorrules")
_CLAUDES_OWN = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_OVERRIDE = "AGENTS.override.md"
_PRIVATE = ("CLAUDE.local.md", _OVERRIDE)
_IMPORT = re.compile(r"(?ms)^```.*?^```|`[^`\n]*`|<!--.*?-->|(?<!\S)@(\S+\.md)\b")
_IMPORT_LINE = re.compile(r"(?m)^(?:[-*] )?@\S+\.md[ \t]*$")
_IMPORT_DEPTH = 4


class Loaded(NamedTuple):
    file: Path
    clients: tuple[str, ...]
    folder: str = ""  # that it applies to, from the project's root
    is_pulled_in: bool = False  # by `@path`, so it may be any document


class Statement(NamedTuple):
    heading: str
    text: str
    opening: str = ""  # what introduces its list, with the colon

    @property
    def body(self) -> str:
        """It starts as the title does, so that an agent is not given the same words twice."""
        is_block = re.match(r"```|~~~|[|>]|\d+[.)] |    ", self.text)
        return ("\n\n" if is_block else " ").join(filter(None, (self._context, self.text)))

    @property
    def title(self) -> str:
        text = re.sub(r"(?m)^\s*(?:#|//).*", "", self.text) if self.text.startswith("```") else self.text
        return f"{self._context} {title_of(text)}".strip()

    @property
    def _context(self) -> str:
        """A bullet under "Never" means its opposite without it."""
        return " ".join(filter(None, (self.heading and f"{self.heading}:", self.opening)))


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
    names = {file.relative_to(root).as_posix() for pattern in _USUAL for file in root.glob(pattern)}
    if project and project.in_git:
        listed = git.fields(git.run(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
        names.update(name for name in listed if name.endswith((".md", ".mdc", ".cursorrules")))
    for name in sorted(names):
        for pattern, clients in _READERS.items():
            if (found := re.fullmatch(pattern, name)) and (root / name).is_file():
                folder = found[1] or ""
                readers = _agents_readers(root / folder, clients) if name.endswith("AGENTS.md") else clients
                yield Loaded(root / name, readers, folder)
                break


def _agents_readers(folder: Path, usual: tuple[str, ...]) -> tuple[str, ...]:
    """Claude Code reads AGENTS.md where it finds no file of its own, and Codex unless it is overridden."""
    own = (above / name for above in (folder, *folder.parents) for name in _CLAUDES_OWN)
    has_own = any(file.is_file() and file.parent != claude_folder() for file in own)
    others = (client for client in usual if client != "codex" or not (folder / _OVERRIDE).is_file())
    return (*(() if has_own else ("claude-code",)), *others)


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
        elif loaded.file.name in _PRIVATE and not request.private:
            yield Skipped(origin(loaded.file), PRIVATE)
        elif isinstance(read := read_page(real if project else loaded.file), Skipped):
            yield read
        else:
            pages[real] = read, loaded
            if "claude-code" in loaded.clients and depth < _IMPORT_DEPTH:
                for name in filter(None, _IMPORT.findall(read.body)):
                    file = loaded.file.parent / (Path.home() / name[2:] if name.startswith("~/") else name)
                    queue.append((Loaded(file, ("claude-code",), loaded.folder, is_pulled_in=True), depth + 1))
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
    is_always = str(page.header.get("alwaysapply")).lower() == "true"
    written = None if is_always else page.header.get("paths") or page.header.get("globs")
    globs = read_note("rule.md", new_note({"paths": written}, "").encode()).paths
    paths = [loaded.folder + (glob if "/" in glob or not loaded.folder else f"**/{glob}") for glob in globs]
    is_optional = page.file.suffix == ".mdc" and not is_always and not globs  # Cursor loads it only when asked
    whole, days = f"{project and project.id} {place}", _days(page, project)
    if not (found := pieces(_IMPORT_LINE.sub("", page.body))):
        yield Emptied(whole)
    for piece in found:
        written_on = (days.get(line.lstrip("-*+ \t").rstrip(), "") for line in piece.text.split("\n") if line.strip())
        header = {
            "type": "reference" if is_optional or loaded.is_pulled_in else "rule",
            "title": piece.title,
            "created": max(written_on) or page.day,
            "paths": paths or ([f"{loaded.folder}**"] if loaded.folder else []),
            "origin": place,
            "loaded_by": [] if is_optional else list(loaded.clients),
        }
        key = f"{project and project.id} {header['paths']} {piece.body}"
        yield FoundNote(f"{place}: {piece.title}", key, piece.body, header, Source.USER, project, part_of=whole)


def _days(page: SourcePage, project: Project | None) -> dict[str, str]:
    """When each line was written, so that drift compares it with the code as it was then."""
    if not project or not project.in_git:
        return {}
    return {line.lstrip("-*+ \t").rstrip(): day.isoformat() for line, day in days_written(project.root, page.file)}


def pieces(body: str) -> list[Statement]:
    """One for each bullet or paragraph. Code, tables and numbered steps stay with the text before them."""
    lines = without_comments(body).split("\n")

    def text_of(node: SyntaxTreeNode) -> str:
        return "\n".join(lines[slice(*node.map or (0, 0))]).strip("\n").rstrip()

    found: list[Statement] = []
    headings: dict[str, str] = {}
    before = ""  # the kind of block
    blocks = SyntaxTreeNode(MarkdownIt("commonmark").enable("table").disable("inline").parse("\n".join(lines))).children
    has_title = [block.tag for block in blocks if block.type == "heading"][1:].count("h1") == 0
    for block in blocks:
        heading = ", ".join(
            text for tag, text in headings.items() if tag != "h1" or not has_title or len(headings) == 1
        )
        introduces = before == "paragraph" and found[-1].text.rstrip("*_").endswith((":", "："))
        if block.type == "heading":
            headings = {tag: text for tag, text in headings.items() if tag < block.tag}
            headings[block.tag] = block.children[0].content.rstrip(":")
        elif block.type == "bullet_list":
            opening = one_line(found[-1].text) if introduces else ""
            if len(opening) > TITLE_LENGTH:  # it stays a piece, or every bullet would have the same title
                opening = re.split(r"(?<=\S\S[.!?]) (?=[A-Z`*])|[。！？]", opening)[-1]
            elif introduces:
                found.pop()
            found += (Statement(heading, _unbulleted(text_of(item)), opening) for item in block.children)
        elif introduces or (block.type not in ("paragraph", "hr") and before == "paragraph"):
            found[-1] = Statement(heading, f"{found[-1].text}\n\n{text_of(block)}")
        elif block.type != "hr":
            found.append(Statement(heading, text_of(block)))
        before = block.type
    return [piece for piece in found if piece.text.strip()]


def _unbulleted(item: str) -> str:
    first, _, rest = re.sub(r"^\s*[-*+]\s*", "", item).partition("\n")
    return f"{first}\n{dedent(rest)}".rstrip()
