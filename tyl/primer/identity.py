"""The mind's share of the primer: the soul, the user or else the handshake, preferences and the journal."""

import json
from contextlib import suppress
from pathlib import Path

from tyl.host import clock, git
from tyl.host.records import NamedTuple
from tyl.mind.preferences import Holder, list_preferences
from tyl.primer.lines import Section, body_of, clipped, quote_of, says_all, size, text_of
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.note import Note
from tyl.vault.vault import Caller, Vault
lazy from tyl.remember.people_notes import primary_note

MIND_BYTES = 1050  # 300 tokens, at a cautious 3.5 bytes each
USER_BYTES = 220
JOURNAL_BYTES = 200
SHORTEST_LINE = 60
JOURNAL_DAYS = 14
SOUL = "soul"
ASKED_IN = "handshake_session"  # a setting of this clone

_TASTES = {Holder.USER: ("The user likes", "The user dislikes"), Holder.AGENT: ("You like", "You dislike")}


class Identity(NamedTuple):
    sections: tuple[Section, ...] = ()
    handshake: str = ""  # tyl's own request, so it stands outside the fence

    @property
    def size(self) -> int:
        return sum(section.size for section in self.sections) + len(self.handshake.encode())


def has_mind(vault: Vault) -> bool:
    return vault.settings.get("mind", True)


def identity(index: Index, scope: Scope, *, asks: bool = True) -> Identity:
    """At most MIND_BYTES. The soul is served first, and the journal gets what is left."""
    if not has_mind(index.vault):
        return Identity()
    primary = primary_note(index)
    handshake = _handshake(index.vault) if asks and not primary else ""
    user = _user(primary) if primary and index.admits(scope, primary) else Section()
    room = MIND_BYTES - len(handshake.encode()) - user.size
    soul = _soul(index, scope, room)
    tastes = _tastes(index.vault, room - soul.size)
    return Identity((soul, user, tastes, _journal(index, scope, room - soul.size - tastes.size)), handshake)


def may_ask_name(caller: Caller) -> bool:
    """Only one session does. Each part of its primer is built by another process, and they must agree."""
    return caller.vault.local.get(ASKED_IN, "") in ("", caller.author.session)


def record_asking(caller: Caller) -> None:
    with suppress(OSError):
        caller.vault.local.set(ASKED_IN, caller.author.session)


def _handshake(vault: Vault) -> str:
    name = clipped(git.decode(git.attempt(vault.root, "config", "user.name").stdout).strip(), SHORTEST_LINE)
    offer = f", and offer the name that git has: {json.dumps(name, ensure_ascii=False)}" if name else ""
    return Path(__file__).with_name("handshake.md").read_text().format(offer=offer)


def _user(note: Note) -> Section:
    line = clipped(f"The user: {text_of(note, USER_BYTES)}", USER_BYTES) + quote_of(note)
    return Section("", [line], [note.path] * says_all(line, note), 1)


def _soul(index: Index, scope: Scope, room: int) -> Section:
    heading, lines, given = "Who you are:", list[str](), list[str]()
    room -= size(heading)
    notes = index.notes(scope._replace(types=("identity",)))
    for note in sorted(notes, key=lambda note: (note.name.lower() != SOUL, not note.pinned)):
        if room < 2 * SHORTEST_LINE or index.replacement(note, scope) is not note:
            continue
        text = body_of(note, room).removeprefix(f"# {note.title}") if note.name.lower() == SOUL else text_of(note, room)
        if size(line := clipped(text, 2 * room)) > room or line.endswith("…"):
            pointer = f" (`show` has the rest of {clipped(note.name, SHORTEST_LINE)})"
            line = clipped(text, room - size(pointer)) + pointer
        else:
            given.append(note.path)
        lines += filter(None, [line])
        room -= size(line)
    return Section(heading, lines, given, len(lines))


def _tastes(vault: Vault, room: int) -> Section:
    groups: dict[str, list[str]] = {}
    room -= size("")
    for preference in list_preferences(vault):
        liking, disliking = _TASTES[preference.holder]
        opening = disliking if preference.likes < preference.dislikes else liking
        subject = clipped(preference.subject, 2 * SHORTEST_LINE)
        cost = size(subject) + 1 + (0 if opening in groups else size(opening) + 1)
        if preference.supported and cost <= room:
            room -= cost
            groups.setdefault(opening, []).append(subject)
    return Section("", [f"{opening}: {'; '.join(subjects)}." for opening, subjects in groups.items()])


def _journal(index: Index, scope: Scope, room: int) -> Section:
    entries = index.notes(scope._replace(types=("journal",), without_types=()), 1)
    if not entries or room < 2 * SHORTEST_LINE or clock.days_since(entries[0].created) > JOURNAL_DAYS:
        return Section()
    note = entries[0]
    about = ", ".join(filter(None, (f"from {note.whose}", clock.age(note.created), clipped(note.text("mood"), 24))))
    line = clipped(f"Journal ({about}): {text_of(note, JOURNAL_BYTES)}", min(room - 2, JOURNAL_BYTES))
    return Section("", [line], [], 1)
