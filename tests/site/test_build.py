"""`tyl site build`, and the manual's own build."""

import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_build_says_what_it_included(box):
    box.note("a.md", "![[pic.png]]", publish=True)
    box.write("pic.png", "picture")
    before = box.git("status", "--porcelain")
    said = box.run("tyl", "site", "build")
    assert said.stdout == f"Wrote 1 note and 1 attachment to {box.home / 'tyl-site'}\n  a.md\n  pic.png\n"
    assert said.stderr == ""
    assert "welcome.md" in box.tyl("site", "build", "--all")["notes"]
    assert box.git("status", "--porcelain") == before


def test_with_nothing_marked_it_explains_how_to_mark(box):
    assert "publish: true" in box.fails("site", "build")
    assert not (box.home / "tyl-site").exists()
    assert box.tyl("site", "build", "--allow-empty")["notes"] == []


def test_a_folder_that_tyl_did_not_make_is_left_alone(box):
    own = box.write("www/index.html", "mine", box.home)
    for out in (own.parent, own, box.home):
        assert "not made by" in box.fails("site", "build", "--all", "--out", out)
    assert "inside the vault" in box.fails("site", "build", "--all", "--out", box.vault / "public")
    assert own.read_text() == "mine"


def test_files_added_to_the_site_survive_a_build(box, build):
    build(everything=True)
    kept = [box.write(name, "mine", box.home) for name in ("out/CNAME", "out/.git/HEAD", "beside")]
    with (box.home / "out" / ".tyl-site").open("a") as manifest:
        manifest.write(f"\n../beside\n{kept[-1]}")
    build(everything=True)
    assert [file.read_text() for file in kept] == ["mine"] * 3


@pytest.mark.parametrize("action", ["build", "serve", "publish"])
def test_an_agent_cannot_publish(box, action):
    box.note("a.md", "Text", publish=True)
    assert "Only the user" in box.fails("site", action, env={"CLAUDECODE": "1"})


def test_a_marked_note_outside_include_is_named_with_the_reason(adopted):
    reason = "Diary/dear-zzsecret.md is marked, but its folder is not under `include`"
    assert reason in adopted.run("tyl", "site", "build").stdout
    adopted.note("Work/plan.md", "Unmarked.")
    assert reason in adopted.fails("site", "build")


@pytest.mark.parametrize("generator", ["mkdocs", "zensical"])
def test_the_manual_builds_with_the_same_look(machine, generator):
    for folder in ("docs", "site/theme"):
        shutil.copytree(ROOT / folder, machine.home / folder)
    shutil.copy(ROOT / "mkdocs.yml", machine.home)
    machine.run(sys.executable, "-m", generator, "build")
    out = machine.home / "build" / "docs"
    page = (out / "site" / "index.html").read_text(encoding="utf-8")
    assert "assets/tyl.css" in page and "vault-format/" in page and "fonts.g" not in page
    assert (out / "assets" / "tyl.css").is_file()
