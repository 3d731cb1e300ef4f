"""The lines of a project's markdown files that its code has made false. This needs no vault."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from tyl.drift.code.verdicts import MAX_FILE_BYTES, UNCOMMITTED
from tyl.drift.findings import FindingKind
from tyl.drift.instruction_files import applies_to, without_block
from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.files import write_atomic
from tyl.host.messages import counted
from tyl.host.records import NamedTuple
lazy from tyl.drift.claims import command_claims, dependency_claims, name_claims, path_claims, value_claims
lazy from tyl.drift.claims.evidence import CodeEvidence, Flaw
lazy from tyl.drift.claims.markdown_lines import LINE_BREAK, MarkdownLine, read_lines
lazy from tyl.drift.code.checkout import repository


class StaleLine(NamedTuple):
    file: str  # from the project's root
    line: int
    column: int  # at which `written` starts; both count from 1
    kind: FindingKind
    mention: str  # the name, path, command or key that it is about
    successor: str | None
    commit: str | None
    message: str  # the warning that an agent reads
    text: str  # the whole line
    written: str  # the words that are false
    replacement: str | None  # for them, if it is sure
    note: None = None  # so that every finding has the keys of a note's

    @property
    def undated(self) -> str:
        """The message without the commit's age, which would not stay true."""
        return re.sub(r" \([^()]*\)(?=\.$)", "", self.message) if self.commit else self.message


def check_files(root: Path, paths: Iterable[str]) -> list[StaleLine]:
    """In the order of the files and their lines. A file that is also given as a link is checked once.

    It starts git and can take a second or two, so a hook leaves it to the worker.
    """
    files = dict.fromkeys(_real_path(root, path) for path in paths)
    lines = [line for path in files for line in read_lines(path, applies_to(path), without_block(_read(root, path)[1]))]
    order = {path: at for at, path in enumerate(files)}
    found = (stale_line(flaw) for flaw in flaws(root, lines))
    return sorted(found, key=lambda one: (order[one.file], one.line, one.column))


def flaws(root: Path, lines: Sequence[MarkdownLine]) -> list[Flaw]:
    """Where two checks find fault with the same words, the first is kept."""
    found: dict[tuple[MarkdownLine, int], Flaw] = {}
    with repository(root) as repo:
        evidence = CodeEvidence(repo)
        for claims in (path_claims, command_claims, dependency_claims, name_claims, value_claims) if lines else ():
            for flaw in claims.check(lines, evidence):
                found.setdefault((flaw.line, flaw.span.column), flaw)
    return list(found.values())


def stale_line(flaw: Flaw) -> StaleLine:
    line, span = flaw.line, flaw.span
    commit = None if flaw.cause.commit in ("", UNCOMMITTED) else flaw.cause.commit
    return StaleLine(
        file=line.page,
        line=line.number,
        column=span.column + 1,
        kind=flaw.kind,
        mention=flaw.mention or span.text,
        successor=flaw.successor,
        commit=commit,
        message=flaw.message,
        text=line.text,
        written=span.text,
        replacement=flaw.replacement,
    )


def fix_files(root: Path, findings: Sequence[StaleLine]) -> list[StaleLine]:
    """Make the sure replacements and change no other byte. Returns those that were made."""
    fixed = []
    for path, its_findings in groupby((one for one in findings if one.replacement), key=lambda one: one.file):
        mark, text = _read(root, path)
        rows, made = re.split(f"({LINE_BREAK})", text), list[StaleLine]()
        for one in reversed(list(its_findings)):  # so that no replacement shifts the next
            at, start = 2 * (one.line - 1), one.column - 1
            end = start + len(one.written)
            if at < len(rows) and rows[at][:end] == one.text[:end]:  # or it was edited meanwhile
                rows[at] = f"{rows[at][:start]}{one.replacement}{rows[at][end:]}"
                made.insert(0, one)
        if made:
            write_atomic(root / path, git.encode(mark + "".join(rows)))
        fixed += made
    return fixed


def _real_path(root: Path, path: str) -> str:
    file = (root / path).resolve()
    if not file.is_relative_to(root):
        raise TylError(f"{path} is outside this project; run `tyl drift` in the repository that holds it.")
    return file.relative_to(root).as_posix()


def _read(root: Path, path: str) -> tuple[str, str]:
    """The byte order mark, if any, and the text. Bytes that are not UTF-8 come back as they were when it is written."""
    file = root / path
    if not file.is_file():
        raise TylError(f"{path} is not a file; name a markdown file of this project.")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise TylError(f"{path} is over the limit of {counted(MAX_FILE_BYTES, 'byte')}; split it, or leave it out.")
    text = git.decode(file.read_bytes())
    if "\0" in text:
        raise TylError(f"{path} is not UTF-8 text; convert it first.")
    return "\ufeff" * text.startswith("\ufeff"), text.removeprefix("\ufeff")
