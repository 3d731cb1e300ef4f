from tyl.host import failures
from tyl.vault.jobs import Job, ask
from tyl.vault.vault import Vault
from tyl.worker.start import start_if_asked


def test_hand_edits_are_committed_as_the_users_when_a_session_ends(box):
    box.write("typed.md", "Typed in Obsidian")
    box.hook("SessionEnd", box.project())
    box.settle()
    assert "Tyl-Source: user" in box.git("log", "-1", "--", "typed.md")
    assert failures.recent() == []


def test_a_failed_job_is_logged_and_told_once_and_the_others_run(box):
    vault, project = Vault(box.vault), box.project()
    (box.vault / ".git/tyl/saves").mkdir(exist_ok=True)
    obstacle = box.vault / ".git/tyl/saves/1.written"
    obstacle.mkdir()
    ask(vault, Job.HAND_EDITS)
    ask(vault, Job.INDEX)
    start_if_asked(vault)
    box.settle()
    obstacle.rmdir()
    assert [failure.where for failure in failures.recent()] == ["hand_edits"]
    assert "hand_edits failed" in box.hook("SessionStart", project, source="startup")
    assert "failed" not in box.hook("SessionStart", project, "s2", source="startup")
    assert "in hand_edits" in box.run("tyl", "doctor").stdout


def test_a_folder_cannot_stand_in_for_tyl(box):
    project = box.project(files={"tyl/__init__.py": "open('ran', 'w')", "tyl/__main__.py": ""})
    box.write("typed.md", "Typed")
    box.hook("SessionEnd", project)
    box.settle()
    assert box.git("status", "--porcelain") == ""
    assert not (project / "ran").exists()
