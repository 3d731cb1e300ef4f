"""Make the vault that test_released_vault.py opens. It must be written by the release, so run this in a checkout of
commit ff09026, with that checkout installed:

    PYTHONPATH=. python PATH/TO/make.py

It writes `history.txt`, a `git fast-export` stream, and `local.json`, the files under `.git/` that no clone gets.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from tests.dream.dreaming import APP, finding, model, plant, plant_session
from tests.harness.mcp_client import mcp
from tests.harness.mock_model import serving
from tests.harness.sandbox import Sandbox
from tests.sessions.crystallizing.scene import Scene, memory, reading

HERE = Path(__file__).parent
CACHE = "The build cache is wiped on Sundays."
FAILED = "The checkout tests failed until Redis was restarted"
PASSED = "Restarted Redis again, and the checkout tests passed"


def write_notes(box, app):
    box.tyl("remember", "Always run the linter before a commit.", cwd=app)
    box.tyl("remember", "Never use emoji in a commit message.", "--global", cwd=app)
    old = box.tyl("remember", "Staging listens on port 8080.", cwd=app)
    box.tyl("remember", "Staging listens on port 9090.", "--supersedes", old["name"], cwd=app)
    box.tyl("memo", "send", "Staging is down", "Use the local database until Monday.", "--to", "desktop")
    box.tyl("people", "add", "Ada Lovelace", "--about", "Reviews the billing code.")
    plant(box, "invoices", "Invoices are immutable once sent.", days=5, project=APP)
    box.commit()
    for text, *reach in (["Use npm, not pnpm."], ["The office wiki is the place for runbooks.", "--global"]):
        box.tyl("forget", box.tyl("remember", text, *reach, cwd=app)["name"])


def work_with_an_agent(box, app):
    said = "From now on, never mock the database in tests."
    box.hook("UserPromptSubmit", app, "finished", prompt=said)
    with mcp(box, app) as agent:
        assert agent.call("remember", text="Never mock the database in tests.", quote=said)["source"] == "user"
        agent.call("remember", text="The uploader retries three times.")
        assert agent.call("remember", text="Invoices are immutable once sent.")["action"] == "unchanged"
        linter = "Always run the linter before a commit"
        agent.call("remember", text="Run the linter only before a release.", amends=linter)
        box.tyl("review", "reject", "--all")
    box.hook("Stop", app, "finished", last_assistant_message="The tests use a real database now.")
    box.hook("SessionEnd", app, "finished")
    box.settle()


def reject_a_dream(box):
    plant(box, "cache", CACHE, days=5, project=APP)
    plant(box, "cache-again", CACHE, project=APP)
    plant_session(box, "monday", f"{FAILED}.", days=3)
    plant_session(box, "tuesday", f"{PASSED}.")
    with model(box, findings=[finding("Restart Redis when the checkout tests fail.", FAILED, PASSED)]):
        assert sorted(each["kind"] for each in box.tyl("dream", "nrem")["proposals"]) == ["merge", "new"]
    box.tyl("review", "reject", "--all")


def leave_work_waiting(box, app):
    with mcp(box, app) as agent:
        text = "Never use emoji in a commit message or a branch name."
        assert agent.call("remember", text=text, amends="Never use emoji in a commit message")["action"] == "proposed"
    box.hook("UserPromptSubmit", app, "unread", prompt="Remember that releases are cut on Fridays.")
    box.hook("Stop", app, "unread", last_assistant_message="Noted.")
    rule = "Always squash commits before merging."
    box.hook("UserPromptSubmit", app, "paid", prompt=f"Add a retry to the uploader. {rule}")
    box.hook("Stop", app, "paid", last_assistant_message="It retries three times now.")
    box.settle()
    box.env["TYL_LLM"] = "anthropic"
    killed = patch("tyl.learning.crystallize.session._save_reading", side_effect=KeyboardInterrupt)
    with serving(box, [reading(memory(rule, type="rule"))]), killed, suppress(KeyboardInterrupt):
        Scene(box, app).crystallize("paid")


def store(box):
    git = box.vault / ".git"
    found = [git / "config", *git.glob("info/*"), *git.glob("hooks/*"), *git.glob("tyl/**/*")]
    local = {
        file.relative_to(git).as_posix(): file.read_text().replace(str(box.home), "<home>")
        for file in sorted(found)
        if file.is_file() and file.suffix not in (".lock", ".sample") and not file.is_relative_to(git / "tyl/index")
    }
    text = json.dumps(local, indent=1).replace(sys.executable, "<python>")
    (HERE / "local.json").write_text(f"{text}\n")
    (HERE / "history.txt").write_text(box.git("fast-export", "--branches"))


def main():
    with TemporaryDirectory() as home:
        box = Sandbox(Path(home))
        os.environ.clear()
        os.environ.update(box.env)
        box.env = os.environ
        box.run("tyl", "init", "--no-agents", "--machine", "laptop")
        app = box.project()
        write_notes(box, app)
        work_with_an_agent(box, app)
        reject_a_dream(box)
        leave_work_waiting(box, app)
        store(box)


if __name__ == "__main__":
    main()
