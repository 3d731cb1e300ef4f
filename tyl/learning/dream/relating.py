"""The changes that relate one note to another. None of them deletes a file."""

from collections.abc import Sequence

from tyl.host.wording import one_line
from tyl.learning.dream.plan import Plan, is_agents, link_to, names
from tyl.memory.recall.ranking import trust
from tyl.storage.notes.names import wikilink
from tyl.storage.notes.note import Note, Source, Status
from tyl.storage.notes.words import same_words
from tyl.storage.notes.writer import with_body
from tyl.storage.proposals.proposal import Idea, Kind

TITLE_WIDTH = 41


def about(*notes: Note) -> tuple[str, ...]:
    return tuple(sorted(names(*notes)))


def standing(note: Note) -> tuple[object, ...]:
    """Of notes that say the same, the greatest stays."""
    is_users = note.source is Source.USER
    return _is_own(note), is_users, note.type == "rule", note.pinned, note.publish, trust(note), bool(note.anchors)


def loses_quote(kept: Note, other: Note) -> bool:
    """A heard note gives way only to the user's own word, or to a note that is served with the same quote."""
    return bool(other.shown_quote) and not _is_own(kept) and not same_words(kept.shown_quote, other.shown_quote)


def pointing(plan: Plan, kind: Kind, one: Note, other: Note) -> tuple[Note, Note]:
    """Which note is to name the other. A global one never names a project's, and the agent's is changed first."""
    note, target = sorted(
        (one, other), key=lambda each: (not each.project, not plan.is_free(kind, each.path), not is_agents(each))
    )
    return note, target


def link(plan: Plan, one: Note, other: Note, reason: str, evidence: Sequence[str]) -> Idea:
    note, target = pointing(plan, Kind.LINK, one, other)
    idea = Idea(Kind.LINK, "Link {} to {}".format(*_titles(note, target)), reason, (), {}, routine=is_agents(note))
    return _naming(plan, idea, note, "related", target, evidence)


def contradiction(plan: Plan, one: Note, other: Note, reason: str, evidence: Sequence[str]) -> Idea:
    note, target = pointing(plan, Kind.CONTRADICT, one, other)
    idea = Idea(Kind.CONTRADICT, "{} contradicts {}".format(*_titles(note, target)), reason, (), {})
    return _naming(plan, idea, note, "contradicts", target, evidence)


def supersession(plan: Plan, new: Note, old: Note, reason: str, evidence: Sequence[str]) -> Idea:
    summary, files = "Replace {} with {}".format(*_titles(old, new)), _replacing(plan, new, [old])
    return Idea(Kind.SUPERSEDE, summary, reason, names(new, old), files, (*evidence,), about(new, old))


def merge(plan: Plan, kept: Note, others: Sequence[Note], reason: str, evidence: Sequence[str], text: str = "") -> Idea:
    """`text` is a model's wording for them all."""
    tags = [tag for tag in dict.fromkeys(tag for other in others for tag in other.tags) if tag not in kept.tags]
    files = _replacing(plan, kept, others, tags)
    if text:
        files[kept.path] = with_body(files[kept.path], text)
    notes = (kept, *others)
    summary = f'Merge {len(notes)} notes into "{kept.title}"'
    is_routine = not text and is_agents(*notes)
    return Idea(Kind.MERGE, summary, reason, names(*notes), files, (*evidence,), about(*notes), is_routine)


def _is_own(note: Note) -> bool:
    return note.source is Source.USER and not note.is_heard


def _titles(one: Note, other: Note) -> list[str]:
    """Short enough that a summary holds both, and their names where they would look the same."""
    titles = [f'"{one_line(note.title, TITLE_WIDTH)}"' for note in (one, other)]
    return titles if titles[0] != titles[1] else [one_line(note.name, TITLE_WIDTH) for note in (one, other)]


def _naming(plan: Plan, idea: Idea, note: Note, relation: str, target: Note, evidence: Sequence[str]) -> Idea:
    return idea._replace(
        notes=names(note, target),
        files={note.path: plan.changed(note, _with_links(plan, note, relation, target))},
        evidence=tuple(evidence),
        about=about(note, target),
        sources=plan.resting_on(target),
    )


def _replacing(plan: Plan, new: Note, old: Sequence[Note], tags: Sequence[str] = ()) -> dict[str, str]:
    changes = _with_links(plan, new, "supersedes", *old) | (
        {"tags": [*_listed(new, "tags", new.tags), *tags]} if tags else {}
    )
    retired = {note.path: plan.changed(note, {"status": Status.SUPERSEDED}) for note in old}
    return {new.path: plan.changed(new, changes), **retired}


def _with_links(plan: Plan, note: Note, relation: str, *targets: Note) -> dict[str, object]:
    held = _listed(note, relation, [wikilink(target) for target in note.targets(relation)])
    return {relation: [*held, *(link_to(plan.vault, target) for target in targets)]}


def _listed(note: Note, key: str, as_read: Sequence[str]) -> Sequence[object]:
    """A list's items as they are written, with their labels and their case."""
    written = note.properties.get(key)
    return written if isinstance(written, list) and all(isinstance(item, str) for item in written) else as_read
