"""Decides whether a document is about the question, or only the least bad of what there is."""

import math
import re

from tyl.host.records import NamedTuple
from tyl.search.candidates import Candidate, Wording, spaced
from tyl.search.question import Question, Term
from tyl.search.terms import common_terms, is_unspaced, stop_words

# The sum of these weights times the signs is roughly the log of the odds that the document is on the subject.
SHARED_WEIGHTS = {"words": 0.7, "uncommon": 1.5, "phrases": 2.8, "title": 11, "lines": -1, "documents": -0.2}
KEYWORD_WEIGHTS = SHARED_WEIGHTS | {"prior": -5.4, "share": 8.7}
HYBRID_WEIGHTS = SHARED_WEIGHTS | {"prior": -5.9, "share": 3.7, "closeness": 0.4}
# Across languages only meaning can tell. These are counted in the model's own standard deviations.
OVER_CHANCE, OVER_RIVALS = 3.0, 2.0


class Calibration(NamedTuple):
    """The standard deviation of a model's closeness between unrelated texts, in one language and across two."""

    spread: float = 1
    spread_across: float = 0  # 0 for a model of one language

    @property
    def is_multilingual(self) -> bool:
        return self.spread_across > 0


def is_confident(question: Question, candidate: Candidate, documents: int, calibration: Calibration) -> bool:
    if is_named(question, candidate, documents) or is_close_across_languages(question, candidate, calibration):
        return True
    signs = _subject_signs(question, candidate, documents, calibration)
    weights = HYBRID_WEIGHTS if candidate.closeness else KEYWORD_WEIGHTS
    return sum(weight * signs[name] for name, weight in weights.items()) >= 0


def is_close_across_languages(question: Question, candidate: Candidate, calibration: Calibration) -> bool:
    closeness, spread = candidate.closeness, calibration.spread_across
    if not closeness or not spread or question.language == candidate.entry.language:
        return False
    return (
        any(not term.common for term in question.terms)
        and closeness.over_chance / spread >= OVER_CHANCE + math.log(candidate.entry.lines) / 2
        and closeness.over_rivals / spread >= OVER_RIVALS
    )


def _subject_signs(
    question: Question, candidate: Candidate, documents: int, calibration: Calibration
) -> dict[str, float]:
    _, entry, wording, closeness = candidate
    matched = _matched_terms(question, wording)
    terms = {term.stem: term for term in matched}
    pairs = [(terms[one], terms[other]) for one, other in wording.pairs if one in terms and other in terms]
    return {
        "prior": 1,
        "share": question.share(wording.in_passage),
        "words": words_shared(question, wording),
        "uncommon": min(_count([term for term in matched if not term.common]), 3),
        "phrases": min(sum(_strength(one) for one, other in pairs if one.place != other.place), 2),
        "title": title_share(candidate),
        "lines": math.log(entry.lines),
        "documents": math.log(documents),
        "closeness": closeness.over_chance / calibration.spread if closeness else 0,
    }


def words_shared(question: Question, wording: Wording) -> float:
    return min(_count(_matched_terms(question, wording)), 4)


def title_share(candidate: Candidate) -> float:
    """How many of the title's uncommon words the question has."""
    title = [set(word.split()) - common_terms() for word in candidate.entry.name_terms.partition("\n")[0].split(" ")]
    named = [len(stems & candidate.wording.in_names) / len(stems) for stems in title if stems]
    return sum(named) / (len(named) + 1)


def _matched_terms(question: Question, wording: Wording) -> list[Term]:
    return [term for term in question.terms if term.stem in wording.in_passage]


def _count(terms: list[Term]) -> float:
    """In words as they were written."""
    return sum({term.word if is_unspaced(term.word) else term.place: _strength(term) for term in terms}.values())


def _strength(term: Term) -> float:
    return 0.5 if term.guessed or is_unspaced(term.word) else 1


def _is_rare(term: Term, documents: int) -> bool:
    return not term.common and term.frequency <= 5 + documents / 100


def is_named(question: Question, candidate: Candidate, documents: int) -> bool:
    """Whether the question spells out the document's title or an alias, or an identifier in it."""
    _, entry, wording, _ = candidate
    for name, stems in zip(entry.names.split("\n"), entry.name_terms.split("\n"), strict=True):
        if wording.in_names and stems.strip() and spaced(stems) in question.phrase:
            rare = any(_is_rare(term, documents) for term in question.terms if term.stem in stems.split())
            if rare or spaced(stems) == question.phrase or len(set(name.lower().split()) - stop_words()) > 1:
                return True
    return any(
        re.search(rf"(?<![A-Za-z0-9_]){re.escape(name)}(?![A-Za-z0-9_])", text)
        for name in question.identifiers
        for text in (entry.names, entry.text)
        if name in text
    )
