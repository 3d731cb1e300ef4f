"""The problems that the reader found in notes, and the files that the gate holds back."""

from typing import NamedTuple

from tyl.vault.hand_edits import held_back
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import visible_to
from tyl.vault.vault import Caller


class LintProblem(NamedTuple):
    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


def lint(caller: Caller) -> list[LintProblem]:
    scope = visible_to(caller)
    notes = read_index(
        caller.vault, lambda index: [note for note in index.keyed("problem", "") if index.admits(scope, note)]
    )
    problems = [LintProblem(note.path, *problem) for note in notes for problem in note.problems]
    for held in held_back(caller.vault):
        problems.append(LintProblem(held.path, held.line or 1, f"Held back, as it {held.reason}; {held.step}."))
    return sorted(problems)
