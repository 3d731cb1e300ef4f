"""How `tyl drift` shows its findings: as `file:line:` for editors, and as annotations for GitHub."""

import os
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from tyl.drift.findings import Finding, FindingKind, endings, summed_up
from tyl.drift.instruction_files import BEGIN
from tyl.drift.stale_lines import StaleLine
from tyl.host.messages import command_line, one_line
from tyl.host.records import NamedTuple
from tyl.output.terminal import styled
from tyl.vault.vault import Vault
lazy from tyl.vault.index.freshness import read_index
lazy from tyl.vault.notes.header import cut

QUOTED_WIDTH = 110

_UP_TO_THE_USER = (FindingKind.AGED, FindingKind.UNCONFIRMED, FindingKind.CHANGED)


class ShownFinding(NamedTuple):
    file: str
    line: int
    kind: str
    message: str
    quoted: str
    step: str


def listed(findings: Iterable[ShownFinding]) -> str:
    """Findings on one line share its quotation."""
    blocks = []
    for (file, line), group in groupby(findings, key=lambda one: (one.file, one.line)):
        same_line, place = list(group), styled(f"{file}:{line}:", "bold")
        rows = [
            f"{place} {styled(one.kind, 'green' if one.kind == 'fixed' else 'yellow')}: {one.message}"
            for one in same_line
        ]
        rows += [styled(f"  | {quoted}", "dim") for quoted in dict.fromkeys(one.quoted for one in same_line) if quoted]
        rows += [f"  {step}" for step in dict.fromkeys(one.step for one in same_line) if step]
        blocks.append("\n".join(dict.fromkeys(rows)))
    return "\n\n".join(blocks)


def file_problems(root: Path, findings: Iterable[StaleLine], *, are_fixed: bool = False) -> list[ShownFinding]:
    shown = []
    for one in findings:
        file = os.path.relpath(root / one.file)
        if are_fixed:
            shown.append(ShownFinding(file, one.line, "fixed", f"`{one.written}` is now `{one.replacement}`.", "", ""))
        else:
            shown.append(ShownFinding(file, one.line, one.kind, one.message, _around(one.text, one.column), _step(one)))
    return shown


def proposals_for(root: Path, proposed: Iterable[StaleLine]) -> list[ShownFinding]:
    """Both lines whole, since the user decides on them."""
    return [
        ShownFinding(os.path.relpath(root / one.file), one.line, one.kind, one.message, one_line(one.text), new)
        for one in proposed
        if (new := f"+ {one_line(one.replacement or '')}")
    ]


def note_problems(vault: Vault, findings: Sequence[Finding]) -> list[ShownFinding]:
    shown = []
    paths = read_index(vault, lambda index: {one.note: index.resolve(one.note, "") for one in findings})
    for name, group in groupby(findings, key=lambda finding: finding.note):
        file, text = (_from_home(vault.root / path), vault.read(path)) if (path := paths[name]) else (name, "")
        for finding in summed_up(list(group)):
            line, quoted = _line_with(text, finding.mention or "")
            step = f"Correct it with `{command_line('tyl', 'edit', name)}`."
            if finding.kind in _UP_TO_THE_USER:
                step = f"If it still holds, run `{command_line('tyl', 'confirm', name)}`; if not, edit or forget it."
            shown.append(ShownFinding(file, line, finding.kind, finding.message, quoted, step))
    return shown


def annotations(findings: Iterable[StaleLine], level: str) -> str:
    """GitHub Actions reads these lines from a step's output, and shows each beside its line."""
    return "\n".join(
        f"::{level} file={_escaped(one.file, ':,')},line={one.line},col={one.column},title=tyl drift ({one.kind})"
        f"::{_escaped(f'{one.message} {_step(one)}')}"
        for one in findings
    )


def _from_home(file: Path) -> str:
    return f"~/{file.relative_to(Path.home()).as_posix()}" if file.is_relative_to(Path.home()) else str(file)


def _escaped(text: str, also: str = "") -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in f"%\r\n{also}"})


def _step(finding: StaleLine) -> str:
    if finding.mention == BEGIN:
        return "Run `tyl share`, which writes it anew."
    if finding.replacement:
        return f"Write `{finding.replacement}` in place of `{finding.written}`."
    if finding.successor:
        return f"Reword the line for `{finding.successor}`, if that is what it means."
    if finding.commit:
        return f"Correct or delete the line; `git show {finding.commit[:7]}` shows the change."
    return "Correct or delete the line."


def _around(text: str, column: int) -> str:
    start = text.find(" ", column - QUOTED_WIDTH // 2, column) if len(text) > QUOTED_WIDTH < 2 * column else 0
    return ("…" if start > 0 else "") + one_line(text[max(start, 0) :], QUOTED_WIDTH)


def _line_with(text: str, mention: str) -> tuple[int, str]:
    """The first line of a note's body that has the mention, spelled as fully as possible; else the body's first."""
    body = cut(text.removeprefix("\ufeff")).body
    rows = list(enumerate(body.split("\n"), text.count("\n") - body.count("\n") + 1))
    for spelling in (*endings(mention), mention.rpartition(".")[2], ""):
        for number, row in rows:
            if spelling in row and row.strip():
                return number, _around(row, row.index(spelling))
    return 1, ""
