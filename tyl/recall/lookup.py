"""Find the note that a NOTE argument means."""

import os

from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope, visible_to
from tyl.vault.notes.links import link_key
from tyl.vault.notes.note import Note, Status
from tyl.vault.vault import Caller

LISTED_CANDIDATES = 8


class NoteLookupError(TylError):
    """No note fits, or several do."""


def find_note(caller: Caller, wanted: str) -> Note:
    return read_index(caller.vault, lambda index: look_up(index, visible_to(caller), wanted))


def look_up(index: Index, scope: Scope, wanted: str) -> Note:
    """By path or name, else by title, else by alias. A note in force goes before a namesake that is not."""
    wanted = wanted.strip()
    if wanted.startswith("[[") and wanted.endswith("]]"):
        wanted = wanted[2:-2].partition("|")[0].partition("#")[0]
    path = wanted.replace(os.sep, "/").removeprefix(f"{index.vault.root.as_posix()}/").removeprefix("./")
    named = [note for found in index.files_named(path) if (note := index.note(found))]
    tiers = (
        [note for note in named if note.path == path or ("/" in path and note.path == f"{path}.md")],
        [note for note in named if f"/{_folded(note.path)}".endswith(f"/{_folded(path)}")],
        index.keyed("title", wanted.casefold()),
        index.keyed("alias", wanted.casefold()),
    )
    for tier in tiers:
        candidates = [note for note in tier if index.admits(scope, note)]
        candidates = [note for note in candidates if note.status is Status.CURRENT] or candidates
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            paths = ", ".join(sorted(note.path for note in candidates)[:LISTED_CANDIDATES])
            raise NoteLookupError(
                f"{len(candidates)} notes fit {one_line(wanted, 80)!r}; name one by its path: {paths}"
            )
    raise NoteLookupError(
        f"No note has the name, path, title or alias {one_line(wanted, 80)!r}; `tyl recall` searches."
    )


def _folded(path: str) -> str:
    return "/".join(map(link_key, path.split("/")))
