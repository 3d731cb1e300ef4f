"""Which notes each session has been given, so that none is given twice and `tyl last` can list them."""

from collections.abc import Iterable
from enum import StrEnum
from time import time as now

from tyl.host.records import NamedTuple
from tyl.vault.events import append_line, read_lines
from tyl.vault.vault import Vault
lazy from tyl.vault.session_folders import make_session_folder, session_folder

NOT_A_NOTE = "//"  # starts the key of anything else that was given, such as an instruction file

_FILE = "shown.jsonl"
_BYTES_PER_TOKEN = 4


class Occasion(StrEnum):
    PRIMER = "primer"
    PROMPT = "prompt"
    NAMED = "named"  # with a prompt, but only by title and name
    FILE = "file"
    FAILURE = "failure"
    TRIGGER = "trigger"
    SAVED = "saved"  # gives nothing: the agent wrote these itself
    WITHDRAWN = "withdrawn"  # gives nothing: the agent was told that these no longer hold
    COMPACTION = "compaction"  # gives nothing: the agent has lost what it was given before


_GIVE_NOTHING = (Occasion.SAVED, Occasion.WITHDRAWN, Occasion.COMPACTION)


class Shown(NamedTuple):
    occasion: Occasion
    time: float
    notes: tuple[str, ...]  # paths
    tokens: int  # an estimate
    subagent: str


def record_shown(
    vault: Vault, session: str, occasion: Occasion, notes: Iterable[str] = (), text: str = "", subagent: str = ""
) -> None:
    tokens = -(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN)
    shown = Shown(occasion, now(), tuple(notes), tokens, subagent)
    append_line(make_session_folder(vault, session) / _FILE, shown._asdict())


def read_shown(vault: Vault, session: str) -> list[Shown]:
    """All that a session and its subagents were given, in order."""
    return [shown for shown in _read(vault, session) if shown.occasion not in _GIVE_NOTHING]


def saved_notes(vault: Vault, session: str, since: float = 0) -> list[str]:
    """The paths of the notes that the agent wrote itself, in order."""
    saves = (shown for shown in _read(vault, session) if shown.occasion is Occasion.SAVED and shown.time >= since)
    return list(dict.fromkeys(path for shown in saves for path in shown.notes))


def primed_at(vault: Vault, session: str) -> float:
    """When the agent was last given the rules; 0 if it never was."""
    primers = (shown for shown in _read(vault, session) if shown.occasion is Occasion.PRIMER and not shown.subagent)
    return max((shown.time for shown in primers), default=0)


def compacted_at(vault: Vault, session: str, subagent: str = "") -> float:
    """When the agent, or one subagent, last lost what it had been given; 0 if it never did."""
    compactions = (shown for shown in _read(vault, session) if shown.occasion is Occasion.COMPACTION)
    return max((shown.time for shown in compactions if shown.subagent == subagent), default=0)


def in_context(vault: Vault, session: str, subagent: str = "", *, named: bool = False) -> set[str]:
    """The paths of the notes that the agent, or one subagent, has been given since its last compaction.

    With `named`, also those of which it has only been told.
    """
    notes: set[str] = set()
    for shown in _read(vault, session):
        if shown.subagent == subagent:
            if shown.occasion is Occasion.COMPACTION:
                notes.clear()
            if shown.occasion is Occasion.WITHDRAWN:
                notes.difference_update(shown.notes)
            elif named or shown.occasion is not Occasion.NAMED:
                notes.update(shown.notes)
    return notes


def _read(vault: Vault, session: str) -> list[Shown]:
    return read_lines(session_folder(vault, session) / _FILE, _shown)


def _shown(occasion: str, time: float, notes: Iterable[str] = (), tokens: int = 0, subagent: str = "") -> Shown:
    return Shown(Occasion(occasion), time, tuple(notes), tokens, subagent)
