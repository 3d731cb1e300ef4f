"""How alike two pieces of code are, from 0 to 1, in time that grows only with their length."""

import re
from collections import Counter
from itertools import pairwise
lazy from difflib import SequenceMatcher

REWRITTEN_BELOW = 0.4
MIN_REWRITTEN_TOKENS = 30


def tokens(code: str) -> list[str]:
    return re.findall(r"\w+|[^\w\s]", code)


def code_similarity(old: list[str], new: list[str]) -> float:
    """The share of neighbouring pairs of tokens that both have."""
    return 2 * _shared(old, new) / max(len(old) + len(new) - 2, 1)


def is_rewritten(old: str, new: str) -> bool:
    """Little of the old is left and little of the new was there. Growing or shrinking alone is no rewrite."""
    if old == new:
        return False
    before, after = tokens(old), tokens(new)
    shared = _shared(before, after)
    return (
        len(before) + len(after) >= MIN_REWRITTEN_TOKENS
        and code_similarity(before, after) < REWRITTEN_BELOW
        and shared < 0.9 * (min(len(before), len(after)) - 1)
    )


def name_similarity(old: str, new: str) -> float:
    return SequenceMatcher(None, old.lower().replace("_", ""), new.lower().replace("_", "")).ratio()


def file_similarity(old: str, new: str) -> float:
    """The share of the larger file that is in lines which both have, much as git measures a rename."""
    before, after = (Counter(map(str.strip, text.splitlines())) for text in (old, new))
    shared, *sizes = (sum(len(line) * n for line, n in lines.items()) for lines in (before & after, before, after))
    return shared / max(*sizes, 1)


def _shared(old: list[str], new: list[str]) -> int:
    return (Counter(pairwise(old)) & Counter(pairwise(new))).total()
