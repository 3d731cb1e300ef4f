"""The note that says what a session did and where it stopped."""

import re
from collections.abc import Sequence

from tyl.host.messages import one_line
from tyl.remember.attribution import typed_text
from tyl.remember.draft import Draft
from tyl.remember.saving import Saved, remember
from tyl.sessions import activity
from tyl.sessions.activity import requested
from tyl.sessions.crystallizing.model_request import Summary
from tyl.vault.events import Event, EventKind
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.names import title_of
from tyl.vault.notes.note import Note
from tyl.vault.session_folders import Session
from tyl.vault.vault import Caller

_LINES, _WIDTH, _FILES = 12, 400, 30
_RECENT_NOTES = 200


def plain_summary(events: Sequence[Event], before: Summary) -> Summary:
    """What the events show by themselves, added to what is known of the session's earlier part."""
    asked = list(filter(None, map(_request, activity.requests(events))))
    answer = activity.last_answer(events)
    turns = [event for event in events if event.kind in (EventKind.PROMPT, EventKind.STOP) and not event.subagent]
    unanswered = _request(turns[-1].text) if turns and turns[-1].kind is EventKind.PROMPT else ""
    failing = activity.failing_command(events)
    unfinished = [
        activity.stated_task(events),
        f"The last command failed: {_code(one_line(failing.text, 200))}" if failing else "",
        f"No answer was given to: {unanswered}" if unanswered else "",
    ]
    telling = next((prompt for prompt in asked if prompt.count(" ") >= 3), asked[0] if asked else "")
    requests = [*before.asked, *(one_line(prompt, _WIDTH) for prompt in asked)]
    return Summary(
        before.title or title_of(telling),
        [*before.done, *([one_line(answer, _WIDTH)] if answer else [])][-_LINES:] or ["No answer was recorded."],
        [one_line(line, _WIDTH) for line in unfinished if line],
        asked=requests[:1] + requests[1:][1 - _LINES :],
    )


def render(summary: Summary, events: Sequence[Event] = ()) -> str:
    """Open and Next come last, since the primer shows the note from there on."""
    changed = activity.listed([_code(file) for file in activity.changed_files(events)], _FILES)
    sections = {
        "Done": _items(summary.done),
        "Asked": _items(summary.asked),
        "Changed": changed,
        "Open": _items(summary.open),
        "Next": _items(summary.next),
    }
    return "\n\n".join(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)


def find_session_note(caller: Caller, path: str) -> Note | None:
    """By its property as well, in case the user moved it or tyl crashed before it had recorded the path."""
    scope = Scope(types=("session",), projects=caller.project_ids or ("",))

    def find(index: Index) -> Note | None:
        recent = (note for note in index.notes(scope, _RECENT_NOTES) if note.text("session") == caller.author.session)
        return index.note(path) or next(recent, None)

    return read_index(caller.vault, find)


def save_session_note(caller: Caller, session: Session, title: str, body: str, day: str, old: Note | None) -> Saved:
    properties = {"created": day, "branch": session.branch, "session": session.id, "client": session.client}
    title = one_line(title, 100) or f"Session of {day}"
    return remember(caller, Draft(body, "session", title, amends=old.path if old else "", properties=properties))


def _request(prompt: str) -> str:
    """Without what is marked as pasted, and without a request that has its own note."""
    return "" if requested(prompt) else typed_text(prompt)


def _items(lines: Sequence[str]) -> str:
    return "\n".join(f"- {_as_text(one_line(line, _WIDTH))}" for line in lines[:_LINES] if line.strip())


def _as_text(line: str) -> str:
    """A shell's `[[`, a `#define` or a `<div>` in a prompt is no link, tag or markup."""
    code_or_markup = r"(`+).*?\1|\[(?=\[)|(?<=\])\(|<|%(?=%)|(?<!\S)#"
    return re.sub(code_or_markup, lambda mark: mark[0] if mark[1] else f"\\{mark[0]}", line)


def _code(text: str) -> str:
    return f"`{text}`".replace("\n", " ") if "`" not in text else text
