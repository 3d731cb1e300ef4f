"""Remove notes and sessions from all that tyl keeps, and say how to erase them from history."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from tyl.history.purged_copies import clear_local_state
from tyl.history.purged_lines import marked_lines, record_paths, scrubbed
from tyl.history.undoing import reversal
from tyl.host import git
from tyl.host.messages import command_line, counted
from tyl.host.records import NamedTuple
from tyl.purge.purge_plan import PurgePlan
from tyl.review.waiting import drop_proposals
from tyl.sync.erasing import closing_steps, note_followed
from tyl.sync.remote import find_remote
from tyl.vault.branches import Commit, write_commits
from tyl.vault.commits import (
    CannotCommitError,
    Change,
    commit_files,
    commit_held_saves,
    commit_message,
    commit_waiting,
    remove_drafts,
    write_files,
    writing,
)
from tyl.vault.notes.siblings import could_be_copy_of, original_of
from tyl.vault.purge_marks import PURGE, TRAILER, standing_purges
from tyl.vault.vault import Caller, Vault
from tyl.vault.working_tree import obstacle


class Purged(NamedTuple):
    commit: str | None
    notes: list[str]  # paths
    sessions: list[str]
    log_lines: int
    proposals: int
    check: list[str]  # files that stay, and link to or quote what went, or were amended by a purged session
    steps: list[str]  # commands that erase it from history, here and on the remote
    steps_elsewhere: list[str]  # on each other clone afterwards, in its vault


def purge(caller: Caller, plan: PurgePlan) -> Purged:
    vault, paths = caller.vault, [note.path for note in plan.notes]
    with writing(vault):
        if obstacle(vault) or not commit_waiting(vault):
            raise CannotCommitError("git is busy in the vault, so nothing was purged; `tyl doctor` says why.")
        amended = reversal(vault, plan.amendments)
        files = {path: None if data is None else git.decode(data) for path, data in amended.files.items()}
        lines = count_log_lines(vault, plan)
        files |= {**dict(_scrubbed_records(vault, plan, files)), **dict.fromkeys(paths)}
        # Not through `save`, which would first put the notes' uncommitted edits into history.
        write_files(vault, files)
        remove_drafts(vault)
        commit = _commit(caller, plan, list(files))
        commit_held_saves(vault)  # which drops those of files that are gone
        named = [*paths, *(note.name for note in plan.notes)]
        dropped = drop_proposals(vault, notes=named, session=plan.session, projects=plan.projects)
        clear_local_state(vault, plan.marks, plan.sessions, plan.texts)
        note_followed(vault, standing_purges(vault, f"{commit}^!"))
    others = (
        {path for path in (*amended.files, *amended.kept) if vault.is_note(path)}
        | _telling(vault, plan)
        | set(plan.retold)
        | _namesakes(vault, paths)
    )
    check = sorted(others.union(filter(None, map(original_of, paths))).difference(paths))
    return Purged(commit, paths, list(plan.sessions), lines, len(dropped), check, *_steps(vault))


def count_log_lines(vault: Vault, plan: PurgePlan) -> int:
    return sum(len(marked_lines(git.encode(vault.read(path)), plan.marks)) for path in record_paths(vault))


def _scrubbed_records(vault: Vault, plan: PurgePlan, changed: dict[str, str | None]) -> Iterator[tuple[str, str]]:
    for path in record_paths(vault):
        data = git.encode(changed.get(path, vault.read(path)) or "")
        if (kept := scrubbed(data, plan.marks)) != data:
            yield path, git.decode(kept)


def _commit(caller: Caller, plan: PurgePlan, paths: list[str]) -> str:
    """Also where no file changes, since its marks are what history is erased by."""
    vault, trailers = caller.vault, {TRAILER: " ".join(sorted(plan.marks))}
    subject = f"Purge {counted(len(plan.notes), 'note') if plan.notes else 'records'}"
    message = commit_message(vault, Change(subject, PURGE, caller.author, trailers=trailers))
    made = commit_files(vault, paths, message) if paths else None
    return made or write_commits(vault, vault.main, git.resolve(vault.root, "HEAD"), [Commit(message, {})])[0]


def _namesakes(vault: Vault, paths: list[str]) -> set[str]:
    """Such as `Plan 2.md`, which may be a copy of `Plan.md` that has since been rewritten."""
    folders = {PurePosixPath(path).parent for path in paths}
    beside = (str(folder / file.name) for folder in folders for file in (vault.root / folder).glob("*.md"))
    return {path for path in beside if could_be_copy_of(path) in paths}


def _telling(vault: Vault, plan: PurgePlan) -> set[str]:
    links = (f"[[{note.name}{end}" for note in plan.notes for end in "]|#")
    texts = "".join(f"{text}\n" for text in (*links, *plan.texts))
    found = git.attempt(vault.root, "grep", "-z", "-l", "-i", "-F", "-f", "-", stdin=texts) if texts else None
    return set(git.fields(git.decode(found.stdout))) if found else set()


def _steps(vault: Vault) -> tuple[list[str], list[str]]:
    here = ("--vault", str(vault.root))
    erasing = [command_line("tyl", "purge", "--history", *here), *closing_steps(vault)]
    if not find_remote(vault):
        return erasing, []
    return [command_line("tyl", "sync", *here), *erasing], ["tyl sync"]
