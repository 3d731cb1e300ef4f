"""A model's tokenizer, loaded in whichever way gives the first tokens soonest."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
lazy from sqlite3 import DatabaseError

lazy import model2vec_rs

from tyl.search.model_files import TOKENIZER, reading_model
lazy from tyl.search.vectors import Integers
lazy from tyl.search.vocabulary import Vocabulary, open_vocabulary, write_vocabulary

CHARACTERS_BEFORE_LOADING = 200_000


class Tokenizer:
    def __init__(self, folder: Path, vocabulary_file: Path) -> None:
        self._folder, self._vocabulary_file = folder, vocabulary_file
        self._whole: model2vec_rs.Tokenizer | None = None
        self._vocabulary: Vocabulary | None = None
        self._characters_left = CHARACTERS_BEFORE_LOADING
        self._loading = threading.Lock()

    def warm_up(self) -> None:
        """Load the whole tokenizer and, where its file is slow to parse, leave its vocabulary for other processes."""
        if self._load().backend == "unigram" and not self._vocabulary_file.exists():
            with suppress(OSError):  # it only saves time
                write_vocabulary(self._folder / TOKENIZER, self._vocabulary_file)

    def tokenize(self, texts: Sequence[str]) -> tuple[Integers, Integers]:
        """All the texts' tokens in one array, without unknown ones, and the bounds of each text in it."""
        self._characters_left -= sum(map(len, texts))
        if not self._whole and self._characters_left > 0:
            try:
                with reading_model(self._folder):
                    self._vocabulary = self._vocabulary or open_vocabulary(
                        self._folder / TOKENIZER, self._vocabulary_file
                    )
                if self._vocabulary:
                    return self._vocabulary.tokenize(texts)
            except DatabaseError:
                with suppress(OSError):
                    self._vocabulary_file.unlink()
        return self._load().tokenize(texts)

    def _load(self) -> model2vec_rs.Tokenizer:
        with self._loading, reading_model(self._folder):
            self._whole = self._whole or model2vec_rs.Tokenizer.from_file(self._folder / TOKENIZER)
            return self._whole
