"""Follow a symbol or a path through every rename and move, to where it is now or to the step that removed it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from tyl.drift.code.checkout import Tree
from tyl.drift.code.declarations import outline, uses
from tyl.drift.code.definitions import Definition, Role, defined, grammar, may_have_grammar
from tyl.drift.code.project_history import ProjectHistory, Step
from tyl.drift.code.similarity import code_similarity, file_similarity, name_similarity, tokens
from tyl.drift.code.verdicts import Fate, Verdict, block, has_word, is_prose, is_test, last_name, places
from tyl.host.records import NamedTuple

MAX_ALIAS_LINES = 12
MAX_SHIM_LINES = 40

SURE_MOVE = 0.5
SAME_NAME_BONUS = 0.1
CLEAR_MOVE_LEAD = 0.02

NAME_WEIGHT = 0.3
USES_WEIGHT = 0.4
MANY_USES, MANY_USES_FACTOR = 4, 1.5
SURE = 0.85
ALIKE_NAMES = 0.6
CLEAR_LEAD = 0.1
TELLING_TOKENS = 24  # a shorter body, such as that of an empty exception class, could be anything's
MAX_PARSED_FILES = 12


class CodePlace(NamedTuple):
    path: str
    symbol: str


class Swaps(NamedTuple):
    """The lines with the old name that a step removed, and those that came back with another name in its place."""

    removed: int
    names: Counter[str]

    def share(self, name: str) -> float:
        return self.names[name] / max(self.removed, 1)

    def evidence(self, name: str) -> float:
        """One line may be only the definition's first, which many share. Many lines outweigh a changed body."""
        return self.names[name] / max(self.removed, 2) * (MANY_USES_FACTOR if self.names[name] >= MANY_USES else 1)


def follow(history: ProjectHistory, now: Tree, start: CodePlace, steps: Sequence[Step]) -> Verdict | None:
    """None if no step removed it. What tree-sitter does not know as a definition is followed as a plain word."""
    verdict = _follow(history, now, start, steps, by_word=False)
    return verdict if verdict or not start.symbol else _follow(history, now, start, steps, by_word=True)


def _follow(
    history: ProjectHistory, now: Tree, start: CodePlace, steps: Sequence[Step], *, by_word: bool
) -> Verdict | None:
    place, verdict = start, None
    while (at := _removal(history, steps, place, by_word)) is not None:
        step = steps[at]
        is_folder = place.path.endswith("/")
        successor = next_folder(steps[: at + 1], place.path) if is_folder else _successor(history, step, place, by_word)
        if not successor:
            behind = _behind_alias if place.symbol else _behind_shim
            if not (aliased := behind(history, steps[: at + 1], place)):
                return Verdict(Fate.GONE, commit=step.commit, time=step.time)
            at, successor = aliased
        step, steps = steps[at], steps[at + 1 :]
        if verdict and start.symbol and successor.symbol == place.symbol:
            step = Step(verdict.commit, verdict.time, {})  # a later move does not date the rename
        place, verdict = successor, Verdict(Fate.SUCCEEDED, *successor, step.commit, step.time)
        if _has(place, now.read(place.path), by_word) if place.symbol else now.has(place.path):
            unchanged = place.symbol == start.symbol if start.symbol else place == start
            return Verdict(Fate.HOLDS, place.path) if unchanged else verdict
    return verdict and Verdict(Fate.GONE)


def _has(place: CodePlace, source: str, by_word: bool) -> bool:
    if by_word:
        return uses(place.path, source, place.symbol)
    return has_word(source, place.symbol) and bool(defined(place.path, source, place.symbol))


def _removal(history: ProjectHistory, steps: Sequence[Step], place: CodePlace, by_word: bool) -> int | None:
    """The latest step that took it away."""
    for at in reversed(range(len(steps))):
        edits = steps[at].edits
        if place.path.endswith("/"):
            if any(path.startswith(place.path) and not edit.after for path, edit in edits.items()):
                return at
        elif (edit := edits.get(place.path)) and edit.before:
            if not place.symbol:
                if not edit.after:
                    return at
                continue
            before, after = map(history.text, edit)
            # Comparing lines spares parsing each version of a file in which the name lives on as something else.
            touched = any(_lines(before, part) != _lines(after, part) for part in place.symbol.lstrip("-").split("."))
            if (touched or at == len(steps) - 1) and _has(place, before, by_word) and not _has(place, after, by_word):
                return at
    return None


def _lines(text: str, word: str) -> list[str]:
    return [line for line in text.split("\n") if word in line] if word in text else []


def _successor(history: ProjectHistory, step: Step, place: CodePlace, by_word: bool) -> CodePlace | None:
    if not place.symbol:
        path = next_file(history, step, place.path)
        return CodePlace(path, "") if path else None
    if moved := _newly_in(history, step, place, by_word):
        return moved
    before = history.text(step.edits[place.path].before)
    old = defined(place.path, before, place.symbol)
    if renamed := old and _with_renamed_owner(history, step, place):
        return renamed
    if old and old[0].is_major:
        return next_definition(history, step, place, max(old, key=lambda item: len(item.text)))
    return next_word(history, step, place) or _next_block(history, step, place, before)


def _next_block(history: ProjectHistory, step: Step, place: CodePlace, before: str) -> CodePlace | None:
    """A language without a grammar still has bodies to compare."""
    name = last_name(place.symbol)
    blocks = [] if grammar(place.path, before) else [item for item in outline(place.path, before) if item.name == name]
    new = next_definition(history, step, place, max(blocks, key=lambda item: len(item.text))) if blocks else None
    return new and CodePlace(new.path, place.symbol.removesuffix(name) + new.symbol)


def _behind_alias(history: ProjectHistory, steps: Sequence[Step], place: CodePlace) -> tuple[int, CodePlace] | None:
    """The step that renamed a definition and left a deprecated alias, which the last step removed."""
    edits = [(at, step.edits[place.path]) for at, step in enumerate(steps) if place.path in step.edits]
    alias = defined(place.path, history.text(edits[-1][1].before), place.symbol) if edits else []
    for at, edit in reversed(edits[:-1]):
        if len(alias) != 1 or alias[0].text.count("\n") > MAX_ALIAS_LINES:
            break
        if alias[0].text not in (before := history.text(edit.before)):
            old = defined(place.path, before, place.symbol)
            new = next_definition(history, steps[at], place, old[0]) if old else None
            if new and has_word(alias[0].text, last_name(new.symbol)):
                return at, new
            alias = old
    return None


def _behind_shim(history: ProjectHistory, steps: Sequence[Step], place: CodePlace) -> tuple[int, CodePlace] | None:
    """The step that moved a file and left a short one that forwards to it, which the last step removed."""
    edits = [(at, step.edits[place.path]) for at, step in enumerate(steps) if place.path in step.edits]
    shim = history.text(edits[-1][1].before) if edits else ""
    for at, edit in reversed(edits[:-1]) if shim.count("\n") <= MAX_SHIM_LINES else ():
        has_shrunk = 2 * len(history.text(edit.after)) < len(history.text(edit.before))
        if has_shrunk and (new := next_file(history, steps[at], place.path)):
            return (at, CodePlace(new, "")) if has_word(shim, PurePosixPath(new).stem) else None
    return None


def _newly_in(history: ProjectHistory, step: Step, place: CodePlace, by_word: bool) -> CodePlace | None:
    for path in step.near(place.path):
        there, edit = place._replace(path=path), step.edits[path]
        counts = not is_prose(path) and (is_test(place.path) or not is_test(path))
        gained = counts and _has(there, history.text(edit.after), by_word)
        if gained and not _has(there, history.text(edit.before), by_word):
            return there
    return None


def _with_renamed_owner(history: ProjectHistory, step: Step, place: CodePlace) -> CodePlace | None:
    """`Client.get` after `Client` became `Session`."""
    if not (owner := place.symbol.rpartition(".")[0]):
        return None
    for path in step.near(place.path):
        before, after = map(history.text, step.edits[path])
        if (old := defined(path, before, owner)) and not defined(path, after, owner):
            new = next_definition(history, step, CodePlace(path, owner), old[0])
            return new and _newly_in(
                history, step, CodePlace(place.path, f"{new.symbol}.{last_name(place.symbol)}"), False
            )
    return None


def next_file(history: ProjectHistory, step: Step, path: str) -> str | None:
    def likeness(old: str, new: str) -> float:
        before, after = history.text(step.edits[old].before), history.text(step.edits[new].after)
        if not 0.3 * len(before) < len(after) < 3 * len(before):
            return 0
        # Among copies of one file, the likeliest is the one whose path ends the same.
        same_parts = sum(a == b for a, b in zip(reversed(old.split("/")), reversed(new.split("/")), strict=False))
        same_name = old.rpartition("/")[2] == new.rpartition("/")[2]
        return file_similarity(before, after) + same_name * (SAME_NAME_BONUS + 2 * CLEAR_MOVE_LEAD * (same_parts - 1))

    added = Step(step.commit, step.time, {name: edit for name, edit in step.edits.items() if not edit.before})
    ranked = sorted(((likeness(path, new), new) for new in added.near(path)), reverse=True)
    if not ranked or ranked[0][0] < SURE_MOVE or (ranked[1:] and ranked[0][0] - ranked[1][0] < CLEAR_MOVE_LEAD):
        return None
    score, successor = ranked[0]
    rivals = (old for old in step.near(successor) if not step.edits[old].after)
    return None if any(likeness(old, successor) > score for old in rivals) else successor


def next_folder(steps: Sequence[Step], folder: str) -> CodePlace | None:
    """The one folder that has most of its files under the same names, counting those that were moved out earlier."""
    homes, count = Counter[str](), 0
    for step in steps:
        files = {
            path.removeprefix(folder) for path, edit in step.edits.items() if path.startswith(folder) and not edit.after
        }
        moves = [
            (path[: at + 1], path[at + 1 :])
            for path, edit in (step.edits.items() if files else ())
            if not edit.before and not path.startswith(folder)
            for at, letter in enumerate(path)
            if letter == "/" and path[at + 1 :] in files
        ]
        homes.update(home for home, _ in moves)
        count += len(files if step is steps[-1] else {name for _, name in moves})
    share = 1 / 2 if count == len(files) else 2 / 3
    likely = [home for home, moved in homes.items() if moved > share * count]
    return CodePlace(likely[0], "") if len(likely) == 1 else None


def next_definition(history: ProjectHistory, step: Step, place: CodePlace, old: Definition) -> CodePlace | None:
    """Scored by its body with the name swapped, by its name, and by the uses that were changed to it."""
    swaps = _swaps(history, step, place.path, old.name)
    scores: dict[str, tuple[float, CodePlace, Definition]] = {}
    for path, new in _added(history, step, place.path, old, swaps):
        score = _likeness(old, new) + USES_WEIGHT * swaps.evidence(new.name)
        if score > scores.get(new.name, (0,))[0]:
            scores[new.name] = score, CodePlace(path, new.symbol if "." in place.symbol else new.name), new
    unanimous = [row for name, row in scores.items() if swaps.removed > 1 and swaps.names[name] == swaps.removed]
    ranked = sorted(unanimous or scores.values(), reverse=True)
    if not ranked or ranked[0][0] < SURE:
        return None
    siblings = [item for item in _only_in(history, place.path, *step.edits[place.path]) if item.name != old.name]

    def is_taken(new: Definition) -> bool:
        """Of several siblings that were removed together, only the likest was renamed to it."""
        own = _likeness(old, new)
        return swaps.names[new.name] < 2 and any(_likeness(sibling, new) > own for sibling in siblings)

    (best, successor, new), *others = ranked
    contested = any(best - score < CLEAR_LEAD and not is_taken(other) for score, _, other in others)
    return None if contested or is_taken(new) else successor


def next_word(history: ProjectHistory, step: Step, place: CodePlace) -> CodePlace | None:
    """For a flag, a key, a field or a language without a grammar: a new word that stands where the old one stood."""
    name = last_name(place.symbol)
    swaps = _swaps(history, step, place.path, name)
    before, after = map(history.text, step.edits[place.path])
    fresh = [(word, n) for word, n in swaps.names.most_common() if not has_word(before, word) and has_word(after, word)]
    if not fresh or (fresh[1:] and fresh[0][1] < 2 * fresh[1][1]):
        return None
    word, count = fresh[0]
    old_blocks = [tokens(block(before, at).replace(name, word)) for at in places(before, name)][:20]
    new_blocks = [tokens(block(after, at)) for at in places(after, word)][:20]
    body = max((_body_likeness(old, new) for old in old_blocks for new in new_blocks), default=0)
    # One `timeout: 30` that became `retries: 30` shows nothing, unless the two names are alike.
    if swaps.share(word) >= 0.5 and (count >= 2 or body >= SURE or name_similarity(name, word) >= ALIKE_NAMES):
        return CodePlace(place.path, place.symbol.removesuffix(name) + word)
    return None


def _likeness(old: Definition, new: Definition) -> float:
    swapped = [new.name if token == old.name else token for token in tokens(old.text)]
    return _body_likeness(swapped, tokens(new.text)) + NAME_WEIGHT * name_similarity(old.name, new.name)


def _body_likeness(old: list[str], new: list[str]) -> float:
    return code_similarity(old, new) * min(1, 0.5 + 0.5 * len(old) / TELLING_TOKENS)


def _added(
    history: ProjectHistory, step: Step, home: str, old: Definition, swaps: Swaps
) -> Iterator[tuple[str, Definition]]:
    """The definitions that are new in a step, from the files that gained some of the old body or a swapped name."""
    body = {line for line in map(str.strip, old.text.splitlines()) if len(line) > 8}
    gains = {home: float("inf")}
    for path in step.near(home):
        is_read_alike = may_have_grammar(path) == may_have_grammar(home) and not is_prose(path)
        if path != home and is_read_alike and (is_test(home) or not is_test(path)):
            before, after = map(history.text, step.edits[path])
            lines = sum(line in after and line not in before for line in body) / max(len(body), 1)
            gains[path] = lines + sum(swaps.share(name) for name in swaps.names if name in after and name not in before)
    paths = sorted(filter(gains.__getitem__, gains), key=gains.__getitem__, reverse=True)[:MAX_PARSED_FILES]
    former = history.text(step.edits[home].before)
    for path in paths:
        before, after = step.edits[path]
        for new in _only_in(history, path, after, before):
            only_moved = path != home and defined(home, former, new.symbol)
            if not only_moved and _may_succeed(old, new, near=path == home or new.name in swaps.names):
                yield path, new


def _may_succeed(old: Definition, new: Definition, *, near: bool) -> bool:
    same_sort = old.role is new.role or Role.VARIABLE in (old.role, new.role) or Role.TYPE not in (old.role, new.role)
    # A constructor may take over a function's body, but its bare name would tell nobody what to call.
    is_constructor = new.name in ("__init__", "constructor") or (new.name == "new" and new.owner != old.owner)
    # Far from home, a like body alone is as often a coincidence.
    related = near or new.owner == old.owner or name_similarity(old.name, new.name) >= ALIKE_NAMES
    return new.name != old.name and same_sort and related and not is_constructor


def _only_in(history: ProjectHistory, path: str, blob: str, other: str) -> list[Definition]:
    others = {item.symbol for item in outline(path, history.text(other)) if item.is_major}
    return [item for item in outline(path, history.text(blob)) if item.is_major and item.symbol not in others]


def _swaps(history: ProjectHistory, step: Step, home: str, name: str) -> Swaps:
    word = r"[\w-]+" if "-" in name else r"\w+"
    whole = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    count, names = 0, Counter[str]()
    for path in step.near(home):
        before = history.text(step.edits[path].before) if step.edits[path].after else ""
        if name not in before:
            continue
        old, new = (set(map(str.strip, text.splitlines())) for text in (before, history.text(step.edits[path].after)))
        added = "\n".join(new - old)
        for line in sorted(line for line in old - new if len(line) < 500 and whole.search(line))[:50]:
            first, *rest = map(re.escape, whole.split(line))
            pattern = rf"(?m)^{first}({word})" + r"(?:\1)".join(rest) + "$"
            count += 1
            names.update(set(re.findall(pattern, added)))
    return Swaps(count, names)
