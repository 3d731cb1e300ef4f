from tests.dream.dreaming import APP, accept_all, dreamt, kinds, model, plant, verdict
from tyl.dream.phases import Phase


def test_a_dream_suggests_a_note_once_where_there_is_a_team_and_shares_nothing(box):
    app = box.project()
    name = box.tyl("remember", "Install packages with pnpm", "--type", "rule", cwd=app)["name"]
    plant(box, "guess", "The cache may be cold.", project=APP)
    plant(box, "brief", "Answer briefly.", type="rule", source="user")
    assert not dreamt(box).worth_sharing
    box.git("commit", "--allow-empty", "-qm", "Join", "--author", "Teammate <mate@example.com>", cwd=app)
    assert f"tyl share {name}" in box.run("tyl", "dream", "--dry-run").stdout
    assert [each.name for each in dreamt(box).worth_sharing] == [name]
    assert not dreamt(box).worth_sharing and not (app / ".tyl").exists()


def test_a_dream_finds_that_the_users_rule_goes_against_the_teams_and_copies_none_of_it(box):
    app = box.project()
    box.tyl("remember", "Indent the source files with tabs", "--type", "rule", cwd=app)
    box.note(app / ".tyl/indent.md", "Indent the source files with spaces", type="rule")
    with model(box, verdicts=[verdict("contradict", "with tabs", "with spaces")]):
        assert kinds(dreamt(box, phase=Phase.NREM)) == ["contradict"]
        accept_all(box)
        assert kinds(dreamt(box, phase=Phase.NREM)) == []
    assert [rule["source"] for rule in box.tyl("rules", cwd=app)["rules"]] == ["user"]
    assert "with spaces" not in box.git("log", "--all", "-p")


def test_a_dream_leaves_out_the_shared_notes_of_a_project_that_now_belongs_in_another_vault(box):
    app = box.project()
    box.tyl("remember", "Deploy on Mondays", cwd=app)
    box.tyl("remember", "Indent the source files with tabs", "--type", "rule", "--global")
    box.note(app / ".tyl/indent.md", "Indent the source files with spaces", type="rule")
    box.git("clone", "-q", box.vault, work := box.home / "work-vault")
    box.tyl("project", "use", work, cwd=app)
    with model(box, verdicts=[verdict("contradict", "with tabs", "with spaces")]):
        assert kinds(dreamt(box, phase=Phase.NREM)) == []
