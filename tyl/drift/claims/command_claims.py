"""Scripts, targets, tasks and entry points that a line tells the reader to run."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from tyl.drift.claims.evidence import CodeEvidence, Flaw, OldVersion
from tyl.drift.claims.manifests import commands, dependencies
from tyl.drift.claims.markdown_lines import Block, Form, MarkdownLine, Phrase
from tyl.drift.code.similarity import code_similarity, name_similarity, tokens
from tyl.drift.code.verdicts import Verdict
from tyl.drift.findings import FindingKind
from tyl.host.records import NamedTuple

SURE_RENAME = 0.8
ALIKE_BODIES, ALIKE_NAMES = 0.5, 0.6

_START = r"(?:^[\s$>]*|(?:&&|\|\||;) *)(?:[A-Z_]+=\S* +)*"
_WRAPPER = r"(?:(?:uv|poetry|pdm|pipenv) run (?:--\S+ )*|bundle exec |npx |(?:\./)?bin/(?=ra[ki]))?"
_OPTIONS = r"(?: +(?:(?:-C|-F|--filter|--dir|--prefix|--cwd|--workspace|workspace) \S+|-[\w=-]+|[A-Z_]+=\S*))*"
_BUNS_OWN = rf"{_OPTIONS} +(?:test|build)(?![\w:.-])"  # which the other package managers take for scripts
_NAME = r" +(?P<name>[A-Za-z][\w:.-]*\w)(?=\s|$|[;)])"


class Runner(NamedTuple):
    pattern: str  # what stands before the name
    group: str  # of a manifest's commands
    noun: str
    is_closed: bool  # it runs nothing else: no command of its own, and no program of a dependency


_RUNNERS = (
    Runner(rf"(?:npm|pnpm){_OPTIONS} run(?:-script)?{_OPTIONS}", "npm", "script", is_closed=True),
    Runner(rf"(?:pnpm|yarn|bun){_OPTIONS}(?: run)?(?= +\w[\w-]*:)", "npm", "script", is_closed=True),
    Runner(rf"(?:pnpm|yarn|bun(?!{_BUNS_OWN})){_OPTIONS}(?: run)?", "npm", "script", is_closed=False),
    Runner(rf"make{_OPTIONS}", "make", "target", is_closed=True),
    Runner("just", "just", "recipe", is_closed=True),
    Runner("task", "task", "task", is_closed=True),
    Runner("poe", "poe", "task", is_closed=True),
    Runner("mise run", "mise", "task", is_closed=True),
    Runner("(?:rake|rails)", "rake", "task", is_closed=False),
    Runner("composer(?: run(?:-script)?)?", "composer", "script", is_closed=False),
)
_PROGRAM = Runner("", "", "command", is_closed=False)
_COMMANDS = [
    *((runner, re.compile(_START + _WRAPPER + runner.pattern + _NAME)) for runner in _RUNNERS),
    (_PROGRAM, re.compile(_START + _WRAPPER + _NAME.removeprefix(" +"))),
]
_BUILT_IN = {
    "add", "audit", "config", "create", "dedupe", "deploy", "dlx", "exec", "info", "init", "install", "link", "list",
    "outdated", "pack", "patch", "prune", "publish", "rebuild", "remove", "unlink", "update", "upgrade", "version",
    "why",
}  # fmt: skip


def check(lines: Sequence[MarkdownLine], evidence: CodeEvidence) -> Iterator[Flaw]:
    is_offered, fate = (cache(partial(_is_offered, evidence)), cache(partial(_fate, evidence)))
    for line in lines:
        for runner, span in _commands(line):
            if is_offered(runner, span.text) or line.is_about_the_past(span):
                continue
            what = f"The {runner.noun} `{span.text}`"
            if (verdict := fate(runner.group, span.text)) and (new := verdict.symbol):
                yield Flaw(line, span, FindingKind.RENAMED, f"{what} was renamed to `{new}`", verdict, new, new)
            elif verdict:
                yield Flaw(line, span, FindingKind.GONE, f"{what} was removed from {verdict.path}", verdict)
            elif runner.is_closed and not line.may_imagine(span) and _is_unknown(evidence, runner, span.text):
                yield Flaw(line, span, FindingKind.MISSING, f"{what} is not in this project")


def _commands(line: MarkdownLine) -> Iterator[tuple[Runner, Phrase]]:
    spans = [span for span in line.spans if span.form is Form.QUOTED]
    if line.block in (Block.SHELL, Block.LISTING):
        spans = [Phrase(line.text.partition("#")[0], 0, Form.WORD)]
    for span in spans:
        found: dict[int, tuple[Runner, Phrase]] = {}
        for runner, pattern in reversed(_COMMANDS):
            found |= {match.start(): (runner, span.part(match, "name")) for match in pattern.finditer(span.text)}
        # One plain word in backticks is more often something else.
        yield from (pair for pair in found.values() if pair[1].text != span.text or "-" in span.text)


def _is_offered(evidence: CodeEvidence, runner: Runner, name: str) -> bool:
    """By any manifest, since a line seldom says in which folder it is to be run."""
    manifests = evidence.manifests
    if any(name in commands(path, text).get(runner.group, ()) for path, text in manifests.items()):
        return True
    if runner.group == "mise":  # whose tasks may be files
        return any("task" in path for path in evidence.present.ending_in(name.replace(":", "/")))
    if runner.is_closed:
        return False
    names = (known for path, text in manifests.items() for known in dependencies(path, text))
    return name in _BUILT_IN or name in names or bool(runner is _PROGRAM and evidence.present.ending_in(name))


def _is_unknown(evidence: CodeEvidence, runner: Runner, name: str) -> bool:
    """Whether the project uses this runner, and none of its files can make the name in a way that is not read here."""
    manifests = evidence.manifests
    own = {path: entries for path, text in manifests.items() if (entries := commands(path, text).get(runner.group))}
    if runner.group == "npm":
        return bool(own)
    word = re.compile(rf"(?<![\w-]){re.escape(name.rpartition(':')[2])}(?![\w-])")
    patterns = (re.sub(r"%|\$[({].*[)}]", "\0", known) for entries in own.values() for known in entries)
    if any(
        re.fullmatch(".*".join(map(re.escape, pattern.split("\0"))), name) for pattern in patterns if pattern != "\0"
    ):
        return False
    is_open = any(
        re.search(r"(?m)^-?include .*\$|^includes?\b.*[=:]|^%:|^\[task_config", manifests[path]) for path in own
    )
    rows = (row for path in own for row in manifests[path].splitlines() if not re.match(r"\s*(#|\.PHONY|@?echo)", row))
    is_file = any(path.rpartition("/")[2].startswith(f"{name}.") and "task" in path for path in evidence.files)
    return bool(own) and not is_open and not is_file and not any(map(word.search, rows))


def _fate(evidence: CodeEvidence, group: str, name: str) -> Verdict | None:
    for path in evidence.changed_manifests:
        if last := _last_with(evidence, path, group, name):
            return evidence.cause(last)._replace(path=path, symbol=_successor(evidence, last, group, name))
    return None


def _last_with(evidence: CodeEvidence, path: str, group: str, name: str) -> OldVersion | None:
    word = name.rpartition(":")[2]  # which spares parsing most versions
    return evidence.last_version(path, lambda text: word in text and name in commands(path, text).get(group, ()))


def _successor(evidence: CodeEvidence, last: OldVersion, group: str, name: str) -> str:
    """The command that the same commit added in its place, followed to today's name."""
    before, after, now = (
        commands(last.path, text).get(group, {})
        for text in (evidence.history.text(last.blob), evidence.text_after(last), evidence.now.read(last.path))
    )

    def is_heir(new: str) -> bool:
        body = before[name] == after[new] != "" or code_similarity(tokens(before[name]), tokens(after[new]))
        return body >= SURE_RENAME or (body >= ALIKE_BODIES and name_similarity(name, new) >= ALIKE_NAMES)

    heirs = [new for new in after if new not in before and is_heir(new)]
    heirs = [new for new in heirs if after[new] == before[name]] or heirs
    if len(heirs) != 1 or heirs[0] in now:
        return heirs[0] if len(heirs) == 1 else ""
    later = _last_with(evidence, last.path, group, heirs[0])
    return _successor(evidence, later, group, heirs[0]) if later and later.at > last.at else ""
