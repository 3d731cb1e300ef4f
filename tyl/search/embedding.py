"""A static model, memory-mapped: a text's vector is the mean of its tokens' vectors."""

import json
import math
import mmap
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
lazy from typing import Any

import numpy as np
lazy from numpy.typing import NDArray

from tyl.search.model_files import STATIC_TENSORS, WEIGHTS, reading_model
from tyl.search.tokenizer import Tokenizer
from tyl.search.vectors import Integers, Vectors, unit

NUMBER_TYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "I8": "i1", "I32": "<i4", "I64": "<i8"}


class Embedder:
    def __init__(self, folder: Path, tokenizer: Tokenizer) -> None:
        self._folder, self.tokenizer = folder, tokenizer
        with reading_model(folder):
            tensors = _map_tensors(folder / WEIGHTS)
            self._table = next(tensors[name] for name in STATIC_TENSORS if name in tensors)
            self._weights, self._mapping = tensors.get("weights"), tensors.get("mapping")
            self.dimensions: int = self._table.shape[1]

    def token_vectors(self, tokens: Integers) -> Vectors:
        with reading_model(self._folder):  # a token past the end means that the two files do not belong together
            rows = tokens if self._mapping is None else self._mapping[tokens]
            vectors: Vectors = self._table.take(rows, axis=0).astype(np.float32, copy=False)
        if self._weights is not None:
            vectors *= self._weights[tokens][:, None]
        return vectors

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit row for each text, or zeros where the model knows none of it."""
        tokens, bounds = self.tokenizer.tokenize(texts)
        sums = np.empty((len(texts), self.dimensions), np.float32)
        ones = np.ones(len(tokens), np.float32)  # a product is several times faster than sum(axis=0)
        for row, (start, end) in enumerate(pairwise(bounds.tolist())):
            sums[row] = ones[start:end] @ self.token_vectors(tokens[start:end])
        return unit(sums)


def _map_tensors(path: Path) -> dict[str, NDArray[Any]]:
    # The safetensors library would copy the whole table, of which a query needs a few rows.
    with open(path, "rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name: np.frombuffer(
            data, NUMBER_TYPES[tensor["dtype"]], math.prod(tensor["shape"]), start + tensor["data_offsets"][0]
        ).reshape(tensor["shape"])
        for name, tensor in json.loads(data[8:start]).items()
        if name != "__metadata__"
    }
