"""Attribute what an agent's file tool or shell did to notes."""

import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.files import write_atomic
from tyl.host.messages import counted
from tyl.host.secrets.redact import redact
from tyl.remember.saving import may_change
from tyl.review.proposals import Idea, ProposalKind
from tyl.review.proposing import propose
from tyl.vault.commits import Change, save, write_files, writing
from tyl.vault.notes.note import Note, Source
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note, with_properties
from tyl.vault.vault import Caller, Vault


def record_agent_edit(caller: Caller, file: Path, before: str | None = None) -> str:
    """Commit the edit as the agent's or, on a note that is not its own, take it back and propose it.

    `before` is the file's earlier text, where the client tells it. Returns what the agent should be told, if anything.
    """
    vault = caller.vault
    path = Path(os.path.relpath(file.resolve(), vault.root)).as_posix()
    if path.startswith("../") or not vault.is_note(path) or vault.is_private(path):
        return ""
    with writing(vault):
        after = vault.read(path) if file.is_file() else ""
        return record_agent_edits(caller, {path: _earlier_text(caller, path, before, after)})


def record_agent_edits(caller: Caller, before: Mapping[str, str | None]) -> str:
    """Of several notes, each with its earlier text or None. Hold the write lock."""
    vault = caller.vault
    after = {path: redact(vault.read(path)).text if vault.file(path).is_file() else None for path in before}
    moved = {text for path, text in before.items() if after[path] is None and not _is_own(caller, path, text)}
    own, users = dict[str, str | None](), dict[str, str | None]()
    for path, text in after.items():
        if text == (old := before[path]):
            continue
        if text is not None and text not in moved and (old is None or _note(path, old).source is Source.AGENT):
            text = _as_the_agents(path, text)
        (own if _is_own(caller, path, old) and _is_own(caller, path, text) else users)[path] = text
    # Between taking a text back and saving it, a kill would lose it.
    kept = {path: keep_unsaved(vault, path, text) for path, text in (own | users).items() if text is not None}
    write_files(vault, {path: before[path] for path in (*own, *users)})
    told, unsaved = [], set[str]()
    try:
        told += [_propose_instead(caller, users, before)] if users else []
    except TylError:  # such as in held work
        told.append(f"{_taken_back(list(users))}.")
        unsaved.update(users)
    try:
        if own:
            save(vault, own, Change(_subject(own, before), "edit", caller.author))
    except TylError as error:  # such as over an edit of the user's that is held back
        told.append(f"tyl: your edit was taken back. {error}")
        unsaved.update(own)
    for path in kept.keys() - unsaved:
        kept[path].unlink()
    where = f" Your text is kept in {vault.state / local_state.UNSAVED}; tell the user."
    return "\n".join(told) + (where if unsaved else "")


def keep_unsaved(vault: Vault, path: str, text: str) -> Path:
    """Beside any text that was kept earlier. A purge goes by the name's stem, so the number comes last."""
    folder, name = vault.state / local_state.UNSAVED, Path(path).name
    files = (folder / (f"{name}~{number}" if number else name) for number in count())
    write_atomic(kept := next(file for file in files if not file.exists()), text)
    return kept


def _taken_back(paths: list[str]) -> str:
    named = f"{paths[0]} is" if len(paths) == 1 else f"{paths[0]} and {counted(len(paths) - 1, 'other note')} are"
    return f"tyl: {named} the user's, so your edit was taken back"


def _propose_instead(caller: Caller, files: Mapping[str, str | None], before: Mapping[str, str | None]) -> str:
    kind = ProposalKind.NEW if all(before[path] is None for path in files) else ProposalKind.AMEND
    reason = "An agent edited this file, and only the user may make such a change."
    names = tuple(_note(path, text or before[path] or "").name for path, text in files.items())
    if propose(caller.vault, Idea(kind, _subject(files, before), reason, names, files), caller.author):
        return f"{_taken_back(list(files))} and proposed to them; they decide with `tyl review`."
    return f"{_taken_back(list(files))}; they have rejected it before."


def _subject(files: Mapping[str, str | None], before: Mapping[str, str | None]) -> str:
    (path, text), *others = files.items()
    return f"Edit: {counted(len(files), 'note') if others else _note(path, text or before[path] or '').title}"


def _is_own(caller: Caller, path: str, text: str | None) -> bool:
    return text is None or may_change(caller, _note(path, text))


def _note(path: str, text: str) -> Note:
    return read_note(path, git.encode(text))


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
        note = _note(path, text)
        return new_note({"type": note.type, "title": note.title, "project": note.project, "source": Source.AGENT}, text)
