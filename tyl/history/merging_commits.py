"""Work out the merge of two commits, file by file, without touching the vault's files.

`git merge-tree` is not used. Short notes are mostly header, so git takes one that was forgotten and another that was
saved for a rename, and would carry an edit or a confirmation over to the wrong note.
"""

import posixpath
from collections.abc import Iterator

from tyl.host import git
from tyl.host.records import NamedTuple
from tyl.vault.branches import Blob
from tyl.vault.git_log import FileChange, PastCommit, changes_between, later_paths, walk
from tyl.vault.merging import Clash, Kind, merge_contents, sibling_of
from tyl.vault.notes.reader import read_note
from tyl.vault.vault import SETTINGS_FILE, Vault

Files = dict[str, Blob | None]


class Sibling(NamedTuple):
    path: str
    content: Blob | bytes
    original: str
    copied_from: str  # the commit that wrote this text


class Merged(NamedTuple):
    files: dict[str, Blob | bytes | None]  # what changes in our commit
    siblings: list[Sibling]
    clashes: list[Clash]


class _Side(NamedTuple):
    tip: str
    files: Files  # those that differ from the base
    renames: dict[str, FileChange]  # by the old path
    known_as: dict[str, str]  # its own path for a file that the other side renamed


def merge_trees(vault: Vault, base: str | None, our_tip: str, their_tip: str) -> Merged:
    """`base` is None for vaults with no commit in common."""
    old: dict[str, str] = {}
    ours, theirs = (_side(vault, base, tip, old) for tip in (our_tip, their_tip))
    if base is None:
        _share_starter_files(vault, old, ours, theirs)
    committed = dict(ours.files)
    _follow_renames(vault, old, theirs, ours)
    _follow_renames(vault, old, ours, theirs)
    merged = Merged({path: blob for path, blob in ours.files.items() if committed.get(path, "") != blob}, [], [])
    for path, their in theirs.files.items():
        our, was = ours.files.get(path), old.get(path)
        if path not in ours.files or (our and our.id) == was:
            merged.files[path] = their
        elif our == their or (their and their.id) == was:
            continue
        elif our and their:
            _merge_file(vault, merged, path, was, ours, theirs)
        else:
            merged.files[path] = our or their
            merged.clashes.append(Clash(Kind.DELETED, path))
    _make_room_for_folders(vault, merged, {**ours.files, **merged.files})
    return merged


def _side(vault: Vault, base: str | None, tip: str, old: dict[str, str]) -> _Side:
    side = _Side(tip, {}, {}, {})
    changes = changes_between(vault, base, tip, renames=True)
    for change in (*changes, *_moves(changes)):
        if change.before:
            old[change.old_path] = change.before
        if change.kind == "renamed":
            side.files[change.old_path], side.renames[change.old_path] = None, change
        side.files[change.path] = Blob(change.after, change.mode) if change.after else None
    return side


def _moves(changes: list[FileChange]) -> Iterator[FileChange]:
    """A note that kept its name in another folder is the same note, even if too much changed for git to see that."""
    by_name: dict[str, list[FileChange]] = {}
    for change in sorted(changes, key=lambda change: change.kind):
        by_name.setdefault(posixpath.basename(change.path), []).append(change)
    for named in by_name.values():
        if [change.kind for change in named] == ["added", "deleted"]:
            yield named[0]._replace(kind="renamed", old_path=named[1].path, before=named[1].before)


def _share_starter_files(vault: Vault, old: dict[str, str], ours: _Side, theirs: _Side) -> None:
    """Two vaults that were set up apart have no commit in common, but began with the same files."""
    our_start, their_start = (_starter_files(vault, tip) for tip in (ours.tip, theirs.tip))
    for path in our_start.keys() & their_start.keys():
        our = ours.files.setdefault(path, None)
        theirs.files.setdefault(path, None)
        old[path] = our_start[path] if our and our.id == our_start[path] else their_start[path]


def _starter_files(vault: Vault, tip: str) -> dict[str, str]:
    """Less the settings: an adopted vault starts with its own, which must not count as unchanged."""
    commits = list(walk(vault, "--extended-regexp", "--grep=^Tyl-Action: (init|move)$", start=tip))
    moved = later_paths(commits)
    files = (file for past in commits if past.action == "init" for file in past.files)
    return {moved.get(file.path, file.path): file.after for file in files if file.path != SETTINGS_FILE}


def _follow_renames(vault: Vault, old: dict[str, str], mover: _Side, other: _Side) -> None:
    """Bring what the other side did to a file to the path that the mover gave it."""
    for was, rename in mover.renames.items():
        own = other.renames.get(was)
        at = own.path if own else was
        is_free = at == rename.path or (rename.path not in other.files and not (own and at in mover.files))
        if was not in other.files or not mover.files[rename.path] or not is_free:
            continue
        if all(_is_one_note(vault, each) for each in (rename, own) if each):
            old[rename.path], other.known_as[rename.path] = old[was], at
            other.files[at], other.files[rename.path] = None, other.files[at]


def _is_one_note(vault: Vault, rename: FileChange) -> bool:
    if rename.before == rename.after or posixpath.basename(rename.old_path) == posixpath.basename(rename.path):
        return True
    old, new = (read_note("", data or b"") for data in git.read_blobs(vault.root, (rename.before, rename.after)))
    return old.body == new.body or old.title == new.title


def _merge_file(vault: Vault, merged: Merged, path: str, was: str | None, ours: _Side, theirs: _Side) -> None:
    blobs = [blob for side in (ours, theirs) if (blob := side.files[path])]
    versions: list[Blob | bytes] = list(blobs)
    if all(blob.mode.startswith("100") for blob in blobs):  # neither is a symlink or a submodule
        our, their, *base = git.read_blobs(vault.root, [*(blob.id for blob in blobs), *([was] if was else [])])
        versions = list(merge_contents(path, base[0] if base else None, our or b"", their or b""))
    merged.files[path] = versions[0]
    if versions[0] == versions[1]:
        return
    last = [_last_change(vault, side, path) for side in (ours, theirs)]
    older = int(_moment(last[1]) <= _moment(last[0]))
    merged.files[path] = versions[1 - older]
    if not path.startswith(".obsidian/"):  # how a graph is zoomed is worth no second file
        _add_sibling(vault, merged, path, versions[older], past.commit if (past := last[older]) else "")


def _last_change(vault: Vault, side: _Side, path: str) -> PastCommit | None:
    found = list(walk(vault, "-1", start=side.tip, paths=(side.known_as.get(path, path),)))
    return found[0] if found else None


def _moment(past: PastCommit | None) -> float:
    return past.moment.timestamp() if past else 0


def _add_sibling(vault: Vault, merged: Merged, path: str, content: Blob | bytes, copied_from: str) -> None:
    beside, data = sibling_of(vault, path, content if isinstance(content, bytes) else content.id.encode(), copied_from)
    merged.siblings.append(Sibling(beside, data if isinstance(content, bytes) else content, path, copied_from))
    merged.clashes.append(Clash(Kind.BOTH_CHANGED, path, beside))


def _make_room_for_folders(vault: Vault, merged: Merged, files: dict[str, Blob | bytes | None]) -> None:
    """One side may have made a file where the other made a folder."""
    present = {path: content for path, content in files.items() if content is not None}
    folders = {folder for path in present for folder in folders_of(path)}
    for path in sorted(present.keys() & folders):
        _add_sibling(vault, merged, path, present[path], "")
        merged.files.pop(path, None)


def folders_of(path: str) -> list[str]:
    return [path[:at] for at, letter in enumerate(path) if letter == "/"]
