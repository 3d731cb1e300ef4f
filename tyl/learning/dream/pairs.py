"""NREM: have a model judge similar notes, or, without one, link the closest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice

from tyl.host.llm.ask import Answer
from tyl.learning.dream.asking import Asker, author_of, gist_of, is_presented_whole, presented, statement
from tyl.learning.dream.checks import cited, quoted, require_mergeable
from tyl.learning.dream.neighbours import Pair, nominate
from tyl.learning.dream.plan import Plan, UnfoundedError, is_agents, mark, names
from tyl.learning.dream.relating import about, contradiction, link, loses_quote, merge, pointing, standing, supersession
from tyl.learning.dream.survey import Survey
from tyl.storage.notes.note import Note, Status
from tyl.storage.notes.words import same_words
from tyl.storage.proposals.proposal import Idea, Kind

NOTES_EXAMINED = 100  # in one dream; later ones go on with the rest
CALLS, PAIRS_PER_CALL = 3, 8
LINKED_OVERLAP, LINKED_WORDS = 0.5, 3
_RETIRING = (Kind.SUPERSEDE, Kind.MERGE)  # all of their notes but the first


def examine(plan: Plan, found: Survey, asker: Asker) -> None:
    def job(*notes: Note) -> str:
        return mark("judged" if asker.model_for(*notes) else "compared", *notes)

    def is_due(note: Note) -> bool:
        return note.path in found.cued or not (plan.is_marked(job(note)) or plan.is_marked(mark("judged", note)))

    current = (note for note in found.knowledge if note.status is Status.CURRENT)
    notes = [(note, job(note)) for note in islice(filter(is_due, current), NOTES_EXAMINED)]
    nominated = nominate(plan.vault, [note for note, _ in notes])
    pairs = {about(*pair.notes): pair for pair in reversed(nominated) if not _is_dealt_with(plan, pair)}
    ranked = sorted(pairs.values(), key=lambda pair: (pair.note.path not in found.cued, -pair.overlap))
    for_model = [pair for pair in ranked if asker.model_for(*pair.notes)]
    unfinished = _judge(for_model, plan, asker)
    unfinished += [pair for pair in ranked if pair not in for_model and not _link_alike(plan, pair)]
    # A proposal may yet expire or go stale, and then its notes are to be looked at again.
    waiting = {name for pair in unfinished for name in names(*pair.notes)}.union(*(p.notes for p in plan.proposals))
    plan.marks |= {done for note, done in notes if note.name not in waiting and not plan.is_marked(done)}


def _is_dealt_with(plan: Plan, pair: Pair) -> bool:
    """A link that was made without a model does not keep one from finding a contradiction."""
    is_known = any(plan.is_known(kind, about(*pair.notes)) for kind in (Kind.CONTRADICT, *_RETIRING))
    return is_known or plan.is_marked(mark("judged", *pair.notes))


def _link_alike(plan: Plan, pair: Pair) -> bool:
    if pair.overlap < LINKED_OVERLAP or pair.shared < LINKED_WORDS:
        return True
    evidence = [cited(note, gist_of(note)) for note in pair.notes]
    return _offer_link(plan, pair, f"They share {pair.overlap:.0%} of their key words.", evidence)


def _offer_link(plan: Plan, pair: Pair, reason: str, evidence: Sequence[str]) -> bool:
    if pair.is_linked() or plan.is_known(Kind.LINK, about(*pair.notes)):
        return True
    note, target = pointing(plan, Kind.LINK, *pair.notes)
    has_room = plan.has_room(Kind.LINK, routine=is_agents(note))
    is_retiring = any(target.name in each.notes[1:] for each in plan.proposals if each.kind in _RETIRING)
    return has_room and not is_retiring and plan.offer(partial(link, plan, *pair.notes, reason, evidence))


def _judge(pairs: Sequence[Pair], plan: Plan, asker: Asker) -> list[Pair]:
    """Returns those that are left for a later dream."""
    by_model = defaultdict(list)
    for pair in pairs if plan.has_room(Kind.CONTRADICT) else ():
        if plan.is_free(Kind.CONTRADICT, pair.note.path, pair.other.path):
            by_model[asker.model_for(*pair.notes)].append(pair)
    batches = [
        each[at : at + PAIRS_PER_CALL] for each in by_model.values() for at in range(0, len(each), PAIRS_PER_CALL)
    ]
    related: list[tuple[Pair, str, list[str]]] = []
    for batch in batches[:CALLS]:
        prompt = "".join(
            presented(f"PAIR {number} NOTE {side}", note)
            for number, pair in enumerate(batch, 1)
            for side, note in zip("AB", pair.notes, strict=True)
        )
        if answer := asker.ask("pairs", prompt, [note for pair in batch for note in pair.notes]):
            related += _follow(plan, batch, answer)
    # Last, so that no link takes a note that a contradiction needs. One without room is not worth asking for again.
    for pair, reason, evidence in related:
        _offer_link(plan, pair, reason, evidence)
    return [pair for pair in pairs if not plan.is_marked(mark("judged", *pair.notes))]


def _follow(plan: Plan, batch: Sequence[Pair], answer: Answer) -> list[tuple[Pair, str, list[str]]]:
    """Offers what the verdicts call for, but returns the links."""
    verdicts, related = {verdict["pair"]: verdict for verdict in answer.value["verdicts"]}, []
    for number, pair in enumerate(batch, 1):
        verdict, is_done = verdicts.get(number), True
        if verdict and verdict["verdict"] == "related":
            try:
                related.append((pair, verdict["reason"], _evidence(pair, verdict)))
            except UnfoundedError as error:
                plan.dropped.append(str(error))
        elif verdict and verdict["verdict"] != "unrelated":
            is_done = plan.offer(partial(_idea, plan, pair, verdict), author_of(answer))
            is_done &= not _is_dealt_with(plan, pair)  # a proposal stands for its pair only while it lasts
        plan.marks |= {mark("judged", *pair.notes)} if is_done else set()
    return related


def _evidence(pair: Pair, verdict: Mapping[str, str]) -> list[str]:
    return [
        cited(note, quoted(note, verdict[key])) for note, key in zip(pair.notes, ("quote_a", "quote_b"), strict=True)
    ]


def _idea(plan: Plan, pair: Pair, verdict: Mapping[str, str]) -> Idea:
    evidence, reason = _evidence(pair, verdict), verdict["reason"]
    if verdict["verdict"] == "same":
        return _merge(plan, pair, verdict["merged"], reason, evidence)
    new, old = pair.notes if verdict["verdict"] == "a-replaces-b" else pair.notes[::-1]
    # An older note, or one of another reach, cannot retire the other; then all that is known is that they disagree.
    if verdict["verdict"] == "contradict" or not _has_same_reach(pair) or new.created < max(old.created, old.confirmed):
        return contradiction(plan, *pair.notes, reason, evidence)
    return supersession(plan, new, old, reason, evidence)


def _merge(plan: Plan, pair: Pair, text: str, reason: str, evidence: Sequence[str]) -> Idea:
    kept, other = sorted(pair.notes, key=standing, reverse=True)
    both = f"{kept.name} and {other.name}"
    if not _has_same_reach(pair) or not all(map(is_presented_whole, pair.notes)):
        raise UnfoundedError(f"{both} differ in reach, or were not read in full.")
    if kept.publish != other.publish:
        raise UnfoundedError(f"Only one of {both} is published, so they stay apart.")
    require_mergeable(text, kept, other)
    if not any(note.is_heard or note.shown_quote for note in pair.notes):
        return merge(plan, kept, [other], reason, evidence, text)
    # A new text would put heard words under no quote, or other words under this one.
    if loses_quote(kept, other) or not same_words(text, statement(kept)):
        raise UnfoundedError(f"Merging {both} would part a heard wording from its quote.")
    return merge(plan, kept, [other], reason, evidence)


def _has_same_reach(pair: Pair) -> bool:
    return (pair.note.project.lower(), pair.note.paths) == (pair.other.project.lower(), pair.other.paths)
