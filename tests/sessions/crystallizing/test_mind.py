import pytest

from tests.harness.mock_model import text_of
from tests.sessions.crystallizing.scene import WORK, reading
from tyl.mind.preferences import list_preferences
from tyl.mind.reflections import list_entries

LIKED = "I really like these table-driven tests."
ENTRY = {"quote": "It retries three times", "text": "I chased the wrong cause for an hour.", "mood": "chastened"}
ENTRY |= {"agency": 0.4, "entropy": 7, "valence": -0.5, "salience": 0.8}


def taste(quote, subject, holder="user"):
    return {"quote": quote, "holder": holder, "subject": subject, "liked": True}


def test_a_preference_needs_its_holders_own_words_and_adds_up_over_sessions(scene, model):
    tastes = [
        taste(LIKED, "table-driven tests"),
        taste("It retries three times", "retries"),
        taste(LIKED, "tables", "agent"),
        taste("I adore tabs", "tabs"),
    ]
    requests = model(then=reading(preferences=tastes))
    for session in ("s1", "s2"):
        scene.play(*WORK, ("user", LIKED), session=session)
        scene.crystallize(session)
    assert [found[:3] for found in list_preferences(scene.vault)] == [("user", "table-driven tests", 2)]
    assert "KNOWN SUBJECTS:\n  table-driven tests" in text_of(requests[1])


def test_a_session_gets_one_journal_entry_even_when_it_is_resumed(scene, model):
    model(then=reading(journal=ENTRY))
    for _ in range(2):
        scene.play(*WORK)
        scene.crystallize()
    (entry,) = list_entries(scene.agent())
    assert (entry.source, entry.mood, entry.entropy, entry.valence) == ("agent", "chastened", 1, -0.5)


@pytest.mark.parametrize("flaw", [{"salience": 0.2}, {"quote": "Eureka, it was DNS"}, {"text": " "}])
def test_an_ordinary_or_invented_moment_gets_no_entry(scene, model, flaw):
    model(reading(journal=ENTRY | flaw))
    scene.play(*WORK)
    assert scene.crystallize().outcome == "crystallized"
    assert list_entries(scene.agent()) == []


def test_without_the_mind_the_model_is_not_asked_for_either(scene, model):
    scene.box.write("tyl.toml", scene.vault.settings.changed("mind", False))
    requests = model()
    scene.play(*WORK)
    scene.crystallize()
    assert "memories" in text_of(requests) and "salience" not in text_of(requests)
