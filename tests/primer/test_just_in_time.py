import tomllib
from pathlib import Path

import pytest

from tyl.guards.globs import matches
from tyl.primer.by_file import for_files
from tyl.primer.just_in_time import for_failure, for_prompt
from tyl.remember.draft import Draft
from tyl.remember.saving import save_draft
from tyl.vault.shown import Occasion, in_context, read_shown, record_shown

APP = "example.com/acme/app"
QUESTION = "why does the staging database need sslmode?"
LESSON = "The staging database needs sslmode=require"


def names(injection):
    return [Path(path).stem for path in injection.notes] if injection else []


def test_a_prompt_gets_three_notes_at_most_and_never_a_record_of_the_past(box, agent):
    for number, type in enumerate(("session", "journal", "dream", "lesson", "fact", "decision", "reference")):
        box.note(f"knowledge/{type}.md", f"# {LESSON} on port {number}", type=type)
    first = for_prompt(agent(), QUESTION, ())
    second = for_prompt(agent(), QUESTION, first.notes)
    assert len(first.notes) == 3 and sorted(names(first) + names(second)) == ["decision", "fact", "lesson", "reference"]
    assert "Follow them" not in first.text
    assert for_prompt(agent(), "ok, continue", ()).text == ""


def test_an_agents_rule_is_not_worded_as_a_rule(box, agent):
    box.note("knowledge/guess.md", f"# {LESSON}", type="rule", source="agent")
    served = for_prompt(agent(), QUESTION, ()).text
    assert "from the agent" in served and "Follow them" not in served


def test_what_the_agent_just_saved_comes_back_only_after_compaction(agent):
    caller = agent()
    saved = save_draft(caller, Draft(LESSON, "lesson"))
    assert for_prompt(caller, QUESTION, in_context(caller.vault, "s1")).notes == ()
    assert read_shown(caller.vault, "s1") == []
    record_shown(caller.vault, "s1", Occasion.COMPACTION)
    assert for_prompt(caller, QUESTION, in_context(caller.vault, "s1")).notes == (saved.path,)


def test_a_file_brings_the_notes_anchored_to_it_or_matching_it_in_this_project(box, app, agent):
    box.note("knowledge/anchored.md", "Keys are rate-limited", project=APP, anchors=["src/auth.py#validate_key"])
    box.note("knowledge/glob.md", "Type every function", type="rule", paths=["*.py"])
    box.note("knowledge/theirs.md", "Not ours", project="example.com/acme/other", paths=["*.py"])
    box.commit()
    found = for_files(agent(), [app / "src/auth.py"], ())
    assert sorted(names(found)) == ["anchored", "glob"] and "Follow them:\n- glob: Type every" in found.text
    assert names(for_files(agent(), [app / "src/auth.py"], found.notes)) == []
    assert names(for_files(agent(), [app / "CLAUDE.md", box.home / "outside.py"], ())) == []


def test_a_new_commit_is_seen_without_a_reflog(box, app, agent):
    box.git("config", "core.logAllRefUpdates", "false")
    (box.vault / ".git/logs/HEAD").unlink()
    box.git("config", "core.hooksPath", box.home)  # or a hook would index
    box.tyl("index")
    assert names(for_files(agent(), [app / "src/auth.py"], ())) == []
    box.note("knowledge/glob.md", "Type every function", paths=["*.py"])
    box.commit()
    assert names(for_files(agent(), [app / "src/auth.py"], ())) == ["glob"]


@pytest.mark.parametrize(
    ("pattern", "fits", "misses"),
    [
        ("*.py", "a/b/c.py", "a/c.pyc"),
        ("src/*.ts", "src/a.ts", "lib/src/a.ts"),
        ("src/**/*.{ts,tsx}", "src/a.tsx", "src/a/b.js"),
        ("migrations/", "db/migrations/1.sql", "db/migrations.sql"),
        ("./docs", "docs/a.md", "a/docs/a.md"),
    ],
)
def test_globs_are_read_as_in_gitignore(pattern, fits, misses):
    assert matches(pattern, fits) and not matches(pattern, misses)


def test_a_failure_brings_the_note_on_that_error_and_nothing_else(box, agent):
    cases = tomllib.loads(Path(__file__).with_name("errors.toml").read_text(encoding="utf-8"))
    for name, note in cases["notes"].items():
        box.note(f"knowledge/{name}.md", note, type="lesson", title=note.partition(". ")[0][:100])
    found = {case["output"]: names(for_failure(agent(), case["output"], ())) for case in cases["failures"]}
    assert found == {case["output"]: case["notes"] for case in cases["failures"]}
