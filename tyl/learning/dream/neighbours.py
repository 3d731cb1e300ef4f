"""NREM: nominate pairs of similar notes. Similarity alone never says more than that they are related."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from tyl.learning.dream.asking import NOTE_CHARACTERS, text_of
from tyl.learning.dream.duplicates import is_duplicate
from tyl.learning.dream.survey import KNOWLEDGE, is_knowledge, says_something
from tyl.storage.index.index import Index
from tyl.storage.index.reading import read_index
from tyl.storage.notes.links import link_key
from tyl.storage.notes.note import Note, Status
from tyl.storage.search.terms import key_terms
from tyl.storage.store.vault import Vault

NEIGHBOURS, SEARCHED = 3, 5
QUERY_CHARACTERS = 200
NOMINATED_OVERLAP = 0.3


class Pair(NamedTuple):
    note: Note
    other: Note
    overlap: float
    shared: int  # key words

    @property
    def notes(self) -> tuple[Note, Note]:
        return self.note, self.other

    def is_linked(self, *relations: str) -> bool:
        """Through these properties, or in any way."""
        return any(
            link_key(link.target) == link_key(target.path) and (not relations or link.relation in relations)
            for note, target in (self.notes, self.notes[::-1])
            for link in note.links
        )


def nominate(vault: Vault, notes: Sequence[Note]) -> list[Pair]:
    """For each note, its nearest in the same project or among the global notes. A pair may come from both sides."""
    return read_index(vault, lambda index: [pair for note in notes for pair in _nearest(index, note)])


def words_of(note: Note) -> frozenset[str]:
    return _words(text_of(note)[:NOTE_CHARACTERS])


_words = cache(key_terms)


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """From 0 for no shared word to 1 for the same words. It chooses what to look at, and decides nothing."""
    return float(len(one & other) / ((len(one) * len(other)) ** 0.5 or 1))


def _nearest(index: Index, note: Note) -> list[Pair]:
    scope = KNOWLEDGE._replace(statuses=(Status.CURRENT,), projects=("", note.project))
    pairs = []
    for other, match in index.search(text_of(note)[:QUERY_CHARACTERS], scope, SEARCHED)[:SEARCHED]:
        # Exact duplicates have their own proposal, which may have been rejected. A note is its own duplicate.
        if is_knowledge(other) and not is_duplicate(note, other):
            ours, theirs = words_of(note), words_of(other)
            pair = Pair(note, other, overlap(ours, theirs), len(ours & theirs))
            is_close = match.confident or (pair.overlap >= NOMINATED_OVERLAP and pair.shared >= 2)
            if (
                is_close
                and all(map(says_something, pair.notes))
                and not pair.is_linked("supersedes", "contradicts", "derived_from")
            ):
                pairs.append(pair)
    return pairs[:NEIGHBOURS]
