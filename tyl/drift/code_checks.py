"""Verdicts for one checkout, kept for as long as the files and the history behind them stay the same."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from enum import Enum, auto
from functools import cache
from pathlib import Path

from tyl.drift.code.verdicts import (
    STANDING,
    UNCOMMITTED,
    Earlier,
    Fate,
    Subject,
    Verdict,
    cache_file,
    load,
    store,
)
from tyl.host import git
from tyl.host.files import signature
from tyl.host.projects import head_mark
from tyl.host.records import NamedTuple
from tyl.vault.jobs import Job, ask
from tyl.vault.vault import Vault
lazy from tyl.drift.code.checkout import repository
lazy from tyl.drift.code.judging import judge
lazy from tyl.drift.code.verdicts import read_file, sighting

MAX_UNUSED = 1000  # verdicts that no note asks for any more


class Effort(Enum):
    QUICK = auto()  # start no process, and leave the rest to the worker
    SURE = auto()  # judge again what the note's files or HEAD have outdated
    THOROUGH = auto()  # also look for lost code in other files' uncommitted edits


class CachedVerdict(NamedTuple):
    verdict: Verdict
    files: str  # the signatures of the files that it rests on
    seen: int  # how plainly those files had the name, for a hook to compare with
    mark: str
    head: str
    fetched: str  # changes when a fetch may have brought history that explains an absence


def verdicts(vault: Vault, root: Path, subjects: Collection[Subject], effort: Effort) -> dict[Subject, Verdict]:
    found = {
        subject: Verdict(Fate.HOLDS, subject.paths[0])
        for subject in subjects
        if not subject.symbol and os.path.isfile(f"{root}/{subject.paths[0]}")
    }
    if not (rest := [subject for subject in subjects if subject not in found]):
        return found
    file, mark = _file(vault, root), head_mark(root)
    rows = load(file) or {}
    outdated: dict[Subject, CachedVerdict | None] = {}
    for subject in rest:
        row = rows.get(_key(subject))
        entry = CachedVerdict(Verdict(Fate(row[0][0]), *row[0][1:]), *row[1:]) if row else None
        if entry and entry.files == _files(root, subject, entry.verdict) and _lasts(entry, mark, effort):
            found[subject] = entry.verdict
        else:
            outdated[subject] = entry
    if not outdated:
        return found
    if effort is Effort.QUICK:
        ask(vault, Job.DRIFT, str(root))
        return found | _glance(root, outdated, mark)
    entries = _judge(root, outdated, mark)
    if any(entry != outdated[subject] for subject, entry in entries.items()):
        latest = load(file) or {}  # with what another process has found meanwhile
        if effort is Effort.THOROUGH and len(latest) > len(rest) + MAX_UNUSED:
            latest = {key: latest[key] for key in map(_key, rest) if key in latest}
        store(file, latest | {_key(key): entry for key, entry in entries.items()})
    return found | {subject: entry.verdict for subject, entry in entries.items()}


def note_as_seen(vault: Vault, root: Path, subjects: Collection[Subject]) -> None:
    """Record how code looks that a note has just been anchored to, so that the first hook can tell a change."""
    seen, rows = _sightings(root), load(file := _file(vault, root)) or {}
    fresh = {
        _key(subject): CachedVerdict(
            Verdict(Fate.HOLDS, subject.paths[0]), "", seen(subject.paths, subject.symbol), "", "", ""
        )
        for subject in subjects
        if subject.symbol
    }
    if fresh.keys() - rows.keys():
        store(file, fresh | rows)


def _file(vault: Vault, root: Path) -> Path:
    return cache_file(vault, str(root), CachedVerdict._fields, Verdict._fields)


def _key(subject: Subject) -> str:
    return "\n".join((subject.symbol, *subject.paths, subject.commit + "+" * subject.uncommitted))


def _witnesses(root: Path, subject: Subject, verdict: Verdict) -> list[str]:
    return [f"{root}/{path}" for path in dict.fromkeys((*subject.paths, verdict.path)) if path]


def _files(root: Path, subject: Subject, verdict: Verdict) -> str:
    """Never empty, which stands for files that are yet to be looked at."""
    return " ".join(signature(file) or "-" for file in _witnesses(root, subject, verdict))


def _lasts(entry: CachedVerdict, mark: str, effort: Effort) -> bool:
    verdict = entry.verdict
    # A folder's signature says nothing of the files deep inside it.
    if verdict.fate in STANDING and not verdict.path.endswith("/"):
        return True
    # What was cut a moment ago may be pasted into any other file.
    just_cut = verdict.fate is Fate.GONE and verdict.commit == UNCOMMITTED
    return entry.mark == mark and not just_cut and effort is not Effort.THOROUGH


def _glance(root: Path, outdated: Mapping[Subject, CachedVerdict | None], mark: str) -> dict[Subject, Verdict]:
    """What the plain word check can tell, with the last verdict where nothing speaks against it."""
    seen = _sightings(root)

    def glance(subject: Subject, entry: CachedVerdict | None) -> Verdict:
        holds, missing = Verdict(Fate.HOLDS, subject.paths[0]), Verdict(Fate.MISSING)
        if entry is None:
            return holds if seen(subject.paths, subject.symbol) else missing
        if entry.files == _files(root, subject, last := entry.verdict):
            return last
        now = seen(_homes(subject, last), subject.symbol)
        if last.fate in STANDING:
            return last if now and now >= entry.seen else missing
        if now > entry.seen:
            return holds
        return last if (seen([last.path], last.symbol) if last.path else entry.mark == mark) else missing

    return {subject: glance(subject, entry) for subject, entry in outdated.items()}


def _homes(subject: Subject, verdict: Verdict) -> tuple[str, ...]:
    return (*subject.paths, verdict.path) if verdict.fate in STANDING else subject.paths


def _sightings(root: Path) -> Callable[[Iterable[str], str], int]:
    """The plainest sighting of a symbol in any of some files or, without a symbol, whether one of them exists."""
    read = cache(lambda path: read_file(root, path))
    return lambda paths, symbol: max(
        int(sighting(read(path), symbol) if symbol else (root / path).exists()) for path in set(paths)
    )


def _judge(root: Path, outdated: Mapping[Subject, CachedVerdict | None], mark: str) -> dict[Subject, CachedVerdict]:
    started, seen = time.time(), _sightings(root)
    fetched = signature(f"{git.git_folder(root)}/FETCH_HEAD")
    earlier = {
        subject: Earlier(entry.verdict, entry.head)
        for subject, entry in outdated.items()
        if entry and (entry.verdict.commit or entry.fetched == fetched)
    }
    with repository(root) as repo:
        head, judged = repo.head, judge(repo, outdated, earlier)

    def is_settled(file: str) -> bool:
        """A file that was saved during the check may have been read before."""
        try:
            return not started <= os.path.getmtime(file) <= time.time()
        except OSError:
            return True

    def entry(subject: Subject, verdict: Verdict) -> CachedVerdict:
        files = _files(root, subject, verdict) if all(map(is_settled, _witnesses(root, subject, verdict))) else ""
        return CachedVerdict(verdict, files, seen(_homes(subject, verdict), subject.symbol), mark, head, fetched)

    return {subject: entry(subject, verdict) for subject, verdict in judged.items()}
