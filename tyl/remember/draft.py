"""What a caller wants remembered, and the clean form that it is saved in."""

import re
from collections.abc import Mapping, Sequence

from tyl.guards.triggers import TOO_BROAD, Triggers, listed
from tyl.host import clock
from tyl.host.errors import TylError, UsageError
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.vault.events import without_own_notes
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.names import new_name, slug, title_of
from tyl.vault.notes.note import TRIGGER_KEYS, Evidence
from tyl.vault.notes.reader import MAX_NOTE_BYTES, read_note
from tyl.vault.vault import Caller

TITLE_WIDTH = 200
MOST_TRIGGERS, TRIGGER_WIDTH = 30, 300
GLOBAL_TYPES = ("identity", "person", "organization", "preference", "memo")

_FOLDERS = {
    "identity": "identity",
    "preference": "identity/preferences",
    "person": "people",
    "organization": "people",
    "memo": "shared/memos",
    "journal": "journal/entries/{month}",
    "session": "journal/sessions/{month}",
    "dream": "journal/dreams/{month}",
}
# What a text's own header may not decide.
_RESERVED = (
    "source", "quote", "confirmed", "project", "anchors", "commit", "uncommitted", "publish", "pinned", "supersedes",
    "contradicts", "status", "primary", "loaded_by", "anchored_in", "origin", "said", "wording", "everywhere", "cited",
    "would_supersede", TOO_BROAD,
)  # fmt: skip


class Draft(NamedTuple):
    text: str
    type: str = ""
    title: str = ""
    tags: Sequence[str] = ()
    evidence: Evidence | None = None
    everywhere: bool = False
    paths: Sequence[str] = ()
    quote: str = ""  # the user's words, with which an agent's note is heard
    supersedes: Sequence[str] = ()  # the NOTEs that this one replaces
    amends: str = ""  # a NOTE whose text this is to become
    repeats: str = ""  # a NOTE that says the same in other words
    properties: Mapping[str, object] = {}  # more for the header
    said: float = 0  # when the user typed `quote`, once that has been found
    cited: str = ""  # "START..END": the characters of `quote` that it rests on, if not all
    checked: bool = False  # whether a model that saw no web page has found that it follows from `quote`
    triggers: Triggers = Triggers()
    too_broad: Sequence[str] = ()  # those of the triggers that match many ordinary calls, once they have been tried

    @property
    def is_heard(self) -> bool:
        return self.said > 0

    @property
    def is_global(self) -> bool:
        """What was heard stays in its project until it has been checked."""
        return self.everywhere and (self.checked or not self.is_heard)


def default_type(text: str) -> str:
    """The shorthand for a user who names no type."""
    is_order = re.match(r"(?i)\W*(always|never|don['’]?t|do not)\b(?! (know|think|understand|remember|mind)\b)", text)
    return "rule" if is_order else "fact"


def cleaned(draft: Draft) -> tuple[Draft, tuple[str, ...]]:
    """Without secrets, recalled notes or a header of its own; and the kinds of secret that were taken out."""
    if max(len(draft.text), len(repr(draft[1:]))) > MAX_NOTE_BYTES:
        raise TylError(f"The text is over the limit of {MAX_NOTE_BYTES:,} bytes for a note; save it in parts.")
    if draft.amends and draft.supersedes:
        raise UsageError("A note either amends another or supersedes it; leave out one of the two.")
    kinds: list[str] = []

    def safe(text: str) -> str:
        redacted = redact(text.encode(errors="replace").decode())
        kinds.extend(redacted.kinds)
        return redacted.text

    def safe_value(value: object) -> object:
        if isinstance(value, list | tuple):
            return [safe_value(item) for item in value]
        return safe(value) if type(value) is str else value

    given = read_note("given.md", safe(without_own_notes(draft.text)).encode())
    title = one_line(safe(draft.title) or given.text("title"), TITLE_WIDTH)
    if not (body := (given.body.strip() and given.body) or title):
        raise TylError("There is nothing to remember; give the text of the note.")
    own = {
        key: value for key, value in given.properties.items() if key not in _RESERVED and not isinstance(value, dict)
    }
    if "created" in own:  # it names the folder of a journal entry
        own["created"] = given.created or clock.today()
    header = {**own, **{key: safe_value(value) for key, value in draft.properties.items()}}
    tags = (*draft.tags, *(given.tags if "tags" in own else ()))
    wanted = zip(TRIGGER_KEYS, draft.triggers, strict=True)
    triggers = Triggers(*(listed([*map(safe, (*new, *listed(header.pop(key, ()))))]) for key, new in wanted))
    if not are_within_limits(triggers):
        raise TylError(f"Give a note at most {MOST_TRIGGERS} triggers, each of at most {TRIGGER_WIDTH} characters.")
    clean = draft._replace(
        triggers=triggers,
        text=body,
        title=title or title_of(without_comments(body)) or "Note",
        type=one_line(safe(draft.type) or given.text("type"), 40).lower(),
        tags=tuple(
            dict.fromkeys(
                "-".join(part.strip("# ").split()) for tag in tags for part in safe(tag).split(",") if part.strip("# ")
            )
        ),
        evidence=draft.evidence or (given.evidence if "evidence" in own else None),
        paths=(*map(safe, draft.paths), *given.paths),
        quote=one_line(safe(draft.quote)),
        properties={
            key: value for key, value in header.items() if key not in ("title", "type", "tags", "evidence", "paths")
        },
    )
    return clean, tuple(dict.fromkeys(kinds))


def are_within_limits(triggers: Triggers) -> bool:
    """Each is tried before every call."""
    lengths = [len(trigger) for _, trigger in triggers.each()]
    return len(lengths) <= MOST_TRIGGERS and max(lengths, default=0) <= TRIGGER_WIDTH


def new_path(caller: Caller, type: str, title: str, project_name: str = "", created: str = "") -> str:
    """Where a new note of this type goes."""
    knowledge = f"knowledge/{slug(project_name) if project_name else 'general'}/{slug(type)}"
    folder = _FOLDERS[type].format(month=(created or clock.today())[:7]) if type in _FOLDERS else knowledge
    return f"{caller.vault.folder}{folder}/{new_name(title)}.md"
