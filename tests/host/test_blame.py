"""Lines are dated by GitPython, in the project's own repository whatever the environment names."""

from datetime import date

import pytest

from tyl.host import git
from tyl.host.blame import days_written


@pytest.fixture
def rules(tmp_path):
    (root := tmp_path / "project").mkdir()
    git.run(root, "init")
    for text, day in (("\ufeff- tabs\r\n", "2026-03-01"), ("\ufeff- tabs\r\n- no emoji\r\n", "2026-04-02")):
        (root / "AGENTS.md").write_bytes(text.encode())
        git.run(root, "add", "AGENTS.md")
        git.run(root, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m.", f"--date={day}T12:00")
    return root / "AGENTS.md"


@pytest.mark.parametrize("inherited", ["", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"])
def test_each_line_has_the_day_of_its_commit(rules, tmp_path, monkeypatch, inherited):
    if inherited:
        monkeypatch.setenv(inherited, str(tmp_path))
    assert days_written(rules.parent, rules) == [("- tabs\r", date(2026, 3, 1)), ("- no emoji\r", date(2026, 4, 2))]


def test_an_uncommitted_line_is_of_today_and_an_untracked_file_has_no_days(rules):
    rules.write_bytes(rules.read_bytes() + b"- new\n")
    assert days_written(rules.parent, rules)[-1] == ("- new", date.today())
    (other := rules.with_name("CLAUDE.md")).write_text("- tabs\n")
    assert days_written(rules.parent, other) == []
