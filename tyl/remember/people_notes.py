"""What is special about saving a person: one note for each name, and one person who is the user."""

from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.note import PEOPLE_TYPES, Note, Source, Status
from tyl.vault.vault import Caller
lazy from tyl.remember.draft import Draft
lazy from tyl.vault.notes.names import title_of, wikilink

PRIMARY_TAG = "primary-person"
EVERYONE = Scope(types=PEOPLE_TYPES, statuses=(Status.CURRENT,))


def introduced(caller: Caller, draft: Draft) -> tuple[Draft, list[str]]:
    """A clean draft as it is to be saved, and notices. The tag makes someone the user only while nobody is."""
    require_unlocked(caller)
    primary, notices = read_index(caller.vault, primary_note), list[str]()
    is_claimed = PRIMARY_TAG in map(str.lower, draft.tags)
    if primary is None:
        is_user = draft.type == "person" and is_claimed
        if draft.type == "person" and not is_claimed:
            notices.append(f'If this is the user, save it again with the tag "{PRIMARY_TAG}".')
    else:
        is_user = not {primary.name, primary.path, primary.title}.isdisjoint(draft.supersedes)
        if is_claimed and not is_user and draft.title.casefold() != primary.title.casefold():
            notices.append("The primary person is already known; `tyl people add NAME --primary` changes that.")
    draft = draft._replace(tags=[tag for tag in draft.tags if tag.lower() != PRIMARY_TAG] + [PRIMARY_TAG] * is_user)
    if not (draft.amends or draft.supersedes or draft.repeats):
        draft = joined_to_namesake(caller, draft)
    if not draft.amends and draft.title == title_of(draft.text):
        notices.insert(0, f'Prompts find it by the name "{draft.title}"; if that is wrong, amend it with a title.')
    return draft, notices


def joined_to_namesake(caller: Caller, draft: Draft) -> Draft:
    """The clean draft's title is the name. Someone who is known by it keeps their note, and it gains what is new."""
    require_unlocked(caller)
    known = notes_named(read_index(caller.vault, lambda index: index.notes(EVERYONE)), draft.title)
    if len({note.title.casefold() for note in known}) != 1:
        return draft
    note = min(known, key=precedence)
    is_new = draft.text != draft.title and not any(one_line(draft.text) in one_line(each.body) for each in known)
    before = "" if note.body == note.title else note.body
    text = f"{before}\n\n{draft.text}".lstrip("\n") if is_new else note.body or note.title
    lists = {
        "aliases": note.aliases,
        "relationships": relationships(note),
        "related": tuple(map(wikilink, note.targets("related"))),
    }
    properties = dict(draft.properties)
    for key, had in lists.items():
        given = properties.pop(key, ())
        if more := [item for item in (given if isinstance(given, list | tuple) else [given]) if item not in had]:
            properties[key] = [*had, *more]
    return draft._replace(text=text, title=note.title, amends=note.path, properties=properties)


def notes_named(notes: list[Note], name: str) -> list[Note]:
    """By title, or by the note's own name or path; failing those, by alias."""
    key = name.casefold()
    titled = [note for note in notes if key in map(str.casefold, (note.title, note.name, note.path))]
    return titled or [note for note in notes if key in map(str.casefold, note.aliases)]


def primary_note(index: Index) -> Note | None:
    """Where several claim it, the user's word counts, then the oldest; so every machine picks the same."""
    claims = index.notes(EVERYONE._replace(types=("person",), tags=(PRIMARY_TAG,)))
    return min(claims, key=precedence, default=None)


def relationships(note: Note) -> tuple[str, ...]:
    written = note.properties.get("relationships", ())
    return tuple(
        item for item in ([written] if isinstance(written, str) else written) if item and isinstance(item, str)
    )


def require_unlocked(caller: Caller) -> None:
    if not caller.is_person and caller.vault.people_locked:
        raise TylError("Notes about people are locked on this machine; ask the user to run `tyl people verify`.")


def precedence(note: Note) -> tuple[bool, str, str]:
    return note.source is not Source.USER, note.created, note.path
