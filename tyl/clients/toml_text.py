"""Add, replace or remove one table of a TOML text, so that all the rest keeps its bytes and its meaning."""

import re
import tomllib
from contextlib import suppress
lazy from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError


def with_table(text: str, parent: str, name: str, table: dict[str, Any] | None) -> str | None:
    """`[parent.name]` set to `table`, or removed by None. Returns None if no way to write that reads back right."""
    wanted = _values(text, parent)
    if wanted[parent].pop(name, None) == table:
        return text
    if table is not None:
        wanted[parent][name] = table
    # tomlkit alone would do, but a table that it adds among dotted keys swallows the keys that follow.
    for edit in (_as_section, _inline):
        with suppress(ValueError, TOMLKitError):
            if _values(changed := edit(text, parent, name, table), parent) == wanted:
                return changed
    return None


def _values(text: str, parent: str) -> dict[str, Any]:
    return {parent: {}, **tomllib.loads(text, parse_float=str)}  # as a float, nan would differ from itself


def _as_section(text: str, parent: str, name: str, table: dict[str, Any] | None) -> str:
    line_end = "\r\n" if "\r\n" in text else "\n"
    header = rf"^\[{re.escape(parent)}\.{re.escape(name)}[].].*\n?"
    # Comments and blank lines after a section's last key introduce whatever comes next.
    setting = r"(?:^[ \t]*(?:#.*|\r)?\n)*^[ \t]*[^\s#\[].*\n?"
    text = re.sub(rf"(?m)(?:(?:\r?\n)?{header}(?:{setting})*)+", lambda found: _gap(found, line_end), text)
    if table is None:
        return text
    section = tomlkit.dumps({parent: {name: table}}).replace("\n", line_end)
    return f"{text}{line_end}{section}" if text else section


def _gap(section: re.Match[str], line_end: str) -> str:
    """A section goes with the line end before it, unless that is all that parts its neighbours."""
    before, after = section.string[: section.start()], section.string[section.end() :]
    return line_end if before and after and not before.endswith("\n") else ""


def _inline(text: str, parent: str, name: str, table: dict[str, Any] | None) -> str:
    document: Any = tomlkit.parse(text)
    if table is None:
        del document[parent][name]
    else:
        document[parent][name] = table
    return tomlkit.dumps(document)
