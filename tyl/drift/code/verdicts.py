"""What became of the code that a note is anchored to, the cache of that, and the checks that need no parser.

Hooks load this module.
"""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import IntEnum, StrEnum
from functools import lru_cache
from pathlib import Path
lazy from typing import Any

from tyl import __version__
from tyl.host import local_state
from tyl.host.files import write_atomic
from tyl.host.records import NamedTuple
from tyl.vault.vault import Vault

UNCOMMITTED = "uncommitted"

MAX_FILE_BYTES = 2_000_000
# In a note, Thai, Japanese, Chinese and Korean words touch the names that stand among them.
UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_PROSE = (
    r"(?i)\.(md|mdx|markdown|rst|txt|adoc|org|man|[1-9]|po|pot|log|patch|diff|lock|sum|map|snap|svg|csv|ipynb|min\.js)$"
    r"|-lock\.\w+$|(^|/)(change(s|log)|history|news|readme|license|authors)($|\.(ya?ml|json|html)$)"
    r"|^(changelogs?|changelog\.d|\.changeset|vendor|third_party)/|(^|/)node_modules/"
)
_TEST = r"(?i:(^|[/_.-])(tests?|specs?(?=[/.]\w*$|/)|testdata|fixtures?|examples?(?=/)|conftest)[/_.-])|[a-z]Tests?\."
_KEYWORDS = (
    r"\b(def|defp|class|func|fun|fn|function|sub|struct|enum|union|trait|type|interface|protocol|record|object|module"
    r"|const|let|var|val|static|ref|define|macro_rules|(?i:table|view|index|procedure|function|exists))\b[\s!*\"`]*"
    r"(\([^()]*\)\s*|self\.)?$"
)
_COMMENT = r"\s*(#(\s|#|$)|#\w+\s*=|//|/\*(?!.*\*/)|\*(\s|/|$)|--\s|;|<!--)|.*\s(#|//|--)\s[^\"']*$"

_MODIFIERS = {"self.", "this.", "export", "pub", "public", "protected", "private", "readonly", "async", "get", "set"}


class Fate(StrEnum):
    HOLDS = "holds"
    CHANGED = "changed"
    SUCCEEDED = "succeeded"  # a symbol was renamed, or a file or folder moved
    GONE = "gone"
    ELSEWHERE = "elsewhere"  # this branch has never had it
    ABSENT = "absent"  # it is nowhere in a shallow clone, which cannot tell why
    MISSING = "missing"  # it is not where it was, and the cause is not known


STANDING = (Fate.HOLDS, Fate.CHANGED)  # it is there under the name that the note has


class Subject(NamedTuple):
    """One thing that a note speaks of: a path, or a symbol in any of several files."""

    symbol: str
    paths: tuple[str, ...]
    commit: str
    uncommitted: bool = False  # the note was written about edits that `commit` does not hold


class Verdict(NamedTuple):
    fate: Fate
    path: str = ""  # where it or its successor is now
    symbol: str = ""  # its successor
    commit: str = ""  # that renamed, moved or removed it; UNCOMMITTED, or empty if not known
    time: int = 0  # of that commit


class Earlier(NamedTuple):
    verdict: Verdict
    head: str  # at which it was reached


class Sighting(IntEnum):
    """Only a change is telling: `run` was defined, and is now just a word in `subprocess.run`."""

    NONE = 0
    WORD = 1
    ASSIGNED = 2
    DEFINED = 3


def subjects(anchors: Iterable[str], commit: str, uncommitted: bool = False) -> list[Subject]:
    """Anchors may be typed by hand. Those that lead out of the project are left out."""
    groups: dict[tuple[str, str], list[str]] = {}
    for anchor in anchors:
        path, _, symbol = anchor.strip().replace("\\", "/").removeprefix("./").partition("#")
        symbol = symbol.strip().removesuffix("()").replace("::", ".")
        if ":" in path:
            path = re.sub(r":\d[\d:-]*$", "", path)
        if symbol[:1] == "L" and symbol[1:].replace("-", "").replace("L", "").isdigit():
            symbol = ""
        if path and path[0] != "/" and path[1:2] != ":" and "/../" not in f"/{path}/" and anchor.isprintable():
            groups.setdefault((symbol, "" if symbol else path), []).append(path)
    return [Subject(symbol, tuple(paths), commit, uncommitted) for (symbol, _), paths in groups.items()]


def cache_file(vault: Vault, *about: object) -> Path:
    """Another release of tyl, which may judge or store differently, has other files."""
    return vault.state / local_state.INDEX / "drift" / f"{zlib.crc32(ascii((__version__, *about)).encode()):08x}"


def load(file: Path) -> Any:
    """The value is shared, so copy it to change it."""
    try:
        return _parsed(file.read_bytes())
    except OSError:
        return None


@lru_cache(maxsize=4)
def _parsed(data: bytes) -> Any:
    checksum, _, content = data.partition(b"\n")
    return json.loads(content) if content and checksum == b"%d" % zlib.crc32(content) else None


def store(file: Path, value: object) -> None:
    content = json.dumps(value, separators=(",", ":")).encode()
    with suppress(OSError):
        write_atomic(file, b"%d\n%b" % (zlib.crc32(content), content), durable=False)


def as_text(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def read_file(root: Path, path: str) -> str:
    """A file on disk; empty if it is missing, unreadable, too large, or a link that may lead out of the project."""
    file = root / path
    try:
        plain = file.is_file() and not file.is_symlink() and file.stat().st_size <= MAX_FILE_BYTES
        return as_text(file.read_bytes()) if plain else ""
    except OSError:
        return ""


@lru_cache(maxsize=2**15)
def is_prose(path: str) -> bool:
    """Whether a file only talks about code, or is generated or borrowed, so that a name in it proves nothing."""
    return bool(re.search(_PROSE, path)) and not path.endswith("CMakeLists.txt")


@lru_cache(maxsize=2**15)
def is_test(path: str) -> bool:
    return bool(re.search(_TEST, path))


def last_name(symbol: str) -> str:
    return symbol.rpartition(".")[2]


def spellings(symbol: str) -> list[str]:
    """Option parsers declare `--dry-run` as it is typed or as "dry-run"."""
    return [symbol, f'"{symbol[2:]}"', f"'{symbol[2:]}'"] if symbol.startswith("--") else [last_name(symbol)]


def places(text: str, symbol: str) -> Iterator[int]:
    """The offsets at which a symbol stands as a whole word, outside line comments."""
    joiners = "_-" if "-" in symbol else "_"
    for word in spellings(symbol):
        at = text.find(word)
        while at >= 0:
            edges = text[max(at - 1, 0) : at] + text[at + len(word) : at + len(word) + 1]
            if not any(edge.isalnum() or edge in joiners for edge in edges):
                lead = text[max(at - 300, 0) : at + 1].rpartition("\n")[2]
                if not is_comment(lead):
                    yield at
            at = text.find(word, at + len(word))


def is_comment(lead: str) -> bool:
    """Whether the last character of a line's start is in a comment."""
    return bool(re.match(_COMMENT, lead))


def has_word(text: str, symbol: str) -> bool:
    return symbol.rpartition(".")[0] in text and next(places(text, symbol), None) is not None


def follows_keyword(lead: str) -> bool:
    return bool(re.search(_KEYWORDS, lead))


def block(text: str, place: int) -> str:
    """The line at an offset, with the lines indented under it."""
    start = text.rfind("\n", 0, place) + 1
    found = re.compile(r"([ \t]*+).*(?:\n+\1(?:[ \t].*|\{[ \t]*$|\).*))*+", re.MULTILINE).match(text, start)
    return found[0] if found else ""


def sighting(source: str, symbol: str) -> Sighting:
    """A member counts as declared only under a line that names its owner."""
    if not has_word(source, symbol):
        return Sighting.NONE
    owner, name = symbol.rpartition(".")[0], last_name(symbol)
    best = Sighting.WORD
    for text in (block(source, at) for at in places(source, owner)) if owner else (source,):
        for at in places(text, name):
            lead = text[max(at - 200, 0) : at].rpartition("\n")[2]
            after = text[at + len(name) : at + 200].partition("\n")[0].strip()
            opens_line = _MODIFIERS.issuperset(lead.split())
            if follows_keyword(lead) or (opens_line and after.startswith(("(", "<")) and after.endswith("{")):
                return Sighting.DEFINED
            if opens_line and after.startswith(("=", ":")):
                best = Sighting.ASSIGNED
    return best
