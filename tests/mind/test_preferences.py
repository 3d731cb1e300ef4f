import pytest

from tyl.host.errors import TylError
from tyl.mind.contacts import Contact, add_contact, log_interaction
from tyl.mind.preferences import Holder, Observation, list_preferences, observe, preference_history

AGENT = {"CLAUDECODE": "1"}


def like(caller, subject, liked=True, day="", holder=Holder.USER):
    return observe(caller, [Observation(holder, subject, liked)], day)[0]


def test_the_score_is_the_posterior_mean_and_needs_support(box):
    seen = [
        like(box.caller(), subject) for subject in ("Table-driven tests", "table driven tests.", "TABLE-DRIVEN  TESTS")
    ]
    # Beta(2, 1), Beta(3, 1) and Beta(4, 1)
    assert [(one.score, one.uncertainty, one.supported) for one in seen] == [
        (0.667, 0.236, False),
        (0.75, 0.194, False),
        (0.8, 0.163, True),
    ]
    assert not like(box.caller(), "table-driven tests", False).supported


def test_the_users_and_the_agents_are_kept_apart(box):
    box.tyl("prefs", "like", "mocks")
    box.tyl("prefs", "dislike", "mocks", env=AGENT)
    assert "Only the user" in box.fails("prefs", "like", "mocks", "--user", env=AGENT)
    assert [(one["holder"], one["score"]) for one in box.tyl("prefs")["preferences"]] == [
        ("user", 0.667),
        ("agent", 0.333),
    ]
    assert "0.33 ± 0.24" in box.run("tyl", "prefs", "list", "--agent").stdout


def test_an_agent_cannot_talk_itself_into_a_preference_in_one_session(agent):
    assert [like(agent, "short names").likes for _ in range(3)] == [1, 1, 1]
    assert like(agent._replace(author=agent.author._replace(session="s2")), "short names").likes == 2


def test_history_has_a_snapshot_for_each_day_until_it_is_forgotten(box):
    for liked, day in ((False, "2025-02-01"), (True, "2025-01-01"), (True, "2025-01-01")):
        like(box.caller(), "tabs", liked, day)
    (history,) = box.tyl("prefs", "history", "Tabs")["history"]
    assert [(one["date"], one["score"]) for one in history["snapshots"]] == [("2025-01-01", 0.75), ("2025-02-01", 0.6)]
    box.tyl("prefs", "forget", "tabs")
    assert preference_history(box.caller().vault) == [] and like(box.caller(), "tabs").likes == 1
    assert "Nothing has been observed" in box.fails("prefs", "history", "spaces")
    assert "Nothing has been observed" in box.fails("prefs", "forget", " ")


def test_bad_subjects_are_refused_secrets_redacted_and_damaged_lines_passed_over(box):
    for subject in (" ", "...", "x" * 81):
        with pytest.raises(TylError, match="1 to 80"):
            like(box.caller(), subject)
    assert like(box.caller(), "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8").subject.startswith("[REDACTED")
    box.write(
        "journal/log/old/preferences.jsonl", '{"holder": [], "subject": 1}\n{"holder": "user", "subject": "a"}\n{"ho'
    )
    assert len(list_preferences(box.caller().vault)) == 1


def test_two_clones_sync_without_conflict_and_agree(box, desktop, sync):
    add_contact(box.caller(), Contact("Ada"))
    sync()
    for machine, likes in ((box, (True, True)), (desktop, (True, True, False))):
        for liked in likes:
            like(machine.caller(), "tabs", liked)
        log_interaction(machine.caller(), "Ada", f"Spoke from the {machine.caller().vault.machine}")
    sync()
    assert box.tyl("prefs") == desktop.tyl("prefs")
    assert [(one["likes"], one["dislikes"], one["score"]) for one in box.tyl("prefs")["preferences"]] == [(4, 1, 0.714)]
    assert (ada := box.tyl("people", "show", "Ada")) == desktop.tyl("people", "show", "Ada")
    assert len(ada["interactions"]) == 2
