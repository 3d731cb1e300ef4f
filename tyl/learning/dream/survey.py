"""The vault as a dream finds it: the notes that it may look at, how they are linked, and what the cues point to."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from tyl.learning.dream.cues import Cue, read_cues
from tyl.storage.index.index import Index
from tyl.storage.index.reading import read_index
from tyl.storage.index.scope import Scope
from tyl.storage.notes.links import link_key
from tyl.storage.notes.note import CHRONICLE_TYPES, Note, Source, Status
from tyl.storage.search.terms import key_terms
from tyl.storage.store.vault import Vault

# Never the private folders of an adopted vault, and never people, locked or not.
DREAMT_OF = Scope(people=False, statuses=(Status.CURRENT, Status.RESOLVED))
KNOWLEDGE = DREAMT_OF._replace(without_types=(*CHRONICLE_TYPES, "memo", "identity", "preference"))


class Survey(NamedTuple):
    """Notes that a cue points to come first, and then the newest."""

    knowledge: list[Note]
    sessions: list[Note]
    cues: list[Cue]
    cued: frozenset[str]  # paths
    backlinks: Mapping[str, int]  # by `link_key`

    def times_linked(self, note: Note) -> int:
        return self.backlinks.get(link_key(note.path), 0)

    def narrowed_to_cues(self) -> "Survey":
        knowledge, sessions = ([note for note in notes if note.path in self.cued] for notes in self[:2])
        return self._replace(knowledge=knowledge, sessions=sessions)

    def isolated(self) -> list[Note]:
        return [note for note in self.knowledge if not note.links and not self.times_linked(note)]


def survey(vault: Vault) -> Survey:
    return read_index(vault, _survey)


def is_knowledge(note: Note) -> bool:
    """Not who the agent is, what happened, or the notes that tyl itself put in the vault."""
    return note.text("source") != Source.SYSTEM and {"identity", "journal"}.isdisjoint(note.federations)


def says_something(note: Note) -> bool:
    """More than the headings and embeds that a template leaves. A rule may be nothing but its title."""
    prose = re.sub(r"(?m)^#{1,6} .*|!\[\[.*", "", note.body[:4000])
    return bool(key_terms(prose)) or (len(key_terms(note.title)) >= 3 and note.type != "note")


def _survey(index: Index) -> Survey:
    cues = read_cues(index, DREAMT_OF._replace(without_types=("dream", "memo")))
    cued = frozenset(path for cue in cues for path in cue.paths)
    knowledge, sessions = (
        sorted(index.notes(scope), key=lambda note: note.path not in cued)
        for scope in (KNOWLEDGE, DREAMT_OF._replace(types=("session",)))
    )
    # That a dream's report names a note does not make the note wanted.
    reports = {note.path for note in index.notes(Scope(types=("dream",)))}
    links = (link for kind in ("link", "related", "derived_from", "contradicts") for link in index.keys(kind))
    backlinks = Counter(key for key, path in links if path not in reports)
    return Survey(list(filter(is_knowledge, knowledge)), sessions, cues, cued, backlinks)
