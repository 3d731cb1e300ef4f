import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tyl.vault.events import SHELL, TOOL_LIMIT, EventKind, read_events
from tyl.vault.session_folders import LOG_FILE, events_folder, session_folder
from tyl.vault.shown import Occasion, in_context, read_shown, record_shown

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def on_disk(vault):
    return b"".join(file.read_bytes() for file in events_folder(vault).rglob("*") if file.is_file()).decode()


def test_events_come_back_in_order_with_their_fields(vault, log):
    log(EventKind.PROMPT, "Привет\u2028\nworld", scripted=True, time=1000.5)
    log(EventKind.TOOL, tool="Edit", files=("a.py",), changed=True, subagent="x")
    prompt, edit = read_events(vault, "s1")
    assert (prompt.kind, prompt.text, prompt.scripted, prompt.time) == ("prompt", "Привет\u2028\nworld", True, 1000.5)
    assert (edit.tool, edit.files, edit.changed, edit.subagent) == ("Edit", ("a.py",), True, "x")
    assert edit.time > prompt.time


def test_a_torn_line_costs_no_other_event(vault, log):
    log(text="first")
    with open(session_folder(vault, "s1") / LOG_FILE, "ab") as file:
        file.write('\n{"kind": "prompt", "text": "é'.encode()[:-1])
    log(text="second")
    assert [event.text for event in read_events(vault, "s1")] == ["first", "second"]


def test_writers_at_once_lose_nothing_and_each_keeps_its_order(vault, log):
    def write(writer):
        for number in range(20):
            log(EventKind.PROMPT, f"{number} " + "word " * 2000, subagent=f"w{writer}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    events = read_events(vault, "s1")
    for writer in range(8):
        assert [int(event.text[:2]) for event in events if event.subagent == f"w{writer}"] == list(range(20))


def test_secrets_are_gone_from_every_field_before_the_disk(vault, log):
    log(EventKind.PROMPT, f"use {TOKEN} and <private>my diagnosis</private>")
    log(EventKind.TOOL, "psql postgres://sam:hunter2secret@db/app", tool=SHELL, output=TOKEN, files=(f"{TOKEN}.txt",))
    assert "psql postgres://" in on_disk(vault)
    assert not [secret for secret in (TOKEN, "diagnosis", "hunter2secret") if secret in on_disk(vault)]


@pytest.mark.parametrize("length", [TOOL_LIMIT // 2 - 20, 99_980, 2_000_000])
def test_clipping_never_leaves_a_piece_of_a_secret(vault, log, length):
    log(EventKind.TOOL, output="." * length + f" {TOKEN} " + "." * (TOOL_LIMIT * 2))
    log(EventKind.TOOL, output="<private>" + "." * length + "diagnosis</private>")
    assert "a1B2c3" not in on_disk(vault)
    assert "diagnosis" not in on_disk(vault)


def test_a_long_output_keeps_its_start_and_its_end_and_is_marked(vault, log):
    log(EventKind.FAILURE, output="collecting\n" + "line\n" * 5000 + "3 failed")
    (event,) = read_events(vault, "s1")
    assert event.clipped and "characters clipped" in event.output
    assert event.output.startswith("collecting") and event.output.endswith("3 failed")
    assert len(event.output) < TOOL_LIMIT + 50


def test_what_is_typed_after_a_huge_paste_is_kept_without_its_secrets(vault, log):
    log(EventKind.PROMPT, "Look:\n" + "a line of the log\n" * 20_000 + f"{TOKEN}\nno, use pnpm")
    (event,) = read_events(vault, "s1")
    assert event.clipped and event.text.startswith("Look:") and event.text.endswith("\nno, use pnpm")
    assert "a1B2c3" not in on_disk(vault)


def test_injected_notes_are_not_kept(vault, log):
    log(EventKind.STOP, 'before <tyl-notes kind="primer">\nUse tabs\n</tyl-notes> after <tyl-notes>\nUse spa')
    assert read_events(vault, "s1")[0].text == "before  after "


@pytest.mark.parametrize(
    ("tool", "command", "kept"),
    [
        ("mcp__tyl__recall", "query: tabs", False),
        (SHELL, "tyl recall tabs", False),
        (SHELL, "cd x && '/opt/my tools/tyl' show tabs | head", False),
        (SHELL, "cat ~/tyl/knowledge/tabs.md", False),
        (SHELL, "grep -r tabs {vault}", False),
        (SHELL, "stylelint src", True),
        (SHELL, "pytest tyl/host", True),
        ("mcp__other__recall", "query: tabs", True),
    ],
)
def test_what_the_agent_reads_from_memory_is_not_kept(vault, log, tool, command, kept):
    log(EventKind.TOOL, command.format(vault=vault.root), tool=tool, output="Use tabs")
    assert read_events(vault, "s1")[0].output == ("Use tabs" if kept else "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_only_the_owner_can_read_events(vault, log):
    log(text="hello")
    folder = session_folder(vault, "s1")
    assert not any(path.stat().st_mode & 0o077 for path in (events_folder(vault), folder, *folder.iterdir()))


def test_notes_leave_the_context_at_compaction_but_stay_on_record(vault):
    record_shown(vault, "s1", Occasion.PRIMER, ["a.md"], "x" * 400)
    record_shown(vault, "s1", Occasion.FILE, ["b.md"], "x", subagent="explorer")
    record_shown(vault, "s1", Occasion.SAVED, ["own.md"])
    assert in_context(vault, "s1") == {"a.md", "own.md"}
    record_shown(vault, "s1", Occasion.COMPACTION)
    assert (in_context(vault, "s1"), in_context(vault, "s1", "explorer")) == (set(), {"b.md"})
    assert [(shown.notes, shown.tokens) for shown in read_shown(vault, "s1")] == [(("a.md",), 100), (("b.md",), 1)]
