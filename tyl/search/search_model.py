"""Finds the embedding model on disk, without loading it or touching the network."""

import os
import re
import zlib
from functools import cache
from pathlib import Path

from tyl.host.files import cache_folder
from tyl.host.records import NamedTuple
from tyl.host.settings import machine_settings
from tyl.search.model_files import STATIC_TENSORS, TOKENIZER, WEIGHTS
lazy from tyl.search.embedding import Embedder
lazy from tyl.search.tokenizer import Tokenizer

DEFAULT_MODEL = "minishlab/potion-retrieval-32M"
MULTILINGUAL_MODEL = "minishlab/potion-multilingual-128M"
NO_MODEL = "none"


class SearchModel(NamedTuple):
    name: str
    folder: Path
    fingerprint: str

    def embedder(self) -> Embedder:
        """Ready for a few texts as soon as can be. It is opened once in each process."""
        return _open(self)

    def load(self) -> Embedder:
        """Ready for any number of texts."""
        embedder = _open(self)
        embedder.tokenizer.warm_up()
        return embedder


def wanted_model() -> str:
    return os.environ.get("TYL_MODEL", "").strip() or machine_settings().get("model", DEFAULT_MODEL)


def current_model() -> SearchModel | None:
    return find_model(wanted_model())


def find_model(name: str) -> SearchModel | None:
    """A static model's own folder, or else the copy that `set_up_model` made."""
    if name.lower() == NO_MODEL:
        return None
    given = model_folder(name)
    folder = given if given and is_static(given) else cached_folder(name)
    return SearchModel(name, folder, _fingerprint(folder)) if is_static(folder) else None


def model_folder(name: str) -> Path | None:
    """The folder that `name` names, or None for a hub id."""
    folder = Path(os.path.expanduser(name))
    return folder.absolute() if os.path.isfile(folder / TOKENIZER) else None


def cached_folder(name: str) -> Path:
    given = model_folder(name)
    label = f"{given.name}-{_fingerprint(given)}" if given else name.replace("/", "--")
    return cache_folder() / "models" / re.sub(r"^\.|[^\w.-]", "_", label)[-120:]


def is_static(folder: Path) -> bool:
    try:
        with open(folder / WEIGHTS, "rb") as file:
            header = file.read(2048)
    except OSError:
        return False
    return any(f'"{name}"'.encode() in header for name in STATIC_TENSORS) and (folder / TOKENIZER).is_file()


def _fingerprint(folder: Path) -> str:
    stats = [path.stat() for path in (folder / WEIGHTS, folder / TOKENIZER) if path.exists()]
    return f"{zlib.crc32(repr([(stat.st_size, stat.st_mtime_ns) for stat in stats]).encode()):08x}"


@cache
def _open(model: SearchModel) -> Embedder:
    # Starting a pool of threads takes longer than any product of matrices in a search.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    tokenizer = Tokenizer(model.folder, cache_folder() / "models" / f"{model.fingerprint}.vocabulary")
    return Embedder(model.folder, tokenizer)
