"""Titles stand alone, and names suit every file system."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tyl.vault.notes.names import TITLE_LENGTH, new_name, slug, title_of, wikilink
from tyl.vault.notes.reader import read_note


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Don't use validate_key()", "dont-use-validate-key"),
        ("CON", "con-note"),
        ("a/b: c?", "a-b-c"),
        ("../x", "x"),
        ("Crème brûlée", "creme-brulee"),
        ("Новый ключ", "новый-ключ"),
        ("データベースの設定", "データベースの設定"),
        ("हिन्दी नोट", "हिन्दी-नोट"),
        ("🔑 ???", "note"),
        ("longer " * 60, "-".join(["longer"] * 11)),
    ],
)
def test_slug_is_readable(title, expected):
    assert slug(title) == expected


@given(st.text())
def test_any_title_gives_a_short_portable_name_that_a_link_can_hold(title):
    name = new_name(title)
    assert len(name.encode()) <= 70 and not re.search(r'[\x00-\x20<>:"/\\|?*.#^\[\]]|^-', name)
    assert [link.target for link in read_note("a.md", wikilink(name).encode()).links] == [name]


def test_same_title_gives_another_name():
    assert len({new_name("Keys") for _ in range(20)}) == 20


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Use pnpm, never npm. It is faster.", "Use pnpm, never npm"),
        ("Set Client.timeout in src/config.py to 3.5. Why: retries.", "Set Client.timeout in src/config.py to 3.5"),
        ("Use a queue, e.g. Redis, for jobs. More.", "Use a queue, e.g. Redis, for jobs"),
        ("Never run `git add . && git push` here. More.", "Never run `git add . && git push` here"),
        ("Always lint with ruff check .", "Always lint with ruff check ."),
        ("No! Never push to main. Ever.", "No! Never push to main"),
        ("A sentence that was\nwrapped by an editor. More.", "A sentence that was wrapped by an editor"),
        ("## Release steps\nFirst tag it.", "Release steps"),
        ("- [ ] first item\n- second item", "first item"),
        ("Run the tests with:\n\n```sh\nmake test\n```\nMore.", "Run the tests with: make test"),
        ("数据库用端口五四三二。别的不行。", "数据库用端口五四三二"),
        ("word " * 100, "word " * 23 + "word…"),
        (" \n", ""),
    ],
)
def test_title_is_the_first_sentence(text, title):
    assert title_of(text) == title


@given(st.text())
def test_any_title_is_one_short_line(text):
    title = title_of(text * 20)
    assert len(title) <= TITLE_LENGTH and len(title.splitlines()) <= 1
