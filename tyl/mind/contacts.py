"""Add a person, add to what is known of them, and log an interaction."""

from collections.abc import Sequence
from typing import NamedTuple

from tyl.host import clock
from tyl.host.errors import TylError, UsageError
from tyl.host.messages import one_line
from tyl.mind.known_people import (
    EVERYONE,
    LOG,
    PRIMARY_TAG,
    Interaction,
    Person,
    find_person,
    list_people,
    named,
    relationships,
)
from tyl.remember.draft import Draft, cleaned
from tyl.remember.saving import Saved, remember
from tyl.vault.commits import Change, save, writing
from tyl.vault.index.freshness import read_index
from tyl.vault.logs import appended
from tyl.vault.notes.names import wikilink
from tyl.vault.notes.note import Note
from tyl.vault.notes.reader import iso_date
from tyl.vault.notes.writer import with_properties
from tyl.vault.vault import Caller, require_person

INTERACTION_LENGTH = 2000


class Contact(NamedTuple):
    name: str
    about: str = ""
    organization: bool = False
    aliases: Sequence[str] = ()
    relationships: Sequence[str] = ()  # "colleague", or "works at: Acme" for one with someone already known
    primary: bool = False


class Logged(NamedTuple):
    name: str
    title: str
    interaction: Interaction
    commit: str | None
    redacted: tuple[str, ...]


def add_contact(caller: Caller, contact: Contact) -> Saved:
    if not contact.name.strip():
        raise UsageError("The name is empty; give the name of a person or an organization.")
    if contact.primary and contact.organization:
        raise UsageError("An organization cannot be the primary person; leave out one of the two options.")
    if contact.primary and any(known.type != "person" for known in named(list_people(caller), one_line(contact.name))):
        raise TylError(f"{one_line(contact.name, 80)} is an organization; name a person as the primary one.")
    if contact.primary and any(person.primary for person in list_people(caller)):
        require_person(caller, "change the primary person")
    worded, related = [], []
    for kind, colon, other in (relationship.partition(":") for relationship in contact.relationships):
        related += [link := wikilink(find_person(caller, other).name)] if colon else []
        worded.append(one_line(f"{kind} {link}" if colon else kind))
    properties = {"aliases": [*map(one_line, contact.aliases)], "relationships": worded, "related": related}
    type, tags = "organization" if contact.organization else "person", [PRIMARY_TAG] * contact.primary
    with writing(caller.vault):
        draft = Draft(contact.about.strip() or one_line(contact.name), type, contact.name, tags, properties=properties)
        saved = save_person(caller, draft)
        if contact.primary and caller.is_person:
            _demote_others(caller, saved.path)
    return saved


def save_person(caller: Caller, wanted: Draft) -> Saved:
    """The draft's title is the name. Someone who is known by it keeps their note, and it gains what is new."""
    draft, redacted = cleaned(wanted)
    with writing(caller.vault):
        known = named(list_people(caller), draft.title)
        if len(known) == 1 and (note := read_index(caller.vault, lambda index: index.note(known[0].path))):
            draft = _added_to(note, known[0], draft)
        return remember(caller, draft)._replace(redacted=redacted)


def log_interaction(caller: Caller, wanted: str, text: str, day: str = "") -> Logged:
    if not text.strip() or len(text) > INTERACTION_LENGTH:
        raise TylError(f"Say what happened in 1 to {INTERACTION_LENGTH:,} characters; `tyl remember` takes more.")
    try:
        day = iso_date(day) if day else clock.today()
    except ValueError as error:
        raise UsageError(f"{one_line(day, 40)!r} {error}; write it as YYYY-MM-DD.") from None
    person, vault, (draft, redacted) = find_person(caller, wanted), caller.vault, cleaned(Draft(text))
    interaction = Interaction(day, one_line(draft.text), caller.author.source, vault.machine)
    facts = {"note": person.name, "title": person.title, "day": day, "text": interaction.text}
    with writing(vault):
        files = appended(vault, LOG, {**facts, "source": interaction.source})
        commit = save(vault, files, Change(f"Interaction: {person.title}", "interaction", caller.author))
    return Logged(person.name, person.title, interaction, commit, redacted)


def _added_to(note: Note, person: Person, draft: Draft) -> Draft:
    is_new = draft.text != draft.title and one_line(draft.text) not in one_line(person.about)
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


def _demote_others(caller: Caller, path: str) -> None:
    claims = read_index(caller.vault, lambda index: index.notes(EVERYONE._replace(tags=(PRIMARY_TAG,))))
    files = {
        note.path: with_properties(caller.vault.read(note.path), {"tags": [t for t in note.tags if t != PRIMARY_TAG]})
        for note in claims
        if note.path != path
    }
    if files:
        save(caller.vault, files, Change("Change the primary person", "amend", caller.author))
