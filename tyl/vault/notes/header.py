"""Find a note's header and read its properties, losing as little as possible when it is damaged."""

import json
import re
lazy from typing import Any

from tyl.host.records import NamedTuple
from tyl.vault.notes.note import RELATIONS, TRIGGER_KEYS, WORDED, Note, Problem
lazy from tyl.vault.notes.header_yaml import HeaderError, Span, load

MAX_HEADER_CHARACTERS = 100_000

_SPELLINGS = {"tag": "tags", "alias": "aliases"} | {
    key.replace("_", joint): key for key in ("stale_after", "derived_from") for joint in ("-", " ", "")
}
_OWN_KEYS = {*Note._fields, *RELATIONS, "description"} - {"author"}
_OPENING = re.compile(r"\ufeff*\s*?-{3,}[ \t]*\r?\n")
_CLOSING = re.compile(r"\n(?:-{3,}|\.\.\.)[ \t]*\r?(?:\n|\Z)")
_KEY_LINE = re.compile(r"""\s*["']?(\w[\w .-]{0,80}?)["']?\s?[:：](?!//)(.*)""")
_ITEM_LINE = re.compile(r"\s*[-*](?:\s(.*))?")
# What tyl and Obsidian write: lines that every YAML reader takes at face value.
_SCALAR = r"""(?:"((?:[^"\\]++|\\["\\]|\\u[0-9a-cA-C][0-9a-fA-F]{3})*+)"|(\w[^:#]*))"""
_SIMPLE_LINE = re.compile(rf"(?:([a-z_][a-z_-]{{0,79}}):|((?:  )?)-)(?: {_SCALAR}?)?")


class Parts(NamedTuple):
    """A text cut in four; joined, they are the text again. Without a header only `body` is set."""

    opening: str
    block: str
    closing: str
    body: str


class Header(NamedTuple):
    properties: dict[str, Any]
    lines: dict[str, int]  # of each key in the file
    problems: tuple[Problem, ...] = ()
    unread: tuple[str, ...] = ()  # the lines of a damaged header that gave no property


def property_key(written: str) -> str:
    key = written.strip().lower()
    return _SPELLINGS.get(key, key)


def cut(text: str) -> Parts:
    """Prose between two rules is no header. One that was never closed ends with its last `key: value` line."""
    if opening := _OPENING.match(text):
        start = opening.end()
        closing = _CLOSING.search(text, start - 1)
        if closing and _is_header(block := text[start : closing.start() + 1]):
            return Parts(opening[0], block, closing[0][1:], text[closing.end() :])
        unclosed = re.compile(r"(?:[\w-]+:.*\n?(?:[ \t]+\S.*\n?)*)*").match(text, start)
        if not closing and unclosed and has_own_key(unclosed[0]):
            return Parts(opening[0], unclosed[0], "", text[unclosed.end() :])
    return Parts("", "", "", text)


def read_header(parts: Parts) -> Header:
    first_line = parts.opening.count("\n") + 1
    block = parts.block.replace("\r\n", "\n")
    if parts.opening and not parts.closing:
        return _damaged(block, first_line, Problem(first_line - 1, "The header never ends; add a `---` line below it."))
    if len(block) > MAX_HEADER_CHARACTERS:
        message = f"The header has more than {MAX_HEADER_CHARACTERS:,} characters; move long text to the body."
        return _damaged(block, first_line, Problem(first_line, message))
    return _simple(block, first_line) or _through_yaml(block, first_line)


def _is_header(block: str) -> bool:
    if _KEY_LINE.match(block.partition("\n")[0]):
        return True
    lines = [line for line in block.split("\n") if not line.startswith("#")]
    is_empty = not block.strip() or (block[0] == "#" and not "".join(lines).strip())
    return is_empty or lines[0].startswith(("-", "{")) or bool(_KEY_LINE.match(lines[0])) or has_own_key(block)


def has_own_key(block: str) -> bool:
    return any((line := _KEY_LINE.match(text)) and property_key(line[1]) in _OWN_KEYS for text in block.split("\n"))


def _simple(block: str, first_line: int) -> Header | None:
    """Most headers need no YAML library, which costs 20 ms to import and triples the time to read a note."""
    properties: dict[str, Any] = {}
    lines: dict[str, int] = {}
    list_key = list_indent = ""
    for number, text in enumerate(block.split("\n")[:-1], first_line):
        if not (line := _SIMPLE_LINE.fullmatch(text)) or not text.isprintable():
            return None
        key, indent, quoted, plain = line.groups()
        word = (plain or "").rstrip()
        quoted = json.loads(f'"{quoted}"') if quoted and "\\" in quoted else quoted
        if word.lower() == "null" or key == "null" or key in properties or key in _SPELLINGS or not (key or list_key):
            return None
        if key:
            properties[key], lines[key] = quoted or word, number
            list_key = key if quoted is None and not word else ""
        elif not properties[list_key]:
            properties[list_key], list_indent = [quoted or word], indent
        elif indent == list_indent:
            properties[list_key].append(quoted or word)
        else:
            return None
    return Header(properties, lines)


def _through_yaml(block: str, first_line: int) -> Header:
    try:
        entries = load(block)
    except HeaderError as error:
        line = first_line + min(error.line, block.count("\n") - 1)
        advice = "write one `key: value` a line, indent with spaces, and quote values that hold punctuation"
        return _damaged(block, first_line, Problem(line, f"The header {error.cause}; {advice}."))
    properties: dict[str, Any] = {}
    lines: dict[str, int] = {}
    problems = []
    written_lines = block.split("\n")
    for written, span, value in entries:
        key, line = property_key(written.text or ""), first_line + written.start.line
        if key in properties:
            problems.append(Problem(line, f"`{key}` is also set on line {lines[key]}; delete one of the two."))
        if key in ("title", *TRIGGER_KEYS) and _may_be_cut(span, written_lines):
            problems.append(Problem(line, f"`{key}` ends at ` #`, which starts a comment; put its value in quotes."))
        properties[key], lines[key] = value or properties.get(key, value), line
    return Header(properties, lines, tuple(problems))


def _may_be_cut(value: Span, lines: list[str]) -> bool:
    """Two spaces before a `#` show that a comment was meant."""
    if value.style == "-":
        return any(_may_be_cut(item, lines) for item in value.items)
    return not value.style and value.text is not None and lines[value.end.line].startswith(" #", value.end.column)


def _damaged(block: str, first_line: int, problem: Problem) -> Header:
    """Take each line alone, so that one bad line cannot cost a note its project or its source."""
    found: dict[str, tuple[list[str], list[str]]] = {}
    lines: dict[str, int] = {}
    unread = []
    key = ""
    for number, text in enumerate(block.split("\n"), first_line):
        if key and (item := _ITEM_LINE.fullmatch(text)):
            found[key][1].append(item[1] or "")
        elif (line := _KEY_LINE.match(text)) and not (text[0].isspace() and property_key(line[1]) in found):
            key = property_key(line[1])
            found[key], lines[key] = ([line[2]], []), number
        elif key and text[:1].isspace():
            found[key][0].append(text)
        elif text.strip():
            unread.append(text)
    properties: dict[str, Any] = {}
    for key, (words, items) in found.items():
        value = " ".join(word.strip() for word in words if word.strip() not in ("|", "|-", ">", ">-")).strip()
        if value.startswith("[") and value.endswith("]") and not value.startswith("[["):
            value, items = "", re.findall(r"""(?:"[^"]*"|[^,])+""", value[1:-1]) + items
        listed = [_unquoted(item) for item in (value, *items) if item.strip()]
        properties[key] = listed if items else _unquoted(value, is_worded=key in WORDED)
    return Header(properties, lines, (problem,), tuple(unread))


def _unquoted(written: str, *, is_worded: bool = False) -> str:
    written = written.strip()
    if quoted := re.fullmatch(r"""("(?:[^"\\]|\\["\\nt])*")(?: +#.*)?""", written):
        return str(json.loads(quoted[1], strict=False))
    if quoted := re.fullmatch(r"'((?:[^']|'')*)'(?: +#.*)?", written):
        return quoted[1].replace("''", "'")
    plain = written.partition(" # " if is_worded else " #")[0].strip()
    if plain[:1] in ('"', "'") and plain.count(plain[0]) == 1:
        return plain[1:]
    return "" if plain.lower() in ("~", "null") else plain
