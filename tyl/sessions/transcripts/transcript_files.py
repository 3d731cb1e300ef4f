"""Read a transcript file of any client, whole or from where the last reading stopped."""

from pathlib import Path

from tyl.host.records import NamedTuple
from tyl.sessions.payloads import Payload
from tyl.sessions.transcripts.claude_transcript import ClaudeCodeReader
from tyl.sessions.transcripts.codex_transcript import CodexReader
from tyl.sessions.transcripts.transcript import Reader, records
from tyl.vault.events import Event

_OPEN_CALL_REACH = 4 << 20  # bytes; a call that has no result by then was cut off


class Transcript(NamedTuple):
    client: str
    session: str  # empty where the file is no session of the user's
    folder: str
    branch: str
    events: list[Event]  # their files are absolute
    resume_at: int  # the byte from which to read next time: before any call that still waits for its result


def read_transcript(file: Path, start: int = 0) -> Transcript:
    with file.open("rb", buffering=1 << 20) as lines:
        header = lines.readline()
        is_codex = next(records(header), Payload(None)).text("type") == "session_meta"
        reader: Reader = CodexReader() if is_codex else ClaudeCodeReader()
        events = list(reader.read(header)) if is_codex else []
        position = resume_at = lines.seek(start)
        for line in lines:
            events += reader.read(line)
            position += len(line)
            # The last line may still be being written.
            if line.endswith(b"\n") and (not reader.calls or position - resume_at > _OPEN_CALL_REACH):
                resume_at = position
    if start and reader.lacks_earlier_lines:
        return read_transcript(file)
    events += reader.finish()
    return Transcript(reader.client, reader.session, reader.folder, reader.branch, events, resume_at)


def subagent_files(file: Path) -> list[Path]:
    """Claude Code keeps their transcripts beside the session's, and with them what the user said to refuse a call."""
    return sorted((file.with_suffix("") / "subagents").rglob("agent-*.jsonl"))
