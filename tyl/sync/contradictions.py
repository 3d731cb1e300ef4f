"""Show notes that contradict each other, and settle them."""

import re

from tyl.history.versions import written_versions
from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.records import NamedTuple
from tyl.recall.lookup import look_up
from tyl.vault.commits import Change, edited, save, writing
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope, visible_to
from tyl.vault.merging import sibling_of
from tyl.vault.notes.conflict_markers import CONFLICT_MARKERS, sides
from tyl.vault.notes.links import link_key
from tyl.vault.notes.names import wikilink
from tyl.vault.notes.note import Note, Status
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.siblings import is_syncers_copy, original_of
from tyl.vault.vault import Caller, Vault, require_person

BOTH = "both"


class Side(NamedTuple):
    name: str
    path: str
    title: str
    machine: str | None
    date: str | None
    text: str
    properties: dict[str, object]  # those in which the sides differ


class Conflict(NamedTuple):
    note: str
    markers: bool  # left in the file by plain git, and settled by editing it
    sides: list[Side]


class Resolved(NamedTuple):
    note: str
    kept: list[str]
    commit: str | None


def conflicts(caller: Caller) -> list[Conflict]:
    vault, scope = caller.vault, visible_to(caller)

    def find(index: Index) -> tuple[list[list[Note]], list[Note]]:
        notes = (index.note(path) for path in sorted({path for _, path in index.keys("contradicts")}))
        groups = (_group(index, scope, note) for note in notes if note and index.admits(scope, note))
        damaged = (note for note in index.keyed("problem", "") if index.admits(scope, note))
        marked = [note for note in damaged if any(problem.message == CONFLICT_MARKERS for problem in note.problems)]
        return list({frozenset(each.path for each in group): group for group in groups if group[1:]}.values()), marked

    groups, marked = read_index(vault, find)
    found = [Conflict(group[0].name, False, [_side(vault, note, group) for note in group]) for group in groups]
    for note in marked:
        both = [read_note(note.path, git.encode(text)) for text in sides(vault.read(note.path)) or ()]
        found.append(Conflict(note.name, True, [_side(None, side, both) for side in both]))
    return found


def resolve(caller: Caller, wanted: str, keep: str) -> Resolved:
    """Of a sync conflict, the kept text ends up in the original file. Any other note that loses is superseded."""
    require_person(caller, "resolve a conflict")
    vault, scope = caller.vault, visible_to(caller)
    with writing(vault):
        group = read_index(vault, lambda index: _group(index, scope, _look_up(index, scope, wanted)))
        if not group[1:]:
            has_markers = any(problem.message == CONFLICT_MARKERS for problem in group[0].problems)
            raise TylError(
                CONFLICT_MARKERS if has_markers else f"{group[0].name} has no conflict; see `tyl conflicts`."
            )
        kept = group if keep == BOTH else [_kept(vault, group, keep)]
        files = _settled(vault, group, kept)
        commit = save(vault, files, Change(f"Resolve: {group[0].title}", "resolve", caller.author))
    return Resolved(group[0].name, [note.name for note in kept], commit)


def _kept(vault: Vault, group: list[Note], keep: str) -> Note:
    """By its path or name, else by the machine that wrote it."""
    if named := [note for note in group if link_key(keep.strip("[]")) == link_key(note.path)]:
        return next((note for note in named if note.path == keep), named[0])
    machines = {note.path: _side(vault, note, group).machine for note in group}
    written = [note for note in group if (machine := machines[note.path]) and machine.casefold() == keep.casefold()]
    if len(written) == 1:
        return written[0]
    if written:
        raise TylError(f"{keep} wrote several sides; give --keep one of {', '.join(note.name for note in written)}.")
    choices = dict.fromkeys((*filter(None, machines.values()), *(note.name for note in group)))
    raise TylError(f"--keep takes {', '.join(choices)} or {BOTH}, not {keep!r}.")


def _look_up(index: Index, scope: Scope, wanted: str) -> Note:
    """A sibling shares its title with its original."""
    titled = [note for note in index.keyed("title", wanted.casefold()) if not original_of(note.path)]
    return titled[0] if len(titled) == 1 and not index.files_named(wanted) else look_up(index, scope, wanted)


def _group(index: Index, scope: Scope, note: Note) -> list[Note]:
    """The note and those that contradict it. A sibling stands for its original, which comes first."""
    if original_of(note.path):
        note = next((other for other in index.linked(note, "contradicts") if index.admits(scope, other)), note)
    others = {
        other.path: other for other in (*index.linked(note, "contradicts"), *index.backlinks(note, "contradicts"))
    }
    visible = [other for _, other in sorted(others.items()) if index.admits(scope, other)]
    # Once either is superseded or archived, two ordinary notes no longer disagree.
    is_current = note.status is Status.CURRENT
    return [note, *(o for o in visible if original_of(o.path) or (is_current and o.status is Status.CURRENT))]


def _side(vault: Vault | None, note: Note, group: list[Note]) -> Side:
    versions = written_versions(vault, note.path) if vault else []
    written = next((past for past in versions if past.action != "conflict"), None)
    differing = {
        key: value
        for key, value in note.properties.items()
        if key != "contradicts" and any(other.properties.get(key) != value for other in group)
    }
    machine, date = (written.machine or None, written.date) if written else (None, None)
    return Side(note.name, note.path, note.title, machine, date, note.body, differing)


def _settled(vault: Vault, group: list[Note], kept: list[Note]) -> dict[str, str | None]:
    keys = {link_key(note.path) for note in group}
    losers = [note for note in group if note not in kept]
    retired = [note for note in losers if not original_of(note.path)]
    files: dict[str, str | None] = {note.path: None for note in losers if original_of(note.path)}
    home = {note.path: note.path for note in kept}
    if retired[:1] == group[:1] and original_of(kept[0].path):
        home[kept[0].path], files[kept[0].path] = retired.pop(0).path, None
    for copy in (note.path for note in kept if home[note.path] == note.path and is_syncers_copy(note.path)):
        # Its name alone would go on making it a conflict.
        home[copy], files[copy] = sibling_of(vault, original_of(copy) or copy, git.encode(copy))[0], None
    for note in (*kept, *retired):
        rest = [wikilink(target) for target in note.targets("contradicts") if link_key(target) not in keys]
        changes: dict[str, object] = {"contradicts": rest} if len(rest) != len(note.targets("contradicts")) else {}
        if note in retired:
            changes["status"] = Status.SUPERSEDED
        elif retired:
            names = dict.fromkeys((*note.targets("supersedes"), *(each.name for each in retired)))
            changes["supersedes"] = [wikilink(name) for name in names]
        text = edited(vault, note.path, changes) if changes else vault.read(note.path)
        # The header that only the link needed goes with it.
        is_bare = original_of(note.path) and not read_note(note.path, git.encode(text)).properties
        files[home.get(note.path, note.path)] = re.sub(r"\A---\r?\n---\r?\n", "", text) if is_bare else text
    return files
