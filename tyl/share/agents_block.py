"""tyl's block in a project's `AGENTS.md`, through which the shared notes reach an agent that has no tyl.

It is one flat list with a line for each note, and no heading or count, so that git can join two branches' lines.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile
from pathlib import Path

from tyl.drift.instruction_files import BEGIN, END
from tyl.drift.instruction_pages import CODEX_BYTES
from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.note import SHARED_FOLDER, Note, Status

AGENTS_FILE = "AGENTS.md"
MAX_FILE_BYTES = 1_000_000
RULES_BYTES = 16_000
INDEX_BYTES = 3000
RULE_WIDTH = 700
TITLE_WIDTH = 120

_OPENING = (
    f"The team's notes are in `{SHARED_FOLDER}/`, and `tyl share` writes this list from them. Follow each rule. "
    "Read another note when it bears on your task, and search that folder for more."
)
_CLAUDE_FILES = {"CLAUDE.md": f"@{AGENTS_FILE}", ".claude/CLAUDE.md": f"@../{AGENTS_FILE}"}
_ATTRIBUTES = ".gitattributes"


def block_lines(notes: Sequence[Note]) -> list[str]:
    """Where not all fit, pinned and older notes do, so that a new one changes no line but its own."""
    replaced = {target for note in notes for target in note.targets("supersedes")}
    current = [note for note in notes if note.status is Status.CURRENT and note.name not in replaced]
    current.sort(key=lambda note: (not note.pinned, note.created, note.path))
    rules = _fitting((note for note in current if note.type == "rule"), RULES_BYTES)
    others = _fitting((note for note in current if note.type != "rule"), INDEX_BYTES)
    return [*sorted(rules), *sorted(others)]


def line_for(note: Note) -> str:
    file = f" (`{SHARED_FOLDER}/{note.path.rpartition(f'/{SHARED_FOLDER}/')[2]}`)"
    return (rule_text(note) if note.type == "rule" else _listed(note.type, _title(note))) + file


def rule_text(note: Note) -> str:
    """Its line, up to the name of its file."""
    title, body = _title(note), without_comments(note.body[: 10 * RULE_WIDTH]).strip()
    heading, _, below = body.partition("\n")
    body = one_line(below if heading.startswith("#") and heading.strip("# ") == title else body)
    is_said = body.startswith(title.rstrip("…")) or (body and note.title == note.name)
    text = one_line(body if is_said else f"{title}: {body}" if body else title, RULE_WIDTH)
    where = f" for `{one_line(', '.join(note.paths), TITLE_WIDTH)}`" if note.paths else ""
    return _listed(f"rule{where}", text)


def _title(note: Note) -> str:
    return one_line(without_comments(note.title), TITLE_WIDTH)


def _listed(kind: str, text: str) -> str:
    """Outside code, a client takes `@name` for a file to load."""
    text = re.sub(r"`[^`]*`|(?<!\S)(@[^\s`]+)", lambda found: f"`{found[1]}`" if found[1] else found[0], text)
    return f"- {kind[0].upper()}{kind[1:]}: {text}"


def _fitting(notes: Iterable[Note], room: int) -> list[str]:
    lines = list(map(line_for, notes))
    sizes = accumulate(len(git.encode(line)) + 1 for line in lines)
    return lines[: len(list(takewhile(lambda size: size <= room, sizes)))]


def block_span(text: str) -> range:
    """The numbers of the block's lines from 0, with both marks; empty if there is none."""
    rows = [row.strip("\ufeff \r") for row in text.split("\n")]
    if BEGIN not in rows and END not in rows:
        return range(0)
    if BEGIN not in rows or END not in rows[rows.index(BEGIN) :]:
        raise TylError(f"{AGENTS_FILE} has only half of tyl's block; put `{BEGIN}` before it and `{END}` after it.")
    return range(rows.index(BEGIN), rows.index(END, rows.index(BEGIN)) + 1)


def with_block(text: str, lines: Sequence[str]) -> str:
    """No byte outside the block changes. Without lines there is no block."""
    span, rows, newline = block_span(text), text.split("\n"), _newline(text)
    block = newline.join((BEGIN, _OPENING, "", *lines, END, "")) if lines else ""
    if not span:
        return _appended(text, block, gap=True) if block else text
    before = "".join(f"{row}\n" for row in rows[: span.start]) or "\ufeff" * text.startswith("\ufeff")
    return before + block + "\n".join(rows[span.stop :])


def is_out_of_date(root: Path, notes: Sequence[Note]) -> bool:
    """A merge may leave the lines in another order, which does no harm."""
    text = read_inside(root, AGENTS_FILE)
    return set(with_block(text, block_lines(notes)).splitlines()) != set(text.splitlines())


def is_cut_by_codex(text: str) -> bool:
    rows = text.split("\n")[: block_span(text).stop]
    return len(git.encode("\n".join(rows))) > CODEX_BYTES


def instruction_edits(root: Path, notes: Sequence[Note]) -> dict[str, str]:
    """The new text of each file that must change for these notes to reach every agent, and for branches to merge."""
    agents, lines = real_name(root, AGENTS_FILE), block_lines(notes)
    edits = {agents: with_block(read_inside(root, agents), lines)}
    if lines and (claude := _claude_file_without_block(root)):
        edits[real_name(root, claude)] = _appended(read_inside(root, claude), _CLAUDE_FILES[claude], gap=True)
    if lines and git.run(root, "check-attr", "merge", "--", agents).endswith(": unspecified\n"):
        edits[real_name(root, _ATTRIBUTES)] = _appended(read_inside(root, _ATTRIBUTES), f"/{agents} merge=union")
    return {path: text for path, text in edits.items() if text != read_inside(root, path)}


def _claude_file_without_block(root: Path) -> str:
    """Claude Code reads `AGENTS.md` by itself only where it finds no file of its own."""
    own = [name for name in _CLAUDE_FILES if (root / name).is_file()]
    for name in own:
        is_imported = re.search(rf"(?<!\S)@(?:\./)?{re.escape(_CLAUDE_FILES[name][1:])}(?!\S)", read_inside(root, name))
        if is_imported or real_name(root, name) == real_name(root, AGENTS_FILE):
            return ""
    return next(iter(own), "")


def real_name(root: Path, name: str) -> str:
    """Of the file that a link leads to, which may not be outside the project or inside its `.git`."""
    file = (root / name).resolve()
    if not file.is_relative_to(root) or ".git" in map(str.lower, file.relative_to(root).parts):
        raise TylError(f"{name} is a link that leads out of the project; replace it with a file.")
    return file.relative_to(root).as_posix()


def read_inside(root: Path, name: str) -> str:
    """Empty if there is no such file."""
    if not (file := root / real_name(root, name)).is_file():
        return ""
    if file.stat().st_size > MAX_FILE_BYTES:
        raise TylError(f"{name} is over the limit of {MAX_FILE_BYTES:,} bytes; shorten it.")
    if "\0" in (text := git.decode(file.read_bytes())):
        raise TylError(f"{name} is not UTF-8 text; convert it first.")
    return text


def _appended(text: str, more: str, *, gap: bool = False) -> str:
    newline = _newline(text)
    if text.strip("\ufeff"):
        text += "" if text.endswith("\n") else newline
        text += newline if gap and not text.endswith(newline * 2) else ""
    return text + more.removesuffix(newline) + newline


def _newline(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
