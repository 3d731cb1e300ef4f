"""Attribute what an agent's own file tool did to a note."""

import os
from pathlib import Path

from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.secrets.redact import redact
from tyl.remember.saving import may_change
from tyl.review.proposals import Idea, ProposalKind
from tyl.review.proposing import propose
from tyl.vault.commits import Change, save, write_files, writing
from tyl.vault.held_notes import held_session
from tyl.vault.notes.note import Source
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note, with_properties
from tyl.vault.vault import Caller


def record_agent_edit(caller: Caller, file: Path, before: str | None = None) -> str:
    """Commit the edit as the agent's or, on a note that is not its own, take it back and propose it.

    `before` is the file's earlier text, where the client tells it. Returns what the agent should be told, if anything.
    """
    vault = caller.vault
    path = Path(os.path.relpath(file.resolve(), vault.root)).as_posix()
    if path.startswith("../") or not vault.is_note(path) or vault.is_private(path):
        return ""
    with writing(vault):
        after = redact(vault.read(path)).text if file.is_file() else None
        before = _earlier_text(caller, path, before, after or "")
        if after == before:
            return ""
        old = read_note(path, git.encode(before)) if before is not None else None
        if after is not None and (old is None or old.source is Source.AGENT):
            after = _as_the_agents(path, after)
        note = read_note(path, git.encode(after if after is not None else before or ""))
        write_files(vault, {path: before})
        if may_change(caller, old or note) and may_change(caller, note):
            save(vault, {path: after}, Change(f"Edit: {note.title}", "edit", caller.author))
            return ""
        if held_session(vault):
            return f"tyl: {path} is the user's, so your edit was taken back."
        reason = "An agent edited this file, and only the user may make such a change."
        propose(
            vault,
            Idea(
                ProposalKind.AMEND if old else ProposalKind.NEW,
                f"Edit: {note.title}",
                reason,
                (note.name,),
                {path: after},
            ),
            caller.author,
        )
    return (
        f"tyl: {path} is the user's, so your edit was taken back and proposed to them; they decide with `tyl review`."
    )


def _earlier_text(caller: Caller, path: str, told: str | None, after: str) -> str | None:
    """Claude Code tells it with "\\n" for every line end."""
    blob = git.read_blobs(caller.vault.root, [f"HEAD:{path}"])[0]
    committed = None if blob is None else git.decode(blob)
    if told is None or (committed and committed.replace("\r\n", "\n") == told):
        return committed
    return told.replace("\n", "\r\n") if "\r" not in told and "\r\n" in f"{committed}{after}" else told


def _as_the_agents(path: str, text: str) -> str:
    try:
        return with_properties(
            text, {"source": Source.AGENT, "confirmed": None, "quote": None, "everywhere": None, "publish": None}
        )
    except TylError:  # its header is broken, so it gets a sound one above
        note = read_note(path, git.encode(text))
        return new_note({"type": note.type, "title": note.title, "project": note.project, "source": Source.AGENT}, text)
