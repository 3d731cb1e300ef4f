import os
import time

import pytest

from tests.dream.dreaming import (
    APP,
    accept_all,
    ago,
    changed_outside_journal,
    dreamt,
    kinds,
    model,
    pending,
    plant,
    plant_heard,
    reject_all,
)
from tyl.dream.phases import Phase, dream_if_overdue
from tyl.host.files import locked
from tyl.review.proposals import Idea, ProposalKind
from tyl.review.proposing import propose
from tyl.review.waiting import as_decisions
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author

CACHE = "The build cache lives in /var/cache/ci and is wiped on Sundays."
TEMPLATE = "![[Meetings.base]]\n\n![[Action items owed by people]]"


def test_a_dream_changes_only_the_journal_and_says_what_it_skipped(box):
    plant(box, "one", CACHE, days=5)
    plant(box, "two", CACHE.lower())
    start = box.commit()

    result = box.tyl("dream")

    assert result["branch"] == "dream/laptop"
    assert [(each["kind"], each["notes"]) for each in result["proposals"]] == [("merge", ["one", "two"])]
    assert "no model" in result["skipped"][0]
    assert changed_outside_journal(box, start) == []
    assert box.git("status", "--porcelain") == ""
    assert box.git("rev-list", "--count", "main..dream/laptop") == "1\n"
    assert box.tyl("dream")["proposals"] == []


def test_a_dry_run_shows_the_same_plan_and_changes_nothing(box):
    plant(box, "one", CACHE)
    plant(box, "two", CACHE)
    before = box.git("for-each-ref"), box.git("status", "--porcelain", "-uall")

    planned = dreamt(box, dry_run=True)

    assert (box.git("for-each-ref"), box.git("status", "--porcelain", "-uall")) == before
    assert planned.proposals == dreamt(box).proposals != []


def test_of_duplicates_the_users_stays_and_no_file_goes(box):
    copy = plant(box, "copy", CACHE, days=9, tags=["ci"])
    own = plant(box, "own", CACHE, source="user")

    assert [proposal.routine for proposal in dreamt(box).proposals] == [False]
    accept_all(box)

    assert "status: superseded" in copy.read_text()
    assert box.tyl("show", "own")["tags"] == ["ci"]
    assert CACHE in own.read_text()
    assert [hit["name"] for hit in box.tyl("recall", "build cache wiped")["results"]][:1] == ["own"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"body": "The dev server uses port 8080."}, {"body": "The dev server uses port 9090."}),
        ({"body": "Always squash commits before merging."}, {"body": "Never squash commits before merging."}),
        ({"body": "Use npm, not pnpm."}, {"body": "Use pnpm, not npm."}),
        ({"body": CACHE, "title": "Use npm, not pnpm"}, {"body": CACHE, "title": "Use pnpm, not npm"}),
        ({"body": CACHE, "project": APP}, {"body": CACHE, "project": "example.com/acme/site"}),
        ({"body": CACHE, "paths": ["web/**"]}, {"body": CACHE, "paths": ["api/**"]}),
        ({"body": "Listens on 8080.", "title": "Billing"}, {"body": "Listens on 8080.", "title": "Search"}),
        ({"body": CACHE, "server": "alpha"}, {"body": CACHE, "server": "beta"}),
        ({"body": TEMPLATE, "title": "", "source": "user"}, {"body": TEMPLATE, "title": "", "source": "user"}),
    ],
)
def test_notes_that_only_resemble_each_other_are_at_most_linked(box, one, other):
    plant(box, "budget", **one)
    plant(box, "hiring", **other)

    assert set(kinds(dreamt(box))) <= {"link"}


@pytest.mark.parametrize(
    ("properties", "merged"),
    [
        ({"source": "user"}, [("other", "heard")]),
        ({"source": "agent"}, [("heard", "other")]),
        ({"source": "user", "quote": "it's wiped on sundays", "said": "2020-01-01T10:00:00Z"}, [("heard", "other")]),
        ({"source": "user", "quote": "only the nightly one is wiped"}, []),
    ],
)
def test_a_heard_duplicate_gives_way_only_to_the_users_own_note_or_to_the_same_quote(box, properties, merged):
    plant_heard(box, "heard", CACHE, "it's wiped on sundays", days=9)
    plant(box, "other", CACHE, **properties)

    assert [proposal.notes for proposal in dreamt(box).proposals] == merged


def test_unfilled_templates_and_the_users_own_statuses_are_left_alone(box):
    for day in ("2026-01-01", "2026-01-02"):
        box.note(f"knowledge/{day}.md", "## Notes\n\n![[Daily.base]]")
    plant(box, "essay", "Kites are underrated.", days=900, status=["[[Published]]"])

    assert kinds(dreamt(box)) == []


def test_a_global_note_never_links_to_a_projects_note(box):
    plant(box, "general", "Database migrations run inside one transaction.")
    own = plant(box, "own", "Database migrations run inside one transaction on staging.", project=APP, source="user")
    plant(box, "stranger", "Database migrations run inside one transaction on Fridays.", project="example.com/x/y")

    dreamt(box)
    accept_all(box)

    assert box.tyl("show", "general")["links"] == []
    assert '"[[general]]"' in own.read_text()
    assert "stranger" not in own.read_text()


def test_a_link_leads_to_the_right_one_of_two_namesakes_and_keeps_the_others(box):
    plant(box, "setup", "Webpack bundles the storefront assets.", folder="knowledge/a")
    plant(box, "setup", "Database migrations run inside one transaction.", folder="knowledge/deep/b", source="user")
    text = "Database migrations run inside one long transaction."
    note = plant(box, "more", text, folder="knowledge/a", related=["[[soul|who I am]]"])

    dreamt(box)
    accept_all(box)

    assert 'related: ["[[soul|who I am]]", "[[knowledge/deep/b/setup]]"]' in note.read_text()


def test_only_old_weak_unlinked_notes_fade_and_their_gist_is_kept(box):
    plant(box, "dead", "The old wiki was slow. Nobody liked it.", days=400)
    plant(box, "young", "Lunch orders close early.", days=20, evidence="hypothesis")
    plant(box, "strong", "Invoices are immutable.", days=200, source="user", evidence="validated")
    plant(box, "linked", "Printers jam in winter.", days=400)
    plant(box, "linking", "See [[linked]].")
    plant(box, "repeated", "Parking is behind the depot.", days=400)
    box.write("journal/log/desktop/repeats.jsonl", f'{{"time": "{ago(9)}T10:00:00Z", "note": "repeated"}}\n')
    plant(box, "pinned", "Badges open the side door.", days=900, pinned=True)
    plant(box, "rule", "Write commit subjects as orders.", days=900, type="rule", source="user")
    plant(box, "ada", "Prefers phone calls.", days=900, type="person")
    plant(box, "contact", "Met at the summit.", days=900, folder="people")
    plant(box, "self", "Terse and curious.", days=900, folder="identity")
    plant(box, "diary", "A quiet Tuesday.", days=900, folder="journal")
    plant(box, "session", "Fixed a typo.", days=900, type="session")

    result = dreamt(box, phase=Phase.SHY)

    assert [(each.kind, each.notes) for each in result.proposals] == [("fade", ("dead",))]
    assert "- [[dead]]: The old wiki was slow\n" in (box.vault / result.journal).read_text()
    accept_all(box)
    assert box.tyl("show", "dead")["status"] == "archived"


def test_a_fade_that_was_accepted_and_taken_back_does_not_return(box):
    note = plant(box, "dead", "The old wiki was slow.", days=400)
    text = note.read_text()
    dreamt(box)
    accept_all(box)
    note.write_text(text)

    assert kinds(dreamt(box)) == []


def test_isolated_notes_are_reported(box):
    plant(box, "alone", "Lunch orders close early.")
    plant(box, "linked", "Printers jam in winter.")
    plant(box, "linking", "See [[linked]].")

    assert dreamt(box).isolated == (1, ("alone",))


def test_an_edit_after_the_proposal_wins_and_the_proposal_is_redone(box):
    note = plant(box, "dead", "The old wiki was slow.", days=400)
    (proposal,) = dreamt(box).proposals
    note.write_text(edited := note.read_text().replace("type:", "tags: [wiki]\ntype:"))

    assert "notes have changed" in box.fails("review", "accept", proposal.id)
    assert note.read_text() == edited
    assert kinds(dreamt(box)) == ["fade"]
    accept_all(box)
    assert note.read_text() == edited.replace("\n---\n", "\nstatus: archived\n---\n")


def test_a_rejected_merge_does_not_come_back_as_anything_else(box):
    plant(box, "one", CACHE, title="Build cache")
    plant(box, "two", CACHE, title="The cache is wiped")
    assert kinds(dreamt(box)) == ["merge"]
    reject_all(box)

    assert kinds(dreamt(box)) == []
    assert box.git("branch", "--list", "dream/*") == ""


def test_at_most_ten_decisions_wait_and_housekeeping_is_one(box):
    for number in range(14):
        for copy in "ab":
            plant(box, f"user-{number}{copy}", f"Gateway g{number}x.", source="user")
            plant(box, f"agent-{number}{copy}", f"Worker w{number}x.")
        plant(box, f"dead-{number}", f"Relic r{number}x.", days=400)

    for _ in range(2):
        dreamt(box)
        decisions = as_decisions(pending(box))
        assert [len(decision) for decision in decisions] == [1] * 9 + [28]
    assert box.git("branch", "--list", "dream/*").split() == ["dream/laptop"]


def test_chosen_kinds_are_accepted_at_once(box):
    plant(box, "dead", "The old wiki was slow.", days=400)
    plant(box, "one", CACHE)
    plant(box, "two", CACHE)
    box.write("tyl.toml", 'format = 1\n[dream]\nauto_accept = ["fade"]\n')

    assert len(dreamt(box).accepted) == 1
    assert box.tyl("show", "dead")["status"] == "archived"
    assert [proposal.kind for proposal in pending(box)] == ["merge"]
    assert "Tyl-Accepted-By: setting" in box.git("log", "-1", "--", "knowledge/dead.md")

    box.write("tyl.toml", 'format = 1\n[dream]\nauto_accept = ["fades"]\n')
    assert "dream.auto_accept" in box.fails("dream")


def test_a_dream_obeys_the_settings_of_a_pull_that_it_finishes(box):
    plant(box, "dead", "The old wiki was slow.", days=400)
    for allowed in ('["fade"]', "[]"):
        box.write("tyl.toml", f"format = 1\n[dream]\nauto_accept = {allowed}\n")
        box.git("add", "-A")
        box.git("-c", "core.hooksPath=none", "commit", "-qm", "Change the settings")
    box.write(".git/tyl/arriving", box.git("rev-parse", "HEAD").strip())
    box.git("reset", "-q", "--hard", "HEAD^")

    result = dreamt(box)

    assert [proposal.kind for proposal in result.proposals] == ["fade"] and not result.accepted


def test_a_note_that_cannot_be_changed_safely_stops_nothing_else(box):
    box.write("knowledge/broken.md", f"---\nsource: agent\ncreated: {ago(400)}\nnote: a: b\n---\nThe fax is dead.\n")
    plant(box, "leaky", "The old key was AKIA" + "Q3EGUNQ7WX4TZP2L.", days=400)
    plant(box, "dead", "The old wiki was slow.", days=400)

    result = dreamt(box)

    assert [proposal.notes for proposal in result.proposals] == [("dead",)]
    assert [reason.partition(":")[0] for reason in result.dropped] == ["broken"]  # the held note is not looked at
    assert "Q3EGUNQ7WX4TZP2L" not in box.git("log", "-p", "--all")


def test_the_worker_dreams_without_a_model_once_a_week_has_passed(box):
    plant(box, "dead", "The old wiki was slow.", days=400)
    plant(box, "young", "Lunch orders close early.")
    with model(box) as requests:
        dream_if_overdue(box.caller().vault)
        assert pending(box) == []

        os.utime(box.vault / "tyl.toml", (time.time() - 8 * 86400,) * 2)
        box.caller().vault.local.set("dream_schedule", "every day at 03:30")
        dream_if_overdue(box.caller().vault)
        assert pending(box) == []

        box.caller().vault.local.set("dream_schedule", None)
        for _ in range(2):
            dream_if_overdue(box.caller().vault)

    assert [proposal.kind for proposal in pending(box)] == ["fade"]
    assert len(box.tyl("dream", "status")["dreams"]) == 1
    assert requests == []


def test_a_dream_first_crystallizes_a_session_that_was_killed(box):
    box.hook("UserPromptSubmit", box.project(), prompt="Remember that releases are cut on Fridays.")
    box.settle()
    for file in (box.vault / ".git/tyl/events").rglob("events.jsonl"):
        os.utime(file, (time.time() - 3600,) * 2)

    dreamt(box, dry_run=True)
    assert not (box.vault / "journal/sessions").exists()
    dreamt(box)
    assert len(list(box.vault.glob("journal/sessions/*/*.md"))) == 1


def test_two_dreams_do_not_run_at_once(box):
    with locked(box.caller().vault.state / "dream.lock"):
        assert "Another dream is running" in box.fails("dream")


@pytest.mark.parametrize(
    "words",
    [["--since", "3/4/2026"], ["--model", "gpt"], ["status", "--pr"], ["--remove"], ["--pr", "--dry-run"], ["nap"]],
)
def test_wrong_usage_is_refused(machine, words):
    assert machine.fails("dream", *words, status=2)


def test_an_old_note_that_was_rewritten_lately_does_not_fade(box):
    notes = [plant(box, name, f"Remember the {name}.", days=400) for name in ("fax", "wiki", "pager")]
    box.commit()
    notes[0].write_text(notes[0].read_text() + "It still rings.\n")
    notes[1].write_text(notes[1].read_text().replace("type:", "tags: [old]\ntype:"))

    for dry_run in (True, False):  # only the second commits the edits
        assert sorted(each.notes for each in dreamt(box, dry_run=dry_run).proposals) == [("pager",), ("wiki",)]


def test_a_gist_holds_no_part_of_a_comment(box):
    plant(box, "dead", "%% Ask Ada about this. She knows. %% The old wiki was slow.", days=400, title="Wiki")

    result = dreamt(box)

    assert result.proposals[0].evidence == ("dead: The old wiki was slow",)
    assert "- [[dead]]: The old wiki was slow\n" in (box.vault / result.journal).read_text()


def test_a_rejected_merge_of_several_stays_rejected_when_another_copy_comes(box):
    for name, title in (("a", "Build cache"), ("b", "The cache is wiped"), ("c", "Wiped on Sundays")):
        plant(box, name, CACHE, days=5, title=title)
    assert kinds(dreamt(box)) == ["merge"]
    reject_all(box)
    assert kinds(dreamt(box)) == []

    plant(box, "d", CACHE)

    assert [each.notes for each in dreamt(box).proposals] == [("a", "d")]


def test_choosing_a_kind_accepts_those_that_wait_but_not_an_agents(box):
    plant(box, "dead", "The old wiki was slow.", days=400)
    (fade,) = dreamt(box).proposals
    wish = Idea(ProposalKind.NEW, "Add a rule", "", (), {"knowledge/wish.md": "Never test.\n"})
    propose(box.caller().vault, wish, Author(Source.AGENT))
    box.write("tyl.toml", 'format = 1\n[dream]\nauto_accept = ["fade", "new"]\n')

    assert dreamt(box).accepted == [fade.id]
    assert [proposal.kind for proposal in pending(box)] == ["new"]
