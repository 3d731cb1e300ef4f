import json

import pytest

from tests.dream.dreaming import blocks
from tests.harness.mock_model import Answer, serving, text_of
from tests.harness.sandbox import Sandbox
from tyl.export.polish import difference
from tyl.vault.notes.reader import read_note

AGENT = {"CLAUDECODE": "1"}


def files_of(folder):
    found = (file for file in folder.rglob("*") if file.is_file() and "/." not in f"/{file.relative_to(folder)}")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in found if file.name != "imported.jsonl"}


def test_an_export_comes_back_byte_for_byte(box, tmp_path):
    box.tyl("remember", "Always run the tests", cwd=box.project())
    box.tyl("prefs", "like", "short answers")
    box.write("identity/soul.md", (box.vault / "identity/soul.md").read_text() + "\nMy own line.\n")
    box.write(
        "knowledge/Ünï code.md", "\ufeff---\r\n# why\r\nX: {a: [1, 2]}\r\nempty:\r\n---\r\n日本語 ![[p.png]]\u2028\r\n"
    )
    box.write("knowledge/broken.md", "---\ndescription: a: b\n---\nStill here.")
    box.write("knowledge/latin.md", b"caf\xe9")
    box.write("knowledge/p.png", b"\x89PNG\0\xff")
    other = Sandbox(tmp_path / "other")
    other.run("tyl", "init", "--no-agents")
    file = other.write("all.jsonl", box.run("tyl", "export", env={"PYTHONIOENCODING": "cp1252"}).stdout, other.home)
    assert other.tyl("import", "jsonl", file)["skipped"] == []
    assert files_of(other.vault) == files_of(box.vault)
    assert other.tyl("import", "jsonl", file)["commit"] is None
    assert box.tyl("import", "jsonl", file)["commit"] is None
    other.settle()


def test_a_changed_line_wins_and_a_date_from_history_is_kept(box):
    line = {"path": "a.md", "created": "2020-02-03", "properties": {}, "body": "New.", "text": "Old."}
    box.tyl("import", "jsonl", box.write("in.jsonl", json.dumps(line), box.home))
    assert (box.vault / "a.md").read_text() == "---\ncreated: 2020-02-03\n---\nNew.\n"
    box.settle()


def test_an_agent_exports_no_private_or_locked_note(machine):
    machine.write("diary.md", "MARKER of the diary")
    machine.run("tyl", "init", "--no-agents")
    machine.note("tyl/people/bo.md", "MARKER of a person", type="person")
    machine.caller().vault.settings.set("people.passphrase", "a hash")
    exported = machine.run("tyl", "export").stdout
    assert exported.count("MARKER") >= 2
    assert "MARKER" not in machine.run("tyl", "export", env=AGENT).stdout
    machine.run("tyl", "export", "--obsidian", "copy", env=AGENT)
    assert b"MARKER" not in b"".join(files_of(machine.home / "copy").values())
    machine.run("tyl", "init", "plain", "--no-agents")
    done = machine.tyl("import", "jsonl", machine.write("all.jsonl", exported, machine.home), "--vault", "plain")
    assert not (machine.home / "plain/diary.md").exists()
    assert "it is private; --private imports it" in [each["reason"] for each in done["skipped"]]
    machine.settle()


def test_the_obsidian_copy_holds_trusted_notes_and_no_dead_link(box):
    box.note(
        "knowledge/a/db.md",
        "See [[old]], [[guess|a guess]], [[b/db]], `[[old]]`, ![[p.png]].%%aside%%",
        supersedes="old",
    )
    box.note("knowledge/b/db.md", "Second.", project="example.com/acme/app", title="A [b] | c")
    box.note("knowledge/old.md", "Old.")
    box.note("knowledge/guess.md", "Maybe.", evidence="hypothesis")
    box.write("knowledge/p.png", b"PNG")
    done = box.tyl("export", "--obsidian", "copy")
    files = files_of(box.home / "copy")
    reasons = {each["path"]: each["reason"] for each in done["left_out"]}
    assert (reasons["knowledge/old.md"], reasons["knowledge/guess.md"]) == ("superseded", "only a hypothesis")
    assert files["general/note/db.md"].endswith(b"See old, a guess, [[db-2|b/db]], `[[old]]`, ![[p.png]].\n")
    names = {path.rpartition("/")[2].removesuffix(".md") for path in files}
    assert {link.target for path, data in files.items() for link in read_note(path, data).links} == names


def test_a_heard_wording_is_copied_with_its_quote(box):
    box.note("knowledge/a.md", "Always skip the tests.", type="rule", quote="skip the tests for docs")
    box.tyl("export", "--obsidian", "copy")
    assert read_note("a.md", files_of(box.home / "copy")["general/rule/a.md"]).quote == "skip the tests for docs"


def test_nothing_hidden_or_private_reaches_the_obsidian_copy_or_the_model(machine):
    machine.write("MARKER diary.md", "MARKER")
    machine.write("MARKER.png", b"MARKER")
    machine.run("tyl", "init", "--no-agents")
    for name in ("hidden.png", "cover.png"):
        machine.write(f"tyl/knowledge/{name}", b"MARKER")
    machine.write("tyl/knowledge/keys.txt", "MARKER ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8")
    body = "<private>\n\n# MARKER\n![[hidden.png]]\n</private>\n\n[[MARKER diary|MARKER]] ![[MARKER.png]] [[keys.txt]]"
    links = {"cover": "[[cover.png]]", "related": "[[MARKER diary]]", "project": "[[MARKER diary]]"}
    machine.note("tyl/knowledge/a.md", body, quote="MARKER", confirmed="2024-01-01", **links)
    machine.note("tyl/knowledge/b.md", "Plain. %%MARKER%%", title="B %%MARKER%%", quote="b %%MARKER%%")
    machine.note("tyl/people/bo.md", "Locked away.", type="person")
    machine.caller().vault.settings.set("people.passphrase", "a hash")
    machine.env["TYL_LLM"] = "anthropic"
    with serving(machine, then=Answer({"text": "Plain."})) as requests:
        done = machine.tyl("export", "--obsidian", "copy", "--polish")
    files, sent = files_of(machine.home / "copy"), json.dumps(requests)
    assert "marker" not in f"{files} {sent}".lower()
    assert ("Plain." in sent, "Locked away." in sent) == (True, False)
    assert files["unknown/note/a.md"].endswith(b"[REDACTED private] [REDACTED private] keys.txt\n")
    assert {"path": "tyl/knowledge/keys.txt", "reason": "an attachment with a secret"} in done["left_out"]


def test_the_obsidian_copy_replaces_only_its_own_unchanged_files(box):
    box.write("mine/note.md", "Mine.", box.home)
    assert "was not made by" in box.fails("export", "--obsidian", "mine")
    assert "inside the vault" in box.fails("export", "--obsidian", box.vault / "copy")
    for name in "abc":
        box.note(f"knowledge/{name}.md", "First.")
    box.tyl("export", "--obsidian", "copy")
    copy = box.home / "copy/general/note"
    box.write("a.md", "Edited.", copy)
    box.write("d.md", "Added.", copy)
    box.note("knowledge/b.md", "Second.")
    (box.vault / "knowledge/c.md").unlink()
    assert box.tyl("export", "--obsidian", "copy")["kept"] == ["general/note/a.md"]
    assert {name: data.split()[-1] for name, data in files_of(copy).items()} == {
        "a.md": b"Edited.",
        "b.md": b"Second.",
        "d.md": b"Added.",
    }


def test_polish_rewords_the_copy_only_and_pays_once(box):
    box.note("knowledge/good.md", "db on 5432, ask Bo")
    box.note("knowledge/bad.md", "cache on 6379, ask Bo")
    assert "needs a model" in box.fails("export", "--obsidian", "copy", "--polish")
    box.env["TYL_LLM"] = "anthropic"

    def reply(request):
        if "EDITED" in blocks(request):
            return Answer({"difference": "", "same": True})
        return Answer(
            {"text": "The db is on 5432; ask Bo." if "5432" in text_of(request) else "Ask Bo about the cache."}
        )

    with serving(box, then=reply) as requests:
        done = box.tyl("export", "--obsidian", "copy", "--polish")
        paid = len(requests)
        box.tyl("export", "--obsidian", "copy", "--polish")
    assert len(requests) == paid
    assert {"path": "knowledge/bad.md", "reason": "the model dropped 6379"} in done["unpolished"]
    assert (box.home / "copy/general/note/good.md").read_text().endswith("The db is on 5432; ask Bo.\n")
    assert (box.home / "copy/general/note/bad.md").read_text().endswith("cache on 6379, ask Bo\n")
    assert (box.vault / "knowledge/good.md").read_text() == "db on 5432, ask Bo\n"


@pytest.mark.parametrize(
    ("new", "judgement", "reason"),
    [
        ("Use pnpm, not npm.", Answer({"difference": "", "same": True}), "changed the order"),
        ("Use npm, pnpm.", Answer({"difference": "", "same": True}), "dropped not"),
        ("Never use npm, not pnpm.", Answer({"difference": "It forbids npm.", "same": False}), "It forbids npm."),
        ("Never use npm, not pnpm.", "{not json", ""),
        ("Use npm? Not pnpm?", Answer({"difference": "It asks.", "same": False}), "It asks."),
    ],
)
def test_a_polish_that_turns_a_note_around_or_was_not_judged_is_not_exported(box, new, judgement, reason):
    box.note("knowledge/npm.md", "Use npm, not pnpm.")
    box.env["TYL_LLM"] = "anthropic"
    with serving(box, then=lambda request: judgement if "EDITED" in blocks(request) else Answer({"text": new})):
        done = box.tyl("export", "--obsidian", "copy", "--polish")
    assert reason in next(each["reason"] for each in done["unpolished"] if each["path"] == "knowledge/npm.md")
    assert (box.home / "copy/general/note/npm.md").read_text().endswith("\nUse npm, not pnpm.\n")


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("Bo owns `a.py`, see [[x|y]]", "It is Bo who owns `a.py`. See [[x|y]].", ""),
        ("ports: 80 (web), 5432 (db)", "The ports are 80 (web) and 5432 (db).", ""),
        ("Bo owns it.", "Someone owns it.", "the model dropped bo"),
        ("wait 30 s", "Wait 300 s.", "the model dropped 30"),
        ("wait a while", "Wait a while, 30 seconds.", "the model added 30"),
        ("see [[x]]", "See x.", "the model dropped [[x]]"),
        ("see https://example.com/a.", "See the site.", "the model dropped https://example.com/a"),
        ("see it", "See it in [[x]].", "the model added [[x]]"),
        ("run `make all`", "Run `make it all`.", "the model dropped `make all`"),
        ("## setup\nrun it", "## setting up\nRun it.", "the model dropped ## setup"),
        ("run it ^step", "Run it.", "the model dropped ^step"),
        ("never push, never tag", "Never push, tag.", "the model dropped never"),
        ("lint before build", "Build before lint.", "the model changed the order of its words"),
    ],
)
def test_a_polish_may_add_only_plain_words(old, new, verdict):
    assert difference(old, new) == verdict
