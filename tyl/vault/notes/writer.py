"""Write new notes, and change existing ones by splicing only the lines that differ."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date

from tyl.host.errors import TylError
from tyl.vault.notes.conflict_markers import CONFLICT_MARKERS, as_quoted, sides
from tyl.vault.notes.header import MAX_HEADER_CHARACTERS, Header, Parts, cut, property_key, read_header
from tyl.vault.notes.reader import MAX_NOTE_BYTES, NOT_TEXT, plain_lines, trimmed
lazy from tyl.vault.notes.header_yaml import Span, load

_DATE_KEYS = ("created", "confirmed", "stale_after")

_WORDS_WITH_A_MEANING = {"y", "n", "yes", "no", "true", "false", "on", "off", "null"}
_NUMBER_OR_TIME = r"(?i)[\d_.:+\- etz]+|0[xob][\da-f_]+"


def new_note(properties: Mapping[str, object], body: str) -> str:
    """The header is there even when it is empty, so that the body cannot supply one."""
    lines = [
        line for key, value in properties.items() if not is_empty(value) for line in _lines(key, _typed(key, value))
    ]
    return _within_limits("".join(f"{line}\n" for line in ("---", *lines, "---")) + _body(body, "\n"))


def with_properties(text: str, changes: Mapping[str, object]) -> str:
    """Set the properties in `changes`, and remove those whose new value is None or empty."""
    mark, parts, newline = _cut(text)
    header = _valid(read_header(parts))
    if (both := sides(text)) and cut(both[0].lstrip("\ufeff")).block != parts.block:
        raise TylError(CONFLICT_MARKERS)
    block, expected = parts.block, dict(header.properties)
    for written, value in changes.items():
        key, value = property_key(written), _typed(written, value)
        if is_empty(value):
            expected.pop(key, None)
        else:
            expected[key] = _as_read(value)
        if expected.get(key) != header.properties.get(key):
            block = _spliced(block, written, value, newline)
    if block == parts.block:
        return text
    changed = Parts(parts.opening or f"---{newline}", block, parts.closing or f"---{newline}", parts.body)
    # Anchors, `{a: b}` and other rare forms tie lines together; reading the result back catches them all.
    if (result := read_header(cut("".join(changed)))).problems or result.properties != expected:
        raise TylError("The header is written in a form that tyl cannot change safely; edit the note by hand.")
    return _within_limits(mark + "".join(changed))


def with_body(text: str, body: str) -> str:
    """Replace the body. The header and the blank lines around the body stay as they are."""
    mark, parts, newline = _cut(text)
    if parts.opening and not parts.closing:
        _valid(read_header(parts))
    old, new = trimmed(parts.body), _body(body, newline).removesuffix(newline)
    if old.replace("\r\n", "\n") == new.replace("\r\n", "\n"):
        return text
    head = "".join(parts[:3])
    if not head and cut(new).opening:
        head = f"---{newline}---"
    if head and not head.endswith("\n"):
        head += newline
    end = len(parts.body.rstrip())
    before, after = (parts.body[: end - len(old)], parts.body[end:]) if old else ("", newline)
    return _within_limits(mark + head + before + new + after)


def _cut(text: str) -> tuple[str, Parts, str]:
    """The byte order mark, the parts after it, and the line end in use."""
    rest = text.lstrip("\ufeff")
    parts = cut(rest)
    if "\0" in rest:
        raise TylError(NOT_TEXT)
    if "\r" in rest and [part.replace("\r\n", "\n") for part in parts[:3]] != list(cut(plain_lines(rest))[:3]):
        raise TylError("The header has lines that end in CR alone; save the note with LF or CRLF line ends.")
    return text[: len(text) - len(rest)], parts, "\r\n" if rest.partition("\n")[0].endswith("\r") else "\n"


def _valid(header: Header) -> Header:
    if header.problems:
        raise TylError(f"Line {header.problems[0].line}: {header.problems[0].message}")
    return header


def _within_limits(text: str) -> str:
    if len(text.encode(errors="replace")) > MAX_NOTE_BYTES:
        raise TylError(f"A note holds at most {MAX_NOTE_BYTES:,} bytes; split the text into smaller notes.")
    if len(cut(text).block) > MAX_HEADER_CHARACTERS:
        raise TylError(f"A note's header holds at most {MAX_HEADER_CHARACTERS:,} characters; shorten its properties.")
    return text


def _body(body: str, newline: str) -> str:
    body = as_quoted(trimmed(plain_lines(body).replace("\0", "")))
    return f"{body}\n".replace("\n", newline) if body else ""


def _typed(key: str, value: object) -> object:
    """Callers hold dates as text, and Obsidian wants them without quotes."""
    try:
        is_date = key in _DATE_KEYS and isinstance(value, str) and date.fromisoformat(value).isoformat() == value
    except ValueError:
        is_date = False
    return date.fromisoformat(str(value)) if is_date else value


def _as_read(value: object) -> object:
    if isinstance(value, dict):
        return {as_text(key): _as_read(item) for key, item in value.items()}
    return [_as_read(item) for item in list_items(value)] if is_list(value) else as_text(value)


def _lines(key: str, value: object, indent: str = "") -> list[str]:
    if is_list(value):
        return [f"{indent}{spelled(key)}:", *(f"{indent}  - {spelled(item)}" for item in list_items(value))]
    return [f"{indent}{spelled(key)}: {spelled(value)}"]


def _spliced(block: str, key: str, value: object, newline: str) -> str:
    lines = [f"{line}\n" for line in block.split("\n")[:-1]]
    entries = load(block.replace("\r\n", "\n"))
    found = next((entry for entry in entries if property_key(entry[0].text or "") == property_key(key)), None)
    if not found:
        indent = " " * entries[0][0].start.column if entries else ""
        return block + "".join(line + newline for line in _lines(key, value, indent))
    name, old, _ = found
    last = _last_line(lines, old)
    if is_empty(value):
        new = []
    elif is_list(value) and old.style == "-":
        new = lines[name.start.line : old.start.line] + _list_lines(lines, old, list_items(value), newline)
    else:
        new = _value_lines(lines, name, old, value, newline)
    return "".join(lines[: name.start.line] + new + lines[last + 1 :])


def _last_line(lines: list[str], span: Span) -> int:
    """A `|` or `>` value ends at the start of a later line, after any blank ones."""
    last = span.end.line - 1 if span.end.column == 0 else span.end.line
    while last > span.start.line and not lines[last].strip():
        last -= 1
    return last


def _value_lines(lines: list[str], name: Span, old: Span, value: object, newline: str) -> list[str]:
    """Keep the key as it is spelled, the kind of quotes, and the comment after the value."""
    line = lines[name.start.line]
    after_key = line.find(":", name.end.column) + 1
    comment = (lines[old.end.line][old.end.column :] if old.end.column else "").rstrip("\r\n")
    if is_list(value) and old.style != "[":
        items = (f"{' ' * name.start.column}  - {spelled(item)}{newline}" for item in list_items(value))
        return [line[:after_key] + comment + newline, *items]
    is_beside = old.start.line == name.start.line and old.start.column > after_key
    quote = next((span.style for span in (old, *old.items) if span.style in ("'", '"')), "")
    return [
        (line[: old.start.column] if is_beside else f"{line[:after_key]} ") + spelled(value, quote) + comment + newline
    ]


def _list_lines(lines: list[str], old: Span, items: list[object], newline: str) -> list[str]:
    """Items that stay keep their lines, and the comments above them."""
    written: dict[str | None, list[str]] = {}
    start = old.start.line
    for item in old.items:
        end = _last_line(lines, item) + 1
        written.setdefault(item.text, lines[start:end])
        start = end
    dash = " " * old.start.column + "- "
    return [line for item in items for line in written.get(as_text(item)) or [dash + spelled(item) + newline]]


def is_empty(value: object) -> bool:
    return value is None or value == "" or (is_list(value) and not list_items(value))


def is_list(value: object) -> bool:
    return not isinstance(value, str) and isinstance(value, (Sequence, set, frozenset))


def list_items(value: object) -> list[object]:
    items = sorted(value) if isinstance(value, set | frozenset) else value
    return [item for item in items if not is_empty(item)] if isinstance(items, Sequence) else []


def as_text(value: object) -> str:
    """A scalar as the reader will return it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        # YAML 1.1 takes `1e-07` for text, but not `1.0e-07`.
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(float(value))).replace("inf", ".inf").replace("nan", ".nan")
    text = value.isoformat() if isinstance(value, date) else str(value)
    return text.encode(errors="replace").decode()


def spelled(value: object, quote: str = "", in_brackets: bool = False) -> str:
    """One line of YAML, in the given kind of quotes where they can hold it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spelled(k, '', True)}: {spelled(v, '', True)}" for k, v in value.items()) + "}"
    if is_list(value):
        return f"[{', '.join(spelled(item, quote, True) for item in list_items(value))}]"
    text = as_text(value)
    if isinstance(value, (int, float, date)):
        return text
    if quote == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    if quote != '"' and _is_plain(text) and not (in_brackets and re.search(r"[,:?\[\]{}]", text)):
        return text
    escaped = json.dumps(text, ensure_ascii=False)
    if escaped.isprintable():
        return escaped
    return "".join(
        letter if letter.isprintable() or letter > "\uffff" else f"\\u{ord(letter):04x}" for letter in escaped
    )


def _is_plain(text: str) -> bool:
    if not text[:1].isalnum() or not text.isprintable() or text.endswith((" ", ":")) or ": " in text or " #" in text:
        return False
    return text.lower() not in _WORDS_WITH_A_MEANING and not (text[0].isdigit() and re.fullmatch(_NUMBER_OR_TIME, text))
