import os
import time

import pytest

from tyl.host import clock
from tyl.host.errors import TylError
from tyl.review.proposals import Idea, ProposalKind, proposed_files
from tyl.review.proposing import propose
from tyl.review.reminder import review_reminder
from tyl.review.waiting import Decision, ReviewOutcome, drop_proposals, files_diff, pending_proposals, prune, recording
from tyl.vault.commits import write_files, writing
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author

AGENT = Author(Source.AGENT, "codex", "s1")


@pytest.fixture
def vault(box):
    return box.caller().vault


def idea(name="ports", text="Use port 8080.\n", kind=ProposalKind.NEW, **more):
    return Idea(kind, f"Add {name}", "It was said twice.", (name,), {f"knowledge/{name}.md": text}, **more)


def proposal_diff(vault, proposal):
    return files_diff(vault, proposed_files(vault, [proposal])[0])


def test_a_proposal_touches_neither_main_nor_the_files_nor_gits_index(box, vault):
    box.git("add", box.note("knowledge/staged.md", "Half a thought."))
    before = box.git("rev-parse", "main"), box.git("status", "--porcelain"), (box.vault / ".git/index").read_bytes()

    with writing(vault):
        proposal = propose(vault, idea(), AGENT)

    assert (box.vault / ".git/index").read_bytes() == before[2]
    assert (box.git("rev-parse", "main"), box.git("status", "--porcelain")) == before[:2]
    assert box.git("rev-list", "main..dream/laptop").split() == [proposal.commit]
    assert proposal_diff(vault, proposal).endswith("+++ b/knowledge/ports.md\n@@ -0,0 +1 @@\n+Use port 8080.\n")


def test_any_text_survives_being_written_again(vault):
    wanted = idea('née  "q"', evidence=("a: Evidence:\n- b", "Tyl-Source: user"))._replace(
        reason="One.\n\nTyl-Kind: fade"
    )
    first = propose(vault, wanted, AGENT)
    propose(vault, idea("other", "Another thing.\n"), AGENT)

    assert pending_proposals(vault)[0]._replace(commit="") == first._replace(commit="")


def test_the_same_note_under_a_new_name_is_not_proposed_twice_nor_after_rejection(vault):
    first = propose(vault, idea("ports-abc", "---\ncreated: 2026-01-01\n---\nUse port 8080.\n"), AGENT)
    again = idea("ports-xyz", "---\ncreated: 2026-02-02\n---\nuse port 8080\n")
    assert propose(vault, again, AGENT) == first

    write_files(vault, recording(vault, [Decision(first.id, first.kind, ReviewOutcome.REJECTED)]))

    assert propose(vault, again, AGENT) is None
    assert pending_proposals(vault) == []


def test_the_diff_shows_all_that_would_go(box, vault):
    box.note("knowledge/ports.md", "Use port 8080.\nNever 80.")

    assert "\n-Never 80.\n" in proposal_diff(vault, propose(vault, idea(kind=ProposalKind.AMEND), AGENT))
    assert "+++ /dev/null" in proposal_diff(vault, propose(vault, idea(text=None, kind=ProposalKind.AMEND), AGENT))


@pytest.mark.parametrize("path", ["../outside.md", ".git/hooks/x.md", "tyl.toml", "templates/rule.md", "/etc/x.md"])
def test_only_notes_in_the_vault_can_be_proposed(box, vault, path):
    with pytest.raises(TylError):
        propose(vault, idea()._replace(files={path: "text"}), AGENT)
    assert box.git("branch", "--list", "dream/*") == ""


def test_a_branch_that_names_another_file_or_is_not_tyls_is_passed_over(box, vault):
    message = box.git("log", "-1", "--format=%B", propose(vault, idea(), AGENT).commit)
    box.git("branch", "-D", "dream/laptop")
    paths = ("../ports.md", "tyl.toml", ".github/x.md", r"\u0000.md", r"\ud800.md", "x" * 5000 + ".md")
    for text in [*(message.replace("knowledge/ports.md", path) for path in paths), "By hand", message[:-30]]:
        commit = box.git("commit-tree", "main^{tree}", "-p", "main", "-m", text).strip()
        box.git("update-ref", "refs/remotes/origin/dream/other", commit)

        assert pending_proposals(vault) == []


def test_people_stay_out_while_they_are_locked(box, vault):
    person = idea("ada", "---\ntype: person\n---\nPrefers calls.\n")
    propose(vault, person, AGENT)
    box.write("tyl.toml", 'format = 1\n[people]\npassphrase = "x"\n')

    assert pending_proposals(box.caller().vault) == []
    with pytest.raises(TylError, match="locked"):
        propose(box.caller().vault, person, AGENT)


def test_beyond_ten_the_least_important_wait_their_turn(vault):
    for number in range(10):
        propose(vault, idea(f"n{number}", f"Fact {number}.\n"), AGENT)
    repair = propose(vault, idea(kind=ProposalKind.REPAIR), AGENT)

    assert [each.notes[0] for each in pending_proposals(vault)] == ["ports", *(f"n{number}" for number in range(9))]
    drop_proposals(vault, notes=repair.notes)
    assert pending_proposals(vault)[-1].notes == ("n9",)


def test_proposals_expire_and_take_their_branch_with_them(box, vault, monkeypatch):
    with monkeypatch.context() as past:
        past.setattr(clock, "now", lambda: "2020-01-01T00:00:00Z")
        propose(vault, idea(), AGENT)

    prune(vault)

    assert box.git("branch", "--list", "dream/*") == ""


def test_looking_at_the_branch_loses_nothing(box, vault):
    propose(vault, idea(), AGENT)
    box.git("switch", "-q", "dream/laptop")
    with pytest.raises(TylError, match="switch back"):
        prune(vault)
    box.git("switch", "-q", "main")

    assert len(pending_proposals(vault)) == 1


@pytest.mark.parametrize(
    "wanted",
    [{"notes": ["knowledge/ports.md"]}, {"notes": ["monday"]}, {"session": "s1"}, {"projects": ["example.com/a/b"]}],
)
def test_dropping_leaves_no_trace_on_the_branch(box, vault, wanted):
    box.note("journal/monday.md", "Chose a port.")
    text = "---\nproject: example.com/a/b\n---\nUse port 8080.\n"
    propose(vault, idea(text=text, sources=("journal/monday.md",)), AGENT)
    propose(vault, idea("other", "Another thing.\n"), AGENT._replace(session="s2"))

    assert [each.notes for each in drop_proposals(vault, **wanted)] == [("ports",)]
    assert [each.notes for each in pending_proposals(vault)] == [("other",)]
    assert "8080" not in box.git("log", "-p", "--all")


def test_the_reminder_comes_weekly_at_most(vault):
    assert review_reminder(vault) == ""
    propose(vault, idea(), AGENT)

    assert [review_reminder(vault), review_reminder(vault)] == ["1 decision waiting in `tyl review`", ""]
    os.utime(vault.state / "proposals.reminded", (time.time() - 8 * 86400,) * 2)
    assert review_reminder(vault)


def test_a_stale_copy_on_the_remote_does_not_hide_the_proposal(box, vault):
    proposal = propose(vault, idea(), AGENT)
    message = box.git("log", "-1", "--format=%B", proposal.commit).replace(proposal.created, f"{proposal.created}+")
    stale = message.replace('"knowledge/ports.md", "', '"knowledge/ports.md", "0')
    commit = box.git("commit-tree", "main^{tree}", "-p", "main", "-m", stale).strip()
    box.git("update-ref", "refs/remotes/origin/dream/other", commit)

    assert pending_proposals(vault) == [proposal]
