import os
import random
import shutil

import pytest

from tests.harness.models import english_model, second_model
from tyl.vault.index import updating
from tyl.vault.index.freshness import drop_index, index_folder, read_index
from tyl.vault.index.queries import Scope
from tyl.vault.vault import Vault

WORDS = ["otter", "heron", "badger", "lynx", "stoat", "raven"]


def found(box, query):
    hits = read_index(Vault(box.vault), lambda index: index.search(query, Scope(), 100))
    return sorted(note.path for note, _ in hits)


def contents(box):
    notes = read_index(Vault(box.vault), lambda index: index.notes(Scope()))
    return sorted(notes), {word: found(box, word) for word in WORDS}


def test_each_kind_of_hand_edit_shows_in_the_next_query(box):
    file = box.write("a.md", "otter")
    assert found(box, "otter") == ["a.md"]
    file.write_text("heron")
    assert (found(box, "otter"), found(box, "heron")) == ([], ["a.md"])
    box.commit()
    file.write_text("stoat")
    assert found(box, "stoat") == ["a.md"]
    box.git("checkout", "--", "a.md")
    assert (found(box, "stoat"), found(box, "heron")) == ([], ["a.md"])
    file.rename(box.vault / "b.md")
    assert found(box, "heron") == ["b.md"]
    (box.vault / "b.md").unlink()
    assert found(box, "heron") == []


def test_notes_read_by_other_processes_are_indexed_alike(box, monkeypatch):
    for number, word in enumerate(WORDS):
        box.write(f"{word}.md", f"---\ntags: [t{number}]\n---\n# The {word}\n%%raven%% [[{WORDS[number - 1]}]]")
    box.write("lynx.png", "")
    alone = contents(box)
    drop_index(Vault(box.vault))
    monkeypatch.setattr(updating, "_LARGE_COST", 0)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    assert contents(box) == alone
    assert alone[1]["raven"] == ["otter.md", "raven.md"]


def test_rewritten_history_is_followed(box):
    box.write("a.md", "otter")
    box.commit()
    assert found(box, "otter") == ["a.md"]
    box.git("reset", "-q", "--hard", "HEAD~")
    box.git("reflog", "expire", "--expire=now", "--all")
    box.git("gc", "-q", "--prune=now")
    assert found(box, "otter") == []


def test_a_checkout_warms_the_index(box):
    box.git("checkout", "-qb", "side")
    box.settle()
    drop_index(Vault(box.vault))
    box.git("checkout", "-q", "main")
    box.settle()
    assert index_folder(Vault(box.vault)).is_dir()


@pytest.mark.parametrize("seed", range(3))
def test_the_incremental_index_equals_a_rebuilt_one(box, seed):
    rng = random.Random(seed)
    box.git("config", "core.hooksPath", os.devnull)
    for _ in range(40):
        path, other = (box.vault / rng.choice(["", "x", "x/y"]) / f"n{rng.randrange(4)}.md" for _ in range(2))
        action = rng.choice(["write", "write", "write", "delete", "move", "commit", "stage", "reset", "stash"])
        if action == "write":
            box.note(path, " ".join(rng.sample(WORDS, 2)), tags=rng.sample(WORDS, 1))
        elif action == "delete":
            path.unlink(missing_ok=True)
        elif action == "move" and path.exists() and other.parent.exists():
            path.replace(other)
        elif action == "commit":
            box.commit()
        elif action in ("stage", "reset", "stash"):
            box.git(*{"stage": ["add", "-A"], "reset": ["reset", "-q", "--hard"], "stash": ["stash", "-u"]}[action])
        if rng.random() < 0.6:
            found(box, "otter")
    incremental = contents(box)
    drop_index(Vault(box.vault))
    assert incremental == contents(box)
    assert any(incremental[1].values())


@pytest.mark.parametrize("damage", [b"", b"garbage" * 1000, None])
def test_damage_to_any_file_of_the_index_repairs_itself(box, damage):
    box.write("a.md", "otter")
    box.tyl("index")
    folder = index_folder(Vault(box.vault))
    for pattern in ("catalog.sqlite", "search/*", "**/meta.json", "**/*.store", "**/*.term"):
        for file in filter(os.path.isfile, folder.glob(pattern)):
            file.unlink() if damage is None else file.write_bytes(damage)
        assert [hit["name"] for hit in box.tyl("recall", "otter")["results"]] == ["a"], pattern
    shutil.rmtree(folder.parent)
    assert box.tyl("recall", "otter")["results"][0]["name"] == "a"


def test_a_changed_model_rebuilds_by_itself(box):
    box.write("a.md", "The automobile is parked outside")
    for model in (english_model(), "none", second_model(), english_model()):
        hits = box.tyl("recall", "car", env={"TYL_MODEL": str(model)})["results"]
        assert [hit["name"] for hit in hits[:1]] == ([] if model == "none" else ["a"])


def test_one_bad_file_affects_no_other(box):
    box.write("binary.md", bytes(range(256)) * 10)
    box.write("broken.md", "---\ndescription: use a: b\n---\nThe otter swims\n")
    box.write("huge.md", "word " * 1_000_000)
    box.write("odd.md", '---\ntitle: "\\ud800"\nproject: [1, 2]\naliases: {a: b}\n---\n')
    box.write("folder.md/inner.md", "The otter dives")
    assert found(box, "otter") == ["broken.md", "folder.md/inner.md"]
    problems = {(problem["path"], problem["line"]) for problem in box.tyl("lint")["problems"]}
    assert ("broken.md", 2) in problems
    assert box.run("tyl", "lint", "--check", check=False).returncode == 1


def test_symlinks_dot_folders_and_templates_are_not_notes(box):
    outside = box.write("outside/secret.md", "otter", box.home)
    (box.vault / "file.md").symlink_to(outside)
    (box.vault / "folder").symlink_to(outside.parent)
    box.write(".trash/old.md", "otter")
    box.write("templates/own.md", "otter")
    assert found(box, "otter") == []
    box.commit()
    drop_index(Vault(box.vault))
    assert found(box, "otter") == []


def test_a_missing_date_comes_from_git_through_renames(box):
    box.write("old.md", "An otter lives by the river\n")
    box.git("add", "-A")
    box.git("commit", "-qm", "Old", "--date=2024-03-05T12:00:00")
    box.git("mv", "old.md", "new.md")
    box.commit()
    assert box.tyl("show", "new")["created"] == "2024-03-05"


def test_dates_are_found_without_reading_old_attachments(box):
    box.write("a.md", "An otter")
    picture = box.write("old.png", "one picture")
    box.git("add", "-A")
    box.git("commit", "-qm", "Old", "--date=2024-03-05T12:00:00")
    blob = box.git("rev-parse", "HEAD:old.png").strip()
    picture.rename(box.vault / "new.png").write_text("one picture!")
    box.commit()
    box.settle()
    (box.vault / ".git/objects" / blob[:2] / blob[2:]).unlink()

    box.tyl("index", "--rebuild")

    assert box.tyl("show", "a")["created"] == "2024-03-05"


def test_many_dead_links_make_one_warning(box):
    box.write("a.md", "An otter: [[one]], [[two]] and [[three]]")
    assert box.tyl("recall", "otter")["results"][0]["warnings"] == ["3 links lead nowhere, such as [[one]]."]


def test_reads_change_no_byte_of_the_vault(box):
    box.write("a.md", "otter [[missing]]")

    def everything():
        files = (file for file in box.vault.rglob("*") if file.is_file())
        return {file: file.read_bytes() for file in files if not file.is_relative_to(box.vault / ".git/tyl")}

    before = everything()
    for command in ("recall otter", "show a", "list", "status", "lint", "doctor", "primer", "drift", "index", "wander"):
        box.run("tyl", *command.split())
    assert everything() == before
