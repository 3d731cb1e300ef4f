"""Take out the text that a note's writer hid: `%%comments%%` and `<!-- comments -->`."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

lazy from markdown_it import MarkdownIt

from tyl.host.records import NamedTuple

_CLOSERS = {"%%": "%%", "<!--": "-->"}
_MAX_PASSES = 5
_INDENTED = r"\n[ >*+\-\d.)]*?(?:    |\t)"  # also within a list or a quotation
_PLAIN_SPAN = r"`(?<![`\\]`)[^`\n%<>]++`(?!`)"


class _Block(NamedTuple):
    start: int
    end: int
    is_code: bool


@lru_cache(maxsize=1)  # a note is read, and then indexed
def without_comments(text: str) -> str:
    """Comments may span paragraphs, and are plain text inside code. Every line keeps its number."""
    # A fence that opens inside a comment is no fence, so what is code must be worked out again after it.
    for _ in range(_MAX_PASSES):
        if "%%" not in text and "<!--" not in text:
            return text
        text, is_done = _cut(text, _blocks(text))
        if is_done:
            return text
    return _cut(text, [_Block(0, len(text), False)])[0]


def _cut(text: str, blocks: list[_Block]) -> tuple[str, bool]:
    last = {closer: text.rfind(closer) for closer in _CLOSERS.values()}
    kept: list[str] = []
    done = 0
    for block in blocks:
        if block.is_code and block.start < done < block.end:
            return "".join(kept) + text[done:], False
        for start, end in () if block.is_code else _comments(text, max(done, block.start), block.end, last):
            kept += [text[done:start], "\n" * text.count("\n", start, end)]
            done = end
    return "".join(kept) + text[done:], True


def _comments(text: str, start: int, end: int, last: dict[str, int]) -> Iterator[tuple[int, int]]:
    """Those that open between `start` and `end`, outside code spans."""
    signs = list(re.compile(r"\\\\|``*|%%|<!--").finditer(text, start, end))
    last_run = {sign[0]: sign for sign in signs}
    position, open_run = start, ""
    for sign in signs:
        if open_run:
            open_run = "" if sign[0] == open_run else open_run
        elif sign.start() < position:
            continue
        elif sign[0] == "\\\\":
            position = sign.end()
        elif sign.start() > position and text[sign.start() - 1] == "\\":
            continue
        elif sign[0] not in _CLOSERS:
            open_run = "" if last_run[sign[0]] is sign else sign[0]
        elif last[closer := _CLOSERS[sign[0]]] >= sign.end():
            position = text.index(closer, sign.end()) + len(closer)
            yield sign.start(), position
        elif text[max(0, sign.start() - 20) : sign.start()].rstrip(" >")[-1:] in ("", "\n"):
            # One that starts a line and never ends hides the rest; "100%% sure" does not.
            yield sign.start(), len(text)
            return


def _blocks(text: str) -> list[_Block]:
    if not _may_hold_code(text):
        return [_Block(0, len(text), False)]
    starts = [0, *(line.end() for line in re.finditer("\n", text)), len(text)]
    # Replacing one character by one keeps every position.
    tokens = _parser().parse(text.replace("\r", " "))
    return [
        _Block(starts[token.map[0]], starts[token.map[1]], token.type != "inline")
        for token in tokens
        if token.map and token.type in ("inline", "fence", "code_block")
    ]


def _may_hold_code(text: str) -> bool:
    """Besides code spans within one line that hold no comment's sign. This takes a fraction of a parse."""
    has_fence = "~~~" in text or "`" in re.sub(_PLAIN_SPAN, "", text)
    return has_fence or "\r" in text or bool(re.search(_INDENTED, f"\n{text}"))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).disable(["normalize", "inline", "reference"])
