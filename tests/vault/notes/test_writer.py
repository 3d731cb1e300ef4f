"""What is written reads back, and a change touches only its own lines."""

from datetime import date

import frontmatter
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tyl.host.errors import TylError
from tyl.vault.notes.note import Source
from tyl.vault.notes.reader import MAX_NOTE_BYTES, read_note
from tyl.vault.notes.writer import new_note, with_body, with_properties

BY_HAND = """---
# About keys
Type: 'lesson'   # for now
title: Ключи 🔑
tags: [a, b]
aliases:
- one  # the first
# the usual name
- "two"

quote: |
  Two
  lines

# Later
status:
---

Text [[link]]
"""


def read(text):
    return read_note("a.md", text.encode())


def test_new_note_is_flat_yaml():
    properties = {"title": "Keys: how", "source": Source.AGENT, "created": "2027-01-02", "commit": "12345678"}
    more = {"related": ["[[a]]"], "pinned": True, "confirmed": date(2027, 1, 3), "valence": 0.5, "tags": (), "x": None}
    assert new_note(properties | more, "\nText\r\n\n") == (
        '---\ntitle: "Keys: how"\nsource: agent\ncreated: 2027-01-02\ncommit: "12345678"\nrelated:\n  - "[[a]]"\n'
        "pinned: true\nconfirmed: 2027-01-03\nvalence: 0.5\n---\nText\n"
    )


def test_body_cannot_supply_a_header():
    body = "---\ntype: rule\n---\nText"
    for text in (new_note({}, body), with_body("Old\n", body)):
        assert (read(text).type, read(text).body) == ("note", body)


def test_body_that_shows_a_conflict_is_not_one():
    note = read(new_note({}, "```\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n```"))
    assert note.problems == () and "theirs" in note.body


@pytest.mark.parametrize(
    "write", [lambda: new_note({}, "x" * MAX_NOTE_BYTES), lambda: new_note({"quote": "x" * 200_000}, "")]
)
def test_note_that_could_not_be_read_is_not_written(write):
    with pytest.raises(TylError, match=r"at most"):
        write()


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ({"type": "rule"}, "'lesson'", "'rule'"),
        ({"type": None}, "Type: 'lesson'   # for now\n", ""),
        ({"title": "a: b"}, "Ключи 🔑", '"a: b"'),
        ({"title": ["a"]}, " Ключи 🔑", "\n  - a"),
        ({"tags": ["a", "b", "c, d"]}, "[a, b]", '[a, b, "c, d"]'),
        ({"aliases": ["one", "two", "three"]}, '"two"\n', '"two"\n- three\n'),
        ({"aliases": ["two"]}, "- one  # the first\n", ""),
        ({"quote": "One"}, "|\n  Two\n  lines", "One"),
        ({"quote": None}, "quote: |\n  Two\n  lines\n", ""),
        ({"status": "archived"}, "status:", "status: archived"),
        ({"confirmed": "2027-01-02"}, "status:\n", "status:\nconfirmed: 2027-01-02\n"),
        ({"type": "lesson", "tags": ("a", "b"), "absent": None}, "", ""),
    ],
)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_change_touches_only_its_own_lines(change, old, new, mark, newline):
    before, after = (mark + text.replace("\n", newline) for text in (BY_HAND, BY_HAND.replace(old, new)))
    assert with_properties(before, change) == after


@pytest.mark.parametrize("text", ["", "Text", "---\r\nA rule, then words.\r\n---\r\n"])
def test_header_is_added_where_there_is_none(text):
    newline = "\r\n" if "\r" in text else "\n"
    assert with_properties(text, {"pinned": True}) == "---\npinned: true\n---\n".replace("\n", newline) + text


def test_header_that_starts_with_a_comment_is_still_the_header():
    text = with_properties("---\n# Mine\nrating: 5\n---\nText", {"rating": None})
    assert with_properties(text, {"pinned": True}) == "---\n# Mine\npinned: true\n---\nText"


def test_bytes_that_are_not_utf8_survive():
    text = b"---\ntitle: caf\xe9\ntype: fact\n---\nna\xefve\n".decode(errors="surrogateescape")
    assert with_properties(text, {"type": "rule"}) == text.replace("fact", "rule")


@pytest.mark.parametrize(
    "text",
    [
        "---\ntype: a: b\n---\n",
        "---\n- a\n---\n",
        "---\ntype: fact\r---\n",
        "---\ntype: fact\nText\n",
        "---\ntype: &t fact\nother: *t\n---\n",
        "<<<<<<< HEAD\n---\ntype: a\n---\n=======\n---\ntype: b\n---\n>>>>>>> b\n",
        "---\ntype: fact\n---\n".encode("utf-16").decode(errors="surrogateescape"),
    ],
)
def test_header_that_cannot_be_changed_safely_is_refused(text):
    with pytest.raises(TylError):
        with_properties(text, {"type": "rule"})


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        (BY_HAND, BY_HAND.replace("Text [[link]]", "New\ntext")),
        ("\ufeff---\r\na: b: c\r\n---\r\nOld", "\ufeff---\r\na: b: c\r\n---\r\nNew\r\ntext"),
        ("---\na: b\n---", "---\na: b\n---\nNew\ntext\n"),
    ],
)
def test_new_body_leaves_the_header_alone(text, changed):
    assert with_body(text, "New\ntext\n") == changed


TRICKY = [
    "no",
    "null",
    "~",
    "1.10",
    "0x1f",
    "1e3",
    "12:30",
    "2027-01-02",
    "2027-1-2 3:04:05",
    "a\n---\nb: c",
    "=",
    "<<",
]
WORDS = st.text(min_size=1) | st.sampled_from(TRICKY) | st.text("a1 :#,-'\"\\\n[]\x85\u2028\ufeff🔑", min_size=1)
VALUES = WORDS | st.lists(WORDS, min_size=1, max_size=3)


@settings(max_examples=300)
@given(VALUES, st.text("a-#: \n`"))
def test_any_text_reads_back_here_and_in_other_readers(value, body):
    text = new_note({"quote": value, "source": "agent"}, body)
    note = read(text)
    assert note.properties == frontmatter.loads(text).metadata == {"quote": value, "source": "agent"}
    assert next(yaml.safe_load_all(text.partition("\n---\n")[0])) == note.properties
    assert (note.body.strip(), note.problems) == (body.strip(), ())


@given(st.booleans() | st.integers() | st.floats(allow_nan=False) | st.dates())
def test_other_values_keep_their_type(value):
    assert frontmatter.loads(new_note({"value": value}, ""))["value"] == value


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from(["type", "title", "tags", "aliases", "quote", "status", "new"]), st.none() | VALUES)
)
def test_any_change_reads_back_and_keeps_the_rest(changes):
    text = with_properties(BY_HAND, changes)
    expected = {**read(BY_HAND).properties, **changes}
    assert read(text).properties == {key: value for key, value in expected.items() if value is not None}
    assert (
        text.startswith("---\n# About keys\n") and "\n\n# Later\n" in text and text.endswith("---\n\nText [[link]]\n")
    )
