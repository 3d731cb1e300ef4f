"""Find the documents that are worth a close reading, and what each has in common with the question, word for word."""

from collections import defaultdict

from tyl.host.records import NamedTuple
from tyl.search.documents import Filter
from tyl.search.keyword_index import Found, IndexedText, KeywordIndex
from tyl.search.question import Question
from tyl.search.terms import name_term
lazy from tyl.search.vectors import VectorFile, Vectors

NARROW_FILTER = 2000  # documents
COSINE_WEIGHT = 3


class Closeness(NamedTuple):
    """What a model adds to the wording."""

    whole: float  # the cosine of the two vectors
    passage: float  # the weighted mean, over the question's tokens, of the closest token in the best passage
    title: float
    line: int  # where that passage starts
    over_chance: float  # the lead over unrelated text
    over_rivals: float  # the lead over the middle one of the candidates


class Wording(NamedTuple):
    """A passage is two neighbouring lines of the text, read together with the document's names."""

    passages: list[int]  # the first line of each passage that holds a term, the best first
    in_passage: set[str]  # the question's stems in the best passage
    in_names: set[str]
    pairs: list[tuple[str, str]]  # the question's neighbouring stems that are neighbours here too
    date: float  # how exactly the document's date is the one in the question
    is_name: bool  # whether the question is the title or an alias, and nothing more


class Candidate(NamedTuple):
    found: Found
    entry: IndexedText
    wording: Wording
    closeness: Closeness | None = None


class Search(NamedTuple):
    keywords: KeywordIndex
    question: Question
    where: Filter
    depth: int  # how many candidates to read

    def by_keywords(self) -> list[Candidate]:
        boosts = self.question.boosts(self.keywords.size)
        found = self.keywords.best(boosts, self.where, self.depth)
        for label in filter(None, [self.question.name, *self.question.dates]):
            found += self.keywords.best(boosts, self.where, self.depth // 3, label)
        return [self._read(hit) for hit in {hit.number: hit for hit in found}.values()]

    def with_neighbours(
        self, known: list[Candidate], file: VectorFile, vector: Vectors
    ) -> list[tuple[Candidate, float]]:
        """The best of the known candidates and the nearest vectors, each with its cosine."""
        read = {candidate.found.number: candidate for candidate in known}
        pool = [candidate.found for candidate in known]
        pool += [found for found in self._nearest(file, vector) if found.number not in read]
        cosines = (file.vectors([found.number for found in pool]) @ vector).tolist()
        top = max((found.score for found in pool), default=0) or 1

        def promise(row: tuple[Found, float]) -> float:
            found, cosine = row
            wording = read[found.number].wording if found.number in read else None
            return found.score / top + COSINE_WEIGHT * cosine + (wording.date + 2 * wording.is_name if wording else 0)

        best = sorted(zip(pool, cosines, strict=True), key=promise, reverse=True)[: self.depth]
        return [(read.get(found.number) or self._read(found), cosine) for found, cosine in best]

    def _nearest(self, file: VectorFile, vector: Vectors) -> list[Found]:
        """The vector file knows no facets. Where the filter turns most of its offer down, ask it in another way."""
        boosts, nearest = self.question.boosts(self.keywords.size), file.nearest(vector, least=self.depth)
        near = self.keywords.among(nearest[: self.depth], boosts, self.where)
        if 2 * len(near) >= self.depth or len(nearest) <= self.depth:
            return near
        allowed = [found.number for found in self.keywords.passing(self.where, NARROW_FILTER)]
        if len(allowed) < NARROW_FILTER:
            nearest = file.nearest(vector, allowed, self.depth)[: self.depth]
        return self.keywords.among(nearest, boosts, self.where)

    def _read(self, found: Found) -> Candidate:
        entry = self.keywords.entry(found)
        return Candidate(found, entry, compare_wording(self.question, entry))


def compare_wording(question: Question, entry: IndexedText) -> Wording:
    names, text = spaced(entry.name_terms), spaced(entry.text_terms)
    in_names = {term.stem for term in question.terms if f" {term.stem} " in names}
    held: dict[int, set[str]] = defaultdict(set)
    scores: dict[int, float] = defaultdict(float)
    missing = set()
    for term in question.terms:
        if term.stem not in in_names:
            lines = _lines_with(f" {term.stem} ", text, entry.text_terms) if term.frequency else []
            if not lines:
                missing.add(term.stem)
            for passage in {*lines, *(line - 1 for line in lines if line)}:
                held[passage].add(term.stem)
                scores[passage] += term.surprise
    passages = sorted(scores, key=lambda passage: (-scores[passage], passage))
    both = f"{names} {text}"
    pairs = [pair for pair in question.pairs if missing.isdisjoint(pair) and f" {pair[0]} {pair[1]} " in both]
    date = sum(date in entry.date_terms.split() for date in question.dates) / (len(question.dates) or 1)
    is_name = bool(question.name) and question.name in map(name_term, entry.names.split("\n"))
    return Wording(passages, in_names | held[passages[0]] if passages else in_names, in_names, pairs, date, is_name)


def spaced(terms: str) -> str:
    """Each term between spaces, one place further on than it was."""
    return " " + terms.replace("\t", " ").replace("\n", " ") + " "


def _lines_with(needle: str, text: str, lined: str) -> list[int]:
    lines, line, counted = [], 0, 0
    at = text.find(needle)
    while at >= 0:
        line += lined.count("\n", counted, at)
        lines.append(line)
        counted = at
        end = lined.find("\n", at)
        at = text.find(needle, end + 1) if end >= 0 else -1
    return lines
