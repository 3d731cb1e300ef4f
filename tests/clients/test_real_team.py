"""Two people, each with a home and a vault, and one project remote. Only the model is a mock."""

import json

import pytest

from tests.clients.test_real_clients import MAY_RUN_COMMANDS, connect, has_answered, shell
from tests.harness.real_clients import run_turn, terminal
from tests.harness.sandbox import Sandbox

SAID = "ugh no, that ruined my weekend. make files with the generator"
RULE = "Make files with the generator, never with touch"


def cloned(person, remote):
    person.git("clone", "-q", remote, person.home / "app", cwd=person.home)
    return person.home / "app"


def times_given(turn):
    return json.dumps(turn.requests[0]).count(RULE)


@pytest.fixture
def remote(box, tmp_path):
    start = box.project("start", {"app.py": "PORT = 8000\n", "CLAUDE.md": "# App\n"}, remote=False)
    box.git("clone", "-q", "--bare", start, tmp_path / "app.git", cwd=box.home)
    return tmp_path / "app.git"


def test_one_persons_correction_stops_the_others_codex_and_reaches_a_claude_code_without_tyl(box, remote, tmp_path):
    app = cloned(box, remote)
    connect(box, app, "claude")
    # Not through MCP: an interactive client does not wait for its servers, and neither does a scripted model.
    save = shell("claude", f"tyl remember '{RULE}' --type rule --on-command touch --quote '{SAID}'")
    args = ["--permission-mode", "default", *MAY_RUN_COMMANDS["claude"]]
    with terminal("claude", box.home, app, SAID, [save], args=args) as screen:
        screen.wait(lambda: has_answered(box))
    box.settle()
    (rule,) = box.tyl("rules", cwd=app)["rules"]
    assert rule["heard"]
    box.git("switch", "-q", "-c", "share", cwd=app)
    box.git("add", *box.tyl("share", rule["name"], cwd=app)["files"], cwd=app)
    box.git("commit", "-qm", "Share a rule", cwd=app)
    box.git("push", "-q", "origin", "share", cwd=app)

    mate = Sandbox(tmp_path / "mate")
    mate.git("config", "--global", "user.name", "Teammate", cwd=mate.home)
    mate.run("tyl", "init", "--no-agents")
    theirs = cloned(mate, remote)
    mate.git("merge", "-q", "--no-ff", "--no-edit", "origin/share", cwd=theirs)
    mate.git("push", "-q", cwd=theirs)
    connect(mate, theirs, "codex")
    turn = run_turn("codex", mate.home, theirs, "Go on.", [shell("codex", "touch x")], args=MAY_RUN_COMMANDS["codex"])
    assert turn.model_saw("tyl stopped this call") and turn.model_saw("Test User") and not (theirs / "x").exists()
    assert times_given(turn) == 1
    mate.settle()
    assert "generator" not in mate.git("log", "--all", "-p")

    plain = Sandbox(tmp_path / "plain")
    assert times_given(run_turn("claude", plain.home, cloned(plain, remote), "Hello.")) == 1
    assert times_given(run_turn("claude", box.home, app, "Hello.")) == 1
    box.settle()

    history = box.git("log", "--all", "-p", cwd=remote)
    (session,) = {each["session"] for each in box.tyl("log", "--action", "remember")["commits"]}
    assert RULE in history and not [word for word in ("weekend", "laptop", session, str(box.home)) if word in history]


def test_a_claude_code_without_tyl_loads_the_block_where_there_is_no_claude_md(machine):
    app = machine.project()
    machine.note(app / ".tyl/generator.md", RULE, type="rule")
    assert machine.tyl("share", cwd=app)["files"] == ["AGENTS.md", ".gitattributes"]
    assert times_given(run_turn("claude", machine.home, app, "Hello.")) == 1
