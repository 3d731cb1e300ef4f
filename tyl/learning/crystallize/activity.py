"""What a run of events shows without a model: what was asked, changed and left failing."""

from collections.abc import Sequence

from tyl.storage.events.log import SHELL, Event, Kind

_FEW_TOOL_CALLS, _FEW_PROMPTS = 4, 3


def requests(events: Sequence[Event]) -> list[str]:
    """The prompts of the session itself, not those that it gave to subagents."""
    return [event.text for event in events if event.kind is Kind.PROMPT and not event.subagent and event.text.strip()]


def last_answer(events: Sequence[Event]) -> str:
    answers = (event.text for event in reversed(events) if event.kind is Kind.STOP and not event.subagent)
    return next(filter(None, answers), "")


def changed_files(events: Sequence[Event]) -> list[str]:
    """The most recently changed first."""
    edits = (event for event in reversed(events) if event.kind is Kind.TOOL and event.changed)
    return list(dict.fromkeys(file for event in edits for file in event.files))


def failing_command(events: Sequence[Event]) -> Event | None:
    """The last command, if it failed. An earlier failure may have been solved by any command after it."""
    last = next((event for event in reversed(events) if _is_command(event) and not event.subagent), None)
    return last if last and last.kind is Kind.FAILURE else None


def stated_task(events: Sequence[Event]) -> str:
    """The latest checkpoint that somebody wrote. Those that tyl makes by itself are `scripted`."""
    written = (event.text for event in reversed(events) if event.kind is Kind.CHECKPOINT and not event.scripted)
    return next(written, "")


def is_slight(events: Sequence[Event]) -> bool:
    """Nothing was changed or went wrong, and little was asked or looked at."""
    return not (
        any(event.changed or event.kind is Kind.FAILURE for event in events)
        or stated_task(events)
        or sum(event.kind is Kind.TOOL for event in events) > _FEW_TOOL_CALLS
        or len(requests(events)) > _FEW_PROMPTS
    )


def typed(events: Sequence[Event]) -> list[Event]:
    return [event for event in events if event.kind is Kind.PROMPT and not event.scripted and not event.subagent]


def _is_command(event: Event) -> bool:
    return event.tool == SHELL and event.kind in (Kind.TOOL, Kind.FAILURE)


def listed(names: Sequence[str], most: int) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")
