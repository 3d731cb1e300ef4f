"""Send a memo, read one, or turn one into a lasting note."""

from typing import NamedTuple

from tyl.host.errors import TylError, UsageError
from tyl.host.messages import one_line
from tyl.mind.memos import LOG, Memo, Priority, as_memos, is_for
from tyl.mind.saving_drafts import kept_in_mind, save_draft
from tyl.recall.lookup import look_up
from tyl.remember.draft import Draft
from tyl.remember.saving import Saved, remember
from tyl.vault.commits import Change, save, writing
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import visible_to
from tyl.vault.logs import appended
from tyl.vault.notes.names import wikilink
from tyl.vault.notes.note import Note, Status
from tyl.vault.notes.writer import with_properties
from tyl.vault.vault import Caller, Vault, require_person
lazy from tyl.vault.git_log import recent_machines

RECENT_COMMITS = 2000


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
    saved = kept_in_mind(caller, remember(caller, Draft(body, "memo", subject, properties=properties)))
    if to and not any(is_for(to, machine) for machine in _machines(vault)):
        notice = f"No machine called {to} has written to this vault; those that have: {', '.join(_machines(vault))}."
        return saved._replace(notices=(*saved.notices, notice))
    return saved


def read_memo(caller: Caller, wanted: str) -> OpenedMemo:
    """It is no longer in this machine's primer afterwards."""
    vault = caller.vault
    with writing(vault):
        note = _find(caller, wanted)
        if not as_memos(vault, [note])[0].read:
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


def _find(caller: Caller, wanted: str) -> Note:
    scope = visible_to(caller)._replace(private=False, types=("memo",))
    return read_index(caller.vault, lambda index: look_up(index, scope, wanted))


def _machines(vault: Vault) -> list[str]:
    return sorted({vault.machine, *recent_machines(vault, RECENT_COMMITS)})
