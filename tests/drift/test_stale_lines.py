"""Instruction files, checked in place and without a vault."""

import pytest

from tests.harness.sample_code import AUTH, LOOKUP, VALIDATE, replace_in
from tyl.drift.code.checkout import SAMPLED_FILES
from tyl.drift.instruction_files import applies_to, instruction_files
from tyl.drift.stale_lines import check_files, fix_files

DRAWING = "```\napp/\n├── api/\n│   └── routes.py  # Handlers\n└── web/\n    ├── routes.py\n    └── views.py\n```"


@pytest.fixture
def after(machine):
    """A project that has gone through these commits. None deletes a file."""

    def build(first, *changes):
        repo = machine.project(files=first)
        for change in changes:
            for path, text in change.items():
                (repo / path).unlink() if text is None else machine.write(path, text, repo)
            machine.commit(repo)
        machine.git("clean", "-qfd", cwd=repo)
        return repo

    return build


@pytest.fixture
def found(machine):
    def check(repo, text, path="CLAUDE.md"):
        machine.write(path, text, repo)
        return [(one.line, one.kind, one.mention, one.successor) for one in check_files(repo, [path])]

    return check


def test_instruction_files_are_listed_with_the_nested_ones(machine):
    own = ["AGENTS.md", ".cursor/rules/a.mdc", ".github/copilot-instructions.md", "web/.claude/rules/b.md"]
    others = ["node_modules/x/CLAUDE.md", "templates/blog/CLAUDE.md"]
    repo = machine.project(files=dict.fromkeys([*own, "README.md", *others], "Text"))
    assert instruction_files(repo) == [own[1], own[2], own[0], own[3]]
    assert list(map(applies_to, own)) == ["", "", "", "web/"]


def test_a_link_is_read_from_the_folder_of_its_file(after, found):
    repo = after({"docs/keys.md": AUTH, "docs/jobs.md": "Jobs"}, {"docs/keys.md": None, "guide/keys.md": AUTH})
    text = "[a](../docs/jobs.md#top)\n[b](../docs/keys.md)\n[c](nowhere.md)\n[d](https://example.com/a.md) [e](#top)\n"
    assert found(repo, text, "web/AGENTS.md") == [
        (2, "moved", "../docs/keys.md", "guide/keys.md"),
        (3, "missing", "nowhere.md", None),
    ]
    fix_files(repo, check_files(repo, ["web/AGENTS.md"]))
    assert (repo / "web/AGENTS.md").read_text() == text.replace("docs/keys", "guide/keys")


def test_a_line_that_was_false_when_it_was_written_is_given_the_successor(after, found):
    repo = after({"src/auth.py": AUTH}, {"src/auth.py": AUTH.replace("validate_key", "check_auth")})
    assert found(repo, "Always call\n`validate_key()` first.") == [(2, "renamed", "validate_key", "check_auth")]


def test_a_name_that_never_was_is_missing_only_where_the_text_ties_it_to_the_project(after, found):
    repo = after({"src/jobs.py": "class SyncJob:\n    def run_once(self): pass\n"})
    text = """\
- `src/jobs.py` has `JobQueue`.

Jobs:
- `SyncJob` copies accounts.
- `ImportJob` reads statements.
- `ThreadPoolExecutor` runs them.

```python
job = SyncJob()
job.run_once()
job.run_daily()
pool.map_async()
```"""
    assert [(line, name) for line, _, name, _ in found(repo, text)] == [
        (1, "JobQueue"),
        (5, "ImportJob"),
        (11, "run_daily"),
    ]


def test_a_flag_is_gone_only_if_the_project_declared_it(after, found):
    source = 'parser.add_argument(\n    "--dry-run",\n)\nrun([\n    "git",\n    "--no-pager",\n])\n'
    repo = after({"cli.py": source}, {"cli.py": ""})
    assert found(repo, "Pass `--dry-run`, and give git `--no-pager`.") == [(1, "gone", "--dry-run", None)]


def test_a_name_that_has_left_its_file(after, found):
    moved = {"src/util.py": f"from keys import validate_key\n{LOOKUP}", "src/keys.py": VALIDATE}
    repo = after({"src/util.py": AUTH}, moved)
    text = "- `validate_key` is in `util.py`.\n- `lookup()` is in `util.py`."
    assert found(repo, text) == [(1, "moved", "validate_key", "src/keys.py")]


@pytest.mark.parametrize(
    ("file", "template", "command"),
    [
        ("package.json", '{"scripts": {"NAME": "eslint . --fix", "b": "tsc"}}', "npm run NAME"),
        ("web/package.json", '{"scripts": {"NAME": "eslint . --fix", "b": "tsc"}}', "cd web && pnpm NAME --quiet"),
        ("Makefile", "NAME: b\n\truff check .\nb:\n\ttrue\n", "make -j4 NAME"),
        ("justfile", "NAME *args:\n    ruff check .\nb:\n    true\n", "just NAME"),
        ("Taskfile.yml", "tasks:\n  NAME:\n    cmds: [ruff check]\n  b:\n    cmds: [ls]\n", "task NAME"),
        ("Rakefile", "namespace :db do\n  task :NAME do\n    sh 'rubocop'\n  end\nend\n", "bundle exec rake db:NAME"),
        ("pyproject.toml", '[project.scripts]\nNAME = "app.cli:main"\n', "uv run NAME --all"),
    ],
)
def test_a_command_that_is_renamed_and_then_removed(machine, after, found, file, template, command):
    repo = after({file: template.replace("NAME", "tidy")}, {file: template.replace("NAME", "polish")})
    old, new = (("db:" if "db:" in command else "") + name for name in ("tidy", "polish"))
    text = f"Run `{command.replace('NAME', 'tidy')}`.\n```sh\n{command.replace('NAME', 'polish')}\n```"
    assert found(repo, text) == [(1, "renamed", old, new)]
    machine.write(file, "{}" if file.endswith("json") else "", repo)
    assert found(repo, text) == [(1, "gone", old, None), (3, "gone", new, None)]


def test_a_command_that_never_was_is_missing_unless_something_else_may_offer_it(after, found):
    repo = after({"package.json": '{"scripts": {"dev": "vite"}}', "Makefile": "test-%:\n\ttrue\n"})
    text = "- `npm run lint`\n- `make ship`\n- `make test-unit`\n- `pnpm vitest`\n- `npm install`\n- `just build`"
    assert found(repo, text) == [(1, "missing", "lint", None), (2, "missing", "ship", None)]


def test_a_dependency_that_is_gone_or_renamed(after, found):
    before = '[dependencies]\nkeyring = "3"\nchrono = "0.4"\nlog = "0.4"\n'
    repo = after({"Cargo.toml": before, "a.rs": "let log = 1;"}, {"Cargo.toml": '[dependencies]\nkeyring-core = "1"\n'})
    text = "- Secrets are in the `keyring` crate.\n- Dates use `chrono`.\n- The `log` is kept for a week."
    assert found(repo, text) == [(1, "renamed", "keyring", "keyring-core"), (2, "gone", "chrono", None)]


def test_a_port_a_limit_or_a_version_that_has_changed(after, found):
    def files(port, tries, react):
        manifest = f'{{"dependencies": {{"react": "^{react}.2.0"}}, "engines": {{"node": ">=22"}}}}'
        return {"app.py": f'PORT = int(env.get("PORT", {port}))\nMAX_TRIES = {tries}\n', "package.json": manifest}

    repo = after(files(3000, 3, 18), files(8080, 5, 19))
    stale = "- It listens on port 3000.\n- `MAX_TRIES` is 3.\n- We use React 18.\n"
    sound = "- Port 8080, React 19 on Node 24.\n- To debug, set `MAX_TRIES=1`.\n- Postgres has port 5432.\n"
    assert found(repo, stale + sound) == [
        (1, "differs", "PORT", "8080"),
        (2, "differs", "MAX_TRIES", "5"),
        (3, "differs", "React", "React 19"),
    ]
    fix_files(repo, check_files(repo, ["CLAUDE.md"]))
    assert (
        repo / "CLAUDE.md"
    ).read_text() == "- It listens on port 8080.\n- `MAX_TRIES` is 5.\n- We use React 19.\n" + sound


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("CLAUDE.md", "## Web (`web/`)\n- `routes.py`: pages\n## API (`api/`)\n- `routes.py`: calls", 2),
        ("CLAUDE.md", "- `api/`\n  - `routes.py`\n- `web/`\n  - `routes.py`", 4),
        ("CLAUDE.md", DRAWING, 6),
        ("web/CLAUDE.md", "Pages are in `routes.py`.", 1),
    ],
)
def test_a_path_is_read_from_what_it_stands_under(after, found, path, text, line):
    files = {"api/routes.py": LOOKUP, "web/routes.py": VALIDATE, "web/views.py": ""}
    repo = after(files, {"web/routes.py": None, "web/pages.py": VALIDATE})
    assert found(repo, text, path) == [(line, "moved", "routes.py", "web/pages.py")]


def test_what_is_no_claim_about_the_tree_is_no_finding(after, found):
    files = {".gitignore": "dist/\n*.log\n", "src/app.py": 'open("src/state.json")', "docs/a.md": "", "dist/app.js": ""}
    repo = after(files | {"src/old.py": AUTH}, {"src/old.py": None})
    text = """\
- The build writes `dist/app.js`, and `src/run.log` has the output.
- State is kept in `src/state.json`, `~/.config/app/state.toml` and `/var/lib/app/db.sqlite`.
- Tests go in `src/<name>/test_<name>.py`, `src/*.test.py` or `src/path/to/file.py`.
- Give each report a module, e.g. `src/sales_report.py`.
- The API is at `api.example.com/v1/keys.json`, and we use Node.js and/or `github.com/acme/lib`.
- Work on `docs/update-readme`, then merge `origin/main`.
- Run `npx prettier --write .`, `uv run pytest` and `pnpm eslint src`.
- We no longer have `src/old.py`.
- `validate_key()` was removed.
- Prefer `useCallback()` and `TaskCompletionSource`.
<!-- `src/old.py` -->
"""
    assert found(repo, text) == []
    assert found(repo, "See `src/old.py` and `src/sales_report.py`.") == [
        (1, "gone", "src/old.py", None),
        (1, "missing", "src/sales_report.py", None),
    ]


def test_a_folder_that_was_split_over_several_commits_is_gone(after, found):
    moves = ({"lib/auth.py": None, "keys/auth.py": VALIDATE}, {"lib/db.py": None, "store/db.py": LOOKUP})
    repo = after({"lib/auth.py": VALIDATE, "lib/db.py": LOOKUP}, *moves)

    assert found(repo, "Shared code is in `lib/`.") == [(1, "gone", "lib/", None)]


def test_fix_changes_no_other_byte(machine):
    repo = machine.project(files={"src/auth.py": AUTH})
    before = (
        b"\xef\xbb\xbfCall `validate_key()`, then `validate_key`.  \r\n\r\ncaf\xe9\t\xe2\x80\xa8 `validate_key`\r"
        b"\rSee `src/keys.py`.\nhttps://example.com/validate_key"
    )
    replace_in(repo, "validate_key", "check_auth")
    file = machine.write("AGENTS.md", before, repo)
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    report = machine.tyl("drift", "--fix", cwd=repo)
    assert file.read_bytes() == before.replace(b"`validate_key", b"`check_auth")
    assert (repo / "CLAUDE.md").is_symlink()
    assert (len(report["fixed"]), [one["kind"] for one in report["findings"]]) == (3, ["missing"])


def test_the_report_gives_the_place_the_line_the_commit_and_the_next_step(machine):
    repo = machine.project(files={"src/auth.py": AUTH, "CLAUDE.md": "# Keys\n\nCall `validate_key()` 100%.\n"})
    assert machine.run("tyl", "drift", "--check", cwd=repo).stdout == "No drift.\n"
    machine.write("src/auth.py", AUTH.replace("validate_key", "check_auth"), repo)
    message = f"`validate_key` was renamed to `check_auth` in {machine.commit(repo)[:7]} (today)."
    step = "Write `check_auth` in place of `validate_key`."
    done = machine.run("tyl", "drift", "--check", cwd=repo / "src", check=False, env={"GITHUB_ACTIONS": "true"})
    rows = done.stdout.replace("\\", "/").splitlines()
    assert rows[:3] == [f"../CLAUDE.md:3: renamed: {message}", "  | Call `validate_key()` 100%.", f"  {step}"]
    assert f"::error file=CLAUDE.md,line=3,col=7,title=tyl drift (renamed)::{message} {step}" in rows
    assert (done.returncode, machine.vault.exists()) == (1, False)


def test_a_shallow_clone_still_finds_what_is_missing_and_says_that_history_is_short(machine, after):
    files = {"src/auth.py": AUTH, "src/jobs.py": "", "CLAUDE.md": "Call `validate_key()`.\n\nSee `src/jobs.py`."}
    repo = after(files, {"src/auth.py": LOOKUP, "src/jobs.py": None})
    machine.git("clone", "-q", "--depth=1", repo.as_uri(), clone := machine.home / "clone", cwd=machine.home)
    done = machine.run("tyl", "drift", "--check", cwd=clone, check=False)
    assert (done.returncode, done.stdout.count(": missing: ")) == (1, 2)
    assert "history is short" in done.stdout


def test_a_file_that_cannot_be_checked_is_refused_with_the_cause(machine):
    repo = machine.project(files={"wide.md": "Text".encode("utf-16")})
    machine.write("outside.md", "Text", machine.home)
    assert "not a file" in machine.fails("drift", "none.md", cwd=repo)
    assert "not UTF-8" in machine.fails("drift", "wide.md", cwd=repo)
    assert "outside this project" in machine.fails("drift", "../outside.md", cwd=repo)
    assert "git repository" in machine.fails("drift", "outside.md", status=2)


def test_a_variable_that_a_sample_script_computes_is_its_own(after, found):
    repo = after({"hook.sh": 'FILE_PATH=$(cat)\necho "$FILE_PATH" "$LOG_LEVEL"\n'}, {"hook.sh": "true\n"})
    text = "```bash\nFILE_PATH=$(jq -r .path)\nLOG_LEVEL=debug ./hook.sh $FILE_PATH\n```"
    assert found(repo, text) == [(3, "gone", "LOG_LEVEL", None)]


def test_a_path_that_never_was_may_be_a_made_up_argument(after, found):
    repo = after({"tests/a_spec.lua": "", "tools/build.sh": ""})
    text = "- `busted tests/one_spec.lua`\n- Run `bash tools/ship.sh`.\n```sh\ntools/lint.sh tests/b.lua\n```"
    assert found(repo, text) == [(2, "missing", "tools/ship.sh", None), (4, "missing", "tools/lint.sh", None)]


def test_a_bare_file_name_that_the_code_still_spells_is_not_taken_for_a_moved_file(after, found):
    files = {"site/about.zh.md": AUTH, "site/jobs.zh.md": LOOKUP, "check.py": 'REFUSED = ["about.zh.md"]\n'}
    moves = {"site/about.zh.md": None, "site/zh/about.md": AUTH}, {"site/jobs.zh.md": None, "site/zh/jobs.md": LOOKUP}
    text = "Siblings (`about.zh.md`) fail the build.\n\nSee `jobs.zh.md`."
    assert found(after(files, *moves), text) == [(3, "moved", "jobs.zh.md", "site/zh/jobs.md")]


def test_a_package_managers_own_command_outlives_the_script_of_that_name(after, found):
    scripts = '{"scripts": {"test": "vitest", "patch": "patch-package"}}'
    repo = after({"package.json": scripts}, {"package.json": "{}"})
    text = "- `bun test --watch`\n- `bun patch ink`\n- `bun run test`\n- `pnpm test`"
    assert found(repo, text) == [(3, "gone", "test", None), (4, "gone", "test", None)]


def test_a_name_is_looked_for_in_every_file_of_a_large_project(after, found):
    files = {f"src/{n:03}.py": f"job.step_{n}()\n" for n in range(2 * SAMPLED_FILES)}
    repo = after(files | {"old.py": "".join(f"def step_{n}(): pass\n" for n in (1, 2, 999))}, {"old.py": None})
    assert found(repo, "Call `step_1`, `step_2` and `step_999`.") == [(1, "gone", "step_999", None)]
