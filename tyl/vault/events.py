"""What happened in a session, in one format for every client: cleaned, appended to its log, and read back."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from time import time as now
lazy import _winapi
lazy import msvcrt
lazy from bisect import bisect_left
lazy from typing import Any

from tyl.host.records import NamedTuple
from tyl.vault.vault import Caller, Vault
lazy from tyl.host.secrets.redact import redact, redact_private
lazy from tyl.vault.session_folders import LOG_FILE, is_known, make_session_folder, session_folder, update_session

# In characters. What people and the agent say is worth more room than what tools are given and return.
WORDS_LIMIT = 20_000
TOOL_LIMIT = 3_000
NAME_LIMIT = 500
FILES_LIMIT = 50

SHELL = "Bash"  # the name of every client's shell tool in the log


OWN_TOOLS = "mcp__tyl__"
PLUGIN_TOOLS = "mcp__plugin_tyl_tyl__"  # the same, as Claude Code names them when they come with the plugin
_to_json = json.JSONEncoder(ensure_ascii=False).encode
_FENCE = "<tyl-notes"
_REDACTED_WHOLE = 100_000  # characters
_MARGIN = 20_000  # characters; more than the longest private key

_OPENING = r'''(?s:```.*?(?:```|\Z)|""".*?""")|(?m:^[ \t]*>.*|(?:^|(?=<pasted))<(?P<tag>[\w-]++)[^<>\n]*+>)'''
_CLOSING = r"</([\w-]++)[^<>\n]*+>"
_MORE_ON_THE_LINE = r"[ \t]*+[^\s<]"


class EventKind(StrEnum):
    START = "start"  # text: startup, resume or clear
    END = "end"
    PROMPT = "prompt"  # text: what was typed; in a reply, tool and output say which call or question it answers
    TOOL = "tool"  # text: the command, or the tool's input; output: its result, unless that is a file's content
    FAILURE = "failure"  # the same, with the error as output
    STOP = "stop"  # text: the agent's answer
    COMPACTION = "compaction"
    CHECKPOINT = "checkpoint"  # text: the task in hand


class Event(NamedTuple):
    kind: EventKind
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
    append_lines(log, log_lines(vault, [event._replace(time=time)]))
    if event.time:  # the file's time is the session's last activity
        os.utime(log, (time, time))
    if event.kind in (EventKind.START, EventKind.PROMPT, EventKind.END) or not is_known(vault, session):
        update_session(caller, time, ended=event.kind is EventKind.END)


def log_lines(vault: Vault, events: Iterable[Event]) -> bytes:
    """What `append` would write for each."""
    return b"".join(_line(_cleaned(vault, event)._replace(time=event.time or now())._asdict()) for event in events)


def amend(vault: Vault, session: str, prompts: Iterable[Event]) -> None:
    """Add the prompts that the log lacks, and mark as scripted those that it took for the user's."""
    log = session_folder(vault, session) / LOG_FILE
    logged: dict[tuple[str, ...], list[Event]] = {}
    for event in read_events(vault, session):
        if event.kind is EventKind.PROMPT:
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
                if each.kind is EventKind.PROMPT and each.time == disowned:
                    events[position] = each._replace(scripted=True)
            return
        event, position = _event(**fields), len(events)
        if late and _said(event) in map(_said, events):  # two processes caught up at once
            return
        while (
            late
            and position
            and events[position - 1].time > event.time
            and events[position - 1].kind != EventKind.START
        ):
            position -= 1
        events.insert(position, event)

    read_lines(session_folder(vault, session) / LOG_FILE, place)
    return events


def _said(prompt: Event) -> tuple[str, ...]:
    return prompt.text.strip(), prompt.tool, prompt.output, prompt.subagent


def _cleaned(vault: Vault, event: Event) -> Event:
    is_tool = event.kind in (EventKind.TOOL, EventKind.FAILURE)
    repeats_notes = is_tool and reads_memory(vault, event.tool, event.text)
    question, command = ("", f"{event.tool} {event.text[:TOOL_LIMIT]}") if is_tool else (event.output[:TOOL_LIMIT], "")
    text, text_clipped = clean(event.text, TOOL_LIMIT if is_tool else WORDS_LIMIT, question)
    output, output_clipped = clean("" if repeats_notes else event.output, TOOL_LIMIT, command)
    tool, subagent, *files = (
        clean(name, NAME_LIMIT)[0] for name in (event.tool, event.subagent, *event.files[:FILES_LIMIT])
    )
    clipped = event.clipped or text_clipped or output_clipped or len(event.files) > FILES_LIMIT
    return event._replace(text=text, tool=tool, output=output, files=tuple(files), subagent=subagent, clipped=clipped)


def _event(kind: str, files: tuple[str, ...] = (), **fields: Any) -> Event:
    return Event(
        EventKind(kind), files=tuple(files), **{name: fields[name] for name in Event._fields if name in fields}
    )


def append_line(file: Path, fields: Mapping[str, object]) -> None:
    append_lines(file, _line(fields))


def append_lines(file: Path, lines: bytes) -> None:
    """One write, which the system puts at the end."""
    with open(_open_to_append(file), "wb") as stream:
        stream.write(lines)


def _line(fields: Mapping[str, object]) -> bytes:
    """Without empty fields. The line end comes first, so that a line torn by a crash cannot take the next with it."""
    return f"\n{_to_json({name: value for name, value in fields.items() if value})}".encode(errors="replace")


def read_lines[Record](file: Path, parse: Callable[..., Record]) -> list[Record]:
    """`parse(**fields)` of each whole line, in order."""
    try:
        lines = file.read_bytes().split(b"\n")
    except FileNotFoundError, NotADirectoryError:
        return []
    records = []
    for line in filter(None, lines):
        with suppress(ValueError, TypeError):
            records.append(parse(**json.loads(line)))
    return records


def _open_to_append(file: Path) -> int:
    if sys.platform == "win32":
        # O_APPEND is a seek and then a write on Windows; only this access right appends in one step.
        append_data, read_attributes, share_all, open_always = 0x4, 0x80, 0x7, 4
        handle = _winapi.CreateFile(str(file), append_data | read_attributes, share_all, 0, open_always, 0, 0)
        return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)
    return os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)


def clean(text: str, limit: int, asked: str = "") -> tuple[str, bool]:
    """The text to keep, and whether some was cut. Its start and its end are kept, since errors come last."""
    if not text:
        return "", False
    if "\0" in text[:limit]:
        return f"[{len(text)} characters of binary data clipped]", True
    text = without_own_notes(text)
    if len(text) > _REDACTED_WHOLE:
        text = redact_private(text)  # of any length, unlike a credential
    if len(text) > _REDACTED_WHOLE:
        # Far more is redacted than is kept, and the rest is dropped, since a cut may go through a credential.
        start = redact(text[: _REDACTED_WHOLE // 2], asked).text[:-_MARGIN]
        end = redact(text[-_REDACTED_WHOLE // 2 :], asked).text[_MARGIN:]
    else:
        text = start = end = redact(text, asked).text
        if len(text) <= limit:
            return text, False
    start, end = start[: limit // 2], end[-limit // 2 :]
    return f"{start}\n[{len(text) - len(start) - len(end)} characters clipped]\n{end}", True


def reads_memory(vault: Vault, tool: str, command: str) -> bool:
    """Whether a call's result comes from tyl or its vault, and so must not be learned again."""
    if tool.startswith((OWN_TOOLS, PLUGIN_TOOLS)):
        return True
    if "tyl" not in command and vault.root.name not in command:
        return False
    runs_tyl = r"""(?<![\w.-])tyl(?:\.exe)?["']?[ \t]+[a-z]"""
    names_vault = rf"(?:{re.escape(str(vault.root))}|(?:~|\$HOME)/{re.escape(vault.root.name)})(?![\w.-])"
    return bool(re.search(f"{runs_tyl}|{names_vault}", command))


def without_own_notes(text: str) -> str:
    return re.sub(rf"(?s){_FENCE}[\s>].*?(?:</tyl-notes>|\Z)", "", text) if _FENCE in text else text


def set_apart(message: str) -> Iterator[tuple[int, int]]:
    """Where each starts and ends, in order."""
    closings: dict[str, list[int]] = {}
    for closing in re.finditer(_CLOSING, message):
        closings.setdefault(closing[1], []).append(closing.end())
    position, opening, goes_on = 0, re.compile(_OPENING), re.compile(_MORE_ON_THE_LINE)
    while found := opening.search(message, position):
        start, position = found.span()
        if tag := found["tag"]:
            ends = closings.get(tag, [])
            if (nearest := bisect_left(ends, position)) == len(ends):
                continue
            position = ends[nearest]
            is_in_a_sentence = "\n" not in message[start:position] and goes_on.match(message, position)
            if is_in_a_sentence and not tag.startswith("pasted"):
                continue
        yield start, position
