"""Keeping the index: updates, filters, other processes, crashes and damage."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from tyl.search.documents import DamagedError, Document, Filter
from tyl.search.engine import Engine

CAT = Document("cat", "Feeding", "The cat eats salmon on Sundays.")
TRAIN = Document("train", "Commute", "The train leaves from the second platform.")
WRITER = """
import os, pathlib, sys
from tyl.search.documents import Document
from tyl.search.engine import Engine
from tyl.search.search_model import find_model

def documents():
    yield from (Document(f"{number}", "", f"violin lesson {number}") for number in range(int(sys.argv[3])))
    if sys.argv[4] == "crash":
        os._exit(9)

for _ in range(int(sys.argv[5])):
    Engine(pathlib.Path(sys.argv[1]), find_model(sys.argv[2])).update(documents())
"""


def keys(matches):
    return [match.key for match in matches]


def writer(folder, model, count, end="finish", rounds=1):
    return subprocess.Popen([sys.executable, "-c", WRITER, folder, model.folder, str(count), end, str(rounds)])


def test_nothing_is_written_until_the_first_update(tmp_path, english):
    engine = Engine(tmp_path / "index", english)
    with pytest.raises(DamagedError):
        engine.search("cat")
    assert not list(tmp_path.iterdir())
    engine.update([])
    assert engine.search("cat") == []


def test_a_key_is_replaced_and_removed(indexed, any_model):
    engine = indexed(any_model, [CAT, TRAIN, CAT])
    assert keys(engine.search("salmon")).count("cat") == 1
    engine.update([CAT._replace(text="The cat eats tuna.")])
    assert engine.search("tuna")[0].snippet == "The cat eats tuna."
    assert not engine.search("salmon", unasked=True)
    engine.update([], ["cat", "never added"])
    assert "cat" not in keys(engine.search("cat tuna"))
    engine.update([], ["train"])
    assert engine.search("train") == []


def test_a_key_both_removed_and_added_stays(indexed, english):
    engine = indexed(english, [CAT])
    engine.update([CAT], ["cat"])
    assert keys(engine.search("salmon")) == ["cat"]
    assert engine.vectors(["cat"]).any()


def test_keys_and_facets_are_any_text(indexed):
    odd = ["caf\udce9 'x'.md", "a" * 70_000, "a" * 70_000 + "b", "two words\nand a line"]
    engine = indexed(None, [Document(text, "", "salmon \udce9", facets=(text,)) for text in odd])
    for text in odd:
        assert keys(engine.search("salmon", Filter(all_of=((text,),)))) == [text]


def test_filters(indexed, any_model):
    facets = {"a": ("rule", "app"), "b": ("rule", "site"), "c": ("fact", "app", "private")}
    engine = indexed(any_model, [CAT._replace(key=key, facets=marks) for key, marks in facets.items()])
    assert keys(engine.search("salmon", Filter((("rule", "fact"), ("app",))))) == ["a", "c"]
    assert keys(engine.search("salmon", Filter(none_of=("private", "site")))) == ["a"]
    assert engine.search("salmon", Filter(((),))) == []


def test_meaning_finds_a_document_that_a_narrow_filter_leaves(indexed, english):
    crowd = [Document(f"{number}", "", f"doctors and physicians, ward {number}") for number in range(600)]
    engine = indexed(english, [*crowd, Document("mine", "", "The surgeon is away in June.", facets=("mine",))])
    assert keys(engine.search("physician", Filter((("mine",),)))) == ["mine"]


def test_a_large_limit_is_met(indexed, any_model):
    engine = indexed(any_model, [Document(f"{number}", "", f"salmon {number}") for number in range(600)])
    assert len(engine.search("salmon", limit=500)) >= 500
    assert 3 <= len(engine.search("salmon", limit=3)) <= 10


def test_vectors_are_unit_rows_in_the_order_asked(indexed, english):
    engine = indexed(english, [CAT, TRAIN, TRAIN._replace(key="gone")])
    engine.update([], ["gone"])
    expected = english.load().embed([f"{document.title}\n{document.text}" for document in (TRAIN, CAT)])
    vectors = engine.vectors(["train", "cat", "gone", "unknown"])
    np.testing.assert_allclose(vectors[:2], expected, atol=1e-3)
    assert not vectors[2:].any()
    assert engine.vectors([]).shape == (0, 256)
    assert indexed(None, [CAT]).vectors(["cat"]) is None


def test_replaced_vectors_do_not_pile_up(tmp_path, english):
    engine, documents = Engine(tmp_path, english), [CAT._replace(key=f"{number}") for number in range(300)]
    engine.update([TRAIN, *documents])
    before, size = engine.vectors(["train"]), sum(file.stat().st_size for file in tmp_path.glob("*.vectors"))
    for _ in range(8):
        engine.update(documents)
    assert sum(file.stat().st_size for file in tmp_path.glob("*.vectors")) < 3 * size
    np.testing.assert_array_equal(engine.vectors(["train"]), before)


def test_vectors_that_wait_for_the_model_are_searched_like_those_in_the_file(tmp_path, english):
    crowd = [TRAIN._replace(key=f"{number}") for number in range(40)]
    surgeon = Document("cat", "", "The surgeon is away in June.")
    at_once, one_by_one = Engine(tmp_path / "at once", english), Engine(tmp_path / "one by one", english)
    at_once.update([*crowd[1:], surgeon])
    one_by_one.update([*crowd, CAT])
    (file,) = (tmp_path / "one by one").glob("*.vectors")
    size = file.stat().st_size
    one_by_one.update([surgeon], ["0"])
    assert file.stat().st_size == size
    assert keys(one_by_one.search("physician"))[0] == "cat"
    np.testing.assert_array_equal(one_by_one.vectors(["cat", "0", "1"]), at_once.vectors(["cat", "0", "1"]))
    one_by_one.update(crowd[1:])
    np.testing.assert_array_equal(one_by_one.vectors(["cat", "0", "1"]), at_once.vectors(["cat", "0", "1"]))


def test_a_reader_follows_a_writer_in_another_process(tmp_path, english):
    engine = Engine(tmp_path, english)
    engine.update([CAT])
    with writer(tmp_path, english, 400, rounds=12) as process:
        while process.poll() is None:
            assert keys(engine.search("salmon"))[0] == "cat"
    assert process.returncode == 0
    assert keys(engine.search("violin lesson 399"))[0] == "399"


def test_an_update_that_crashed_changed_nothing_and_can_be_repeated(tmp_path, english):
    engine = Engine(tmp_path, english)
    engine.update([CAT])
    assert writer(tmp_path, english, 2500, "crash").wait() == 9
    assert keys(Engine(tmp_path, english).search("violin salmon")) == ["cat"]
    assert writer(tmp_path, english, 2500).wait() == 0
    assert keys(engine.search("violin lesson 2499"))[0] == "2499"
    assert engine.vectors(["cat", "0", "2499"]).any(axis=1).all()


def test_the_callers_own_error_is_not_taken_for_damage(indexed):
    def documents():
        yield TRAIN
        raise ValueError("the caller's")

    engine = indexed(None, [CAT])
    with pytest.raises(ValueError, match="the caller's"):
        engine.update(documents())
    engine.update([TRAIN])
    assert keys(engine.search("platform")) == ["train"]


@pytest.mark.parametrize("harm", ["delete", "empty", "halve", "garble"])
def test_harm_to_any_file_is_reported_or_harmless(tmp_path, english, harm):
    Engine(tmp_path / "sound", english).update([CAT, *(TRAIN._replace(key=f"{number}") for number in range(40))])
    expected, reported = Engine(tmp_path / "sound", english).search("salmon"), set()
    for number, file in enumerate(path for path in (tmp_path / "sound").rglob("*") if path.is_file()):
        folder = shutil.copytree(tmp_path / "sound", tmp_path / f"{number}")
        data, copy = file.read_bytes(), folder / file.relative_to(tmp_path / "sound")
        copy.unlink()
        if harm != "delete":
            copy.write_bytes({"empty": b"", "halve": data[: len(data) // 2], "garble": b"\xa5" * len(data)}[harm])
        try:
            assert Engine(folder, english).search("salmon") == expected, file.name
        except DamagedError:
            reported.add(file.suffix or file.name)
    assert reported >= {"state", ".vectors", ".json", ".store", ".term", ".idx"}


def test_another_model_is_reported(tmp_path, english, multilingual):
    Engine(tmp_path, english).update([CAT])
    for other in (None, multilingual):
        with pytest.raises(DamagedError):
            Engine(tmp_path, other).search("cat")
        with pytest.raises(DamagedError):
            Engine(tmp_path, other).update([TRAIN])


def test_a_small_update_loads_no_model(tmp_path, english):
    script = """
import pathlib, sys
from tyl.search.documents import Document
from tyl.search.engine import Engine
from tyl.search.search_model import find_model
Engine(pathlib.Path(sys.argv[1]), find_model(sys.argv[2])).update([Document("it", "", "The surgeon is away.")])
print("numpy" in sys.modules)
"""
    Engine(tmp_path, english).update([CAT])
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path, english.folder], text=True) == "False\n"
    assert keys(Engine(tmp_path, english).search("physician"))[0] == "it"
