"""The notes about a file that the agent touches. This runs after every tool call, so the usual "none" is cheap."""

import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
lazy from fnmatch import fnmatchcase

from tyl.host import local_state
from tyl.host.files import signature, write_atomic
from tyl.host.projects import head_mark
from tyl.vault.vault import SETTINGS_FILE, Caller, Vault
lazy from tyl.primer.serving import Injection, injection, servable, unless_busy
lazy from tyl.recall.scoring import trust
lazy from tyl.vault.index.freshness import peek_index
lazy from tyl.vault.index.queries import Index, injectable
lazy from tyl.vault.notes.note import Note
lazy from tyl.vault.working_tree import look_ahead

CANDIDATES = 9


def for_files(caller: Caller, files: Sequence[Path], shown: Collection[str]) -> Injection | None:
    if caller.project is None:
        return None
    root = caller.project.root
    inside = (Path(os.path.realpath(root / file)) for file in files)
    paths = [file.relative_to(root).as_posix() for file in inside if file.is_relative_to(root)]
    if not paths or not may_have_notes(caller.vault, paths):
        return None
    scope = injectable(caller)

    def about(index: Index) -> list[Note]:
        found = [note for path in paths for note in index.paths_keyed("file", path)]
        found += [note for pattern, note in index.keys("glob") if any(matches(pattern, path) for path in paths)]
        notes = (index.note(path) for path in dict.fromkeys(found) if path not in shown)
        return [note for note in notes if note and index.admits(scope, note)]

    if peek_index(caller.vault, about) == []:
        return None
    look_ahead(caller.vault)

    def find(index: Index) -> Injection:
        # Notes that the client loads itself are rarely served, so they must not take the others' places.
        notes = sorted(
            about(index), key=lambda note: ("loaded_by" not in note.properties, trust(note), note.created), reverse=True
        )
        return injection(servable(caller, index, scope, notes[:CANDIDATES]), shown)

    return unless_busy(caller, find)


def may_have_notes(vault: Vault, paths: Sequence[str]) -> bool:
    """False only if no note is anchored to one of `paths`, and no note's glob matches one."""
    header, _, files = (_listing(vault) or "").partition("\n")
    if not header:
        return True
    globs = json.loads(header)["globs"]
    return any(f"\n{path}\n" in f"\n{files}\n" or any(matches(glob, path) for glob in globs) for path in paths)


def matches(pattern: str, path: str) -> bool:
    """As in .gitignore, plus `{a,b}`: a pattern without a slash fits at any depth, and a folder fits its files."""
    head, brace, rest = pattern.partition("{")
    if brace and "}" in rest and pattern.count("{") <= 4:
        options, _, tail = rest.partition("}")
        return any(matches(head + option.strip() + tail, path) for option in options.split(","))
    wanted = pattern.removeprefix("./").strip("/").split("/")
    parts = path.split("/")
    reached = set(range(len(parts))) if "/" not in pattern.rstrip("/") else {0}
    for step in wanted:
        if step == "**":
            reached = set(range(min(reached), len(parts) + 1)) if reached else reached
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], step)}
    return bool(reached)


def _listing(vault: Vault) -> str | None:
    """Good until a commit, or a change to the settings or the index. None while the index is behind."""
    file, head = vault.state / local_state.WATCHED_FILES, head_mark(vault.root)
    with suppress(OSError, ValueError, LookupError):
        text = file.read_bytes().decode()
        header = json.loads(text.partition("\n")[0])
        if header["head"] == head and all(signature(source) == seen for source, seen in header["sources"].items()):
            return text
    index = vault.state / local_state.INDEX
    watched = (vault.root / SETTINGS_FILE, index, *index.glob("*/catalog*"))
    sources = {str(source): signature(source) for source in watched}
    if (keys := peek_index(vault, lambda index: (index.keys("glob"), index.keys("file")))) is None:
        return None
    globs, files = (sorted({key for key, _ in pairs}) for pairs in keys)
    text = "\n".join((json.dumps({"head": head, "sources": sources, "globs": globs}), *files))
    with suppress(OSError):
        write_atomic(file, text, durable=False)
    return text
