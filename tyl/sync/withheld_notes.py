"""Take notes out of the unsent commits when their project has been held or switched off since. Their files stay."""

from collections.abc import Collection, Sequence

from tyl.host import git
from tyl.sync.pulling import move_to, require_free
from tyl.sync.remote import Remote, unsent_versions
from tyl.vault.branches import Blob, Commit, write_aside
from tyl.vault.commits import Change, hold_as_saved, update_index, writing
from tyl.vault.git_log import PastCommit, changes_between, walk
from tyl.vault.held_notes import HeldNotes
from tyl.vault.notes.note import Source
from tyl.vault.purge_marks import path_marks
from tyl.vault.vault import Author, Vault
lazy from tyl.history.purged_lines import is_record
lazy from tyl.history.rewriting import rewrite
lazy from tyl.review.waiting import drop_proposals


def withhold_unsent(vault: Vault, remote: Remote, pushed: str | None) -> None:
    """Afterwards each is an uncommitted note, like one that was saved during the hold."""
    if not (held := HeldNotes(vault)).applies:
        return
    with writing(vault):
        head = git.run(vault.root, "rev-parse", "HEAD").strip()
        if not (found := held.of_versions(unsent_versions(vault, remote.name, head, pushed), pushed)):
            return
        require_free(vault)
        sparing = [pushed] if pushed else []
        commits = list(walk(vault, *(f"^{commit}" for commit in sparing), start=head))
        blobs, paths = {blob for _, blob in found}, {path for path, _ in found}
        paths |= {file.path for past in commits for file in past.files if file.after in blobs}
        _keep_authors(vault, commits, paths)
        unsent = git.run(vault.root, "rev-list", head, "--not", *sparing).split()
        marks = dict.fromkeys(unsent, frozenset[str]().union(*map(path_marks, paths)))
        tip = rewrite(
            vault, head, frozenset(), marks, sparing=sparing, subject="Change notes, of which some are held"
        ).tip
        _move_keeping_notes(vault, head, tip)
        drop_proposals(vault)  # which puts them on top of the new commits


def _keep_authors(vault: Vault, commits: Sequence[PastCommit], paths: Collection[str]) -> None:
    last = {file.path: past for past in reversed(commits) for file in past.files if file.path in paths}
    written: dict[Author, list[str]] = {}
    for path, past in last.items():
        source = Source(past.source) if past.source in Source else Source.AGENT
        written.setdefault(Author(source, past.client, past.session, past.model), []).append(path)
    for author, theirs in written.items():
        hold_as_saved(vault, theirs, Change("Add notes that were held", "remember", author))


def _move_keeping_notes(vault: Vault, head: str, tip: str) -> None:
    """By way of a commit that still has them, so that no note is ever off the disk."""
    changes = (file for file in changes_between(vault, tip, head) if not is_record(vault, file.path))
    notes = {file.path: Blob(file.after, file.mode) for file in changes if file.after}
    whole = write_aside(vault, tip, [Commit("Keep the held notes\n", notes)]) if notes else tip
    move_to(vault, head, whole, resumable=False)
    git.run(vault.root, "update-ref", f"refs/heads/{vault.main}", tip, whole)
    update_index(vault, "--force-remove", "-z", "--stdin", stdin=git.joined(notes))
