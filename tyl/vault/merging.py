"""Merge two versions of any file in a vault, each kind in its own way, and name the sibling that a clash leaves."""

import os
import posixpath
import re
import tempfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from itertools import takewhile
from pathlib import Path
lazy import tomllib
lazy from typing import Any

lazy import tomlkit

from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.records import NamedTuple
from tyl.vault.notes.header import Parts, cut, read_header
from tyl.vault.notes.names import wikilink
from tyl.vault.notes.note import RELATIONS, TRIGGER_KEYS, Source
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note, with_properties
from tyl.vault.vault import SETTINGS_FILE, Vault

_MARK = "\ufeff"

_COMMA_LISTS = ("tags", "aliases", "federations")
_LISTS = (*_COMMA_LISTS, *RELATIONS, *TRIGGER_KEYS, "paths", "anchors")
_EITHER_IS_TRUE = {"confirmed": max, "created": min, "commit": max}  # two values of these are no disagreement

_LIST_ITEMS = r"(?:[ \t]*(?:[-*+]|\d+[.)]) .*\n(?:[ \t]+\S.*\n)*+)++"

_STEM_BYTES = 200


class Kind(StrEnum):
    BOTH_CHANGED = "both-changed"
    DELETED = "changed-and-deleted"


class Clash(NamedTuple):
    kind: Kind
    path: str
    sibling: str | None = None


def merge_contents(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> tuple[bytes, bytes]:
    """Each side's file with all of the other's changes that fit. The two are equal unless there is a conflict."""
    if base in (ours, theirs) or ours == theirs:
        return (theirs, theirs) if ours == base else (ours, ours)
    if any(b"\0" in data for data in (base or b"", ours, theirs)):
        return ours, theirs
    merged = _merge_texts(path, None if base is None else plain_text(base), plain_text(ours), plain_text(theirs))
    first, second = (git.encode(_written_like(git.decode(ours), text)) for text in merged)
    return first, second


def plain_text(data: bytes) -> str:
    """Without what editors differ in: a byte order mark, CRLF, and a last line that does not end."""
    text = git.decode(data).removeprefix(_MARK).replace("\r\n", "\n")
    return text if text.endswith("\n") or not text else f"{text}\n"


def is_log(path: str) -> bool:
    return path.endswith(".jsonl") and "/journal/log/" in f"/{path}"


def _written_like(model: str, text: str) -> str:
    text = text.replace("\n", "\r\n") if model.partition("\n")[0].endswith("\r") else text
    return _MARK + text if model.startswith(_MARK) else text


def _merge_texts(path: str, base: str | None, ours: str, theirs: str) -> tuple[str, str]:
    if path.lower().endswith(".md"):
        return merge_note(base, ours, theirs)
    if is_log(path) or path.rpartition("/")[2] == ".gitignore":
        lines = merge_sets(*(text.split("\n")[:-1] for text in (base or "", ours, theirs)))
        merged = "".join(f"{line}\n" for line in lines)
        return merged, merged
    if path == SETTINGS_FILE:
        with suppress(ValueError):  # not TOML
            return _merge_settings(base or "", ours, theirs)
    return merge_lines(base or "", ours, theirs)


def _merge_settings(base: str, ours: str, theirs: str) -> tuple[str, str]:
    old, our, their = map(tomllib.loads, (base, ours, theirs))
    first, second = tomlkit.parse(ours), tomlkit.parse(theirs)
    _take_over(first, old, our, their)
    _take_over(second, old, their, our)
    if first.unwrap() != second.unwrap():
        return first.as_string(), second.as_string()
    # The merge of lines also keeps the other side's comments, where it comes to the same settings.
    by_lines = merge_lines(base, ours, theirs)[0]
    with suppress(ValueError):
        if tomllib.loads(by_lines) == first.unwrap():
            return by_lines, by_lines
    return first.as_string(), first.as_string()


def _take_over(table: Any, old: dict[str, Any], own: dict[str, Any], other: dict[str, Any]) -> None:
    for key in {**old, **other}:
        was, mine, theirs = old.get(key), own.get(key), other.get(key)
        if theirs in (was, mine):
            continue
        if isinstance(mine, dict) and isinstance(theirs, dict):
            _take_over(table[key], was if isinstance(was, dict) else {}, mine, theirs)
        elif mine == was and theirs is None:
            del table[key]
        elif mine == was:
            table[key] = theirs
        elif all(_is_texts(value) for value in (was or [], mine, theirs)):
            table[key] = sorted(merge_sets(was or [], own[key], other[key]))


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def merge_note(base: str | None, ours: str, theirs: str) -> tuple[str, str]:
    """Each side's note with all of the other's changes that fit. The two are equal unless there is a conflict."""
    if base is not None and (_vouches_unseen(base, ours, theirs) or _vouches_unseen(base, theirs, ours)):
        return ours, theirs
    old, our, their = cut(base or ""), cut(ours), cut(theirs)
    if base is None:
        pairs = zip(our.body.splitlines(keepends=True), their.body.splitlines(keepends=True), strict=False)
        old = old._replace(body="".join(line for line, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)))
    try:
        blocks = _merge_headers(old, our, their)
    except TylError:  # a damaged header is never rewritten
        return merge_lines(base or "", ours, theirs)
    bodies = merge_lines(old.body, our.body, their.body)
    fenced = our if our.opening else their
    first, second = (
        f"{fenced.opening}{block}{fenced.closing.rstrip()}\n{body}" if fenced.opening else body
        for block, body in zip(blocks, bodies, strict=True)
    )
    return first, second


def _vouches_unseen(base: str, confirmed: str, amended: str) -> bool:
    """Whether merging would put the user's confirmation on words that an agent wrote meanwhile."""
    old, one, other = (read_note("", git.encode(text)) for text in (base, confirmed, amended))
    by_agent = old.source is not Source.USER and other.source is not Source.USER
    return by_agent and one.source is Source.USER and (other.title, other.body) not in (
        (old.title, old.body), (one.title, one.body)
    )  # fmt: skip


def _merge_headers(*versions: Parts) -> tuple[str, str]:
    """A property's lines are taken over as they were written, so that quoting and comments stay."""
    (old, old_values), (our, our_values), (their, their_values) = map(_entries, versions)
    first, second = [], []
    for key in {"": "", **our, **their}:
        was, ours, theirs = (lines.get(key, "") for lines in (old, our, their))
        values = [each.get(key) for each in (old_values, our_values, their_values)]
        only_they_changed_it = values[1] == values[0] and values[2] != values[0]
        if ours == was or only_they_changed_it:
            ours = theirs
        elif theirs == was or values[2] in values[:2]:
            theirs = ours
        elif (agreed := _agreed(key, *values)) is not None:
            ours = theirs = cut(with_properties(f"---\n{ours or theirs}---\n", {key: agreed})).block
        first.append(ours)
        second.append(theirs)
    blocks = "".join(first), "".join(second)
    for block in blocks:
        _entries(Parts("---\n", block, "---\n", ""))
    return blocks


def _entries(parts: Parts) -> tuple[dict[str, str], Mapping[str, Any]]:
    """Each property's lines, and its value. The comments above the first have the empty key."""
    header = read_header(parts)
    if header.problems:
        raise TylError(header.problems[0].message)
    lines = [f"{line}\n" for line in parts.block.split("\n")[:-1]]
    starts = [0, *(line - parts.opening.count("\n") - 1 for line in header.lines.values()), len(lines)]
    keys = ("", *header.lines)
    return {key: "".join(lines[starts[at] : starts[at + 1]]) for at, key in enumerate(keys)}, header.properties


def _agreed(key: str, old: Any, ours: Any, theirs: Any) -> object:
    """The value that holds both sides' changes; None where they disagree."""
    if key in _EITHER_IS_TRUE and isinstance(ours, str) and isinstance(theirs, str):
        return _EITHER_IS_TRUE[key](ours, theirs)
    lists = [_items(key, value) for value in (old, ours, theirs)]
    is_list = key in _LISTS or any(isinstance(value, list) for value in (old, ours, theirs))
    return merge_sets(*lists) if is_list and all(isinstance(item, str) for each in lists for item in each) else None


def _items(key: str, value: Any) -> list[Any]:
    if isinstance(value, str) and key in _COMMA_LISTS:
        return [item.strip() for item in value.split(",") if item.strip()]
    return value if isinstance(value, list) else [value] if value else []


def merge_lines(base: str, ours: str, theirs: str) -> tuple[str, str]:
    """Each side's text with all of the other's changes that fit. The two are equal unless there is a conflict."""
    if base in (ours, theirs) or ours == theirs:
        return (theirs, theirs) if ours == base else (ours, ours)
    # A label that no text holds tells these markers from any that a note only shows.
    label = os.urandom(8).hex()
    ended = (text if text.endswith("\n") or not text else f"{text}\n" for text in (base, ours, theirs))
    marked = merge_file(*ended, "--diff3", "--marker-size=41", *["-L", label] * 3)
    pieces = re.split(rf"(?ms)^<{{41}} {label}\n(.*?)^\|{{41}} {label}\n(.*?)^={{41}}\n(.*?)^>{{41}} {label}\n", marked)
    first, second = [pieces[0]], [pieces[0]]
    for at in range(1, len(pieces), 4):
        our_part, old, their_part, shared = pieces[at : at + 4]
        joined = _side_by_side(old, our_part, their_part) or _side_by_side(old, their_part, our_part)
        first += joined or our_part, shared
        second += joined or their_part, shared
    return "".join(first), "".join(second)


def merge_file(base: str, ours: str, theirs: str, *options: str) -> str:
    """What `git merge-file` makes of them, with markers around each conflict."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(git.encode(text))
        result = git.attempt(Path(folder), "merge-file", "--stdout", *options, "ours", "base", "theirs")
    if not 0 <= result.status < 128:  # below that, it counts the conflicts
        raise git.GitError("merge-file", result.stderr)
    return git.decode(result.stdout)


def merge_sets(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """What either side added, less what either removed."""
    had, our_items = set(base), set(ours)
    removed = had - set(theirs)
    return [item for item in ours if item not in removed] + [
        item for item in theirs if item not in had and item not in our_items
    ]


def _side_by_side(old: str, changed: str, extended: str) -> str | None:
    """Git calls changes that touch a conflict, even where one side only added a block above or below."""
    if not old and (changed.startswith(extended) or extended.startswith(changed)):
        return max(changed, extended, key=len)
    if extended.startswith(old) and _is_block(added := extended[len(old) :], "below") and (old or _is_block(changed)):
        return changed + added
    if (
        extended.endswith(old)
        and _is_block(added := extended.removesuffix(old), "above")
        and (old or _is_block(changed))
    ):
        return added + changed
    return None


def _is_block(text: str, place: str = "") -> bool:
    """Whether it is list items, or has a blank line towards the text that it stands above or below."""
    parted = (place != "above" and text.startswith("\n")) or (place != "below" and text.endswith("\n\n"))
    return parted or bool(re.fullmatch(_LIST_ITEMS, text))


def sibling_of(vault: Vault, path: str, data: bytes, commit: str = "") -> tuple[str, bytes]:
    """Its path and content. They follow from the text and its commit, so one conflict makes one sibling anywhere."""
    folder, name = posixpath.split(path)
    stem, extension = posixpath.splitext(name)
    short = git.encode(stem)[:_STEM_BYTES].decode(errors="ignore")
    sibling = posixpath.join(folder, f"{short}-conflict-{zlib.crc32(data + commit.encode()):08x}{extension}")
    if not vault.is_note(path):
        return sibling, data
    # A bare name would lead to a note of that name at the top of the vault.
    target = path.removesuffix(extension) if folder and (vault.root / name).exists() else stem
    note, text = read_note(path, data), git.decode(data)
    links = [wikilink(each) for each in dict.fromkeys((*note.targets("contradicts"), target))]
    try:
        return sibling, git.encode(with_properties(text, {"contradicts": links}))
    except TylError:  # its header is damaged, so it gets a sound one above
        header = new_note({"type": note.type, "project": note.project, "source": note.source, "contradicts": links}, "")
        return sibling, header.encode() + data
