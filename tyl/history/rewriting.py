"""Write main's history again without what was purged, or without work that is held.

The result depends on nothing but the history and the marks, so clones that do this apart get the same commits.
"""

import codecs
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache

from tyl.history.purged_lines import is_record, marked_lines, without
from tyl.host import git
from tyl.host.records import NamedTuple
from tyl.vault.branches import Blob, Commit, write_aside
from tyl.vault.commits import Change, commit_message
from tyl.vault.git_log import FileChange, changes_between, last_shared, walk
from tyl.vault.notes.note import Source
from tyl.vault.notes.siblings import original_of
from tyl.vault.purge_marks import (
    ERASED,
    OUTLIVES,
    PURGE,
    PURGED_SUBJECT,
    TRAILER,
    all_marks,
    is_marked,
    marks_of,
    path_marks,
    purge_id,
    standing_purges,
)
from tyl.vault.vault import SYSTEM, Vault

_REF = "refs/tyl/erased"  # every rewrite goes through it, so hold the write lock
_HELD_SUBJECT = "Change notes, of which some are held"

Purges = frozenset[frozenset[str]]  # each by its marks


class _Exported(NamedTuple):
    head: list[bytes]  # from `commit` to `committer`
    message: bytes
    parents: list[bytes]
    files: list[bytes]

    def field(self, name: bytes) -> bytes:
        return dict(line.rstrip(b"\n").split(b" ", 1) for line in self.head)[name]


class _File(NamedTuple):
    line: bytes
    is_about_it: bool  # whether the commit changed what was purged, so that its message may name it


class Rewritten(NamedTuple):
    tip: str
    dropped: list[str]  # the old commits that held something purged
    old_ids: dict[str, str]  # of each new commit


class _Eraser:
    def __init__(self, vault: Vault, is_partial: bool) -> None:
        """Where only a part of history is rewritten, the rest still has the file, and a deletion must stay."""
        self._vault, self._is_partial = vault, is_partial
        self._all_marks = cache(lambda purges: frozenset().union(*purges))

    def erased(self, line: bytes, commit: str, purges: Purges) -> _File:
        """What becomes of one line that changes or deletes a file."""
        marks: Collection[str] = self._all_marks(purges)
        mode, blob, written, path = _entry(line)
        if is_marked(marks, path, blob):
            return _File(b"D %b\n" % written if blob or self._is_partial else b"", True)
        if not (blob and marks and is_record(self._vault, path)):
            return _File(line, False)
        data, before = (text or b"" for text in git.read_blobs(self._vault.root, [blob, f"{commit}^:{path}"]))
        if unwanted := marked_lines(data, marks):
            line = _inline(mode, written, without(data, unwanted))
        return _File(line, unwanted != marked_lines(before, marks))


class Trail:
    def __init__(self, vault: Vault, marks: frozenset[str], seen: Sequence[str], tip: str) -> None:
        """`seen` are the last commits behind `tip` that the purge knew."""
        self._marks = marks
        self._names: set[str] = set()
        self._others: set[str] = set()  # paths at which a different file has appeared
        for past in reversed(list(walk(vault, *(f"^{commit}" for commit in seen), start=tip))):
            self._follow(past.files)
        overall = changes_between(vault, seen[0] if seen else None, tip, renames=True)
        # One commit may delete a file, and a later one bring it back there or elsewhere.
        self._others &= {change.path for change in overall}
        moves = (change for change in overall if change.kind == "renamed")
        moved = {change.path for change in moves if is_marked(marks, change.old_path, change.before)}
        self._names |= moved
        self._others -= moved

    def is_purged(self, path: str, blob: str) -> bool:
        """Of a file at the tip."""
        return path not in self._others and (path in self._names or is_marked(self._marks, path, blob))

    @property
    def new_marks(self) -> frozenset[str]:
        """Of the names that the purge did not know."""
        return frozenset[str]().union(*map(path_marks, self._names)) - self._marks

    def _follow(self, files: Sequence[FileChange]) -> None:
        sources = ((file, file.old_path if file.before else original_of(file.path)) for file in files if file.after)
        purged = {file.path for file, source in sources if source and self.is_purged(source, file.before)}
        self._names |= purged
        self._others = (self._others | {file.path for file in files if file.kind in ("added", "renamed")}) - purged


def rewrite(
    vault: Vault,
    head: str,
    purges: Purges,
    more: Mapping[str, frozenset[str]] | None = None,
    *,
    sparing: Sequence[str] | None = None,
) -> Rewritten:
    """A purge reaches only commits that were made without it, so a later note may have the same path.

    `more` has further marks for single commits, which no other clone may hold. The commits behind `sparing`
    stay as they are, and then no purge counts as erased.
    """
    eraser = _Eraser(vault, bool(sparing))
    behind: dict[bytes, Purges] = {}
    stream, dropped, olds = [], [], []
    for commit in _exported(vault, head, sparing or ()):
        own = _trailer(commit.message, TRAILER)
        parents = [line.split()[1] for line in commit.parents]
        for spared in set(parents).difference(behind):
            behind[spared] = purges.intersection(map(marks_of, standing_purges(vault, spared.decode())))
        done = frozenset().union(*(behind[parent] for parent in parents))
        if outlived := _trailer(commit.message, OUTLIVES):
            done |= {marks for marks in purges if purge_id(marks) in outlived}
        behind[commit.field(b"mark")] = done | {own} if own in purges else done
        old = commit.field(b"original-oid").decode()
        reaching = purges - done | ({more[old]} if more and old in more else set())
        files = [eraser.erased(line, old, reaching) for line in commit.files]
        message = commit.message
        if own in purges and sparing is None:
            message = message.replace(f"\nTyl-Action: {PURGE}\n".encode(), f"\nTyl-Action: {ERASED}\n".encode())
        elif own not in purges and any(file.is_about_it for file in files):
            message = _reworded(message, PURGED_SUBJECT)
            dropped.append(old)
        stream.append(commit._replace(message=message, files=[file.line for file in files]))
        olds.append(old)
    made = _imported(vault, stream)
    return Rewritten(made[-1], dropped, dict(zip(made, olds, strict=True)))


def without_work(
    vault: Vault,
    head: str,
    pushed: str | None,
    notes: Mapping[str, Blob | None],
    logs: Mapping[str, Collection[bytes]],
) -> str:
    """`head` after unsent commits that have only this version of each note, if any, and none of the logs' lines."""

    def kept(line: bytes, commit: str) -> _File:
        mode, blob, written, path = _entry(line)
        if path in notes:
            sent = notes[path] if blob else None
            change = f"M {sent.mode} {sent.id}" if sent else "D"
            return _File(b"%b %b\n" % (change.encode(), written), True)
        if not blob or path not in logs:
            return _File(line, False)
        data, before = (text or b"" for text in git.read_blobs(vault.root, [blob, f"{commit}^:{path}"]))
        changed = set(data.splitlines()) ^ set(before.splitlines())
        return _File(_inline(mode, written, without(data, logs[path])), not changed.isdisjoint(logs[path]))

    commits = []
    for commit in _exported(vault, head, [pushed] if pushed else []):
        files = [kept(line, commit.field(b"original-oid").decode()) for line in commit.files]
        is_telling = any(file.is_about_it for file in files)
        message = _reworded(commit.message, _HELD_SUBJECT) if is_telling else commit.message
        commits.append(commit._replace(message=message, files=[file.line for file in files]))
    return _imported(vault, commits)[-1]


def _entry(line: bytes) -> tuple[bytes, str, bytes, str]:
    """Of a line that changes or deletes a file: the mode, the blob id, the path as it is written, and the path."""
    *words, written = line.rstrip(b"\n").split(b" ", 3 if line.startswith(b"M") else 1)
    path = git.decode(codecs.escape_decode(written[1:-1])[0] if written.startswith(b'"') else written)
    return (words[1], words[2].decode(), written, path) if line.startswith(b"M") else (b"", "", written, path)


def _inline(mode: bytes, written: bytes, content: bytes) -> bytes:
    return b"M %b inline %b\n%b" % (mode, written, _data(content))


def _reworded(message: bytes, subject: str) -> bytes:
    return f"{subject}\n\n".encode() + b"".join(re.findall(rb"(?m)^Tyl-.*\n", message))


def _imported(vault: Vault, commits: Sequence[_Exported]) -> list[str]:
    """Their new ids."""
    stream = []
    for commit in commits:
        start = [] if commit.parents else [f"reset {_REF}\n".encode()]
        stream += [*start, *commit.head, _data(commit.message), *commit.parents, *commit.files, b"\n"]
        stream.append(b"get-mark %b\n" % commit.field(b"mark"))
    made = git.run(vault.root, "fast-import", "--quiet", "--force", "--done", stdin=b"".join([*stream, b"done\n"]))
    git.run(vault.root, "update-ref", "-d", _REF)
    return made.split()


def _exported(vault: Vault, head: str, sparing: Sequence[str]) -> Iterator[_Exported]:
    git.run(vault.root, "update-ref", _REF, head)
    options = ("--no-data", "--show-original-ids", "--reencode=no", "--reference-excluded-parents")
    exported = git.run(vault.root, "fast-export", *options, _REF, *(f"^{commit}" for commit in sparing))
    stream = io.BytesIO(git.encode(exported))
    for line in stream:
        if not line.startswith(b"commit "):
            continue
        opening = [line]
        while not (line := stream.readline()).startswith(b"data "):
            opening.append(line)
        message = stream.read(int(line.split()[1]))
        rest = list(iter(lambda: stream.readline() or b"\n", b"\n"))
        parents = [each for each in rest if each.startswith((b"from ", b"merge "))]
        yield _Exported(opening, message, parents, rest[len(parents) :])


def _trailer(message: bytes, name: str) -> frozenset[str]:
    found = re.search(rf"(?m)^Tyl-{name}: (.*)", git.decode(message))
    return frozenset(found[1].split() if found else ())


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def after_erasure(vault: Vault, head: str, purges: Purges, theirs: str | None) -> Rewritten:
    """`theirs` is the remote's commit, if the erasure comes from there."""
    rewritten, unmerged = rewrite(vault, head, purges), list[Trail]()
    if theirs:
        theirs = rewrite(vault, theirs, purges).tip  # this clone may have erased something that the remote has not
        known = standing_purges(vault, head)
        unmerged = [
            Trail(vault, marks_of(past), _shared(vault, rewritten, past.commit), head)
            for past in standing_purges(vault, theirs)
            if marks_of(past) in purges.difference(map(marks_of, known))
        ]
        unshared = set(git.run(vault.root, "rev-list", head, "--not", *_shared(vault, rewritten, theirs)).split())
        # A merge with the purge has noted the new names already, in a purge of tyl's own.
        noted = all_marks(past for past in known if past.commit in unshared and past.source == Source.SYSTEM)
        if new_marks := noted.union(*(trail.new_marks for trail in unmerged)):
            rewritten = rewrite(vault, head, purges, dict.fromkeys(unshared, new_marks))
    kept = {
        file.path: Blob(file.after, file.mode)
        for file in changes_between(vault, rewritten.tip, head)
        if file.kind == "added" and not any(trail.is_purged(file.path, file.after) for trail in unmerged)
    }
    return rewritten._replace(tip=_keeping(vault, rewritten.tip, kept, purges)) if kept else rewritten


def without_purged(vault: Vault, head: str, pushed: str | None, versions: frozenset[str]) -> str:
    """`head` with its files, after a history whose unsent part holds no purged note, nor any of these `versions`."""
    purges = frozenset(filter(None, map(marks_of, standing_purges(vault, head))))
    sparing = [pushed] if pushed else []
    unsent = git.run(vault.root, "rev-list", head, "--not", *sparing).split()
    tip = rewrite(vault, head, purges, dict.fromkeys(unsent, versions), sparing=sparing).tip
    differing = (file for file in changes_between(vault, tip, head) if not is_record(vault, file.path))
    kept = {file.path: Blob(file.after, file.mode) if file.after else None for file in differing}
    return _keeping(vault, tip, kept, purges) if kept else tip


def _shared(vault: Vault, rewritten: Rewritten, other: str) -> list[str]:
    """The last commits of the old history that are behind `other` in their new form."""
    return [rewritten.old_ids[commit] for commit in last_shared(vault, rewritten.tip, other)]


def _keeping(vault: Vault, tip: str, files: Mapping[str, Blob | None], purges: Purges) -> str:
    trailers = {OUTLIVES: " ".join(sorted(map(purge_id, purges)))}
    change = Change("Keep what only shares its path with a purged note", "merge", SYSTEM, trailers=trailers)
    return write_aside(vault, tip, [Commit(commit_message(vault, change), files)])
