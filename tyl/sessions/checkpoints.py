"""Keep the task in hand in the session's log, so that the primer can bring it back after compaction."""

from collections.abc import Sequence

from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.sessions import activity
from tyl.vault.events import Event, EventKind, append, read_events
from tyl.vault.session_folders import latest_session, make_session_folder
from tyl.vault.vault import Caller

EVERY_TURNS = 10
LONGEST_TEXT = 2000
_RECENT_REQUESTS = 3
_TASK_BYTES = 25  # a shorter prompt, such as "yes, go on", does not say what the task is


class Checkpoint(NamedTuple):
    session: str
    text: str


def checkpoint(caller: Caller, text: str = "") -> Checkpoint:
    """Save `text`, or else what the events show, in the caller's session or the project's latest."""
    if len(text) > LONGEST_TEXT:
        raise TylError(f"A checkpoint holds at most {LONGEST_TEXT:,} characters; say only the task and the next step.")
    if not caller.author.session:
        if not (session := latest_session(caller.vault, caller.project_ids, caller.author.client)):
            raise TylError('No session has been captured here; `tyl remember --type status "…"` saves a note instead.')
        caller = caller._replace(author=caller.author._replace(session=session.id, client=session.client))
    written = redact(text).text.strip()
    if not (text := written or task_in_hand(read_events(caller.vault, caller.author.session))):
        raise TylError("Nothing has happened in this session yet; give the checkpoint's text.")
    append(caller, Event(EventKind.CHECKPOINT, text, scripted=not written))
    return Checkpoint(caller.author.session, text)


def checkpoint_if_due(caller: Caller, *, compacting: bool) -> None:
    """Call this at the end of each turn, and before compaction."""
    if (compacting or _count_turn(caller) % EVERY_TURNS == 0) and (
        text := task_in_hand(read_events(caller.vault, caller.author.session))
    ):
        append(caller, Event(EventKind.CHECKPOINT, text, scripted=True))


def task_in_hand(events: Sequence[Event]) -> str:
    """A few lines, the most useful first. They hold no tool output, which could speak to the agent."""
    asked = activity.requests(events)
    telling = [text for text in asked[:-1] if len(text.encode()) >= _TASK_BYTES] + asked[-1:]
    failing = activity.failing_command(events)
    parts = [
        ("Noted earlier", activity.stated_task(events), 600),
        ("First asked", telling[0] if len(telling) > _RECENT_REQUESTS else "", 200),
        *(("Asked", text, 200) for text in telling[-_RECENT_REQUESTS:-1]),
        ("Last asked", telling[-1] if telling else "", 400),
        ("Changed", activity.listed(activity.changed_files(events), 8), 300),
        ("Failing", failing.text if failing else "", 150),
        ("Last answer", activity.last_answer(events), 300),
    ]
    return "\n".join(f"{label}: {one_line(text, width)}" for label, text, width in parts if text)


def _count_turn(caller: Caller) -> int:
    """One byte a turn, so that the turns between checkpoints need not read the log."""
    with open(make_session_folder(caller.vault, caller.author.session) / "turns", "ab") as turns:
        turns.write(b".")
        return turns.tell()
