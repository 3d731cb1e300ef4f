"""What the pages say."""

import json

from tyl.host import clock
from tyl.mind.preferences import Holder, Observation, observe
from tyl.site.pages import NOTES_PER_PAGE


def test_the_overview_shows_what_is_known_and_what_needs_the_user(box, build, propose_text):
    app = box.project(files={"auth.py": "def validate_key(key):\n    return lookup(key).is_live()\n"})
    rule = box.tyl("remember", "Always call `validate_key` in auth.py", "--type", "rule", cwd=app)["name"]
    box.write("auth.py", "def verify_api_key(key):\n    return lookup(key).is_live()\n", app)
    box.commit(app)
    box.note("port.md", "Use port 8080", type="lesson", title="The port")
    box.note("old.md", "Retired", type="rule", title="Old rule", status="archived")
    proposal = propose_text("port.md", (box.vault / "port.md").read_text().replace("8080", "<b>9090"))
    site = build(everything=True)

    home = site.page("index.html")
    assert "Always call <code>validate_key</code>" in home and "The port" in home and "Old rule" not in home
    assert "was renamed to <code>verify_api_key</code>" in home
    assert '"tyl-removed">Use port 8080<' in home and '"tyl-added">Use port &lt;b&gt;9090<' in home
    assert f"tyl review accept {proposal.id}" in home
    assert f": {len(json.loads(site.files['graph/graph.json'])['nodes'])} notes" in home  # this week's bar
    for said in ("from you", "current", "stale code", "Remember: Always call", "you on laptop"):
        assert said in site.note(rule)
    assert site.dead_links() == []


def test_a_note_lists_its_backlinks_and_related_notes(box, build):
    box.note("a.md", "Text #db", supersedes=["[[b]]"])
    box.note("b.md", "Text")
    box.note("c.md", "See [[a]], [[a|again]] and `[[b]]`.")
    box.note("d.md", "Text #db")
    site = build(everything=True)
    backlinks, _, related = site.note("a").partition("Backlinks")[2].partition("Related")
    assert backlinks.count("notes/") == backlinks.count("notes/c.html") == 1
    assert 'b.html">b</a></div><small>Replaces' in related and 'd.html">d</a></div><small>#db' in related
    assert "Replaced by" in site.note("b") and "Backlinks" not in site.note("b")


def test_maps_group_notes_and_long_ones_have_pages(box, build):
    box.note("shared/a.md", "#db/sql", type="rule", project="example.com/acme/api")
    box.note("b.md", "#db", project="example.com/other/api")
    for number in range(NOTES_PER_PAGE + 1):
        box.note(f"many/n{number}.md", "Text", type="lesson")
    site = build(everything=True)
    for name in ("type-rule", "project-api", "tag-db", "tag-db-sql", "federation-shared"):
        assert "notes/a.html" in site.page(f"maps/{name}.html")
    assert "notes/b.html" not in site.page("maps/project-api.html")
    pages = (site.page(f"maps/type-lesson{number}.html") for number in ("", ".2"))
    assert [page.count("notes/n") for page in pages] == [NOTES_PER_PAGE, 1]


def test_dreams_journal_and_preferences_have_pages(box, build):
    box.note("dream.md", "## Proposed\n\n- one link", type="dream")
    box.note("one.md", "Low", type="journal", created="2026-01-01", valence=-1)
    box.note("two.md", "High", type="journal", created="2026-01-11", valence=0.5, mood="calm")
    observe(box.caller(), [Observation(Holder.USER, "small commits", True)], clock.today())
    site = build(everything=True)
    assert "one link" in site.page("journal/dreams.html")
    assert 'points="0.0,100.0 100.0,25.0 "' in site.page("journal/index.html")
    assert "small commits<small>1 for, 0 against" in site.page("journal/preferences.html")
    assert site.dead_links() == []


def test_every_name_gets_a_page_of_its_own(box, build):
    names = ("index", "a/Same", "b/same", "C++", "C", "100% über ünd", "数据库", "CON", "🙂", "tyl-slot-menu")
    for number, name in enumerate(names):
        box.note(f"{name}.md", f"body{number}. #c++ #数据", publish=True, type=name, created="0001-01-01")
    box.note("links.md", " ".join(f"[[{name}]]" for name in names), publish=True, created="9999-12-31")
    site = build()
    assert all(len(site.holding(f"body{number}.")) == 2 for number in range(len(names)))  # its page, and the search
    assert site.dead_links() == [] and "tyl-hidden" not in site.note("links")
