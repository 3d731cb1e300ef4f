"""The lines of instruction files that only a model can repair or judge, each with the code that bears on it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tyl.drift.claims.evidence import CodeEvidence
from tyl.drift.claims.markdown_lines import Form, MarkdownLine, read_lines
from tyl.drift.code.checkout import repository
from tyl.drift.code.declarations import definitions_of
from tyl.drift.code.definitions import defined
from tyl.drift.code.verdicts import is_prose, is_test, read_file
from tyl.drift.instruction_files import PERSONAL, applies_to, instruction_files
from tyl.drift.stale_lines import StaleLine, check_files
from tyl.host.blame import commits_written
from tyl.host.records import NamedTuple

CODE_CHARACTERS = 2500  # of one piece of evidence
MOST_NAMES = 200  # whose definitions are compared

_NAME = r"([A-Za-z_]\w{3,}(?:\.\w+)?)(?:\(.*\))?"


class DoubtedLine(NamedTuple):
    file: str
    text: str
    context: str  # its headings and the lines beside it
    evidence: str  # what is so today
    before: str = ""  # the code as it was when the line was written


def doubted_lines(root: Path) -> list[DoubtedLine]:
    """Stale lines without a sure replacement, and then lines about code that has changed since they were written."""
    real = ((root / path).resolve().relative_to(root).as_posix() for path in instruction_files(root))
    texts = {path: read_file(root, path) for path in real if not path.endswith(PERSONAL)}
    texts = {path: text for path, text in texts.items() if text and "\0" not in text}
    stale: dict[tuple[str, int], list[StaleLine]] = {}
    for one in check_files(root, texts):
        stale.setdefault((one.file, one.line), []).append(one)
    lines = [line for path, text in texts.items() for line in read_lines(path, applies_to(path), text)]
    with repository(root) as repo:
        evidence = CodeEvidence(repo)
        unsure = [
            _doubted(line, "\n".join(_cause(evidence, one) for one in findings))
            for line in lines
            if (findings := stale.get((line.page, line.number))) and not any(one.replacement for one in findings)
        ]
        return [*unsure, *_about_changed_code(evidence, [x for x in lines if (x.page, x.number) not in stale])]


def _doubted(line: MarkdownLine, evidence: str, before: str = "") -> DoubtedLine:
    context = (*(above.text for above in reversed(list(line.above))), line.lead, line.text, line.rest)
    return DoubtedLine(line.page, line.text, "\n".join(filter(None, context)), evidence, before)


def _cause(evidence: CodeEvidence, finding: StaleLine) -> str:
    """With the parts of the commit that touch what the line names."""
    options = ("--format=", "--no-ext-diff", "--no-textconv", "--first-parent")
    patch = evidence.repo.output("show", *options, finding.commit) if finding.commit else ""
    hunks = (
        f"{file[0]}\n{hunk}"
        for part in re.split(r"(?m)^diff --git ", patch)
        if (file := re.findall(r"(?m)^(?:--- a|\+\+\+ b)/(.*)", part)) and not is_prose(file[0])
        for hunk in re.split(r"(?m)^@@.*\n", part)[1:]
        if finding.mention in hunk
    )
    return f"{finding.undated}\n{''.join(hunks)[:CODE_CHARACTERS]}".strip()


def _about_changed_code(evidence: CodeEvidence, lines: Sequence[MarkdownLine]) -> Iterator[DoubtedLine]:
    named = [
        (line, found[1])
        for line in lines
        for span in (line.spans if line.is_prose else ())
        if span.form is Form.QUOTED and (found := re.fullmatch(_NAME, span.text))
    ][:MOST_NAMES]
    evidence.now.search({name for _, name in named})
    root, changes = evidence.repo.root, dict[MarkdownLine, dict[str, str]]()
    written = {page: commits_written(root, root / page) for page in {line.page for line, _ in named}}
    for line, name in named:
        places = [(path, item) for path, item in definitions_of(evidence.now, name) if not is_test(path)]
        if len(places) == 1 and (commit := written[line.page].get(line.number)):
            path, now = places[0]
            for then in defined(path, evidence.history.file_at(commit.id, path), name)[:1]:
                if then.text.split() != now.text.split() and max(len(then.text), len(now.text)) <= CODE_CHARACTERS:
                    changes.setdefault(line, {})[f"{path}\n{now.text}"] = then.text
    return (_doubted(line, "\n".join(code), "\n".join(code.values())) for line, code in changes.items())
