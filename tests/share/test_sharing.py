"""`tyl share`, and the block that it writes in AGENTS.md."""

import pytest

from tyl.drift.instruction_files import BEGIN, END
from tyl.share.agents_block import with_block

RULE = "Install packages with pnpm, not npm"
PROJECT = "example.com/acme/app"


def test_a_shared_note_leaves_the_vault_and_all_that_is_personal_behind(box, app):
    box.note("knowledge/my-review.md", "It went badly.")
    box.note("knowledge/ports.md", "Ports are listed in `app.py`.", project=PROJECT, type="fact")
    body = (
        f"Run {app}/scripts/up.sh first. <private>My boss broke it.</private> %%sigh%%\n\n"
        "See [[my-review]], [[my-review|the story]], [that](my-review.md), [[ports]] and [setup](docs/setup.md)."
    )
    personal = {"quote": "ugh, run it first", "session": "abc123", "machine": "laptop", "related": ["[[my-review]]"]}
    box.note(
        "knowledge/up.md", body, type="rule", project=PROJECT, on_command=["make"], on_text=["<!-- x -->"], **personal
    )
    head = box.git("rev-parse", "HEAD", cwd=app)
    preview = box.run("tyl", "share", "up", "ports", "--dry-run", cwd=app).stdout
    assert not (app / ".tyl").exists()
    shared = box.tyl("share", "up", "ports", cwd=app)
    text = (app / ".tyl/up.md").read_text()
    assert text in preview and "on_command:\n  - make\n" in text and "Run scripts/up.sh first." in text
    assert "<!-- x -->" in text
    assert "See (a private note), the story, that, [[ports]] and [setup](docs/setup.md)." in text
    everything = "".join((app / file).read_text() for file in shared["files"])
    assert not [word for word in ("boss", "sigh", "ugh,", "abc123", "laptop", "my-review") if word in everything]
    assert box.git("rev-parse", "HEAD", cwd=app) == head
    assert (
        box.tyl("show", "ports", cwd=app)["source"] == "team" and "boss" in (box.vault / "knowledge/up.md").read_text()
    )
    box.tyl("undo", shared["commit"])
    assert (box.vault / "knowledge/ports.md").exists()


def test_what_is_personal_or_another_projects_is_refused_and_nothing_is_written(box, app):
    refused = {
        "friend": {"type": "person"},
        "monday": {"type": "session"},
        "hello": {"type": "memo"},
        "diary": {"type": "journal"},
        "theirs": {"project": "example.com/acme/other"},
    }
    box.note("knowledge/fine.md", "Fine.", project=PROJECT)
    for name, properties in refused.items():
        box.note(f"knowledge/{name}.md", "Text.", **properties)
    for name in refused:
        assert name in box.fails("share", "fine", name, cwd=app)
    assert "Only the user" in box.fails(
        "share", "fine", cwd=app, env={"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s"}
    )
    assert box.git("status", "--short", cwd=app) == ""
    box.write(".gitignore", ".*\n", app)
    assert "git ignores" in box.fails("share", "fine", cwd=app)


def test_a_rule_for_all_projects_also_stays_in_the_vault_and_counts_once(box, app):
    name = box.tyl("remember", RULE, "--type", "rule", "--global", cwd=app)["name"]
    assert box.tyl("share", name, cwd=app)["notes"][0]["kept"]
    assert len(box.tyl("rules", cwd=app)["rules"]) == len(box.tyl("rules")["rules"]) == 1


@pytest.mark.parametrize("has_block", [False, True])
def test_two_branches_that_share_notes_merge(box, app, has_block):
    def share(branch, *names):
        box.git("switch", "-q", "-C", branch, "main", cwd=app)
        for name, kind in zip(names, ("rule", "decision"), strict=True):
            box.note(f"knowledge/{name}.md", f"The text of {name}.", type=kind, project=PROJECT)
        box.tyl("share", *names, cwd=app)
        box.commit(app)

    if has_block:
        share("main", "a", "b")
    share("one", "m", "n")
    share("two", "k", "o")
    box.git("merge", "-q", "--no-edit", "one", cwd=app)
    block = (app / "AGENTS.md").read_text()
    assert [block.count(part) for part in (BEGIN, END, "/m.md", "/n.md", "/k.md", "/o.md")] == [1] * 6
    box.run("tyl", "drift", "--check", cwd=app)


def test_drift_checks_the_notes_and_the_block_without_a_vault(machine):
    app = machine.project(files={"src/old.py": "x = 1\n", "CLAUDE.md": "# App\n"})
    machine.note(app / ".tyl/x.md", "Set x only in `src/old.py`, and ask @ops first.", type="rule")
    assert "tyl share" in machine.run("tyl", "drift", "--check", cwd=app, check=False).stdout
    machine.tyl("share", cwd=app)
    assert (app / "CLAUDE.md").read_text() == "# App\n\n@AGENTS.md\n" and "`@ops`" in (app / "AGENTS.md").read_text()
    assert machine.tyl("share", cwd=app)["files"] == []
    machine.commit(app)
    machine.run("tyl", "drift", "--check", cwd=app)
    machine.git("mv", "src/old.py", "src/new.py", cwd=app)
    machine.commit(app)
    assert [(each["file"], each["kind"]) for each in machine.tyl("drift", cwd=app)["findings"]] == [
        (".tyl/x.md", "moved")
    ]
    machine.run("tyl", "drift", "--fix", "--check", cwd=app)
    assert "`src/new.py`" in (app / "AGENTS.md").read_text()
    (app / ".tyl/x.md").unlink()
    machine.fails("drift", "--check", cwd=app)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_block_changes(newline):
    def saved(text):
        return "\ufeff" + text.replace("\n", newline)

    first = with_block(saved("# App\nOurs."), ["- Rule: a"]) + f"After.{newline}"
    assert first.startswith(saved(f"# App\nOurs.\n\n{BEGIN}\n")) and first.count("\n") == first.count(newline)
    assert with_block(first, ["- Rule: b"]) == first.replace("Rule: a", "Rule: b")
    assert with_block(first, []) == saved("# App\nOurs.\n\nAfter.\n")


def test_no_form_of_link_and_no_old_name_tells_of_a_private_note(box, app):
    box.note("knowledge/Wombat (draft).md", "Private.", aliases=["Marsupial"])
    box.note("knowledge/wombat.md", "Private.")
    body = (
        "See [this](Wombat%20(draft).md), [Wombat (draft)](<Wombat (draft).md>), [[knowledge/wombat|wombat]],\n"
        f"[[Wombat (draft)|Marsupial]], [that]({box.vault}/knowledge/wombat.md), [more][1],\n"
        "[it](obsidian://open?file=wombat) and obsidian://open?file=wombat too.\n\n"
        "Keep `[[ -f x ]]`, [the web](https://example.com/a_(b)) and [[sell-to-wombat-k3x9ab|prices]]."
        "\n\n[1]: wombat.md"
    )
    about = {"title": "Mind [[Wombat two]]", "description": "From [[Wombat three]]"}
    box.note("knowledge/links.md", body, project=PROJECT, related=["[[sell-to-wombat-k3x9ab]]"], **about)
    box.note("knowledge/sell-to-wombat-k3x9ab.md", "Prices are in euros.", title="Euro prices", project=PROJECT)
    box.note("knowledge/cut.md", "Reworded.", title="Follow [[Wombat take…", project=PROJECT)
    files = box.tyl("share", "links", "sell-to-wombat-k3x9ab", "cut", cwd=app)["files"]
    everything = "".join(file + (app / file).read_text() for file in files)
    assert "wombat" not in everything.lower() and "Marsupial" not in everything
    assert "Keep `[[ -f x ]]`, [the web](https://example.com/a_(b)) and [[euro-prices-k3x9ab|prices]]." in everything


def test_a_note_that_stays_counts_once_although_the_teams_copy_has_less(box, app):
    box.note("knowledge/wombat.md", "Private.")
    name = box.tyl("remember", "Follow [[wombat]] and never round prices", "--type", "rule", "--global", cwd=app)[
        "name"
    ]
    (note,) = box.tyl("share", name, cwd=app)["notes"]
    assert note["name"] != name and len(box.tyl("rules", cwd=app)["rules"]) == 1
    (app / note["file"]).write_text(note["text"].replace("never ", ""))
    assert len(box.tyl("rules", cwd=app)["rules"]) == 2
