"""The Tantivy index: BM25 over terms, filters over facets, and each document's text."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
lazy from hashlib import blake2b

import tantivy
from tantivy import Occur, Query

from tyl.host.records import NamedTuple
from tyl.search.documents import Document, Filter
from tyl.search.terms import clean, date_terms, dates_from, language_of, name_term, terms_by_word, words

WRITER_MEMORY = 128_000_000
LONGEST_FACET = 1000
LINE_WORDS = 20
LANGUAGE_SAMPLE = 40


class IndexedText(NamedTuple):
    """A document as the index holds it. Terms line up with words: spaces part words, and tabs one word's terms."""

    key: str
    names: str  # the title, then each line of the keywords
    name_terms: str
    text: str  # in lines of LINE_WORDS words
    text_terms: str
    date_terms: str
    language: str

    @property
    def lines(self) -> int:
        return self.text.count("\n") + 1


class Found(NamedTuple):
    number: int
    score: float
    address: tantivy.DocAddress


def key_number(key: str) -> int:
    """What stands for a key in both the keyword index and the vector file."""
    return int.from_bytes(blake2b(key.encode("utf-8", "surrogatepass"), digest_size=8).digest()) >> 1


class KeywordWriter:
    def __init__(self, folder: Path, *, create: bool) -> None:
        if create:
            folder.mkdir(parents=True)
        index = tantivy.Index(_schema(), str(folder)) if create else tantivy.Index.open(str(folder))
        self._writer = index.writer(WRITER_MEMORY, 1)
        self._is_new, self._added = create, set[int]()

    def remove(self, number: int) -> None:
        if not self._is_new or number in self._added:
            self._writer.delete_documents_by_term("number", number)

    def add(self, number: int, document: Document) -> None:
        self._added.add(number)
        *texts, language = document.cut or cut_into_terms(document)
        entry = IndexedText._make((document.key, *texts, " ".join(date_terms(document.date)), language))
        stored = tantivy.Document()
        stored.add_integer("number", number)
        stored.add_text("terms", f"{entry.name_terms} {entry.name_terms} {entry.text_terms}")
        stored.add_text("labels", " ".join([entry.date_terms, *map(name_term, entry.names.split("\n"))]))
        stored.add_text("language", entry.language)
        for value in entry:
            stored.add_bytes("entry", value.encode("utf-8", "surrogatepass"))
        for facet in document.facets:
            stored.add_text("facets", _facet_term(facet))
        try:
            self._writer.add_document(stored)
        except ValueError:
            self.commit()  # Tantivy's thread has died, and only this says of what, such as a full disk
            raise

    def commit(self) -> None:
        self._writer.commit()

    def close(self) -> None:
        """Drop what was not committed, and release Tantivy's lock."""
        with suppress(ValueError):  # it would hide the first failure; a merge that failed is tried again later
            self._writer.wait_merging_threads()


class KeywordIndex:
    """The index as it was when it was opened."""

    def __init__(self, folder: Path) -> None:
        index = tantivy.Index.open(str(folder))
        self._schema, self._searcher = index.schema, index.searcher()
        self.size = self._searcher.num_docs

    def frequency(self, term: str) -> int:
        return min(self._searcher.doc_freq("terms", term), self.size)  # Tantivy also counts deleted documents

    def terms_starting(self, prefix: str) -> dict[str, int]:
        return dict(self._searcher.terms_with_prefix("terms", prefix))

    def share_in(self, language: str) -> float:
        counts = dict(self._searcher.terms_with_prefix("language", ""))
        return counts.get(language, 0) / sum(counts.values())

    def best(self, terms: Mapping[str, float], where: Filter, limit: int, label: str = "") -> list[Found]:
        """The best by BM25; with `label`, only among the documents with that date term or name term."""
        needs = [(Occur.Must, self._any_of("labels", [label]))] if label else []
        return self._find([*needs, (Occur.Must, self._bm25(terms)), *self._allowed(where)], limit)

    def among(self, numbers: Sequence[int], terms: Mapping[str, float], where: Filter) -> list[Found]:
        """Those of these documents that pass the filter, with their BM25 scores."""
        clauses = [(Occur.Must, self._any_of("number", numbers)), (Occur.Should, self._bm25(terms))]
        return self._find(clauses + self._allowed(where), len(numbers)) if numbers else []

    def passing(self, where: Filter, limit: int) -> list[Found]:
        return self._find([(Occur.Must, Query.all_query()), *self._allowed(where)], limit)

    def entry(self, found: Found) -> IndexedText:
        values = self._searcher.doc(found.address).get_all("entry")
        return IndexedText._make(value.decode("utf-8", "surrogatepass") for value in values)

    def _find(self, clauses: list[tuple[Occur, Query]], limit: int) -> list[Found]:
        query = clauses[0][1] if len(clauses) == 1 else Query.boolean_query(clauses)
        hits = self._searcher.search(query, max(1, min(limit, self.size)), count=False).hits
        numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
        return [Found(int(number or 0), *hit) for number, hit in zip(numbers, hits, strict=True)]

    def _bm25(self, terms: Mapping[str, float]) -> Query:
        queries = [Query.boost_query(Query.term_query(self._schema, "terms", t, "freq"), terms[t]) for t in terms]
        return Query.boolean_query([(Occur.Should, query) for query in queries])

    def _allowed(self, where: Filter) -> list[tuple[Occur, Query]]:
        groups = [(Occur.Must, group) for group in where.all_of] + [(Occur.MustNot, (f,)) for f in where.none_of]
        clauses = [(occur, self._any_of("facets", [_facet_term(facet) for facet in group])) for occur, group in groups]
        return clauses + ([(Occur.Must, self._any_of("labels", dates_from(where.since)))] if where.since else [])

    def _any_of(self, field: str, values: Sequence[str | int]) -> Query:
        options = [(Occur.Should, Query.term_query(self._schema, field, value, "basic")) for value in values]
        return Query.const_score_query(Query.boolean_query(options), 0)


def cut_into_terms(document: Document) -> tuple[str, ...]:
    """The fields of its IndexedText that come from its title, keywords and text."""
    names = [words(clean(name)) for name in [document.title, *document.keywords.splitlines()]]
    text = words(clean(document.text))
    return (
        "\n".join(map(" ".join, names)),
        "\n".join(" ".join(terms_by_word(name)) for name in names),
        _lines(text),
        _lines(terms_by_word(text)),
        language_of(" ".join(names[0] + text[:LANGUAGE_SAMPLE])),
    )


def _lines(items: list[str]) -> str:
    return "\n".join([" ".join(items[at : at + LINE_WORDS]) for at in range(0, len(items), LINE_WORDS)])


def _facet_term(facet: str) -> str:
    # Tantivy drops very long terms, and refuses lone surrogates.
    return facet if len(facet) < LONGEST_FACET and facet.isprintable() else f"\0{key_number(facet)}"


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("number", indexed=True, fast=True)
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("labels", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("facets", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("language", tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("entry", stored=True)
    return builder.build()
