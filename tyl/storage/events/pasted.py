"""The parts of a message that its markup sets apart as someone else's: fenced code, a tagged block, a quotation."""

import re
from bisect import bisect_left
from collections.abc import Iterator

_OPENING = r'''(?s:```.*?(?:```|\Z)|""".*?""")|(?m:^[ \t]*>.*|(?:^|(?=<pasted))<(?P<tag>[\w-]++)[^<>\n]*+>)'''
_CLOSING = r"</([\w-]++)[^<>\n]*+>"
_MORE_ON_THE_LINE = r"[ \t]*+[^\s<]"


def set_apart(message: str) -> Iterator[tuple[int, int]]:
    """Where each starts and ends, in order."""
    closings: dict[str, list[int]] = {}
    for closing in re.finditer(_CLOSING, message):
        closings.setdefault(closing[1], []).append(closing.end())
    position, opening, goes_on = 0, re.compile(_OPENING), re.compile(_MORE_ON_THE_LINE)
    while found := opening.search(message, position):
        start, position = found.span()
        if tag := found["tag"]:
            ends = closings.get(tag, [])
            if (nearest := bisect_left(ends, position)) == len(ends):
                continue
            position = ends[nearest]
            is_in_a_sentence = "\n" not in message[start:position] and goes_on.match(message, position)
            if is_in_a_sentence and not tag.startswith("pasted"):
                continue
        yield start, position
