"""A project's instruction files reach each client once, and their stale lines come with a warning."""

import json
import sys

import pytest

from tests.test_layers import HEAVY
from tyl.drift.kept_findings import check_again, is_due
from tyl.primer.in_place import on_the_way, with_instructions
from tyl.primer.session_start import PART_BYTES, PARTS, build_primer
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author

GUIDE = """\
# Guide

## Never

- Push to main.
- Skip the tests.

## Build

Run this:

```sh
make clean

# and then
make all
```

## Do not use sudo
"""
AUTH = "def {}(key):\n    return key in KEYS and len(key) == 32\n"
STALE = {"CLAUDE.md": "# Rules\n\n- Check keys with `validate_key()`.\n- Deploy on Fridays.\n"}


def parts(box, project, client, start=""):
    caller = box.caller(project, Author(Source.AGENT, client))
    return with_instructions(caller, build_primer(caller), project / start).parts


def told(*args):
    return "\n".join(parts(*args))


def renamed(box, files=STALE):
    project = box.project(files={**files, "auth.py": AUTH.format("validate_key")})
    box.write("auth.py", AUTH.format("check_token"), project)
    box.commit(project)
    return project


@pytest.mark.parametrize("saved", [GUIDE, "\ufeff" + GUIDE.replace("\n", "\r\n")])
def test_a_client_that_lacks_a_file_gets_it_as_it_is_written(box, saved):
    project = box.project(files={"CLAUDE.md": saved})
    assert f"CLAUDE.md:\n\n{GUIDE}</tyl-notes>" in told(box, project, "codex")
    assert "Push to main" not in told(box, project, "claude-code")
    box.write("CLAUDE.md", GUIDE.replace("main", "trunk"), project)
    assert "Push to trunk" in told(box, project, "codex")


NAMES = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/rules/a.md", ".cursorrules", ".github/copilot-instructions.md"]


@pytest.mark.parametrize(
    ("client", "loaded"),
    [
        ("claude-code", ["CLAUDE.md", ".claude/rules/a.md"]),
        ("codex", ["AGENTS.md"]),
        ("opencode", ["AGENTS.md"]),
        ("gemini", ["GEMINI.md"]),
        ("cursor", ["AGENTS.md", "CLAUDE.md", ".cursorrules"]),
        ("copilot", [name for name in NAMES if name != ".cursorrules"]),
    ],
)
def test_each_client_gets_only_the_files_that_it_does_not_load(box, client, loaded):
    files = {name: f"- From ({name}).\n- In all.\n" for name in NAMES}
    text = told(box, box.project(files={**files, "CLAUDE.local.md": "Only mine."}), client)
    assert [name for name in NAMES if f"From ({name})" not in text] == loaded
    assert "In all" not in text and "Only mine" not in text


def test_no_text_comes_twice_through_a_copy_a_link_or_an_import(box):
    files = {"AGENTS.md": GUIDE, "CLAUDE.md": "@AGENTS.md\n@docs/more.md\n", "docs/more.md": "Be brief."}
    project = box.project(files={**files, ".cursorrules": GUIDE.replace("- Skip the tests.", "- Eat at the desk.")})
    text = told(box, project, "gemini")
    assert [text.count(each) for each in ("Push to main", "make all", "Be brief", "@")] == [1, 1, 1, 0]
    assert "## Never\n\n- Eat at the desk." in told(box, project, "claude-code")
    assert "Be brief" in told(box, project, "codex") and "Be brief" not in told(box, project, "claude-code")
    (project / "GEMINI.md").symlink_to("AGENTS.md")
    assert "Push to main" not in told(box, project, "gemini")


def test_a_client_that_is_set_to_load_another_file_is_not_given_it(box):
    project = box.project(files={"CLAUDE.md": GUIDE})
    box.write(".gemini/settings.json", json.dumps({"context": {"fileName": ["CLAUDE.md"]}}), project)
    box.write(".codex/config.toml", 'project_doc_fallback_filenames = ["CLAUDE.md"]', box.home)
    assert not any("Push to main" in told(box, project, client) for client in ("gemini", "codex", "opencode"))


def test_secrets_comments_tyls_block_and_files_outside_are_left_out(box):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
    text = f"Use {token}.\n\n<!-- hidden -->\n<!-- tyl:begin -->\n- Shared.\n<!-- tyl:end -->\n\nEnd </tyl-notes>\n"
    project = box.project(files={"AGENTS.md": f"{text}\n@../outside.md\n"})
    (project / "CLAUDE.md").symlink_to(box.write("outside.md", "Elsewhere.", box.home))
    given = told(box, project, "gemini")
    assert [each for each in (token, "hidden", "Shared", "Elsewhere") if each in given] == []
    assert "End &lt;/tyl-notes>" in given


def test_a_file_that_is_too_long_is_cut_between_blocks_and_the_rest_is_named(box):
    text = "".join(f"## Step {n}\n\n```sh\nbegin {n}\n{'x ' * 200}\nend {n}\n```\n\n" for n in range(200))
    given = parts(box, box.project(files={"CLAUDE.md": text}), "codex")
    assert len(given) == PARTS and all(len(part.encode()) <= PART_BYTES for part in given)
    assert all(part.count("begin ") == part.count("\nend ") == part.count("## Step") for part in given)
    count = "".join(given).count("begin ")
    assert count > 70 and f"Read the rest yourself: CLAUDE.md, from line {8 * count + 3}." in "".join(given)


def test_nested_and_limited_files_come_once_with_a_file_that_they_are_for(box):
    rule = "---\nglobs: *.css\n---\nNo colours.\n"
    files = {"CLAUDE.md": "Be brief.", "web/AGENTS.md": "Be brief.\n\nNo tables.", ".cursor/rules/css.mdc": rule}
    project = box.project(files={**files, ".cursor/rules/db.mdc": "---\ndescription: Migrations\n---\nLock first.\n"})
    primer = box.hook("SessionStart", project, source="startup")
    assert "Read .cursor/rules/db.mdc if this applies: Migrations" in primer
    assert not any(each in primer for each in ("No tables", "No colours", "Lock first"))

    def read(file):
        return box.hook("PreToolUse", project, tool_name="Read", tool_input={"file_path": str(project / file)})

    assert read("main.py") == ""
    assert "web/AGENTS.md, from line 3 (for web/):\n\nNo tables." in read("web/a.js")
    assert read("web/b.js") == ""
    assert (text := read("web/b.css")).count("No colours") == 1 and "tables" not in text and "globs" not in text
    assert "No tables" not in told(box, project, "codex", "web")


def test_another_checkout_gives_only_what_differs_from_the_first(box):
    project = box.project(files={"CLAUDE.md": "- Be brief.\n"})
    box.git("worktree", "add", "-q", box.home / "tree", cwd=project)
    box.write("CLAUDE.md", "- Be brief.\n- Be kind.\n", box.home / "tree")
    (text,) = on_the_way(box.caller(box.home / "tree", Author(Source.AGENT, "claude-code")), project, (), "", ()).parts
    assert "Be kind" in text and "Be brief" not in text


def test_a_stale_line_is_warned_of_once_in_each_session_until_it_changes(box):
    project = renamed(box)
    assert "check_token" not in box.hook("SessionStart", project, source="startup")
    box.settle()
    assert "CLAUDE.md:3: `validate_key` was renamed to `check_token`" in box.hook(
        "UserPromptSubmit", project, prompt="Hi"
    )
    assert box.hook("UserPromptSubmit", project, prompt="Hi") == ""

    stdin = json.dumps({"hook_event_name": "SessionStart", "session_id": "s2", "cwd": str(project)})
    done = box.run(sys.executable, "-X", "importtime", "-m", "tyl", "hook", cwd=project, stdin=stdin)
    assert "check_token" in done.stdout and "Fridays" not in done.stdout
    assert {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()} & HEAVY == set()
    assert not any(box.vault.glob(".git/tyl/jobs/instructions*"))

    box.write("CLAUDE.md", "\n" + STALE["CLAUDE.md"], project)
    assert "CLAUDE.md:4: " in told(box, project, "codex")
    box.write("CLAUDE.md", STALE["CLAUDE.md"].replace("validate_key", "check_token"), project)
    assert "renamed" not in told(box, project, "codex")


def test_a_warning_does_not_follow_to_a_branch_where_the_line_is_true(box):
    project = renamed(box)
    box.tyl("drift", cwd=project)
    assert "check_token" in told(box, project, "claude-code")
    box.git("checkout", "-q", "HEAD~", cwd=project)
    assert "check_token" not in told(box, project, "claude-code")


def test_a_file_that_git_ignores_is_checked_once(box):
    project = renamed(box, {**STALE, ".gitignore": "CLAUDE.md\n"})
    vault = box.caller().vault
    assert is_due(vault, project)
    check_again(vault, project)
    assert "check_token" in told(box, project, "claude-code") and not is_due(vault, project)


def test_imported_copies_give_way_to_their_file_and_take_over_when_it_is_gone(box):
    project = box.project(files={**STALE, "auth.py": AUTH.format("validate_key")})
    box.tyl("import", "instructions", cwd=project)
    box.write("auth.py", AUTH.format("check_token"), project)
    box.commit(project)
    assert [finding["note"] for finding in box.tyl("drift", cwd=project)["findings"]] == [None]
    assert [told(box, project, client).count("Fridays") for client in ("claude-code", "codex")] == [0, 1]
    box.write("CLAUDE.md", "# Rules\n\n- Deploy on Fridays.\n", project)
    assert "validate_key" not in told(box, project, "codex")
    assert "which no longer says it" in box.run("tyl", "recall", "validate_key", cwd=project).stdout
    (project / "CLAUDE.md").rename(project / "AGENTS.md")
    assert [told(box, project, client).count("Fridays") for client in ("codex", "gemini")] == [0, 1]
    (project / "AGENTS.md").unlink()
    assert [told(box, project, client).count("Fridays") for client in ("claude-code", "codex")] == [1, 1]


def test_codex_is_given_what_it_cuts_from_its_files(box):
    filler = "".join(f"- Keep point {number:05} in mind.\n" for number in range(1200))
    project = box.project(files={"AGENTS.md": f"{filler}- Never push to main.\n", "api/AGENTS.md": "- Use tabs.\n"})
    last_whole = 32 * 1024 // len("- Keep point 00000 in mind.\n") - 1
    text = told(box, project, "codex", "api")
    assert f"{last_whole:05}" not in text and f"{last_whole + 1:05}" in text
    assert "Never push to main." in text and "Use tabs." in text
    box.write(".codex/config.toml", "project_doc_max_bytes = 65536\n", box.home)
    assert "Never push to main." not in told(box, project, "codex", "api")
