"""Which notes `[site]` in tyl.toml chooses."""

import pytest

from tyl.host.errors import TylError
from tyl.site.selection import Audience, chosen_notes


def chosen(box, settings):
    box.write("tyl.toml", f"format = 1\n[site]\n{settings}\n")
    return {note.name for note in chosen_notes(box.caller().vault, Audience.PUBLIC)}


def test_a_note_must_fit_every_filter_and_any_of_its_values(box):
    box.note("Guides/a.md", "#public/db", type="rule", project="example.com/acme/api")
    box.note("Guides/b.md", "#publicity", type="lesson")
    box.note("Guides old/c.md", "#public", type="rule", project="example.com/other/api")
    box.note("marked.md", "Always.", publish=True)
    for settings, names in {
        "": "",
        "tags = []": "",
        'folders = [""]': "",
        'folders = "./guides/"': "a b",
        'tags = ["#Public"]': "a c",
        'types = ["rule", "lesson"]': "a b c",
        'types = ["rule"]\nfolders = ["Guides"]': "a",
        'projects = ["example.com/acme/api"]': "a",
        'projects = ["global"]\ntypes = ["rule", "lesson"]': "b",
    }.items():
        assert chosen(box, settings) == {"marked", *names.split()}, settings


def test_a_filter_takes_no_note_that_declines_or_is_personal(box):
    box.note("x/taken.md", "Yes.")
    box.note("x/declined.md", "No.", publish=False)
    box.note("x/unclear.md", "No.", publish="never")
    box.write("x/broken.md", "---\ntitle: [a\n\tpublish: false\n---\nNo.")
    for kind in ("session", "dream", "journal", "memo", "person"):
        box.note(f"x/{kind}.md", "No.", type=kind)
    box.note("x/marked-session.md", "Yes.", type="session", publish=True)
    assert chosen(box, 'folders = ["x"]') == {"taken", "marked-session"}


def test_a_misspelt_filter_is_refused(box):
    with pytest.raises(TylError, match=r"`site\.project`.*projects"):
        chosen(box, 'types = ["rule"]\nproject = ["example.com/acme/api"]')
