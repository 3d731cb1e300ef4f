import sys

import pytest

from tests.dream.dreaming import dreamt, pending, plant
from tests.harness.terminal import on_a_terminal
from tyl.review.deciding import accept

AGENT = {"CLAUDECODE": "1"}


def three_proposals(box):
    """A merge of the user's notes, and then two routine fades."""
    plant(box, "one", "Invoices are immutable.", source="user", days=2)
    plant(box, "two", "Invoices are immutable.", source="user")
    plant(box, "fax", "The fax line hums.", days=500)
    plant(box, "wiki", "The old wiki was slow.", days=400)
    return [proposal.id for proposal in dreamt(box).proposals]


def editor(box, old, new):
    script = "import pathlib, sys\nfile = pathlib.Path(sys.argv[1])\n"
    script += f"file.write_text(file.read_text().replace({old!r}, {new!r}))\n"
    return {"EDITOR": f'"{sys.executable}" "{box.write("editor.py", script, box.home)}"'}


def test_without_a_terminal_review_lists_the_proposals_with_their_diffs(box):
    ids = three_proposals(box)

    listed = box.tyl("review")

    assert [proposal["id"] for proposal in listed["proposals"]] == ids
    assert listed["decisions"] == 2
    assert "+status: archived" in listed["proposals"][1]["diff"]
    assert "--- a/knowledge/fax.md" in box.run("tyl", "review", "show", ids[1][:4]).stdout


@pytest.mark.parametrize("order", [(2, 0), (0, 1), (1, 2)])
def test_any_subset_can_be_accepted_in_any_order(box, order):
    ids = three_proposals(box)

    for place in order:
        accept(box.caller(), [proposal for proposal in pending(box) if proposal.id == ids[place]])

    statuses = ["status:" in (box.vault / f"knowledge/{name}.md").read_text() for name in ("two", "fax", "wiki")]
    assert statuses == [place in order for place in range(3)]
    assert [proposal.id for proposal in pending(box)] == [id for place, id in enumerate(ids) if place not in order]


def test_status_counts_acceptance_by_kind(box):
    merge, fax, _ = three_proposals(box)
    assert box.tyl("review", "reject", fax)["proposals"][0]["outcome"] == "rejected"
    box.tyl("review", "accept", "--all")

    assert box.tyl("dream", "status")["acceptance"] == {
        "merge": {"accepted": 1, "rejected": 0},
        "fade": {"accepted": 1, "rejected": 1},
    }
    assert "already accepted" in box.fails("review", "reject", merge)


def test_what_the_user_has_staged_stays_staged(box):
    three_proposals(box)
    box.git("add", plant(box, "draft", "Half a thought."))

    box.tyl("review", "accept", "--all")

    assert box.git("status", "--porcelain") == "A  knowledge/draft.md\n"


def test_only_a_person_decides(box):
    ids = three_proposals(box)

    for words in (["accept", ids[0]], ["reject", "--all"], ["edit", ids[0]]):
        assert "Only the user" in box.fails("review", *words, env=AGENT)
    assert len(box.tyl("review", env=AGENT)["proposals"]) == 3


def test_one_wrong_id_decides_nothing(box):
    ids = three_proposals(box)

    assert "no proposal 'zzzz'" in box.fails("review", "accept", ids[0], "zzzz")
    assert "no proposal ''" in box.fails("review", "accept", "")
    box.fails("review", "accept", status=2)
    box.fails("review", "reject", ids[0], "--all", status=2)
    assert len(pending(box)) == 3


def test_an_agents_change_to_the_users_note_waits_until_accepted(box):
    own = box.tyl("remember", "Releases are cut on Fridays.")
    text = "Releases are cut on Fridays. Hotfixes go out any day."
    assert box.tyl("remember", text, env=AGENT)["action"] == "proposed"
    assert box.tyl("remember", text, env=AGENT)["action"] == "proposed"
    assert "Hotfixes" not in box.tyl("show", own["name"])["body"]

    assert len(box.tyl("review", "accept", "--all")["proposals"]) == 1

    assert box.tyl("show", own["name"])["body"].strip() == text
    assert "Tyl-Source: user" in box.git("log", "-1")


def test_of_two_changes_to_one_note_the_second_is_dropped(box):
    own = box.tyl("remember", "Releases are cut on Fridays.")
    for more in ("Hotfixes go out any day.", "Tags are signed."):
        box.tyl("remember", f"Releases are cut on Fridays. {more}", env=AGENT)

    assert [each["outcome"] for each in box.tyl("review", "accept", "--all")["proposals"]] == ["accepted", None]
    assert "Hotfixes" in box.tyl("show", own["name"])["body"]


def test_an_edit_is_accepted_without_its_secret(box):
    _, fax, _ = three_proposals(box)

    box.tyl("review", "edit", fax, env=editor(box, "hums.", "hums with AKIA" + "Q3EGUNQ7WX4TZP2L."))

    assert "hums with" in box.tyl("show", "fax")["body"]
    assert "Q3EGUNQ7WX4TZP2L" not in box.git("log", "-p")


def test_the_walk_shows_a_coloured_diff_and_takes_each_answer(box):
    three_proposals(box)

    screen = on_a_terminal(box, ["", "x", "a", "o", "r", "e"], editor(box, "slow.", "very slow."))

    assert "\x1b[32m+status: superseded" in screen
    assert "one (user, " in screen
    assert "That was all." in screen
    assert [box.tyl("show", name)["status"] for name in ("two", "fax", "wiki")] == ["superseded", "current", "archived"]
    assert "very slow" in box.tyl("show", "wiki")["body"]


def plant_heard(box, *names):
    for name in names:
        box.note(f"knowledge/{name}.md", f"Use {name}.", type="rule", quote=f"ugh, {name}!")
    box.commit()


def test_heard_rules_are_shown_with_the_users_sentence_and_confirmed_with_one_key(box):
    plant_heard(box, "pnpm", "ruff")
    assert 'You said  "ugh, pnpm!"' in box.run("tyl", "review").stdout
    box.tyl("review", "accept", "--all")
    assert len(box.tyl("review")["heard"]) == 2

    screen = on_a_terminal(box, ["c"])

    assert '"ugh, ruff!"' in screen and "That was all." in screen
    assert "ugh, " not in box.tyl("primer")["text"]


def test_heard_rules_can_be_taken_one_by_one(box):
    plant_heard(box, "bun", "pnpm", "ruff")
    order = [each["name"] for each in box.tyl("review")["heard"]]

    on_a_terminal(box, ["o", "f", "e", "s"], editor(box, "Use ", "Prefer "))

    primer = box.tyl("primer")["text"]
    assert order[0] not in primer and f"Prefer {order[1]}." in primer
    assert [each["name"] for each in box.tyl("review")["heard"]] == order[2:]


def test_skipping_and_quitting_decide_nothing(box):
    three_proposals(box)

    assert "2 decisions left." in on_a_terminal(box, ["s", "q"])


def test_a_conflict_is_listed_and_settled_in_the_walk(box):
    box.note("knowledge/tabs.md", "Indent with tabs.", contradicts=["[[spaces]]"])
    box.note("knowledge/spaces.md", "Indent with spaces.")
    box.commit()
    assert [side["name"] for side in box.tyl("review")["conflicts"][0]["sides"]] == ["tabs", "spaces"]

    screen = on_a_terminal(box, ["2"])

    assert "Indent with tabs." in screen and "Kept the text of spaces." in screen and "That was all." in screen
    assert "status: superseded" in (box.vault / "knowledge/tabs.md").read_text()


def test_the_report_of_a_dream_holds_only_what_can_be_acted_on(box):
    plant(box, "fax", "The fax line hums.", days=500)
    plant(box, "alone", "Invoices are immutable.")

    report = box.run("tyl", "dream").stdout

    assert "run `tyl review`" in report and "alone" not in report and "Isolated" not in report
    assert "Isolated" not in box.git("log", "-p", "main")
