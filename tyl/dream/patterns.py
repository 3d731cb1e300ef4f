"""NREM: find what holds across a project's sessions, whichever machines they ran on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest
lazy from typing import Any

from tyl.dream.asking import (
    NOTE_CHARACTERS,
    Asker,
    author_of,
    cited,
    is_rearranged,
    presented,
    quotable,
    quoted,
    require_nothing_new,
    statement,
    text_of,
)
from tyl.dream.dream_plan import DreamPlan, UnfoundedError, derived_note, mark, require_not_forgotten
from tyl.dream.survey import KNOWLEDGE, Survey, is_knowledge
from tyl.host.messages import one_line
from tyl.review.proposals import Idea, ProposalKind
from tyl.sessions.crystallizing.model_request import block
from tyl.vault.held_notes import HeldNotes
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index
from tyl.vault.notes.names import title_of
from tyl.vault.notes.note import Evidence, Note
from tyl.vault.notes.words import fingerprint, same_words

CALLS = 4
UNREAD_PER_CALL, EARLIER_PER_CALL = 12, 4
MOST_FINDINGS = 3  # from one call
MOST_KNOWN, KNOWN_CHARACTERS = 40, 400  # of the notes that one call is shown beside its sessions


def find_patterns(plan: DreamPlan, found: Survey, asker: Asker, since: str) -> None:
    """The watermark is the set of sessions read, not a date, since another machine's may arrive late."""
    sessions = [note for note in found.sessions if note.created >= since]
    for _, batch in zip(range(CALLS), _batches(plan, asker, sessions), strict=False):
        labelled = {f"s{number}": note for number, note in enumerate(batch, 1)}
        prompt = "".join(presented(f"SESSION {label}", note) for label, note in labelled.items())
        if plan.has_room(ProposalKind.NEW) and (answer := asker.ask("sessions", _known(plan, batch) + prompt, batch)):
            for finding in answer.value["findings"][:MOST_FINDINGS]:
                plan.offer(partial(_idea, plan, labelled, finding), author_of(answer))
            plan.marks |= {mark("read", note) for note in batch if not plan.is_marked(mark("read", note))}


def _batches(plan: DreamPlan, asker: Asker, sessions: Sequence[Note]) -> Iterator[list[Note]]:
    """Projects take turns. Unread sessions come with a few that were read, to be compared with."""
    groups = defaultdict(list)
    for note in sessions:
        if model := asker.model_for(note):
            groups[note.project.lower(), model].append(note)
    for _ in range(CALLS):
        for group in groups.values():
            read = {note.path for note in group if plan.is_marked(mark("read", note))}
            unread = [note for note in group if note.path not in read][:UNREAD_PER_CALL]
            if unread and len(group) > 1:
                yield unread + [note for note in group if note.path in read][:EARLIER_PER_CALL]


def _known(plan: DreamPlan, batch: Sequence[Note]) -> str:
    """What the vault holds on these sessions' subjects, and what waits for review, for the model to leave out."""
    project = batch[0].project
    found = _nearest(plan, project, [text_of(session)[:NOTE_CHARACTERS] for session in batch])
    new = (each for each in plan.proposals if each.kind is ProposalKind.NEW and not each.people)
    waiting = [block("WAITING", quotable(each.summary)) for each in new if set(each.projects) <= {project}]
    known = [presented(f"KNOWN k{number}", note, KNOWN_CHARACTERS) for number, note in enumerate(found, 1)]
    return "".join(known + waiting)


def _nearest(plan: DreamPlan, project: str, texts: Sequence[str]) -> list[Note]:
    """Each text's best match first. Retired notes count too, or a dream would bring back what the user replaced."""
    scope = KNOWLEDGE._replace(projects=("", project), statuses=())

    def search(index: Index) -> list[list[Note]]:
        held, found = HeldNotes(plan.vault), (index.search(text, scope, MOST_KNOWN) for text in texts)
        return [[note for note, _ in hits if is_knowledge(note) and not held.project(note.path)] for hits in found]

    ranks = zip_longest(*read_index(plan.vault, search))
    return list({note.path: note for rank in ranks for note in rank if note}.values())[:MOST_KNOWN]


def _idea(plan: DreamPlan, sessions: Mapping[str, Note], finding: Mapping[str, Any]) -> Idea:
    quotes: dict[str, tuple[Note, str]] = {}
    for source in finding["quotes"]:
        if not (note := sessions.get(source["session"].lower().removeprefix("session").strip())):
            raise UnfoundedError("A quote named a session that the model was not shown.")
        quotes[note.path] = note, quoted(note, source["quote"])
    text, notes = one_line(finding["text"]), [note for note, _ in quotes.values()]
    said = [sentence for _, sentence in quotes.values()]
    if len(notes) < 2:
        raise UnfoundedError("A finding did not rest on two sessions.")
    # Earlier sessions have had their turn. So a finding that was rejected does not return in other words.
    if all(plan.is_marked(mark("read", note)) for note in notes):
        raise UnfoundedError("A finding rested only on sessions that were read before.")
    require_nothing_new(text, "\n".join(said))
    if all(is_rearranged(text, sentence) for sentence in said):
        raise UnfoundedError("A finding put the words of its quotes in another order.")
    require_not_forgotten(plan.vault, notes[0].project, *said)
    if any(same_words(text, statement(note)) for note in _nearest(plan, notes[0].project, [text])):
        raise UnfoundedError("A finding was already known.")
    name, files = derived_note(plan.vault, finding["type"], text, notes[0].project, Evidence.OBSERVED, notes)
    evidence = tuple(cited(*each) for each in quotes.values())
    about = (notes[0].project, fingerprint(text))
    reason, sources = f"It came up in {len(notes)} sessions.", plan.resting_on(*notes)
    return Idea(ProposalKind.NEW, f"Add: {title_of(text)}", reason, (name,), files, evidence, about, sources=sources)
