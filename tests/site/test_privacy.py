"""Nothing reaches a site that its reader may not see."""

import shutil

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tyl.host.errors import TylError
from tyl.mind.preferences import Holder, Observation, observe
from tyl.vault.notes.names import new_name, slug, title_of

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

LINKING = """# Plans for [[zzsecret-name]]

[[zzsecret-name]], [[zzsecret-name|Zzsecret title]], [[zzsecret-name#Zzsecret heading]], [[Zzsecret alias]],
[Zzsecret title](private/zzsecret-name.md "zzsecret"), [Zzsecret title][ref], [[zzsecret-deleted]],
[zzsecret](obsidian://open?file=zzsecret-name), ![about [[zzsecret-name]]](shown.png), ^[[[zzsecret-name]] inline]

![[zzsecret-name]] ![[zzsecret-name#^block]] ![zzsecret](private/zzsecret-name.md)
![[tyl.toml]] [[preferences.jsonl]] [[board.canvas]]

## About [[zzsecret-name]]

| a | b |
|---|---|
| [[zzsecret-name|Zzsecret title]] | [[zzsecret-name\\|Zzsecret title]] |

> [!note] [[zzsecret-name]]
> [[second]] %%zzsecret [[second]] #zzsecret%% <!-- zzsecret -->

[ref]: private/zzsecret-name.md
"""


def test_a_public_site_is_the_same_whatever_else_the_vault_holds(box, build, propose_text):
    box.note("first.md", LINKING, publish=True, related=["[[zzsecret-name]]"], quote="zzsecret", tags=["both"])
    box.note(
        "second.md",
        "[[first#About zzsecret-name]] ![[first]]",
        title="After [[zzsecret-name]]",
        publish=True,
        project="/home/zzsecret/app",
        anchors=["zzsecret.py"],
        client="zzsecret",
    )
    box.write("shown.png", "picture")
    alone = build()

    box.note(
        "private/zzsecret-name.md",
        "## Zzsecret heading\n\nzzsecret [[first]] #zzsecret-inline ![[zzsecret.png]] ^block",
        title="Zzsecret title",
        type="rule",
        tags=["zzsecret", "both"],
        aliases=["Zzsecret alias"],
        project="example.com/zzsecret/zzsecret",
        federations=["shared"],
        supersedes=["[[second]]"],
    )
    box.note("private/first.md", "zzsecret, with the name of a published note", publish=False)
    box.note("journal/day.md", "zzsecret", type="journal", valence=0.5)
    box.write("private/zzsecret.png", "zzsecret")
    box.write("board.canvas", '{"file": "zzsecret-name.md"}')
    box.commit(message="zzsecret")
    propose_text("second.md", "zzsecret", "zzsecret")
    observe(box.caller(), [Observation(Holder.USER, "zzsecret", True)])
    site = build()

    assert site.holding("zzsecret") == site.holding("laptop") == []
    assert site.files == alone.files
    assert site.dead_links() == []
    assert "Plans for unpublished" in site.note("first")
    holding = build(everything=True).holding("zzsecret")
    assert "index.html" in holding and any(name.startswith("pagefind/index/") for name in holding)


def test_unmarking_a_note_takes_it_out_of_the_next_build(box, build):
    box.write("zzsecret.png", "picture")
    box.note("kept.md", "Stays.", publish=True)
    box.note("zzsecret.md", "![[zzsecret.png]]", publish=True)
    assert build().holding("zzsecret")
    box.note("zzsecret.md", "![[zzsecret.png]]")
    assert build().holding("zzsecret") == []
    box.note("kept.md", "Stays.")
    with pytest.raises(TylError, match="publish: true"):
        build()
    assert [file.name for file in (box.home / "out").rglob("*") if file.is_file()] == [".tyl-site"]


@pytest.mark.parametrize("everything", [False, True])
def test_the_private_folders_of_an_adopted_vault_are_never_published(adopted, build, propose_text, everything):
    adopted.commit(message="Write zzsecret in the diary")
    propose_text("Work/plan.md", "Now see [[dear-zzsecret]] and [zzsecret](Diary/dear-zzsecret.md).")
    site = build(everything)
    assert site.holding("zzsecret") == []
    assert "See" in site.note("plan")
    assert ("Now see" in site.page("index.html")) == everything

    adopted.caller().vault.settings.set("include", ["Work", "Diary"])
    assert "zzsecret day" in build(everything).note("dear-zzsecret")


def test_secrets_and_private_passages_are_redacted_everywhere(box, build, propose_text):
    box.note("other.md", "First.")
    box.commit(message=f"Add {TOKEN}")
    body = f"Use {TOKEN}.\n\n<private>\n## zzsecret\n#zzsecret\n\n\n\n\nzzsecret one\n</private>\n\n[[env.txt]] #kept"
    file = box.note("leak.md", body, title=f"Key {TOKEN}", tags=[TOKEN], aliases=[TOKEN], quote=TOKEN, publish=True)
    box.write("env.txt", f"TOKEN={TOKEN}")
    box.note("other.md", "<private>\n\n\n\n\nzzsecret\n</private>\n%%zzsecret%%\nOld.")
    propose_text("other.md", "New.")
    for site in (build(), build(everything=True)):
        assert site.holding(TOKEN[4:]) == site.holding("zzsecret") == []
        assert "[REDACTED" in site.note("leak") and "#kept" in site.note("leak")
    assert TOKEN in file.read_text()


def test_a_symlink_does_not_bring_in_a_file_from_outside(box, build):
    outside = box.write("outside/zzsecret.txt", "zzsecret", box.home)
    (box.vault / "link.txt").symlink_to(outside)
    (box.vault / "folder").symlink_to(outside.parent)
    box.note("a.md", "[[link.txt]] [[folder/zzsecret.txt]] [x](../outside/zzsecret.txt) [[.git/config]]", publish=True)
    site = build()
    assert site.holding("zzsecret") == []
    assert not any(name.startswith("files/") for name in site.files)


@pytest.mark.parametrize("value", ['"[[My Zzsecret plan]]"', "[[zzsecret]]", '["[[zzsecret]]"]'])
def test_a_link_in_a_property_names_no_private_note(box, build, value):
    box.note("zzsecret.md", "Private.")
    for key in ("type", "project", "tags", "federations", "aliases", "title"):
        box.write(f"with-{key}.md", f"---\npublish: true\n{key}: {value}\n---\nPublic.\n")
    site = build()

    assert "Public." in site.note("with-project")
    assert site.holding("zzsecret") == site.dead_links() == []


def test_a_note_that_was_named_after_a_link_keeps_the_other_note_out_of_its_address(box, build):
    box.note("Wombat takeover.md", "Private.")
    saved = box.tyl("remember", "Follow [[Wombat takeover]] when pricing plans.")
    plain = box.tyl("remember", "Plans are priced in euros.")
    for file in (box.vault / each["path"] for each in (saved, plain)):
        file.write_text(file.read_text().replace("---\n", "---\npublish: true\n", 1))
    box.note("Pricing.md", f"See [[Pricing of the wombat]].\n\n## On [[{saved['name']}]]", publish=True)
    site = build()
    assert site.holding("wombat") == site.dead_links() == []
    assert "when pricing plans" in site.note(f"follow-when-pricing-plans-{saved['name'][-6:]}")
    assert "euros" in site.note(plain["name"]) and "<h1>Pricing</h1>" in site.note("pricing")


LINKS = (
    "[[Zzsecret deal]]", "![[Zzsecret deal]]", "[[deal|the Zzsecret deal of the year]]", "[[deal#Zzsecret part two]]",
    "[[On the Zzsecret. Part two]]", "[the `big` Zzsecret deal [draft] here](deal.md)", "[a deal](Zzsecret%20deal.md)",
    "[the Zzsecret deal][ref]", "[Zzsecret ref]", '[a deal](deal.md "the Zzsecret deal")', "[[袋鼠zzsecret收购计划]]",
)  # fmt: skip
SENTENCES = st.builds(
    "{}{}{} {}".format,
    st.sampled_from(["", "# ", "- "]),
    st.builds(
        str.__mul__, st.sampled_from(["so ", "很"]), st.integers(0, 4) | st.integers(30, 40) | st.integers(95, 120)
    ),
    st.sampled_from(LINKS),
    st.sampled_from(["", "holds.", "is what we go by. Ask first."]),
)


@settings(max_examples=4, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(SENTENCES, st.sampled_from(["saved", "edited", "by hand"])), min_size=60, max_size=60))
def test_a_word_planted_in_unpublished_notes_is_in_no_byte_of_a_public_site(box, build, notes):
    shutil.rmtree(box.vault / "marked", ignore_errors=True)
    for name in ("Zzsecret deal", "deal"):
        box.note(f"{name}.md", "## Zzsecret part two\n\n[[first]] #zzsecret", title="Zzsecret", aliases=["Zzsecret"])
    for number, (sentence, how) in enumerate(notes):
        title, body = title_of(sentence), f"{sentence}\n\n[ref]: deal.md\n[Zzsecret ref]: deal.md"
        name = slug(title) if how == "by hand" else new_name(title)
        header = {} if how == "by hand" else {"title": "Reworded" if how == "edited" else title}
        box.note(f"marked/{number}/{name}.md", "Reworded." if how == "edited" else body, publish=True, **header)
        box.note(f"marked/{number}/first.md", f"# After [[{name}]]\n\n![[{name}]]", publish=True)
    site = build()
    assert len([name for name in site.files if name.startswith("notes/")]) == 2 * len(notes)
    assert site.holding("zzsec") == []
