"""NREM: propose triggers for the rules that have none, so that they too can stop a mistake."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import batched, chain, islice
from pathlib import Path
lazy from typing import Any

from tyl.dream.asking import Asker, author_of, presented
from tyl.dream.dream_plan import DreamPlan, UnfoundedError, mark, names
from tyl.dream.survey import Survey
from tyl.drift.instruction_files import applies_to, instruction_files
from tyl.drift.instruction_pages import pages_in
from tyl.drift.statements import pieces
from tyl.guards.trial import too_broad
from tyl.guards.triggers import TOO_BROAD, can_stop, how_to_write, listed, read_triggers
from tyl.host import clock
from tyl.host.projects import Project
from tyl.remember.draft import are_within_limits, new_path
from tyl.review.proposals import Idea, ProposalKind, digest
from tyl.vault.notes.note import Note, Source, Status
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note
from tyl.vault.vault import SYSTEM, Caller

CALLS = 2
RULES_IN_A_CALL = 20
STATEMENTS_IN_A_CALL = 60  # most are short, and are no rule
RULE_CHARACTERS = 1000
REASON = "With these triggers, a call that would break the rule is stopped once, and the agent is shown the rule."
_DEEDS = {"on_command": "a command with", "on_edit": "a write to", "on_text": "an edit that adds"}


def propose_triggers(plan: DreamPlan, found: Survey, asker: Asker, projects: Sequence[Project]) -> None:
    """The vault's rules first, and then those in the instruction files of `projects`."""
    in_files = (batch for project in projects for batch in _file_batches(plan, found, project))
    for rules in islice(chain(_batches(plan, found, asker), in_files), CALLS):
        prompt = "".join(presented(f"RULE {number}", rule, RULE_CHARACTERS) for number, rule in enumerate(rules, 1))
        if not plan.has_room(ProposalKind.TRIGGER):
            return
        if not (answer := asker.ask("triggers", prompt, rules, also=how_to_write())):
            continue
        given = {entry["rule"]: entry for entry in answer.value["rules"] if any(read_triggers(entry))}
        for number, rule in enumerate(rules, 1):
            if number not in given or (
                plan.has_room(ProposalKind.TRIGGER)
                and plan.offer(partial(_idea, plan, rule, given[number]), author_of(answer))
            ):
                plan.marks.add(mark("triggers", rule))


def _batches(plan: DreamPlan, found: Survey, asker: Asker) -> Iterator[tuple[Note, ...]]:
    """Of one project each, since not every model may see every project."""
    projects: dict[str, list[Note]] = {}
    for note in found.knowledge:
        is_bare = can_stop(note) and note.status is Status.CURRENT and not any(read_triggers(note.properties))
        if is_bare and not plan.is_marked(mark("triggers", note)) and asker.model_for(note):
            projects.setdefault(note.project.lower(), []).append(note)
    return (batch for rules in projects.values() for batch in batched(rules, RULES_IN_A_CALL, strict=False))


def _file_batches(plan: DreamPlan, found: Survey, project: Project) -> Iterator[tuple[Note, ...]]:
    """Each statement as the note that would hold its triggers. That note is never served, since its file is."""
    root, caller = project.root, Caller(plan.vault, project, SYSTEM)
    imported = {note.body for note in found.knowledge if note.text("origin") and note.project in project.ids}
    rules: dict[str, Note] = {}
    for page in pages_in(plan.vault, root, dict.fromkeys(map(applies_to, instruction_files(root)))):
        folder = applies_to(page.source)
        is_binding = page.is_shared and page.globs is not None and (not page.is_pulled_in or page.path == "AGENTS.md")
        for piece in pieces("\n".join(page.lines)) if is_binding else ():
            paths = page.globs or [f"{folder}**"] * bool(folder)
            header = {"type": "rule", "title": piece.title, "project": project.id, "source": Source.SYSTEM}
            text = new_note(header | {"created": clock.today(), "paths": paths, "origin": page.path}, piece.body)
            stem = new_path(caller, "rule", piece.title, project.name).rpartition("-")[0]
            rule = read_note(f"{stem}-{digest([project.id, folder, piece.body])}.md", text.encode())
            if rule.body not in imported and not plan.is_marked(mark("triggers", rule)):
                rules.setdefault(rule.path, rule)
    return batched(rules.values(), STATEMENTS_IN_A_CALL, strict=False)


def _idea(plan: DreamPlan, rule: Note, entry: Mapping[str, Any]) -> Idea:
    triggers = read_triggers(entry)
    if not are_within_limits(triggers):
        raise UnfoundedError(f"The triggers for {rule.name} were too many or too long.")
    has_own_reach = rule.paths or rule.text("origin")  # its file says where it holds
    limited_to = listed(entry["paths"]) if triggers.on_text and not has_own_reach else []
    project_ids = plan.vault.project_ids(Project(rule.project, Path(rule.project))) if rule.project else None
    broad = too_broad(plan.vault, project_ids, triggers, rule.paths or limited_to)
    changes = {**triggers._asdict(), "paths": limited_to, TOO_BROAD: broad}
    changes = {key: value for key, value in changes.items() if value}
    is_new = rule.source is Source.SYSTEM and not plan.vault.file(rule.path).exists()
    files = {rule.path: new_note({**rule.properties, **changes}, rule.body) if is_new else plan.changed(rule, changes)}
    evidence = tuple(
        f"{'Only shown, since it is common, at' if trigger in broad else 'Stops'} {_DEEDS[key]} `{trigger}`"
        for key, trigger in triggers.each()
    )
    summary, subject = f'Guard "{rule.title}"', (mark("triggers", rule),)
    return Idea(ProposalKind.TRIGGER, summary, REASON, names(rule), files, evidence, subject)
