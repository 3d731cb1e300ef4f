"""The vault that `tyl init` copies is clean, and its Obsidian settings match tyl's format."""

import json
import re

import yaml

from tyl.host.files import bundled
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.links import resolve_link
from tyl.vault.notes.note import RELATIONS, TYPES, Note
from tyl.vault.notes.reader import read_note

ROOT = bundled("vault")
PATHS = [file.relative_to(ROOT).as_posix() for file in ROOT.rglob("*.md") if file.parent.name != "templates"]
NOTES = {path: read_note(path, (ROOT / path).read_bytes()) for path in PATHS}


def setting(name):
    return json.loads((ROOT / ".obsidian" / name).read_bytes())


def test_notes_have_no_problems_or_broken_links_and_do_not_age():
    assert len(NOTES) == 3
    for note in NOTES.values():
        assert note.problems == () and note.type in ("identity", "note") and not note.stale_after
        assert all(resolve_link(link.target, note.path, PATHS) for link in note.links)


def test_soul_is_the_users_and_short():
    soul = NOTES["identity/soul.md"]
    assert soul.pinned and soul.source == "user" and len(soul.body) <= 4 * 110


def test_no_cue_is_set():
    assert not re.search(r"(?m)^\s*[-*+] ", without_comments(NOTES["dream-cues.md"].body))


def test_each_template_makes_a_clean_note_of_its_type():
    templates = list((ROOT / setting("templates.json")["folder"]).iterdir())
    assert {file.stem for file in templates} == set(TYPES) - {"identity", "session", "dream", "note"}
    for file in templates:
        note = read_note("a.md", file.read_bytes().replace(b"{{date:YYYY-MM-DD}}", b"2027-01-02"))
        assert (note.type, note.created, note.problems) == (file.stem, "2027-01-02", ())


def test_obsidian_knows_every_property_and_colours_every_type():
    derived = {"author", "path", "name", "body", "links", "problems", "properties"}
    assert set(setting("types.json")["types"]) == {*Note._fields, *RELATIONS} - derived
    queries = " ".join(group["query"] for group in setting("graph.json")["colorGroups"])
    assert set(TYPES) - set(re.findall(r"\w+", queries)) == {"note"}


def test_views_show_only_known_properties():
    views = [view for file in ROOT.rglob("*.base") for view in yaml.safe_load(file.read_bytes())["views"]]
    assert sorted(view["name"] for view in views) == ["By project", "Rules", "Unconfirmed"]
    columns = {column.removeprefix("note.") for view in views for column in view["order"]}
    assert columns <= {"file.name", *setting("types.json")["types"]}
