"""How likely a document is to be needed for a prompt, which nobody meant as a query."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from tyl.search.candidates import Candidate, spaced
from tyl.search.confidence import Calibration, is_named, title_share, words_shared
from tyl.search.question import Question
from tyl.search.terms import stems, word_list

WEIGHTS_FILE = Path(__file__).with_name("prompt_weights.json")  # written by benchmarks/fit_prompts.py
# Logs of the odds. A prompt gets notes only if one is PROMISING by wording alone. A further line then costs the agent
# 25 tokens and a missed note a mistake, so its bar is lower, unless another note is far ahead.
SURE, PROMISING, LIKELY = -1.0, -4.0, -5.0
FAR_BEHIND = 4.0
SETTLED = 0.0  # from here on, a model seldom changes the answer, and loading one would double the wait
SHORT_PROMPT, LONG_PROMPT = 5, 12  # terms
# The weights were fitted within these sizes, and say nothing of what lies beyond.
FEWEST_DOCUMENTS, MOST_DOCUMENTS = 7, 60
COUNTED_CHARACTERS = 10_000

type Signs = dict[str, float]


def promise(question: Question, candidates: Sequence[Candidate], documents: int) -> float:
    """The log of the best odds by wording alone, which tells whether a model is worth loading."""
    if only_steers(question):
        return PROMISING if any(is_named(question, candidate, documents) for candidate in candidates) else -math.inf
    return best_odds(prompt_signs(question, candidates, documents, Calibration()), fitted_weights(by_meaning=False))


def only_steers(question: Question) -> bool:
    """Words such as those of "run the tests" are in many notes and about none. Their list can only keep tyl quiet."""
    return all(term.common or term.stem in _chores() for term in question.terms)


def best_odds(all_signs: Sequence[Signs], weights: Mapping[str, float]) -> float:
    return max((sum(weighed(signs, weights).values()) for signs in all_signs), default=-math.inf)


def bar_for_a_line(all_odds: Sequence[float]) -> float:
    """For a promising prompt, whose best document always gets one."""
    best = max(all_odds, default=LIKELY)
    return min(max(LIKELY, best - FAR_BEHIND), PROMISING, best)


def prompt_signs(
    question: Question, candidates: Sequence[Candidate], documents: int, calibration: Calibration
) -> list[Signs]:
    top = max((candidate.found.score for candidate in candidates), default=0) or 1
    shared = {
        "prior": 1,
        "documents": math.log(min(max(documents, FEWEST_DOCUMENTS), MOST_DOCUMENTS)),
        "asked": math.log(min(len(question.terms), SHORT_PROMPT)),
        "rambling": math.log(min(max(len(question.terms) / LONG_PROMPT, 1), 3)),
        # How many match about as well as the best: a prompt that fits many notes is about none of them.
        "rivals": math.log(sum((candidate.found.score / top) ** 3 for candidate in candidates) or 1),
    }
    return [
        shared
        | {
            "keywords": candidate.found.score / top,
            "named": is_named(question, candidate, documents),
            "title": title_share(candidate),
            "words": words_shared(question, candidate.wording),
            "rarest": max((t.surprise for t in question.terms if t.stem in candidate.wording.in_passage), default=0),
            "pairs": min(len(candidate.wording.pairs), 3),
            "mentions": _mentions(question, candidate),
            "length": math.log(len(candidate.entry.text) + 20),
            "closeness": candidate.closeness.over_rivals / calibration.spread if candidate.closeness else 0,
        }
        for candidate in candidates
    ]


def weighed(signs: Signs, weights: Mapping[str, float]) -> dict[str, float]:
    """The sum of these is the log of the odds. A document that the prompt names is always worth a line."""
    parts = {name: weight * signs[name] for name, weight in weights.items()}
    return {"named": PROMISING} if signs["named"] and sum(parts.values()) < PROMISING else parts


@cache
def fitted_weights(*, by_meaning: bool) -> dict[str, float]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes())["meaning" if by_meaning else "keywords"])


def _mentions(question: Question, candidate: Candidate) -> float:
    """How often the whole document has the prompt's words, the rare ones counting most."""
    text = spaced(f"{candidate.entry.name_terms} {candidate.entry.text_terms[:COUNTED_CHARACTERS]}")
    known = (term for term in question.terms if term.frequency)
    said = sum(term.weight * math.log1p(text.count(f" {term.stem} ")) for term in known)
    return said / sum(term.weight for term in question.terms)


@cache
def _chores() -> frozenset[str]:
    return frozenset(stems(word_list("chores.txt")))
