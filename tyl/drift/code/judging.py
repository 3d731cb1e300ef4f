"""Decide, for one checkout, what became of each thing that notes are anchored to."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import chain

from tyl.drift.code.checkout import Repository, Tree
from tyl.drift.code.code_names import is_distinctive
from tyl.drift.code.declarations import (
    definitions_of,
    derived_flags,
    keyword_places,
    literals,
    outside_tests,
    plain_definitions,
    reads_the_same,
    uses,
)
from tyl.drift.code.definitions import Definition, Role, defined, definitions, grammar, is_garbled
from tyl.drift.code.project_history import MAX_COMMITS, ProjectHistory
from tyl.drift.code.renames import CodePlace, follow
from tyl.drift.code.similarity import is_rewritten
from tyl.drift.code.verdicts import (
    STANDING,
    UNCOMMITTED,
    Earlier,
    Fate,
    Subject,
    Verdict,
    has_word,
    is_test,
    last_name,
    read_file,
)
from tyl.host.messages import progress

MAX_ANCESTORS = 20

MAX_SQUASHED_BRANCHES = 5


def judge(
    repo: Repository, subjects: Collection[Subject], earlier: Mapping[Subject, Earlier]
) -> dict[Subject, Verdict]:
    now, history = Tree(repo), ProjectHistory(repo)
    by_file = sorted(subjects, key=lambda subject: subject.paths)  # so that each is parsed once
    verdicts = {}
    for subject in progress(by_file, "Checking"):
        if subject in earlier and _still_stands(history, now, subject, earlier[subject]):
            verdicts[subject] = earlier[subject].verdict
        elif verdict := _in_place(history, now, subject):
            verdicts[subject] = verdict
    lost = [subject for subject in by_file if subject not in verdicts]
    now.search(part for subject in lost for part in subject.symbol.split(".") if part)
    return verdicts | {subject: _traced(history, now, subject) for subject in progress(lost, "Tracing")}


def _still_stands(history: ProjectHistory, now: Tree, subject: Subject, earlier: Earlier) -> bool:
    """Whether no edit since a verdict on lost code has touched its name or its successor's."""
    verdict = earlier.verdict
    if verdict.fate in STANDING or verdict.commit == UNCOMMITTED:
        return False
    if (edited := history.edited_since(earlier.head)) is None:
        return False
    if not subject.symbol:
        successor_stays = (now.repo.root / verdict.path).exists()
        return successor_stays and not any(path.startswith(subject.paths) for path in edited.paths)
    # Without a commit to explain it, any edit to its files may: a squash merge can bring it under another name.
    if not verdict.commit and not edited.paths.isdisjoint(subject.paths):
        return False
    parts = (part.lstrip("-") for symbol in (subject.symbol, verdict.symbol) for part in symbol.split("."))
    successor_stays = not verdict.path or has_word(now.read(verdict.path), verdict.symbol)
    return successor_stays and not any(part and part in edited.lines for part in parts)


def _in_place(history: ProjectHistory, now: Tree, subject: Subject) -> Verdict | None:
    """The verdict on what is still in a file that it was anchored to."""
    for path in subject.paths:
        if not subject.symbol:
            if now.has(path) if path.endswith("/") else (now.repo.root / path).exists():
                return Verdict(Fate.HOLDS, path)
        elif has_word(source := now.read(path), subject.symbol):
            then = history.file_at(subject.commit, path)
            if not subject.uncommitted and (source == then or reads_the_same(then, source, subject.symbol)):
                return Verdict(Fate.HOLDS, path)
            if new := defined(path, source, subject.symbol):
                return _compared(history, subject, path, path, new)
            if _survives(subject.symbol, path, then, source):
                return Verdict(Fate.HOLDS, path)
    return None


def _survives(symbol: str, path: str, then: str, source: str) -> bool:
    """A word only has to appear. A definition has to stay one, though a property may become a field."""
    if not (old := defined(path, then, symbol)):
        return uses(path, source, symbol)
    if is_garbled(path, source) and keyword_places(source, symbol):
        return True
    members = {item.symbol for item in definitions(path, source) if item.owner and item.role is Role.FIELD}
    return any(item.symbol in members for item in old)


def _compared(history: ProjectHistory, subject: Subject, home: str, path: str, new: list[Definition]) -> Verdict:
    old = [] if subject.uncommitted else defined(home, history.file_at(subject.commit, home), subject.symbol)
    if not old:
        old = defined(home, history.file_after(subject.commit, home), subject.symbol)
    rewritten = bool(old) and old[0].is_major and all(is_rewritten(a.text, b.text) for a in old for b in new)
    return Verdict(Fate.CHANGED if rewritten else Fate.HOLDS, path)


def _traced(history: ProjectHistory, now: Tree, subject: Subject) -> Verdict:
    """The verdict on what is no longer in any file that it was anchored to."""
    other = _in_another_file(history, now, subject) if subject.symbol else None
    # Another `run` somewhere may be another thing, while another `validate_key` is the same one.
    if other and (is_distinctive(subject.symbol) or "." in subject.symbol or subject.paths[1:]):
        return other
    if kept := next((path for path in subject.paths if is_left_out(history, path)), None):
        return Verdict(Fate.HOLDS, kept)
    steps = history.since(subject.commit)
    trails = [
        trail for path in subject.paths if (trail := follow(history, now, CodePlace(path, subject.symbol), steps))
    ]
    heirs = {trail.symbol or trail.path: trail for trail in reversed(trails) if trail.fate is Fate.SUCCEEDED}
    if len(heirs) == 1:
        return heirs.popitem()[1]
    if found := other or next((trail for trail in trails if trail.fate is Fate.HOLDS), None):
        return found
    if not trails:
        return never_removed(history, now, subject)
    if is_still_tested(now, subject.symbol) and not _was_defined(history, subject):
        return Verdict(Fate.MISSING)
    last = max(trails, key=lambda trail: (trail.commit == UNCOMMITTED, trail.time))
    return Verdict(Fate.GONE, commit=last.commit, time=last.time)


def _in_another_file(history: ProjectHistory, now: Tree, subject: Subject) -> Verdict | None:
    symbol, then = subject.symbol, partial(history.file_at, subject.commit)
    for path, _ in definitions_of(now, symbol):
        if subject.paths[1:]:
            return Verdict(Fate.HOLDS, path)
        # A namesake that was there all along is not what a note with one anchor meant.
        if not defined(path, then(path), symbol):
            return _compared(history, subject, subject.paths[0], path, defined(path, now.read(path), symbol))
    was_defined = _was_defined(history, subject)
    paths = chain(inherited(now, symbol), unparsed(now, symbol, then)) if was_defined else users(now, subject, then)
    return next((Verdict(Fate.HOLDS, path) for path in paths), None)


def _was_defined(history: ProjectHistory, subject: Subject) -> bool:
    return any(defined(path, history.file_at(subject.commit, path), subject.symbol) for path in subject.paths)


def inherited(now: Tree, symbol: str) -> Iterator[str]:
    """The files where a base class or an embedded type has the member that `Owner.member` names."""
    owner, _, name = symbol.rpartition(".")
    members = definitions_of(now, name, minor=True) if owner else ()
    holders = {item.owner: path for path, item in members if item.owner and item.role is not Role.PARAMETER}
    lineage = [owner] if holders else []
    for ancestor in lineage:
        if ancestor in holders:
            yield holders[ancestor]
        bases = (base for _, item in definitions_of(now, ancestor) for base in item.bases)
        lineage += [base for base in dict.fromkeys(bases) if base not in lineage][: MAX_ANCESTORS - len(lineage)]


def unparsed(now: Tree, symbol: str, then: Callable[[str], str]) -> Iterator[str]:
    """The files without a grammar, such as Vue components, that have gained a definition."""
    for path in () if "." in symbol else plain_definitions(now, symbol):
        if keyword_places(now.read(path), symbol) and not keyword_places(then(path), symbol):
            yield path


def users(now: Tree, subject: Subject, then: Callable[[str], str]) -> Iterator[str]:
    """The files that keep a flag, a key or another plain word alive. `then` reads a file at the note's commit."""
    home, symbol = subject.paths[0], subject.symbol
    may_be_definition = grammar(home) and last_name(symbol).lstrip("-") not in then(home)
    telling = (is_distinctive(symbol) or "." in symbol or "-" in symbol) and not may_be_definition
    for path in outside_tests(now.lines(symbol)):
        counts = (is_test(home) or not is_test(path)) and (telling or not has_word(then(path), symbol))
        if counts and uses(path, now.read(path), symbol):
            yield path
    if symbol.startswith("--"):
        yield from derived_flags(now, symbol)


def is_still_tested(now: Tree, symbol: str) -> bool:
    """A variable or a flag that the tests still set may now be read by a library, which cannot be seen from here."""
    return (symbol.isupper() or symbol.startswith("--")) and any(map(is_test, literals(now, symbol)))


def is_left_out(history: ProjectHistory, path: str) -> bool:
    """A sparse checkout has files that are not on disk."""
    absent = not (history.repo.root / path).exists() and history.repo.text(f"HEAD:{path}") is not None
    return absent and not any(name.startswith(path) for name in history.uncommitted.edits)


def never_removed(history: ProjectHistory, now: Tree, subject: Subject) -> Verdict:
    repo, home = history.repo, subject.paths[0]

    def is_in(source: str | None) -> bool:
        return source is not None and (not subject.symbol or has_word(source, subject.symbol))

    def is_on_a_branch() -> bool:
        others = (root for root in history.worktrees() if root != repo.root and (root / home).exists())
        on_branches = (repo.text(f"{tip}:{home}") for tip in history.branches())
        return any(is_in(read_file(root, home)) for root in others) or any(map(is_in, on_branches))

    if not (commit := repo.commit(subject.commit)):
        seen_all = not history.is_shallow and 0 < len(history.between("", repo.head)) < MAX_COMMITS
        if (subject.commit and seen_all) or is_on_a_branch():
            return Verdict(Fate.ELSEWHERE)
        return Verdict(Fate.ABSENT if history.is_shallow else Fate.MISSING)
    if history.is_behind(commit) and is_in(repo.text(f"{commit}:{home}")):
        return Verdict(Fate.GONE)  # by a merge
    # A squash merge hides a rename that came after the note, but its branch may still be there.
    for tip in history.branches(f"--contains={commit}")[:MAX_SQUASHED_BRANCHES]:
        steps = [*history.between(commit, tip), *history.since(commit)]
        trail = follow(history, now, CodePlace(home, subject.symbol), steps)
        if trail and trail.fate is Fate.SUCCEEDED:
            return trail
    if not history.is_behind(commit):
        return Verdict(Fate.ABSENT if history.is_shallow else Fate.ELSEWHERE)
    # The note was written before its code was committed, so its commit does not tell the branch.
    return Verdict(Fate.ELSEWHERE if is_on_a_branch() else Fate.MISSING)
