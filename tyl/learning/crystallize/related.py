"""The notes that a piece of a session may repeat, extend or overturn, for the model to compare with."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from tyl.learning.crystallize.digest import Piece, Voice
from tyl.storage.index.index import Index
from tyl.storage.index.reading import read_index
from tyl.storage.index.scope import injectable
from tyl.storage.notes.note import PEOPLE_TYPES, Note
from tyl.storage.notes.words import sentences
from tyl.storage.search.terms import key_terms
from tyl.storage.store.caller import Caller

MOST_NOTES = 250
MOST_RULES = 30
_ALL_HITS, _FEWEST_HITS, _MOST_HITS = 4000, 10, 100  # the fewer the queries, the deeper each goes
_QUERIES, _QUERY_LENGTH = 200, 400
# How much a match with each voice counts. Users repeat themselves; the agent's answers mostly report.
_WEIGHTS = {Voice.USER: 2, Voice.SCRIPT: 1, Voice.AGENT: 1, Voice.ERROR: 1}


def related_notes(caller: Caller, piece: Piece) -> list[Note]:
    """The likeliest first. Each sentence is a query: in one for the whole piece, a passing remark would drown."""
    scope = injectable(caller)
    scope = scope._replace(without_types=(*scope.without_types, *PEOPLE_TYPES, "identity"))
    queries, words_of = _queries(piece), cache(key_terms)
    depth = max(_FEWEST_HITS, min(_MOST_HITS, _ALL_HITS // (len(queries) or 1)))

    def find(index: Index) -> list[Note]:
        notes: dict[str, Note] = {}
        scores: dict[str, float] = {}
        for query, weight in queries.items():
            hits = index.search(query, scope, depth)
            places = _places(query, [note for note, _ in hits], words_of)
            for (note, match), place in zip(hits, places, strict=True):
                notes[note.path] = note
                scores[note.path] = max(scores.get(note.path, 0), weight * (1 + match.confident) / place)
        best = sorted(notes.values(), key=lambda note: -scores[note.path])
        # A new rule may share no word with the one that it overturns: "use yarn", then "use pnpm".
        rules = index.notes(scope._replace(types=("rule",)), MOST_RULES)
        unique = {note.path: note for note in (*best[:MOST_RULES], *rules, *best)}
        related = [note for note in unique.values() if not note.is_starter]
        return [note for note in related[:MOST_NOTES] if index.replacement(note, scope) is note]

    return read_index(caller.vault, find)


def _places(query: str, hits: Sequence[Note], words_of: Callable[[str], frozenset[str]]) -> Iterator[int]:
    """Notes that match the same words stand in one line, so that thirty on a common word do not bury the next kind."""
    asked = words_of(query)
    lines: dict[frozenset[str], int] = {}
    lengths: Counter[frozenset[str]] = Counter()
    for note in hits:
        shared = asked & words_of(f"{note.title} {note.body[:_QUERY_LENGTH]}")
        lengths[shared] += 1
        yield lines.setdefault(shared, len(lines) + 1) * lengths[shared]


def _queries(piece: Piece) -> dict[str, int]:
    queries: dict[str, int] = {}
    for voice, weight in _WEIGHTS.items():
        texts = [passage.text for passage in piece.passages if passage.voice is voice]
        parts = texts if voice is Voice.ERROR else [sentence for text in texts for sentence in sentences(text)]
        telling = [part[-_QUERY_LENGTH:] for part in dict.fromkeys(parts) if key_terms(part)]
        for query in telling[:: len(telling) // _QUERIES + 1]:
            queries.setdefault(query, weight)
    return queries
