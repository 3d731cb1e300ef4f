"""How likely a document is to be needed for a prompt, which nobody meant as a query."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from tyl.search.candidates import Candidate
from tyl.search.confidence import Calibration, is_named, matched_terms, subject_signs
from tyl.search.question import Question
from tyl.search.terms import stems, word_list

WEIGHTS_FILE = Path(__file__).with_name("prompt_weights.json")  # written by benchmarks/fit_prompts.py
# Logs of the odds. A wrong line costs the agent 40 tokens and a missed note a mistake, so the bar for a line is low.
SURE, LIKELY = -0.5, -3.6
COMMON_WORDS_SHARE = 0.6
# The weights were fitted within these sizes, and say nothing of what lies beyond.
MOST_TERMS = 12
FEWEST_DOCUMENTS, MOST_DOCUMENTS = 7, 150


def is_promising(question: Question, candidates: Sequence[Candidate], documents: int) -> bool:
    """Whether the wording alone is a reason to look closer: "run the tests" is in many notes, and about none."""
    if any(is_named(question, candidate, documents) for candidate in candidates):
        return True
    if all(term.common or term.stem in _chores() for term in question.terms):
        return False
    return any(_shares_words(question, candidate) for candidate in candidates)


def prompt_signs(
    question: Question, candidates: Sequence[Candidate], documents: int, calibration: Calibration
) -> list[dict[str, float]]:
    top = max((candidate.found.score for candidate in candidates), default=0) or 1
    size = min(max(documents, FEWEST_DOCUMENTS), MOST_DOCUMENTS)
    return [
        subject_signs(question, candidate, size, calibration)
        | {
            "keywords": candidate.found.score / top,
            "named": is_named(question, candidate, documents),
            "asked": math.log(min(len(question.terms), MOST_TERMS)),
            "rambling": math.log(max(len(question.terms) / MOST_TERMS, 1)),
        }
        for candidate in candidates
    ]


def weighed(signs: Mapping[str, float], weights: Mapping[str, float]) -> dict[str, float]:
    """The sum of these is the log of the odds. A document that the prompt names is always worth a line."""
    parts = {name: weight * signs[name] for name, weight in weights.items()}
    return {"named": LIKELY} if signs["named"] and sum(parts.values()) < LIKELY else parts


@cache
def fitted_weights(*, by_meaning: bool) -> dict[str, float]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes())["meaning" if by_meaning else "keywords"])


def _shares_words(question: Question, candidate: Candidate) -> bool:
    matched = matched_terms(question, candidate.wording)
    if any(not term.common for term in matched):
        return True
    return len(matched) > 1 and question.share(candidate.wording.in_passage) >= COMMON_WORDS_SHARE


@cache
def _chores() -> frozenset[str]:
    """Words for steering the work, which come up in any project. They can only keep tyl quiet."""
    return frozenset(stems(word_list("chores.txt")))
