"""Reads a query: the terms that matter in it, how much each says, and the identifiers and dates that it names."""

import math
import re
from collections.abc import Container
from itertools import pairwise

from tyl.host.records import NamedTuple
from tyl.search.keyword_index import KeywordIndex
from tyl.search.terms import (
    clean,
    common_terms,
    content_words,
    dates_in,
    is_unspaced,
    language_of,
    name_term,
    pieces,
    stems,
    words,
)

LONGEST_QUERY = 60_000  # of a longer one, the start and the end are read
MOST_TERMS = 40
MOST_TERMS_GUESSED = 12
SHORTEST_GUESS = 5
# A small index cannot show which words are rare, so it is taken together with this many imagined documents.
IMAGINED_DOCUMENTS = 50
COMMON_SHARE, UNCOMMON_SHARE = 0.2, 0.004
TELLING = 2  # the surprise of a term that one document in seven has
IDENTIFIER = r"""(?x)
    [^\W_]_+[^\W_] | ^[a-z]{2,}[A-Z] | ^([A-Z][a-z]+){3} | [a-z](Error|Exception)$  # but not GitHub or iPhone
    | \w(::|->)\w | \w\w\.[a-z]\w | \w/\w+/\w | ^--\w                               # members, files, options
    | ^[A-Z]+-?\d{3,}$ | ^(?=.*\d)(?=.*[a-f])[0-9a-f]{7,}$                          # error codes, tickets, commits
"""


class Term(NamedTuple):
    stem: str
    word: str
    place: int  # the same for all the terms of one written word
    frequency: int
    common: bool
    surprise: float  # at finding it in a document by chance, in nats
    guessed: bool = False
    siblings: int = 1  # "GitHub" gives three terms, but says no more than another word

    @property
    def weight(self) -> float:
        return self.surprise / self.siblings


class Question(NamedTuple):
    text: str
    name: str  # the whole of it as one term
    language: str
    terms: list[Term]
    phrase: str  # all its stems in order, each between spaces
    pairs: list[tuple[str, str]]  # neighbouring stems
    identifiers: list[str]
    dates: list[str]

    def share(self, held: set[str]) -> float:
        """How much of the question some stems cover."""
        return sum(t.weight for t in self.terms if t.stem in held) / sum(t.weight for t in self.terms)

    def boosts(self, documents: int) -> dict[str, float]:
        """For each stem that occurs, the factor that puts its surprise in place of BM25's own measure of rarity."""
        known = [term for term in self.terms if term.frequency]
        return {t.stem: t.surprise / math.log(1 + (documents - t.frequency + 0.5) / (t.frequency + 0.5)) for t in known}


def read_question(query: str, index: KeywordIndex) -> Question:
    half = LONGEST_QUERY // 2
    text = clean(query if len(query) <= LONGEST_QUERY else f"{query[:half]} {query[-half:]}")
    language, written = language_of(text), words(text)
    pieces_of = {word: pieces(word) for word in dict.fromkeys(written)}
    places = {piece: place for place, found in enumerate(pieces_of.values()) for piece in found}
    distinct = list(places)
    stem_of = dict(zip(distinct, stems(distinct), strict=True))
    wanted = {stem_of[piece]: piece for piece in content_words(distinct, language) or distinct}
    terms = _telling_terms([_term(stem, piece, places[piece], index) for stem, piece in wanted.items()], index)
    kept = {term.stem for term in terms}
    sequence = [stem_of[piece] for word in written for piece in pieces_of[word]]
    pairs = [pair for pair in dict.fromkeys(pairwise(sequence)) if not kept.isdisjoint(pair)][: 2 * MOST_TERMS]
    telling = {t.word for t in terms if t.frequency and t.surprise > TELLING and not t.common and not t.guessed}
    candidates = [_identifier(word) for word, found in pieces_of.items() if not telling.isdisjoint(found)]
    identifiers = [identifier for identifier in dict.fromkeys(candidates) if identifier][:MOST_TERMS]
    phrase = f" {' '.join(sequence)} "
    return Question(text, name_term(text), language, terms, phrase, pairs, identifiers, dates_in(text[:2000]))


def _telling_terms(terms: list[Term], index: KeywordIndex) -> list[Term]:
    if len(terms) <= MOST_TERMS_GUESSED:
        taken = {term.stem for term in terms}
        terms = list({term.stem: term for term in (_or_variant(term, taken, index) for term in terms)}.values())
    if len(terms) > MOST_TERMS:
        terms = sorted(terms, key=lambda t: (not t.frequency, -t.surprise, not t.word.isalpha()))[:MOST_TERMS]
    places = [term.place for term in terms]
    return [term if is_unspaced(term.word) else term._replace(siblings=places.count(term.place)) for term in terms]


def _term(stem: str, word: str, place: int, index: KeywordIndex) -> Term:
    frequency = index.frequency(stem)
    common = stem in common_terms() or (len(word) == 1 and word.isalnum()) or (len(word) == 2 and word.isdecimal())
    imagined = IMAGINED_DOCUMENTS * (COMMON_SHARE if common else UNCOMMON_SHARE)
    # The document that matches is left out of the count, or a word would lose weight by being found.
    share = (max(frequency - 1, 0) + imagined) / (index.size + IMAGINED_DOCUMENTS)
    return Term(stem, word, place, frequency, common, -math.log(share))


def _or_variant(term: Term, taken: Container[str], index: KeywordIndex) -> Term:
    """For a word that no document has, a longer or shorter form of it, or what it may be a typing error for."""
    if term.frequency or term.common or len(term.stem) < SHORTEST_GUESS or term.stem.isdecimal():
        return term
    known = index.terms_starting(term.stem[:3])
    variants = [stem for stem in known if stem not in taken and _is_variant(stem, term.stem)]
    if not variants:
        return term
    return _term(max(variants, key=known.__getitem__), term.word, term.place, index)._replace(guessed=True)


def _is_variant(one: str, other: str) -> bool:
    shorter = min(len(one), len(other))
    same = next((at for at in range(shorter) if one[at] != other[at]), shorter)
    a, b = one[same:], other[same:]
    one_slip = a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]
    if not (one + other).isalpha():  # in a code or a commit id, every character counts
        return shorter >= SHORTEST_GUESS and same == shorter
    return shorter >= SHORTEST_GUESS and (one_slip or same >= max(SHORTEST_GUESS, shorter - 1))


def _identifier(word: str) -> str:
    """The name of a function, file, option or commit, without the punctuation around it."""
    name = word.partition("(")[0].strip("`'\"“”‘’*<>[]{},;:!?.)") or word.strip("`'\"(),;:!?.")
    if (
        not 2 < len(name) < 200
        or name.isdecimal()
        or (name.isalpha() and name[1:].islower() and word[0] != "`" and "()" not in word)
    ):
        return ""
    return name if f"{name}()" in word or f"`{name}`" in word or re.search(IDENTIFIER, name) else ""
