"""How notes are grouped, and how they bear on each other beyond the links in their text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tyl.site.catalog import Catalog, distinct_slugs
from tyl.vault.notes.note import TYPES, Note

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


class Relations(NamedTuple):
    """Each is by a note's path."""

    related: Mapping[str, Mapping[str, str]]  # the other's path, and how it is related
    backlinks: Mapping[str, Sequence[str]]
    edges: Sequence[tuple[str, str]]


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


def find_relations(catalog: Catalog, linked: Mapping[str, Sequence[str]]) -> Relations:
    """`linked` holds what each note's text links to."""
    related: dict[str, dict[str, str]] = defaultdict(dict)
    backlinks: dict[str, list[str]] = defaultdict(list)
    edges: dict[tuple[str, str], None] = {}
    for path, note in catalog.notes.items():
        declared = [(catalog.find(link.target, path), link.relation) for link in note.links if link.relation]
        for other, relation in (*declared, *((other, "") for other in linked[path])):
            if other is None or other == path or other not in catalog.notes:
                continue
            edges[min(path, other), max(path, other)] = None
            if relation in _BOTH_WAYS:
                for one, two, how in zip((path, other), (other, path), _BOTH_WAYS[relation], strict=True):
                    related[one][two] = related[one].get(two) or how
            elif backlinks[other][-1:] != [path]:
                backlinks[other].append(path)
    for path, other, how in _alike(catalog):
        if (min(path, other), max(path, other)) not in edges:
            related[path][other] = how
    return Relations(related, backlinks, list(edges))


def _alike(catalog: Catalog) -> Iterator[tuple[str, str, str]]:
    """Notes that share tags or files of code; the rarer the shared thing, the more it counts."""
    sharing: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, note in catalog.notes.items():
        for trait in _traits(note):
            sharing[trait].append(path)
    for path, note in catalog.notes.items():
        scores, reasons = Counter[str](), dict[str, str]()
        for trait in _traits(note):
            for other in sharing[trait] if len(sharing[trait]) <= MAX_SHARING else ():
                if other != path:
                    scores[other] += MAX_SHARING**2 // len(sharing[trait])
                    reasons.setdefault(other, "Same code" if trait[0] else f"#{trait[1]}")
        yield from ((path, other, reasons[other]) for other, _ in scores.most_common(MAX_ALIKE))


def _traits(note: Note) -> dict[tuple[str, str], None]:
    files = ((note.project, anchor.partition("#")[0]) for anchor in note.anchors if note.project)
    return dict.fromkeys((*files, *(("", tag) for tag in note.tags)))
