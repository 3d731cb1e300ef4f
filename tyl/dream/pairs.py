"""NREM: find similar notes, merge those with the same words, and have a model judge the rest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice

from tyl.dream.asking import (
    NOTE_CHARACTERS,
    Asker,
    author_of,
    cited,
    gist_of,
    is_presented_whole,
    keeps_order,
    presented,
    quotable,
    quoted,
    require_mergeable,
    statement,
    text_of,
)
from tyl.dream.dream_plan import (
    DreamPlan,
    UnfoundedError,
    about,
    contradiction,
    is_agents,
    link,
    loses_quote,
    mark,
    merge,
    names,
    pointing,
    standing,
    supersession,
)
from tyl.dream.survey import KNOWLEDGE, Survey, is_knowledge, says_something
from tyl.host.models.ask import Answer
from tyl.host.records import NamedTuple
from tyl.review.proposals import Idea, ProposalKind
from tyl.search.terms import key_terms
from tyl.vault.held_notes import HeldNotes
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index
from tyl.vault.notes.links import link_key
from tyl.vault.notes.names import title_of
from tyl.vault.notes.note import RELATIONS, Note, Source, Status
from tyl.vault.notes.words import gist, same_words, words
from tyl.vault.vault import Vault

NOTES_EXAMINED = 100  # in one dream; later ones go on with the rest
CALLS, PAIRS_PER_CALL = 3, 8
LINKED_OVERLAP, LINKED_WORDS = 0.5, 3
_RETIRING = (ProposalKind.SUPERSEDE, ProposalKind.MERGE)  # all of their notes but the first

NEIGHBOURS, SEARCHED = 3, 5
QUERY_CHARACTERS = 200
NOMINATED_OVERLAP = 0.3

_words = cache(key_terms)

MOST_AT_ONCE = 20
REASON = "They say the same, word for word. The others stay as superseded notes."
_TYLS_PROPERTIES = (
    *Note._fields, *RELATIONS, "said", "cited", "wording",
    "uncommitted", "origin", "loaded_by", "session", "client", "branch",
)  # fmt: skip


class Pair(NamedTuple):
    note: Note
    other: Note
    overlap: float
    shared: int  # key words

    @property
    def notes(self) -> tuple[Note, Note]:
        return self.note, self.other

    def is_linked(self, *relations: str) -> bool:
        """Through these properties, or in any way."""
        return any(
            link_key(link.target) == link_key(target.path) and (not relations or link.relation in relations)
            for note, target in (self.notes, self.notes[::-1])
            for link in note.links
        )


def examine(plan: DreamPlan, found: Survey, asker: Asker) -> None:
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


def _is_dealt_with(plan: DreamPlan, pair: Pair) -> bool:
    """A link that was made without a model does not keep one from finding a contradiction."""
    is_known = any(plan.is_known(kind, about(*pair.notes)) for kind in (ProposalKind.CONTRADICT, *_RETIRING))
    return is_known or plan.is_marked(mark("judged", *pair.notes))


def _link_alike(plan: DreamPlan, pair: Pair) -> bool:
    if pair.overlap < LINKED_OVERLAP or pair.shared < LINKED_WORDS:
        return True
    evidence = [cited(note, gist_of(note)) for note in pair.notes]
    return _offer_link(plan, pair, f"They share {pair.overlap:.0%} of their key words.", evidence)


def _offer_link(plan: DreamPlan, pair: Pair, reason: str, evidence: Sequence[str]) -> bool:
    if pair.is_linked() or plan.is_known(ProposalKind.LINK, about(*pair.notes)):
        return True
    note, target = pointing(plan, ProposalKind.LINK, *pair.notes)
    has_room = plan.has_room(ProposalKind.LINK, routine=is_agents(note))
    is_retiring = any(target.name in each.notes[1:] for each in plan.proposals if each.kind in _RETIRING)
    return has_room and not is_retiring and plan.offer(partial(link, plan, *pair.notes, reason, evidence))


def _judge(pairs: Sequence[Pair], plan: DreamPlan, asker: Asker) -> list[Pair]:
    """Returns those that are left for a later dream."""
    by_model = defaultdict(list)
    for pair in pairs if plan.has_room(ProposalKind.CONTRADICT) else ():
        if plan.is_free(ProposalKind.CONTRADICT, pair.note.path, pair.other.path):
            by_model[asker.model_for(*pair.notes)].append(pair)
    batches = [
        each[at : at + PAIRS_PER_CALL] for each in by_model.values() for at in range(0, len(each), PAIRS_PER_CALL)
    ]
    related: list[tuple[Pair, str, list[str]]] = []
    for batch in batches[:CALLS]:
        if answer := asker.ask("pairs", pairs_prompt(batch), [note for pair in batch for note in pair.notes]):
            related += _follow(plan, batch, answer)
    # Last, so that no link takes a note that a contradiction needs. One without room is not worth asking for again.
    for pair, reason, evidence in related:
        _offer_link(plan, pair, reason, evidence)
    return [pair for pair in pairs if not plan.is_marked(mark("judged", *pair.notes))]


def pairs_prompt(batch: Sequence[Pair]) -> str:
    return "".join(
        presented(f"PAIR {number} NOTE {side}", note)
        for number, pair in enumerate(batch, 1)
        for side, note in zip("AB", pair.notes, strict=True)
    )


def _follow(plan: DreamPlan, batch: Sequence[Pair], answer: Answer) -> list[tuple[Pair, str, list[str]]]:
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


def _idea(plan: DreamPlan, pair: Pair, verdict: Mapping[str, str]) -> Idea:
    evidence, reason = _evidence(pair, verdict), verdict["reason"]
    if verdict["verdict"] == "same":
        return _merge(plan, pair, verdict["merged"], reason, evidence)
    new, old = pair.notes if verdict["verdict"] == "a-replaces-b" else pair.notes[::-1]
    # An older note, or one of another reach, cannot retire the other; then all that is known is that they disagree.
    if verdict["verdict"] == "contradict" or not _has_same_reach(pair) or new.created < max(old.created, old.confirmed):
        return contradiction(plan, *pair.notes, reason, evidence)
    return supersession(plan, new, old, reason, evidence)


def _merge(plan: DreamPlan, pair: Pair, text: str, reason: str, evidence: Sequence[str]) -> Idea:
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


def nominate(vault: Vault, notes: Sequence[Note]) -> list[Pair]:
    """For each note, its nearest in the same project or among the global notes. A pair may come from both sides.

    Where a project's shared notes are layered over the vault, its nearest among the team's.
    """
    return read_index(vault, lambda index: [pair for note in notes for pair in _nearest(index, note)])


def words_of(note: Note) -> frozenset[str]:
    return _words(text_of(note)[:NOTE_CHARACTERS])


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """From 0 for no shared word to 1 for the same words. It chooses what to look at, and decides nothing."""
    return float(len(one & other) / ((len(one) * len(other)) ** 0.5 or 1))


def _nearest(index: Index, note: Note) -> list[Pair]:
    scope = KNOWLEDGE._replace(statuses=(Status.CURRENT,), projects=("", note.project))
    if shared := index.vault.shared:
        scope = scope._replace(projects=(shared.project,), sources=(Source.TEAM,))
    pairs, held = [], HeldNotes(index.vault)
    for other, match in index.search(text_of(note)[:QUERY_CHARACTERS], scope, SEARCHED)[:SEARCHED]:
        # Exact duplicates have their own proposal, which may have been rejected. A note is its own duplicate.
        if is_knowledge(other) and not is_duplicate(note, other) and not held.project(other.path):
            ours, theirs = words_of(note), words_of(other)
            pair = Pair(note, other, overlap(ours, theirs), len(ours & theirs))
            is_close = match.confident or (pair.overlap >= NOMINATED_OVERLAP and pair.shared >= 2)
            if (
                is_close
                and all(map(says_something, pair.notes))
                and not pair.is_linked("supersedes", "contradicts", "derived_from")
            ):
                pairs.append(pair)
    return pairs[:NEIGHBOURS]


def merge_duplicates(plan: DreamPlan, found: Survey) -> None:
    for group in _groups(found.knowledge):
        kept, *others = sorted(group, key=lambda note: (standing(note), found.times_linked(note)), reverse=True)
        copies = [other for other in others if is_duplicate(other, kept) and not loses_quote(kept, other)]
        others = _undecided(plan, kept, copies)
        if others and plan.has_room(ProposalKind.MERGE, routine=is_agents(kept, *others)):
            evidence = [cited(note, quotable(statement(note))) for note in (kept, others[0])]
            plan.offer(partial(merge, plan, kept, others, REASON, evidence))
        elif others and not plan.has_room(ProposalKind.MERGE) and not plan.has_room(ProposalKind.MERGE, routine=True):
            return


def is_duplicate(one: Note, other: Note) -> bool:
    """The same text under two titles of its own, such as two services' ports, is two notes."""
    return (
        same_words(statement(one), statement(other))
        and same_words(_own_title(one), _own_title(other))
        and _own_properties(one) == _own_properties(other)
    )


def _undecided(plan: DreamPlan, kept: Note, others: list[Note]) -> list[Note]:
    """One more copy does not bring back those whose merge was rejected."""
    others = [other for other in others if not plan.is_known(ProposalKind.MERGE, about(kept, other))]
    for end in range(min(len(others), MOST_AT_ONCE), 1, -1):
        if plan.is_known(ProposalKind.MERGE, about(kept, *others[:end])):
            return _undecided(plan, kept, others[end:])
    return others[:MOST_AT_ONCE]


def _groups(notes: Sequence[Note]) -> Iterator[list[Note]]:
    """Each in an order that every machine agrees on, the oldest first."""
    alike: dict[object, list[Note]] = defaultdict(list)
    for note in notes:
        if note.status is Status.CURRENT:
            alike[note.project.lower(), note.paths, gist(statement(note))].append(note)
    for candidates in (group for group in alike.values() if len(group) > 1):
        same: dict[object, list[Note]] = defaultdict(list)
        for note in sorted(candidates, key=lambda note: (note.created, note.path)):
            same[words(statement(note))].append(note)
        yield from (group for group in same.values() if len(group) > 1 and says_something(group[0]))


def _own_title(note: Note) -> str:
    """Empty where it is taken from the text. An agent's file name is only a handle, but a person's is the title."""
    text = statement(note)
    is_handle = note.title == note.name and is_agents(note)
    return "" if is_handle or note.title == title_of(text) or keeps_order(note.title, text) else note.title


def _own_properties(note: Note) -> dict[str, object]:
    """Those that mean nothing to tyl, such as a book's author."""
    return {key: value for key, value in note.properties.items() if key not in _TYLS_PROPERTIES}
