"""What a note is, once it has been read. Hooks load this module, so it imports no parser."""

from collections.abc import Mapping
from enum import StrEnum
lazy from typing import Any

from tyl.host.records import NamedTuple
lazy from tyl.vault.notes.words import fingerprint, same_words

TYPES = (
    "rule", "decision", "lesson", "fact", "reference", "status", "identity", "preference", "person", "organization",
    "journal", "session", "memo", "insight", "dream", "note",
)  # fmt: skip
FEDERATIONS = ("identity", "journal", "knowledge", "shared", "people")
RELATIONS = ("supersedes", "contradicts", "related", "derived_from")
TRIGGER_KEYS = ("on_command", "on_edit", "on_text")
# In these, a `#` that touches a word is text and starts no comment.
WORDED = ("title", "description", "quote", "aliases", "tags", *TRIGGER_KEYS)
CHRONICLE_TYPES = ("session", "journal", "dream")  # records of what happened, never injected as advice
PEOPLE_TYPES = ("person", "organization")
UNKNOWN_PROJECT = "unknown"  # searchable, but no folder has this id, so never injected
NO_PROJECT = "home"  # of a note that was heard outside any project, until it may reach them all
SHARED_FOLDER = ".tyl"  # in a project, for the notes that its team commits


class Source(StrEnum):
    USER = "user"
    TEAM = "team"  # another person; known from where a note came from, so no header can claim it
    AGENT = "agent"
    SYSTEM = "system"


class Evidence(StrEnum):
    VALIDATED = "validated"
    OBSERVED = "observed"
    HYPOTHESIS = "hypothesis"


class Status(StrEnum):
    CURRENT = "current"
    RESOLVED = "resolved"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"


def whose(source: str, author: str | None) -> str:
    return f"{author} of the {source}" if author else f"the {source}"


def layer_of(path: str) -> str:
    """The project's folder that holds a shared note, with its last slash; empty for a note of the vault."""
    root, folder, _ = path.rpartition(f"/{SHARED_FOLDER}/")
    return root + folder


class Link(NamedTuple):
    target: str  # as written, without its heading, block or label; percent-escapes are decoded
    line: int
    relation: str = ""  # the property that holds it; empty in the body
    embed: bool = False


class Problem(NamedTuple):
    line: int
    message: str


class Note(NamedTuple):
    """Dates are `YYYY-MM-DD`, and what is absent is empty."""

    path: str  # from the vault's root, with forward slashes; of a shared note, the whole path
    name: str
    title: str
    body: str = ""  # with "\n" line ends, and without conflict markers
    type: str = "note"
    project: str = ""
    source: Source = Source.USER
    evidence: Evidence = Evidence.OBSERVED
    status: Status = Status.CURRENT
    created: str = ""
    confirmed: str = ""
    stale_after: str = ""
    tags: tuple[str, ...] = ()  # from the header and the body, in lower case, without "#"
    aliases: tuple[str, ...] = ()
    federations: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ()
    commit: str = ""
    quote: str = ""
    pinned: bool = False
    publish: bool = False
    links: tuple[Link, ...] = ()  # to notes and attachments; never to the web
    problems: tuple[Problem, ...] = ()
    properties: Mapping[str, Any] = {}  # the whole header, keys in lower case, scalars as text
    author: str = ""  # who wrote a note of the team's

    @property
    def whose(self) -> str:
        """What follows "from"."""
        return whose(self.source, self.author)

    @property
    def is_shared(self) -> bool:
        """Whether its file is in a project, and not in the vault."""
        return bool(layer_of(self.path))

    @property
    def link_target(self) -> str:
        """By its name alone, a link to a shared note would lead to a note of the vault that has that name too."""
        layer = layer_of(self.path)
        return f"{SHARED_FOLDER}/{self.path[len(layer) : -len('.md')]}" if layer else self.name

    @property
    def is_starter(self) -> bool:
        """One of the notes that tyl puts in a new vault for people to read."""
        return self.source is Source.SYSTEM and self.type == "note"

    @property
    def is_heard(self) -> bool:
        """Whether it is a model's wording of what the user said, which they have not confirmed."""
        return self.source is Source.USER and self._rests_on_quote

    @property
    def shown_quote(self) -> str:
        """The user's words, where a reader must be given them along with the wording."""
        is_verbatim = self._rests_on_quote and all(same_words(self.quote, text) for text in (self.body, self.title))
        return self.quote if self._rests_on_quote and not is_verbatim else ""

    @property
    def _rests_on_quote(self) -> bool:
        if not self.quote or self.confirmed:
            return False
        return self.text("wording") in ("", fingerprint(self.body))  # or the user has reworded it by hand

    def targets(self, relation: str) -> list[str]:
        """What one of the RELATIONS points at."""
        return [link.target for link in self.links if link.relation == relation]

    def text(self, key: str) -> str:
        """A property that has no field of its own."""
        value = self.properties.get(key, "")
        return value.strip() if isinstance(value, str) else ""
