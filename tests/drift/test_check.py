import shutil
import subprocess
from datetime import date, timedelta

import pytest

from tests.harness.sample_code import AUTH, CLI, CLIENT, LOOKUP, VALIDATE, replace_in
from tyl.drift.checks import check_all, check_notes, has_moved_on, refresh
from tyl.drift.findings import Finding, FindingKind, weight
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Scope

APP = "example.com/acme/app"


def days_ago(days):
    return (date.today() - timedelta(days)).isoformat()


def anchored(box, repo, body="Use `validate_key()`.", anchors=("src/auth.py#validate_key",), **properties):
    commit = box.git("rev-parse", "HEAD", cwd=repo).strip()
    return box.note("knowledge/keys.md", body, project=APP, anchors=anchors, commit=commit, **properties)


def rename(box, repo, old="validate_key", new="check_auth"):
    replace_in(repo, old, new)
    return box.commit(repo)


def kinds(box, repo=None):
    return [(finding.note, finding.kind) for finding in check_all(box.caller(repo))]


def served(box, repo, *, quick):
    caller = box.caller(repo)
    found = read_index(caller.vault, lambda index: check_notes(caller, index, index.notes(Scope()), quick=quick))
    return [finding.kind for findings in found.values() for finding in findings]


def test_a_rename_is_reported_warned_of_and_cleared_without_changing_the_vault(box, repo):
    name = box.tyl("remember", "Use `validate_key()` for every API check.", cwd=repo)["name"]
    before = box.git("rev-parse", "HEAD")
    [sound] = box.tyl("recall", "API check", "--project", ".", cwd=repo)["results"]
    box.run("tyl", "drift", "--check", cwd=repo)

    commit = rename(box, repo)
    warning = f"`validate_key` was renamed to `check_auth` in {commit[:7]} (today)."
    [stale] = box.tyl("recall", "API check", "--project", ".", cwd=repo)["results"]
    assert stale["warnings"] == [warning]
    assert stale["score"] == pytest.approx(sound["score"] / 2, abs=0.01)
    finding = Finding(name, "renamed", "validate_key", "check_auth", commit, warning)
    assert box.tyl("drift")["findings"] == [finding._asdict()]
    assert box.run("tyl", "drift", "--check", "--here", cwd=repo, check=False).returncode == 1

    box.git("revert", "--no-edit", commit, cwd=repo)
    assert box.tyl("recall", "API check", "--project", ".", cwd=repo)["results"][0]["warnings"] == []
    assert (box.git("rev-parse", "HEAD"), box.git("status", "--porcelain")) == (before, "")


def test_a_hook_says_possibly_stale_at_once_and_the_worker_finds_the_successor(box, repo):
    box.tyl("remember", "Use `validate_key()` for every API check.", cwd=repo)
    rename(box, repo)
    read = {"tool_name": "Read", "tool_input": {"file_path": str(repo / "src/auth.py")}, "tool_response": {}}
    assert "possibly stale: `validate_key` is not in src/auth.py" in box.hook("PostToolUse", repo, "s1", **read)
    box.settle()
    assert "`validate_key` was renamed to `check_auth`" in box.hook("PostToolUse", repo, "s2", **read)


SCRIPT = "class Api {\n  async send(body) {\n    return socket.send(body)\n  }\n}\n"


@pytest.mark.parametrize(
    ("anchor", "source", "head"),
    [
        ("src/client.py#Client.get", CLIENT, "def get"),
        ("src/cli.py#run", f"{CLI}    subprocess.run(words)\n", "def run"),
        ("src/limits.py#MAX_KEYS", 'MAX_KEYS = 3\nHELP = "see MAX_KEYS"\n', "MAX_KEYS"),
        ("src/api.js#Api.send", SCRIPT, "async send"),
    ],
)
def test_a_hook_is_not_fooled_by_the_same_word_elsewhere_in_the_file(box, repo, anchor, source, head):
    path, _, symbol = anchor.partition("#")
    box.write(path, source, repo)
    box.commit(repo)
    anchored(box, repo, f"Use `{symbol}`.", [anchor])
    assert served(box, repo, quick=False) == []
    box.write(path, f"\n{source}", repo)
    assert served(box, repo, quick=True) == []

    box.write(path, renamed := source.replace(head, f"{head}_v2", 1), repo)
    box.commit(repo)
    assert served(box, repo, quick=True) == [FindingKind.POSSIBLY_STALE]
    [stale] = served(box, repo, quick=False)
    box.write(path, f"\n{renamed}", repo)
    assert served(box, repo, quick=True) == [stale]
    box.write(path, source, repo)
    assert served(box, repo, quick=True) == []


def test_a_hook_says_when_a_hand_written_note_has_not_been_checked_yet(box, repo):
    box.note("knowledge/keys.md", "Use `validate_key()`.", project=APP)
    box.note("knowledge/plain.md", "Keep commits small.", project=APP)
    assert served(box, repo, quick=True) == [FindingKind.UNCHECKED]
    refresh(box.caller().vault, repo)
    assert served(box, repo, quick=True) == []


def test_the_gravest_warning_comes_first(box, repo):
    anchored(box, repo, "`lookup` serves `validate_key`.", ["src/auth.py#validate_key", "src/auth.py#lookup"])
    rewritten = "def validate_key(token):\n    with vault.session() as s:\n        yield from s.stream(token, 1, 2)\n"
    box.write("src/auth.py", rewritten, repo)
    box.commit(repo)
    assert served(box, repo, quick=False) == [FindingKind.GONE, FindingKind.CHANGED]


@pytest.mark.parametrize("visit", [check_all, lambda caller: refresh(caller.vault, caller.project.root)])
def test_a_project_that_was_checked_once_is_found_from_other_folders(box, repo, visit):
    anchored(box, repo)
    visit(box.caller(repo))
    rename(box, repo)
    assert kinds(box) == [("keys", FindingKind.RENAMED)]
    assert served(box, None, quick=False) == [FindingKind.RENAMED]


@pytest.mark.parametrize("text", ["Keys expire in `validate_key()`.", "Keys expire in src/auth.py."])
def test_a_note_follows_its_code_to_another_file(box, repo, text):
    box.tyl("remember", text, cwd=repo)
    vault = box.caller(repo).vault
    refresh(vault, repo)
    assert not has_moved_on(vault, repo)
    box.git("mv", "src/auth.py", "src/keys.py", cwd=repo)
    box.commit(repo)
    read = {"tool_name": "Read", "tool_input": {"file_path": str(repo / "src/keys.py")}, "tool_response": {}}
    assert has_moved_on(vault, repo)
    assert not box.hook("PostToolUse", repo, "s1", **read)
    box.hook("SessionEnd", repo, "s1")
    box.settle()
    assert "Keys expire" in box.hook("PostToolUse", repo, "s2", **read)


def test_a_kept_not_on_this_branch_ends_when_a_squash_merge_brings_the_code_renamed(box, repo):
    box.git("switch", "-qc", "feature", cwd=repo)
    box.write("src/auth.py", AUTH + VALIDATE.replace("validate_key", "rotate_key"), repo)
    box.commit(repo)
    anchored(box, repo, "Use rotate_key.", ["src/auth.py#rotate_key"])
    rename(box, repo, "rotate_key", "renew_key")
    box.git("switch", "-q", "main", cwd=repo)
    assert kinds(box, repo) == [("keys", FindingKind.NOT_ON_BRANCH)]
    box.git("merge", "-q", "--squash", "feature", cwd=repo)
    box.commit(repo)
    assert kinds(box, repo) == [("keys", FindingKind.RENAMED)]


def test_a_folder_with_only_ignored_leftovers_no_longer_holds(box, repo):
    for path, text in {".gitignore": "*.pyc", "old/jobs/run.py": AUTH, "old/jobs/run.pyc": ""}.items():
        box.write(path, text, repo)
    box.commit(repo)
    anchored(box, repo, "Jobs are in old/.", ["old/"])
    assert kinds(box, repo) == []
    box.git("rm", "-q", "old/jobs/run.py", cwd=repo)
    box.commit(repo)
    assert kinds(box, repo) == [("keys", FindingKind.GONE)]


def test_a_note_from_an_unmerged_branch_is_a_notice_and_is_not_injected(box, repo):
    box.git("switch", "-qc", "feature", cwd=repo)
    box.write("src/rotation.py", "def rotate_key(): pass\n", repo)
    box.commit(repo)
    box.tyl("remember", "Always call rotate_key() after a leak.", "--type", "rule", cwd=repo)
    assert "rotate_key" in box.hook("SessionStart", repo, "s1", source="startup")
    box.settle()
    box.git("switch", "-q", "main", cwd=repo)
    report = box.tyl("drift", "--check", cwd=repo)
    assert (report["findings"], [notice["kind"] for notice in report["notices"]]) == ([], ["not-on-this-branch"])
    assert "rotate_key" not in box.hook("SessionStart", repo, "s2", source="startup")
    assert "not on this branch" in box.tyl("recall", "rotate_key", cwd=repo)["results"][0]["warnings"][0]


def test_with_nothing_changed_a_check_starts_no_process(box, repo, monkeypatch):
    anchored(box, repo, anchors=["src/auth.py#validate_key", "src/auth.py#lookup", "src/cli.py"])
    rename(box, repo)
    caller = box.caller(repo)
    refresh(caller.vault, repo)

    def check(index):
        with monkeypatch.context() as patch:
            patch.setattr(subprocess, "Popen", None)
            return [check_notes(caller, index, index.notes(Scope()), quick=quick) for quick in (True, False)]

    quick, sure = read_index(caller.vault, check)
    assert quick == sure
    assert [finding.successor for finding in sure["knowledge/keys.md"]] == ["check_auth"]


def test_kept_verdicts_follow_later_edits(box, repo):
    anchored(box, repo)
    rename(box, repo)
    assert served(box, repo, quick=False) == [FindingKind.RENAMED]
    box.write("src/auth.py", (repo / "src/auth.py").read_text() + "LIMIT = 5\n", repo)
    assert served(box, repo, quick=True) == [FindingKind.RENAMED]
    rename(box, repo, "check_auth", "verify")
    assert served(box, repo, quick=True) == [FindingKind.POSSIBLY_STALE]
    assert check_all(box.caller(repo))[0].successor == "verify"
    box.write("src/compat.py", VALIDATE, repo)
    assert kinds(box, repo) == []


def test_code_that_is_cut_and_then_pasted_elsewhere_holds_again(box, repo):
    anchored(box, repo)
    box.write("src/auth.py", LOOKUP, repo)
    assert served(box, repo, quick=False) == [FindingKind.GONE]
    box.write("src/keys.py", VALIDATE, repo)
    assert served(box, repo, quick=False) == []


def test_damaged_or_unwritable_caches_change_no_verdict(box, repo):
    anchored(box, repo)
    rename(box, repo)
    expected, folder = kinds(box, repo), box.vault / ".git/tyl/index/drift"
    for file in folder.iterdir():
        file.write_bytes(file.read_bytes().replace(b"succeeded", b"holds"))
    assert kinds(box, repo) == expected == [("keys", FindingKind.RENAMED)]
    shutil.rmtree(folder)
    folder.touch()
    assert kinds(box, repo) == expected


def test_each_worktree_gets_its_own_verdict(box, repo):
    anchored(box, repo)
    box.git("worktree", "add", "-q", other := box.home / "other", cwd=repo)
    rename(box, other)
    assert (kinds(box, repo), kinds(box, other)) == ([], [("keys", FindingKind.RENAMED)])


def test_a_project_that_is_missing_or_replaced_is_no_finding(box, repo):
    anchored(box, repo, type="fact", created=days_ago(99))
    caller = box.caller(repo)
    caller.vault.record_checkout(caller.project)
    repo.rename(box.home / "away")
    assert kinds(box) == []
    box.project("other").rename(repo)
    assert kinds(box) == []


def test_a_note_corrected_by_hand_is_clear_though_its_anchors_are_old(box, repo):
    anchored(box, repo, "Use `check_auth()`.")
    rename(box, repo)
    assert kinds(box, repo) == []


def test_a_bare_file_name_holds_wherever_the_file_goes(box, repo):
    anchored(box, repo, "Keys are checked in auth.py.", ["src/auth.py"])
    box.git("mv", "src", "lib", cwd=repo)
    assert kinds(box, repo) == []
    box.git("mv", "lib/auth.py", "lib/keys.py", cwd=repo)
    assert [finding.successor for finding in check_all(box.caller(repo))] == ["lib/keys.py"]


def test_confirming_clears_changed(box, repo):
    name = box.tyl("remember", "validate_key() is slow.", cwd=repo)["name"]
    box.write("src/auth.py", "def validate_key(token):\n    return jwt.decode(token, PEM, ['RS256'])['sub']\n", repo)
    box.commit(repo)
    assert kinds(box, repo) == [(name, FindingKind.CHANGED)]
    box.tyl("confirm", name, cwd=repo)
    assert kinds(box, repo) == []


def test_a_hand_written_note_is_stale_whether_the_rename_came_after_it_or_before(box):
    def on(day):
        box.env["GIT_COMMITTER_DATE"] = f"{days_ago(day)}T12:00:00"

    on(30)
    repo = box.project(files={"src/auth.py": AUTH})
    on(12)
    rename(box, repo)
    del box.env["GIT_COMMITTER_DATE"]
    early = box.note("knowledge/early.md", "Use validate_key.", project=APP, created=days_ago(20))
    box.note("knowledge/late.md", "Keys go through validate_key.", project=APP, created=days_ago(5))
    text = early.read_bytes()
    assert served(box, repo, quick=False) == [FindingKind.RENAMED] * 2
    dated = {finding.note for finding in check_all(box.caller(repo)) if finding.message.endswith("(12 days ago).")}
    assert (dated, early.read_bytes()) == ({"early", "late"}, text)


def test_broken_links(box):
    box.write("knowledge/chart.png", b"")
    box.note("knowledge/a.md", "[[b]] ![[chart.png]] [[#top]] `[[in code]]` [[c|see]]", supersedes=["[[forgotten]]"])
    box.note("knowledge/b.md", "B")
    assert [(finding.kind, finding.mention) for finding in check_all(box.caller())] == [(FindingKind.BROKEN_LINK, "c")]
    box.note("knowledge/c.md", "C")
    assert kinds(box) == []


def test_which_notes_age(box, repo):
    notes = {
        "fact-aged": {"type": "fact", "project": APP, "created": days_ago(31)},
        "fact-young": {"type": "fact", "project": APP, "created": days_ago(29)},
        "fact-confirmed": {"type": "fact", "project": APP, "created": days_ago(99), "confirmed": days_ago(3)},
        "fact-general": {"type": "fact", "created": days_ago(400)},
        "status-aged": {"type": "status", "created": days_ago(61)},
        "status-young": {"type": "status", "created": days_ago(59)},
        "reference-aged": {"type": "reference", "created": days_ago(91)},
        "reference-young": {"type": "reference", "created": days_ago(89)},
        "rule": {"type": "rule", "project": APP, "created": days_ago(900)},
        "dated-aged": {"type": "rule", "stale_after": days_ago(1)},
        "dated-young": {"type": "status", "created": days_ago(99), "stale_after": days_ago(-1)},
        "dated-confirmed": {"stale_after": days_ago(9), "confirmed": days_ago(2)},
    }
    for name, properties in notes.items():
        box.note(f"knowledge/{name}.md", "Text.", **properties)
    anchored(box, repo, type="fact", created=days_ago(99))
    assert sorted(kinds(box, repo)) == sorted((name, FindingKind.AGED) for name in notes if name.endswith("-aged"))


def test_three_agent_updates_are_unconfirmed_until_the_user_confirms(box):
    def save(number, source):
        box.note("knowledge/port.md", f"Version {number}.", source="agent")
        box.commit(message=f"Save\n\nTyl-Source: {source}")
        return kinds(box)

    assert [save(number, source) for number, source in enumerate(("agent", "agent", "system", "agent"))] == [[]] * 4
    assert save(4, "agent") == [("port", FindingKind.UNCONFIRMED)]
    assert served(box, None, quick=True) == [FindingKind.UNCONFIRMED]
    box.tyl("confirm", "port")
    assert served(box, None, quick=True) == kinds(box) == []


def test_each_cause_lowers_the_rank_once():
    def of(*found):
        return weight([Finding("n", kind, None, None, None, "") for kind in found])

    assert (of(), of(FindingKind.CHANGED), of(FindingKind.RENAMED, FindingKind.GONE), of(FindingKind.UNCONFIRMED)) == (
        1,
        1,
        0.5,
        0.3,
    )
    assert of(FindingKind.BROKEN_LINK, FindingKind.AGED) == pytest.approx(0.4)
