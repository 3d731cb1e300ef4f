"""The part of a long note that answers a prompt."""

import math
import re
from collections import Counter

from tyl.host.records import NamedTuple
from tyl.primer.sentences import FENCED_CODE, cue_words, flattened, opening, sentences
from tyl.search.terms import key_terms

GAP = "[…]"
LONGEST_PARAGRAPH = 350  # characters; a longer one is read sentence by sentence


class _Block(NamedTuple):
    """A paragraph, with the code or the list that it introduces."""

    heading: str
    text: str
    concludes: bool  # it stands under a heading such as "Solution" or "Decision"


def passage(body: str, prompt: str, limit: int) -> str:
    """Whole sentences, in at most `limit` bytes. Empty if none fits."""
    blocks = _blocks(body)
    if not blocks:
        return ""
    # A prompt has the words of the problem, so by words alone the agent would be told what it was just asked.
    conclusion = [place for place, block in enumerate(blocks) if block.concludes]
    best = _best_match(blocks, conclusion or list(range(len(blocks))), prompt)
    following = [place for place in conclusion or range(len(blocks)) if place > best]
    chosen: dict[int, str] = {}
    for place in dict.fromkeys([*conclusion[:1], best, *conclusion, *following]):
        text = blocks[place].text
        if len(_joined(blocks, chosen | {place: text}).encode(errors="replace")) <= limit:
            chosen[place] = text
        elif not chosen and (start := opening(text, limit - len(blocks[place].heading.encode(errors="replace")) - 14)):
            chosen[place] = start
        elif chosen and place != best:
            break
    return _joined(blocks, chosen)


def _best_match(blocks: list[_Block], places: list[int], prompt: str) -> int:
    """A word counts for more the fewer blocks have it. Of equals, the first."""
    asked = key_terms(prompt)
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
    heading, concluding_level = "", 0
    text = re.sub(FENCED_CODE, lambda code: flattened(code[0]), body)
    pieces = (piece.strip() for piece in re.split(r"(?m)(^#{1,6} .*)|\n\s*\n", text) if piece)
    for piece in filter(None, pieces):
        if marks := re.match(r"(#{1,6}) (.*)", piece):
            heading, level = marks[2].strip(" #:"), len(marks[1])
            if level <= concluding_level or not concluding_level:
                concludes = heading.casefold().removeprefix("the ").replace(" ", "-") in cue_words()["conclusions"]
                concluding_level = level if concludes else 0
            continue
        line = flattened(piece)
        if blocks and blocks[-1].heading == heading and blocks[-1].text.endswith(":"):
            line = f"{blocks.pop().text} {line}"
        parts = sentences(line) if len(line) > LONGEST_PARAGRAPH else [line]
        blocks += [_Block(heading, part.strip(), bool(concluding_level)) for part in parts]
    return blocks
