"""A command's dealings with the terminal: JSON or quiet, aligned text out, and a yes or an edited text in."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
lazy import subprocess
lazy import tempfile
lazy from pathlib import Path
lazy from typing import Any, Literal

from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
lazy from tyl.host import git
lazy from tyl.host.errors import TylError

type Style = Literal["bold", "dim", "red", "green", "yellow", "cyan"]

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


class Report(NamedTuple):
    data: object  # for --json: records, mappings and lists; None prints nothing
    text: str
    status: int = 0


def is_coloured() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def styled(text: str, style: Style) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if text and is_coloured() else text


def harmless(text: str) -> str:
    """Without the control sequences with which a note could take over the terminal."""
    if text.replace("\n", "").isprintable():
        return text
    own = r"(?!\x1b\[(?:[012]|3[1236])m)" if is_coloured() else ""
    return re.sub(rf"{own}[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def table(rows: Iterable[Sequence[str]]) -> str:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in cells)


def tell(message: str) -> None:
    """Say something beside the result, so that --json stays clean."""
    print(harmless(message), file=sys.stderr)


def agrees(question: str) -> bool:
    """Only call this when `is_interactive()`."""
    return input(f"{harmless(question)} [y/N] ").strip().lower() in ("y", "yes")


def edit_text(text: str, name: str) -> str:
    """What the user makes of `text` in the editor that git would open."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not is_interactive():
        raise TylError("There is no terminal to edit in; set EDITOR, or change the file itself.")
    with tempfile.TemporaryDirectory() as folder:
        editor = editor or git.run(Path(folder), "var", "GIT_EDITOR").strip()
        file = Path(folder, name)
        file.write_bytes(git.encode(text))
        # An editor is named in sh's syntax, which git can run on every system.
        if subprocess.run(["git", "-c", f"alias.tyl-edit=!{editor}", "tyl-edit", file], check=False).returncode:
            raise TylError(f"The editor ({editor}) failed, so nothing was changed; set EDITOR to another.")
        return git.decode(file.read_bytes())


def plain(value: object) -> Any:
    """A record becomes an object, field by field. An optional mapping that is empty is left out."""
    if isinstance(value, str):
        return str(value) if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, tuple) and (names := getattr(value, "_fields", None)):
        defaults = getattr(value, "_field_defaults", {})
        return {
            name: plain(item) for name, item in zip(names, value, strict=True) if not item == {} == defaults.get(name)
        }
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
