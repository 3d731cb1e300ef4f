"""A `#` that YAML would take for a comment."""

import pytest

from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import with_properties


@pytest.mark.parametrize("damage", ["", "oops: [\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("title", ["Never post in #general", "#general is for news", "Fix #12 and #13 first"])
def test_a_title_is_whole(title, newline, damage):
    text = f"---\ntitle: {title}\ntype: rule #why\n{damage}---\n".replace("\n", newline)
    note = read_note("a.md", text.encode())
    assert (note.title, note.type, bool(note.problems)) == (title, "rule", bool(damage))


def test_tags_may_be_written_as_in_the_body():
    assert read_note("a.md", b"---\ntags: #ops #db\n---\n").tags == ("ops", "db")


def test_a_new_title_keeps_nothing_of_the_old():
    assert with_properties("---\ntitle: Ask in #general\n---\n", {"title": "Ask"}) == "---\ntitle: Ask\n---\n"


@pytest.mark.parametrize("line", ["title: Use # for comments", "on_text: # type: ignore", "on_text:\n  - x #noqa"])
def test_what_may_be_a_comment_is_named(line):
    (problem,) = read_note("a.md", f"---\n{line}\n---\n".encode()).problems
    assert "in quotes" in problem.message


@pytest.mark.parametrize("line", ["title: Deploys  # short", 'title: "Deploys" #short'])
def test_a_plain_comment_stays_one(line):
    note = read_note("a.md", f"---\n{line}\n---\n".encode())
    assert (note.title, note.problems) == ("Deploys", ())
