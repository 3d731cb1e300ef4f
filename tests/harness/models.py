"""Two real static models for tests, made once from sentence transformers and kept under build/."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tyl.search.search_model import is_static

MODELS = Path(__file__).parents[2] / "build" / "models"
OUTER_ENVIRONMENT = dict(os.environ)  # tests themselves run with a scrubbed one, offline
INSTALL = """
import pathlib, sys
from tyl.search.model_setup import install_model
install_model(sys.argv[1], pathlib.Path(sys.argv[2]))
"""


def english_model():
    return _model("sentence-transformers/all-MiniLM-L6-v2")


def second_model():
    """Multilingual, with another kind of tokenizer and another scale of similarities."""
    return _model("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")


def _model(name):
    folder = MODELS / name.partition("/")[2]
    if not is_static(folder) and (failure := _install(name, folder)):
        unreachable = "the download failed" in failure and not OUTER_ENVIRONMENT.get("CI")
        (pytest.skip if unreachable else pytest.fail)(failure)
    return folder


@cache
def _install(name, folder):
    command = [sys.executable, "-c", INSTALL, name, str(folder)]
    done = subprocess.run(command, env=OUTER_ENVIRONMENT, capture_output=True, encoding="utf-8", errors="replace")
    return done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}" if done.returncode else ""
