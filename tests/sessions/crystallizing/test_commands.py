"""`tyl crystallize` and `tyl last`, as a user runs them."""

import shlex

from tests.harness.mock_model import HttpError
from tests.sessions.crystallizing.scene import WORK, memory, reading

RULE = "Always use pnpm in this repo, never npm."
FINDING = "The proxy drops idle connections after 60 seconds."


def test_crystallize_says_why_it_failed_and_tries_again_at_once(scene, model):
    scene.play(*WORK, ended=False)
    model(HttpError(500), reading())
    assert scene.box.tyl("crystallize", "--dry-run") == {"pending": 1, "calls": 1}
    assert "500" in scene.box.fails("crystallize")
    assert "500" in scene.box.tyl("last")["pending"]
    assert "Retry uploads" in scene.box.run("tyl", "crystallize").stdout
    assert scene.box.tyl("crystallize") == {"sessions": []}
    assert "No session has the id" in scene.box.fails("crystallize", "nope")


def test_again_reads_a_session_with_a_model_into_the_same_note(scene, model):
    scene.play(*WORK, ("user", RULE))
    scene.crystallize()
    model(reading(memory(RULE, type="rule")))
    scene.box.tyl("crystallize", "s1", "--again")
    assert [note.title for note in scene.session_notes()] == ["Retry uploads"] and len(scene.learned()) == 1


def test_last_lists_what_was_given_and_saved_and_each_undo_command_works(scene, model):
    box, app = scene.box, scene.project
    assert box.tyl("last", cwd=app)["session"] is None
    box.note("knowledge/proxy's habits.md", "The proxy is slow.", type="rule", project="example.com/acme/app")
    box.commit()
    box.hook("SessionStart", app, source="startup")
    box.settle()
    scene.play(("user", RULE), ("agent", FINDING))
    model(reading(memory(RULE, type="rule"), memory(FINDING, verdict="amend", note="The proxy is slow.")))
    scene.crystallize()
    box.hook("SessionStart", app, "just-opened", source="startup")

    last = box.tyl("last", cwd=app)
    (given,) = [each for each in last["given"] if each["path"].startswith("knowledge/proxy")]
    assert (last["session"], last["pending"], given["occasion"]) == ("s1", "", "primer") and last["tokens"] > 0
    saved = [(each["action"], each["type"]) for each in last["saved"]]
    assert saved == [("remember", "rule"), ("remember", "session"), ("proposed", "")]
    assert all(each["undo"] in box.run("tyl", "last", cwd=app).stdout for each in last["saved"])
    assert box.tyl("last", cwd=box.project("other"))["session"] is None

    for each in (*last["saved"], given):
        box.run(*shlex.split(each["undo"]), cwd=app)
    assert scene.learned() == scene.session_notes() == box.tyl("last", cwd=app)["saved"] == []
    box.settle()
