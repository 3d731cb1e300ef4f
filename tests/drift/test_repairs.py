import pytest

from tests.harness.sample_code import LOOKUP, replace_in
from tyl.drift.checks import check_all
from tyl.review.repairs import repairs


def test_an_accepted_repair_renames_text_title_and_anchors(box, repo):
    saved = box.tyl("remember", "Use `validate_key()` for every API check.", cwd=repo)
    replace_in(repo, "validate_key", "check_auth")
    assert box.tyl("drift", "--propose", cwd=repo)["proposals"] == []
    commit = box.commit(repo)
    [proposal] = box.tyl("drift", "--propose", cwd=repo)["proposals"]
    assert proposal["kind"] == "repair"
    assert [again["id"] for again in box.tyl("drift", "--propose", cwd=repo)["proposals"]] == [proposal["id"]]
    assert "check_auth" not in (box.vault / saved["path"]).read_text()

    box.tyl("review", "accept", proposal["id"])
    note = box.tyl("show", saved["name"], cwd=repo)
    assert (note["anchors"], note["commit"]) == (["src/auth.py#check_auth"], commit[:12])
    assert "validate_key" not in (box.vault / saved["path"]).read_text()
    assert box.tyl("drift", cwd=repo)["findings"] == []


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        (
            "run",
            "main",
            "`run` may run twice; so may cli.run(), unlike asyncio.run().",
            "`main` may run twice; so may cli.main(), unlike asyncio.run().",
        ),
        (
            "get(self, path",
            "fetch(self, path",
            "We get JSON from `Client.get`, not `requests.get`.",
            "We get JSON from `Client.fetch`, not `requests.get`.",
        ),
        ("Client", "Session", "`Client.get` is slow.", "`Session.get` is slow."),
        (
            "validate_key",
            "check_auth",
            "validate_key, not validate_keys; see http://x.test/validate_key",
            "check_auth, not validate_keys; see http://x.test/validate_key",
        ),
        ("validate_key", "check_auth", "用validate_key检查。", "用check_auth检查。"),
        ("--dry-run", "--dry", "Try --dry-run first.", "Try --dry first."),
        ("validate_key", "check_auth", "Prefer validate_key to the vendor's check_auth.", None),
    ],
)
def test_only_the_name_is_swapped(box, repo, old, new, before, after):
    box.write("knowledge/n.md", f"---\r\nproject: example.com/acme/app  # ours\r\n---\r\n{before}\r\n")
    check_all(box.caller(repo))
    replace_in(repo, old, new)
    box.commit(repo)
    expected = [f"---\r\nproject: example.com/acme/app  # ours\r\n---\r\n{after}\r\n"] if after else []
    assert [idea.files["knowledge/n.md"] for idea in repairs(box.caller(repo))] == expected


def test_a_member_with_a_new_name_and_a_new_class_is_named_in_full_and_not_half_repaired(box, repo):
    box.tyl("remember", "`Client.get` is slow.", cwd=repo)
    for old, new in (("Client", "Session"), ("get(self, path", "fetch(self, path")):
        replace_in(repo, old, new)
        box.commit(repo)
    assert [finding.successor for finding in check_all(box.caller(repo))] == ["Session.fetch"]
    assert list(repairs(box.caller(repo))) == []


def test_a_repair_hides_no_other_finding(box, repo):
    saved = box.tyl("remember", "See src/cli.py:3 before you call validate_key().", cwd=repo)
    box.git("mv", "src/cli.py", "src/main.py", cwd=repo)
    box.write("src/auth.py", LOOKUP, repo)
    box.commit(repo)
    [idea] = repairs(box.caller(repo))
    assert "See src/main.py:3 before" in box.write(saved["path"], idea.files[saved["path"]]).read_text()
    assert [(finding.kind, finding.mention) for finding in check_all(box.caller(repo))] == [("gone", "validate_key")]


def test_review_drafts_the_repairs_itself(box, repo):
    box.tyl("remember", "Use `validate_key()` for every API check.", cwd=repo)
    replace_in(repo, "validate_key", "check_auth")
    box.commit(repo)
    [proposal] = box.tyl("review")["proposals"]
    assert proposal["kind"] == "repair" and "check_auth" in proposal["summary"]
