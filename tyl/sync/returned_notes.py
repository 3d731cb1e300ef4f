"""Keep what was purged from spreading: remove it where it has come back, and take it out of unsent commits."""

from collections.abc import Collection, Iterator

from tyl.host import git
from tyl.host.files import is_plain
from tyl.host.messages import counted
from tyl.sync.pulling import move_to, require_free
from tyl.vault.branches import Commit, write_commits
from tyl.vault.commits import Change, commit_files, commit_message, write_files, writing
from tyl.vault.git_log import changes_between, walk
from tyl.vault.purge_marks import PURGE, TRAILER, marks_of, path_marks, standing_purges, version_mark
from tyl.vault.purged_notes import purged_notes
from tyl.vault.vault import SYSTEM, Vault
lazy from tyl.history.purged_copies import clear_local_state
lazy from tyl.history.purged_lines import logged_before, marked_lines, record_paths, without
lazy from tyl.history.rewriting import without_purged
lazy from tyl.review.waiting import drop_proposals


def remove_returned(vault: Vault) -> list[str]:
    """Plain git brings a purged note back when it merges a clone that still had it. Returns the notes' paths."""
    if not (purged := purged_notes(vault)).by_purge:
        return []
    with writing(vault):
        require_free(vault)
        returned = {
            file.path: file.after
            for file in changes_between(vault, None, "HEAD")
            if purged.include(vault, file.path, file.after) and is_plain(vault.root / file.path)
        }
        marks = frozenset(
            each for path, blob in returned.items() for each in (*path_marks(path), version_mark(path, blob))
        )
        if files := {**dict(_without_returned_lines(vault, marks)), **dict.fromkeys(returned)}:
            write_files(vault, files)
            subject = f"Purge again {counted(len(returned), 'note') if returned else 'records'} that came back"
            change = Change(subject, PURGE, SYSTEM, trailers={TRAILER: " ".join(sorted(marks))})
            commit_files(vault, files, commit_message(vault, change))
            drop_proposals(vault, notes=returned)
            clear_local_state(vault, marks, ())
    return list(returned)


def mark_edits_of_purged(vault: Vault, before: str, paths: Collection[str]) -> None:
    """Of files whose uncommitted edits outlasted a pull from `before`. They stay, but are not served or committed."""
    purged, marks = purged_notes(vault), []
    with writing(vault):
        for file in changes_between(vault, before, "HEAD"):
            is_left = file.path in paths and not file.after and (vault.root / file.path).is_file()
            if is_left and purged.include(vault, file.path, file.before):
                marks.append(version_mark(file.path, git.run(vault.root, "hash-object", "--", file.path).strip()))
        if marks:
            trailers = {TRAILER: " ".join(sorted(marks))}
            message = commit_message(vault, Change("Follow another machine's purge", PURGE, SYSTEM, trailers=trailers))
            write_commits(vault, vault.main, git.resolve(vault.root, "HEAD"), [Commit(message, {})])


def _without_returned_lines(vault: Vault, notes: frozenset[str]) -> Iterator[tuple[str, str]]:
    """A later entry about the same person or subject is a new one, and stays."""
    purges = standing_purges(vault, "HEAD")
    for path in record_paths(vault):
        data = (vault.root / path).read_bytes()
        unwanted = marked_lines(data, notes) if notes else []
        for past in purges:
            unwanted += (line for line in marked_lines(data, marks_of(past)) if logged_before(line, past.moment))
        if unwanted:
            yield path, git.decode(without(data, unwanted))


def spare_the_remote(vault: Vault, pushed: str | None) -> None:
    """Write the commits that the remote lacks again without what was purged, so that a push adds nothing of it."""
    if not (purged := purged_notes(vault)).by_purge:
        return
    with writing(vault):
        head = git.run(vault.root, "rev-parse", "HEAD").strip()
        unsent = f"{pushed}..{head}" if pushed else head
        files = [file for past in walk(vault, start=unsent) for file in past.files if file.after]
        versions = {
            version_mark(file.path, file.after) for file in files if purged.include(vault, file.path, file.after)
        }
        if versions or standing_purges(vault, unsent):
            require_free(vault)
            if (tip := without_purged(vault, head, pushed, frozenset(versions))) != head:
                move_to(vault, head, tip, resumable=False)
                drop_proposals(vault)  # which puts them on top of the new commits
