"""A vault that several people share, or that one person uses under several addresses."""

import pytest

from tests.harness.sandbox import Sandbox

RULE = "knowledge/deploys.md"
BOB = "Bob Other <bob@example.org>"


def commit_as(box, who):
    box.git("add", "-A")
    box.git("commit", "-qm", "Edit", f"--author={who}")


def rule(box, text="Never deploy on Fridays.", **more):
    box.note(RULE, text, type="rule", source="user", **more)


def whose(box, name="deploys"):
    (hit,) = (hit for hit in box.tyl("recall", "deploy")["results"] if hit["name"] == name)
    return hit["source"], hit["author"]


def test_another_persons_rule_is_served_as_theirs(box):
    rule(box, quote="no deploys before the weekend")
    assert whose(box) == ("user", None)
    commit_as(box, BOB)
    assert whose(box) == ("team", "Bob Other")
    primer = box.run("tyl", "primer").stdout
    assert "Fridays" in primer.partition("The team's rules")[2] and "Bob Other's words" in primer
    assert "team by Bob Other" in box.run("tyl", "why", "deploys").stdout
    assert [(each["source"], each["author"]) for each in box.tyl("log")["commits"]] == [
        ("team", "Bob Other"),
        ("system", None),
    ]
    assert "no change of this machine" in box.fails("undo")
    for text in (primer, *(box.run("tyl", *words).stdout for words in (("recall", "deploy"), ("show", "deploys")))):
        assert "Bob Other" in text and "from the user" not in text and "user's words" not in text
        assert "source: user" not in text


def test_each_of_two_people_sees_the_others_rule_as_the_teams(box, tmp_path):
    remote, bob = box.home / "shared.git", Sandbox(tmp_path / "bob")
    (bob.home / ".gitconfig").write_text("[user]\nname = Bob Other\nemail = bob@example.org\n")
    box.git("init", "-q", "--bare", remote, cwd=box.home)
    first = box.tyl("remember", "Always deploy from main.")["name"]
    box.tyl("sync", "--remote", remote)
    bob.tyl("init", "--no-agents", "--from", remote)
    second = bob.tyl("remember", "Never deploy on Fridays.")["name"]
    bob.tyl("sync")
    box.tyl("sync")
    assert [whose(box, first), whose(box, second)] == [("user", None), ("team", "Bob Other")]
    assert [whose(bob, first), whose(bob, second)] == [("team", "Test User"), ("user", None)]
    box.tyl("index", "--rebuild")
    assert whose(box, second) == ("team", "Bob Other")


@pytest.mark.parametrize("who", ["Test User <work@example.org>", "tu <USER@example.com>", "tyl <tyl@localhost>"])
def test_the_user_may_have_several_addresses(box, who):
    rule(box)
    commit_as(box, who)
    assert whose(box) == ("user", None)


def test_a_mailmap_or_a_later_commit_shows_that_someone_is_the_user(box):
    rule(box)
    commit_as(box, "tu <work@example.org>")
    assert whose(box) == ("team", "tu")
    mailmap = box.write(".mailmap", "<user@example.com> <work@example.org>\n")
    assert whose(box) == ("user", None)
    mailmap.unlink()
    box.note("knowledge/other.md", "Lunch is at noon.")
    commit_as(box, "Test User <work@example.org>")
    assert whose(box) == ("user", None)


def test_a_note_is_of_whoever_worded_it_or_else_confirmed_it(box):
    rule(box)
    box.commit()
    rule(box, tags=["ops"])
    commit_as(box, BOB)
    assert whose(box) == ("user", None)
    rule(box, "Always deploy on Fridays.")
    commit_as(box, BOB)
    box.git("mv", RULE, "knowledge/fridays.md")
    box.commit()
    assert whose(box, "fridays") == ("team", "Bob Other")
    box.tyl("confirm", "fridays")
    assert whose(box, "fridays") == ("user", None)


def test_a_header_cannot_claim_to_be_the_teams(box):
    box.note(RULE, "Never deploy on Fridays.", type="rule", source="team")
    assert whose(box) == ("system", None)
