import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.harness.real_clients import run_turn

TIDES = "example.com/acme/tide_table"


def test_claude_code_memory_keeps_project_dates_links_and_author(box, memory, notes):
    done = box.tyl("import", "claude-code")
    found = notes()
    rule = found["Store tide heights in metres: feet are for display only"]
    feed = found["Gauge feed (north pier): one CSV per day, times in UTC"]
    assert done["imported"] == 6
    assert [each["path"].rpartition("/")[2] for each in done["skipped"]] == ["project_deploy.md"]
    assert {(note.project, note.source) for note in found.values()} == {(TIDES, "agent")}
    assert (rule.type, rule.created, feed.type) == ("rule", "2026-08-03", "reference")
    assert f"[[{feed.name}|gauge-feed]]" in rule.body
    assert "Fix is in PR #41 and waits for review by Bo" in found
    assert found["The harbour office is closed on Mondays, so no new readings arrive then"].properties["loaded_by"]
    assert "loaded_by" not in found["Debugging"].properties


def test_eidetic_tells_the_users_card_from_what_the_agent_added_to_it(box, samples, notes):
    box.tyl("import", "eidetic", samples / "eidetic")
    found = notes()
    title = "Predictions are cached in SQLite, one row per station and day"
    card, history = found[title], found[f"History of: {title}"]
    assert (card.source, card.type, card.evidence, card.created) == ("user", "decision", "validated", "2026-06-10")
    assert card.body == "The JSON cache broke when two jobs wrote at once."
    assert card.targets("supersedes") == [found["Predictions are cached in one JSON file"].name]
    assert (history.source, history.targets("related")) == ("agent", [card.name])
    assert found["Name stations by their id in logs"].source == "agent"
    assert found["Prediction may be fast enough without a cache"].status == "archived"
    assert found["Rule: never round a height before adding the datum offset"].type == "rule"
    assert box.tyl("import", "claude-code", samples / "eidetic")["imported"] == 0


def test_instructions_become_one_note_a_statement(box, samples, notes):
    places = {"claude-rules": ".claude/rules", "cursor-rules": ".cursor/rules", "instructions": "."}
    files = {
        f"{places[file.parent.name]}/{file.name.removesuffix('.sample')}": file.read_text()
        for file in samples.glob("instructions/**/*.*")
    }
    project = box.project(
        files={**files, "web/AGENTS.md": "Never:\n- inline styles\n- use tables", "CLAUDE.local.md": "x"}
    )
    done = box.tyl("import", "instructions", cwd=project)
    assert done["skipped"] == [{"path": "~/app/CLAUDE.local.md", "reason": "it is private; --private imports it"}]
    assert {title: note.paths for title, note in notes().items()} == {
        "Checks: cargo test --all": (),
        "Conventions: Heights are stored in metres": (),
        "Charts: Charts show seven days unless a range is given": (),
        "Charts: Doc comments use `@since`, which is not an import": (),
        "Parser: Each new gauge format needs one sample day under `tests/data/`": (
            "src/parse.rs",
            "tests/**/*.{rs,csv}",
        ),
        "All times are UTC": (),
        "Parsers return errors and do not panic": ("*.rs", "src/**/*.toml"),
        "The chart must be readable without colour": ("web/**/*.{ts,tsx}", "web/*.css"),
        "Never: inline styles": ("web/**",),
        "Never: use tables": ("web/**",),
    }


def test_each_statement_is_told_once_and_with_what_introduces_it(box):
    long = "Panels are defined in one place, which every window and every dock of the application reads when it starts."
    text = f"## Never\n- push to main\n\n## Panels\n{long} The kinds are these:\n- editor\n- terminal\n"
    project = box.project(files={"CLAUDE.md": text})
    box.tyl("import", "instructions", cwd=project)
    (project / "CLAUDE.md").unlink()
    assert {
        "- Never: push to main",
        f"- {long} The kinds are these:",
        "Panels: The kinds are these:",
        "- editor",
        "- terminal",
    } <= {line.partition(" [")[0] for line in box.run("tyl", "primer", cwd=project).stdout.splitlines()}


def test_a_repository_cannot_pull_in_files_from_outside_it(box, notes):
    box.write("diary.md", "Dear diary.", box.home)
    project = box.project(files={"CLAUDE.md": "@~/diary.md\n\nUse tabs."})
    assert [each["path"] for each in box.tyl("import", "instructions", cwd=project)["skipped"]] == ["~/diary.md"]
    assert list(notes()) == ["Use tabs"]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeffMemories\n\n" + text.replace("\n", "\r\n") + "\r\n,,,"])
def test_neo4j_csv_keeps_quotes_and_backslashes(box, samples, tides, notes, saved):
    text = (samples / "neo4j/export.csv").read_text().replace("/home/ana/code", str(box.home))
    box.tyl("import", "neo4j", box.write("export.csv", saved(text), box.home))
    assert {title: (note.project, note.body) for title, note in notes().items()} == {
        "Heights are in metres": ("", "Heights are in metres."),
        "Role": ("", 'Ana is an oceanographer, and calls the app "the table".'),
        "Tide table: data folder": (TIDES, "On the office PC the readings are in D:\\tides\\new."),
    }
    assert notes()["Role"].created == "2026-05-04"


def test_claude_mem_is_read_with_its_log_and_left_as_it_is(box, samples, tides, notes):
    file = box.write(".claude-mem/claude-mem.db", b"", box.home)
    with closing(sqlite3.connect(file)) as db:
        db.executescript("PRAGMA journal_mode = WAL;" + (samples / "claude-mem/sample.sql").read_text())
        before = {each: each.stat().st_mtime_ns for each in file.parent.iterdir()}
        done = box.tyl("import", "claude-mem", cwd=tides)
        assert {each: each.stat().st_mtime_ns for each in file.parent.iterdir()} == before
    fix = notes()["Leap seconds no longer crash the parser"]
    assert (done["imported"], len(done["skipped"])) == (5, 1)
    assert (fix.type, fix.project, fix.created, fix.source) == ("lesson", TIDES, "2026-07-02", "agent")
    assert "- Only src/parse.rs reads times" in fix.body
    assert notes()["Speed up the chart"].type == "session"
    assert box.tyl("import", "claude-mem", "--private", cwd=tides)["imported"] == 1


def test_basic_memory_links_resolve_by_title_and_by_permalink(box, samples, notes):
    shutil.copytree(samples / "basic-memory", box.home / "basic-memory")
    assert box.tyl("import", "basic-memory")["imported"] == 3
    feed = notes()["Gauge Feed"]
    cache = next(note for title, note in notes().items() if title.startswith("Tide cache: why"))
    assert [link.target for link in cache.links] == [feed.name, feed.name, "JSON Cache"]
    assert (feed.source, feed.text("original_source"), feed.created) == ("agent", "harbour office", "2026-03-02")


def test_mcp_memory_joins_repeated_entities_and_links_relations(box, samples, notes):
    assert box.tyl("import", "mcp-memory", samples / "mcp-memory/memory.jsonl")["imported"] == 4
    found = notes()
    assert (found["Ana"].type, found["Ana"].project) == ("person", "")
    assert [link.target for link in found["Bo"].links] == [found["tide_table"].name]
    assert [link.target for link in found["tide_table"].links] == [found["Gauge: Tromsø/north pier"].name]
    assert "- Charts show seven days" in found["tide_table"].body


def test_markdown_keeps_properties_and_follows_links_outside_code(box, notes):
    source = box.home / "notes"
    box.write(
        "a/Plan.md", "---\nmood: [calm]\n---\n[[Index]], [top](../Index.md), `[[Index]]`, [[Index#Part|it]]", source
    )
    box.write("a/Index.md", "# Inner\n", source)
    box.write("Index.md", "---\nsource: agent\n---\n# Outer\n", source)
    box.write("photo.png", b"\x89PNG", source)
    box.write("old.md", "caf\xe9".encode("cp1252"), source)
    assert [each["path"] for each in box.tyl("import", "markdown", source)["skipped"]] == [
        "~/notes/old.md",
        "~/notes/photo.png",
    ]
    plan, inner, outer = (notes()[title] for title in ("Plan", "Inner", "Outer"))
    assert plan.body == f"[[{outer.name}|Index]], [[{outer.name}|top]], `[[Index]]`, [[{outer.name}#Part|it]]"
    assert (plan.properties["mood"], plan.source, outer.source, inner.project) == (["calm"], "user", "agent", "unknown")


def test_an_obsidian_note_is_still_known_by_its_file_name(box, notes):
    source = box.home / "notes"
    box.write(".obsidian/templates.json", '{"folder": "Forms"}', source)
    box.write("Forms/Trip.md", "# {{title}}", source)
    for name, text in {"Kyoto": "## Trips\nNone.", "Oslo": "## Trips\nNone.", "Home": "# Start here"}.items():
        box.write(f"{name}.md", text, source)
    assert box.tyl("import", "markdown", source)["skipped"] == [
        {"path": "~/notes/Forms/Trip.md", "reason": "it is a template"}
    ]
    assert {title: note.aliases for title, note in notes().items()} == {
        "Kyoto": (),
        "Oslo": (),
        "Start here": ("Home",),
    }


def test_a_source_that_only_looks_right_is_refused(box):
    with closing(sqlite3.connect(box.home / "weather.db")) as db:
        db.executescript("CREATE TABLE observations (id, wind); INSERT INTO observations VALUES (1, 7);")
    assert "not a whole claude-mem database" in box.fails("import", "claude-mem", "weather.db")
    assert "holds the vault" in box.fails("import", "markdown", box.home)


def test_a_line_needs_only_a_body(box, notes):
    file = box.write("in.jsonl", '{"body": "Deploys happen on Fridays."}\n', box.home)
    assert box.tyl("import", "jsonl", file)["imported"] == 1
    assert notes()["Deploys happen on Fridays"].body == "Deploys happen on Fridays."


@pytest.mark.parametrize(
    ("source", "content", "message"),
    [
        ("mcp-memory", "mcp-memory/damaged.jsonl", ":1 is not one whole JSON object"),
        ("mcp-memory", "transcripts/codex.jsonl", "neither an entity nor a relation"),
        ("jsonl", b'{"body": "Whole."}\n{"body": "Cut sh', ":2 is not one whole JSON object"),
        ("jsonl", b'{"body": "x", "created": "01/02/2026"}', "day or the month first"),
        ("jsonl", "mcp-memory/memory.jsonl", "has no `body`"),
        ("jsonl", b'{"path": "../x.md", "properties": {}, "body": "x"}', "not a plain path"),
        ("jsonl", b'{"path": ".git/hooks/x", "base64": ""}', "not a plain path"),
        ("jsonl", '{"body": "x"}'.encode("utf-16"), "not UTF-8"),
        ("neo4j", b'path,content\na.md,Whole.\nb.md,"Cut sh', "is not whole CSV"),
        ("neo4j", b"path,content,updated_at\na.md,Text,01/02/2026", "day or the month first"),
        ("neo4j", "mcp-memory/memory.jsonl", "has no header"),
        ("claude-mem", "neo4j/export.csv", "not a whole claude-mem database"),
        ("claude-code", "basic-memory", "has nothing to import"),
        ("instructions", "neo4j/export.csv", "has nothing to import"),
        ("markdown", "neo4j", "it is not markdown"),
        ("basic-memory", "missing", "does not exist"),
        ("transcripts", "neo4j", "has no transcript"),
    ],
)
def test_a_wrong_or_damaged_source_is_explained_and_leaves_nothing(box, samples, source, content, message):
    head = box.git("rev-parse", "HEAD")
    path = samples / content if isinstance(content, str) else box.write("source", content, box.home)
    assert message in box.fails("import", source, path)
    assert (box.git("rev-parse", "HEAD"), box.git("status", "--porcelain")) == (head, "")


@pytest.mark.parametrize("settings", ["settings.json", "settings.local.json"])
def test_memory_that_a_projects_settings_have_moved_is_that_projects(box, settings):
    project = box.project("api", {f".claude/{settings}": '{"autoMemoryDirectory": "~/elsewhere"}'})
    box.write("elsewhere/MEMORY.md", "- [Queue](queue.md)\n", box.home)
    box.write("elsewhere/queue.md", "The queue drains at noon.\n", box.home)
    box.tyl("import", "claude-code", cwd=project)
    assert [hit["project"] for hit in box.tyl("recall", "queue drains")["results"]] == ["example.com/acme/api"]


def test_a_memory_that_is_only_listed_in_the_index_is_served_to_claude_code(box, tides, memory):
    box.tyl("import", "claude-code")
    box.settle()
    assert "Store tide heights in metres" in box.hook("SessionStart", tides, source="startup")


@pytest.mark.parametrize("filler", ["tide " * 50, "潮🌊 " * 60, "tide " * 16], ids=["long", "not ASCII", "many"])
def test_what_counts_as_loaded_of_the_index_is_what_claude_code_sends(box, tides, memory, notes, filler):
    marks = [f"Gauge {number} reads" for number in range(205)]
    # Its warning quotes the start of the first line that it cut.
    box.write("MEMORY.md", "".join(f"- {mark.lower()} {filler}{mark}.\n" for mark in marks), memory)
    box.tyl("import", "claude-code")
    loaded = [note.body for note in notes().values() if note.properties.get("loaded_by")]
    turn = run_turn("claude", box.home, tides, "Hello.")
    sent = list(filter(turn.model_saw, marks))
    assert 0 < len(sent) < len(marks)
    assert [mark for mark in marks if any(mark in body for body in loaded)] == sent


def test_basic_memorys_status_and_bare_project_are_put_in_tyls_terms(box, tides, notes):
    for title, header in {"Old": "status: Deprecated", "Ours": "project: tide_table", "Lost": "project: api"}.items():
        box.write(f"basic-memory/{title}.md", f"---\n{header}\n---\nAbout {title}.\n", box.home)
    box.tyl("import", "basic-memory", cwd=tides)
    old, ours, lost = (notes()[title] for title in ("Old", "Ours", "Lost"))
    assert (old.status, ours.project) == ("superseded", TIDES)
    assert (lost.project, lost.text("original_project")) == ("unknown", "api")


def test_claude_mems_folder_may_be_named_under_env(box, samples):
    box.write(".claude-mem/settings.json", json.dumps({"env": {"CLAUDE_MEM_DATA_DIR": "~/data"}}), box.home)
    with closing(sqlite3.connect(box.write("data/claude-mem.db", b"", box.home))) as db:
        db.executescript((samples / "claude-mem/sample.sql").read_text())
    assert box.tyl("import", "claude-mem")["imported"] == 5


def test_an_entity_is_shown_as_it_was_written(box, notes):
    names = ["C# / .NET", "F# / .NET", "a|b"]
    lines = [{"name": name, "entityType": "tool", "observations": ["Is used"]} for name in names]
    lines += [{"from": "Billing", "to": name, "relationType": "uses"} for name in names]
    box.tyl("import", "mcp-memory", box.write("memory.jsonl", "\n".join(map(json.dumps, lines)), box.home))
    assert notes()["Billing"].body == "\n".join(f"- uses [[{notes()[name].name}|{name}]]" for name in names)
