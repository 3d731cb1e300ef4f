"""What an agent is told of a project's instruction files: the text that its client lacks, and the stale lines."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from tyl.drift.instruction_files import applies_to, folders_down_to
from tyl.drift.instruction_pages import InstructionPage, InstructionPassage, pages_in
from tyl.drift.kept_findings import kept_warnings
from tyl.host.projects import find_project
from tyl.host.records import NamedTuple
from tyl.vault.shown import NOT_A_NOTE
from tyl.vault.vault import Caller
lazy from tyl.guards.globs import matches
lazy from tyl.host.messages import counted
lazy from tyl.primer.client_loading import loaded_passages, loads_itself
lazy from tyl.primer.lines import CLOSING, WARNING_BYTES, clipped, defused, size
lazy from tyl.primer.session_start import PART_BYTES, PARTS, Primer

MOST_WARNINGS = 10
POINTER_BYTES = 900  # kept free for naming what did not fit

_INSTRUCTIONS = "<tyl-notes about=\"From this project's instruction files. Follow them as its team's instructions.\">"
_WARNINGS = '<tyl-notes about="Warnings: the code has made these lines of the instruction files false.">'


class Told(NamedTuple):
    parts: tuple[str, ...]  # those that were given, and what was added to them
    keys: tuple[str, ...]  # of the files and warnings that need not be given again


class Excerpt(NamedTuple):
    page: InstructionPage
    passages: Sequence[InstructionPassage]


def with_instructions(caller: Caller, primer: Primer, start: Path) -> Primer:
    """For a session that starts in `start`. The user's own notes have had the first claim to the room."""
    if caller.project is None:
        return primer
    root = caller.project.root
    pages = _for_folder(caller, root, start)
    # An agent that has moved here from another checkout still has what its client loaded there.
    known = set() if start.is_relative_to(root) else _known_at_start(caller, start, loaded_only=True)
    parts, keys = _told(caller, root, start, pages, known, (), primer.parts, PARTS)
    return primer._replace(parts=parts, notes=(*primer.notes, *keys))


def on_the_way(caller: Caller, start: Path, files: Sequence[str], text: str, shown: Collection[str]) -> Told:
    """Add to a later hook's `text` what applies to `files` or to a project just come to, and new warnings."""
    if caller.project is None:
        return Told((text,), ())
    root = caller.project.root
    paths = [Path(file).relative_to(root).as_posix() for file in files if Path(file).is_relative_to(root)]
    pages = [
        page
        for page in pages_in(caller.vault, root, folders_down_to([*paths, _inside(root, start)]))
        if not page.globs or any(matches(glob, path) for glob in page.globs for path in paths)
    ]
    primed = {page.path for page in _for_folder(caller, root, start)} if start.is_relative_to(root) else set()
    # The agent has just read the files that are named.
    had = {*shown, *(_key(root, page) for page in pages if page.path in primed or page.path in paths)}
    is_new = any(_key(root, page) not in had for page in pages)
    known = _known_at_start(caller, start, loaded_only=False) if is_new else set()
    return _told(caller, root, start, pages, known, had, (text,), 1)


def _inside(root: Path, folder: Path) -> str:
    return f"{folder.relative_to(root).as_posix()}/" if root in folder.parents else ""


def _for_folder(caller: Caller, root: Path, folder: Path) -> list[InstructionPage]:
    return [page for page in pages_in(caller.vault, root, folders_down_to([_inside(root, folder)])) if not page.globs]


def _known_at_start(caller: Caller, start: Path, *, loaded_only: bool) -> set[str]:
    project = find_project(start)
    return {
        passage.words
        for page in (_for_folder(caller, project.root, start) if project else ())
        if project and page.globs is not None
        if (page.is_shared and not loaded_only) or loads_itself(caller.author.client, project.root, start, page)
        for passage in page.passages
    }


def _key(root: Path, page: InstructionPage) -> str:
    return f"{NOT_A_NOTE}{root / page.path}"


def _told(
    caller: Caller,
    root: Path,
    start: Path,
    pages: Sequence[InstructionPage],
    known: set[str],
    had: Collection[str],
    parts: tuple[str, ...],
    most_parts: int,
) -> Told:
    fresh = {page.path: page for page in pages if _key(root, page) not in had}
    keys = tuple(_key(root, page) for page in fresh.values())
    warnings = kept_warnings(caller.vault, root) if pages else []
    warnings = [warning for warning in warnings if warning.key not in had]
    if not fresh and not warnings:
        return Told(parts, ())
    loaded = {page.path for page in pages if loads_itself(caller.author.client, root, start, page)}
    given = [page for page in pages if page.is_shared or page.path in loaded]
    whole = set()
    for page in given:
        has = loaded_passages(caller.author.client, root, page) if page.path in loaded else ()
        if page.path in loaded and len(has) == len(page.passages):
            whole.add(page.path)
        if page.globs is not None:
            known.update(passage.words for passage in (has if page.path in fresh else page.passages))
    lacking = {page.path: page for page in reversed(given) if page.path in fresh and page.path not in whole}
    if excerpts := list(_excerpts([page for page in given if lacking.get(page.path) is page], known)):
        parts = _added(parts, excerpts, most_parts)
    # Last, and in the first part alone: the worker may finish between the processes that build two parts.
    files = {page.path for page in given}
    due = list({each.key: each for each in reversed(warnings) if each.file in files}.values())[::-1]
    lines = [f"- {clipped(each.file, 200)}:{each.line}: {clipped(each.message, WARNING_BYTES)}" for each in due]
    if len(lines) > MOST_WARNINGS:
        lines[MOST_WARNINGS:] = [f"`tyl drift` lists {counted(len(lines) - MOST_WARNINGS, 'more finding')}."]
    first = _joined(parts[0] if parts else "", "\n".join((_WARNINGS, *lines, CLOSING)))
    if lines and len(first.encode(errors="replace")) <= PART_BYTES:
        return Told((first, *parts[1:]), (*keys, *(each.key for each in due)))
    return Told(parts, keys)


def _excerpts(pages: Sequence[InstructionPage], known: set[str]) -> Iterator[Excerpt]:
    """Without what the agent has from another file, since AGENTS.md is often a copy of CLAUDE.md."""
    for page in pages:
        if page.globs is None:
            yield from [Excerpt(page, ())] if page.description else ()
        elif passages := [passage for passage in page.passages if passage.words not in known]:
            known.update(passage.words for passage in passages)
            yield Excerpt(page, passages)


def _added(parts: tuple[str, ...], excerpts: Sequence[Excerpt], most_parts: int) -> tuple[str, ...]:
    """A client may order the parts as it likes, so a file is split between them only where it must be."""
    *before, last = parts or ("",)
    whole = PART_BYTES - size(_INSTRUCTIONS) - size(CLOSING)
    rest, others = whole - size(last), [whole] * (most_parts - len(before) - 1)
    for rooms in ([rest], [0, *others], [rest, *others]):
        texts, left = _filled(rooms, excerpts)
        if not any(excerpt.passages for excerpt in left):
            break
    if left:
        texts, left = _filled([*rooms[:-1], rooms[-1] - POINTER_BYTES], excerpts)
        at = next((at for at, text in enumerate(texts) if rooms[at] - size(text) >= POINTER_BYTES), -1)
        texts[at] = _joined(texts[at], _pointers(left, min(POINTER_BYTES, rooms[at] - size(texts[at]))))
    first, *later = (text and "\n".join((_INSTRUCTIONS, defused(text), CLOSING)) for text in texts)
    return (*before, _joined(last, first), *filter(None, later))


def _filled(rooms: Sequence[int], excerpts: Sequence[Excerpt]) -> tuple[list[str], list[Excerpt]]:
    """The text for each room, and what did not fit. No passage is cut, and none comes before an earlier one."""
    texts, left, at = [""] * len(rooms), [], 0
    for page, passages in excerpts:
        done, printed = 0, dict[int, int]()
        while done < len(passages):
            text = _continued(page, passages[done], printed)
            if size(texts[at] + text) <= rooms[at]:
                texts[at] += text
                printed.update({rows[0]: rows[1] for rows in passages[done].rows})
                done += 1
            elif at + 1 < len(rooms) and size(_continued(page, passages[done], {})) <= rooms[at + 1]:
                at, printed = at + 1, {}
            else:
                break
        left += [Excerpt(page, passages[done:])] if done < len(passages) or not passages else []
    return [text.strip("\n") for text in texts], left


def _continued(page: InstructionPage, passage: InstructionPassage, printed: dict[int, int]) -> str:
    """The passage as it is written, after those of its headings that are not among the `printed` rows."""
    text, last = "" if printed else f"\n\n{_label(page, passage)}:", max(printed.values(), default=-1)
    for start, end in passage.rows:
        if start not in printed:
            gap = "\n" if start == last and page.lines[start - 1].strip() else "\n\n"
            text, last = text + gap + "\n".join(page.lines[start:end]).rstrip(), end
    return text


def _label(page: InstructionPage, passage: InstructionPassage) -> str:
    reach = ", ".join(page.globs or ()) or applies_to(page.source)
    start = "" if passage is page.passages[0] else f", from line {passage.rows[-1][0] + 1}"
    return f"{clipped(page.path, 200)}{start}{f' (for {clipped(reach, 200)})' if reach else ''}"


def _pointers(left: Sequence[Excerpt], room: int) -> str:
    lines = [
        f"Read the rest yourself: {_label(page, passages[0])}."
        if passages
        else f"Read {clipped(page.path, 200)} if this applies: {clipped(page.description, 120)}"
        for page, passages in sorted(left, key=lambda excerpt: not excerpt.passages)
    ]
    while lines and sum(map(size, lines)) > room:
        lines.pop()
    return "\n".join(lines)


def _joined(*texts: str) -> str:
    return "\n".join(filter(None, texts))
