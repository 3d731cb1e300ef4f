"""Finding, downloading and reading models."""

import hashlib
import random
import shutil
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from model2vec import StaticModel
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from tyl.host.errors import TylError
from tyl.host.settings import machine_settings
from tyl.search.documents import Document
from tyl.search.model_setup import set_up_model
from tyl.search.search_model import DEFAULT_MODEL, current_model, find_model, wanted_model
from tyl.search.tokenizer import Tokenizer as LazyTokenizer
from tyl.search.vocabulary import open_vocabulary

TEXTS = [
    "Check API keys with validate_key()",
    "",
    "Привет,  мир! 数据库迁移 🫠🫠 ﬁn\tcafé",
    "the cat and the dog " * 40,
]
WORDS = ["[UNK]", "the", "cat", "dog", "and", "keys"]
OFFER = "tyl init --model sentence-transformers/all-MiniLM-L6-v2"


def tiny_tokenizer():
    tokenizer = Tokenizer(models.WordPiece({word: number for number, word in enumerate(WORDS)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return tokenizer


def tiny_model(folder, dtype="float32", **options):
    vectors = np.random.default_rng(0).normal(scale=30, size=(len(WORDS), 20)).astype(dtype)
    StaticModel(vectors, tiny_tokenizer(), normalize=True, **options).save_pretrained(folder)
    return folder


def assert_same_as_model2vec(folder):
    expected = StaticModel.from_pretrained(folder).encode(TEXTS)
    np.testing.assert_allclose(find_model(str(folder)).load().embed(TEXTS), expected, atol=1e-3)


def test_embedding_equals_model2vec(english, multilingual):
    assert_same_as_model2vec(english.folder)
    assert_same_as_model2vec(multilingual.folder)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8"])
@pytest.mark.parametrize("quantized", [False, True])
def test_every_form_that_model2vec_saves(tmp_path, indexed, dtype, quantized):
    options = {"weights": np.linspace(0.1, 2, 6), "token_mapping": np.array([0, 1, 2, 2, 1, 3])} if quantized else {}
    assert_same_as_model2vec(tiny_model(tmp_path, dtype, **options))
    assert indexed(find_model(str(tmp_path)), [Document("it", "", "the cat")]).search("cat")[0].key == "it"


def test_an_excerpt_of_wordpieces_gives_the_same_tokens(tmp_path, english):
    whole, texts = LazyTokenizer(english.folder, tmp_path / "none"), [*TEXTS, "a" * 150, "x ## unsplittable_Ünïcode"]
    whole.warm_up()
    excerpt = open_vocabulary(english.folder / "tokenizer.json", tmp_path / "none")
    np.testing.assert_equal(excerpt.tokenize(texts), whole.tokenize(texts))


def test_the_vocabulary_on_disk_gives_the_same_tokens(tmp_path, multilingual):
    whole, file = LazyTokenizer(multilingual.folder, tmp_path / "vocabulary"), tmp_path / "vocabulary"
    whole.warm_up()
    without_tokenizer_file = LazyTokenizer(tmp_path, file)
    np.testing.assert_equal(without_tokenizer_file.tokenize(TEXTS), whole.tokenize(TEXTS))
    (damaged := tmp_path / "damaged").write_bytes(b"\xa5" * 5000)
    np.testing.assert_equal(LazyTokenizer(multilingual.folder, damaged).tokenize(TEXTS), whole.tokenize(TEXTS))


@pytest.mark.parametrize("normalizer", [None, normalizers.NFKC()])
@pytest.mark.parametrize("split", [False, True, None])
def test_the_vocabulary_stays_on_disk_whatever_pieces_it_has(tmp_path, normalizer, split):
    chance = random.Random(0)
    pieces = [*"▁.ab]数据", "▁a", "ab", "▁ab", "数据", "数据数据a", "▁.▁.▁.", "a▁b", "]▁", "▁▁", "b" * 150]
    vocabulary = [("[PAD]", 0.0), ("[UNK]", 0.0), *((piece, -chance.uniform(3, 6)) for piece in pieces)]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=1))
    tokenizer.normalizer = normalizer
    tokenizer.pre_tokenizer = None if split is None else pre_tokenizers.Metaspace(split=split)
    StaticModel(np.eye(len(vocabulary), dtype="float32"), tokenizer).save_pretrained(tmp_path / "model")
    whole = LazyTokenizer(tmp_path / "model", tmp_path / "vocabulary")
    whole.warm_up()
    texts = [*TEXTS, *("".join(chance.choices([*pieces, *"  ?\n"], k=12)).replace("▁", " ") for _ in range(200))]
    without_tokenizer_file = LazyTokenizer(tmp_path, tmp_path / "vocabulary")
    np.testing.assert_equal(without_tokenizer_file.tokenize(texts), whole.tokenize(texts))


def test_the_variable_comes_before_the_setting_and_the_default(machine, tmp_path):
    del machine.env["TYL_MODEL"]
    assert (wanted_model(), current_model()) == (DEFAULT_MODEL, None)
    machine_settings().set("model", str(tiny_model(tmp_path)))
    assert current_model().folder == tmp_path
    machine.env["TYL_MODEL"] = "none"
    assert current_model() is None
    assert set_up_model("none") is None


def test_a_folder_is_used_as_it_is_and_a_change_is_noticed(tmp_path, indexed):
    before = {file: file.read_bytes() for file in tiny_model(tmp_path).iterdir()}
    model = set_up_model(str(tmp_path))
    indexed(model, [Document("it", "", "the cat")])
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    shutil.copy(tiny_model(tmp_path / "other", "int8") / "tokenizer.json", tmp_path)
    assert find_model(str(tmp_path)).fingerprint != model.fingerprint


def test_a_sentence_transformer_is_converted_once(tmp_path, machine):
    tiny_tokenizer().save(str(tmp_path / "tokenizer.json"))
    table = np.random.default_rng(0).normal(size=(8, 4)).astype("float32")
    save_file({"embeddings.word_embeddings.weight": table}, tmp_path / "model.safetensors")
    assert find_model(str(tmp_path)) is None
    model = set_up_model(str(tmp_path))
    assert model.folder.is_relative_to(machine.home)
    assert set_up_model(str(tmp_path)) == model
    assert_same_as_model2vec(model.folder)


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_damaged_model_is_named(tmp_path, indexed, name):
    file = tiny_model(tmp_path) / name
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(TylError, match="is damaged"):
        indexed(find_model(str(tmp_path)), [Document("it", "", "the cat")])


def set_up_from(machine, port, name):
    script = "import sys; from tyl.search.model_setup import *; print(set_up_model(sys.argv[1]).folder)"
    env = {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": f"http://127.0.0.1:{port}"}
    return machine.run(sys.executable, "-c", script, name, env=env, check=False)


def test_a_model_is_downloaded_once(tmp_path, machine):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            data = (tmp_path / self.path.rpartition("/")[2]).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD()) if "/resolve/" in self.path else self.send_error(404)

    tiny_model(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        done = set_up_from(machine, hub.server_port, "acme/tiny")
        hub.shutdown()
    assert done.returncode == 0, done.stderr
    model = set_up_model("acme/tiny")
    assert model.folder.is_relative_to(machine.home)
    np.testing.assert_array_equal(model.load().embed(TEXTS), find_model(str(tmp_path)).load().embed(TEXTS))


def test_a_hub_that_cannot_be_reached_fails_at_once_with_another_choice(machine):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failure = set_up_from(machine, closed.getsockname()[1], DEFAULT_MODEL).stderr
    assert OFFER in failure
    assert "Retrying" not in failure
    assert find_model(DEFAULT_MODEL) is None


@pytest.mark.parametrize("name", ["not a name", "./missing", "../..", DEFAULT_MODEL])
def test_a_model_that_cannot_be_had(name):
    with pytest.raises(TylError, match=OFFER):
        set_up_model(name)
