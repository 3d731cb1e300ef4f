"""Puts a model on disk: downloads it, and turns a sentence transformer into a static model."""

import os
import shutil
import tempfile
from pathlib import Path

lazy import model2vec_rs
lazy import numpy as np
lazy from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url
lazy from model2vec import StaticModel
lazy from safetensors import SafetensorError, safe_open
lazy from tokenizers import Tokenizer

from tyl.host.errors import TylError
from tyl.host.files import locked
from tyl.search.model_files import TOKENIZER, WEIGHTS, reading_model
from tyl.search.search_model import NO_MODEL, SearchModel, cached_folder, find_model, is_static, model_folder

FALLBACK_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 256
SETUP_WAIT_SECONDS = 3600


def set_up_model(name: str) -> SearchModel | None:
    """Make a hub id or a folder ready for `current_model`. None stands for keywords only."""
    if name.lower() != NO_MODEL and not find_model(name):
        install_model(name, cached_folder(name))
    return find_model(name)


def install_model(name: str, folder: Path) -> None:
    """Write the static form of a model to `folder`, which appears whole or not at all."""
    with locked(folder.with_name(f"{folder.name}.lock"), SETUP_WAIT_SECONDS):
        if is_static(folder):
            return
        with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as scratch:
            source, draft = model_folder(name) or _download(name, Path(scratch, "source")), Path(scratch, "static")
            if is_static(source):
                draft = source
            else:
                _convert(name, source, draft)
            shutil.rmtree(folder, ignore_errors=True)
            os.replace(draft, folder)


def _download(name: str, folder: Path) -> Path:
    if os.path.isabs(name) or name.startswith((".", "~")):
        raise _unusable(name, f"it is not a folder with {TOKENIZER} and {WEIGHTS}")
    try:
        get_hf_file_metadata(hf_hub_url(name, WEIGHTS), timeout=10)  # unlike a download, it does not retry for long
        for file in (TOKENIZER, WEIGHTS):
            hf_hub_download(name, file, local_dir=folder)
    except (OSError, ValueError, RuntimeError, errors.HTTPError) as error:  # type: ignore[attr-defined]
        raise _unusable(name, f"the download failed with {type(error).__name__}") from None
    return folder


def _convert(name: str, source: Path, target: Path) -> None:
    """Keep the transformer's input embeddings, centred, cut to their main axes and weighed by rarity."""
    try:
        with safe_open(source / WEIGHTS, "numpy") as weights:
            names = weights.keys()
            table = weights.get_tensor(next(key for key in names if key.endswith("word_embeddings.weight")))
    except OSError, SafetensorError, StopIteration, TypeError:
        raise _unusable(name, f"it has no {WEIGHTS} with word embeddings") from None
    with reading_model(source):
        model2vec_rs.Tokenizer.from_file(source / TOKENIZER)  # the other library's errors have no class of their own
    tokenizer = Tokenizer.from_file(str(source / TOKENIZER))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    vectors = table[: tokenizer.get_vocab_size()].astype(np.float32)
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, ::-1][:, :DIMENSIONS]
    # Vocabularies list frequent tokens first, so Zipf's law estimates how far to weigh each one down.
    frequency = 1 / np.arange(2, len(vectors) + 2)
    rarity = (1e-4 / (1e-4 + frequency / frequency.sum())).astype(np.float32)
    StaticModel(vectors @ axes * rarity[:, None], tokenizer, normalize=True).save_pretrained(target)


def _unusable(name: str, cause: str) -> TylError:
    step = "try again" if name == FALLBACK_MODEL else f"try again, or run `tyl init --model {FALLBACK_MODEL}`"
    return TylError(f"The model {name} is not available ({cause}); {step}.")
