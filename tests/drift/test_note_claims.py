"""Notes in the vault are held to the same checks as a project's own files."""

from tests.harness.sample_code import AUTH, LOOKUP, VALIDATE, replace_in
from tyl.drift.checks import check_all
from tyl.drift.code.anchors import find_anchors
from tyl.host.projects import find_project

APP = "example.com/acme/app"


def found(box, repo):
    return {(one.note, one.kind, one.mention, one.successor) for one in check_all(box.caller(repo))}


def test_commands_values_and_places_in_notes_are_checked_and_reach_hooks(box):
    manifest = '{"scripts": {"tidy": "eslint ."}}'
    repo = box.project(files={"package.json": manifest, "app.py": "PORT = 3000\n", "util.py": AUTH})
    box.note("knowledge/tidy.md", "# Style\n\nAlways run `npm run tidy`.", project=APP, type="rule")
    box.note("knowledge/port.md", "The server is on port 3000.", project=APP)
    box.note("knowledge/place.md", "`validate_key` is in `util.py`.", project=APP)
    assert found(box, repo) == set()
    changes = {"package.json": manifest.replace("tidy", "lint"), "app.py": "PORT = 8080\n", "util.py": LOOKUP}
    for path, text in (changes | {"keys.py": VALIDATE}).items():
        box.write(path, text, repo)
    box.commit(repo)
    assert found(box, repo) == {
        ("tidy", "renamed", "tidy", "lint"),
        ("port", "differs", "PORT", "8080"),
        ("place", "moved", "util.py", "keys.py"),
    }
    assert "`tidy` was renamed to `lint`" in box.hook("SessionStart", repo, source="startup")
    report = box.run("tyl", "drift", cwd=repo).stdout
    assert "~/tyl/knowledge/tidy.md:7: renamed:" in report
    assert "  | Always run `npm run tidy`.\n  Correct it with `tyl edit tidy`." in report


def test_a_link_to_a_file_of_the_project_is_checked_against_the_project(box):
    repo = box.project(files={"docs/guide/keys.md": AUTH, "docs/jobs.md": "Jobs", "src/auth.py": AUTH})
    body = "[a](../jobs.md) [b](keys.md) [c](src/auth.py) [d](nowhere.md)"
    box.note("knowledge/links.md", body, project=APP, origin="~/app/docs/guide/start.md")
    assert found(box, repo) == {("links", "broken-link", "nowhere.md", None)}


def test_what_could_mean_anything_gets_no_anchor(machine):
    files = {"a/config.py": "", "b/config.py": "", "db.py": 'run("SELECT", "x")\n', "client/auth.py": ""}
    project = find_project(machine.project(files=files | {"api.py": "class Client:\n    def auth(self): pass\n"}))
    assert find_anchors(project, "In `config.py`, avoid `SELECT`, and import `client.auth`.").anchors == ()
    assert find_anchors(project, "See `a/config.py` and `Client.auth`.").anchors == (
        "a/config.py",
        "api.py#Client.auth",
    )


def test_a_note_edited_by_hand_is_checked_and_served_for_what_it_says_now(box):
    repo = box.project(files={"src/keys.py": VALIDATE, "src/table.py": LOOKUP.replace("lookup", "find_row")})
    saved = box.tyl("remember", "Keys are slow in `validate_key()`.", "--title", "Slow keys", cwd=repo)
    file = box.vault / saved["path"]
    file.write_text(file.read_text().replace("`validate_key()`", "`find_row()`"))
    replace_in(repo, "validate_key", "check_auth")
    assert found(box, repo) == set()
    read = {"tool_name": "Read", "tool_input": {"file_path": str(repo / "src/table.py")}, "tool_response": {}}
    assert "Keys are slow" in box.hook("PostToolUse", repo, **read)
    replace_in(repo, "find_row", "fetch_row")
    assert found(box, repo) == {(saved["name"], "renamed", "find_row", "fetch_row")}


def test_a_global_note_is_anchored_to_the_project_that_it_was_saved_in(box, repo):
    name = box.tyl("remember", "Model every check on `validate_key()`.", "--global", cwd=repo)["name"]
    replace_in(repo, "validate_key", "check_auth")
    box.commit(repo)
    assert found(box, repo) == {(name, "renamed", "validate_key", "check_auth")}


def test_one_commit_that_removed_many_things_gives_one_warning(box):
    names = [f"step_{letter}" for letter in "abcdefghijklmn"]
    repo = box.project(files={"src/steps.py": "".join(f"def {name}(): pass\n" for name in names), "README": ""})
    box.tyl("remember", f"The pipeline runs {', '.join(names)}.", cwd=repo)
    box.git("rm", "-q", "src/steps.py", cwd=repo)
    commit = box.commit(repo)[:7]
    assert box.tyl("recall", "pipeline", cwd=repo)["results"][0]["warnings"] == [
        f"`step_a`, `step_b`, `step_c` and 11 more are gone: they were removed or replaced in {commit} (today)."
    ]
    assert box.run("tyl", "drift", cwd=repo).stdout.count(": gone: ") == 1
