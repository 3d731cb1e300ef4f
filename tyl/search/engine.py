"""One search index in one folder: keeps its keywords and vectors in step, and answers queries."""

import errno
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path

from tyl.host.files import write_atomic
from tyl.host.records import NamedTuple
from tyl.search.confidence import Calibration
from tyl.search.documents import LONGEST_TEXT, VERSION, DamagedError, Document, Filter, Match
from tyl.search.keyword_index import KeywordIndex, KeywordWriter, key_number
from tyl.search.ranking import Sources, rank
from tyl.search.search_model import NO_MODEL, SearchModel
from tyl.search.terms import clean
lazy from tyl.search.meaning import Meaning, calibrate
lazy from tyl.search.vectors import VectorFile, Vectors, append_vectors

BATCH_DOCUMENTS, BATCH_CHARACTERS = 2048, 4_000_000
DEAD_VECTORS_KEPT = 256
# Loading the model takes far longer than a save, and a search by meaning embeds this much in a millisecond or two.
WAITING_DOCUMENTS, WAITING_CHARACTERS = 32, 16_000
EVERYTHING = Filter()
# By their names in Rust. The index is sound, so deleting it would not help.
SYSTEM_FAILURES = {"PermissionDenied": errno.EACCES, "ReadOnlyFilesystem": errno.EROFS, "StorageFull": errno.ENOSPC}


class EngineState(NamedTuple):
    """The file that an update writes last, and that a reader looks at first."""

    form: str
    change: str
    vector_file: str
    vector_count: int
    calibration: Calibration
    waiting: dict[int, str]  # the texts whose vectors are not in the file yet; an empty one is a removal


class Engine:
    """Writers must exclude one another; readers need no lock."""

    def __init__(self, folder: Path, model: SearchModel | None) -> None:
        self._folder, self._model = folder, model
        self._form = f"{VERSION}-{model.fingerprint if model else NO_MODEL}"
        self._keywords: tuple[EngineState, KeywordIndex] | None = None
        self._meaning: tuple[EngineState, Meaning] | None = None

    def update(self, add: Iterable[Document], remove: Iterable[str] = ()) -> None:
        """Remove, then add or replace by key. After a crash, make the same call again."""
        create = not (self._folder / "keywords").exists() and not (self._folder / "state").exists()
        with _damage():
            state = EngineState(self._form, "", _new_name(), 0, self._calibrate(), {}) if create else self._state()
            writer = KeywordWriter(self._folder / "keywords", create=create)
        with closing(writer):
            for batch in _batches(add, remove):
                with _damage():
                    for number, document in batch.items():
                        writer.remove(number)
                        if document:
                            writer.add(number, document)
                    state = self._add_vectors(state, batch)
            with _damage():
                writer.commit()
        with _damage():
            state = self._compacted(state)._replace(change=_new_name())
        write_atomic(self._folder / "state", json.dumps(state))
        for old in self._folder.glob("*.vectors"):
            if old.stem != state.vector_file:
                with suppress(PermissionError):  # Windows, while a reader has it mapped; the next update tries again
                    old.unlink()

    def search(
        self,
        query: str,
        where: Filter = EVERYTHING,
        limit: int = 10,
        *,
        unasked: bool = False,
        by_meaning: bool = True,
    ) -> list[Match]:
        """The best first, and a few more than `limit` so that the caller's weights can reorder them.

        `unasked` is for a prompt: only the documents that it is likely to need, of which the sure ones are confident.
        """
        with _damage():
            return rank(query, where, limit, self.sources(by_meaning=by_meaning), unasked=unasked)

    def sources(self, *, by_meaning: bool = True) -> Sources:
        state = self._state()
        if not self._keywords or self._keywords[0] != state:
            self._keywords = state, KeywordIndex(self._folder / "keywords")
        return Sources(self._keywords[1], self._open_meaning if by_meaning else lambda: None, state.calibration)

    def vectors(self, keys: Sequence[str]) -> Vectors | None:
        """A unit row for each key, or zeros for one without a vector. None without a model."""
        with _damage():
            meaning = self._open_meaning()
            return meaning.file.vectors([key_number(key) for key in keys]) if meaning else None

    def _state(self) -> EngineState:
        try:
            form, change, vector_file, count, levels, waiting = json.loads((self._folder / "state").read_bytes())
            texts = {int(number): text for number, text in waiting.items()}
            state = EngineState(form, change, vector_file, count, Calibration._make(levels), texts)
        except (TypeError, AttributeError) as error:
            raise DamagedError(f"{self._folder} has a damaged state") from error
        if form != self._form:
            raise DamagedError(f"{self._folder} was made by another version of tyl, or with another model")
        return state

    def _calibrate(self) -> Calibration:
        if not self._model:
            return Calibration()
        embedder = self._model.load()
        return calibrate(embedder)

    def _open_meaning(self) -> Meaning | None:
        if not self._model:
            return None
        embedder = self._model.embedder()
        state = self._state()
        if not self._meaning or self._meaning[0] != state:
            try:
                later = embedder.embed(list(state.waiting.values()))
                file = VectorFile(self._vector_path(state), state.vector_count, list(state.waiting), later)
            except FileNotFoundError:
                if self._state() == state:
                    raise
                return self._open_meaning()  # a writer has just compacted it
            self._meaning = state, Meaning(embedder, file)
        return self._meaning[1]

    def _add_vectors(self, state: EngineState, batch: dict[int, Document | None]) -> EngineState:
        if not self._model:
            return state
        texts = state.waiting | {number: _gist(document) if document else "" for number, document in batch.items()}
        if len(texts) <= WAITING_DOCUMENTS and sum(map(len, texts.values())) <= WAITING_CHARACTERS:
            return state._replace(waiting=texts)
        vectors = self._model.embedder().embed(list(texts.values()))
        count = append_vectors(self._vector_path(state), state.vector_count, list(texts), vectors)
        return state._replace(vector_count=count, waiting={})

    def _compacted(self, state: EngineState) -> EngineState:
        if not self._model or state.vector_count <= DEAD_VECTORS_KEPT:
            return state
        if state.vector_count <= 1.5 * KeywordIndex(self._folder / "keywords").size + DEAD_VECTORS_KEPT:
            return state
        none = self._model.embedder().embed([])
        old, new = VectorFile(self._vector_path(state), state.vector_count, [], none), _new_name()
        return state._replace(vector_file=new, vector_count=old.copy_live(self._folder / f"{new}.vectors"))

    def _vector_path(self, state: EngineState) -> Path:
        return self._folder / f"{state.vector_file}.vectors"


def _batches(add: Iterable[Document], remove: Iterable[str]) -> Iterator[dict[int, Document | None]]:
    """Few enough to hold in memory. None stands for a removal."""
    changes = chain(((key, None) for key in remove), ((document.key, document) for document in add))
    batch: dict[int, Document | None] = {}
    characters = 0
    for key, document in changes:
        batch[key_number(key)] = document
        characters += len(document.text) if document else 0
        if len(batch) >= BATCH_DOCUMENTS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = {}, 0
    if batch:
        yield batch


def _gist(document: Document) -> str:
    """The text that a document's vector stands for."""
    return clean(f"{document.title}\n{document.text[:LONGEST_TEXT]}"[:LONGEST_TEXT])


def _new_name() -> str:
    return os.urandom(6).hex()


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # Tantivy reports every failure as ValueError, or as a Rust panic, whose class cannot be imported.
        unreadable = ValueError | FileNotFoundError | NotADirectoryError | IsADirectoryError
        if not isinstance(error, unreadable) and type(error).__name__ != "PanicException":
            raise
        for kind, number in SYSTEM_FAILURES.items():
            if f"kind: {kind}" in str(error) or f"{os.strerror(number)} (os error" in str(error):
                raise OSError(number, os.strerror(number)) from error
        raise DamagedError(str(error)) from error
