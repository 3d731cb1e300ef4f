"""Put a query's candidates in order, and cut the piece of each that shows why it was found."""

import math
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate

from tyl.host.records import NamedTuple
from tyl.search.candidates import Candidate, Search
from tyl.search.confidence import Calibration, is_close_across_languages, is_confident
from tyl.search.documents import Filter, Match
from tyl.search.keyword_index import KeywordIndex
from tyl.search.question import Question, read_question
from tyl.search.terms import joined
lazy from tyl.search.meaning import Meaning
lazy from tyl.search.prompts import (
    PROMISING,
    SETTLED,
    SURE,
    bar_for_a_line,
    fitted_weights,
    promise,
    prompt_signs,
    weighed,
)

# Each signal runs up to 1, and the weighted sum is roughly the log of the odds that a document is the one wanted.
KEYWORD_WEIGHTS = {"keywords": 4.3, "passage": 3.2, "phrases": 4.3, "title": 7, "name": 9, "date": 4.5, "length": -2}
HYBRID_WEIGHTS = KEYWORD_WEIGHTS | {"keywords": 2.6, "passage": 6.7, "title": 5, "meaning": 4.7, "title meaning": 5.5}
# In another language than the documents, only names match word for word, and all cosines lie closer together.
FOREIGN_WEIGHTS = HYBRID_WEIGHTS | {"keywords": 1, "passage": 22, "phrases": 0.5, "meaning": 8}
# How fast relevance falls with that sum: trust may choose between near equals, but not lift a poor answer.
STEEPNESS = 1.0
READ_CLOSELY = 24
SPARE_MATCHES = 5
MOSTLY = 0.9
LONG_LINES = 30

LENGTH = 240
WHOLE_UP_TO = 300
SENTENCE_ENDS = (".", "!", "?", ":", "。", "！", "？")
LEAD_IN = 120


class Sources(NamedTuple):
    keywords: KeywordIndex
    open_meaning: Callable[[], Meaning | None]
    calibration: Calibration


class Judged(NamedTuple):
    candidate: Candidate
    parts: dict[str, float]

    @property
    def points(self) -> float:
        return sum(self.parts.values())


def rank(query: str, where: Filter, limit: int, sources: Sources, *, unasked: bool) -> list[Match]:
    question, candidates = read_closely(query, where, limit, sources, unasked=unasked)
    if not candidates:
        return []
    judged = (_as_prompt if unasked else _as_query)(question, candidates, sources)
    judged.sort(key=lambda row: (-row.points, row.candidate.entry.key))
    return [
        Match(
            row.candidate.entry.key,
            math.exp(STEEPNESS * (row.points - judged[0].points)),
            row.points >= SURE
            if unasked
            else is_confident(question, row.candidate, sources.keywords.size, sources.calibration),
            snippet(question, row.candidate),
            row.parts,
        )
        for row in judged[: limit + SPARE_MATCHES]
    ]


def read_closely(
    query: str, where: Filter, limit: int, sources: Sources, *, unasked: bool
) -> tuple[Question, list[Candidate]]:
    """No model is loaded for a prompt whose wording promises nothing, or settles what it needs."""
    index = sources.keywords
    question = read_question(query, index)
    if not question.terms or not index.size:
        return question, []
    search = Search(index, question, where, max(READ_CLOSELY, limit + SPARE_MATCHES))
    candidates = search.by_keywords()
    odds = promise(question, candidates, index.size) if unasked else None
    if odds is not None and odds >= SETTLED:
        return question, candidates
    is_idle = odds is not None and odds < PROMISING
    if is_idle and _native_share(question, sources) > MOSTLY:
        return question, []
    if (meaning := sources.open_meaning()) and (probe := meaning.probe(question, sources.calibration.is_multilingual)):
        candidates = meaning.compare(probe, search.with_neighbours(candidates, meaning.file, probe.vector))
    return question, [
        c for c in candidates if not is_idle or is_close_across_languages(question, c, sources.calibration)
    ]


def _native_share(question: Question, sources: Sources) -> float:
    return sources.keywords.share_in(question.language) if sources.calibration.is_multilingual else 1


def _as_query(question: Question, candidates: list[Candidate], sources: Sources) -> list[Judged]:
    weights = KEYWORD_WEIGHTS
    if candidates[0].closeness:
        weights = HYBRID_WEIGHTS if _native_share(question, sources) > 1 - MOSTLY else FOREIGN_WEIGHTS
    top = max(candidate.found.score for candidate in candidates) or 1
    return [Judged(candidate, _parts(question, candidate, top, weights)) for candidate in candidates]


def _as_prompt(question: Question, candidates: list[Candidate], sources: Sources) -> list[Judged]:
    judged = []
    all_signs = prompt_signs(question, candidates, sources.keywords.size, sources.calibration)
    for candidate, signs in zip(candidates, all_signs, strict=True):
        row = Judged(candidate, weighed(signs, fitted_weights(by_meaning=bool(candidate.closeness))))
        # The weights were fitted on prompts in the language of the notes.
        if row.points < SURE and is_close_across_languages(question, candidate, sources.calibration):
            row = Judged(candidate, {"across languages": SURE})
        judged.append(row)
    bar = bar_for_a_line([row.points for row in judged])
    return [row for row in judged if row.points >= bar]


def _parts(question: Question, candidate: Candidate, top: float, weights: dict[str, float]) -> dict[str, float]:
    found, entry, wording, closeness = candidate
    signals = {
        "keywords": found.score / top,
        "passage": closeness.passage if closeness else question.share(wording.in_passage),
        "phrases": len(wording.pairs) / (len(question.pairs) or 1),
        "title": question.share(wording.in_names),
        "name": wording.is_name,
        "date": wording.date,
        # The best of many passages is good by luck more often than the best of few.
        "length": min(math.log(max(entry.lines - 1, 1), LONG_LINES), 1),
    }
    if closeness:
        signals |= {"meaning": closeness.whole, "title meaning": closeness.title**2}
    return {name: weights[name] * signal for name, signal in signals.items() if signal}


def snippet(question: Question, candidate: Candidate) -> str:
    """About LENGTH characters of the best passage, from the start of a sentence where one is near."""
    _, entry, wording, closeness = candidate
    if len(entry.text) <= WHOLE_UP_TO:
        return joined(entry.text)
    line = wording.passages[0] if wording.passages else closeness.line if closeness and not wording.in_names else 0
    first, end = max(line - 1, 0), line + 4
    lines = entry.text.split("\n", end)[first:end]
    words = " ".join(lines).split(" ")
    word_terms = " ".join(entry.text_terms.split("\n", end)[first:end]).split(" ")
    offsets = [0, *accumulate(len(word) + 1 for word in words)]
    weights = {term.stem: term.surprise for term in question.terms if term.stem in wording.in_passage}
    hits = [(at, stem) for at, terms in enumerate(word_terms) for stem in terms.split("\t") if stem in weights]

    def opens_sentence(at: int) -> bool:
        return words[at].startswith("##") or (words[at - 1].endswith(SENTENCE_ENDS) if at else not first)

    def lead_in(at: int) -> int:
        near = range(at, bisect_left(offsets, offsets[at] - LEAD_IN) - 1, -1)
        return next(filter(opens_sentence, near), near[:4][-1])

    def shown(start: int) -> float:
        stems = {stem for at, stem in hits if start <= at and offsets[at + 1] <= offsets[start] + LENGTH}
        return sum(weights[stem] for stem in sorted(stems))

    anchors = {stem: at for at, stem in reversed(hits)}.values() or [lines[0].count(" ") + 1 if line else 0]
    start = max(sorted(set(map(lead_in, anchors))), key=shown)
    text = joined(" ".join(words[start:]))
    if len(text) > LENGTH or end < entry.lines:
        cut = text.rfind(" ", LENGTH // 2, LENGTH + 1)
        text = text[: cut if cut > 0 else LENGTH] + "…"
    return text if opens_sentence(start) else f"…{text}"
