"""NREM: merge notes that have the same words in the same order, which takes no model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from tyl.learning.dream.asking import quotable, statement
from tyl.learning.dream.checks import cited, keeps_order
from tyl.learning.dream.plan import Plan, is_agents
from tyl.learning.dream.relating import about, loses_quote, merge, standing
from tyl.learning.dream.survey import Survey, says_something
from tyl.storage.notes.names import title_of
from tyl.storage.notes.note import RELATIONS, Note, Status
from tyl.storage.notes.words import gist, same_words, words
from tyl.storage.proposals.proposal import Kind

MOST_AT_ONCE = 20
REASON = "They say the same, word for word. The others stay as superseded notes."
_TYLS_PROPERTIES = (
    *Note._fields, *RELATIONS, "said", "cited", "wording",
    "uncommitted", "origin", "loaded_by", "session", "client", "branch",
)  # fmt: skip


def merge_duplicates(plan: Plan, found: Survey) -> None:
    for group in _groups(found.knowledge):
        kept, *others = sorted(group, key=lambda note: (standing(note), found.times_linked(note)), reverse=True)
        copies = [other for other in others if is_duplicate(other, kept) and not loses_quote(kept, other)]
        others = _undecided(plan, kept, copies)
        if others and plan.has_room(Kind.MERGE, routine=is_agents(kept, *others)):
            evidence = [cited(note, quotable(statement(note))) for note in (kept, others[0])]
            plan.offer(partial(merge, plan, kept, others, REASON, evidence))
        elif others and not plan.has_room(Kind.MERGE) and not plan.has_room(Kind.MERGE, routine=True):
            return


def is_duplicate(one: Note, other: Note) -> bool:
    """The same text under two titles of its own, such as two services' ports, is two notes."""
    return (
        same_words(statement(one), statement(other))
        and same_words(_own_title(one), _own_title(other))
        and _own_properties(one) == _own_properties(other)
    )


def _undecided(plan: Plan, kept: Note, others: list[Note]) -> list[Note]:
    """One more copy does not bring back those whose merge was rejected."""
    others = [other for other in others if not plan.is_known(Kind.MERGE, about(kept, other))]
    for end in range(min(len(others), MOST_AT_ONCE), 1, -1):
        if plan.is_known(Kind.MERGE, about(kept, *others[:end])):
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
