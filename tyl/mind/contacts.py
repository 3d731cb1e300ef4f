"""People and organizations: list them, find them by name or in a prompt, add them, and log interactions."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from tyl.host import clock
from tyl.host.errors import TylError, UsageError
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.search.terms import is_unspaced
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.note import Note
from tyl.vault.vault import Caller, require_person
lazy from tyl.remember.draft import Draft, cleaned
lazy from tyl.remember.people_notes import (
    EVERYONE,
    PRIMARY_TAG,
    joined_to_namesake,
    notes_named,
    precedence,
    primary_note,
    relationships,
    require_unlocked,
)
lazy from tyl.remember.saving import Saved, remember
lazy from tyl.vault.commits import Change, save, writing
lazy from tyl.vault.logs import LogEntry, appended, read_log
lazy from tyl.vault.notes.names import wikilink
lazy from tyl.vault.notes.reader import iso_date
lazy from tyl.vault.notes.writer import with_properties

LOG = "interactions"
INTERACTION_LENGTH = 2000


class Interaction(NamedTuple):
    date: str
    text: str
    source: str
    machine: str


class Person(NamedTuple):
    """Or an organization. Notes with one title, as when two machines each added someone, are one person."""

    name: str  # of the note
    path: str
    title: str
    type: str
    primary: bool
    aliases: tuple[str, ...]
    relationships: tuple[str, ...]  # "colleague" is to the user; "works at [[acme]]" to another
    about: str
    interactions: tuple[Interaction, ...]  # oldest first


class UnknownPersonError(TylError, LookupError):
    """Nobody has that name, or several do."""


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


def list_people(caller: Caller) -> list[Person]:
    """The primary person first, then by name."""
    require_unlocked(caller)

    def query(index: Index) -> list[Person]:
        return sorted(described(index, index.notes(EVERYONE)), key=lambda one: (not one.primary, one.title.casefold()))

    return read_index(caller.vault, query)


def find_person(caller: Caller, wanted: str) -> Person:
    """By the note's name or path, the title or an alias; failing those, by one word of a name."""
    people, key = list_people(caller), one_line(wanted).strip("[]").casefold()
    titles = {note.title.casefold() for note in _notes_named(caller, key)}
    found = [person for person in people if person.title.casefold() in titles]
    found = found or [person for person in people if key in person.title.casefold().split()]
    if len(found) == 1:
        return found[0]
    if found:
        raise UnknownPersonError(
            f"{one_line(wanted, 80)!r} fits {', '.join(one.title for one in found[:8])}; name one."
        )
    raise UnknownPersonError(f"Nobody is known as {one_line(wanted, 80)!r}; `tyl people add` adds them.")


def find_mentions(index: Index, scope: Scope, prompt: str) -> list[Note]:
    """Those whose name or alias is in the prompt, the longest first. A name of one word must have the same case."""
    if not (names := index.keys("person")):
        return []
    text, found = _unaccented(" ".join(prompt.split())), dict[str, Note]()
    lowered, paths = text.lower(), dict[str, list[str]]()
    for written, path in names:
        if (name := _unaccented(" ".join(written.split()))) and name.lower() in lowered:
            paths.setdefault(name, []).append(path)
    for name in sorted(paths, key=len, reverse=True):
        notes = [note for path in paths[name] if (note := index.note(path)) and index.admits(scope, note)]
        # Each is taken out once found, so that the "Ada" in "Ada Byron" is not also another Ada.
        rest, count = re.subn(_name_pattern(name), "\n", text)
        if notes and count:
            text = rest
            found |= {note.path: note for note in notes}
    return list(found.values())


def described(index: Index, notes: Iterable[Note]) -> list[Person]:
    groups: dict[str, list[Note]] = {}
    for note in notes:
        groups.setdefault(note.title.casefold(), []).append(note)
    # An entry holds the note's name and its title, so that it survives a change of either.
    owners = {note.name: title for title, group in groups.items() for note in group}
    logged: dict[str, list[Interaction]] = {}
    for entry in read_log(index.vault, LOG) if groups else ():
        owner = owners.get(str(entry.facts.get("note"))) or str(entry.facts.get("title")).casefold()
        logged.setdefault(owner, []).append(_interaction(entry))
    primary = primary_note(index)
    return [_person(sorted(group, key=precedence), primary, logged.get(title, [])) for title, group in groups.items()]


def add_contact(caller: Caller, contact: Contact) -> Saved:
    if not contact.name.strip():
        raise UsageError("The name is empty; give the name of a person or an organization.")
    if contact.primary and contact.organization:
        raise UsageError("An organization cannot be the primary person; leave out one of the two options.")
    if contact.primary and any(known.type != "person" for known in _notes_named(caller, one_line(contact.name))):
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
        draft, redacted = cleaned(draft)
        saved = remember(caller, joined_to_namesake(caller, draft))._replace(redacted=redacted)
        if contact.primary and caller.is_person:
            _demote_others(caller, saved.path)
    return saved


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


def _demote_others(caller: Caller, path: str) -> None:
    claims = read_index(caller.vault, lambda index: index.notes(EVERYONE._replace(tags=(PRIMARY_TAG,))))
    files = {
        note.path: with_properties(caller.vault.read(note.path), {"tags": [t for t in note.tags if t != PRIMARY_TAG]})
        for note in claims
        if note.path != path
    }
    if files:
        save(caller.vault, files, Change("Change the primary person", "amend", caller.author))


def _notes_named(caller: Caller, name: str) -> list[Note]:
    require_unlocked(caller)
    return notes_named(read_index(caller.vault, lambda index: index.notes(EVERYONE)), name)


def _name_pattern(name: str) -> str:
    """As whole words, which are no part of a path or an identifier."""
    if is_unspaced(name):
        return re.escape(name)
    flags = "(?i)" if " " in name else ""
    return rf"{flags}(?<![\w/\\.-]){re.escape(name)}(?![\w/\\]|[.-]\w)"


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))


def _person(notes: list[Note], primary: Note | None, interactions: list[Interaction]) -> Person:
    first = notes[0]
    return Person(
        first.name,
        first.path,
        first.title,
        first.type,
        primary in notes,
        tuple(dict.fromkeys(alias for note in notes for alias in note.aliases)),
        tuple(dict.fromkeys(item for note in notes for item in relationships(note))),
        "\n\n".join(dict.fromkeys(note.body for note in notes if note.body not in ("", note.title))),
        tuple(sorted(interactions, key=lambda interaction: interaction.date)),
    )


def _interaction(entry: LogEntry) -> Interaction:
    day, text, source = (str(entry.facts.get(key, "")) for key in ("day", "text", "source"))
    return Interaction(day or entry.time[:10], text, source, entry.machine)
