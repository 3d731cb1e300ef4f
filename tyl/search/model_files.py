"""The files of a static model, and what is said when they cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tyl.host.errors import TylError

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
STATIC_TENSORS = ("embeddings", "embedding.weight")  # as model2vec and sentence-transformers save a static model


@contextmanager
def reading_model(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError, LookupError, StopIteration) as error:
        raise TylError(f"The model in {folder} is damaged; restore or delete it, then run `tyl index`.") from error
