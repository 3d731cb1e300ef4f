"""Anchors for hand-written and imported notes, from the project as it was when they were written."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from tyl.drift.code.anchors import COMMIT_LENGTH, flattened, locate, search_terms
from tyl.drift.code.checkout import Repository, Tree, repository
from tyl.drift.code.code_names import Mention, find_mentions
from tyl.host.messages import progress
from tyl.vault.index.queries import Index
from tyl.vault.notes.note import CHRONICLE_TYPES, Note

DAY_SECONDS = 86_400
CLOCK_SLACK_SECONDS = 2


def infer(index: Index, root: Path, notes: Sequence[Note]) -> list[Note]:
    """The notes with their anchors, which are also kept in the index unless it is read-only."""
    # A record of what happened gives no advice that could go stale.
    mentions = {
        note.path: [] if note.type in CHRONICLE_TYPES else find_mentions(f"{note.title}\n{note.body}") for note in notes
    }
    found: dict[str, dict[Mention, list[str]]] = {note.path: {} for note in notes}
    with repository(root) as repo:
        commits = dict.fromkeys(found, repo.head)
        wanted = [note for note in notes if mentions[note.path]]
        line = _first_parents(repo) if wanted else []
        # A mention is sought at the last commit before the note, then a little earlier, then on disk.
        trees = {note.path: (*_commits(repo, line, index.vault.root, note), "") for note in wanted}
        for attempt in range(3):
            by_commit: dict[str, list[str]] = defaultdict(list)
            for path, choices in trees.items():
                if mentions[path] and choices[attempt] not in choices[:attempt]:
                    by_commit[choices[attempt]].append(path)
            for commit in progress(by_commit, "Anchoring"):
                tree = Tree(repo, commit)
                tree.search(search_terms(mention for path in by_commit[commit] for mention in mentions[path]))
                for path in by_commit[commit]:
                    if located := locate(tree, mentions[path]):
                        commits[path] = commit or commits[path]
                        found[path] |= located
                        mentions[path] = [mention for mention in mentions[path] if mention not in located]
    anchored = [
        note._replace(
            anchors=flattened(found[note.path].values()), commit=note.commit or commits[note.path][:COMMIT_LENGTH]
        )
        for note in notes
    ]
    with suppress(sqlite3.OperationalError), index.db:
        for before, note in zip(notes, anchored, strict=True):
            if index.note(note.path) == before:
                index.infer_anchors(note.path, note.anchors, note.commit)
    return anchored


def _first_parents(repo: Repository) -> list[tuple[int, str]]:
    return [(time, commit) for commit, time in repo.commit_times("--first-parent", "HEAD").items()]


def _commits(repo: Repository, line: list[tuple[int, str]], vault_root: Path, note: Note) -> tuple[str, str]:
    """The checkout at the end and at the start of the time in which the note was written."""
    if stated := repo.commit(note.commit):
        return stated, stated
    start, end = _written(vault_root / note.path, note.created)
    oldest = line[-1][1] if line else ""
    latest, earliest = (next((commit for time, commit in line if time <= moment), oldest) for moment in (end, start))
    return latest, earliest


def _written(file: Path, created: str) -> tuple[float, float]:
    """The file knows the second, if it was last saved on the day on which the note was made."""
    saved = file.stat().st_mtime if file.exists() else 0
    if not created or date.fromtimestamp(saved).isoformat() == created:
        return saved - CLOCK_SLACK_SECONDS, saved
    midnight = datetime.fromisoformat(max(created, "1971-01-01")).timestamp()
    return midnight, midnight + DAY_SECONDS
