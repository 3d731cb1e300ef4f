"""A large vocabulary as a table on disk, from which a short-lived process reads only the pieces that it needs.

Loading a tokenizer takes a tenth of a second, and that of a multilingual model over a second, which a prompt cannot
wait for. Unigram and WordPiece both pick among the pieces that occur in a word, so a tokenizer that knows only those
gives the same tokens (but for a special token such as <s> spelled out in a text, which it reads as plain text).
"""

import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram, WordPiece

from tyl.host.files import write_atomic
from tyl.search.vectors import Integers

SPACE = "▁"
WORDPIECE_OPTIONS = ("unk_token", "continuing_subword_prefix", "max_input_chars_per_word")
# For each beginning, the first piece from there on in the alphabet. If any piece begins so, that one does.
NEXT_PIECES = """
    SELECT value, piece, score, token FROM json_each(?)
    CROSS JOIN pieces ON piece = (SELECT min(piece) FROM pieces WHERE piece >= value)
"""


def write_vocabulary(tokenizer_file: Path, path: Path) -> None:
    settings = json.loads(tokenizer_file.read_bytes())
    model = settings["model"]
    if isinstance(model["vocab"], dict):  # WordPiece, which has no scores
        rows = sorted((piece, 0, token) for piece, token in model["vocab"].items() if piece != model["unk_token"])
        model.update(vocab={model["unk_token"]: 0})
    else:
        scored = enumerate(model["vocab"])
        rows = sorted((piece, score, token) for token, (piece, score) in scored if token != model["unk_id"])
        model.update(vocab=[["<unk>", min(score for _, score in model["vocab"])]], unk_id=0)
    # A text can be cut before a space, except after a character that some piece joins to one, as "▁.▁.▁." does.
    joined = {one for piece, *_ in rows if SPACE in piece[1:] for one, other in pairwise(piece) if other == SPACE}
    settings.update(added_tokens=[], post_processor=None, padding=None, truncation=None)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE pieces (piece TEXT PRIMARY KEY, score REAL, token INTEGER) WITHOUT ROWID")
        db.executemany("INSERT OR IGNORE INTO pieces VALUES (?, ?, ?)", rows)
        db.execute("CREATE TABLE rules AS SELECT ? AS settings, ? AS joins", (json.dumps(settings), "".join(joined)))
        db.commit()
        write_atomic(path, db.serialize())


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, check_same_thread=False)
        settings, joined = self._db.execute("SELECT settings, joins FROM rules").fetchone()
        self._model = json.loads(settings)["model"]
        self._prefix: str | None = self._model.get("continuing_subword_prefix")  # only WordPiece has one
        self._word = re.compile(f"(?s).(?:[^{SPACE}]|(?<=[{re.escape(joined)}]).)*" if joined else f"(?s).[^{SPACE}]*")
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
        parts = [part for part, _ in splitter.pre_tokenize_str(text)] if splitter else [text]
        return [word for part in parts for word in self._word.findall(part)] if self._prefix is None else parts

    def _pieces_in(self, words: set[str]) -> list[tuple[str, float, int]]:
        """Each stretch grows by a character while a piece begins with it, as a word may be a whole Chinese sentence."""
        found, length = [], 1
        inner = self._prefix or ""
        starts = [(inner if at else "", word, at) for word in words for at in range(len(word))]
        while stretches := [mark + word[at : at + length] for mark, word, at in starts]:
            rows = self._next_pieces(set(stretches))
            found += [row[1:] for row in rows if row[0] == row[1]]
            begun = {stretch for stretch, piece, _, _ in rows if piece.startswith(stretch)}
            starts = [
                (mark, word, at)
                for (mark, word, at), stretch in zip(starts, stretches, strict=True)
                if at + length < len(word) and stretch in begun
            ]
            length += 1
        return found

    def _next_pieces(self, beginnings: set[str]) -> list[tuple[str, str, float, int]]:
        return self._db.execute(NEXT_PIECES, [json.dumps(sorted(beginnings))]).fetchall()

    def _learn(self, words: set[str]) -> None:
        excerpt: Unigram | WordPiece
        if self._prefix is None:
            found = self._pieces_in(words)
            # An unknown character costs a little more than the rarest piece, whose score `<unk>` has here.
            excerpt = Unigram([tuple(self._model["vocab"][0]), *(row[:2] for row in found)], unk_id=0)
        else:  # it takes the longest piece, so a word that is one needs no other
            found = [row[1:] for row in self._next_pieces(words) if row[0] == row[1]]
            found += self._pieces_in(words - {piece for piece, _, _ in found})
            numbers = self._model["vocab"] | {piece: number for number, (piece, _, _) in enumerate(found, 1)}
            excerpt = WordPiece(numbers, **{key: self._model[key] for key in WORDPIECE_OPTIONS})
        for word in words:
            self._tokens[word] = [found[token.id - 1][2] for token in excerpt.tokenize(word) if token.id]
