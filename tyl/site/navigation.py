"""How notes are grouped, and how they bear on each other beyond the links in their text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from tyl.host.records import NamedTuple
from tyl.site.catalog import Catalog, distinct_slugs
from tyl.vault.notes.links import link_key
from tyl.vault.notes.note import TYPES, Link, Note

_PLURALS = {
    "status": "Status notes", "identity": "Identity", "person": "People", "journal": "Journal entries",
    "note": "Other notes",
}  # fmt: skip
_KEYS: dict[str, Callable[[Note], Iterable[str]]] = {
    "type": lambda note: [note.type],
    "project": lambda note: [note.project.lower()],
    "tag": lambda note: {tag[: end.start()] for tag in note.tags for end in re.finditer(r"(?<=[^/])/|$", tag)},
    "federation": lambda note: note.federations,
}

MAX_ALIKE = 5
MAX_SHARING = 40  # a tag or a file that more notes share says little about any two

_BOTH_WAYS = {
    "supersedes": ("Replaces", "Replaced by"),
    "contradicts": ("Contradicts", "Contradicts"),
    "derived_from": ("Derived from", "Led to"),
    "related": ("", ""),
}


class Map(NamedTuple):
    key: str
    label: str
    address: str
    notes: Sequence[Note]


Maps = Mapping[str, Mapping[str, Map]]  # by kind, then by key


def known_type(type: str) -> str:
    """The type whose colour it gets."""
    return type if type in TYPES else "note"


def make_maps(notes: Sequence[Note]) -> Maps:
    """Types come in tyl's order, and the others largest first."""
    maps = {}
    for kind, keys_of in _KEYS.items():
        groups: dict[str, list[Note]] = defaultdict(list)
        for note in notes:
            for key in keys_of(note):
                groups[key].append(note)
        labels = _project_names(groups) if kind == "project" else {key: _label(kind, key) for key in groups}
        slugs = distinct_slugs({key: f"{kind} {labels[key] if kind == 'project' else key}" for key in groups})
        ranks = {key: rank for rank, key in enumerate(TYPES if kind == "type" else ())}
        order = sorted((ranks.get(key, len(ranks)), -len(groups[key]), key) for key in groups)
        maps[kind] = {key: Map(key, labels[key], f"maps/{slugs[key]}.html", groups[key]) for _, _, key in order}
    return maps


def _label(kind: str, key: str) -> str:
    if kind == "tag":
        return f"#{key}"
    return _PLURALS.get(key, f"{key.capitalize()}s") if kind == "type" and key in TYPES else key.capitalize()


def _project_names(ids: Iterable[str]) -> dict[str, str]:
    """The last part alone, since an id may hold an internal host or a path on this machine."""
    names, uses = {}, Counter[str]()
    for project in sorted(ids):
        name = re.split(r"[/\\]", project.rstrip("/\\"))[-1]
        name = name[:8] if re.fullmatch("[0-9a-f]{40,}", name) else name or "General"
        uses[name] += 1
        names[project] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    return names


class Relations:
    """Notes are named by their paths."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def edges(self) -> list[tuple[str, str]]:
        pairs = ((path, other) for path in self._catalog.notes for other, _ in self._outgoing(path))
        return list(dict.fromkeys((min(pair), max(pair)) for pair in pairs))

    def backlinks(self, path: str) -> list[str]:
        return list(dict.fromkeys(other for other, relation in self._incoming(path) if relation not in _BOTH_WAYS))

    def related(self, path: str) -> dict[str, str]:
        """Each with how it is related."""
        related, linked = dict[str, str](), {path}
        for side, links in enumerate((self._outgoing(path), self._incoming(path))):
            for other, relation in links:
                linked.add(other)
                if relation in _BOTH_WAYS:
                    related[other] = related.get(other) or _BOTH_WAYS[relation][side]
        return related | {other: how for other, how in self._alike(path) if other not in linked}

    def _outgoing(self, path: str) -> Iterator[tuple[str, str]]:
        for link in self._catalog.notes[path].links:
            if (other := self._catalog.find(link.target, path)) and other != path and other in self._catalog.notes:
                yield other, link.relation

    def _incoming(self, path: str) -> Iterator[tuple[str, str]]:
        for other, link in self._links_by_key.get(link_key(path), ()):
            if other != path and self._catalog.find(link.target, other) == path:
                yield other, link.relation

    @cached_property
    def _links_by_key(self) -> Mapping[str, Sequence[tuple[str, Link]]]:
        links = defaultdict(list)
        for path, note in self._catalog.notes.items():
            for link in note.links:
                links[link_key(link.target)].append((path, link))
        return links

    def _alike(self, path: str) -> Iterator[tuple[str, str]]:
        """Notes that share tags or files of code; the rarer the shared thing, the more it counts."""
        scores, reasons = Counter[str](), dict[str, str]()
        for trait in _traits(self._catalog.notes[path]):
            sharing = self._sharing[trait]
            for other in sharing if len(sharing) <= MAX_SHARING else ():
                if other != path:
                    scores[other] += MAX_SHARING**2 // len(sharing)
                    reasons.setdefault(other, "Same code" if trait[0] else f"#{trait[1]}")
        return ((other, reasons[other]) for other, _ in scores.most_common(MAX_ALIKE))

    @cached_property
    def _sharing(self) -> Mapping[tuple[str, str], Sequence[str]]:
        sharing = defaultdict(list)
        for path, note in self._catalog.notes.items():
            for trait in _traits(note):
                sharing[trait].append(path)
        return sharing


def _traits(note: Note) -> dict[tuple[str, str], None]:
    files = ((note.project, anchor.partition("#")[0]) for anchor in note.anchors if note.project)
    return dict.fromkeys((*files, *(("", tag) for tag in note.tags)))
