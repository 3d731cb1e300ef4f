"""How close a question is to documents in meaning: as wholes, and token by token in their best passages."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from tyl.host.records import NamedTuple
from tyl.search.candidates import Candidate, Closeness, Wording
from tyl.search.confidence import Calibration
from tyl.search.documents import LONGEST_TEXT
from tyl.search.embedding import Embedder
from tyl.search.question import Question
from tyl.search.terms import LATIN_END, content_words, is_unspaced, language_of, pieces
from tyl.search.vectors import VectorFile, Vectors, unit

MOST_LINES = 20
ENOUGH_RIVALS = 12
UNDERSTOOD_SHARE = 0.8

LONGEST_LINE = 600
MOST_TOKENS = 128

MULTILINGUAL_ACCURACY = 0.4  # by luck it is 0.03, and an English model gains a little from related words


class Probe:
    def __init__(self, embedder: Embedder, text: str, words: Sequence[str], weights: Sequence[float]) -> None:
        self._embedder = embedder
        self.vector: Vectors = embedder.embed([text if len(text) < LONGEST_TEXT else " ".join(words)])[0]
        tokens, bounds = embedder.tokenizer.tokenize(words)
        self._tokens = unit(embedder.token_vectors(tokens[:MOST_TOKENS]))
        self._weights = np.repeat(np.array(weights, np.float32), np.diff(bounds))[:MOST_TOKENS]
        self._weights /= self._weights.sum() or 1

    def cosines(self, lines: Sequence[str]) -> Vectors:
        return np.asarray(self._embedder.embed([line[:LONGEST_LINE] for line in lines]) @ self.vector)

    def matches(self, lines: Sequence[str]) -> Vectors:
        """For each of the question's tokens and each line, the cosine of the closest token in that line."""
        tokens, bounds = self._embedder.tokenizer.tokenize([line[:LONGEST_LINE] for line in lines])
        distinct, places = np.unique(tokens, return_inverse=True)
        cosines = self._tokens @ unit(self._embedder.token_vectors(distinct)).T
        filled = np.flatnonzero(np.diff(bounds))
        matches = np.zeros((len(self._tokens), len(lines)), np.float32)
        if len(filled):
            matches[:, filled] = np.maximum.reduceat(cosines.take(places, axis=1), bounds[filled], axis=1)
        return matches

    def weigh(self, matches: Vectors) -> Vectors:
        return np.asarray(self._weights @ matches)


class Meaning(NamedTuple):
    embedder: Embedder
    file: VectorFile

    def probe(self, question: Question, is_multilingual: bool) -> Probe | None:
        """None where the model cannot read the question's script, as its vectors would then only add noise."""
        # An id or a number means nothing to a model, and a pasted log is full of them.
        terms = [term for term in question.terms if term.frequency or term.word.isalpha()] or question.terms
        words = [term.word for term in terms]
        lengths = np.diff(self.embedder.tokenizer.tokenize(words)[1]).tolist()
        understood = sum(map(_is_understood, words, lengths, strict=True))
        if not is_multilingual and understood < UNDERSTOOD_SHARE * len(words):
            return None
        return Probe(self.embedder, question.text, words, [term.weight for term in terms])

    def compare(self, probe: Probe, with_cosines: list[tuple[Candidate, float]]) -> list[Candidate]:
        """The candidates, each with its closeness."""
        if not with_cosines:
            return []
        candidates, cosines = zip(*with_cosines, strict=True)
        scores, lines = zip(*_best_passages(probe, candidates), strict=True)
        titles = probe.cosines([c.entry.names.partition("\n")[0] for c in candidates]).clip(min=0).tolist()
        usual = {language: by_chance(probe, language) for language in {c.entry.language for c in candidates}}
        leads = (overall(np.array(scores), np.array(cosines)) - [usual[c.entry.language] for c in candidates]).tolist()
        middle = sorted(leads)[len(leads) // 2] if len(leads) >= ENOUGH_RIVALS else 0
        rows = zip(candidates, cosines, scores, titles, lines, leads, strict=True)
        return [
            candidate._replace(closeness=Closeness(whole, passage, title, line, lead, lead - middle))
            for candidate, whole, passage, title, line, lead in rows
        ]


def _best_passages(probe: Probe, candidates: Sequence[Candidate]) -> list[tuple[float, int]]:
    """Each document's best score and the line that has it. A line is read with the next one and with the names."""
    rows: list[str] = []
    owners, followers, chosen = [], [], []
    for _, entry, wording, _ in candidates:
        lines, start = entry.text.split("\n"), len(rows)
        numbers = _lines_to_read(len(lines), wording)
        rows += [entry.names, *(lines[number] for number in numbers)]
        owners += [start] * (1 + len(numbers))
        followers += [start, *(row + 1 if at + 1 in numbers else row for row, at in enumerate(numbers, start + 1))]
        chosen.append((start + 1, numbers))
    matches = probe.matches(rows)
    scores = probe.weigh(np.maximum(np.maximum(matches, matches[:, followers]), matches[:, owners])).tolist()
    return [max(zip(scores[first : first + len(numbers)], numbers, strict=True)) for first, numbers in chosen]


def _lines_to_read(count: int, wording: Wording) -> list[int]:
    """Of a long document, the passages with the best wording and then its start."""
    if count <= MOST_LINES:
        return list(range(count))
    best = [line for first in wording.passages[:MOST_LINES] for line in (first, first + 1) if line < count]
    return sorted(list(dict.fromkeys([*best, *range(MOST_LINES)]))[:MOST_LINES])


def _is_understood(word: str, tokens: int) -> bool:
    """A tokenizer drops the characters that it does not know, or spells such words letter by letter."""
    if word < LATIN_END or not word.isalpha():
        return True
    return tokens > 0 if is_unspaced(word) else 0 < tokens < max(2, 0.6 * len(word))


def overall(passages: Vectors, wholes: Vectors) -> Vectors:
    """One measure of closeness, from the tokens' matches in a passage and the cosine of the whole."""
    return passages + wholes * np.float32(0.5)


def calibrate(embedder: Embedder) -> Calibration:
    notes, questions, _, translations = _columns()
    alike, across = _table(embedder, questions, notes), _table(embedder, translations, notes)
    is_multilingual = np.mean(across.argmax(axis=1) == np.arange(len(notes))) >= MULTILINGUAL_ACCURACY
    return Calibration(_spread(alike), _spread(across) if is_multilingual else 0)


def by_chance(probe: Probe, language: str) -> float:
    """How close this question comes to unrelated text in a language. Vague words are close to everything."""
    notes, _, languages, translations = _columns()
    decoys = [text for name, text in zip(languages, translations, strict=True) if name == language]
    closeness = np.sort(_closeness(probe, tuple(decoys) or notes))
    return float(closeness[len(closeness) // 2])


def _closeness(probe: Probe, texts: tuple[str, ...]) -> Vectors:
    return overall(probe.weigh(probe.matches(texts)), probe.cosines(texts))


def _table(embedder: Embedder, questions: tuple[str, ...], notes: tuple[str, ...]) -> Vectors:
    rows = []
    for question in questions:
        words = content_words([piece for word in question.split() for piece in pieces(word)], language_of(question))
        rows.append(_closeness(Probe(embedder, question, words, [1] * len(words)), notes))
    return np.array(rows)


def _spread(table: Vectors) -> float:
    unrelated = table[~np.eye(len(table), dtype=bool)].reshape(len(table), -1)
    return max(float(np.sqrt(unrelated.var(axis=1).mean())), 1e-3)


@cache
def _columns() -> tuple[tuple[str, ...], ...]:
    lines = Path(__file__).with_name("calibration.txt").read_text().splitlines()
    return tuple(zip(*(line.split(" | ") for line in lines if not line.startswith("#")), strict=True))
