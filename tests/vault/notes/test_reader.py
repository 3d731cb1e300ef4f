"""Any file is a note, and one that was typed loosely reads like the clean one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tyl.vault.notes import body, comments, header
from tyl.vault.notes.conflict_markers import CONFLICT_MARKERS, sides
from tyl.vault.notes.note import UNKNOWN_PROJECT, Link, Problem, Source
from tyl.vault.notes.reader import MAX_NOTE_BYTES, read_note, split_header

CLEAN = """---
type: rule
title: "2024"
project: github.com/acme/api
source: agent
created: 2027-01-02
tags:
  - a
  - b
pinned: true
supersedes:
  - "[[old]]"
---
Use `validate_key()`.
"""


def read(text, path="a.md"):
    return read_note(path, text.encode())


def meaning(note):
    return note._replace(properties={}, links=[(link.target, link.relation) for link in note.links])


def test_header_gives_the_fields():
    note = read(CLEAN, "knowledge/api/keys-k3x9.md")
    assert (note.name, note.title, note.type, note.project) == ("keys-k3x9", "2024", "rule", "github.com/acme/api")
    assert (note.source, note.created, note.tags, note.pinned) == (Source.AGENT, "2027-01-02", ("a", "b"), True)
    assert (note.body, note.targets("supersedes"), note.problems) == ("Use `validate_key()`.", ["old"], ())


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ('"2024"', "2024"),
        ("type: rule", "Type: Rule"),
        ("type: rule", "type:   'rule'  # a comment\n"),
        ("type: rule", "type: [rule]\naliases:\nconfirmed: null"),
        ("source: agent", "source: AGENT"),
        ("pinned: true", "pinned: Yes"),
        ("---\ntype", "\ufeff---\ntype"),
        ("---\ntype", "\n\n--- \ntype"),
        ("---\nUse", "...\n\n\nUse"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n"),
        *(
            ("tags:\n  - a\n  - b", f"tags: {tags}")
            for tags in ("a, b", "a b", "[A, b]", '"#a #b"', "a; b", "\n- a\n- b")
        ),
        *(('\n  - "[[old]]"', link) for link in (" [[old]]", " old", "\n  - [[old]]", ' "[[old#Why|it]]"')),
        *(
            ("2027-01-02", date)
            for date in (
                *("2 Jan 2027", "January 2nd, 2027", "Sat, 02 Jan 2027 10:00:00 GMT", "2027/1/2", "02.01.2027"),
                *("2027-01-02T23:30:00-05:00", "2027-01-02 09:15", "20270102", "2027年1月2日"),
            )
        ),
    ],
)
def test_loose_spelling_reads_like_the_clean_one(clean, typed):
    assert meaning(read(CLEAN.replace(clean, typed))) == meaning(read(CLEAN))


@pytest.mark.parametrize(
    ("written", "cause"),
    [("01/02/2027", "day or the month"), ("2027-02-30", "calendar"), ("soon", "not a whole date"), ("1/2/27", "whole")],
)
def test_doubtful_date_is_named_and_not_guessed(written, cause):
    note = read(CLEAN.replace("2027-01-02", written))
    [problem] = note.problems
    assert note.created == "" and problem.line == 6 and written in problem.message and cause in problem.message


@pytest.mark.parametrize(
    ("clean", "damaged", "line"),
    [
        ("pinned:", "description: use a: b\npinned:", 10),
        ("  - b", "\t- b", 9),
        ('"2024"', '"2024', 3),
        ("source: agent", "source:agent", 5),
        ("pinned:", "globs: *.py\npinned:", 10),
        ("pinned:", "Project:\npinned:", 10),
        ("---\nUse", "Use", 1),
        ("pinned:", f"deep: {'[' * 40_000}{']' * 40_000}\npinned:", 10),
        ("pinned:", f"a: &a [x]\nb: [{'*a, ' * 50}]\npinned:", 11),
        ("pinned:", f"long: {'x ' * 60_000}\npinned:", 2),
    ],
    ids=["colon", "tab", "quote", "no space", "glob", "twice", "unclosed", "nesting", "aliases", "size"],
)
def test_damaged_header_names_its_line_and_loses_nothing(clean, damaged, line):
    note = read(CLEAN.replace(clean, damaged))
    assert [problem.line for problem in note.problems] == [line]
    assert meaning(note._replace(problems=())) == meaning(read(CLEAN))


def test_header_that_is_a_list_is_named():
    note = read("---\n- a\n- b\n---\nText")
    assert (note.body, [problem.line for problem in note.problems]) == ("Text", [2])


def test_project_that_is_no_id_does_not_apply_everywhere():
    note = read("---\nproject:\n  name: api\n---\n")
    assert note.project == UNKNOWN_PROJECT and note.problems


def test_unknown_values_are_kept_and_an_unknown_source_is_not_the_user():
    note = read("---\ntype: Recipe\nsource: https://example.com\nstatus: draft\nversion: 1.10\n---\n")
    assert (note.type, note.source, note.status, note.text("version")) == ("recipe", "system", "current", "1.10")


def test_globs_on_one_line_keep_their_braces():
    assert read("---\npaths: src/*.{ts,tsx}, docs/**\n---\n").paths == ("src/*.{ts,tsx}", "docs/**")


def test_note_over_the_limit_keeps_only_its_header():
    note = read(CLEAN + "x" * MAX_NOTE_BYTES)
    assert (note.body, note.project) == ("", "github.com/acme/api") and "larger than" in note.problems[0].message


def test_other_encoding_is_named():
    note = read_note("a.md", "one\ncafé two".encode("cp1252"))
    assert "two" in note.body and note.problems[0].line == 2 and "UTF-8" in note.problems[0].message


@pytest.mark.parametrize("base", ["", "||||||| base\ntitle: Old\n"])
def test_conflict_gives_its_first_side(base):
    text = f"---\n<<<<<<< HEAD\ntitle: A\n{base}=======\ntitle: B\n>>>>>>> b\n---\nSame\n"
    text += "<<<<<<< HEAD\na\n=======\n>>>>>>> b"
    assert sides(text) == ("---\ntitle: A\n---\nSame\na\n", "---\ntitle: B\n---\nSame\n")
    note = read(text)
    assert (note.title, note.body, note.problems) == ("A", "Same\na", (Problem(2, CONFLICT_MARKERS),))


def test_underlined_heading_is_no_conflict():
    assert sides("Heading\n=======\n<<<<<<< alone\n") is None


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# One\n# Two", "One"),
        ("Intro\n\n## Use `x` in [[a|the API]] %%draft%% ##", "Use `x` in the API"),
        ("One\n===", "One"),
        ("```sh\n# a comment\n```", "my note"),
        ("%%\n# Hidden\n%%\n#tag", "my note"),
    ],
)
def test_title_is_the_first_heading_else_the_name(text, title):
    assert read(text, "folder/my note.md").title == title


@pytest.mark.parametrize(
    ("path", "federations"),
    [
        ("people/a.md", ("people", "shared")),
        ("tyl/journal/a.md", ("journal", "shared")),
        ("x/people/a.md", ("shared",)),
    ],
)
def test_federations_come_from_the_top_folder_and_the_header(path, federations):
    assert read("---\nfederations: Shared\n---\n", path).federations == federations


def test_links_know_their_lines():
    text = """---
author: "[[Ann]]"
---

[[a#Why|label]] and ![[b.png|200]] and [[#Here]]
| [[c\\|label]] | [d](sub/d%20e.md#top) ![f](<f g.png>)

[web](https://example.com) <https://example.com> [mail](mailto:a@b.c) %% two
lines %% [[h]]

[^1]: [[i]]
"""
    assert read(text).links == (
        Link("Ann", 2, "author"),
        *(Link("a", 5), Link("b.png", 5, embed=True), Link("c", 6), Link("sub/d e.md", 6)),
        *(Link("f g.png", 6, embed=True), Link("h", 9), Link("i", 11)),
    )


@pytest.mark.parametrize(
    "place",
    [
        *("```\n§\n```", "~~~\n§\n~~~", "````\n```\n§\n````", "- item\n  ```\n  §\n  ```", "> ```\n> §\n> ```"),
        *("`` ` § ``", "` § `", "    §", "%% § %%", "text %% one\n\n§\n\ntwo %%", "<!--\n\n§\n-->"),
        *(
            "%%\n```\n%%\n%% § %%",
            "`%%` and %% § %%",
            "- `\n- %% § %% `",
            "`a\nb` %% § %% `c`",
            "```\n%%\n```\n%% § %%",
        ),
    ],
)
def test_code_and_comments_hold_no_links_or_tags(place):
    note = read(place.replace("§", "[[no]] #no [no](no.md)") + "\n\n[[yes]] #yes")
    assert ([link.target for link in note.links], note.tags) == (["yes"], ("yes",))


def test_tags_follow_obsidians_rules():
    note = read("#One, #a/b-c. #y1984 #1984 #ёлка #日本語。 C# a#b https://x.y/#z \\#no #one\n\n# Heading")
    assert note.tags == ("one", "a/b-c", "y1984", "ёлка", "日本語")
    assert read("#red\x1b[0m").tags == ("red",)


def test_text_that_starts_with_a_header_is_split():
    assert split_header("---\r\nName: a: b\r\nstray words\r\n---\r\nText\r\n") == (
        {"name": "a: b"},
        "stray words\nText",
    )
    assert split_header("---\nmetadata:\n  type: user\n---\nText") == ({"metadata": {"type": "user"}}, "Text")


@pytest.mark.parametrize(
    "text",
    [
        "---\nJust words.\n---\nMore",
        "---\n\n# Heading\n\nNote: a\n\n---\nMore",
        "---\n- a\n---\nMore",
        "---\nA: b",
        "---\nWarning: mind the gap\n---\nMore",
        "---\n# Heading\n---\nMore",
    ],
)
def test_text_that_starts_with_a_rule_loses_nothing(text):
    assert split_header(text) == ({}, text)


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=25).map("".join)


MARKDOWN = (
    "[[a]]",
    "[[",
    "]]",
    "#t",
    "# ",
    "\n```\n",
    "```",
    "~~~",
    "%%",
    "<!--",
    "-->",
    "- ",
    "> ",
    "1. ",
    "(b)",
    "[a](b.md)",
    "[a](https://x.y/#z)",
    '[<b c="d">a](b%20c#d "e")',
    "<https://x.y>",
    "</b>",
    "`c`",
    "===",
)
YAML = (
    "type: ",
    "tags:",
    "created: ",
    "related: ",
    "project: ",
    "\n  - ",
    "\n---\n",
    "null",
    "&a ",
    "*a",
    "!!int ",
    "? ",
)


@settings(max_examples=500)
@given(texts(*MARKDOWN, *"\n\n\n  `\\![]<>|*_w\t"))
def test_quick_scan_agrees_with_markdown_it(text):
    assert body.outline(text, 1, needs_heading=True) == body.parsed(text, 1)


@settings(max_examples=500)
@given(texts("%%", "%%", "<!--", "-->", "`c`", "~~~", "- ", "> ", "    ", *"\n\n `\\w\t"))
def test_comments_are_found_alike_with_and_without_markdown_it(text):
    fence = "```\n```\n"  # with which the parser has to be asked
    assert fence + comments.without_comments(text) == comments.without_comments(fence + text)


@settings(max_examples=500)
@given(texts("\nb: ", "\nc:", "\n  - ", "\n- ", "\nd-e: ", '"x"', "\\u00e9", "null", *"aaé1 \"'#:,[~\\\t\xa0\u2028"))
def test_quick_header_agrees_with_yaml(text):
    block = f"a: {text}\n"
    assert header._simple(block, 2) in (None, header._through_yaml(block, 2))


@settings(max_examples=500)
@given(st.binary() | texts(*MARKDOWN, *YAML, *"\n\r\t\0\x85 :\"'[]{}|>#,1a").map(lambda text: f"---\n{text}".encode()))
def test_any_bytes_are_a_note(data):
    note = read_note("a.md", data)
    assert note.title and "\n" not in note.title and "\r" not in note.body
    assert all(1 <= found.line <= len(data.splitlines()) for found in (*note.problems, *note.links))
