"""The part of the primer after the rules: the task in hand or the last session, unread memos, and key notes."""

import re

from tyl.host import clock
from tyl.mind.memos import unread_memos
from tyl.primer.lines import NAME_BYTES, Section, body_of, clipped, key_note, origin, says_all, size, text_of
from tyl.primer.serving import servable
from tyl.vault.events import EventKind, read_events
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.note import Evidence, Note, Source
from tyl.vault.vault import Caller

KEY_TYPES = ("decision", "status", "lesson", "fact", "preference", "reference")
KEY_NOTES = 12
KEY_NOTE_BYTES = 280
MOST_MEMOS = 3
MEMO_BYTES = 200
HANDOVER_BYTES = 700
TASK_BYTES = 1700
RECENT_SESSIONS = 50
SESSION_BYTES = 20_000


def task_in_hand(caller: Caller) -> Section:
    events = read_events(caller.vault, caller.author.session) if caller.author.session else []
    checkpoints = [event.text for event in events if event.kind is EventKind.CHECKPOINT and not event.subagent]
    lines, room = [], TASK_BYTES
    for text in filter(str.strip, checkpoints[-1].splitlines() if checkpoints else ()):
        if room > 40:
            lines.append(f"- {clipped(text, room - 3)}")
            room -= size(lines[-1])
    return Section("The task in hand before compaction:", lines)


def last_session(caller: Caller, index: Index, scope: Scope) -> Section:
    """On this branch of this project."""
    sessions = scope._replace(projects=caller.project_ids or ("",), types=("session",), without_types=())
    branch = caller.project.branch if caller.project else ""
    note = next((note for note in index.notes(sessions, RECENT_SESSIONS) if note.text("branch") in ("", branch)), None)
    if note is None:
        return Section()
    body = body_of(note, SESSION_BYTES)
    unfinished = re.search(r"(?m)^## (?:Open|Next)\b", body)
    text = re.sub(r"(?m)^#+ (.*)", r"\1:", body[unfinished.start() if unfinished else 0 :])
    line = f"- {text_of(note._replace(body=text), HANDOVER_BYTES)}{origin(note)}"
    return Section("Where the last session on this branch stopped:", [line], [note.path], 1)


def memos(index: Index, scope: Scope) -> Section:
    """The most pressing of those that this machine has not read."""
    unread, lines = unread_memos(index, scope), []
    for memo, note in unread[:MOST_MEMOS]:
        sender = f"from {note.whose}{f' on {clipped(memo.sender, 40)}' if memo.sender else ''}"
        about = f"{clipped(note.name, NAME_BYTES)}, {memo.priority}, {sender}, {clock.age(note.created)}"
        lines.append(f"- {clipped(text_of(note, MEMO_BYTES), MEMO_BYTES)} [{about}]")
    count = f" ({MOST_MEMOS} of {len(unread):,})" if len(unread) > MOST_MEMOS else ""
    heading = f"Unread memos{count}. Tell the user; the `memos` tool reads one and marks it read:"
    return Section(heading, lines, [note.path for _, note in unread[:MOST_MEMOS]], len(lines))


def key_notes(caller: Caller, index: Index, scope: Scope, room: int, given: set[str]) -> Section:
    """Pinned notes, then the newest of each kind in turn, this project's before global ones."""
    heading, trusted = "Key notes:", scope._replace(sources=(Source.USER, Source.TEAM, Source.AGENT))
    pinnable = trusted._replace(without_types=(*scope.without_types, "rule", "identity"))
    notes = index.notes(pinnable, KEY_NOTES, pinned=True)
    for projects in filter(None, (caller.project_ids, ("",))):
        if len(notes) < KEY_NOTES:
            notes += _newest_in_turn(index, trusted._replace(projects=projects))
    # More than are wanted, since some turn out to be replaced, or loaded by the client.
    fresh = list({note.path: note for note in notes if note.path not in given}.values())[: 2 * KEY_NOTES]
    lines, whole = list[str](), list[str]()
    room -= size(heading)
    for check in servable(caller, index, scope, fresh)[:KEY_NOTES]:
        if size(line := key_note(check, KEY_NOTE_BYTES)) <= room:
            room -= size(line)
            lines.append(line)
            whole += [check.note.path] * says_all(line, check.note)
    return Section(heading, lines, whole, len(lines))


def _newest_in_turn(index: Index, scope: Scope) -> list[Note]:
    """Decisions get two turns for each of the other kinds'."""
    turns = [
        (place // 2 if type == "decision" else place, note)
        for type in KEY_TYPES
        for place, note in enumerate(index.notes(scope._replace(types=(type,)), KEY_NOTES))
        if note.evidence is not Evidence.HYPOTHESIS
    ]
    return [note for _, note in sorted(turns, key=lambda turn: turn[0])]
