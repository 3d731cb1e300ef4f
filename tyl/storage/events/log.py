"""What happened in a session, in one format for every client."""

import os
from collections.abc import Iterable
from enum import StrEnum
from time import time as now
from typing import Any, NamedTuple

from tyl.storage.events import cleaning
from tyl.storage.events.lines import append_line, read_lines
from tyl.storage.events.sessions import LOG_FILE, is_known, make_session_folder, session_folder, update_session
from tyl.storage.store.caller import Caller
from tyl.storage.store.vault import Vault

# In characters. What people and the agent say is worth more room than what tools are given and return.
WORDS_LIMIT = 20_000
TOOL_LIMIT = 3_000
NAME_LIMIT = 500
FILES_LIMIT = 50

SHELL = "Bash"  # the name of every client's shell tool in the log


class Kind(StrEnum):
    START = "start"  # text: startup, resume or clear
    END = "end"
    PROMPT = "prompt"  # text: what was typed; in a reply, tool and output say which call or question it answers
    TOOL = "tool"  # text: the command, or the tool's input; output: its result, unless that is a file's content
    FAILURE = "failure"  # the same, with the error as output
    STOP = "stop"  # text: the agent's answer
    COMPACTION = "compaction"
    CHECKPOINT = "checkpoint"  # text: the task in hand


class Event(NamedTuple):
    kind: Kind
    text: str = ""
    tool: str = ""
    output: str = ""
    files: tuple[str, ...] = ()  # that the tool read or changed; from the project's root where they are inside it
    changed: bool = False  # whether it changed them
    subagent: str = ""  # its id; such a prompt was written by the agent
    scripted: bool = False  # not typed by a person: a prompt of `claude -p`, a plan, a notice, a picked option
    clipped: bool = False
    time: float = 0  # seconds since the epoch; `append` fills it in


def append(caller: Caller, event: Event) -> None:
    """Add to the session `caller.author.session`, without secrets, without tyl's own notes, and within the limits."""
    vault, session, time = caller.vault, caller.author.session, event.time or now()
    log = make_session_folder(vault, session) / LOG_FILE
    append_line(log, _cleaned(vault, event)._replace(time=time)._asdict())
    if event.time:  # the file's time is the session's last activity
        os.utime(log, (time, time))
    if event.kind in (Kind.START, Kind.PROMPT, Kind.END) or not is_known(vault, session):
        update_session(caller, time, ended=event.kind is Kind.END)


def amend(vault: Vault, session: str, prompts: Iterable[Event]) -> None:
    """Add the prompts that the log lacks, and mark as scripted those that it took for the user's."""
    log = session_folder(vault, session) / LOG_FILE
    logged: dict[tuple[str, ...], list[Event]] = {}
    for event in read_events(vault, session):
        if event.kind is Kind.PROMPT:
            logged.setdefault(_said(event), []).append(event)
    active = log.stat().st_mtime
    for prompt in (_cleaned(vault, prompt) for prompt in prompts):
        if _said(prompt) not in logged:
            append_line(log, {**prompt._asdict(), "late": True})
            logged[_said(prompt)], active = [], max(active, prompt.time)
        for known in logged[_said(prompt)]:
            if prompt.scripted and not known.scripted:
                append_line(log, {"disowned": known.time})
    os.utime(log, (active, active))  # the file's time is the session's last activity


def read_events(vault: Vault, session: str) -> list[Event]:
    """In order. The events up to a `catch_up` keep their positions for good, so their count is a watermark."""
    events: list[Event] = []

    def place(*, disowned: float = 0, late: bool = False, **fields: Any) -> None:
        if disowned:
            for position, each in enumerate(events):
                if each.kind is Kind.PROMPT and each.time == disowned:
                    events[position] = each._replace(scripted=True)
            return
        event, position = _event(**fields), len(events)
        if late and _said(event) in map(_said, events):  # two processes caught up at once
            return
        while late and position and events[position - 1].time > event.time and events[position - 1].kind != Kind.START:
            position -= 1
        events.insert(position, event)

    read_lines(session_folder(vault, session) / LOG_FILE, place)
    return events


def _said(prompt: Event) -> tuple[str, ...]:
    return prompt.text.strip(), prompt.tool, prompt.output, prompt.subagent


def _cleaned(vault: Vault, event: Event) -> Event:
    is_tool = event.kind in (Kind.TOOL, Kind.FAILURE)
    repeats_notes = is_tool and cleaning.reads_memory(vault, event.tool, event.text)
    text, text_clipped = cleaning.clean(event.text, TOOL_LIMIT if is_tool else WORDS_LIMIT)
    output, output_clipped = cleaning.clean("" if repeats_notes else event.output, TOOL_LIMIT)
    tool, subagent, *files = (
        cleaning.clean(name, NAME_LIMIT)[0] for name in (event.tool, event.subagent, *event.files[:FILES_LIMIT])
    )
    clipped = event.clipped or text_clipped or output_clipped or len(event.files) > FILES_LIMIT
    return event._replace(text=text, tool=tool, output=output, files=tuple(files), subagent=subagent, clipped=clipped)


def _event(kind: str, files: tuple[str, ...] = (), **fields: Any) -> Event:
    return Event(Kind(kind), files=tuple(files), **{name: fields[name] for name in Event._fields if name in fields})
