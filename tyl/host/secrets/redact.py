"""Find and hide credentials, and text that is marked `<private>`."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

lazy from ahocorasick_rs import AhoCorasick

from tyl.host.records import NamedTuple
lazy from tyl.host.secrets.values import CHECKS

ALLOW = "tyl:allow"

_MARK = "[REDACTED"
_SHORTEST = len("pw=1234a")  # of a secret with its evidence
_PRIVATE_TAG = (
    r"(?i)(?:<|\\u003c) {0,9}+(?P<closes>\\?/ {0,9}+)?private"
    r"""(?P<attributes>\s(?:"[^"<\n]{0,200}+"|'[^'<\n]{0,200}+'|(?!\\u003[ce])[^<>]){0,400}+)?(?<!/)(?:>|\\u003e)"""
)

_DIGITS, _SMALL = b"0123456789", b"abcdefghijklmnopqrstuvwxyz"
_SQUEEZED_OUT = bytes(byte for byte in range(256) if byte not in _SMALL + b":=\n(),.")
_SQUEEZED = bytes.maketrans(b":,\n", b"=;/")
_SHAPES = bytes.maketrans(_DIGITS + _SMALL + _SMALL.upper(), b"0" * 10 + b"a" * 26 + b"A" * 26)


class Redacted(NamedTuple):
    text: str
    kinds: tuple[str, ...]


class Secret(NamedTuple):
    line: int
    kind: str


class _Table:
    """patterns.txt. A NamedTuple takes longer to define."""

    def __init__(self) -> None:
        # Not TOML, whose parser takes longer to import than a call may take.
        with open(os.path.join(os.path.dirname(__file__), "patterns.txt"), encoding="utf-8") as file:
            lines = [line for line in file.read().splitlines() if line and line[0] != "#"]
        self.pieces = [line.split(maxsplit=1) for line in lines if line[0] == "«"]
        rows = [line for line in lines if line[0] != "«"]
        self.first_answer = next(at for at, row in enumerate(rows) if row[0] == "?")
        self.asking = rows.pop(self.first_answer)[2:].split(",")
        self.rows = [row.split(maxsplit=3) for row in rows]
        # Each keyword with the number of its row, under its first word.
        self.keywords: dict[str, list[tuple[int, str]]] = {}
        for number, row in enumerate(self.rows):
            for keyword in row[2].split(","):
                self.keywords.setdefault(keyword.partition("+")[0].lower(), []).append((number, keyword))
        self.plain = AhoCorasick([word for word in self.keywords if word[0] != "~"])
        self.squeezed = AhoCorasick([word[1:] for word in self.keywords if word[0] == "~" and word[1:]])


_table = cache(_Table)


def redact(text: str, asked: str = "") -> Redacted:
    """Replace each secret with `[REDACTED <kind>]`. `asked` is the command or the question that the text answers."""
    kinds: dict[str, None] = {}
    # Hiding one secret can uncover the start of another that touched it.
    while spans := _spans(text, asked):
        kinds |= dict.fromkeys(kind for _, _, kind in spans)
        text = _hidden(text, spans)
    return Redacted(text, tuple(kinds))


def redact_private(text: str) -> str:
    """Only what is marked `<private>`, which is quick to find even in a huge text."""
    return _hidden(text, _private(text))


def find_secrets(text: str) -> list[Secret]:
    """What `redact` would hide, except on lines that the user has marked with ALLOW."""
    allowed = {number for number, line in enumerate(text.split("\n"), 1) if ALLOW in line} if ALLOW in text else ()
    secrets, line, counted = [], 1, 0
    for start, _, kind in _spans(text):
        line, counted = line + text.count("\n", counted, start), start
        if line not in allowed:
            secrets.append(Secret(line, kind))
    return secrets


def _hidden(text: str, spans: Iterable[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, kind in spans:
        pieces += [text[done:start], f"{_MARK} {kind}]"]
        done = end
    return "".join(pieces) + text[done:]


def _spans(text: str, asked: str = "") -> list[tuple[int, int, str]]:
    """In order. Those that overlap become one, named by the first."""
    if len(text) < _SHORTEST and not asked:  # as a tool's name is
        return []
    lowered = text.lower()
    has_tag = "private" in lowered and ("<private" in lowered.replace(" ", "") or "u003cprivate" in lowered)
    found = [*(_private(text) if has_tag else ()), *_matches(text, lowered, asked)]
    merged: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(found, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, kind))
    return merged


def _private(text: str) -> Iterator[tuple[int, int, str]]:
    depth = start = 0
    is_closed, tags = "/Private" in text, list(re.finditer(_PRIVATE_TAG, text))
    unclosed = sum(-1 if tag["closes"] else 1 for tag in tags)
    for tag in tags:
        if unclosed > 0 and not tag["closes"] and (words := (tag["attributes"] or "").strip()) and "=" not in words:
            continue  # a slot, such as `<private key>`
        if not is_closed and "Private" in tag[0] and text[tag.start() - 1 : tag.start()].isalnum():
            continue  # a type, such as `PKey<Private>`
        is_only_named = text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]
        if not tag["closes"] and not is_only_named:
            depth, start = depth + 1, start if depth else tag.start()
        elif tag["closes"] and depth and not (depth := depth - 1):
            yield start, tag.end(), "private"
    if depth:
        yield start, len(text), "private"


def _matches(text: str, lowered: str, asked: str) -> Iterator[tuple[int, int, str]]:
    for kind, check, expression in candidates(text, lowered, asked):
        pattern = compiled(expression)
        group = pattern.groupindex.get("secret", 0)
        for found in pattern.finditer(text):
            if found[group] and not (group and _MARK in found[group]) and _passes(check, found):
                # A comma or a bracket after a bare value belongs to the code around it.
                kept = 0 if found.groupdict().get("quote") else len(found[group]) - len(found[group].rstrip(",;)]}"))
                yield found.start(group), found.end(group) - kept, kind


def _passes(check: str, found: re.Match[str]) -> bool:
    if check == "any":
        return True
    return CHECKS[check](found)


def candidates(text: str, lowered: str, asked: str = "") -> Iterator[tuple[str, str, str]]:
    """The kind, check and expression of each pattern whose keywords are in the text."""
    table, asked = _table(), asked.lower()
    squeezed = lowered.encode(errors="ignore").translate(_SQUEEZED, _SQUEEZED_OUT).decode()
    encodable = lowered if lowered.isascii() else lowered.encode(errors="replace").decode()
    first_words = {
        *table.plain.find_matches_as_strings(encodable, overlapping=True),
        *(f"~{word}" for word in table.squeezed.find_matches_as_strings(squeezed, overlapping=True)),
    }
    rows = table.first_answer
    if asked and any(map(asked.__contains__, table.asking)):
        rows, first_words = len(table.rows), {"~", *first_words}
    last, may_be_random = -1, None
    for number, keyword in sorted(chain.from_iterable(map(table.keywords.__getitem__, first_words))):
        kind, check, _, expression = table.rows[number]
        searched = lowered if expression.startswith("(?i)") else text
        if last < number < rows and all(
            word[1:] in squeezed if word[0] == "~" else word in searched for word in keyword.split("+")
        ):
            last = number
            if check == "random" and may_be_random is None:
                may_be_random = _has_jumbled_word(text)
            if may_be_random if check == "random" else check != "printed" or _has_lone_word(text):
                yield kind, check, expression


@cache
def compiled(expression: str) -> re.Pattern[str]:
    # A pattern that opens with plain text is found ten times as fast as one that opens by looking behind.
    if opening := re.match(r"«start»([\w-]+)(?![\w?*+{-])", expression):
        expression = f"{opening[1]}(?<={opening[0]}){expression[opening.end() :]}"
    for name, piece in reversed(_table().pieces):
        expression = expression.replace(name, f"(?:{piece})")
    return re.compile(expression, re.ASCII)


def _has_lone_word(text: str) -> bool:
    return any(len(line.split(maxsplit=1)) == 1 for line in text.splitlines())


def _has_jumbled_word(text: str) -> bool:
    """Looser than the `random` check, and without a regular expression."""
    words = (word for word in text.encode(errors="ignore").translate(_SHAPES).split() if len(word) >= 14)
    return any(sum(map(word.count, (b"0a", b"a0", b"0A", b"A0", b"aA"))) >= 4 for word in words)
