"""Keep a checkout's shared notes in the vault's index, under their whole paths. Only its own readers see them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from datetime import date

from tyl.host import git
from tyl.host.messages import progress
from tyl.vault.index.queries import Index
from tyl.vault.index.updating import File, disk_failures, not_ahead, replace_files
from tyl.vault.notes.note import SHARED_FOLDER
from tyl.vault.shared_notes import SharedFolder
from tyl.vault.vault import Vault
lazy from tyl.vault import git_log


def update_layer(index: Index, folder: SharedFolder) -> None:
    """Read the notes that changed, and drop those of checkouts that are gone."""
    stamp, blobs = folder.stamp(), _committed(folder)
    # A commit gives a note its author, and a new remote its project, without touching the file.
    now = {
        path: f"{signed}\n{blobs.get(path, '')} {folder.project!a}"
        for path, signed in folder.files().signatures.items()
    }
    before = index.signatures_under(folder.path)
    changed = {path: signed for path, signed in now.items() if signed != before.get(path)}
    gone = [other for other in index.layers() if not os.path.isdir(other)]
    dropped = [path for path in before if now.get(path) != before[path]]
    dropped += [path for other in gone for path in index.signatures_under(other)]
    with disk_failures(index), index.db:
        if changed or dropped:
            replace_files(index, dropped, _read(folder, changed, _last_commits(folder, changed.keys() & blobs)))
        index.db.executemany("DELETE FROM layers WHERE folder = ?", [(other,) for other in gone])
        index.db.execute("REPLACE INTO layers VALUES (?, ?)", (folder.path, stamp))


def _read(
    folder: SharedFolder, signatures: Mapping[str, str], commits: Mapping[str, tuple[str, str]]
) -> Iterator[File]:
    for path in progress(signatures, "Indexing"):
        modified, note = int(signatures[path].partition(" ")[0]), folder.read(path)
        author, day = commits.get(path) or ("", date.fromtimestamp(modified / 1e9).isoformat())
        note = note._replace(author=author, created=note.created or day)
        yield File(path, not_ahead(note, modified), signatures[path], modified)


def _committed(folder: SharedFolder) -> dict[str, str]:
    """The blob of each file in the commit that is checked out."""
    if not (folder.root / ".git").exists():
        return {}
    listed = git.attempt(folder.root, "ls-tree", "-r", "-z", "HEAD", "--", SHARED_FOLDER)
    entries = (entry.partition("\t") for entry in git.fields(git.decode(listed.stdout)))
    return {f"{folder.root.as_posix()}/{path}": about.rpartition(" ")[2] for about, _, path in entries}


def _last_commits(folder: SharedFolder, paths: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Who last changed each note, and on which day. The log is read only as far back as that takes."""
    wanted, found, cut_off = set(paths), dict[str, tuple[str, str]](), git_log.shallow_commits(folder.root)
    commits = git_log.walk(Vault(folder.root), "--no-renames", paths=(SHARED_FOLDER,))
    with suppress(git.GitError), closing(commits):
        while wanted and (past := next(commits, None)):
            touched = wanted & {f"{folder.root.as_posix()}/{file.path}" for file in past.files}
            found |= dict.fromkeys(touched, ("" if past.commit in cut_off else past.author, past.date[:10]))
            wanted -= touched
    return found
