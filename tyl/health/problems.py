"""The problems that the reader found in notes, and the files that the gate holds back."""

import os
from collections.abc import Iterator
from contextlib import suppress

from tyl.host import git
from tyl.host.records import NamedTuple
from tyl.vault.hand_edits import held_back
from tyl.vault.index.file_states import walk
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import visible_to
from tyl.vault.lookalikes import misfiled
from tyl.vault.vault import Caller

_SKIPPED_LINK = "This is a link, which tyl does not follow; keep the notes here, and link to them from outside."


class LintProblem(NamedTuple):
    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


def lint(caller: Caller) -> list[LintProblem]:
    scope = visible_to(caller)
    misplaced = read_index(caller.vault, lambda index: list(misfiled(index, scope)))
    notes = read_index(
        caller.vault, lambda index: [note for note in index.keyed("problem", "") if index.admits(scope, note)]
    )
    problems = [LintProblem(note.path, *problem) for note in notes for problem in note.problems]
    with suppress(git.GitError):  # `doctor` names the damage
        for held in held_back(caller.vault):
            problems.append(LintProblem(held.path, held.line or 1, f"Held back, as it {held.reason}; {held.step}."))
    named = {problem.path for problem in problems}
    problems += (LintProblem(path, 1, _SKIPPED_LINK) for path in _links(caller) if path not in named)
    problems += (LintProblem(note.path, 1, message) for note, message in misplaced)
    return sorted(problems)


def _links(caller: Caller) -> Iterator[str]:
    """Those that lead to a folder or stand for a note."""
    vault = caller.vault
    for path in walk(vault):
        is_link = os.path.islink(f"{vault.root}/{path}") and (caller.is_person or not vault.is_private(path))
        if is_link and (vault.is_note(path) or (vault.root / path).is_dir()):
            yield path
