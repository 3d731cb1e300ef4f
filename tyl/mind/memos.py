"""Memos between machines: send, list, read and promote them. Which ones a machine has read is in its own log."""

from enum import StrEnum

from tyl.host.errors import TylError, UsageError
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope, visible_to
from tyl.vault.notes.note import Note, Status
from tyl.vault.vault import Caller, Vault, require_person
lazy from tyl.recall.lookup import look_up
lazy from tyl.remember.draft import Draft
lazy from tyl.remember.saving import Saved, save_draft
lazy from tyl.vault.commits import Change, save, writing
lazy from tyl.vault.git_log import recent_machines
lazy from tyl.vault.held_notes import HeldNotes
lazy from tyl.vault.logs import appended, read_log
lazy from tyl.vault.notes.names import wikilink
lazy from tyl.vault.notes.writer import with_properties

LOG = "receipts"
RECENT_COMMITS = 2000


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


class OpenedMemo(NamedTuple):
    memo: Memo
    body: str


def send_memo(
    caller: Caller, subject: str, body: str, type: str = "", priority: Priority | None = None, to: str = ""
) -> Saved:
    """It leaves with the next sync. A `type` that names a priority, such as urgent, also sets that."""
    if not subject.strip():
        raise UsageError("The memo has no subject; give one, as in `tyl memo send SUBJECT BODY`.")
    vault, type, to = caller.vault, one_line(type, 40).lower(), one_line(to, 100)
    priority = priority or next((known for known in Priority if known == type), Priority.NORMAL)
    properties = {"memo_type": type, "priority": priority, "from": vault.machine, "to": to}
    saved = save_draft(caller, Draft(body, "memo", subject, properties=properties))
    if to and not any(is_for(to, machine) for machine in _machines(vault)):
        notice = f"No machine called {to} has written to this vault; those that have: {', '.join(_machines(vault))}."
        return saved._replace(notices=(*saved.notices, notice))
    return saved


def read_memo(caller: Caller, wanted: str) -> OpenedMemo:
    """It is no longer in this machine's primer afterwards."""
    vault = caller.vault
    with writing(vault):
        note = _find(caller, wanted)
        if not as_memos(vault, [note])[0].read and not HeldNotes(vault).project(note.path):
            save(vault, appended(vault, LOG, {"note": note.name}), Change(f"Read: {note.title}", "read", caller.author))
    return OpenedMemo(as_memos(vault, [note])[0], note.body)


def promote_memo(caller: Caller, wanted: str, type: str = "", *, everywhere: bool = False) -> Saved:
    """The new note is the user's word and belongs to their project. The memo is resolved, on every machine."""
    require_person(caller, "promote a memo")
    if type.strip().lower() == "memo":
        raise UsageError("A memo is promoted to a lasting type; choose one such as fact, decision or rule.")
    vault = caller.vault
    with writing(vault):
        memo = _find(caller, wanted)
        if memo.status is not Status.CURRENT:
            raise TylError(f"{memo.name} is already {memo.status}; `tyl show {memo.name}` has what became of it.")
        resolved = with_properties(vault.read(memo.path), {"status": Status.RESOLVED})
        origin = {"derived_from": [wikilink(memo.name)]}
        saved = save_draft(caller, Draft(memo.body, type, memo.title, memo.tags, None, everywhere, properties=origin))
        save(vault, {memo.path: resolved}, Change(f"Promote: {memo.title}", "promote", caller.author))
    return saved


def list_memos(caller: Caller, *, everything: bool = False) -> list[Memo]:
    """Those for or from this machine that have not been promoted, or `everything`. Unread and urgent ones first."""
    scope = visible_to(caller)._replace(private=False, statuses=() if everything else (Status.CURRENT,))
    memos = [memo for memo, _ in read_index(caller.vault, lambda index: _memos(index, scope))]
    here = caller.vault.known_machine
    return [memo for memo in memos if everything or memo.sender == here or is_for(memo.to, here)]


def unread_memos(index: Index, scope: Scope) -> list[tuple[Memo, Note]]:
    unread = (pair for pair in _memos(index, scope) if not pair[0].read)
    return [(memo, note) for memo, note in unread if is_for(memo.to, index.vault.known_machine)]


def is_for(recipient: str | None, machine: str) -> bool:
    """A clone that was not given a name is called after its host, with four more characters."""
    host, _, rest = machine.lower().rpartition("-")
    is_made_up = len(rest) == 4 and not rest.strip("0123456789abcdef")
    return not recipient or recipient.lower() in ("all", machine.lower(), host if is_made_up else "")


def as_memos(vault: Vault, notes: list[Note]) -> list[Memo]:
    readers: dict[str, dict[str, None]] = {}
    for entry in read_log(vault, LOG) if notes else ():
        readers.setdefault(str(entry.facts.get("note")), {})[entry.machine] = None
    return [_memo(note, tuple(readers.get(note.name, ())), vault.known_machine) for note in notes]


def _memos(index: Index, scope: Scope) -> list[tuple[Memo, Note]]:
    notes = index.notes(scope._replace(types=("memo",), without_types=()))
    order = list(Priority)
    pairs = zip(as_memos(index.vault, notes), notes, strict=True)
    return sorted(pairs, key=lambda pair: (pair[0].read, 0 if pair[0].read else order.index(pair[0].priority)))


def _memo(note: Note, read_by: tuple[str, ...], here: str) -> Memo:
    priority = next((known for known in Priority if known == note.text("priority").lower()), Priority.NORMAL)
    addressed = (note.text("memo_type") or "info", priority, note.text("from"), note.text("to") or None)
    return Memo(note.name, note.path, note.title, here in read_by, *addressed, note.source, note.created, read_by)


def _find(caller: Caller, wanted: str) -> Note:
    scope = visible_to(caller)._replace(private=False, types=("memo",))
    return read_index(caller.vault, lambda index: look_up(index, scope, wanted))


def _machines(vault: Vault) -> list[str]:
    return sorted({vault.machine, *recent_machines(vault, RECENT_COMMITS)})
