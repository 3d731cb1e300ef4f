"""The problems that the reader found in notes, and secrets in those not yet committed."""

from typing import NamedTuple

from tyl.vault.hand_edits import edited_paths, held_back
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
    for secret in held_back(caller.vault, edited_paths(caller.vault)):
        problems.append(
            LintProblem(
                secret.path, secret.line, f"A secret ({secret.kind}); remove it, or mark the line with tyl:allow."
            )
        )
    return sorted(problems)
