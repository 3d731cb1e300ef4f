"""Functions, types, variables and flags that a line names, and the files that it says they are in."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

from tyl.drift.claims.evidence import CodeEvidence, Flaw, OldVersion
from tyl.drift.claims.markdown_lines import Block, Form, MarkdownLine, Phrase
from tyl.drift.claims.path_claims import named_paths
from tyl.drift.code.checkout import WORDS_PER_SEARCH
from tyl.drift.code.code_names import is_distinctive
from tyl.drift.code.declarations import (
    declares_flag,
    definitions_of,
    is_import,
    keyword_places,
    outside_tests,
)
from tyl.drift.code.definitions import Role, defined, grammar
from tyl.drift.code.renames import CodePlace, follow
from tyl.drift.code.verdicts import Fate, Verdict, has_word, is_prose, is_test, places
from tyl.drift.findings import FindingKind
from tyl.host.records import NamedTuple

MAX_READ_VERSIONS = 40
MAX_FORMER_FILES = 4
NEAR = 100  # characters between a name and its file

_NAME = r"(?<![\w/<{$*-])(--[a-z][a-z\d-]+|[A-Za-z_]\w{2,})(?![\w/*>}-]|\.\w{1,4}\b(?![(.]))"
_LIST_ITEM = r"\s*([-*+|]|\d+\.) [^`.]{0,60}`([^`]*`[,/ ]+`)*"  # up to a name that it lists
_LOCAL = r"^\s*(?:local )?(\w+)=\"?\$\("  # a variable that a sample script computes for itself
_HEADER = r"[A-Z][a-z]+(-[A-Z][a-z]+)+"
_PLACEHOLDER = r"(?i)^_?(my|your|some|foo|example)|xx|(?-i:^[A-Z][a-z]+Case$)"


class NamedCode(NamedTuple):
    line: MarkdownLine
    span: Phrase

    @property
    def is_called(self) -> bool:
        return self.line.text[self.span.end :].startswith("(")


def check(lines: Sequence[MarkdownLine], evidence: CodeEvidence) -> Iterator[Flaw]:
    named = [NamedCode(line, span) for line in lines for span in _names(line)]
    local = {(line.parent, name) for line in lines if not line.is_prose for name in re.findall(_LOCAL, line.text)}
    named = [one for one in named if one.line.is_prose or (one.line.parent, one.span.text) not in local]
    absent = _absent(evidence, {one.span.text for one in named})
    named = [one for one in named if one.span.text not in absent or not one.line.is_about_the_past(one.span)]
    absent &= {one.span.text for one in named}
    former = evidence.once_in(absent)
    fates = {name: _fate(evidence, name, former.get(name, ())) for name in absent}
    files = _files_by_line(lines, evidence)
    sound: dict[MarkdownLine | None, list[NamedCode]] = defaultdict(list)
    for one in named:
        if one.span.text not in absent:
            sound[one.line.parent].append(one)
    moved = cache(partial(_moved, evidence))
    for one in named:
        name, its_files = one.span.text, files.get(one.line, [])
        if name not in absent:
            is_placed = (
                len(its_files) == 1 and one.span.form is Form.QUOTED and not one.line.is_about_the_past(one.span)
            )
            if is_placed and (verdict := moved(name, its_files[0][1])):
                yield _elsewhere(one, its_files[0][0], verdict)
        elif verdict := fates[name]:
            yield from _lost(one, verdict)
        elif name not in former and _is_presented_as_ours(evidence, one, its_files, sound[one.line.parent]):
            yield Flaw(one.line, one.span, FindingKind.MISSING, f"`{name}` is not in this project's code")


def _names(line: MarkdownLine) -> Iterator[Phrase]:
    """A common word is no name, unless it is written as a call. In a code block, only calls and variables are."""
    for span in line.spans:
        if span.text.isalpha() and span.text[1:].islower() and span.form is Form.WORD:
            continue
        for found in re.finditer(_NAME, span.text) if span.form is not Form.LINK and "/" not in span.text else ():
            name = NamedCode(line, span.part(found))
            if found[0].startswith("--"):
                counts = span.form is Form.QUOTED and found.start() == 0
            elif line.is_prose:
                is_marked = span.form is Form.QUOTED
                counts = is_distinctive(found[0]) or (is_marked and name.is_called)
            elif line.block is Block.SOURCE:
                counts = is_distinctive(found[0]) and name.is_called and not keyword_places(line.text, found[0])
            else:
                counts = found[0].isupper() and "_" in found[0]
            if counts and not re.search(_PLACEHOLDER, found[0]):
                yield name.span
        if span.form is Form.QUOTED and (header := re.match(rf"({_HEADER})(:|$)", span.text)):
            yield span.part(header, 1)


def _absent(evidence: CodeEvidence, names: set[str]) -> set[str]:
    """Those that no code has, in any of the spellings that frameworks derive from one another."""
    stems = {path.rpartition("/")[2].partition(".")[0] for path in (*evidence.files, *evidence.present.folders)}
    plainly_defined = evidence.now.heads.keys() if len(names) > WORDS_PER_SEARCH else set[str]()  # to save a search
    spellings = {name: {name} | _derived(name) for name in names - stems - plainly_defined}
    # A flag that comes down to one common word is always somewhere, and costly to search for.
    spellings = {name: words for name, words in spellings.items() if not re.fullmatch(r"--(no-)?\w+", name)}
    lacking = evidence.now.lacking({word for words in spellings.values() for word in words})
    return {name for name, words in spellings.items() if words <= lacking}


def _derived(name: str) -> set[str]:
    """An option parser makes `--dry-run` from `dry_run`, `dryRun` or `"dry-run"`, and adds `--no-dry-run`."""
    if not name.startswith("--"):
        return set()
    first, *rest = words = name.removeprefix("--").removeprefix("no-").split("-")
    return {"_".join(words), "-".join(words), first + "".join(map(str.title, rest))}


def _fate(evidence: CodeEvidence, name: str, versions: Sequence[OldVersion]) -> Verdict | None:
    """None unless the project itself once declared it: a library's name that the code no longer uses is no drift."""
    # The last trace of a name is often a comment, so each file's first version with it is read too.
    latest, first = ({version.path: version for version in order} for order in (reversed(versions), versions))
    ends = sorted({*latest.values(), *first.values()}, key=lambda version: (-version.at, version.path))
    texts = {version: evidence.history.text(version.blob) for version in ends[:MAX_READ_VERSIONS]}
    likeliest = sorted(texts, key=lambda version: not keyword_places(texts[version], name))[:MAX_FORMER_FILES]
    for version in likeliest:
        if _declares(version.path, texts[version], name):
            verdict = follow(
                evidence.history, evidence.now, CodePlace(version.path, name), evidence.steps[version.at :]
            )
            if verdict and verdict.fate is not Fate.HOLDS:
                return verdict
    return None


def _declares(path: str, source: str, name: str) -> bool:
    if name.startswith("--"):
        return declares_flag(source, name)
    if name.isupper() or "-" in name:
        return has_word(source, name)
    return bool(defined(path, source, name) if grammar(path, source) else keyword_places(source, name))


def _lost(one: NamedCode, verdict: Verdict) -> Iterator[Flaw]:
    name = one.span.text
    if verdict.fate is not Fate.SUCCEEDED:
        if one.line.is_prose or not one.line.may_imagine(one.span):
            yield Flaw(one.line, one.span, FindingKind.GONE, f"`{name}` was removed", verdict)
    elif not has_word(one.line.text.lstrip("#* "), new := verdict.symbol):
        yield Flaw(one.line, one.span, FindingKind.RENAMED, f"`{name}` was renamed to `{new}`", verdict, new, new)


def _is_presented_as_ours(
    evidence: CodeEvidence, one: NamedCode, files: Sequence[tuple[Phrase, str]], neighbours: Sequence[NamedCode]
) -> bool:
    """A name that history has never had may be a library's or an example, unless the text ties it to the project."""
    name = one.span.text
    if one.line.may_imagine(one.span) or name.startswith("--"):
        return False
    if one.line.block is Block.SOURCE:
        return _is_called_on_our_type(evidence, one, neighbours)
    if not re.search(r"`@?(\w+(\.|::))*$", one.line.text[: one.span.column]):  # an argument may be any word
        return False
    is_given_a_file = len(files) == 1 and grammar(files[0][1]) and abs(files[0][0].column - one.span.column) < NEAR
    if is_given_a_file or (evidence.history.is_shallow and (one.is_called or "_" in name)):
        return True
    if not re.fullmatch(_LIST_ITEM, one.line.text[: one.span.column]):
        return False
    kin = {
        other.span.text for other in neighbours if other.span.form is Form.QUOTED and _are_kin(name, other.span.text)
    }
    return len(kin) > 1 or not kin.isdisjoint(evidence.now.heads)


def _are_kin(name: str, other: str) -> bool:
    """`SyncJob` and `ImportJob`, in one list."""
    ours, theirs = (re.findall(r"[A-Z]?[a-z\d]+|[A-Z\d]+(?![a-z])", text) or [text] for text in (name, other))
    return not name.isupper() and (ours[0] == theirs[0] or ours[-1] == theirs[-1])


def _is_called_on_our_type(evidence: CodeEvidence, one: NamedCode, neighbours: Sequence[NamedCode]) -> bool:
    """`p.Require()` after `p = new Params()`, where the project defines `Params` and it inherits nothing."""
    if not (receiver := re.search(r"(\w+)\.$", one.line.text[: one.span.column])):
        return False
    made = (
        other
        for other in neighbours
        if re.search(rf"\b{receiver[1]} :?= (new )?$", other.line.text[: other.span.column])
    )
    return any(
        item.role is Role.TYPE and not item.bases
        for other in made
        for _, item in definitions_of(evidence.now, other.span.text)
    )


def _files_by_line(
    lines: Sequence[MarkdownLine], evidence: CodeEvidence
) -> dict[MarkdownLine, list[tuple[Phrase, str]]]:
    """The source files that each line names. A name that fits several files gives them all."""
    found = defaultdict(list)
    for one in named_paths(lines, evidence):
        exact = [place for place in one.places if place in evidence.files][:1]
        for path in exact or evidence.present.ending_in(one.path):
            if path in evidence.files and not is_prose(path):
                found[one.line].append((one.span, path))
    return found


def _moved(evidence: CodeEvidence, name: str, path: str) -> Verdict | None:
    """Where a definition has gone from a file that has no more of it than an import."""
    source = evidence.now.read(path)
    rows = (source[source.rfind("\n", 0, at) + 1 :].partition("\n")[0] for at in places(source, name))
    if not grammar(path) or not all(map(is_import, rows)):
        return None
    last = evidence.last_version(path, lambda text: bool(keyword_places(text, name)))
    if not last or not defined(path, evidence.history.text(last.blob), name):
        return None
    homes = outside_tests(home for home, _ in definitions_of(evidence.now, name))
    return (
        evidence.cause(last)._replace(path=homes[0]) if len(homes) == 1 and is_test(path) >= is_test(homes[0]) else None
    )


def _elsewhere(one: NamedCode, file: Phrase, verdict: Verdict) -> Flaw:
    """The file is the false word. Changing it is sure only if the line puts nothing else there."""
    name = one.span.text
    is_sure = file.form is not Form.LINK and len({span.text for span in _names(one.line)}) == 1
    is_sure = is_sure and not one.line.opens_with(file)
    statement = f"`{name}` was moved from `{file.text}` to `{verdict.path}`"
    return Flaw(
        one.line, file, FindingKind.MOVED, statement, verdict, verdict.path, verdict.path if is_sure else None, name
    )
