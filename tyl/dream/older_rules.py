"""NREM: propose triggers for the rules that have none, so that they too can stop a mistake."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import batched, islice
from pathlib import Path
from typing import Any

from tyl.dream.asking import Asker, author_of, presented
from tyl.dream.dream_plan import DreamPlan, UnfoundedError, mark, names
from tyl.dream.survey import Survey
from tyl.guards.trial import too_broad
from tyl.guards.triggers import TOO_BROAD, can_stop, how_to_write, listed, read_triggers
from tyl.host.projects import Project
from tyl.remember.draft import are_within_limits
from tyl.review.proposals import Idea, ProposalKind
from tyl.vault.notes.note import Note, Status

CALLS = 2
RULES_IN_A_CALL = 20
RULE_CHARACTERS = 1000
REASON = "With these triggers, a call that would break the rule is stopped once, and the agent is shown the rule."
_DEEDS = {"on_command": "a command with", "on_edit": "a write to", "on_text": "an edit that adds"}


def propose_triggers(plan: DreamPlan, found: Survey, asker: Asker) -> None:
    for rules in islice(_batches(plan, found, asker), CALLS):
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


def _idea(plan: DreamPlan, rule: Note, entry: Mapping[str, Any]) -> Idea:
    triggers = read_triggers(entry)
    if not are_within_limits(triggers):
        raise UnfoundedError(f"The triggers for {rule.name} were too many or too long.")
    has_own_reach = rule.paths or rule.text("origin")  # an imported rule follows its file
    limited_to = listed(entry["paths"]) if triggers.on_text and not has_own_reach else []
    project_ids = plan.vault.project_ids(Project(rule.project, Path(rule.project))) if rule.project else None
    broad = too_broad(plan.vault, project_ids, triggers, rule.paths or limited_to)
    changes = {**triggers._asdict(), "paths": limited_to, TOO_BROAD: broad}
    files = {rule.path: plan.changed(rule, {key: value for key, value in changes.items() if value})}
    evidence = tuple(
        f"{'Only shown, since it is common, at' if trigger in broad else 'Stops'} {_DEEDS[key]} `{trigger}`"
        for key, trigger in triggers.each()
    )
    summary, subject = f'Guard "{rule.title}"', (mark("triggers", rule),)
    return Idea(ProposalKind.TRIGGER, summary, REASON, names(rule), files, evidence, subject)
