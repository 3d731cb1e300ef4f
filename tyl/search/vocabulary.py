"""Tokenize a few texts with only the pieces of the vocabulary that occur in them.

Building a whole tokenizer takes a tenth of a second, and that of a multilingual model over a second, which a prompt
cannot wait for. Unigram and WordPiece both pick among the pieces that occur in a word, so a tokenizer that knows only
those gives the same tokens (but for a special token such as <s> spelled out in a text, which it reads as plain text).
"""

import json
import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from itertools import combinations, pairwise
from pathlib import Path
lazy from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram, WordPiece

from tyl.host.files import write_atomic
from tyl.search.vectors import Integers

SPACE = "▁"
SMALL_FILE = 4_000_000  # bytes, which are parsed in less time than numpy is imported
WORDPIECE_OPTIONS = ("unk_token", "continuing_subword_prefix", "max_input_chars_per_word")
ONLY_SPLITS: dict[str, object] = {"added_tokens": [], "post_processor": None, "padding": None, "truncation": None}
# For each beginning, the first piece from there on in the alphabet. If any piece begins so, that one does.
NEXT_PIECES = """
    SELECT value, piece, score, token FROM json_each(?)
    CROSS JOIN pieces ON piece = (SELECT min(piece) FROM pieces WHERE piece >= value)
"""


def open_vocabulary(tokenizer_file: Path, table: Path) -> Vocabulary | None:
    """None where only the whole tokenizer will do."""
    if table.exists():
        return UnigramTable(table)
    if tokenizer_file.stat().st_size > SMALL_FILE:
        return None
    settings = json.loads(tokenizer_file.read_bytes())
    is_plain = all(token["special"] for token in settings["added_tokens"])
    return WordPieces(settings) if is_plain and settings["model"].keys() >= {*WORDPIECE_OPTIONS} else None


def write_vocabulary(tokenizer_file: Path, path: Path) -> None:
    """A Unigram vocabulary, which is too large to parse each time, as a table."""
    settings = json.loads(tokenizer_file.read_bytes())
    vocabulary, unknown = settings["model"]["vocab"], settings["model"]["unk_id"]
    # A text can be cut before a space, except after a character that some piece joins to one, as "▁.▁.▁." does.
    joined = {one for piece, _ in vocabulary if SPACE in piece[1:] for one, other in pairwise(piece) if other == SPACE}
    # An unknown character costs a little more than the rarest piece, so the excerpt has to keep that score.
    limits = ("".join(joined), min(score for _, score in vocabulary))
    rows = sorted((piece, score, token) for token, (piece, score) in enumerate(vocabulary) if token != unknown)
    settings["model"].update(vocab=[["<unk>", 0]], unk_id=0)
    settings.update(ONLY_SPLITS)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE pieces (piece TEXT PRIMARY KEY, score REAL, token INTEGER) WITHOUT ROWID")
        db.executemany("INSERT OR IGNORE INTO pieces VALUES (?, ?, ?)", rows)
        db.execute(
            "CREATE TABLE rules AS SELECT ? AS settings, ? AS joined, ? AS lowest", (json.dumps(settings), *limits)
        )
        db.commit()
        write_atomic(path, db.serialize())


class Vocabulary(ABC):
    def __init__(self, settings: str) -> None:
        self._rules = Tokenizer.from_str(settings)
        self._tokens: dict[str, list[int]] = {}

    def tokenize(self, sentences: Sequence[str]) -> tuple[Integers, Integers]:
        texts = [self._words(text) for text in sentences]
        if new := {word for words in texts for word in words} - self._tokens.keys():
            self._learn(new)
        rows = [[token for word in words for token in self._tokens[word]] for words in texts]
        return np.array([token for row in rows for token in row], np.int32), np.cumsum([0, *map(len, rows)])

    def _words(self, text: str) -> list[str]:
        normalizer, splitter = self._rules.normalizer, self._rules.pre_tokenizer
        text = normalizer.normalize_str(text) if normalizer else text
        return [part for part, _ in splitter.pre_tokenize_str(text)] if splitter else [text]

    @abstractmethod
    def _learn(self, words: set[str]) -> None:
        """Note each word's tokens."""


class WordPieces(Vocabulary):
    def __init__(self, settings: dict[str, Any]) -> None:
        self._model = settings["model"]
        super().__init__(json.dumps(settings | ONLY_SPLITS | {"model": self._model | {"vocab": {}}}))

    def _learn(self, words: set[str]) -> None:
        pieces, options = self._model["vocab"], {key: self._model[key] for key in WORDPIECE_OPTIONS}
        unknown, prefix, longest = options.values()
        stretches = (
            f"{prefix if start else ''}{word[start:end]}"
            for word in words
            if word not in pieces and len(word) <= longest  # it takes the longest piece, so a whole word needs no other
            for start, end in combinations(range(len(word) + 1), 2)
        )
        excerpt = WordPiece({each: pieces[each] for each in (unknown, *words, *stretches) if each in pieces}, **options)
        for word in words:
            self._tokens[word] = [token.id for token in excerpt.tokenize(word) if token.id != pieces[unknown]]


class UnigramTable(Vocabulary):
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, check_same_thread=False)
        settings, joined, self._lowest = self._db.execute("SELECT settings, joined, lowest FROM rules").fetchone()
        self._word = re.compile(f"(?s).(?:[^{SPACE}]|(?<=[{re.escape(joined)}]).)*" if joined else f"(?s).[^{SPACE}]*")
        super().__init__(settings)

    def _words(self, text: str) -> list[str]:
        return [word for part in super()._words(text) for word in self._word.findall(part)]

    def _pieces_in(self, words: set[str]) -> list[tuple[str, float, int]]:
        """Each stretch grows by a character while a piece begins with it, as a word may be a whole Chinese sentence."""
        found, length = [], 1
        starts = [(word, start) for word in words for start in range(len(word))]
        while stretches := {word[start : start + length] for word, start in starts}:
            rows = self._db.execute(NEXT_PIECES, [json.dumps(sorted(stretches))]).fetchall()
            found += [row[1:] for row in rows if row[0] == row[1]]
            begun = {stretch for stretch, piece, _, _ in rows if piece.startswith(stretch)}
            starts = [(word, at) for word, at in starts if at + length < len(word) and word[at : at + length] in begun]
            length += 1
        return found

    def _learn(self, words: set[str]) -> None:
        found = self._pieces_in(words)
        excerpt = Unigram([("<unk>", self._lowest), *(row[:2] for row in found)], unk_id=0)
        for word in words:
            self._tokens[word] = [found[token.id - 1][2] for token in excerpt.tokenize(word) if token.id]
