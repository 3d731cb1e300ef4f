"""One of a client's settings files, JSON or TOML, with tyl's entries added or taken out in memory."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
lazy from typing import Any

from tyl.clients.entries import HOOKS, Default, Items, Table
from tyl.clients.toml_text import with_table
from tyl.host.errors import TylError
from tyl.host.records import NamedTuple

_BOM = "\ufeff"

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class SettingsFile:
    """`created` names the files, folders and keys that `install` made; only those are removed once they are empty."""

    def __init__(self, path: Path, created: set[str]) -> None:
        self.path, self._created = path, created
        self.before = read_text(path)
        self._text = (self.before or "").removeprefix(_BOM)
        self._is_toml = path.suffix == ".toml"
        try:
            self._values: Any = tomllib.loads(self._text) if self._is_toml else json.loads(self._text.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise unusable(path, f"is not valid {'TOML' if self._is_toml else 'JSON'} ({error})") from None
        if not isinstance(self._values, dict):
            raise unusable(path, "does not hold settings")
        self._blank = f"{path}#blank:"  # what a JSON file without a value held follows this, in `created`
        if self.before is not None and not self._is_toml and not self._text.strip():
            created.add(self._blank + self.before)

    def text(self) -> str:
        if self.is_empty and (blanks := [name for name in self._created if name.startswith(self._blank)]):
            return blanks[0].removeprefix(self._blank)
        bom = _BOM if (self.before or "").startswith(_BOM) else ""
        return bom + (self._text if self._is_toml else rewrite(self._text, self._values))

    @property
    def is_empty(self) -> bool:
        return not self._values

    def add(self, entry: Items | Table | Default) -> None:
        match entry:
            case Default():
                if entry.key not in self._values:
                    self._values[entry.key] = entry.value
                    self._created.add(self._name((entry.key,)))
            case Table():
                table = self._reach(entry.keys, dict, create=True)
                for key, value in entry.wanted.items():
                    table[key] = _merged(key, table.get(key), value)
                self._write_toml(entry, table)
            case Items():
                items = self._reach(entry.keys, list, create=True)
                if list(self.ours(entry)) != [member for item in entry.wanted for member in _members(item)]:
                    # Where the old ones were, so that the user's own keep their positions.
                    at = next((at for at, item in enumerate(items) if not _without(entry, [item])), len(items))
                    items[:] = [*_without(entry, items[:at]), *entry.wanted, *_without(entry, items[at:])]

    def remove(self, entry: Items | Table | Default) -> None:
        match entry:
            case Default():
                if list(self._values) == [entry.key] and self._name((entry.key,)) in self._created:
                    del self._values[entry.key]
                return
            case Table():
                if (parent := self._reach(entry.keys[:-1], dict)) is not None:
                    parent.pop(entry.keys[-1], None)
                    self._write_toml(entry, None)
            case Items():
                if (items := self._reach(entry.keys, list)) is not None:
                    items[:] = _without(entry, items)
        for depth in range(len(entry.keys), 0, -1):
            keys = entry.keys[:depth]
            parent = self._reach(keys[:-1], dict)
            if parent and keys[-1] in parent and not parent[keys[-1]] and self._name(keys) in self._created:
                del parent[keys[-1]]

    def ours(self, entry: Items) -> Iterator[Any]:
        """What the list holds of tyl's now."""
        items = self._reach(entry.keys, list) or []
        return (member for item in items for member in _members(item) if entry.is_ours(member))

    def _reach(self, keys: tuple[str, ...], kind: type, *, create: bool = False) -> Any:
        found = self._values
        for depth, key in enumerate(keys, 1):
            expected = kind if depth == len(keys) else dict
            if key not in found:
                if not create:
                    return None
                found[key] = expected()
                self._created.add(self._name(keys[:depth]))
            found = found[key]
            if not isinstance(found, expected):
                shape = "a list" if expected is list else "a table"
                raise unusable(self.path, f"has a `{'.'.join(keys[:depth])}` that is not {shape}")
        return found

    def _write_toml(self, entry: Table, table: dict[str, Any] | None) -> None:
        if self._is_toml:
            parent, name = entry.keys
            if (text := with_table(self._text, parent, name, table)) is None:
                raise unusable(self.path, f"does not write its servers as [{parent}.NAME] tables")
            self._text = text

    def _name(self, keys: tuple[str, ...]) -> str:
        return f"{self.path}#{'.'.join(keys)}"


class _Member(NamedTuple):
    space: str  # before it
    label: str  # `"key": `, or nothing in a list
    key: str
    value: Any
    text: str


def read_text(path: Path) -> str | None:
    """None where there is no such file."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise unusable(path, f"cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise unusable(path, "is not UTF-8 text") from None


def unusable(path: Path, fault: str) -> TylError:
    return TylError(f"{path} {fault}, so this client's settings were left alone; correct that and try again.")


def _merged(key: str, old: Any, wanted: Any) -> Any:
    """The command is tyl's to set. For any other key, what the user has chosen stands."""
    if key == "command" or old is None:
        return wanted
    return {**wanted, **old} if isinstance(wanted, dict) and isinstance(old, dict) else old


def _members(item: Any) -> list[Any]:
    """The hooks of a group, or any other item alone."""
    group = item.get(HOOKS) if isinstance(item, dict) else None
    return group if group and isinstance(group, list) else [item]


def _without(entry: Items, items: list[Any]) -> list[Any]:
    """The items that are not tyl's. A group that holds the user's hooks too is kept with those."""
    kept = []
    for item in items:
        others = [member for member in _members(item) if not entry.is_ours(member)]
        if others:
            kept.append(item if others == _members(item) else {**item, HOOKS: others})
    return kept


def rewrite(text: str, value: Any) -> str:
    """`text` must be valid JSON, or blank."""
    body = text.strip()
    line_end = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r"\n([ \t]+)", body)) else "  "
    if not body:
        return _fresh(value, line_end, step) + line_end
    before, _, after = text.partition(body)
    return before + _changed(body, value, line_end, step) + after


def _changed(text: str, value: Any, margin: str, step: str) -> str:
    """`margin` is the line end and indent of the line on which the value starts."""
    old = json.loads(text)
    if json.dumps(old) == json.dumps(value):
        return text
    if not (old and value and type(old) is type(value) and isinstance(value, dict | list)):
        return _fresh(value, margin, step)
    members, closing = _written_members(text)
    space = members[-1].space if len(members) > 1 else members[0].space or " "
    parts = []
    for key, item in value.items() if isinstance(value, dict) else (("", item) for item in value):
        same = [m for m in members if (m.key == key if isinstance(value, dict) else m.value == item)]
        if same:
            parts.append(same[-1].space + same[-1].label + _changed(same[-1].text, item, same[-1].space, step))
        else:
            label = f"{json.dumps(key)}: " if isinstance(value, dict) else ""
            parts.append(space + label + _fresh(item, space, step))
    return text[0] + members[0].space + ",".join(parts).lstrip() + closing


def _fresh(value: Any, margin: str, step: str) -> str:
    if "\n" not in margin:
        return json.dumps(value, ensure_ascii=False)
    last_line = margin[max(margin.rfind("\r\n"), 0) if "\r\n" in margin else margin.rfind("\n") :]
    return json.dumps(value, ensure_ascii=False, indent=step).replace("\n", last_line)


def _written_members(text: str) -> tuple[list[_Member], str]:
    """The members of an object or a list that has some, and the text after the last."""
    members, at = [], 0
    while text[at] in "{[,":
        start = value_start = _after_space(text, at + 1)
        key = ""
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            value_start = _after_space(text, _after_space(text, key_end) + 1)
        value, end = _DECODER.raw_decode(text, value_start)
        members.append(_Member(text[at + 1 : start], text[start:value_start], key, value, text[value_start:end]))
        at = _after_space(text, end)
    return members, text[end:]


def _after_space(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at
