"""New wordings that dreams have proposed for lines of instruction files. They stay on this machine."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from tyl.drift.code.verdicts import cache_file, load, read_file, store
from tyl.drift.findings import FindingKind
from tyl.drift.stale_lines import StaleLine
from tyl.host import clock
from tyl.host.records import NamedTuple
from tyl.vault.vault import Vault

DAYS_KEPT = 30


class ProposedLine(NamedTuple):
    file: str
    old: str
    new: str
    reason: str
    created: str


def answers(vault: Vault, root: Path) -> dict[str, ProposedLine | None]:
    """For each question that a model has answered; None where it proposed nothing."""
    return {key: row and ProposedLine(*row) for key, row in (load(_file(vault, root)) or {}).items()}


def keep_answers(vault: Vault, root: Path, given: Mapping[str, ProposedLine | None], asked: Collection[str]) -> None:
    """Only those to the questions that still stand."""
    store(_file(vault, root), {key: answer for key, answer in given.items() if key in asked})


def proposed_lines(vault: Vault, root: Path) -> list[StaleLine]:
    """Those whose lines still stand, as findings whose replacement is the whole line."""
    found = [
        StaleLine(each.file, number, 1, FindingKind.CHANGED, "", None, None, each.reason, text, text, each.new)
        for each in answers(vault, root).values()
        if each and clock.days_since(each.created) <= DAYS_KEPT
        for number, text in enumerate(re.split("[\r\n]", read_file(root, each.file)), 1)
        if text == each.old
    ]
    return sorted(found, key=lambda one: (one.file, one.line))


def _file(vault: Vault, root: Path) -> Path:
    return cache_file(vault, "proposed lines", str(root))
