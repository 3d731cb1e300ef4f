"""Under the write lock, change files in the vault and commit exactly those, or neither.

A save is first written to `.git/tyl/saves/`, and stays there until it is committed. So a crash, another program's
`index.lock` or the user's own merge only delays the commit, and it keeps its author.
"""

import json
import os
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
lazy import shutil

from tyl.host.errors import TylError
from tyl.host.files import DRAFTS, FileIdentity, flush_many, identity, is_plain, locked, replace, write_atomic
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.vault.branches import Blob, Commit, packing, write_commits
from tyl.vault.gate import Gate, HeldBack
from tyl.vault.held_notes import hold_together, unmark
from tyl.vault.notes.note import Source
from tyl.vault.notes.writer import with_body, with_properties
from tyl.vault.purge_marks import RESTORES
from tyl.vault.vault import FORMAT, USER, Author, NoVaultError, Vault
from tyl.vault.working_tree import obstacle, status
lazy from tyl.host import failures, git, local_state
lazy from tyl.vault.damage import DamagedGitError, damaged_refs, explain_damage, has_lost_branch, naming_damage
lazy from tyl.vault.overwritten_saves import made_again

FEW_FILES = 50  # up to here, paths go on git's command line and each file is flushed by itself

SUBJECT_WIDTH = 100

INDEX_LOCK_WAIT_SECONDS = 3
ATTEMPTS = 5


class Change(NamedTuple):
    subject: str
    action: str  # one word for Tyl-Action: remember, confirm, forget, edit, import...
    author: Author
    body: str = ""
    trailers: Mapping[str, str] = {}  # more of them, by the name after "Tyl-"


class Committed(NamedTuple):
    commit: str | None
    paths: tuple[str, ...]  # those that passed the gate
    held_back: tuple[HeldBack, ...]


class _Record(NamedTuple):
    message: str
    texts: dict[str, str | None]
    before: dict[str, str | None]  # only of a save that was made in the middle of the user's git work


class CannotCommitError(TylError):
    """git cannot take a commit just now."""


def save(vault: Vault, files: Mapping[str, str | bytes | None], change: Change) -> str | None:
    """Write each file, or delete it for None, as one commit. Returns its id; None if it waits or changed nothing."""
    texts = {path: git.decode(data) if isinstance(data, bytes) else data for path, data in files.items()}
    with writing(vault):
        for path in texts:
            vault.require_included(path)
            vault.file(path)  # refuses it before anything is recorded
        free = commit_waiting(vault)
        change = _with_holds(vault, texts, change)
        before: dict[str, str | None] = dict.fromkeys(texts)
        while before != (now := {path: _text_at(vault, path) for path in texts}):  # an editor may save meanwhile
            before = now
            with naming_damage(vault):
                _keep_hand_edits(vault, {path: text for path, text in now.items() if text is not None})
        # Not by the time: Windows gives two saves the same, and a clock can be set back.
        number = max((int(waiting.stem) for waiting in waiting_saves(vault)), default=0) + 1
        record = vault.state / local_state.SAVES / f"{number:09}.planned"
        saved = _Record(commit_message(vault, change), texts, now if obstacle(vault) else {})
        write_atomic(record, json.dumps(saved), durable=bool(saved.before))
        try:
            with packing(vault, texts.values()) if len(texts) > FEW_FILES else nullcontext():
                write_files(vault, texts)
        except OSError:
            # Where there is no room even to go back, the record stays, and a later write finishes the save.
            with suppress(OSError):
                written = [path for path, text in texts.items() if text != now[path] and _text_at(vault, path) == text]
                write_files(vault, {path: now[path] for path in sorted(written, key=lambda path: bool(now[path]))})
                record.unlink()
            raise
        record = record.rename(record.with_suffix(".written"))
        if free:
            with suppress(CannotCommitError):
                return _commit_record(vault, record, saved.message, texts)
        return None


def _with_holds(vault: Vault, texts: Mapping[str, str | None], change: Change) -> Change:
    """To confirm a note is to vouch for it. What is committed beside a held note must not tell its title."""
    if change.action == "confirm" and change.author == USER:
        unmark(vault, texts)
    is_held = hold_together(vault, texts, by_agent=change.author.source is not Source.SYSTEM)
    passes_in_part = any(text is None or not vault.is_note(path) for path, text in texts.items())
    return change._replace(subject=change.action.title(), body="") if is_held and passes_in_part else change


def waiting_saves(vault: Vault) -> list[Path]:
    return sorted((vault.state / local_state.SAVES).glob("[0-9]*"))


def uncommitted_saves(vault: Vault) -> dict[str, str | None]:
    """What tyl has itself written, and has held back or has yet to commit."""
    records = [*_held_saves(vault), *waiting_saves(vault)]
    return {path: text for record in records for path, text in _recorded(vault, record).texts.items()}


@contextmanager
def writing(vault: Vault) -> Iterator[None]:
    """Be the only writer. Hold this around a read, a change and its save."""
    if vault.is_stand_in:
        raise NoVaultError("There is no vault, so the team's notes are only read; `tyl init` makes one to save in.")
    if (found := vault.settings.get("format", FORMAT)) > FORMAT:
        raise TylError(f"This vault has format {found} and this tyl writes format {FORMAT}; upgrade tyl to change it.")
    with locked(vault.state / local_state.WRITE_LOCK) as is_outermost:
        if is_outermost:  # an interrupted save is finished before anything is decided from the files
            commit_waiting(vault)
        yield


def commit_waiting(vault: Vault) -> bool:
    """Finish the saves that were interrupted or had to wait. Returns whether none is left."""
    with writing(vault):
        try:
            _outlast_git(vault)
            for record in waiting_saves(vault):
                message, texts, _ = _recorded(vault, record)
                _commit_record(vault, record, message, texts)
        except CannotCommitError, git.GitError:
            return False
    return True


def restore_saves(vault: Vault, wait: float) -> None:
    """For a reader, who must see a save even if an aborted merge or rebase has just reset its file."""
    with suppress(TylError, OSError):
        if any(_recorded(vault, record).before for record in waiting_saves(vault)) and not obstacle(vault):
            with locked(vault.state / local_state.WRITE_LOCK, wait):
                commit_waiting(vault)


def _outlast_git(vault: Vault) -> None:
    """All the waiting saves at once, since a later one may build on an earlier."""
    records = [_recorded(vault, record) for record in waiting_saves(vault)]
    before = {path: text for record in reversed(records) for path, text in record.before.items()}
    if before and not obstacle(vault):
        saved = {path: text for record in records for path, text in record.texts.items()}
        write_files(vault, made_again(vault, before, saved, {path: _text_at(vault, path) for path in before}))


def commit_held_saves(vault: Vault) -> None:
    """Commit, under their own authors, the saves that the gate held back and now lets out. Hold the write lock."""
    for record in _held_saves(vault):
        message, texts, _ = _recorded(vault, record)
        # A file that is gone or was edited since is no longer this save's.
        standing = {path: text for path, text in texts.items() if _text_at(vault, path) == text}
        _hold(record, message, standing, _commit_as(vault, standing, message))


def hold_as_saved(vault: Vault, paths: Collection[str], change: Change) -> None:
    """For notes that are about to leave history, so that they come back under their author. Hold the write lock."""
    if texts := {path: text for path in paths if is_plain(vault.root / path) and (text := _text_at(vault, path))}:
        write_atomic(_next_held(vault), json.dumps([commit_message(vault, change), texts]), durable=False)


def commit_files(vault: Vault, paths: Collection[str], message: str) -> str | None:
    """Commit these paths as they are on disk, and nothing else that is staged. None if they have not changed."""
    return _commit_as(vault, paths, message).commit


def commit_passing(
    vault: Vault, gate: Gate, paths: Collection[str], message: Callable[[tuple[str, ...]], str]
) -> Committed:
    """The one way from the vault's files into its history. `message` is given the paths that pass."""
    with writing(vault):
        if paths and (reason := obstacle(vault)):
            raise CannotCommitError(f"Nothing can be committed while {reason}; finish that first.")
        held, commit = gate.on_disk(paths), None
        passing = tuple(path for path in paths if path not in held)
        for retries in (2, 1, 0) if passing else ():
            try:
                commit = _commit_files(vault, passing, message(passing))
                break
            except git.GitError:  # plain git may have moved the branch, or an editor rewritten a file as git read it
                if not retries:
                    raise
                time.sleep(0.1)
        unmark(vault, passing)
    return Committed(commit, passing, tuple(dict.fromkeys(held.values())))


def _commit_as(vault: Vault, paths: Collection[str], message: str) -> Committed:
    restored = " ".join(re.findall(rf"(?m)^Tyl-{RESTORES}: (.*)", message)).split()
    return commit_passing(vault, Gate(vault, restored=restored), paths, lambda _: message)


def _commit_files(vault: Vault, paths: Collection[str], message: str) -> str | None:
    update_index(vault, "--add", "--remove", "--replace", "-z", "--stdin", stdin=git.joined(paths))
    head = git.resolve(vault.root, "HEAD")
    if not head and has_lost_branch(vault):
        raise DamagedGitError(explain_damage("its branch leads to no commit"))
    files = _staged(vault, head, paths)
    return write_commits(vault, git.branch(vault.root), head, [Commit(message, files)])[0] if files else None


def _held_saves(vault: Vault) -> list[Path]:
    return sorted((vault.state / local_state.HELD_SAVES).glob("[0-9]*"))


def _next_held(vault: Vault) -> Path:
    number = max((int(held.stem) for held in _held_saves(vault)), default=0) + 1
    return vault.state / local_state.HELD_SAVES / f"{number:09}"


def _hold(record: Path, message: str, texts: Mapping[str, str | None], done: Committed) -> None:
    passed = set(done.paths)
    if held := {path: text for path, text in texts.items() if path not in passed}:
        write_atomic(record, json.dumps([message, held]), durable=False)
    else:
        record.unlink(missing_ok=True)


def _commit_record(vault: Vault, record: Path, message: str, texts: Mapping[str, str | None]) -> str | None:
    if record.suffix == ".planned":
        planned = record.stat().st_mtime_ns
        untouched = [
            path for path in texts if not (file := vault.file(path)).exists() or file.stat().st_mtime_ns <= planned
        ]
        # One that had reached no file never happened. Readers have not seen it, and may be making it anew.
        if len(untouched) == len(texts) and all(_text_at(vault, path) != text for path, text in texts.items()):
            record.unlink()
            return None
        write_files(vault, {path: texts[path] for path in untouched})
        record = record.rename(record.with_suffix(".written"))
    try:
        done = _commit_as(vault, texts, message)
    except (git.GitError, DamagedGitError, OSError) as error:
        if not damaged_refs(vault):  # each session is told of that, for as long as it lasts
            failures.record("commit", error)
        raise CannotCommitError(failures.explain(error)) from error
    if done.held_back:
        _hold(_next_held(vault), message, texts, done)
    record.unlink()
    return done.commit


def _recorded(vault: Vault, record: Path) -> _Record:
    """Less the paths that have become symlinks since, which would hold up every later save."""
    try:
        message, texts, *more = json.loads(record.read_bytes())
    except ValueError, FileNotFoundError:  # cut short by a power failure, or just committed by another process
        return _Record("", {}, {})
    plain = {path: text for path, text in texts.items() if is_plain(vault.root / path)}
    return _Record(message, plain, {path: text for before in more for path, text in before.items() if path in plain})


def _keep_hand_edits(vault: Vault, existing: Mapping[str, str]) -> None:
    """What the user typed into these files goes into history as theirs before tyl changes them."""
    if not existing:
        return
    tree = status(vault, *(existing if len(existing) <= FEW_FILES else ()))
    own = uncommitted_saves(vault) if tree.changed else {}
    edited = [path for path in tree.changed if path in existing and own.get(path) != existing[path]]
    for held in Gate(vault).on_disk(edited).values():
        raise TylError(str(held))
    if edited:
        commit_files(vault, edited, commit_message(vault, Change(f"Edit by hand: {edited[0]}", "edit", USER)))


def _text_at(vault: Vault, path: str) -> str | None:
    return vault.read(path) if (vault.root / path).is_file() else None


def write_files(vault: Vault, texts: Mapping[str, str | None]) -> None:
    """Without a commit."""
    for path, text in texts.items():
        if text is None:
            vault.file(path).unlink(missing_ok=True)
        else:
            write_atomic(vault.file(path), text, durable=len(texts) <= FEW_FILES)
    if len(texts) > FEW_FILES:
        flush_many(vault.root, (vault.root / path for path, text in texts.items() if text is not None))


def remove_drafts(vault: Vault) -> None:
    """Those that a killed write left beside the notes, with a note's text in them. Hold the write lock."""
    for path in status(vault).ignored:
        if (file := vault.root / path).match(DRAFTS) and not vault.is_private(path):
            file.unlink(missing_ok=True)


def _staged(vault: Vault, head: str | None, paths: Collection[str]) -> dict[str, Blob | None]:
    base = head or git.run(vault.root, "mktree").strip()
    listed = paths if len(paths) <= FEW_FILES else ()
    output = git.fields(git.run(vault.root, "diff-index", "--cached", "--no-renames", "-z", base, "--", *listed))
    wanted = set(paths)
    entries = {path: entry.split() for entry, path in zip(output[::2], output[1::2], strict=True) if path in wanted}
    return {path: None if kind == "D" else Blob(blob, mode) for path, (_, mode, _, blob, kind) in entries.items()}


def edited(vault: Vault, path: str, changes: Mapping[str, object], body: str | None = None) -> str:
    text = vault.read(path)
    try:
        return with_properties(text if body is None else with_body(text, body), changes)
    except TylError as error:
        raise TylError(f"{path}: {error}") from None


def commit_message(vault: Vault, change: Change) -> str:
    author = change.author
    trailers = {
        "Action": change.action,
        "Source": author.source.value,
        "Machine": vault.machine,
        "Client": author.client,
        "Session": author.session,
        "Model": author.model,
        **change.trailers,
    }
    # Text can neither pose as a trailer nor end the message early.
    subject = re.sub(r"(?i)^(?=tyl-|---)", "Note: ", one_line(redact(change.subject).text, SUBJECT_WIDTH))
    body = re.sub(r"(?im)^(?=tyl-|---|# -)", "  ", redact(change.body).text.replace("\0", "").replace("\r", "").strip())
    block = "\n".join(f"Tyl-{name}: {one_line(value)}" for name, value in trailers.items() if value)
    return "\n\n".join(filter(None, (subject or change.action, body, block))) + "\n"


# Git works on a draft of the index, under a lock of the draft's own. tyl then takes `index.lock` just to put the draft
# in place, and takes it as a second name of that draft. So a lock that a kill leaves is tyl's if it is the same file.
def update_index(vault: Vault, *options: str, stdin: str = "") -> None:
    """Run `git update-index`, waiting a little for another program's lock."""
    index, drafts = vault.state.parent / "index", vault.state / local_state.STAGING
    with locked(vault.state / local_state.WRITE_LOCK):
        for _ in range(ATTEMPTS):
            _clear(drafts, index)
            _wait_for_others(index)
            drafts.mkdir(exist_ok=True)
            draft, before = drafts / os.urandom(6).hex(), identity(index)
            if before:
                _second_name(index, draft)
            unchanged = identity(draft)
            try:
                git.run(vault.root, "update-index", *options, stdin=stdin, env={"GIT_INDEX_FILE": str(draft)})
                if identity(draft) == unchanged or _put_in_place(draft, index, before):
                    return
            finally:
                _clear(drafts, index)
    raise CannotCommitError(f"Another program keeps changing {index}; try again when it has finished.")


def refresh_index(vault: Vault) -> None:
    """Let git note the files' times, so that a status need not read them. Nothing depends on it."""
    with suppress(TylError, OSError):
        update_index(vault, "-q", "--unmerged", "--refresh")


def _put_in_place(draft: Path, index: Path, before: FileIdentity | None) -> bool:
    """False if another program has the index, or has changed it since the draft was made."""
    lock = index.with_suffix(".lock")
    try:
        _second_name(draft, lock)
    except FileExistsError:
        return False
    try:
        if identity(index) == before:
            replace(lock, index)
            return True
    except OSError:
        lock.unlink()
        raise
    lock.unlink()
    return False


def _second_name(file: Path, name: Path) -> None:
    """Never over an existing file. The time is kept, since git trusts no entry as new as its index."""
    try:
        os.link(file, name)
    except FileExistsError:
        raise
    except OSError:  # FAT and some shares have no hard links
        name.touch(exist_ok=False)
        try:
            shutil.copy2(file, name)
        except OSError:
            name.unlink()
            raise


def _clear(drafts: Path, index: Path) -> None:
    lock = index.with_suffix(".lock")
    for draft in drafts.glob("*"):
        with suppress(FileNotFoundError):
            if draft.samefile(lock):
                lock.unlink()
        with suppress(FileNotFoundError, PermissionError):  # on Windows, a killed tyl's git may still have it open
            draft.unlink()


def _wait_for_others(index: Path) -> None:
    """Not for a lock that is old already: it is likely to stay."""
    lock, deadline = index.with_suffix(".lock"), time.time() + INDEX_LOCK_WAIT_SECONDS
    while held := identity(lock):
        if time.time() > min(deadline, held.modified_ns / 1e9 + INDEX_LOCK_WAIT_SECONDS):
            raise CannotCommitError(f"Another program holds {lock}; if no git is running, delete that file.")
        time.sleep(0.05)
