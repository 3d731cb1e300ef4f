"""Recognise a purged note that has come back, as plain git, a backup or a file syncer can make it do."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from tyl.host import git, local_state
from tyl.host.files import write_atomic
from tyl.host.records import NamedTuple
from tyl.vault.notes.siblings import could_be_copy_of, original_of
from tyl.vault.purge_marks import (
    EMPTY_BLOBS,
    ERASED,
    OUTLIVES,
    PURGE,
    PURGED_SUBJECT,
    mark,
    marks_of,
    purge_id,
    standing_purges,
    version_mark,
)
from tyl.vault.vault import Vault
lazy from tyl.vault.git_log import PastCommit, changes_between, walk


class PurgedNotes(NamedTuple):
    """Versions are told by path and content, so that another note may take a purged one's path."""

    by_purge: Mapping[str, frozenset[str]] = {}  # each one's marks, with those of versions that were made since

    def less(self, purges: Collection[str]) -> PurgedNotes:
        return PurgedNotes({purge: marks for purge, marks in self.by_purge.items() if purge not in purges})

    def with_stashed_edits(self, vault: Vault) -> PurgedNotes:
        """Git puts such an edit back as a new file once a pull has deleted the note, and keeps the stash."""
        if not self.by_purge or not (stash := git.resolve(vault.root, "refs/stash")):
            return self
        edits = (file for file in changes_between(vault, f"{stash}^", stash) if file.before and file.after)
        marks = (version_mark(file.path, file.after) for file in edits if self.include(vault, file.path, file.before))
        return PurgedNotes({**self.by_purge, stash: frozenset(marks)})

    def include(self, vault: Vault, path: str, blob: str = "") -> bool:
        """Without `blob`, of the file on disk."""
        if not self.by_purge:
            return False
        names = [
            name
            for name in (path, original_of(path) or could_be_copy_of(path))
            if name and (blob or self._has(mark(name)))
        ]
        if names and not blob:
            blob = git.decode(git.attempt(vault.root, "hash-object", "--", path).stdout).strip()
        return any(self._has(version_mark(name, blob)) for name in names)

    def are_touched_by(self, past: PastCommit) -> bool:
        return past.action in (PURGE, ERASED, "undo") or any(
            self._has(mark(file.old_path)) or self._has(mark(file.path)) for file in past.files if self.by_purge
        )

    def _has(self, wanted: str) -> bool:
        return any(wanted in marks for marks in self.by_purge.values())


def purged_notes(vault: Vault) -> PurgedNotes:
    """Kept from one call to the next, so that only new commits are read. If git cannot tell, as last known."""
    file, seen, known = vault.state / local_state.PURGED, "", PurgedNotes()
    with suppress(OSError, ValueError):
        seen, by_purge = json.loads(file.read_bytes())
        known = PurgedNotes({purge: frozenset(marks) for purge, marks in by_purge.items()})
    if not (head := git.resolve(vault.root, "HEAD")) or head == seen:
        return known
    with suppress(git.GitError, OSError):
        if not seen or not _still_holds(vault, known, f"{seen}...{head}"):
            known = _from_history(vault, head)
        write_atomic(file, json.dumps([head, known.by_purge], default=sorted), durable=False)
    return known


def _still_holds(vault: Vault, known: PurgedNotes, span: str) -> bool:
    try:
        return not any(map(known.are_touched_by, list(walk(vault, start=span))))
    except git.GitError:  # the commit that was last seen has been erased
        return False


def _from_history(vault: Vault, head: str) -> PurgedNotes:
    purges = standing_purges(vault, head)
    commits = list(walk(vault, start=head))[::-1] if purges else []
    return PurgedNotes({purge_id(marks_of(past)): _with_later_versions(vault, head, past, commits) for past in purges})


def _with_later_versions(vault: Vault, head: str, purge: PastCommit, commits: Collection[PastCommit]) -> frozenset[str]:
    """Follow the edits and renames of machines that did not know of the purge."""
    marks, followed, found = marks_of(purge), set[tuple[str, str]](), set[str]()
    seen = set(_versions_seen(vault, head, purge, commits))
    outliving = (past for past in commits if purge_id(marks) in past.trailers.get(OUTLIVES, "").split())
    # What the purge left standing is another note, however much git takes it for this one.
    left = [*changes_between(vault, None, purge.commit), *(file for past in outliving for file in past.files)]
    standing = {(file.path, file.after) for file in left}
    for past in commits:
        for file in past.files:
            if not file.after or (version := (file.path, file.after)) in standing:
                continue
            if (file.old_path, file.before) in followed:
                followed.add(version)
                found |= {mark(file.path), version_mark(*version)}
            elif version_mark(*version) in marks or version_mark(*version) in seen:
                # Made anew after the purge, as from a template, it is the start of another note.
                (followed.add if past.moment <= purge.moment else followed.discard)(version)
    return (marks | seen | found).difference(version_mark(*version) for version in standing)


def _versions_seen(vault: Vault, head: str, purge: PastCommit, commits: Collection[PastCommit]) -> Iterator[str]:
    """tyl 0.1 marked only paths. An erased commit is known by the one that took its place, which kept its time."""
    marks, behind = marks_of(purge), set(git.run(vault.root, "rev-list", purge.commit, "--").split())
    erased = {(past.date, past.machine) for past in commits if past.commit in behind and past.subject == PURGED_SUBJECT}
    later = set(git.run(vault.root, "rev-list", "--ancestry-path", f"{purge.commit}..{head}", "--").split())
    for past in commits:
        was_erased = (past.date, past.machine) in erased and past.commit not in later
        if past.commit in behind or was_erased:
            files = (file for file in past.files if file.after not in ("", *EMPTY_BLOBS))
            yield from (version_mark(file.path, file.after) for file in files if mark(file.path) in marks)
