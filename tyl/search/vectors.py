"""Documents' vectors, in a file that only grows: a document's last record counts, and one of zeros removes it."""

import mmap
import os
from collections.abc import Sequence
from pathlib import Path
lazy from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from tyl.search.documents import DamagedError

type Integers = NDArray[np.integer[Any]]
type Vectors = NDArray[np.float32]

SHORTLIST = 400
BLOCK = 8192


class VectorFile:
    """The first `count` records of a file, followed by some that are only in memory."""

    def __init__(self, path: Path, count: int, later_numbers: Sequence[int], later: Vectors) -> None:
        self._later = _records(later_numbers, later)
        self._stored = self._later[:0]
        if count:
            with open(path, "rb") as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._stored = np.frombuffer(data, self._later.dtype, count)
        numbers, signs = (np.concatenate((self._stored[field], self._later[field])) for field in ("number", "signs"))
        distinct, from_end = np.unique(numbers[::-1], return_index=True)
        rows = len(numbers) - 1 - from_end
        live = signs.any(axis=1)[rows]
        self._numbers, self._rows = distinct[live], rows[live]
        self._signs = np.ascontiguousarray(signs[self._rows].T)

    def vectors(self, numbers: Sequence[int] | Integers) -> Vectors:
        """Unit rows, and zeros for a document that has no vector."""
        wanted = np.asarray(numbers, np.int64)
        found = np.zeros((len(wanted), *self._stored["vector"].shape[1:]), np.float32)
        if len(self._numbers):
            places = np.searchsorted(self._numbers, wanted).clip(max=len(self._numbers) - 1)
            rows = np.flatnonzero(self._numbers[places] == wanted)
            for start in range(0, len(rows), BLOCK):
                found[rows[start : start + BLOCK]] = self._read(places[rows[start : start + BLOCK]])
        return unit(found)

    def nearest(self, vector: Vectors, among: Sequence[int] | None = None, least: int = 0) -> list[int]:
        """The closest documents, closest first. Comparing only signs draws up the shortlist, at a 30th of the cost."""
        places = np.arange(len(self._numbers)) if among is None else np.flatnonzero(np.isin(self._numbers, among))
        if len(places) > (size := max(SHORTLIST, least)):
            distances = np.zeros(len(self._numbers), np.uint16)
            for column, bits in zip(self._signs, _signs(vector[None])[0], strict=True):
                distances += np.bitwise_count(column ^ bits)
            places = places[np.argpartition(distances if among is None else distances[places], size)[:size]]
        closeness = self._read(places) @ vector
        numbers: list[int] = self._numbers[places[np.argsort(-closeness)]].tolist()
        return numbers

    def copy_live(self, path: Path) -> int:
        """Write a file without the replaced and removed records, and return its count."""
        count = 0
        for start in range(0, len(self._numbers), BLOCK):
            places = np.arange(start, min(start + BLOCK, len(self._numbers)))
            count = append_vectors(path, count, self._numbers[places].tolist(), self._read(places))
        return count

    def _read(self, places: Integers) -> Vectors:
        rows, count = self._rows[places], len(self._stored)
        halves = np.empty((len(rows), *self._stored["vector"].shape[1:]), np.float16)
        halves[rows < count] = self._stored["vector"][rows[rows < count]]
        halves[rows >= count] = self._later["vector"][rows[rows >= count] - count]
        # The signs serve as a checksum. Integers have the same sign bit as floats, and are faster to compare.
        if not np.array_equal(_signs(halves.view(np.int16)), self._signs[:, places].T):
            raise DamagedError("a vector is corrupt")
        vectors: Vectors = halves.astype(np.float32)
        return vectors


def unit(vectors: Vectors) -> Vectors:
    """Scale each row to length 1, in place."""
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
    return vectors


def append_vectors(path: Path, count: int, numbers: Sequence[int], vectors: Vectors) -> int:
    """Write after the first `count` records, over whatever a crash left there. Returns the new count."""
    records = _records(numbers, vectors)
    with open(path, "r+b" if count else "wb") as file:
        if file.seek(0, os.SEEK_END) < count * records.itemsize:
            raise DamagedError(f"{path} is cut short")
        file.seek(count * records.itemsize)
        file.write(records.tobytes())
        file.flush()
        os.fsync(file.fileno())
    return count + len(records)


def _records(numbers: Sequence[int], vectors: Vectors) -> NDArray[Any]:
    dimensions = vectors.shape[1]
    fields = [("number", "<i8"), ("signs", "<u8", (-(-dimensions // 64),)), ("vector", "<f2", (dimensions,))]
    records: NDArray[Any] = np.zeros(len(numbers), fields)
    records["number"], records["vector"] = numbers, vectors
    records["signs"] = _signs(records["vector"].view(np.int16))
    return records


def _signs(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    positive = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), bool)
    positive[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(positive, axis=1).view("<u8")
