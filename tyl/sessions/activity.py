"""What a run of events shows without a model: what was asked, changed and left failing."""

import re
from collections.abc import Sequence

from tyl.remember.draft import Draft, default_type
from tyl.vault.events import SHELL, Event, EventKind
from tyl.vault.notes.words import sentences

_FEW_TOOL_CALLS, _FEW_PROMPTS = 4, 3

_REMEMBER = r"(?i)(?:please,? )?remember(?: that |(?: this)?:\s*)(?=\S+\s+\S)"
_FROM_NOW_ON = r"(?i)from now on[,:]?\s+\S"
_REMEMBER_THAT = r"(?i)(?:please )?remember (?:that|this)[.!]*"


def requests(events: Sequence[Event]) -> list[str]:
    """The prompts of the session itself, not those that it gave to subagents."""
    return [
        event.text for event in events if event.kind is EventKind.PROMPT and not event.subagent and event.text.strip()
    ]


def last_answer(events: Sequence[Event]) -> str:
    answers = (event.text for event in reversed(events) if event.kind is EventKind.STOP and not event.subagent)
    return next(filter(None, answers), "")


def changed_files(events: Sequence[Event]) -> list[str]:
    """The most recently changed first."""
    edits = (event for event in reversed(events) if event.kind is EventKind.TOOL and event.changed)
    return list(dict.fromkeys(file for event in edits for file in event.files))


def failing_command(events: Sequence[Event]) -> Event | None:
    """The last command, if it failed. An earlier failure may have been solved by any command after it."""
    last = next((event for event in reversed(events) if _is_command(event) and not event.subagent), None)
    return last if last and last.kind is EventKind.FAILURE else None


def stated_task(events: Sequence[Event]) -> str:
    """The latest checkpoint that somebody wrote. Those that tyl makes by itself are `scripted`."""
    written = (event.text for event in reversed(events) if event.kind is EventKind.CHECKPOINT and not event.scripted)
    return next(written, "")


def is_slight(events: Sequence[Event]) -> bool:
    """Nothing was changed or went wrong, and little was asked or looked at."""
    return not (
        any(event.changed or event.kind is EventKind.FAILURE for event in events)
        or stated_task(events)
        or sum(event.kind is EventKind.TOOL for event in events) > _FEW_TOOL_CALLS
        or len(requests(events)) > _FEW_PROMPTS
    )


def typed(events: Sequence[Event]) -> list[Event]:
    return [event for event in events if event.kind is EventKind.PROMPT and not event.scripted and not event.subagent]


def _is_command(event: Event) -> bool:
    return event.tool == SHELL and event.kind in (EventKind.TOOL, EventKind.FAILURE)


def listed(names: Sequence[str], most: int) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")


def requested(message: str) -> Draft | None:
    """In the user's own words. With anything else in the message, only a model can tell what was meant."""
    text = re.sub(r":\s+", ": ", message.strip())  # what "Remember:" announces may start a line
    match sentences(text):
        case [only] if opening := re.match(_REMEMBER, only):
            text = only[opening.end() :]
            type = default_type(text)
        case [only] if re.match(_FROM_NOW_ON, only):
            type = "rule"
        case [first, last] if re.fullmatch(_REMEMBER_THAT, last):
            text, type = first, default_type(first)
        case _:
            return None
    if "\n" in text or text.endswith("?"):
        return None
    return Draft(text, type, quote=message, checked=True)
