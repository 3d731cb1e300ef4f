"""Questions that the index answers. Get one through `read_index`, which keeps it true to the files."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from tyl.host.records import NamedTuple
from tyl.search.documents import Filter, Match
from tyl.search.search_model import SearchModel
from tyl.vault.notes.links import link_key, resolve_link
from tyl.vault.notes.note import (
    CHRONICLE_TYPES,
    PEOPLE_TYPES,
    RELATIONS,
    Evidence,
    Link,
    Note,
    Problem,
    Source,
    Status,
    layer_of,
)
from tyl.vault.vault import Caller, Vault, switched_off
lazy from tyl.search.engine import Engine
lazy from tyl.vault.notes.names import lasting_name
lazy from tyl.vault.shared_copies import is_copy

LINK_KINDS = ("link", *RELATIONS)
DISPUTES = ("supersedes", "contradicts")

# A full check reads every note, and calling an enum or `json.loads` costs more than the parsing.
_SOURCES = {source.value: source for source in Source}
_EVIDENCE = {evidence.value: evidence for evidence in Evidence}
_STATUSES = {status.value: status for status in Status}
_RANKS = {Source.USER: 2, Source.TEAM: 1}
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().raw_decode

PRIVATE = "private"


class Scope(NamedTuple):
    """An empty field does not narrow. Narrow one further with `_replace`."""

    private: bool = False  # also the folders of an adopted vault that are not included
    people: bool = True
    projects: tuple[str, ...] = ()  # "" stands for notes that apply everywhere
    types: tuple[str, ...] = ()
    without_types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()  # all of them
    federations: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    off: bool = True  # also the notes of projects that are off
    since: str = ""  # created on this day or later

    def as_filter(self, off: Iterable[str] = (), other_layers: Iterable[str] = ()) -> Filter:
        wanted = [
            *(("tag", (tag,)) for tag in self.tags),
            ("project", self.projects),
            ("type", self.types),
            ("federation", self.federations),
            ("status", self.statuses),
            ("source", self.sources),
        ]
        unwanted = [_facet("type", name) for name in self.without_types]
        unwanted += [_facet("project", name) for name in sorted(off)]
        unwanted += [_facet("layer", folder) for folder in other_layers]
        unwanted += [] if self.private else [PRIVATE]
        unwanted += [] if self.people else [_facet("federation", "people")]
        groups = tuple(tuple(_facet(key, value) for value in values) for key, values in wanted if values)
        return Filter(groups, tuple(unwanted), self.since)

    def admits(self, note: Note, private: bool) -> bool:
        where, has = self.as_filter(), set(facets(note, private))
        return (
            note.created >= self.since and has.isdisjoint(where.none_of) and not any(map(has.isdisjoint, where.all_of))
        )


class Index:
    """A SQLite catalog of the notes, beside their search engine."""

    def __init__(self, vault: Vault, folder: Path, model: SearchModel | None) -> None:
        self.vault, self.folder, self.model = vault, folder, model
        self._seen = ("", vault.shared.path) if vault.shared else ("",)
        self.db = sqlite3.connect(folder / "catalog.sqlite", timeout=60)
        self.db.execute("PRAGMA synchronous = OFF")

    def close(self) -> None:
        self.db.close()

    @cached_property
    def engine(self) -> Engine:
        (build,) = self.db.execute("PRAGMA user_version").fetchone()
        return _engine(self.folder / "search", self.model, build)

    def note(self, path: str) -> Note | None:
        return next(iter(self._select("WHERE path = ?", path)), None)

    def notes(self, scope: Scope, limit: int = -1, *, pinned: bool = False) -> list[Note]:
        """Newest first."""
        where, values = _where(scope, self._filter(scope))
        # To save itself a sort, SQLite would rather go through all projects' notes of a type.
        by = "notes_pinned" if pinned else "notes_by_project" if scope.types and scope.projects else ""
        source = f"notes INDEXED BY {by}" if by else "notes"
        order = "ORDER BY created DESC, modified DESC"
        chosen = f"SELECT rowid FROM {source} WHERE {where}{' AND pinned' * pinned} {order} LIMIT ?"
        return self._select(f"WHERE rowid IN ({chosen}) {order}", *values, limit)

    def changed_since(self, scope: Scope, seconds: float) -> list[Note]:
        """Newest first."""
        where, values = _where(scope, self._filter(scope))
        chosen = f"SELECT rowid FROM notes INDEXED BY notes_by_project WHERE {where} AND modified > ?"
        return self._select(f"WHERE rowid IN ({chosen}) ORDER BY modified DESC", *values, int(seconds * 1e9))

    def not_current(self, paths: Iterable[str]) -> list[str]:
        """Those of `paths` whose notes are gone or retired."""
        current = "SELECT 1 FROM notes WHERE path = value AND instr(facets, ?)"
        query = f"SELECT value FROM json_each(?) WHERE NOT EXISTS ({current})"
        return [path for (path,) in self.db.execute(query, (json.dumps(sorted(paths)), f"\nstatus:{Status.CURRENT}\n"))]

    def count(self, scope: Scope) -> int:
        where, values = _where(scope, self._filter(scope))
        return int(self.db.execute(f"SELECT count(*) FROM notes WHERE {where}", values).fetchone()[0])

    def facet_counts(self, scope: Scope) -> dict[str, int]:
        """How many notes have each facet, such as `type:rule` or `project:`."""
        where, values = _where(scope, self._filter(scope))
        counts: dict[str, int] = {}
        for facets, count in self.db.execute(f"SELECT facets, count(*) FROM notes WHERE {where} GROUP BY 1", values):
            for facet in facets.strip("\n").split("\n"):
                counts[facet] = counts.get(facet, 0) + count
        return counts

    def projects(self) -> list[str]:
        """Their ids, in lower case."""
        where, values = self._in_sight()
        rows = self.db.execute(f"SELECT DISTINCT project FROM notes WHERE project != '' AND {where}", values)
        return [name for (name,) in rows]

    def layers(self) -> dict[str, str]:
        """Each checkout's folder of shared notes, with its stamp when it was last read."""
        return dict(self.db.execute("SELECT folder, stamp FROM layers"))

    def signatures_under(self, layer: str) -> dict[str, str]:
        rows = self.db.execute(
            "SELECT path, signature FROM files WHERE path > ? AND path < ?", (layer, layer[:-1] + "0")
        )
        return {path: signed for path, signed in rows if layer_of(path) == layer}

    def admits(self, scope: Scope, note: Note) -> bool:
        is_hidden = not scope.off and note.project.lower() in self._off
        return not is_hidden and scope.admits(note, self.vault.is_private(note.path))

    def search(
        self, query: str, scope: Scope, limit: int, *, unasked: bool = False, by_meaning: bool = True
    ) -> list[tuple[Note, Match]]:
        matches = self.engine.search(query, self._filter(scope), limit, unasked=unasked, by_meaning=by_meaning)
        return [(note, match) for match in matches if (note := self.note(match.key))]

    def keyed(self, kind: str, key: str) -> list[Note]:
        """The notes with this `title` or `alias` (case-folded), `gist`, or anchored `file`."""
        return self._select("WHERE path IN (SELECT path FROM keys WHERE kind = ? AND key = ?)", kind, _text(key))

    def paths_keyed(self, kind: str, key: str) -> list[str]:
        rows = self.db.execute("SELECT path FROM keys WHERE kind = ? AND key = ?", (kind, _text(key)))
        return [path for (path,) in rows if self._sees(path)]

    def keys(self, kind: str) -> list[tuple[str, str]]:
        """Every key of one kind, such as `glob` or `alias`, with its note's path."""
        rows = self.db.execute("SELECT key, path FROM keys WHERE kind = ?", (kind,))
        return [(key, path) for key, path in rows if self._sees(path)]

    def files_named(self, target: str) -> list[str]:
        """The notes and attachments that a link to `target` could mean."""
        rows = self.db.execute("SELECT path FROM files WHERE key = ?", (_text(link_key(target)),))
        return [path for (path,) in rows if self._sees(path)]

    def resolve(self, target: str, from_path: str) -> str | None:
        """The path that a link leads to."""
        return resolve_link(target, from_path, self.files_named(target))

    def linked(self, note: Note, relation: str | None = None) -> list[Note]:
        """The notes that `note` links to: all, or through one relation."""
        paths = (self.resolve(link.target, note.path) for link in note.links if relation in (None, link.relation))
        return [found for path in dict.fromkeys(paths) if path and path != note.path and (found := self.note(path))]

    def backlinks(self, note: Note, relation: str | None = None) -> list[Note]:
        key = link_key(note.path)
        if relation in DISPUTES and key not in self._disputed:
            return []
        others = {
            other.path: other for kind in ([relation] if relation else LINK_KINDS) for other in self.keyed(kind, key)
        }
        return [
            other
            for other in others.values()
            if other.path != note.path
            and any(
                relation in (None, link.relation)
                and link_key(link.target) == key
                and self.resolve(link.target, other.path) == note.path
                for link in other.links
            )
        ]

    def times_linked(self, note: Note) -> int:
        """Roughly the number of backlinks, without reading them."""
        query = "SELECT count(*) FROM keys WHERE kind IN ('link', 'related', 'derived_from') AND key = ?"
        return int(self.db.execute(query, (link_key(note.path),)).fetchone()[0])

    def replacement(self, note: Note, scope: Scope) -> Note:
        """The end of the chain of notes in scope that supersede `note`; itself if there is none."""
        chain = [self._own_copy(note, scope) if note.is_shared else note]
        while newer := [
            other
            for other in self.backlinks(chain[-1], "supersedes")
            # An agent's claim alone does not displace a person's word, nor another person's the user's.
            if (_RANKS.get(other.source, 0) >= _RANKS.get(chain[-1].source, 0) or chain[-1].status is Status.SUPERSEDED)
            and self.admits(scope, other)
        ]:
            if (newest := max(newer, key=self.recency)) in chain:
                return note
            chain.append(newest)
        return chain[-1]

    def _own_copy(self, shared: Note, scope: Scope) -> Note:
        """A note that the user has shared and also kept counts once, as theirs."""
        kept = self.keyed("lasting name", lasting_name(shared.name))
        scope = scope._replace(statuses=(Status.CURRENT, Status.SUPERSEDED))
        same = (own for own in kept if own.body == shared.body or is_copy(shared.body, own.body))
        return next((own for own in same if self.admits(scope, own)), shared)

    def recency(self, note: Note) -> tuple[str, int]:
        """Sorts notes by age, also those of one day."""
        row = self.db.execute("SELECT modified FROM notes WHERE path = ?", (note.path,)).fetchone()
        return note.created, row[0] if row else 0

    def unanchored(self, project_ids: Sequence[str], limit: int = -1) -> list[Note]:
        """These projects' notes that have no `anchors` of their own, and none inferred since they last changed."""
        marks = ",".join("?" * len(project_ids))
        names = (_text(name.lower()) for name in project_ids)
        where, values = self._in_sight()
        return self._select(f"WHERE unanchored AND project IN ({marks}) AND {where} LIMIT ?", *names, *values, limit)

    def is_unanchored(self, path: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM notes WHERE path = ? AND unanchored", (path,)).fetchone())

    def infer_anchors(self, path: str, anchors: Iterable[str], commit: str) -> None:
        """Give a note anchors in the index only, possibly none. Commit a batch of these with `with index.db:`."""
        if note := self.note(path):
            note = note._replace(anchors=tuple(anchors), commit=note.commit or commit)
            self.db.execute("UPDATE notes SET unanchored = 0, record = ? WHERE path = ?", (pack(note), path))
            self.db.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", anchor_keys(note))

    def key_to_files(self, note: Note, files: Iterable[str]) -> None:
        """Let more files lead to a note, until it next changes. Commit a batch of these with `with index.db:`."""
        self.db.executemany("INSERT OR IGNORE INTO keys VALUES ('file', ?, ?)", ((file, note.path) for file in files))

    @cached_property
    def _disputed(self) -> set[str]:
        """Few notes are, and each one that is served has to be checked."""
        return {key for (key,) in self.db.execute("SELECT key FROM keys WHERE kind IN (?, ?)", DISPUTES)}

    @cached_property
    def _off(self) -> set[str]:
        return switched_off(self.vault, self.projects)

    def _filter(self, scope: Scope) -> Filter:
        return scope.as_filter(() if scope.off else self._off, [each for each in self.layers() if not self._sees(each)])

    def _sees(self, path: str) -> bool:
        return layer_of(path) in self._seen

    def _in_sight(self) -> tuple[str, list[str]]:
        return _where(everything := Scope(private=True), self._filter(everything))

    def _select(self, clause: str, *values: object) -> list[Note]:
        rows = self.db.execute(f"SELECT path, record FROM notes {clause}", values)
        return [unpack(record) for path, record in rows if self._sees(path)]


def anchor_keys(note: Note) -> list[tuple[str, str, str]]:
    return [("file", anchor.partition("#")[0], note.path) for anchor in note.anchors]


@lru_cache(maxsize=2)
def _engine(folder: Path, model: SearchModel | None, build: int) -> Engine:
    """Kept warm for a server, until the index is built anew."""
    return Engine(folder, model)


def _where(scope: Scope, where: Filter) -> tuple[str, list[str]]:
    clauses = [f"({' OR '.join(['instr(facets, ?)'] * len(group))})" for group in where.all_of]
    clauses += ["NOT instr(facets, ?)"] * len(where.none_of)
    values = [f"\n{facet}\n" for group in (*where.all_of, where.none_of) for facet in group]
    if scope.since:
        clauses.append("created >= ?")
        values.append(scope.since)
    # These are implied by the facets, but they are what SQLite can look up.
    if scope.types:
        clauses.append(f"type IN ({','.join('?' * len(scope.types))})")
        values += [_text(name.lower()) for name in scope.types]
    if scope.projects:
        clauses.append(f"project IN ({','.join('?' * len(scope.projects))})")
        values += [_text(name.lower()) for name in scope.projects]
    return " AND ".join(clauses) or "1", values


def _text(value: str) -> str:
    return value.encode(errors="replace").decode()


def pack(note: Note) -> str:
    return _encode(note)


def unpack(record: str) -> Note:
    (path, name, title, body, type, project, source, evidence, status, created, confirmed, stale_after, tags, aliases,
     federations, paths, anchors, commit, quote, pinned, publish, links, problems,
     properties, author) = _decode(record)[0]  # fmt: skip
    return Note(
        path, name, title, body, type, project, _SOURCES[source], _EVIDENCE[evidence], _STATUSES[status], created,
        confirmed, stale_after, tuple(tags), tuple(aliases), tuple(federations), tuple(paths), tuple(anchors), commit,
        quote, pinned, publish, tuple(map(Link._make, links)), tuple(map(Problem._make, problems)), properties,
        author,
    )  # fmt: skip


def visible_to(caller: Caller) -> Scope:
    """All that the caller may ask for."""
    return Scope(private=True) if caller.is_person else Scope(people=not caller.vault.people_locked, off=False)


def injectable(caller: Caller) -> Scope:
    """What may reach an agent unasked: current notes of this project, and global ones."""
    return Scope(
        people=not caller.vault.people_locked,
        projects=("", *caller.serving_ids),
        without_types=(*CHRONICLE_TYPES, "memo"),
        statuses=(Status.CURRENT,),
    )


def facets(note: Note, private: bool) -> tuple[str, ...]:
    tags = {tag[:end] for tag in note.tags for end in range(len(tag) + 1) if tag[end : end + 1] in ("", "/")}
    federations = {*note.federations, *(["people"] if note.type in PEOPLE_TYPES else [])}
    return (
        _facet("type", note.type),
        _facet("project", note.project),
        _facet("status", note.status),
        _facet("source", note.source),
        *(_facet("tag", tag) for tag in sorted(tags)),
        *(_facet("federation", name) for name in sorted(federations)),
        *([_facet("layer", layer_of(note.path))] if note.is_shared else []),
        *([PRIVATE] if private else []),
    )


@lru_cache
def _facet(key: str, value: str) -> str:
    # A folder's path is a project id too, and may hold bytes that are not text.
    return f"{key}:{value.lower().encode(errors='replace').decode()}".replace("\n", " ")
