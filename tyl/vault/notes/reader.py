"""Read any bytes as a note. Whatever is wrong with them becomes one of the note's problems."""

import re
from collections.abc import Mapping
from datetime import date
from io import FileIO
lazy from typing import Any

from tyl.host.addresses import canonical
from tyl.vault.notes.body import WIKILINK, outline, split_wikilink
from tyl.vault.notes.conflict_markers import CONFLICT_MARKERS, sides
from tyl.vault.notes.header import Header, cut, has_own_key, read_header
from tyl.vault.notes.note import FEDERATIONS, RELATIONS, UNKNOWN_PROJECT, Evidence, Link, Note, Problem, Source, Status
from tyl.vault.notes.siblings import is_syncers_copy, original_of

MAX_NOTE_BYTES = 1_000_000
_USUAL_BYTES = 65_536  # room for the largest note takes longer to get than a small one to read

_TOO_LARGE = (
    f"The note is larger than {MAX_NOTE_BYTES:,} bytes, so only its header is read; split it into smaller notes."
)
NOT_TEXT = "The note holds bytes that are not UTF-8 text; save it as UTF-8, without NUL characters."

_CHOICES = {
    key: {choice.value: choice for choice in kind if choice is not Source.TEAM}
    for key, kind in (("source", Source), ("evidence", Evidence), ("status", Status))
}
_TRUE = ("true", "yes", "y", "on", "1")
_FALSE = ("false", "no", "n", "off", "0")
# Commas part the items of a list that was written on one line, except within `{a,b}` and `[[a, b]]`.
_ITEM = r"(?:\{[^{}]*\}|\[\[[^\[\]]*\]\]|[^,\n])+"

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_TIME = r"(?:t| at |[ ,])\d{1,2}:\d\d.*"


def read_note(path: str, data: bytes) -> Note:
    """Of a larger file, the first MAX_NOTE_BYTES + 1 bytes are enough."""
    text, problems = _text(data)
    parts = cut(text)
    header = read_header(parts)
    fields, links, bad_values = read_fields(header)
    body = "" if len(data) > MAX_NOTE_BYTES else trimmed(parts.body)
    first_line = text.count("\n", 0, len(text.rstrip()) - len(body)) + 1
    found = outline(body, first_line, needs_heading="title" not in fields)

    name = path.rpartition("/")[2]
    name = name[:-3] if name.lower().endswith(".md") else name
    fields.setdefault("title", " ".join(found.heading.split()) or name)
    if found.tags:
        fields["tags"] = tuple(dict.fromkeys((*fields.get("tags", ()), *map(str.lower, found.tags))))
    if is_syncers_copy(path):
        links.append(Link(f"./{(original_of(path) or '').rpartition('/')[2]}", 1, "contradicts"))
    folder, slash, _ = path.lower().removeprefix("tyl/").partition("/")
    if slash and folder in FEDERATIONS:
        fields["federations"] = tuple(dict.fromkeys((folder, *fields.get("federations", ()))))
    return Note(
        path=path,
        name=name,
        body=body,
        links=(*links, *found.links),
        problems=tuple(sorted((*problems, *header.problems, *bad_values))),
        properties=header.properties,
        **fields,
    )


def read_note_file(path: str, file: str) -> Note:
    try:
        with FileIO(file) as opened:
            data = opened.read(_USUAL_BYTES)
            data += opened.read(MAX_NOTE_BYTES + 1 - len(data)) if len(data) == _USUAL_BYTES else b""
        return read_note(path, data)
    except OSError as error:
        return read_note(path, b"")._replace(problems=(Problem(1, f"cannot be read: {error.strerror}"),))


def split_header(text: str) -> tuple[Mapping[str, Any], str]:
    """The properties and the body. Whatever gives no property stays in the body."""
    text = plain_lines(text)
    parts = cut(text)
    header = read_header(parts)
    # "Warning: mind the gap" between two rules is valid YAML too, but it is prose.
    is_plainly_yaml = parts.block[:1].islower() and header.properties and not header.unread
    if parts.block.strip() and not is_plainly_yaml and not has_own_key(parts.block):
        return {}, trimmed(text)
    return header.properties, trimmed("\n".join((*header.unread, parts.body)))


def trimmed(body: str) -> str:
    """Without blank lines at either end. The first line keeps its indent, which may make it code."""
    body = body.rstrip()
    return body[body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1 :]


def _text(data: bytes) -> tuple[str, list[Problem]]:
    text = plain_lines(data[:MAX_NOTE_BYTES].decode(errors="replace"))
    problems = []
    if len(data) > MAX_NOTE_BYTES:
        problems.append(Problem(1, _TOO_LARGE))
    elif "\0" in text or ("\ufffd" in text and text.count("\ufffd") > data.count("\ufffd".encode())):
        first_bad = min(at for at in (text.find("\0"), text.find("\ufffd")) if at >= 0)
        problems.append(Problem(text.count("\n", 0, first_bad) + 1, NOT_TEXT))
    if both := sides(text):
        problems.append(Problem(f"\n{text}".partition("\n<<<<<<<")[0].count("\n") + 1, CONFLICT_MARKERS))
        text = both[0]
    return text, problems


def plain_lines(text: str) -> str:
    text = text.lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_fields(header: Header) -> tuple[dict[str, Any], list[Link], list[Problem]]:
    """The Note fields that the header sets, its links, and what is wrong with its values."""
    fields: dict[str, Any] = {}
    links: list[Link] = []
    problems: list[Problem] = []
    for key, value in header.properties.items():
        texts = _texts(value)
        try:
            if texts and (field := _field(key, value, texts)) is not None:
                fields[key] = field
        except ValueError as error:
            problems.append(Problem(header.lines[key], f"`{key}: {' '.join(' '.join(texts).split())[:60]}` {error}."))
        if key in RELATIONS or (texts and "[[" in "".join(texts)):
            links += (Link(target, header.lines[key], key) for target in _targets(key, value, texts) if target)
    if (project := header.properties.get("project")) and isinstance(project, dict | list):
        # Whatever it was meant to be, it was not meant to apply everywhere.
        fields.setdefault("project", UNKNOWN_PROJECT)
        if len(project) > 1 or isinstance(project, dict):
            problems.append(Problem(header.lines["project"], "`project` is not one id; write one, or remove the key."))
    return fields, links, problems


def _field(key: str, value: Any, texts: list[str]) -> object:
    match key:
        case "type":
            return texts[0].strip("[]").lower()
        case "title":
            return " ".join(", ".join(texts).split())
        case "created" | "confirmed" | "stale_after":
            try:
                return iso_date(texts[0])
            except ValueError as error:
                raise ValueError(f"{error}; write it as YYYY-MM-DD") from None
        case "project":
            return id if (id := canonical(texts[0].lower())) != texts[0].lower() else texts[0]
        case "commit":
            return texts[0]
        case "source":
            return _CHOICES[key].get(texts[0].lower(), Source.SYSTEM)
        case "evidence" | "status":
            return _CHOICES[key].get(texts[0].lower())
        case "quote":
            return "\n".join(texts)
        case "tags" | "federations":
            words = (word for item in _items(value, texts) for word in re.split(r"[,;]|\s#", item.lower()))
            split = (part for word in words for part in (word.split() if isinstance(value, str) else [word]))
            return tuple(dict.fromkeys(filter(None, (word.strip().lstrip("#") for word in split))))
        case "aliases" | "paths" | "anchors":
            return tuple(dict.fromkeys(_items(value, texts)))
        case "pinned" | "publish":
            if texts[0].lower() not in _TRUE + _FALSE:
                raise ValueError("is neither true nor false; write one of the two")
            return texts[0].lower() in _TRUE
    return None


def _texts(value: Any) -> list[str]:
    if isinstance(value, str):
        return [text] if (text := value.strip()) else []
    return [text for item in value for text in _texts(item)] if isinstance(value, list) else []


def _items(value: Any, texts: list[str]) -> list[str]:
    return _texts(re.findall(_ITEM, value)) if isinstance(value, str) else texts


def _targets(key: str, value: Any, texts: list[str]) -> list[str]:
    """A relation may name notes in any way; elsewhere, as in Obsidian, only a whole value is a link."""
    if key in RELATIONS:
        insides = [inside for item in _items(value, texts) for inside in re.findall(WIKILINK, item) or [item]]
    else:
        insides = [
            link["inside"] for text in texts if key not in ("title", "quote") if (link := re.fullmatch(WIKILINK, text))
        ]
    return [split_wikilink(inside).target for inside in insides if "://" not in inside]


def iso_date(written: str) -> str:
    """`YYYY-MM-DD`. Raises ValueError, with the cause, for what is no date or could be two."""
    try:
        return date.fromisoformat(written).isoformat()
    except ValueError:
        return _spelled_out(written[:80].lower()).isoformat()


def _spelled_out(written: str) -> date:
    day_only = re.sub(rf"{_WEEKDAY}|{_TIME}|(?<=\d)(?:st|nd|rd|th)\b|\bof\b", " ", written)
    numbers = re.findall(r"\d+", day_only)
    words = re.findall("[a-z]+", day_only)
    months = [n for n, name in enumerate(_MONTHS, 1) if len(words) == 1 and words[0][2:] and name.startswith(words[0])]
    match [len(number) for number in numbers]:
        case [4, 1 | 2] | [1 | 2, 4] if months:
            day, year = sorted(map(int, numbers))
            month = months[0]
        case [4, 1 | 2, 1 | 2] if not words:
            year, month, day = map(int, numbers)
        case [1 | 2, 1 | 2, 4] if not words:
            day, month, year = map(int, numbers)
            # Nobody who writes dots puts the month first.
            if day != month and max(day, month) <= 12 and "." not in day_only:
                raise ValueError("could have the day or the month first")
            day, month = (month, day) if month > 12 else (day, month)
        case _:
            raise ValueError("is not a whole date")
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError("is not a day in the calendar") from None
