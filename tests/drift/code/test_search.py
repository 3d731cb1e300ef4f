import shutil

import pytest

from tests.harness.sample_code import FILES, replace_in
from tyl.drift.code import code_search


@pytest.fixture
def repo(box):
    more = {
        "net/dial.go": "package net\n\n// Backoff waits longer after each failure.\nfunc Backoff() {}\n",
        "tests/test_auth.py": "def test_validate_key():\n    validate_key(validate_key('key'))\n",
        ".gitignore": "build/\n",
        "build/made.py": "def generated_thing(): pass\n",
    }
    return box.project(files=FILES | more)


def found(box, repo, query):
    return [hit[:3] for hit in code_search.search_code(box.caller(repo), query).results]


def test_by_name_and_by_purpose(box, repo):
    hit = box.tyl("code", "validate_key", cwd=repo / "src")["results"][0]
    assert (hit["symbol"], hit["path"], hit["line"]) == ("validate_key", "src/auth.py", 5)
    assert found(box, repo, "count a request against the limit")[0][0] == "validate_key"
    assert found(box, repo, "wait after failures")[0] == ("Backoff", "net/dial.go", 4)
    assert found(box, repo, "Cache.get")[0][0] == "Cache.get"
    assert found(box, repo, "generated_thing") == []


def test_the_real_definition_comes_before_a_namesake_in_a_test_and_once_for_all_overloads(box, repo):
    stubs = "@overload\ndef echo(text: str): ...\n@overload\ndef echo(text: bytes): ...\n"
    box.write("src/output.py", f"{stubs}def echo(text, file=None):\n    (file or stdout).write(text)\n", repo)
    box.write("tests/test_output.py", "def echo():\n    echo(echo)\n", repo)
    assert found(box, repo, "echo") == [("echo", "src/output.py", 5), ("echo", "tests/test_output.py", 1)]


def test_only_changed_files_are_read_again(box, repo, monkeypatch):
    found(box, repo, "anything")
    replace_in(repo, "Backoff", "Pause")
    (repo / "src/cli.py").unlink()
    read, original = [], code_search.read_file
    monkeypatch.setattr(code_search, "read_file", lambda root, path: read.append(path) or original(root, path))
    assert found(box, repo, "Pause Backoff dispatch") == [("Pause", "net/dial.go", 4)]
    assert set(read) == {"net/dial.go", "src/cli.py"}


@pytest.mark.parametrize("part", ["files", "search/state", "search/keywords", "search"])
def test_a_damaged_index_is_rebuilt(box, repo, part):
    found(box, repo, "lookup")
    [damaged] = (box.vault / ".git/tyl/index/code").glob(f"*/{part}")
    shutil.rmtree(damaged) if damaged.is_dir() else damaged.write_text("?")
    assert found(box, repo, "lookup")[0] == ("lookup", "src/auth.py", 1)


def test_outside_a_repository_it_says_where_to_run(box):
    assert "git repository" in box.fails("code", "anything")
