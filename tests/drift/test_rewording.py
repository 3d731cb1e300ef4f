import pytest

from tests.harness.sample_code import CLIENT, replace_in
from tyl.dream.dream_plan import derived_note
from tyl.drift.checks import check_all
from tyl.recall.lookup import find_note
from tyl.remember.draft import Draft
from tyl.remember.saving import remember
from tyl.vault.notes.note import Evidence


def stale(box, repo=None):
    return [finding.mention for finding in check_all(box.caller(repo))]


@pytest.fixture
def name(box, repo):
    """Of a note whose function has been renamed and whose file has moved."""
    saved = remember(box.caller(repo), Draft("Use `validate_key()` in src/views.py."))
    replace_in(repo, "validate_key", "check_auth")
    box.git("mv", "src/views.py", "src/pages.py", cwd=repo)
    box.commit(repo)
    return saved.name


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Use `validate_key()` in src/views.py, before `Client.get`.", ["validate_key", "src/views.py"]),
        ("Use `check_auth()` (once `validate_key`) in src/views.py.", ["src/views.py"]),
        ("Use `lookup()` in src/pages.py.", []),
    ],
)
def test_an_amended_note_stays_stale_for_what_it_still_recommends(box, repo, name, text, left):
    remember(box.caller(repo), Draft(text, amends=name))
    assert stale(box, repo) == left


def test_a_dream_does_not_make_stale_advice_fresh(box, repo, name):
    caller = box.caller(repo)
    text, sources = "`validate_key` and `lookup` share a cache.", [find_note(caller, name)]
    _, files = derived_note(caller.vault, "insight", text, caller.project.id, Evidence.HYPOTHESIS, sources)
    box.write(*next(iter(files.items())))
    assert stale(box, repo).count("validate_key") == 2


def test_the_first_hook_sees_a_rename_whose_word_is_still_in_the_file(box, repo):
    remember(box.caller(repo), Draft("Never call `Client.get` in a loop.", type="rule"))
    box.write("src/client.py", CLIENT.replace("def get", "def fetch", 1), repo)
    assert "possibly stale" in box.hook("SessionStart", repo, source="startup")
    box.settle()


def test_a_project_is_still_found_when_the_last_worktree_in_use_has_gone(box, repo, name):
    box.git("worktree", "add", "-q", worktree := box.home / "task", cwd=repo)
    stale(box, worktree)
    box.git("worktree", "remove", worktree, cwd=repo)
    assert stale(box) == ["validate_key", "src/views.py"]
