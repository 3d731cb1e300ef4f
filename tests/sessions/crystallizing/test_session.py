"""Session notes, the watermark, and what a failed call leaves behind."""

import time

import pytest

from tests.harness.mock_model import HttpError, Stopped, text_of
from tests.sessions.crystallizing.scene import WORK, memory, reading
from tyl.sessions.crystallizing import learning
from tyl.sessions.crystallizing.batch import count_calls
from tyl.sessions.crystallizing.due import has_pending
from tyl.sessions.crystallizing.model_request import PIECE_CHARACTERS

RULE = "Always use pnpm in this repo, never npm."


def test_the_session_note_says_what_was_done_what_is_open_and_what_comes_next(scene, model):
    scene.play(*WORK)
    model(reading(open=["`test_big` fails."], next=["Add jitter."]))
    scene.crystallize()
    (note,) = scene.session_notes()
    assert note.path.startswith(time.strftime("journal/sessions/%Y-%m/retry-uploads-"))
    assert (note.type, note.source, note.project) == ("session", "agent", "example.com/acme/app")
    assert [note.text(key) for key in ("branch", "session", "client")] == ["main", "s1", "claude-code"]
    sections = "## Done - Uploads are retried. ## Changed `upload.py` ## Open - `test_big` fails. ## Next - Add jitter."
    assert " ".join(note.body.split()) == sections
    assert "Add jitter." in scene.box.hook("SessionStart", scene.project, "s2", source="startup")
    scene.box.settle()


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [("script", "Reply with the single word OK and nothing else"), ("agent", "OK")],
    ],
)
def test_a_trivial_session_costs_no_call_and_leaves_no_note(scene, model, steps):
    session, requests = scene.play(*steps), model()
    assert count_calls(scene.vault, [session]) == 0
    assert scene.crystallize().outcome == "skipped"
    assert requests == scene.session_notes() == [] and not has_pending(scene.vault)


def test_small_talk_leaves_no_note(scene, model):
    scene.play(("user", "hi"), ("agent", "Hello! What shall we work on?"))
    assert scene.crystallize().outcome == "skipped"
    scene.play(("user", "thanks"))
    requests = model(reading(done=[]))
    assert scene.crystallize().saved == () and len(requests) == 1


def test_each_event_is_read_once_and_a_resumed_session_keeps_its_one_note(scene, model):
    requests = model(reading(next=["Add jitter."]), reading(done=["Uploads are retried with jitter."]))
    scene.play(*WORK)
    assert [scene.crystallize().outcome for _ in range(2)] == ["crystallized", "skipped"]
    scene.play(("user", "Now the random delay"), ("edit", "delay.py"))
    assert [scene.crystallize().outcome for _ in range(2)] == ["crystallized", "skipped"]
    _, second = map(text_of, requests)
    assert "random delay" in second and "Add jitter." in second and WORK[0][1] not in second
    (note,) = scene.session_notes()
    assert "with jitter" in note.body and "`delay.py`, `upload.py`" in note.body and "## Next" not in note.body


@pytest.mark.parametrize("deed", ["edit", "forget"])
def test_resuming_respects_what_the_user_did_to_the_session_note(scene, deed):
    scene.play(*WORK)
    file = scene.box.vault / scene.crystallize().saved[0].path
    if deed == "edit":
        file.write_text(file.read_text() + "\nMy own remark.\n")
    else:
        scene.box.tyl("forget", file.stem)
    scene.play(("user", "Now the random delay"), ("edit", "delay.py"))
    new = (scene.box.vault / scene.crystallize().saved[0].path).read_text()
    assert "delay.py" in new
    assert "My own remark." in file.read_text() if deed == "edit" else "upload" not in new


def test_a_long_session_is_read_whole_in_bounded_pieces_and_resumes_where_a_call_failed(scene, model):
    turns = [
        [("user", f"Step marker{n}x please"), ("run", "make", "é" * 10**5), ("agent", "word " * 900)] for n in range(30)
    ]
    session = scene.play(*(step for turn in turns for step in turn))
    requests = model(reading(), HttpError(500), then=reading())
    assert count_calls(scene.vault, [session]) == 3
    assert [scene.crystallize().outcome for _ in range(2)] == ["failed", "crystallized"]
    prompts = [text_of(request["messages"]) for request in (requests[0], *requests[2:])]
    assert len(prompts) == 3 and max(map(len, prompts)) < PIECE_CHARACTERS + 2000
    assert [sum(f"marker{n}x" in prompt for prompt in prompts) for n in range(30)] == [1] * 30
    assert len(scene.session_notes()) == 1


@pytest.mark.parametrize("provider", ["anthropic", "claude-code", "codex"])
def test_after_any_failed_call_nothing_is_saved_and_a_later_one_saves_only_what_was_said(scene, model, provider):
    scene.play(("user", RULE))
    head, reply = scene.box.git("rev-parse", "HEAD"), [None]
    model(provider=provider, then=lambda request: reply[0])
    for reply[0] in (HttpError(429), HttpError(500), Stopped("No.", "refusal"), '{"title": "Use pn'):
        assert scene.crystallize().outcome == "failed"
        assert scene.box.git("rev-parse", "HEAD") == head and not scene.box.git("status", "--porcelain")
    model(reading(memory(RULE, type="rule"), memory("We deploy with Capistrano.")), provider=provider)
    assert len(scene.crystallize().dropped) == 1
    assert [note.body.strip() for note in scene.learned()] == [RULE]


@pytest.mark.parametrize("saves_before_the_crash", [1, 2])
def test_a_crash_while_saving_costs_no_second_call_and_saves_nothing_twice(
    scene, model, monkeypatch, saves_before_the_crash
):
    scene.play(("user", RULE))
    requests = model(reading(memory(RULE, type="rule")))
    name = "_save" if saves_before_the_crash == 1 else "save_session_note"
    real = getattr(learning, name)

    def save_and_die(*args):
        real(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(learning, name, save_and_die)
        scene.crystallize()
    assert scene.crystallize().outcome == "crystallized"
    assert len(requests) == len(scene.learned()) == len(scene.session_notes()) == 1


def test_a_session_in_a_worktree_that_is_gone_keeps_its_project(scene):
    main, scene.project = scene.project, scene.box.home / "tree"
    scene.box.git("worktree", "add", "-q", "-b", "fix", scene.project, cwd=main)
    scene.play(*WORK, ("user", "Remember that `upload.py` is vendored."))
    scene.box.git("worktree", "remove", scene.project, cwd=main)
    assert [saved.project for saved in scene.crystallize().saved] == ["example.com/acme/app"] * 2
    assert scene.session_notes()[0].text("branch") == "fix"
