"""The notes about a file that the agent touches. This runs with every tool call, so the usual "none" is cheap."""

import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from tyl.host import local_state
from tyl.vault.index.listings import kept_listing
from tyl.vault.vault import Caller, Vault
lazy from tyl.guards.globs import matches
lazy from tyl.primer.serving import Injection, injection, servable, unless_busy
lazy from tyl.recall.scoring import trust
lazy from tyl.vault.index.freshness import peek_index
lazy from tyl.vault.index.queries import Index, injectable
lazy from tyl.vault.notes.note import Note
lazy from tyl.vault.working_tree import look_ahead

CANDIDATES = 9


def for_files(caller: Caller, files: Sequence[Path], shown: Collection[str]) -> Injection | None:
    if not (paths := watched_paths(caller, files)):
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


def watched_paths(caller: Caller, files: Sequence[Path]) -> list[str]:
    """The files' paths in the project, or nothing if no note can be about them."""
    if caller.project is None:
        return []
    root = caller.project.root
    inside = (Path(os.path.realpath(root / file)) for file in files)
    paths = [file.relative_to(root).as_posix() for file in inside if file.is_relative_to(root)]
    return paths if paths and may_have_notes(caller.vault, paths) else []


def may_have_notes(vault: Vault, paths: Sequence[str]) -> bool:
    """False only if no note is anchored to one of `paths`, and no note's glob matches one."""
    if (listing := kept_listing(vault, vault.state / local_state.WATCHED_FILES, _listing)) is None:
        return True
    header, _, files = listing.partition("\n")
    globs = json.loads(header)
    return any(f"\n{path}\n" in f"\n{files}\n" or any(matches(glob, path) for glob in globs) for path in paths)


def _listing(index: Index) -> str:
    globs, files = (sorted({key for key, _ in index.keys(kind)}) for kind in ("glob", "file"))
    return "\n".join((json.dumps(globs), *files))
