"""Take back a commit, or all that a session wrote, as a new commit that keeps later edits."""

from collections.abc import Sequence
from contextlib import closing
from itertools import takewhile

from tyl.history.versions import credited_commits, full_session_id, may_see
from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.messages import counted
from tyl.host.records import NamedTuple
from tyl.remember.saving import may_change
from tyl.vault.commits import Change, commit_waiting, save, writing
from tyl.vault.forgotten import forgetting_notes
from tyl.vault.gate import secret_in
from tyl.vault.git_log import FileChange, PastCommit, follow_renames, walk
from tyl.vault.merging import is_log, merge_contents, plain_text
from tyl.vault.notes.note import Note, Source
from tyl.vault.notes.reader import read_note
from tyl.vault.purge_marks import ERASED, PURGE, RESTORES, marks_of, purge_id
from tyl.vault.vault import SETTINGS_FILE, Caller, Vault, require_person

_STRUCTURAL = ("init", "move", ERASED)
_LOGGED_ON_PURPOSE = ("prefer", "interaction", PURGE)


class Reversal(NamedTuple):
    files: dict[str, bytes | None]
    kept: list[str]  # files in which a later edit stands in the way


class Undone(NamedTuple):
    commit: str | None
    undone: list[str]
    subjects: list[str]
    paths: list[str]
    kept: list[str]


def undo(caller: Caller, commit: str | None = None, session: str | None = None) -> Undone:
    """With neither, the last change that was made on this machine and still stands."""
    vault = caller.vault
    with writing(vault):
        commit_waiting(vault)
        if session is not None:
            chosen = _of_session(vault, session)
        else:
            chosen = [_last(caller) if commit is None else _named(vault, commit)]
        for past in chosen:
            _require_allowed(caller, past)
        files, kept = reversal(vault, chosen)
        for path, data in files.items():
            _require_safe(caller, path, data)
        paths = sorted(files)
        files |= _not_learned_again(caller, chosen, files)
        ids = [past.commit for past in chosen]
        what = f"{counted(len(chosen), 'change')} of session {chosen[0].session}" if session else chosen[0].subject
        purges = (purge_id(marks_of(past)) for past in chosen if past.action == PURGE)
        trailers = {"Undoes": " ".join(ids), RESTORES: " ".join(purges)}
        change = Change(f"Undo: {what}", "undo", caller.author, trailers=trailers)
        made = save(vault, files, change) if files else None
    return Undone(made, ids, [past.subject for past in chosen], paths, kept)


def reversal(vault: Vault, chosen: Sequence[PastCommit]) -> Reversal:
    """How the files must change, following them through the renames that came later."""
    result, moved, left = Reversal({}, []), dict[str, str](), {past.commit for past in chosen}
    with closing(walk(vault)) as commits:
        while left and (past := next(commits, None)):
            if past.commit in left:
                left.remove(past.commit)
                for file in past.files:
                    _take_back(vault, result, file, moved.get(file.path, file.path))
            else:
                follow_renames(moved, past)
    files = {path: data for path, data in result.files.items() if data != _on_disk(vault, path)}
    return Reversal(files, sorted(set(result.kept)))


def _take_back(vault: Vault, result: Reversal, file: FileChange, path: str) -> None:
    def current(at: str) -> bytes | None:
        return result.files[at] if at in result.files else _on_disk(vault, at)

    before, after = (git.read_blobs(vault.root, [blob])[0] if blob else None for blob in (file.before, file.after))
    now = current(path)
    if now is None:
        if after is None:
            result.files[path] = before
    elif is_log(path):
        # An emptied log stays, since its deletion would not merge with what its machine adds meanwhile.
        result.files[path] = merge_contents(path, after or b"", now, before or b"")[0]
    elif before is not None and after is not None:
        result.files[path], in_full = merge_contents(path, after, now, before)
        if result.files[path] != in_full:
            result.files[path] = now
            result.kept.append(path)
        elif file.kind == "renamed" and path == file.path and current(file.old_path) is None:
            result.files[file.old_path], result.files[path] = in_full, None
    elif after is not None and plain_text(now) == plain_text(after):
        result.files[path] = None
    elif now != before:
        result.kept.append(path)


def _on_disk(vault: Vault, path: str) -> bytes | None:
    return file.read_bytes() if (file := vault.file(path)).is_file() else None


def _named(vault: Vault, name: str) -> PastCommit:
    commit = git.resolve(vault.root, name)
    if not commit or git.attempt(vault.root, "merge-base", "--is-ancestor", commit, "HEAD").status:
        raise TylError(f"{name!r} is no commit of this vault's {vault.main}; `tyl log` lists them.")
    for past in list(walk(vault, start=f"{commit}^!")):
        return past
    raise TylError(f"{commit[:8]} is a merge, which changes nothing of its own; pick a commit from `tyl log`.")


def _last(caller: Caller) -> PastCommit:
    undone: set[str] = set()
    with closing(walk(caller.vault)) as commits:
        # What earlier undos say of each other's ids no longer holds in a history that was rewritten.
        for past in takewhile(lambda past: past.action != ERASED, credited_commits(caller.vault, commits)):
            if past.commit in undone:
                continue
            undone.update(past.undoes)
            if past.machine in ("", caller.vault.machine) and not past.author and _is_a_change(past):
                return past
    raise TylError("There is no change of this machine left to undo; `tyl log` lists every machine's.")


def _is_a_change(past: PastCommit) -> bool:
    """A receipt, a count in a log or what a merge needed is not what anyone means by their last change."""
    if past.action in _LOGGED_ON_PURPOSE:
        return past.source != Source.SYSTEM and bool(past.files)
    return past.action not in ("undo", "conflict", *_STRUCTURAL) and not all(is_log(file.path) for file in past.files)


def _of_session(vault: Vault, wanted: str) -> list[PastCommit]:
    commits = list(walk(vault, "--grep=^Tyl-Session: "))
    session = full_session_id(wanted, (past.session for past in commits))
    return [past for past in commits if past.session == session]


def _require_allowed(caller: Caller, past: PastCommit) -> None:
    if past.source != Source.AGENT or not all(may_see(caller, file) for file in past.files):
        require_person(caller, "undo a change that is not an agent's")
    if past.action in _STRUCTURAL or any(file.path == SETTINGS_FILE and not file.before for file in past.files):
        raise TylError(f"{past.commit[:8]} ({past.subject}) cannot be undone; pick another commit from `tyl log`.")


def _require_safe(caller: Caller, path: str, data: bytes | None) -> None:
    if data and (secret := secret_in(path, data)):
        raise TylError(f"That would bring back a secret ({secret.kind}) in {path}; edit the note by hand instead.")
    versions = [
        text for text in (_on_disk(caller.vault, path), data) if text is not None and caller.vault.is_note(path)
    ]
    if not all(may_change(caller, read_note(path, text)) for text in versions):
        require_person(caller, "undo a change to their own notes")


def _not_learned_again(
    caller: Caller, chosen: Sequence[PastCommit], files: dict[str, bytes | None]
) -> dict[str, bytes]:
    """The log entries for the learned notes that the user is taking back."""
    vault = caller.vault
    learned = [past for past in chosen if past.source != Source.USER or past.client or past.session]
    added = {file.path for past in learned if past.action != "conflict" for file in past.files if file.kind == "added"}
    notes: list[Note] = [
        read_note(path, _on_disk(vault, path) or b"")
        for path in added
        if caller.is_person and files.get(path, b"") is None and vault.is_note(path)
    ]
    logs = {}
    for path, text in forgetting_notes(vault, notes).items():
        base = _on_disk(vault, path) or b""
        logs[path] = merge_contents(path, base, files.get(path, base) or b"", git.encode(text))[0]
    return logs
