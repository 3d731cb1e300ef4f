"""From a correction typed into one real client to the model of the other. Only the model is a mock."""

import json

import pytest

from tests.harness.mock_model import text_of
from tests.harness.real_clients import run_turn, trust_codex_hooks, type_turn
from tests.sessions.crystallizing.scene import memory, reading
from tyl.host import failures
from tyl.vault.events import read_events
from tyl.vault.session_folders import list_sessions

CORRECTION = "We never deploy by hand, always with the blue-heron script."
NAMES = {"claude": "claude-code", "codex": "codex"}


@pytest.mark.parametrize(("first", "second"), [("claude", "codex"), ("codex", "claude")])
def test_a_correction_is_learned_by_the_clients_own_model_and_reaches_the_other(scene, model, first, second):
    box, app = scene.box, scene.project
    learn = reading(memory(CORRECTION, type="rule"))
    requests = model(provider="auto", then=lambda request: learn(request) if is_tyls(request) else "Done.")
    for name in NAMES.values():
        box.tyl("install", name)
    trust_codex_hooks(box.home, app)
    if first == "claude":  # the turn's own mock is gone by the time that the session is read
        file = box.home / ".claude" / "settings.json"
        lasting_mock = {"env": {"ANTHROPIC_BASE_URL": box.env["ANTHROPIC_BASE_URL"]}}
        file.write_text(json.dumps(json.loads(file.read_bytes()) | lasting_mock))

    def has_answered():
        return any(e.kind == "stop" for found in list_sessions(scene.vault) for e in read_events(scene.vault, found.id))

    type_turn(first, box.home, app, f"No. {CORRECTION}", until=has_answered)
    box.settle()
    (request,) = filter(is_tyls, requests)
    assert ("messages" in request) == (first == "claude")
    assert [(note.type, note.source) for note in scene.learned()] == [("rule", "user")]
    assert len(list_sessions(scene.vault)) == 1  # tyl's own call fired no hook
    assert run_turn(second, box.home, app, "Hello.").model_saw("blue-heron script")
    box.settle()
    assert [failure for failure in failures.recent() if failure.where in ("hook", "crystallize")] == []


def is_tyls(request):
    return "You keep the long-term memory" in text_of(request)
