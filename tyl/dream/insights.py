"""REM: ask whether two notes from distant topics and times have anything real in common. Most have not."""

from collections.abc import Iterator, Mapping
from datetime import date
from functools import partial
from itertools import islice
from random import Random

from tyl.dream.asking import Asker, author_of, cited, presented, quoted, require_nothing_new, text_of
from tyl.dream.dream_plan import DreamPlan, about, derived_note, mark, names
from tyl.dream.pairs import overlap, words_of
from tyl.dream.survey import Survey
from tyl.host.messages import one_line
from tyl.host.models.model_choice import Size
from tyl.review.proposals import Idea, ProposalKind
from tyl.vault.notes.names import title_of
from tyl.vault.notes.note import UNKNOWN_PROJECT, Evidence, Note, Status

CALLS = 3
SAMPLE = 40
DISTANT_OVERLAP = 0.15
DISTANT_DAYS = 7
REASON = "A model saw a connection between two distant notes. It stays a hypothesis until you confirm it."


def find_insights(plan: DreamPlan, found: Survey, asker: Asker, chance: Random, *, cued_only: bool) -> None:
    for one, other in islice(_distant_pairs(plan, found, asker, chance, cued_only), CALLS):
        prompt, size = presented("NOTE A", one) + presented("NOTE B", other), chance.choice(list(Size))
        if plan.has_room(ProposalKind.INSIGHT) and (answer := asker.ask("insight", prompt, (one, other), size)):
            plan.marks.add(mark("paired", one, other))
            if answer.value["connected"]:
                plan.offer(partial(_idea, plan, one, other, answer.value), author_of(answer))


def _distant_pairs(
    plan: DreamPlan, found: Survey, asker: Asker, chance: Random, cued_only: bool
) -> Iterator[tuple[Note, Note]]:
    notes = [note for note in found.knowledge if note.status is Status.CURRENT and note.type != "insight"]
    cued = [note for note in notes if note.path in found.cued]
    sample = chance.sample(notes, min(SAMPLE, len(notes)))
    for one in (*chance.sample(cued, len(cued)), *(() if cued_only else sample)):
        partners = [
            other
            for other in sample
            if _days_apart(one, other) >= DISTANT_DAYS
            and overlap(words_of(one), words_of(other)) <= DISTANT_OVERLAP
            and not plan.is_marked(mark("paired", one, other))
            and not plan.is_known(ProposalKind.INSIGHT, about(one, other))
            and plan.is_free(ProposalKind.INSIGHT, sources=(one.path, other.path))
            and asker.model_for(one, other)
        ]
        if partners:
            yield one, chance.choices(partners, [_days_apart(one, other) for other in partners])[0]


def _days_apart(one: Note, other: Note) -> int:
    return abs(date.fromisoformat(one.created) - date.fromisoformat(other.created)).days


def _idea(plan: DreamPlan, one: Note, other: Note, answer: Mapping[str, str]) -> Idea:
    text = one_line(answer["insight"])
    evidence = (cited(one, quoted(one, answer["quote_a"])), cited(other, quoted(other, answer["quote_b"])))
    require_nothing_new(text, f"{text_of(one)}\n{text_of(other)}")
    projects = {note.project.lower(): note.project for note in (one, other) if note.project}
    # One that joins two projects can be searched for, but is injected into neither.
    project = UNKNOWN_PROJECT if len(projects) > 1 else "".join(projects.values())
    name, files = derived_note(plan.vault, "insight", text, project, Evidence.HYPOTHESIS, (one, other))
    summary, notes, sources = f"Insight: {title_of(text)}", (name, *names(one, other)), plan.resting_on(one, other)
    return Idea(ProposalKind.INSIGHT, summary, REASON, notes, files, evidence, about(one, other), sources=sources)
