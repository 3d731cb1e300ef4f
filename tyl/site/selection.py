"""Decide which notes a site holds, and take the secrets out of them."""

from collections.abc import Callable
from enum import StrEnum
lazy from typing import Any

from tyl.host.errors import TylError
from tyl.host.secrets.redact import redact
from tyl.site.link_traces import without_traces
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Scope
from tyl.vault.notes.body import outline
from tyl.vault.notes.note import CHRONICLE_TYPES, PEOPLE_TYPES, Note
from tyl.vault.vault import SETTINGS_FILE, Vault

HOW_TO_MARK = (
    f"add `publish: true` to a note's properties, or choose notes under [site] in {SETTINGS_FILE}, "
    'as in `tags = ["public"]`'
)

NOT_INCLUDED = f"its folder is not under `include` in {SETTINGS_FILE}"

# These tell of sessions, machines, proposals and other people, so each needs its own `publish: true`.
_PERSONAL_TYPES = (*CHRONICLE_TYPES, *PEOPLE_TYPES, "memo")
_FILTERS: dict[str, Callable[[Note, str], bool]] = {
    "folders": lambda note, folder: folder == "." or note.path.lower().startswith(f"{folder}/"),
    "tags": lambda note, tag: any(f"{own}/".startswith(f"{tag}/") for own in note.tags),
    "types": lambda note, kind: note.type == kind,
    "projects": lambda note, project: (note.project.lower().strip("/") or "global") == project,
}


class Audience(StrEnum):
    PUBLIC = "public"  # the notes that are marked, and nothing about the others
    TRUSTED = "trusted"  # all but the private folders of an adopted vault
    OWNER = "owner"  # everything, on this machine

    def hides_links(self, vault: Vault) -> bool:
        """In a clone, a link to a private note that was never committed looks just like a broken one."""
        return self is Audience.PUBLIC or (self is Audience.TRUSTED and vault.is_private(""))


class Redactions:
    """Looks for secrets in a note again only once it has changed."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[Note, Note]] = {}

    def clean(self, note: Note) -> Note:
        if note.path not in self._known or self._known[note.path][0] != note:
            self._known[note.path] = note, _redacted(note)
        return self._known[note.path][1]


def chosen_notes(vault: Vault, audience: Audience, redactions: Redactions | None = None) -> list[Note]:
    """Newest first."""
    read_index(vault, lambda _: None)  # or after an edit, all the notes would be read twice
    notes = read_index(vault, lambda index: index.notes(Scope(private=audience is Audience.OWNER)))
    if audience is Audience.PUBLIC:
        filters = _filters(vault)
        notes = [note for note in notes if _is_marked(note, filters)]
        # The index orders one day's notes by their files' times, which differ between clones.
        notes.sort(key=lambda note: (note.created, note.path), reverse=True)
    clean = map(redactions.clean if redactions else _redacted, notes)
    return list(map(without_traces, clean) if audience.hides_links(vault) else clean)


def withheld_notes(vault: Vault) -> list[str]:
    """The paths of those that are marked, and yet in a folder that is not included."""
    notes = read_index(vault, lambda index: index.notes(Scope(private=True))) if vault.is_private("") else []
    return sorted(note.path for note in notes if note.publish and vault.is_private(note.path))


def _filters(vault: Vault) -> dict[str, list[str]]:
    filters = {}
    for key in vault.settings.keys("site"):
        if key in _FILTERS:
            values = (value.strip().lower().replace("\\", "/") for value in vault.settings.get(("site", key), []))
            filters[key] = [value.removeprefix("./").removeprefix("#").strip("/") for value in values]
        elif key != "title":  # passing over a misspelt filter would publish more than was meant
            raise TylError(f"`site.{key}` in {SETTINGS_FILE} is not a setting; use title, {', '.join(_FILTERS)}.")
    return {key: values for key, values in filters.items() if values}


def _is_marked(note: Note, filters: dict[str, list[str]]) -> bool:
    # A header with a fault in it may be one that says `publish: false`.
    if note.publish or note.properties.get("publish") or note.problems:
        return note.publish
    if not filters or note.type in _PERSONAL_TYPES or "people" in note.federations:
        return False
    return all(any(_FILTERS[key](note, value) for value in values) for key, values in filters.items())


def _redacted(note: Note) -> Note:
    texts = {name: getattr(note, name) for name in ("name", "title", "project", "quote", "body")}
    lists = {"aliases": note.aliases, "anchors": note.anchors}
    listed_tags = str(note.properties.get("tags", ""))
    if not redact("\n".join((*texts.values(), *note.aliases, *note.anchors, listed_tags))).kinds:
        return note
    clean: dict[str, Any] = {name: redact(text).text for name, text in texts.items()}
    clean |= {name: tuple(redact(text).text for text in items) for name, items in lists.items()}
    in_header = redact(listed_tags).text.lower()
    left = outline(clean["body"], 1, needs_heading=False)
    in_body = {tag.lower() for tag in left.tags}
    clean["links"] = (*(link for link in note.links if link.relation), *left.links)
    return note._replace(**clean, tags=tuple(tag for tag in note.tags if tag in in_body or tag in in_header))
