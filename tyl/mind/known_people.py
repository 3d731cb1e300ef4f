"""People and organizations, as their notes and the log of interactions describe them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope
from tyl.vault.logs import LogEntry, read_log
from tyl.vault.notes.note import PEOPLE_TYPES, Note, Source, Status
from tyl.vault.vault import Caller

LOG = "interactions"
PRIMARY_TAG = "primary-person"
EVERYONE = Scope(types=PEOPLE_TYPES, statuses=(Status.CURRENT,))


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


def list_people(caller: Caller) -> list[Person]:
    """The primary person first, then by name."""
    require_unlocked(caller)

    def query(index: Index) -> list[Person]:
        return sorted(described(index, index.notes(EVERYONE)), key=lambda one: (not one.primary, one.title.casefold()))

    return read_index(caller.vault, query)


def find_person(caller: Caller, wanted: str) -> Person:
    """By the note's name or path, the title or an alias; failing those, by one word of a name."""
    people, key = list_people(caller), one_line(wanted).strip("[]").casefold()
    found = named(people, key) or [person for person in people if key in person.title.casefold().split()]
    if len(found) == 1:
        return found[0]
    if found:
        raise UnknownPersonError(
            f"{one_line(wanted, 80)!r} fits {', '.join(one.title for one in found[:8])}; name one."
        )
    raise UnknownPersonError(f"Nobody is known as {one_line(wanted, 80)!r}; `tyl people add` adds them.")


def named(people: Sequence[Person], name: str) -> list[Person]:
    key = name.casefold()
    titled = [person for person in people if key in map(str.casefold, (person.title, person.name, person.path))]
    return titled or [person for person in people if key in map(str.casefold, person.aliases)]


def primary_note(index: Index) -> Note | None:
    """Where several claim it, the user's word counts, then the oldest; so every machine picks the same."""
    claims = index.notes(EVERYONE._replace(types=("person",), tags=(PRIMARY_TAG,)))
    return min(claims, key=_precedence, default=None)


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
    return [_person(sorted(group, key=_precedence), primary, logged.get(title, [])) for title, group in groups.items()]


def relationships(note: Note) -> tuple[str, ...]:
    written = note.properties.get("relationships", ())
    return tuple(
        item for item in ([written] if isinstance(written, str) else written) if item and isinstance(item, str)
    )


def require_unlocked(caller: Caller) -> None:
    if not caller.is_person and caller.vault.people_locked:
        raise TylError("Notes about people are locked on this machine; ask the user to run `tyl people verify`.")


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


def _precedence(note: Note) -> tuple[bool, str, str]:
    return note.source is not Source.USER, note.created, note.path
