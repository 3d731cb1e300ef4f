"""Find the note that a NOTE argument means: exactly, or as a guess for a caller that shows or asks about it."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope, visible_to
from tyl.vault.notes.links import link_key
from tyl.vault.notes.names import short_name
from tyl.vault.notes.note import CHRONICLE_TYPES, Note, Status
from tyl.vault.vault import Caller

LISTED_CANDIDATES = 8
NEAREST = 3
SEARCHED = 50
LONGEST_GUESS = 200  # characters


class NoteLookupError(TylError):
    """No note has exactly that name, or several do. `guess` is the only note that starts so or has those words."""

    def __init__(self, message: str, guess: Note | None = None) -> None:
        super().__init__(message)
        self.guess = guess

    def guessed(self) -> Note:
        if self.guess is None:
            raise self
        return self.guess


def find_note(caller: Caller, wanted: str) -> Note:
    return read_index(caller.vault, lambda index: look_up(index, visible_to(caller), wanted))


def guess_note(index: Index, scope: Scope, wanted: str) -> Note:
    """Also by the start of a name, or a few words. Only for showing a note: nothing is changed on a guess."""
    try:
        return look_up(index, scope, wanted)
    except NoteLookupError as miss:
        return miss.guessed()


def look_up(index: Index, scope: Scope, wanted: str) -> Note:
    """By path or name, else by title, else by alias. Of namesakes, one in force goes first, then one of the vault."""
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
        [] if named else _short_named(index, wanted),
    )
    for tier in tiers:
        candidates = [note for note in tier if index.admits(scope, note)]
        candidates = [note for note in candidates if note.status is Status.CURRENT] or candidates
        candidates = [note for note in candidates if not note.is_shared] or candidates
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            paths = ", ".join(sorted(note.path for note in candidates)[:LISTED_CANDIDATES])
            raise NoteLookupError(
                f"{len(candidates)} notes fit {one_line(wanted, 80)!r}; name one by its path: {paths}"
            )
    raise _miss(index, scope, wanted)


def _short_named(index: Index, wanted: str) -> list[Note]:
    """As the primer names them."""
    paths = [path for _, path in index.keys("title")] if short_name(f"-{wanted}") == wanted else []
    return [note for path in paths if path.endswith(f"-{wanted}.md") and (note := index.note(path))]


def _miss(index: Index, scope: Scope, wanted: str) -> NoteLookupError:
    problem = f"No note has the name, path, title or alias {one_line(wanted, 80)!r}"
    words = _words(wanted) if len(wanted) <= LONGEST_GUESS else set()
    nearest = [note for note, _ in index.search(wanted, scope, SEARCHED, by_meaning=False)] if words else []
    fitting = _fitting(index, scope, wanted, nearest) if words else []
    if not (listed := fitting or nearest[:NEAREST]):
        return NoteLookupError(f"{problem}; `tyl recall` searches.")
    lines = [f"  {note.name}  {one_line(note.title, 80)}" for note in listed[:LISTED_CANDIDATES]]
    heading = f"{problem}. If you mean {'one of these' if lines[1:] else 'this one'}, give its name:"
    more = ["  … and more"] if listed[LISTED_CANDIDATES:] else []
    return NoteLookupError("\n".join([heading, *lines, *more]), fitting[0] if len(fitting) == 1 else None)


def _fitting(index: Index, scope: Scope, wanted: str, nearest: Sequence[Note]) -> list[Note]:
    """Those whose name starts so or whose title has all the words, else those whose text has. Live notes go first."""
    start, words = _folded(wanted), _words(wanted)
    titled = [
        path
        for title, path in index.keys("title")
        if link_key(path).startswith(start) or (all(word in title for word in words) and words <= _words(title))
    ]
    worded = [note.path for note in nearest if words <= _words(f"{note.title} {note.body}")]
    live = scope._replace(statuses=(Status.CURRENT,), without_types=(*scope.without_types, *CHRONICLE_TYPES))
    for narrowed, paths in ((live, titled), (scope, titled), (live, worded), (scope, worded)):
        if found := list(islice(_admitted(index, narrowed, paths), LISTED_CANDIDATES + 1)):
            return found
    return []


def _admitted(index: Index, scope: Scope, paths: Iterable[str]) -> Iterator[Note]:
    return (note for path in paths if (note := index.note(path)) and index.admits(scope, note))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _folded(path: str) -> str:
    return "/".join(map(link_key, path.split("/")))
