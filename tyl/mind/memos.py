"""Memos between machines. Which ones a machine has read is in its own log."""

from enum import StrEnum
from typing import NamedTuple

from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope, visible_to
from tyl.vault.logs import read_log
from tyl.vault.notes.note import Note, Status
from tyl.vault.vault import Caller, Vault

LOG = "receipts"


class Priority(StrEnum):
    URGENT = "urgent"
    HIGH = "high"
    NORMAL = "normal"
    LOW = "low"


class Memo(NamedTuple):
    name: str
    path: str
    title: str
    read: bool  # on this machine
    type: str
    priority: Priority
    sender: str  # a machine
    to: str | None  # None for all machines
    source: str
    created: str
    read_by: tuple[str, ...]


def list_memos(caller: Caller, *, everything: bool = False) -> list[Memo]:
    """Those for or from this machine that have not been promoted, or `everything`. Unread and urgent ones first."""
    scope = visible_to(caller)._replace(private=False, statuses=() if everything else (Status.CURRENT,))
    memos = [memo for memo, _ in read_index(caller.vault, lambda index: _memos(index, scope))]
    here = _this_machine(caller.vault)
    return [memo for memo in memos if everything or memo.sender == here or is_for(memo.to, here)]


def unread_memos(index: Index, scope: Scope) -> list[tuple[Memo, Note]]:
    unread = (pair for pair in _memos(index, scope) if not pair[0].read)
    return [(memo, note) for memo, note in unread if is_for(memo.to, _this_machine(index.vault))]


def is_for(recipient: str | None, machine: str) -> bool:
    """A clone that was not given a name is called after its host, with four more characters."""
    host, _, rest = machine.lower().rpartition("-")
    is_made_up = len(rest) == 4 and not rest.strip("0123456789abcdef")
    return not recipient or recipient.lower() in ("all", machine.lower(), host if is_made_up else "")


def as_memos(vault: Vault, notes: list[Note]) -> list[Memo]:
    readers: dict[str, dict[str, None]] = {}
    for entry in read_log(vault, LOG) if notes else ():
        readers.setdefault(str(entry.facts.get("note")), {})[entry.machine] = None
    return [_memo(note, tuple(readers.get(note.name, ())), _this_machine(vault)) for note in notes]


def _memos(index: Index, scope: Scope) -> list[tuple[Memo, Note]]:
    notes = index.notes(scope._replace(types=("memo",), without_types=()))
    order = list(Priority)
    pairs = zip(as_memos(index.vault, notes), notes, strict=True)
    return sorted(pairs, key=lambda pair: (pair[0].read, 0 if pair[0].read else order.index(pair[0].priority)))


def _memo(note: Note, read_by: tuple[str, ...], here: str) -> Memo:
    priority = next((known for known in Priority if known == note.text("priority").lower()), Priority.NORMAL)
    addressed = (note.text("memo_type") or "info", priority, note.text("from"), note.text("to") or None)
    return Memo(note.name, note.path, note.title, here in read_by, *addressed, note.source, note.created, read_by)


def _this_machine(vault: Vault) -> str:
    """Not `vault.machine`, which names a new clone: the primer asks this, and must change nothing."""
    return vault.local.get("machine", "")
