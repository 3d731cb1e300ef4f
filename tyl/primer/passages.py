"""The part of a long note that answers a prompt."""

import math
import re
from collections import Counter
from itertools import accumulate, groupby

from tyl.host.records import NamedTuple
from tyl.primer.sentences import FENCED_CODE, flattened, opening, sentences
from tyl.search.terms import key_terms

GAP = "[…]"
LONGEST_PARAGRAPH = 350  # characters; a longer one is read sentence by sentence
ANSWER_AT, LONG_HEADING = 0.4, 0.4  # shares of a note's length


class _Block(NamedTuple):
    """A paragraph, with the code or the list that it introduces."""

    heading: str
    text: str
    section: str  # the outermost heading above it


def passage(body: str, prompt: str, limit: int) -> str:
    """Whole sentences, in at most `limit` bytes. Empty if none fits."""
    blocks = _blocks(body)
    if not blocks:
        return ""
    # A prompt has the words of the problem, so by words alone the agent would be told what it was just asked.
    best, core = _best_match(blocks, prompt), _core(blocks)
    chosen = _with_block(blocks, {}, core[0], limit) if core else {}
    chosen = _with_block(blocks, chosen, best, limit)
    for place in core or range(best + 1, len(blocks)):
        chosen = _with_block(blocks, chosen, place, limit)
        if chosen.get(place) != blocks[place].text:
            break
    return _joined(blocks, chosen)


def _with_block(blocks: list[_Block], chosen: dict[int, str], place: int, limit: int) -> dict[int, str]:
    """With as many of that block's sentences as fit."""
    room = limit - len(_joined(blocks, chosen | {place: ""}).encode(errors="replace"))
    return chosen | {place: text} if (text := opening(blocks[place].text, room)) else chosen


def _core(blocks: list[_Block]) -> list[int]:
    """The section that most likely has the answer, known by its place alone and so in any language.

    Write-ups and decision records go from the problem through the answer to the afterthoughts. The answer stands a
    little before the middle, and mostly under a heading of one word.
    """
    sections = [list(places) for _, places in groupby(range(len(blocks)), lambda place: blocks[place].section)]
    starts = [0, *accumulate(len(block.text) for block in blocks)]

    def distance(places: list[int]) -> float:
        middle = (starts[places[0]] + starts[places[-1] + 1]) / 2 / (starts[-1] or 1)
        return abs(middle - ANSWER_AT) + LONG_HEADING * (" " in blocks[places[0]].section)

    return min([places for places in sections if blocks[places[0]].section][1:], key=distance, default=[])


def _best_match(blocks: list[_Block], prompt: str) -> int:
    """A word counts for more the fewer blocks have it. Of equals, the first."""
    asked, places = key_terms(prompt), range(len(blocks))
    shared = {place: asked & key_terms(f"{blocks[place].heading} {blocks[place].text}") for place in places}
    counts = Counter(term for terms in shared.values() for term in terms)
    return max(places, key=lambda place: math.fsum(math.log(1 + len(places) / counts[term]) for term in shared[place]))


def _joined(blocks: list[_Block], chosen: dict[int, str]) -> str:
    parts, heading, last = [], "", -1
    for place, text in sorted(chosen.items()):
        parts += [GAP] * (place > last + 1)
        parts += [f"{blocks[place].heading}:"] * (blocks[place].heading != heading)
        parts.append(text)
        heading, last = blocks[place].heading, place
    return " ".join(parts)


def _blocks(body: str) -> list[_Block]:
    blocks: list[_Block] = []
    heading, section, section_level = "", "", 6
    text = re.sub(FENCED_CODE, lambda code: flattened(code[0]), body)
    pieces = (piece.strip() for piece in re.split(r"(?m)(^#{1,6} .*)|\n\s*\n", text) if piece)
    for piece in filter(None, pieces):
        if marks := re.match(r"(#{1,6}) (.*)", piece):
            heading, level = marks[2].strip(" #:"), len(marks[1])
            if level <= section_level:
                section, section_level = heading, max(level, 2)  # a first-level heading is often a second title
            continue
        line = flattened(piece)
        if blocks and blocks[-1].heading == heading and blocks[-1].text.endswith(":"):
            line = f"{blocks.pop().text} {line}"
        parts = sentences(line) if len(line) > LONGEST_PARAGRAPH else [line]
        blocks += [_Block(heading, part.strip(), section) for part in parts]
    return blocks
