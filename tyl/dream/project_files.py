"""NREM: propose new wordings for the lines of instruction files that `tyl drift --fix` cannot repair."""

import re
from collections.abc import Mapping
lazy from typing import Any

from tyl.dream.asking import Asker, require_nothing_new
from tyl.dream.dream_plan import DreamPlan, UnfoundedError
from tyl.drift.doubted_lines import DoubtedLine, doubted_lines
from tyl.drift.proposed_lines import ProposedLine, answers, keep_answers
from tyl.host import clock
from tyl.host.messages import one_line
from tyl.host.models.model_choice import Size
from tyl.host.projects import Project, find_project
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import find_secrets, redact
from tyl.review.proposals import digest
from tyl.sessions.crystallizing.model_request import block
from tyl.vault.hold import why_withheld
from tyl.vault.notes.note import Note
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note
from tyl.vault.vault import Caller

CALLS = 2
LINES_IN_A_CALL = 10
REASON_WIDTH = 300


class LineRepair(NamedTuple):
    checkout: str
    file: str
    old: str
    new: str


def open_projects(caller: Caller, asker: Asker) -> list[Project]:
    """Those on this machine that belong in this vault and that a model may see, the caller's first."""
    known = (find_project(root) for root in caller.vault.checkouts().values() if (root / ".git").exists())
    found: dict[str, Project] = {}
    for project in (caller.project, *known) if asker.has_model else ():
        if project and project.in_git and not why_withheld(caller.vault, project):
            found.setdefault(project.id, project)
    return [project for project in found.values() if asker.model_for(_as_note(project))]


def propose_lines(plan: DreamPlan, projects: list[Project], asker: Asker, *, keeps: bool) -> list[LineRepair]:
    repairs, calls = list[LineRepair](), 0
    for project in projects:
        if calls == CALLS or asker.has_stopped:
            break
        lines = (line for line in doubted_lines(project.root) if not find_secrets(line.text))
        doubted = {digest([line.file, line.text, line.evidence]): line for line in lines}
        given = answers(plan.vault, project.root)
        asked = [key for key in doubted if key not in given][:LINES_IN_A_CALL]
        prompt = "".join(_presented(number, doubted[key]) for number, key in enumerate(asked, 1))
        calls += bool(asked)
        if asked and (answer := asker.ask("lines", prompt, [_as_note(project)], Size.SONNET)):
            entries = {entry["line"]: entry for entry in answer.value["lines"]}
            for number, key in enumerate(asked, 1):
                given[key] = None
                try:
                    if number in entries:
                        given[key] = new = _checked(doubted[key], entries[number])
                        repairs.append(LineRepair(str(project.root), new.file, new.old, new.new))
                except UnfoundedError as error:
                    plan.dropped.append(str(error))
        if keeps:
            keep_answers(plan.vault, project.root, given, doubted)
    return repairs


def _as_note(project: Project) -> Note:
    """A project's files may go to the models that its notes may."""
    return read_note("project.md", new_note({"project": project.id}, "").encode())


def _presented(number: int, line: DoubtedLine) -> str:
    parts = {"": line.text, " CONTEXT": line.context, " BEFORE": line.before, " TODAY": line.evidence}
    return "".join(block(f"LINE {number}{label}", text) for label, text in parts.items() if text)


def _checked(line: DoubtedLine, entry: Mapping[str, Any]) -> ProposedLine:
    new, evidence = entry["new_line"].strip(), redact(line.evidence).text
    if not (quote := one_line(entry["quote"])) or quote not in one_line(evidence):
        raise UnfoundedError(f"A quote for a line of {line.file} was not found in the code.")
    if not new.replace("\t", " ").isprintable() or new == line.text.strip() or "[REDACTED" in new:
        raise UnfoundedError(f"The new wording for a line of {line.file} was not one changed line.")
    alone = re.findall(r"[\w./-]*\w", evidence) + re.findall(r"\w+", evidence)  # the 5 of `range(5)`
    require_nothing_new(new, " ".join((line.text, evidence, *alone)))
    indent = line.text.removesuffix(line.text.lstrip())
    return ProposedLine(line.file, line.text, indent + new, one_line(entry["reason"], REASON_WIDTH), clock.today())
