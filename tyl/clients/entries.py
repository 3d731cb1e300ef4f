"""The things that tyl adds to a client's settings. Each can add itself, and take itself out again."""

import json
import re
import shlex
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from pathlib import Path, PurePath
lazy from typing import Any

from tyl.host.files import config_folder
from tyl.host.records import NamedTuple
from tyl.primer.session_start import PARTS

HOOKS = "hooks"
MARK = "Written by `tyl install`."
HOOK_SECONDS = 10
_END_SECONDS = 3  # all that Codex allows when a session ends
_HOOK_COMMAND = re.compile(
    r"""(.*(?<![\w.-])tyl(?:\.exe)?['"]?) hook(?: --part \d+| --background)?"""
    r"(?: \|\| test ! -d (?:\S+|'.*tyl'))?(?: \|\| echo '[^']*')?(?:; exit 0)?"
)
_GONE = "tyl · Memory has stopped, since tyl no longer runs from where it was installed; run `tyl install` again."
_PLUGIN_PROGRAM = re.compile(r'const TYL = (".*")')


class Items(NamedTuple):
    """tyl's members of a list."""

    file: Path
    keys: tuple[str, ...]
    wanted: list[Any]
    is_ours: Callable[[Any], bool]
    what: str


class Table(NamedTuple):
    """A table that is all tyl's. Keys that the user adds to it survive another `install`."""

    file: Path
    keys: tuple[str, ...]
    wanted: Mapping[str, Any]
    what: str


class Default(NamedTuple):
    """A top-level key that the client requires of the file."""

    file: Path
    key: str
    value: object


class OwnFile(NamedTuple):
    """A file that is all tyl's for as long as it holds the `MARK`."""

    file: Path
    text: str
    what: str


Entry = Items | Table | Default | OwnFile


def hooks(
    file: Path,
    events: Iterable[str],
    program: Path,
    *,
    grouped: bool,
    powershell: bool,
    only: Mapping[str, str] = {},
    only_if: Mapping[str, Mapping[str, str]] = {},
    background: Mapping[str, str] = {},
    options: Callable[[str, int], Mapping[str, object]] = lambda event, seconds: {"timeout": seconds},
    shell_free: bool = False,
    says_if_gone: bool = False,
    never_fail: Container[str] = (),
) -> Iterator[Items]:
    """Codex trusts a hook by its fields and its position, so neither may depend on tyl's version.

    By event, `only` matches the tools that the agent waits for, and `background` those that are merely captured.
    `only_if` has more tools to wait for, each with its condition.
    """

    def handler(event: str, *words: str) -> dict[str, object]:
        line = " ".join((quoted(program, powershell=powershell and sys.platform == "win32"), "hook", *words))
        if sys.platform != "win32":  # silent on a machine that never had tyl, such as a container with these settings
            line += f" || test ! -d {shlex.quote(str(config_folder()))}"
        if says_if_gone and event == "SessionStart" and not words:  # a hook that runs at all exits 0
            line += f" || echo {shlex.quote(json.dumps({'systemMessage': _GONE}, ensure_ascii=False))}"
        if event in never_fail:  # the same to bash and to PowerShell
            line += "; exit 0"
        command = {"command": str(program), "args": ["hook", *words]} if shell_free else {"command": line}
        return {**command, **options(event, _END_SECONDS if event.endswith("End") else HOOK_SECONDS)}

    for event in events:
        parts = PARTS if event.endswith("Start") else 1
        handlers = [handler(event), *(handler(event, "--part", str(part)) for part in range(2, parts + 1))]
        matcher = {"matcher": only[event]} if event in only else {}
        wanted: list[Any] = [{**each, **matcher} for each in handlers]
        if grouped:
            wanted = [{**matcher, HOOKS: [{"type": "command", **each} for each in handlers]}]
        for tool, condition in only_if.get(event, {}).items():
            wanted.append({"matcher": tool, HOOKS: [{"type": "command", **handler(event), "if": condition}]})
        if event in background:
            capturing = {"type": "command", **handler(event, "--background"), "async": True}
            wanted.append({"matcher": background[event], HOOKS: [capturing]})
        yield Items(file, (HOOKS, event), wanted, lambda item: hook_program(item) is not None, HOOKS)


def server(file: Path, table: str, program: Path, **options: object) -> Table:
    return Table(file, (table, "tyl"), {"command": str(program), "args": ["mcp"], **options}, "MCP server")


def skills(folder: Path) -> Iterator[OwnFile]:
    for source in sorted(Path(__file__).with_name("skills").glob("*.md")):
        text = source.read_text(encoding="utf-8")
        yield OwnFile(folder / "skills" / source.stem / "SKILL.md", text, f"{source.stem} skill")


def plugin(file: Path, source: Path, program: Path) -> OwnFile:
    """JavaScript that runs the hooks."""
    named = f"const TYL = {json.dumps(str(program))}"
    return OwnFile(file, _PLUGIN_PROGRAM.sub(lambda _: named, source.read_text(encoding="utf-8")), HOOKS)


def plugin_program(text: str) -> str:
    return str(json.loads(found[1])) if (found := _PLUGIN_PROGRAM.search(text)) else ""


def quoted(program: PurePath, *, powershell: bool) -> str:
    """A program as the first word of a command line. With forward slashes, a plain path suits every shell."""
    path = program.as_posix()
    if powershell and not re.fullmatch(r"[\w:./-]+", path):
        return "& '{}'".format(re.sub("['‘’‚‛]", r"\g<0>\g<0>", path))
    return path if powershell else shlex.quote(path)


def hook_program(handler: object) -> str | None:
    """The tyl that a hook's entry runs; None if the entry is not tyl's."""
    command = handler.get("command") if isinstance(handler, dict) else None
    words = handler.get("args") if isinstance(handler, dict) else None
    if isinstance(command, str) and isinstance(words, list):
        return command if _HOOK_COMMAND.fullmatch(" ".join(map(str, (command, *words)))) else None
    if not isinstance(command, str) or not (found := _HOOK_COMMAND.fullmatch(command)):
        return None
    if found[1].startswith("& '"):
        return re.sub(r"(['‘’‚‛])\1", r"\1", found[1][3:-1])
    try:
        return shlex.split(found[1])[-1]
    except ValueError:
        return None
