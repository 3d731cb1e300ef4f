"""Real git on a bare remote. The stand-in for gh keeps its one pull request in a file, which tests edit as the web."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.dream.dreaming import ago, dreamt, pending, plant
from tyl.dream.dream_status import Acceptance, dream_status
from tyl.sync.exchange import sync

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for gh is a script")

URL = "https://example.com/acme/memory/pull/1"
STAND_IN = f"""
import json, pathlib, sys
file, words = pathlib.Path(sys.argv[0]).with_name("pull.json"), sys.argv[1:]
if words[:2] == ["pr", "create"]:
    options = dict(zip(words[2::2], words[3::2]))
    assert options["--body-file"] == "-" and options["--base"] == "main" and options["--title"]
    file.write_text(json.dumps(dict(state="OPEN", body=sys.stdin.read(), mergeCommit=None, head=options["--head"])))
    print({URL!r})
elif words[:2] == ["pr", "view"] and file.exists():
    print(json.dumps({{field: json.loads(file.read_text())[field] for field in words[4].split(",")}}))
else:
    sys.exit("no pull requests found")
"""
NAMES = ("fax", "wiki", "zip")


class Host:
    def __init__(self, box, remote):
        self.box, self.remote, self.work = box, remote, box.home / "web"
        self.gh = box.write("gh/gh", f"#!{sys.executable}{STAND_IN}", box.home)
        self.gh.chmod(0o755)
        (box.home / "git").mkdir()
        (box.home / "git/git").symlink_to(shutil.which("git"))

    def connect(self, machine, *, gh=True):
        """Nothing else is on the PATH, so a real gh is never run."""
        folders = [Path(sys.executable).parent, self.box.home / "git", *[self.gh.parent] * gh]
        machine.env["PATH"] = os.pathsep.join(map(str, folders))
        return machine

    def pull(self, **changes):
        file = self.gh.with_name("pull.json")
        pull = (json.loads(file.read_text()) if file.exists() else {}) | changes
        if file.exists():
            file.write_text(json.dumps(pull))
        return pull

    def branches(self):
        return self.box.git("branch", "--list", "dream/*", cwd=self.remote).split()

    def untick(self, id):
        self.pull(body=self.pull()["body"].replace(f"- [x] `{id}`", f"- [ ] `{id}`").replace("\n", "\r\n"))

    def merge(self, how, drop=None):
        def git(*words):
            return self.box.git(*words, cwd=self.work)

        (branch,) = self.branches()
        self.box.git("clone", "-q", self.remote, self.work)
        commits = git("rev-list", "--reverse", f"main..origin/{branch}").split()
        if how == "merge":
            git("merge", "--no-ff", f"origin/{branch}", "-m", "Merge pull request")
        else:
            kept = [commit for place, commit in enumerate(commits) if place != drop]
            git("cherry-pick", *["--no-commit"] * (how == "squash"), *kept)
            if how == "squash":
                git("commit", "-m", "Dream")
        git("push", "-q", "origin", "main", f":{branch}")
        self.pull(state="MERGED", mergeCommit={"oid": git("rev-parse", "HEAD").strip()})


@pytest.fixture
def host(box, remote):
    for age, name in zip((600, 500, 400), NAMES, strict=True):
        plant(box, name, f"Remember the {name}.", days=age)
    host = Host(box, remote)
    host.connect(box)
    return host


def archived(box):
    return [name for name in NAMES if "status: archived" in (box.vault / f"knowledge/{name}.md").read_text()]


def fades(box):
    return dream_status(box.caller().vault).acceptance.get("fade")


def test_the_pull_request_holds_only_proposals_each_with_a_checkbox(box, host):
    plant(box, "zip", "Remember @octocat <img src=x> and ``ticks``\n- [ ] `00000000`.", days=400)

    result = box.tyl("dream", "--pr")

    assert result["pull_request"] == URL
    assert host.branches() == [host.pull()["head"]]
    changed = box.git("diff", "--name-only", f"main...{host.pull()['head']}", cwd=host.remote)
    assert changed.split() == [f"knowledge/{name}.md" for name in NAMES]
    boxes = [line for line in host.pull()["body"].splitlines() if line.startswith("- [")]
    assert [line[:16] for line in boxes] == [f"- [x] `{proposal['id']}`" for proposal in result["proposals"]]
    assert '``` Archive "Remember @octocat' in boxes[2]
    assert archived(box) == []


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_another_machine_takes_an_unticked_proposal_back_for_good(box, host, clone, how):
    proposals = box.tyl("dream", "--pr")["proposals"]
    host.untick(proposals[1]["id"])
    host.merge(how)

    desktop = host.connect(clone())
    desktop.tyl("sync")
    sync(box.caller().vault)

    for machine in (desktop, box):
        assert archived(machine) == ["fax", "zip"]
        assert fades(machine) == Acceptance(accepted=2, rejected=1)
        assert dreamt(machine).decisions == 0


@pytest.mark.parametrize("gh", [True, False])
def test_a_dropped_commit_is_a_rejection(box, host, gh):
    host.connect(box, gh=gh).tyl("dream", "--pr")
    host.merge("squash", drop=0)

    sync(box.caller().vault)

    assert archived(box) == ["wiki", "zip"]
    assert fades(box) == Acceptance(accepted=2, rejected=1)
    assert dreamt(box).decisions == 0


@pytest.mark.parametrize("gh", [True, False])
def test_closing_rejects_what_was_not_accepted_in_the_terminal(box, host, gh):
    first, *_ = host.connect(box, gh=gh).tyl("dream", "--pr")["proposals"]
    box.tyl("review", "accept", first["id"])
    sync(box.caller().vault)
    assert len(pending(box)) == 2

    host.pull(state="CLOSED") if gh else box.git("branch", "-D", *host.branches(), cwd=host.remote)
    sync(box.caller().vault)

    assert fades(box) == Acceptance(accepted=1, rejected=2)
    assert box.tyl("dream", "--pr")["pull_request"] is None
    assert host.branches() == []


def test_a_machine_without_gh_leaves_the_boxes_to_one_that_has_it(box, host, clone):
    host.untick(box.tyl("dream", "--pr")["proposals"][0]["id"])
    host.merge("squash")
    host.connect(clone(), gh=False).tyl("sync")

    sync(box.caller().vault)

    assert archived(box) == ["wiki", "zip"]


def test_an_edit_after_the_merge_wins_over_an_unticked_box(box, host):
    host.untick(box.tyl("dream", "--pr")["proposals"][0]["id"])
    host.merge("merge")
    box.git("pull", "-q", "--ff-only", "origin", "main")
    note = box.vault / "knowledge/fax.md"
    note.write_text(edited := note.read_text() + "It still hums.\n")

    box.tyl("dream")

    assert note.read_text() == edited
    assert fades(box) == Acceptance(accepted=2, rejected=1)


def test_a_merge_that_has_not_arrived_yet_decides_nothing(box, host):
    box.tyl("dream", "--pr")
    host.merge("merge")

    assert dreamt(box).decisions == 1
    assert fades(box) is None


def test_an_open_pull_request_is_not_made_twice_and_can_be_reviewed_anywhere(box, host, clone):
    proposals = box.tyl("dream", "--pr")["proposals"]
    plant(box, "pager", "The pager has no battery.", days=400)
    assert "still open" in box.tyl("dream", "--pr")["skipped"][-1]

    desktop = host.connect(clone())
    assert [each["notes"] for each in desktop.tyl("dream")["proposals"]] == [["pager"]]
    desktop.tyl("review", "accept", proposals[0]["id"])

    assert len(host.branches()) == 1
    assert archived(desktop) == ["fax"]


def test_an_ignored_pull_request_is_replaced_without_rejecting_anything(box, host):
    box.tyl("dream", "--pr")
    first = host.branches()
    log = box.vault / "journal/log/laptop/pull-requests.jsonl"
    log.write_text(json.dumps(json.loads(log.read_text()) | {"time": f"{ago(31)}T12:00:00Z"}) + "\n")

    box.tyl("dream", "--pr")

    assert len(host.branches()) == 1
    assert host.branches() != first
    assert fades(box) is None


def test_without_gh_the_link_is_printed(box, host):
    address = "https://example.com/acme/memory.git"
    box.git("config", f"url.{host.remote}.insteadOf", address)
    box.git("remote", "set-url", "origin", address)

    printed = host.connect(box, gh=False).run("tyl", "dream", "--pr").stdout

    assert f"https://example.com/acme/memory/compare/main...{host.branches()[0]}?expand=1" in printed
    assert "gh is not installed" in printed


def test_without_a_remote_there_is_a_message(box):
    assert "tyl sync --remote" in box.fails("dream", "--pr")


@pytest.mark.parametrize("gh", [True, False])
def test_a_pull_request_with_nothing_left_to_decide_is_replaced(box, host, gh):
    host.connect(box, gh=gh)
    fax, wiki, _ = box.tyl("dream", "--pr")["proposals"]
    first = host.branches()
    box.tyl("review", "accept", fax["id"], wiki["id"])
    plant(box, "zip", "Remember the zip.", days=400, tags=["old"])

    assert [each["notes"] for each in box.tyl("dream", "--pr")["proposals"]] == [["zip"]]

    assert len(host.branches()) == 1
    assert host.branches() != first
    assert fades(box) == Acceptance(2, 0)


def test_boxes_that_could_not_be_read_yet_outlast_the_next_dream(box, host):
    proposals = box.tyl("dream", "--pr")["proposals"]
    host.untick(proposals[0]["id"])
    host.merge("squash")
    host.connect(box, gh=False).tyl("dream", "--pr")

    host.connect(box).tyl("sync")

    assert archived(box) == ["wiki", "zip"]
