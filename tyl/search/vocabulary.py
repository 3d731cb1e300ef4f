"""A large vocabulary as a table on disk, from which a short-lived process reads only the pieces that it needs.

Loading the tokenizer of a multilingual model takes a second or more, which a prompt cannot wait for. A Unigram
tokenizer picks among the pieces that occur in a word, so one that knows only those gives the same tokens (but for a
special token such as <s> spelled out in a text, which it reads as plain text).
"""

import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram

from tyl.host.files import write_atomic
from tyl.search.vectors import Integers

SPACE = "▁"
FIND_PIECES = "SELECT piece, score, token FROM json_each(?) JOIN pieces ON piece = value"


def write_vocabulary(tokenizer_file: Path, path: Path) -> None:
    settings = json.loads(tokenizer_file.read_bytes())
    vocabulary, unknown = settings["model"]["vocab"], settings["model"]["unk_id"]
    if not (settings["normalizer"] and settings["pre_tokenizer"]) or any(SPACE in piece[1:] for piece, _ in vocabulary):
        return  # it does not work word by word
    # An unknown character costs a little more than the rarest piece, so the excerpt has to keep that score.
    limits = (max(len(piece) for piece, _ in vocabulary), min(score for _, score in vocabulary))
    rows = sorted((piece, score, token) for token, (piece, score) in enumerate(vocabulary) if token != unknown)
    settings["model"].update(vocab=[["<unk>", 0]], unk_id=0)
    settings.update(added_tokens=[], post_processor=None, padding=None, truncation=None)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE pieces (piece TEXT PRIMARY KEY, score REAL, token INTEGER) WITHOUT ROWID")
        db.executemany("INSERT OR IGNORE INTO pieces VALUES (?, ?, ?)", rows)
        db.execute(
            "CREATE TABLE rules AS SELECT ? AS settings, ? AS longest, ? AS lowest", (json.dumps(settings), *limits)
        )
        db.commit()
        write_atomic(path, db.serialize())


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False)
        settings, self._longest, self._lowest = self._db.execute("SELECT * FROM rules").fetchone()
        self._rules = Tokenizer.from_str(settings)
        self._tokens: dict[str, list[int]] = {}

    def tokenize(self, sentences: Sequence[str]) -> tuple[Integers, Integers]:
        texts = [self._words(text) for text in sentences]
        if new := {word for words in texts for word in words} - self._tokens.keys():
            self._learn(new)
        rows = [[token for word in words for token in self._tokens[word]] for words in texts]
        return np.array([token for row in rows for token in row], np.int32), np.cumsum([0, *map(len, rows)])

    def _words(self, text: str) -> list[str]:
        parts = self._rules.pre_tokenizer.pre_tokenize_str(self._rules.normalizer.normalize_str(text))
        return [word for part, _ in parts for word in re.findall(f"(?s).[^{SPACE}]*", part)]

    def _learn(self, words: set[str]) -> None:
        pieces = {
            word[start:end]
            for word in words
            for start in range(len(word))
            for end in range(start + 1, min(start + self._longest, len(word)) + 1)
        }
        found = self._db.execute(FIND_PIECES, [json.dumps(sorted(pieces))]).fetchall()
        excerpt = Unigram([("<unk>", self._lowest), *(row[:2] for row in found)], unk_id=0)
        for word in words:
            self._tokens[word] = [found[token.id - 1][2] for token in excerpt.tokenize(word) if token.id]
