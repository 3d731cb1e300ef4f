"""What a client sends to a hook, and the parts of reading it that all clients share."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from tyl.guards.triggers import FileEdit, PlannedCall
from tyl.host.records import NamedTuple
from tyl.vault.events import SHELL, Event, EventKind

_READERS = ("Read", "NotebookRead")
_WRITERS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "Delete")
_PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_NOT_WORDS = ("type", "mimeType", "media_type", "base64")
_SHELL_PUNCTUATION = str.maketrans("\"'`;|&<>()=", " " * 11)
_COMMAND_WORDS = 60


class Hook(NamedTuple):
    """One call of a hook, in tyl's terms. The event's files are absolute. A subagent's start is a START."""

    session: str
    folder: Path
    event: Event
    model: str = ""
    started_in: str = ""  # the session's first folder, where the client lets the agent leave it
    provider: str = ""  # of the model, where the client has a setting for that
    original: str | None = None  # the text of the event's file before it was changed, where the client tells it
    can_answer: bool = True  # whether the client hands this hook's output to the model
    key: str = ""  # the same for two deliveries of one event; empty where the client never delivers twice
    transcript: str = ""  # the path of the client's own record
    replies: tuple[Event, ...] = ()  # what the user answered, where the event is a question to them
    window: int = 0  # the client's process, where it names it
    call: PlannedCall | None = None  # only before a tool call, which the hook can then refuse; the event is a TOOL
    batch: Callable[[], str] = str  # the same for calls that the model sent at once; empty where that is not known
    alone: bool = False  # before a call: the agent waits for no hook after it, so this one gives the file's notes
    seconds: float | None = None  # how long the call ran, where the client tells it
    awaited: bool = False  # the agent waits for another hook on this event, so one in the background leaves it
    primer_lost_at: float | None = None  # 0 for never; only at a prompt whose answer has room for a whole primer

    @property
    def start(self) -> Path:
        """The folder whose instruction files the client has loaded."""
        return Path(os.path.realpath(self.started_in or self.folder))


class Payload:
    """A JSON object in which a field that is missing or of the wrong type reads as empty."""

    def __init__(self, fields: object) -> None:
        self._fields = fields

    def get(self, *keys: str) -> object:
        found = self._fields
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def is_null(self, key: str) -> bool:
        return isinstance(self._fields, dict) and self._fields.get(key, "") is None

    def seconds(self, key: str) -> float | None:
        """Of a field in milliseconds."""
        found = self.get(key)
        return found / 1000 if isinstance(found, int | float) and 0 <= found < 1e12 else None

    def text(self, *keys: str) -> str:
        found = self.get(*keys)
        return found if isinstance(found, str) else ""


def tool_event(payload: Payload, tool: str, result: object, folder: Path, *, failed: bool) -> Event:
    """A call of any tool. Of a file that was read or written, only the name is kept."""
    kind = EventKind.FAILURE if failed else EventKind.TOOL
    if tool == SHELL:
        command = payload.text("tool_input", "command")
        streams = [Payload(result).text(stream) for stream in ("stdout", "output", "stderr")]
        output = result if isinstance(result, str) else "\n".join(filter(None, streams))
        return Event(kind, command, tool, output, paths_named(command, folder, os.path.isfile))
    if tool in _READERS or tool in _WRITERS:
        names = [payload.text("tool_input", key) for key in ("file_path", "notebook_path", "path")]
        files = absolute(names, folder)[:1]
        return Event(kind, "", tool, words(result) if failed else "", files, changed=tool in _WRITERS and not failed)
    return Event(kind, words(payload.get("tool_input")), tool, words(result))


def planned_call(payload: Payload, event: Event) -> PlannedCall:
    """What the call that `tool_event` has read is about to do."""
    if event.tool == SHELL:
        return PlannedCall(event.text)
    if not event.changed or not event.files:
        return PlannedCall()
    given, file = Payload(payload.get("tool_input")), event.files[0]
    if whole := given.text("content") or given.text("contents"):
        return PlannedCall(edits=[FileEdit(file, whole, None)])
    parts = [*map(Payload, several)] if isinstance(several := given.get("edits"), list) else [given]
    new = "\n".join(part.text("new_string") or part.text("new_source") for part in parts)
    return PlannedCall(edits=[FileEdit(file, new, "\n".join(part.text("old_string") for part in parts))])


def planned_patch(patch: str, folder: Path) -> PlannedCall:
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in patch.split("\n"):
        if line.startswith(_PATCHED):
            sections.append((line.partition(": ")[2].strip(), []))
        else:
            sections[-1][1].append(line)
    edits = [
        FileEdit(file, *("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "+-"))
        for name, lines in sections
        for file in absolute([name], folder)
    ]
    return PlannedCall(edits=edits)


def patch_event(patch: str, folder: Path) -> Event:
    names = [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(_PATCHED)]
    return Event(EventKind.TOOL, tool="apply_patch", files=absolute(names, folder), changed=True)


def absolute(names: list[str], folder: Path) -> tuple[str, ...]:
    return tuple(dict.fromkeys(os.path.realpath(os.path.join(folder, name)) for name in names if is_path(name)))


def is_path(name: str) -> bool:
    try:
        return 0 < len(name) < 4096 and b"\0" not in os.fsencode(name)
    except UnicodeEncodeError:
        return False


def words(value: object) -> str:
    """JSON as `key: value` lines. Escapes would hide a secret from redaction, and a quote from its check."""
    return "\n".join(_lines(value, ""))


def _lines(value: object, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        if value.get("type") not in ("image", "audio", "document"):
            for name, item in value.items():
                yield from () if name in _NOT_WORDS else _lines(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, key)
    elif value not in (None, ""):
        yield f"{value}" if key in ("", "text", "content") else f"{key}: {value}"


def paths_named(command: str, folder: Path, is_wanted: Callable[[str], bool]) -> tuple[str, ...]:
    """Agents read files through the shell too, and Codex in no other way."""
    names = command[:4000].translate(_SHELL_PUNCTUATION).split()[:_COMMAND_WORDS]
    for quote in "\"'":
        names += command[:4000].split(quote)[1:_COMMAND_WORDS:2]
    # Even to look at a network path makes Windows connect to its host.
    local, base = (name for name in dict.fromkeys(names) if not name.startswith(("//", "\\\\"))), str(folder)
    return absolute([name for name in local if is_wanted(os.path.join(base, name))], folder)
