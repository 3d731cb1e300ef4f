"""Take out what a link has left in a note's name, title and properties, where the link gate cannot see it."""

import re
from functools import lru_cache

from tyl.vault.notes.body import WIKILINK
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.names import NAME_BYTES, RANDOM_END, slug, title_of
from tyl.vault.notes.note import TYPES, UNKNOWN_PROJECT, Note

HIDDEN = "unpublished"

_CODE = r"(?P<code>`[^`]*`)"
_BRACKETED = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"


def without_traces(note: Note) -> Note:
    """Whether a link's note is published plays no part, so the result says nothing of the rest of the vault."""
    opening = title_of(without_comments(note.body))
    title = opening if _is_made_from_link(written_title(note), opening) else written_title(note)
    shown = _without_references(title, note.body)
    return note._replace(
        name=_safe_name(note, title, opening),
        title=shown,
        properties={**note.properties, "title": shown},
        type=note.type if note.type in TYPES or _unlinked(note, "type", note.type) else "note",
        project=note.project if _unlinked(note, "project", note.project) else UNKNOWN_PROJECT,
        tags=_unlinked(note, "tags", *note.tags),
        federations=_unlinked(note, "federations", *note.federations),
    )


def written_title(note: Note) -> str:
    """With its links still in it. A heading further down, or a smaller one, titles its section and not the page."""
    if note.properties.get("title"):
        return note.title
    first_line = note.body.partition("\n")[0]
    is_plain = "%%" not in first_line and "<!--" not in first_line  # to find where a comment ends, all is parsed
    heading = re.match(r"\s*# +(\S.*)", first_line if is_plain else _first_shown_line(note.body))
    return heading[1].strip() if heading else note.name


@lru_cache(maxsize=10_000)  # a search asks for every title, and again after each edit
def _first_shown_line(body: str) -> str:
    return without_comments(body).lstrip().partition("\n")[0]


def without_cut_link(line: str) -> str:
    """A line that was shortened may end inside a link, which no parser then takes for one."""
    opened = []
    for mark in re.finditer(rf"{_CODE}|\]\[|\](?:\([^)]*|…)$|[\[\]]", line):
        if mark[0] == "[":
            opened.append(mark.start())
        elif mark[0] == "]" and opened:
            opened.pop()
    return f"{line[: opened[0]].removesuffix('!')}{HIDDEN}…" if opened else line


def _safe_name(note: Note, title: str, opening: str) -> str:
    bare, end = _outside_links(title), re.search(RANDOM_END, note.name)
    has_link_word = _words(note.name) & (_words(title) - _words(bare)) or _is_made_from_link(note.name, title)
    # tyl names a note after its first title, which may have had a link that has been edited away since.
    has_old_title = end and note.text("title") and not slug(bare).startswith(note.name[: end.start()])
    if not (has_link_word or has_old_title or _is_made_from_link(note.name, opening)):
        return note.name
    is_random = end and end[0][1:] not in slug(f"{title} {opening}", 1000)
    return slug(bare, NAME_BYTES) + (end[0] if end and is_random else "")


def _is_made_from_link(text: str, sentence: str) -> bool:
    """Whether `text` is how the sentence starts, as written or as read, and has a word that only a link there has."""
    if "[" not in sentence or "[" in text or _words(text) <= _words(_outside_links(sentence)):
        return False
    as_read = re.sub(r"(?<=\[\[)[^\[\]|]*\||(?<=\])\([^)]*\)", "", sentence)
    return any(slug(form, 1000).startswith(slug(text, 1000)) for form in (sentence, as_read))


def _outside_links(line: str) -> str:
    whole = without_cut_link(line).removesuffix(f"{HIDDEN}…")
    return re.sub(rf"{_CODE}|{_BRACKETED}(?:\([^)]*\))?", lambda found: found["code"] or " ", whole)


def _words(text: str) -> set[str]:
    return set(slug(text, 1000).split("-"))


def _without_references(title: str, body: str) -> str:
    """`[label][name]` is a link only beside the body, which says where `name` leads."""

    def shown(link: re.Match[str]) -> str:
        return HIDDEN if not link["code"] and f"[{link['name'] or link['label']}]:".lower() in body.lower() else link[0]

    return re.sub(rf"{_CODE}|\[(?P<label>[^\[\]]+)\](?:\[(?P<name>[^\[\]]*)\])?(?![(\]])", shown, title)


def _unlinked(note: Note, key: str, *values: str) -> tuple[str, ...]:
    """Obsidian's users write `project: "[[Acme takeover]]"`, and that would name the note on every map."""
    links = " ".join(re.findall(WIKILINK, str(note.properties.get(key, "")))).lower()
    return tuple(value for value in values if "[[" not in value and not (links and value.strip("]") in links))
