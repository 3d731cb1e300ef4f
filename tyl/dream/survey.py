"""The vault as a dream finds it: the notes that it may look at, how they are linked, and what the cues point to."""

import re
from collections import Counter
from collections.abc import Mapping

from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.search.terms import key_terms
from tyl.vault.hand_edits import held_back
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.body import WIKILINK, split_wikilink
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.links import link_key
from tyl.vault.notes.note import CHRONICLE_TYPES, Note, Source, Status
from tyl.vault.vault import Vault

# Never the private folders of an adopted vault, and never people, locked or not.
DREAMT_OF = Scope(people=False, statuses=(Status.CURRENT, Status.RESOLVED))
KNOWLEDGE = DREAMT_OF._replace(without_types=(*CHRONICLE_TYPES, "memo", "identity", "preference"))

CUES_FILE = "dream-cues.md"
MOST_CUES = 20
NOTES_PER_CUE = 8
CUE_WIDTH = 300
_OPEN_ITEM = r"(?m)^[^\S\n]*(?:[-*+•]|\d{1,3}[.)])[^\S\n]+(?!\s|\[[xX]\])(?:\[\s\])?(.*)"


class Cue(NamedTuple):
    text: str
    source: str  # the name of the note that it is in
    paths: tuple[str, ...]  # of the notes that it points to


class Survey(NamedTuple):
    """Notes that a cue points to come first, and then the newest."""

    knowledge: list[Note]
    sessions: list[Note]
    cues: list[Cue]
    cued: frozenset[str]  # paths
    backlinks: Mapping[str, int]  # by `link_key`

    def times_linked(self, note: Note) -> int:
        return self.backlinks.get(link_key(note.path), 0)

    def narrowed_to_cues(self) -> Survey:
        knowledge, sessions = ([note for note in notes if note.path in self.cued] for notes in self[:2])
        return self._replace(knowledge=knowledge, sessions=sessions)

    def isolated(self) -> list[Note]:
        return [note for note in self.knowledge if not note.links and not self.times_linked(note)]


def survey(vault: Vault) -> Survey:
    """Without held notes, which a dream's report and proposals would take off the machine."""
    found, held = read_index(vault, _survey), {each.path for each in held_back(vault)}
    cues = [cue for cue in found.cues if not any(path.endswith(f"/{cue.source}.md") for path in held)]
    return found._replace(knowledge=[note for note in found.knowledge if note.path not in held], cues=cues)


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


def read_cues(index: Index, scope: Scope) -> list[Cue]:
    """The list items of the cues file that are not ticked off, and the urgent memos."""
    found: list[tuple[Note, str]] = []
    if file := index.note(index.vault.folder + CUES_FILE):
        found += [(file, item) for item in re.findall(_OPEN_ITEM, without_comments(file.body)) if item.strip()]
    memos = index.notes(scope._replace(types=("memo",), without_types=(), statuses=(Status.CURRENT,)))
    found += [(memo, f"{memo.title}: {memo.body}") for memo in memos if memo.text("priority").lower() == "urgent"]
    return [_followed(index, scope, note, one_line(text, CUE_WIDTH)) for note, text in found[:MOST_CUES]]


def _followed(index: Index, scope: Scope, source: Note, text: str) -> Cue:
    linked = (index.resolve(split_wikilink(inside).target, source.path) for inside in re.findall(WIKILINK, text))
    notes = [note for path in linked if path and (note := index.note(path)) and index.admits(scope, note)]
    found = index.search(re.sub(WIKILINK, " ", text), scope, NOTES_PER_CUE)
    hits = [(note, match) for note, match in found if note.text("source") != Source.SYSTEM]
    notes += [note for place, (note, match) in enumerate(hits[:NOTES_PER_CUE]) if match.confident or place < 2]
    return Cue(text, source.name, tuple(dict.fromkeys(note.path for note in notes if note.path != source.path)))
