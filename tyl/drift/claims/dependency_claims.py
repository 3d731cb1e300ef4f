"""Libraries and languages that a line says the project uses, and their versions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

from tyl.drift.claims.evidence import UNEXPLAINED, CodeEvidence, Flaw, OldVersion
from tyl.drift.claims.manifests import dependencies
from tyl.drift.claims.markdown_lines import Block, Form, MarkdownLine, Phrase
from tyl.drift.code.verdicts import Verdict, is_test
from tyl.drift.findings import FindingKind

SAMPLED_VERSIONS = 6  # of each manifest

_VERSIONED = (
    r"(?<![\w./@-])(?P<name>[A-Za-z][\w.-]*)[`*]*:?[`*]*(?: \(?|@)(?P<floor>>= ?|≥ ?)?v?"
    r"(?P<version>\d{1,3}(?:\.\d+){0,2})(?P<open>(?:\.x)?\+| or (?:later|newer|higher|above))?(?![\d%:/–-]|\.\d|[^\Wx])"
)
_NOUN = r"`? (crate|gem|library|dependency)\b"

type Version = tuple[int, ...]


def check(lines: Sequence[MarkdownLine], evidence: CodeEvidence) -> Iterator[Flaw]:
    declared: dict[str, dict[str, str]] = defaultdict(dict)  # by name, what each manifest asks for
    for path, text in evidence.manifests.items():
        for name, wanted in dependencies(path, text).items():
            declared[name][path] = wanted
    prose = [line for line in lines if line.is_prose]
    for line in prose:
        for found in re.finditer(_VERSIONED, line.text):
            name = next((name for name in _spellings(found["name"]) if name in declared), "")
            if name and (flaw := _other_version(evidence, line, found, name, declared[name])):
                yield flaw
    yield from _dropped(evidence, prose, set(declared))


def _spellings(word: str) -> tuple[str, ...]:
    """`Next.js` is the package `next`, and `Tailwind` is `tailwindcss`."""
    return word.lower(), re.sub(r"\.?js$", "", word.lower()), f"{word.lower()}css"


def _numbers(version: str) -> Version:
    found = re.search(r"\d+(\.\d+)*", version)
    return tuple(map(int, found[0].split("."))) if found else ()


def _allows(wanted: str, claimed: Version) -> bool:
    """A lock file may hold a later release of the same major version."""
    lowest = min(map(_numbers, re.split(r"\|\||,", wanted)), key=lambda version: version or (999,))
    common = min(len(lowest), len(claimed))
    if claimed[:common] == lowest[:common]:
        return True
    return claimed > lowest and (bool(re.search(r">|\|\|", wanted)) or ("^" in wanted and claimed[0] == lowest[0]))


def _other_version(
    evidence: CodeEvidence, line: MarkdownLine, found: re.Match[str], name: str, manifests: dict[str, str]
) -> Flaw | None:
    span, claimed = Phrase(found["version"], found.start("version"), Form.WORD), _numbers(found["version"])
    own = {path: wanted for path, wanted in manifests.items() if not is_test(path) and _numbers(wanted)}
    own = {path: wanted for path, wanted in own.items() if path.startswith(line.folder)} or own
    if found["floor"] or found["open"]:  # "18 or later" is false only of a minimum that has risen
        own = {path: wanted for path, wanted in own.items() if ">" in wanted or name == "go"}
    if not own or any(_allows(wanted, claimed) for wanted in own.values()) or line.is_about_the_past(span):
        return None
    path, wanted = next(iter(own.items()))
    last = evidence.last_version(
        path, lambda text: _numbers(dependencies(path, text).get(name, ""))[: len(claimed)] == claimed
    )
    # Unless the manifest once had it, a number may count something, or be the version that another program has.
    is_listed = re.search(r"(^[\W\d]*|[:,|+(][\s*`]*|\b(?i:uses?|requires?|with|and) \W*)$", line.text[: found.start()])
    if not last and (not is_listed or claimed > _numbers(wanted) or line.may_imagine(span)):
        return None
    new = ".".join(map(str, _numbers(wanted)[: len(claimed)]))
    is_sure = last and all(_allows(other, _numbers(new)) for other in own.values())
    statement = f"{path} has `{found['name']}` {new}, not {span.text}"
    cause = evidence.cause(last) if last else UNEXPLAINED
    statement += ", after a change" if last else ""
    successor = f"{found['name']} {new}"
    return Flaw(line, span, FindingKind.DIFFERS, statement, cause, successor, new if is_sure else None, found["name"])


def _dropped(evidence: CodeEvidence, lines: Sequence[MarkdownLine], declared: set[str]) -> Iterator[Flaw]:
    former = _former(evidence, declared)
    named = [
        (line, span, name)
        for line in lines
        for span in line.spans
        if span.form is Form.QUOTED or span.text[0].isupper()
        for name in _spellings(span.text)[:2]
        if name in former and _is_set_off(line, span) and not line.is_about_the_past(span)
    ]
    # A package of the project itself is still there when nothing depends on it.
    named = [row for row in named if not evidence.present.ending_in(row[2])]
    # Many packages are named with a common word, and a tool may be used without being declared.
    unused = evidence.now.lacking({word for _, span, name in named for word in (name, span.text)})
    fate = cache(partial(_fate, evidence))
    for line, span, name in named:
        if ({name, span.text} <= unused or re.match(_NOUN, line.text[span.end :])) and not line.may_imagine(span):
            verdict = fate(former[name], name)
            if verdict and (new := verdict.symbol) in declared:
                statement = f"The dependency `{name}` was replaced by `{new}`"
                yield Flaw(line, span, FindingKind.RENAMED, statement, verdict, new)
            elif verdict:
                statement = f"The dependency `{name}` was removed from {former[name]}"
                yield Flaw(line, span, FindingKind.GONE, statement, verdict)


def _is_set_off(line: MarkdownLine, span: Phrase) -> bool:
    """In backticks, or with a capital letter that does not merely start a sentence."""
    is_inside = re.search(r"[\w,(+/] ?\**$", line.text[: span.column])
    return span.form is Form.QUOTED or bool(span.text[0].isupper() and is_inside and line.block is Block.PROSE)


def _former(evidence: CodeEvidence, declared: set[str]) -> dict[str, str]:
    """Each dependency that the project has had and has no more, with its manifest."""
    found: dict[str, str] = {}
    for path in evidence.changed_manifests:
        versions = evidence.versions[path]
        for version in versions[:: len(versions) // SAMPLED_VERSIONS + 1]:
            for name in dependencies(path, evidence.history.text(version.blob)).keys() - declared:
                found.setdefault(name, path)
    return found


def _fate(evidence: CodeEvidence, path: str, name: str) -> Verdict | None:
    last = evidence.last_version(path, lambda text: name in dependencies(path, text), SAMPLED_VERSIONS)
    return last and evidence.cause(last)._replace(symbol=_successor(evidence, last, name))


def _successor(evidence: CodeEvidence, last: OldVersion, name: str) -> str:
    """The plainest of the names that the same commit added and that hold the old one."""
    before, after = (
        dependencies(last.path, text) for text in (evidence.history.text(last.blob), evidence.text_after(last))
    )
    heirs = (new for new in after if new not in before and re.search(rf"\b{re.escape(name)}\b", new))
    return min(heirs, key=len, default="")
