"""Read a header with the YAML library, within limits, and say where each property stands."""

import re
from collections.abc import Hashable
lazy from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from tyl.host.records import NamedTuple
from tyl.vault.notes.note import WORDED

MAX_NESTING = 20
MAX_ALIASES = 10  # each can double what the header expands to
NULLS = ("~", "null", "Null", "NULL")

_OPEN_QUOTE = r"""(?:[^:]*:| *-) +(?:"[^"]*|'[^']*)"""
# libyaml refuses these, or counts them as line breaks where editors do not.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class HeaderError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


class PropertyPlace(NamedTuple):
    line: int  # from 0, within the header
    column: int


class Span(NamedTuple):
    """Where a key, a value or a list's item is written."""

    start: PropertyPlace
    end: PropertyPlace
    text: str | None  # None for a list or a mapping
    style: str  # a scalar's quote or block sign, or "[" for a list on one line
    items: tuple[Span, ...] = ()


class _TextLoader(yaml.CBaseLoader):
    """Keeps `no`, `1.10` and dates as text, and takes `[[a]]` for the link that its writer meant."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return "" if not node.style and node.value in NULLS else node.value
        value = super().construct_object(node, deep)
        match value:
            case [[*words]] if node.flow_style and all(isinstance(word, str) for word in words):
                return f"[[{', '.join(words)}]]"
        return value


def load(block: str) -> list[tuple[Span, Span, Any]]:
    """Each property's key, its value's place and its value, in the order written."""
    block = _UNPRINTABLE.sub("\ufffd", block)
    try:
        spans = _top_level(block)
        values: dict[Hashable, Any] = YAMLHandler().load(block, Loader=_TextLoader) or {}
    except yaml.MarkedYAMLError as error:
        raise HeaderError(_faulty_line(block, error), f"is not valid YAML ({error.problem})") from None
    lines = block.split("\n")
    pairs = zip(spans[::2], spans[1::2], strict=True)
    return [_uncut(key, value, lines) or (key, value, values.get(key.text, "")) for key, value in pairs]


def _uncut(key: Span, value: Span, lines: list[str]) -> tuple[Span, Span, str] | None:
    """YAML would end `title: Never post in #general` at the `#`."""
    if (key.text or "").lower() not in WORDED or value.style or value.text is None:
        return None
    line = lines[value.end.line]
    if not (rest := re.match(r" +#[^\s#].*(?<!\s)", line[value.end.column :])):
        return None
    text = (value.text + rest[0]).strip()
    return key, value._replace(end=value.end._replace(column=value.end.column + rest.end()), text=text), text


def _faulty_line(block: str, error: yaml.MarkedYAMLError) -> int:
    """A missing quote, bracket or colon is noticed lines after the place to fix."""
    began_earlier = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
    mark = error.context_mark if began_earlier else error.problem_mark
    lines = block.split("\n")[: mark.line if mark else 0]
    return next((number for number, line in enumerate(lines) if re.fullmatch(_OPEN_QUOTE, line)), len(lines))


def _top_level(block: str) -> tuple[Span, ...]:
    """The keys and values by turns. The parser's events come one at a time, so a limit stops it early."""
    opened: list[tuple[Any, list[Span]]] = [(None, [])]
    aliases = 0
    event: Any
    for event in yaml.parse(block, Loader=yaml.CBaseLoader):
        start, end = (PropertyPlace(mark.line, mark.column) for mark in (event.start_mark, event.end_mark))
        if len(opened) == 1 and isinstance(event, yaml.NodeEvent) and not isinstance(event, yaml.MappingStartEvent):
            raise HeaderError(start.line, "is not made of `key: value` lines")
        if isinstance(event, yaml.ScalarEvent):
            opened[-1][1].append(Span(start, end, event.value, event.style or ""))
        elif isinstance(event, yaml.AliasEvent):
            if (aliases := aliases + 1) > MAX_ALIASES:
                raise HeaderError(start.line, f"has more than {MAX_ALIASES} YAML aliases")
            opened[-1][1].append(Span(start, end, None, ""))
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(opened) > MAX_NESTING:
                raise HeaderError(start.line, f"is nested more than {MAX_NESTING} deep")
            opened.append((event, []))
        elif isinstance(event, yaml.CollectionEndEvent):
            first, items = opened.pop()
            start = PropertyPlace(first.start_mark.line, first.start_mark.column)
            style = "[" if first.flow_style else "-" if isinstance(first, yaml.SequenceStartEvent) else ""
            opened[-1][1].append(Span(start, end if first.flow_style else items[-1].end, None, style, tuple(items)))
    return opened[0][1][0].items if opened[0][1] else ()
