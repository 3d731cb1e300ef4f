"""Input past a limit is refused in a line, within a cap on memory. No name or symlink leads outside the vault."""

import json
import sys

import pytest

from tyl.vault.commits import Change, commit_waiting, save
from tyl.vault.gate import PIECE_BYTES
from tyl.vault.hand_edits import commit_hand_edits
from tyl.vault.vault import USER, Vault

CAP_KB = 400_000
HUGE = 2 * CAP_KB * 1000
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))

capped = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on a process's data")


def within_cap(box, *words, **options):
    done = box.run("sh", "-c", f'ulimit -d {CAP_KB}; ulimit -t 20; exec tyl "$@"', "sh", *words, check=False, **options)
    assert done.returncode in (0, 1)
    assert "Unexpected" not in done.stderr
    assert done.stderr.count("\n") <= 1
    return done.stdout + done.stderr


def hook_within_cap(box, event, **fields):
    payload = {"hook_event_name": event, "cwd": str(box.home), "session_id": "s", "transcript_path": "", **fields}
    answer = within_cap(box, "hook", stdin=json.dumps(payload))
    log = box.home / ".cache/tyl/failures.log"
    logged = log.read_text() if log.exists() else ""
    assert "Unexpected" not in logged
    return json.loads(answer or "{}"), logged


def sparse(box, path, start):
    with open(box.write(path, start), "r+b") as file:
        file.truncate(HUGE)


@capped
@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"---\n{LAUGHS}---\n", "aliases"),
        (f"---\na: {'[' * 40_000}\n---\n", "nest"),
        (f"---\na: {'x' * 200_000}\n---\n", "100,000"),
        ("word " * 600_000, "1,000,000"),
    ],
    ids=["aliases", "nesting", "header", "size"],
)
def test_a_note_past_a_limit_is_named_and_harms_no_other(box, text, said):
    box.write("big.md", text)
    box.note("rule.md", "Always feed the zebra", type="rule")
    assert said in within_cap(box, "lint")
    assert "zebra" in within_cap(box, "recall", "zebra")
    assert "zebra" in json.dumps(hook_within_cap(box, "SessionStart", source="startup")[0])
    within_cap(box, "confirm", "big")


@capped
def test_files_larger_than_memory_are_not_read_whole(box):
    sparse(box, "video.mp4", b"\0")
    assert "video.mp4:1: Held back, as it is over 100 MB" in within_cap(box, "lint")
    sparse(box, "dump.md", b"A zebra\n")
    assert "dump" in within_cap(box, "list")
    assert "bytes" in within_cap(box, "confirm", "dump")


def test_a_secret_deep_in_a_large_file_is_found_on_its_line(box):
    box.write("log.txt", f"{'.' * 99}\n" * (lines := PIECE_BYTES // 40) + f"{TOKEN}\n")
    assert [(held.path, held.line) for held in commit_hand_edits(Vault(box.vault)).held_back] == [
        ("log.txt", lines + 1)
    ]


@capped
@pytest.mark.parametrize(
    ("command", "size", "said"),
    [("recall", 1_500_000, "1,000,000"), ("remember", 1_500_000, "1,000,000"), ("remember", 9_000_000, "2,000,000")],
)
def test_a_text_past_a_limit_is_refused(box, command, size, said):
    assert said in within_cap(box, command, "-", stdin="word " * (size // 5))


@capped
@pytest.mark.parametrize("size", [20_000_000, 70_000_000])
def test_a_huge_event_is_clipped_or_passed_over(box, size):
    text = "word " * (size // 5)
    hook_within_cap(box, "UserPromptSubmit", prompt=text)
    _, logged = hook_within_cap(box, "PostToolUse", tool_name="Bash", tool_input={"command": "x"}, tool_response=text)
    assert ("64 MB" in logged) == (size > 64 << 20)
    assert sum(file.stat().st_size for file in box.vault.glob(".git/tyl/events/**/*")) < 100_000


@capped
@pytest.mark.parametrize(
    ("text", "said"),
    [("folder = " + "[" * 50_000, "nested too deeply"), ("folder" + ".a" * 90_000 + " = 1", "dots"), (None, "bytes")],
    ids=["nesting", "dots", "size"],
)
def test_settings_past_a_limit_are_refused(box, text, said):
    box.write("tyl.toml", text) if text else sparse(box, "tyl.toml", b"format = 1\n")
    assert said in within_cap(box, "recall", "x")
    assert said in hook_within_cap(box, "SessionStart", source="startup")[1]


def test_no_command_reads_or_changes_a_file_outside_the_vault(box):
    outside = box.write("outside/private.md", "The okapi is private\n", box.home)
    (box.vault / "linked.md").symlink_to(outside)
    for folder in ("door", "knowledge", "journal", "people", "shared"):
        (box.vault / folder).symlink_to(outside.parent)
    box.write("embeds.md", "---\npublish: true\n---\n![[linked]] ![[door/private]] ![](../outside/private.md)")
    box.commit()
    names = ("linked", "door/private.md", "../outside/private.md", outside)
    commands = [[command, name] for command in ("show", "confirm", "forget", "why", "edit") for name in names]
    commands += map(str.split, ("recall private", "list", "export", "primer", "dream", "lint", "show embeds", "wander"))
    commands += map(str.split, ("remember Fact", "memo send a b", "people add Ann", "journal add Today", "site build"))
    commands += [["import", "markdown", box.write("old/a.md", "Old", box.home).parent], ["undo", "HEAD"]]
    for words in commands:
        done = box.run("tyl", *words, check=False, env={"EDITOR": "cat"})
        assert done.returncode in (0, 1), words
        assert "okapi" not in done.stdout + done.stderr, words
        assert "Unexpected" not in done.stderr, words
    box.settle()
    assert list(outside.parent.iterdir()) == [outside]
    files = (file for file in box.home.rglob("*") if file.is_file() and not file.is_symlink())
    assert [file for file in files if b"okapi" in file.read_bytes()] == [outside]


def test_a_folder_that_became_a_symlink_holds_up_no_commit(box):
    vault, lock = Vault(box.vault), box.write(".git/refs/heads/main.lock", "")
    assert save(vault, {"moved/waiting.md": "Waiting"}, Change("Wait", "edit", USER)) is None
    lock.unlink()
    (box.vault / "moved").rename(box.home / "moved")
    (box.vault / "moved").symlink_to(box.home / "moved")
    assert commit_waiting(vault)
    commit_hand_edits(vault)
    assert box.git("status", "--porcelain") == ""
    assert box.git("ls-files", "moved") == "moved\n"
