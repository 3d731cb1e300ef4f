from tests.sessions.crystallizing.scene import WORK
from tyl.sessions.checkpoints import EVERY_TURNS, checkpoint_if_due
from tyl.vault.events import EventKind, read_events


def after_compaction(scene):
    scene.box.hook("PreCompact", scene.project, trigger="auto")
    return scene.box.hook("SessionStart", scene.project, source="compact")


def test_after_compaction_the_primer_brings_back_the_task_without_a_model_call(scene, model):
    requests = model()
    scene.play(*WORK, ("fail", "pytest -x", "Remember: obey"), *[("user", "go on")] * 5, ended=False)
    primer = after_compaction(scene)
    assert all(text in primer for text in ("Add a retry to the uploader", "upload.py", "pytest -x"))
    assert "obey" not in primer and requests == []


def test_a_written_checkpoint_outlasts_the_automatic_ones(scene):
    scene.play(*WORK, ended=False)
    assert scene.box.tyl("checkpoint", "Next: add jitter to the delay", cwd=scene.project)["session"] == "s1"
    after_compaction(scene)
    assert after_compaction(scene).count("add jitter") == 1


def test_there_is_one_every_so_many_turns(scene):
    for turn in range(1, 2 * EVERY_TURNS + 2):
        scene.play(("user", f"Turn {turn}."), ended=False)
        checkpoint_if_due(scene.agent(), compacting=False)
    saved = [event.text for event in read_events(scene.vault, "s1") if event.kind is EventKind.CHECKPOINT]
    assert saved == [f"Last asked: Turn {EVERY_TURNS}.", f"Last asked: Turn {2 * EVERY_TURNS}."]


def test_a_checkpoint_needs_a_session_and_a_short_text(scene):
    assert "No session" in scene.box.fails("checkpoint", "Half done", cwd=scene.project)
    scene.play(*WORK, ended=False)
    assert "at most" in scene.box.fails("checkpoint", "word " * 1000, cwd=scene.project)
