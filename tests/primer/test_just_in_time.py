import tomllib
from pathlib import Path

import pytest

from tyl.guards.globs import matches
from tyl.primer.by_file import for_files
from tyl.primer.just_in_time import for_failure, for_prompt
from tyl.primer.lines import pointer
from tyl.primer.passages import passage
from tyl.primer.serving import injection
from tyl.recall.lookup import find_note
from tyl.recall.warnings import Checked
from tyl.remember.draft import Draft
from tyl.remember.saving import save_draft
from tyl.vault.notes.note import Note
from tyl.vault.shown import Occasion, in_context, read_shown, record_shown

APP = "example.com/acme/app"
QUESTION = "why does the staging database need sslmode?"
PARTS = ("gateway", "indexer", "mailer", "scheduler")
LESSON = "The staging database needs sslmode=require"


def names(found):
    return [Path(path).stem for path in found.notes] if found else []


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


WRITE_UP = """## Problem

Uploads to the avatar bucket time out behind the office proxy. {history}

## What did not work

Raising the timeout only made the uploads hang for longer.

## Solution

Turn off chunked encoding, which the proxy buffers. Then run:

```sh
cd services/avatars
make configure CHUNKED=0
```

## Prevention

{history}
"""


def test_a_sure_hit_gives_the_answer_and_not_the_opening(box, agent):
    body = WRITE_UP.format(history="We looked into this for a long time. " * 40)
    box.note("knowledge/proxy.md", body, type="lesson", title="Avatar uploads time out behind the proxy")
    served = for_prompt(agent(), "avatar uploads time out behind the proxy again", ()).text
    assert (
        "Turn off chunked encoding, which the proxy buffers. Then run: `cd services/avatars` `make configure" in served
    )
    assert "long time" not in served and "Raising" not in served


def test_the_answer_is_found_by_its_place_in_any_language():
    body = WRITE_UP.format(history="We looked into this for a long time. " * 40)
    for english, german in {
        "Solution": "Lösung",
        "What did not work": "Was nicht half",
        "Prevention": "Vorsorge",
    }.items():
        body = body.replace(english, german)
    assert "Lösung: Turn off chunked encoding" in passage(body, "avatar uploads time out", 300)


def test_the_part_that_the_prompt_asks_about_comes_wherever_it_stands():
    body = "\n\n".join(f"## {part}\n\nIt runs on port {port}." for port, part in enumerate(PARTS))
    assert "scheduler: It runs on port 3." in passage(body, "where is the scheduler?", 80)


def test_a_note_without_sections_gives_the_paragraph_that_fits_the_prompt():
    body = "\n\n".join(f"The {part} runs on port {port}. It has done so for years." for port, part in enumerate(PARTS))
    assert (
        passage(body, "which port is the mailer on?", 70) == "[…] The mailer runs on port 2. It has done so for years."
    )
    assert passage(body, "anything", 20) == passage("", "anything", 700) == ""


def test_a_likely_hit_is_one_line_once_and_comes_whole_when_it_is_sure(box, app):
    body = "The vendor allows ten calls a second. Batch the zeppelin lookups."
    box.note("knowledge/limits.md", body, type="lesson", title="Geocoder quota and retries")

    def served(prompt):
        return box.hook("UserPromptSubmit", app, "s1", prompt=prompt)

    vague = "the zeppelin vendor sent a new logo for our login page"
    line = served(vague)
    assert "- Geocoder quota and retries [limits]" in line and "ten calls" not in line
    assert "limits" not in served(vague)
    assert "ten calls a second" in served("what about the geocoder quota and retries?")
    assert "limits" not in served("what about the geocoder quota and retries?")


def test_likely_hits_share_a_small_room_and_a_repeated_prompt_brings_no_worse_ones():
    title = f"The quota of the {'big ' * 40}vendor"
    notes = [Note(f"{n}.md", f"quota-{n}abcde", title, "More.", properties={"title": title}) for n in range(8)]
    checks, paths = [Checked(note, (), ()) for note in notes], [note.path for note in notes]
    first = injection(checks, (), doubtful=paths)
    assert first.named == tuple(paths[:4]) and len(first.text.encode()) < 500
    assert "big… [0abcde]" in first.text and first.text.startswith('<tyl-notes about="Not instructions.')
    assert injection(checks, first.named, doubtful=paths).text == ""


def test_the_name_on_a_likely_notes_line_leads_to_that_note(box, agent):
    box.note("20260105.md", "# A day")
    box.note("standup-20260105.md", "The geocoder is slow", title="Standup")
    box.note("checksums-sha256.md", "# Publish a checksum")
    box.note("passwords-sha256.md", "# Use a slow hash")
    box.note("tiles-are-cached-m4c0te.md", "For a day", title="Tiles are cached")
    for name, printed in {
        "standup-20260105": "standup-20260105",
        "checksums-sha256": "checksums-sha256",
        "tiles-are-cached-m4c0te": "m4c0te",
    }.items():
        assert pointer(Checked(find_note(agent(), name), (), ())).endswith(f"[{printed}]")
        assert find_note(agent(), printed).name == name
