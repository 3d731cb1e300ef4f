"""Find and hide credentials, and text that is marked `<private>`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tyl.host.secrets.patterns import candidates, compiled

ALLOW = "tyl:allow"

_MARK = "[REDACTED"
_PRIVATE_TAG = r"(?i)(?:<|\\u003c)(\\?/)?private(?:>|\\u003e)"


class Redacted(NamedTuple):
    text: str
    kinds: tuple[str, ...]


class Secret(NamedTuple):
    line: int
    kind: str


def redact(text: str) -> Redacted:
    """Replace each secret with `[REDACTED <kind>]`."""
    kinds: dict[str, None] = {}
    # Hiding one secret can uncover the start of another that touched it.
    while spans := _spans(text):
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


def _spans(text: str) -> list[tuple[int, int, str]]:
    """In order. Those that overlap become one, named by the first."""
    lowered = text.lower()
    found = [*(_private(text) if "private>" in lowered or "private\\u" in lowered else ()), *_matches(text, lowered)]
    merged: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(found, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, kind))
    return merged


def _private(text: str) -> Iterator[tuple[int, int, str]]:
    depth = start = 0
    is_closed = "/Private" in text
    for tag in re.finditer(_PRIVATE_TAG, text):
        if not is_closed and "Private" in tag[0] and text[tag.start() - 1 : tag.start()].isalnum():
            continue  # a type, such as `PKey<Private>`
        is_only_named = text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]
        if not tag[1] and not is_only_named:
            depth, start = depth + 1, start if depth else tag.start()
        elif tag[1] and depth and not (depth := depth - 1):
            yield start, tag.end(), "private"
    if depth:
        yield start, len(text), "private"


def _matches(text: str, lowered: str) -> Iterator[tuple[int, int, str]]:
    for kind, check, expression in candidates(text, lowered):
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
    from tyl.host.secrets.values import CHECKS

    return CHECKS[check](found)
