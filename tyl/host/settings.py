"""TOML settings files: read with their types checked, and changed without losing comments."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
lazy import tomllib
lazy from copy import deepcopy
lazy from typing import Any

lazy import tomlkit
lazy from tomlkit.exceptions import TOMLKitError

from tyl.host.errors import TylError
from tyl.host.files import config_folder, locked, write_atomic

MAX_BYTES = 200_000
MAX_DOTS = 300  # on a line; the parser's memory grows with the square of a dotted key's parts

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    list: "a list of texts",
}


class Settings:
    """One file. A key is a dotted path such as `dream.auto_accept`, or a tuple where a part holds dots."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def _text(self) -> str:
        try:
            with open(self.path, "rb") as file:
                data = file.read(MAX_BYTES + 1)
        except FileNotFoundError:
            return ""
        if len(data) > MAX_BYTES:
            raise TylError(f"{self.path} is larger than {MAX_BYTES:,} bytes; shorten it.")
        with suppress(UnicodeDecodeError):
            if b"\0" not in data:
                return data.decode("utf-8-sig")
        raise TylError(f"{self.path} is not UTF-8 text; save it as UTF-8.")

    @cached_property
    def _values(self) -> dict[str, Any]:
        for number, line in enumerate(self._text.split("\n"), 1):
            if line.count(".") > MAX_DOTS:
                raise TylError(f"Line {number} of {self.path} has more than {MAX_DOTS} dots; split or shorten it.")
        try:
            return tomllib.loads(self._text)
        except RecursionError:
            raise TylError(f"{self.path} is nested too deeply; take out the extra brackets.") from None
        except ValueError as error:
            raise TylError(f"{self.path} is not valid TOML ({error}); correct that line.") from None

    def get[Value: (bool, int, float, str, list[str])](self, key: str | tuple[str, ...], default: Value) -> Value:
        """The setting, which must be of the same type as `default`."""
        value, kind = self._find(key), type(default)
        if value is None:
            return default
        if (kind is float and type(value) is int) or (kind is list and type(value) is str):
            value = [value] if kind is list else float(value)
        if type(value) is not kind or (isinstance(value, list) and not all(isinstance(item, str) for item in value)):
            raise TylError(f"`{'.'.join(_parts(key))}` in {self.path} must be {_KINDS[kind]}; correct it there.")
        checked: Value = value
        return checked

    def keys(self, table: str | tuple[str, ...]) -> list[str]:
        found = self._find(table)
        if not isinstance(found, dict | None):
            raise self._not_a_table(".".join(_parts(table)))
        return list(found or ())

    def changed(self, key: str | tuple[str, ...], value: object) -> str:
        """The file's text with one setting changed, or removed by None."""
        self.forget()
        wanted = deepcopy(self._values)  # a file that cannot be read is not rewritten
        self._change(wanted, _parts(key), value)
        # Under dotted keys, tomlkit can put a new table's header above a later key, which then belongs to that table.
        for new_table in (tomlkit.table, tomlkit.inline_table):
            with suppress(TOMLKitError, ValueError):
                document = tomlkit.parse(self._text)
                self._change(document, _parts(key), value, new_table)
                if tomllib.loads(text := tomlkit.dumps(document)) == wanted:
                    return text
        name = ".".join(_parts(key))
        raise TylError(f"`{name}` cannot be changed without disturbing the rest of {self.path}; edit it there by hand.")

    def set(self, key: str | tuple[str, ...], value: object) -> None:
        """Write one setting of a file that does not sync. `tyl.toml` is changed by a commit instead."""
        with locked(self.path.with_suffix(".lock")):
            write_atomic(self.path.resolve(), self.changed(key, value))
        self.forget()

    def forget(self) -> None:
        """Read the file again at the next use."""
        for cached in ("_text", "_values"):
            self.__dict__.pop(cached, None)

    def _change(self, table: Any, parts: tuple[str, ...], value: object, new_table: Callable[[], Any] = dict) -> None:
        for part in parts[:-1]:
            if part not in table:
                if value is None:
                    return
                table[part] = new_table()
            if not isinstance(table := table[part], dict):
                raise self._not_a_table(part)
        if value is None:
            table.pop(parts[-1], None)
        else:
            table[parts[-1]] = value

    def _not_a_table(self, name: str) -> TylError:
        return TylError(f"`{name}` in {self.path} must be a table, written [{name}]; correct it there.")

    def _find(self, key: str | tuple[str, ...]) -> Any:
        if key and _parts(key)[0] not in self._text:  # as for most keys, which saves a hook from loading the parser
            return None
        found: Any = self._values
        for part in _parts(key):
            found = found.get(part) if isinstance(found, dict) else None
        return found


def machine_settings() -> Settings:
    return Settings(config_folder() / "config.toml")


def _parts(key: str | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(key.split(".")) if isinstance(key, str) else key
