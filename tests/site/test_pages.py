"""What the pages say."""

import json
import re

from tyl.host import clock
from tyl.mind.preferences import Holder, Observation, observe
from tyl.mind.reflections import add_entry
from tyl.site.pages import NOTES_PER_PAGE
from tyl.vault.notes.note import TYPES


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
    for number in range(len(names)):
        assert [name.partition("/")[0] for name in site.holding(f"body{number}.")] == ["notes", "pagefind"]
    assert site.dead_links() == [] and "tyl-hidden" not in site.note("links")


def test_a_namesake_leaves_the_address_with_the_note_that_had_it(box, build):
    box.note("m/Plan.md", "The first.", publish=True)
    box.commit()
    box.note("a/plan.md", "The second.", publish=True, created="2020-01-01")
    uncommitted = build()
    box.commit()
    assert "The first." in uncommitted.note("plan") and build().files == uncommitted.files


def test_two_journal_entries_of_one_day_both_count(box, build):
    low = add_entry(box.caller(), "A bad start.", "tired", {"valence": -1, "agency": 0.25})
    box.note("later.md", "It got better.", type="journal", created=clock.today(), time="9999", valence=0.5)
    site = build(everything=True)
    journal = site.page("journal/index.html")
    assert 'points="0.0,100.0 100.0,25.0 "' in journal and "latest 0.50" in journal
    assert journal.index("notes/later.html") < journal.index(low.name)
    for measure in ("Valence</dt><dd>-1.00", "Agency</dt><dd>0.25", "Mood</dt><dd>tired"):
        assert measure in site.note(low.name)


def test_a_note_of_one_sentence_says_it_once(box, build):
    box.note("other.md", "Text")
    texts = ("Ask [[other]] about zebras.", f"Feed {'the many ' * 14}zebras.", "Feed the zebras. They are hungry.")
    linking, long, longer = (box.tyl("remember", text)["name"] for text in texts)
    site = build(everything=True)
    linking, long, longer = (site.note(name).partition("<h2>")[0] for name in (linking, long, longer))
    assert '<h1>Ask <a href="../notes/other.html">other</a> about zebras</h1>' in linking
    assert linking.count("zebras") == long.count("Feed") == long.count("zebras") == 1
    assert "They are hungry." in longer


def test_each_type_has_a_colour_of_its_own(box, build):
    style = build(everything=True).files["assets/pages.css"].decode()
    colours = dict(re.findall(r"(?m)^\.tyl-is-(\w+) \{ --tyl-type: (#\w+)", style))
    assert colours.keys() == set(TYPES) and len(set(colours.values())) == len(TYPES)


def card(home, name):
    return home.partition(f'id="{name}"')[2].partition("</section>")[0]


def test_the_rules_in_force_are_exactly_those_of_the_primers(box, build):
    app, off = box.project(), box.project("off")
    here = {"type": "rule", "project": "example.com/acme/app"}
    box.note("own.md", "Rule own.", type="rule")
    box.note("heard.md", "Rule heard.", quote="no, not like that", paths=["src/*.py"], **here)
    box.note("guess.md", "Rule guess.", source="agent", **here)
    box.note("replaced.md", "Rule replaced.", **here)
    box.note("newer.md", "Rule newer.", supersedes=["[[replaced]]"], **here)
    box.note("archived.md", "Rule archived.", status="archived", **here)
    box.note("nowhere.md", "Rule nowhere.", type="rule", project="unknown")
    box.note("silenced.md", "Rule silenced.", type="rule", project="example.com/acme/off")
    box.tyl("project", "use", "off", cwd=off)
    home = build(everything=True).page("index.html")
    rows = dict(re.findall(r"(?s)notes/(\w+).html(.*?)</li>", card(home, "rules")))
    assert rows.keys() == set(re.findall(r"Rule (\w+)\.", box.run("tyl", "primer", cwd=app).stdout))
    assert rows.keys() == {"own", "heard", "guess", "newer"} and "<b>4</b>rules in force" in home
    assert "from you" in rows["own"] and "from an agent" in rows["guess"]
    for said in ("heard from you", "<q>no, not like that</q>", "<code>src/*.py</code>"):
        assert said in rows["heard"]
    assert "tyl confirm heard" in card(home, "review") and "<b>1</b>to review" in home


def test_the_overview_shows_catches_new_notes_conflicts_and_stale_instructions(box, build):
    app = box.project(
        files={"src/old.py": "def run():\n    return 1\n", "CLAUDE.md": "# App\n\nStart in `src/old.py`.\n"}
    )
    box.git("mv", "src/old.py", "src/new.py", cwd=app)
    box.commit(app)
    box.tyl("remember", "Never stash", "--type", "rule", "--on-command", "git stash", cwd=app)
    box.hook("PreToolUse", app, tool_name="Bash", tool_input={"command": "git stash"})
    box.tyl("drift", cwd=app)
    box.note("old.md", "Use port 80", created="2020-01-01", publish=True)
    box.note("new.md", "Use port 90", contradicts=["[[old]]"])
    home = build(everything=True).page("index.html")
    assert "<code>git stash</code>" in card(home, "rules") and "stopped 1 call" in card(home, "rules")
    assert "notes/new.html" in card(home, "learned") and "notes/old.html" not in card(home, "learned")
    assert "tyl conflicts" in card(home, "review")
    for said in ("CLAUDE.md:3", "<code>src/new.py</code>", "tyl drift --fix CLAUDE.md"):
        assert said in card(home, "stale")
    assert build().holding("CLAUDE.md") == []
