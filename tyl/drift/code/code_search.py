"""Find a project's functions and classes by name or purpose, with the search engine of the notes."""

import errno
import json
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

from tyl.drift.code.definitions import Definition, Role, definitions, may_have_grammar
from tyl.drift.code.verdicts import is_prose, is_test, last_name, load, read_file, store
from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.files import LOCK_WAIT_SECONDS, locked, signature
from tyl.host.messages import one_line, progress
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.search.documents import Document, Match
from tyl.search.engine import Engine
from tyl.search.rebuilding import rebuilding_if_damaged
from tyl.search.search_model import current_model
from tyl.vault.vault import Caller

VERSION = 2
KEPT_CHECKOUTS = 12
BODY_CHARACTERS = 1000
MINIFIED_LINE_LENGTH = 200
TEST_WEIGHT = 0.2
CANDIDATES = 30


class CodeHit(NamedTuple):
    symbol: str
    path: str
    line: int
    signature: str


class CodeResults(NamedTuple):
    results: list[CodeHit]


def search_code(caller: Caller, query: str, limit: int = 10) -> CodeResults:
    """An exact name comes first, and tests come late. Only files whose blob has changed are read again."""
    if caller.project is None or not caller.project.in_git:
        raise TylError("Code search works in a git repository; run it from the project's folder.")
    root, model = caller.project.root, current_model()
    name = f"{zlib.crc32(ascii((VERSION, str(root), model and model.fingerprint)).encode()):08x}"
    try:
        matches = _matches(caller.vault.state / local_state.INDEX / "code" / name, root, query, limit)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:  # a read-only vault
            matches = _matches(Path(scratch, name), root, query, limit)
    wanted = query.strip().strip("`").removesuffix("()").replace("::", ".")

    def standing(match: Match) -> tuple[bool, bool, float]:
        path, _, symbol = json.loads(match.key)
        is_named = wanted in (symbol, last_name(symbol))
        is_shipped = not is_test(path)
        if is_named:
            return True, is_shipped, match.relevance + (1 if wanted == symbol else 0)
        return False, False, match.relevance * (1 if is_shipped else TEST_WEIGHT)

    return CodeResults(
        [_hit(root, *json.loads(match.key)) for match in sorted(matches, key=standing, reverse=True)[:limit]]
    )


def _hit(root: Path, path: str, line: int, symbol: str) -> CodeHit:
    head = "".join(read_file(root, path).split("\n")[line - 1 : line])
    return CodeHit(symbol, path, line, one_line(redact(head[: 2 * BODY_CHARACTERS]).text, 160))


def _matches(folder: Path, root: Path, query: str, limit: int) -> list[Match]:
    def ask() -> list[Match]:
        with ThreadPoolExecutor() as pool:  # git looks for edits while the model loads
            blobs = pool.submit(_blobs, root)
            if model := current_model():
                model.embedder()
        engine = Engine(folder / "search", model)
        _update(engine, folder, root, blobs.result())
        return engine.search(query, limit=max(limit, CANDIDATES))

    with locked(folder.with_suffix(".lock"), 10 * LOCK_WAIT_SECONDS):
        return rebuilding_if_damaged(folder, ask)


def _update(engine: Engine, folder: Path, root: Path, blobs: Mapping[str, str]) -> None:
    """A document's key is its path, line and symbol, so that a search parses nothing."""
    indexed: dict[str, tuple[str, str]] | None = load(folder / "files")  # each file's blob, and a line for each key
    if is_new := indexed is None or not (folder / "search").is_dir():
        others = sorted((other for other in folder.parent.iterdir() if other.is_dir()), key=os.path.getmtime)
        for unwanted in (folder, *others[:-KEPT_CHECKOUTS]):
            shutil.rmtree(unwanted, ignore_errors=True)
    old = {} if is_new else indexed or {}
    kept = {path: row for path, row in old.items() if row[0] == blobs.get(path)}
    if not is_new and len(kept) == len(old) == len(blobs):
        return
    removed = [key for path in old.keys() - kept.keys() for key in old[path][1].splitlines()]

    def documents() -> Iterator[Document]:
        for path in progress(blobs.keys() - kept.keys(), "Reading code"):
            source = "" if is_prose(path) else read_file(root, path)
            items = {json.dumps((path, item.line, item.symbol)): item for item in _searchable(path, source)}
            kept[path], lines = (blobs[path], "\n".join(items)), source.split("\n")
            for key, item in items.items():
                text = redact(f"{_comment_above(lines, item.line)}\n{item.text[: 2 * BODY_CHARACTERS]}").text
                yield Document(key, item.symbol, f"{text[:BODY_CHARACTERS]}\n{path}", keywords=item.name)

    engine.update(documents(), removed)
    store(folder / "files", kept)


def _blobs(root: Path) -> dict[str, str]:
    """The blob of each source file that git does not ignore; for one with edits, its size and time."""
    staged = (row.split(None, 3) for row in git.fields(git.run(root, "ls-files", "-z", "--stage")))
    blobs = {path: blob for _, blob, _, path in staged}
    for path in git.fields(git.run(root, "ls-files", "-z", "--modified", "--others", "--exclude-standard")):
        blobs[path] = signature(f"{root}/{path}")
    return {path: blob for path, blob in blobs.items() if may_have_grammar(path) and path.isprintable()}


def _searchable(path: str, source: str) -> list[Definition]:
    """Of a function's overloads, only the longest."""
    is_minified = len(source) > MINIFIED_LINE_LENGTH * (source.count("\n") + 10)
    items = () if is_minified else definitions(path, source)
    wanted = (item for item in items if item.role in (Role.FUNCTION, Role.TYPE))
    return [max(run, key=lambda item: len(item.text)) for _, run in groupby(wanted, key=lambda item: item.symbol)]


def _comment_above(lines: list[str], line: int) -> str:
    start = line - 1
    while start > max(line - 20, 0) and re.match(r"\s*(//|/\*|\*|#|@)", lines[start - 1]):
        start -= 1
    return "\n".join(lines[start : line - 1])
