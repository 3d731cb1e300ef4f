"""What a project's manifests and task files declare: commands and dependencies, each with its value."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
lazy from typing import Any

from tyl.drift.code.verdicts import is_prose

type Entries = Mapping[str, str]

_RECIPE = r"(?P<body>(?:\n[ \t].*)*)"


def commands(path: str, text: str) -> Mapping[str, Entries]:
    """By the program that runs them, each name with what it does. Entry points are under the empty name."""
    return _read(_COMMANDS, path, text)


def dependencies(path: str, text: str) -> Entries:
    """Each name in lower case with the versions that are asked for. A language counts as one."""
    return _read(_DEPENDENCIES, path, text).get("", {})


def manifests_among(paths: Iterable[str]) -> list[str]:
    """The outermost first."""
    named = re.compile("|".join(pattern for pattern, _ in (*_COMMANDS, *_DEPENDENCIES)))
    found = (path for path in paths if named.fullmatch(path.rpartition("/")[2]))
    return sorted(
        (path for path in found if not is_prose(path.removesuffix(".txt"))), key=lambda path: (path.count("/"), path)
    )


type Reader = Callable[[str], Iterator[tuple[str, str, object]]]


@lru_cache(maxsize=1024)
def _read(readers: tuple[tuple[str, Reader], ...], path: str, text: str) -> Mapping[str, Entries]:
    found: dict[str, dict[str, str]] = {}
    for pattern, read in readers:
        try:
            for group, name, value in read(text) if re.fullmatch(pattern, path.rpartition("/")[2]) else ():
                found.setdefault(group, {})[name] = str(value)
        except ValueError:  # half an edit declares nothing
            return {}
    return found


def _table(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _tables(data: object, group: str, *paths: str) -> Iterator[tuple[str, str, object]]:
    return ((group, name, value) for path in paths for name, value in _table(data, *path.split(".")).items())


def _npm_commands(text: str) -> Iterator[tuple[str, str, object]]:
    data = json.loads(text)
    yield from _tables(data, "npm", "scripts")
    yield from _tables(data, "", "bin")


def _python_commands(text: str) -> Iterator[tuple[str, str, object]]:
    data = tomllib.loads(text)
    yield from _tables(data, "", "project.scripts", "project.gui-scripts", "tool.poetry.scripts")
    yield from _tables(data, "poe", "tool.poe.tasks")


def _rake_tasks(text: str) -> Iterator[tuple[str, str, object]]:
    namespaces: dict[int, str] = {}  # by indentation
    for found in re.finditer(r"(?m)^( *)(task|namespace)[ (]+[:'\"]?(\w+(?::\w+)*).*(?=((?:\n\1 .*)*))", text):
        indent, keyword, name, body = found.groups()
        namespaces = {depth: outer for depth, outer in namespaces.items() if depth < len(indent)}
        if keyword == "task":
            yield "rake", ":".join((*namespaces.values(), name)), body.strip()
        else:
            namespaces[len(indent)] = name


def _matching(group: str, pattern: str) -> Reader:
    return lambda text: (
        (group, name, found["body"].strip())
        for found in re.finditer(pattern, text, re.MULTILINE)
        for name in found["names"].split()
    )


_COMMANDS: tuple[tuple[str, Reader], ...] = (
    (r"package\.json", _npm_commands),
    (r"pyproject\.toml", _python_commands),
    (r"composer\.json", lambda text: _tables(json.loads(text), "composer", "scripts")),
    (r"\.?mise\.toml", lambda text: _tables(tomllib.loads(text), "mise", "tasks")),
    (r"(GNUm|[Mm])akefile|.+\.mk", _matching("make", rf"^(?P<names>[\w$%][^:=#\n]*)::?(?![:=]).*{_RECIPE}")),
    (r"\.?[Jj]ustfile|.+\.just", _matching("just", rf"^(?:@|alias )?(?P<names>[\w-]+)[^:\n]*:.*{_RECIPE}")),
    (
        r"[Tt]askfile[\w.]*\.ya?ml",
        _matching("task", r"^  ['\"]?(?P<names>[\w:-]+)['\"]?:(?P<body>.*(?:\n   .*)*)"),
    ),
    (r"Rakefile|.+\.rake", _rake_tasks),
)


def _npm_dependencies(text: str) -> Iterator[tuple[str, str, object]]:
    return _tables(json.loads(text), "", "peerDependencies", "devDependencies", "dependencies", "engines")


def _requirements(rows: object) -> Iterator[tuple[str, str, object]]:
    for row in rows if isinstance(rows, list) else ():
        if found := re.match(r"([A-Za-z][\w.-]*)(?:\[.*?\])?\s*([^;#]*)", row if isinstance(row, str) else ""):
            yield "", found[1].lower(), found[2]


def _versions(data: object, *paths: str) -> Iterator[tuple[str, str, object]]:
    for _, name, value in _tables(data, "", *paths):
        yield "", name.lower(), value.get("version", "") if isinstance(value, dict) else value


def _python_dependencies(text: str) -> Iterator[tuple[str, str, object]]:
    data = tomllib.loads(text)
    groups = _table(data, "project", "optional-dependencies") | _table(data, "dependency-groups")
    project = _table(data, "project")
    for rows in (*groups.values(), _table(data, "tool", "uv").get("dev-dependencies"), project.get("dependencies")):
        yield from _requirements(rows)
    yield from _versions(data, "tool.poetry.dependencies", "tool.poetry.group.dev.dependencies")
    if "requires-python" in project:
        yield "", "python", project["requires-python"]


def _cargo_dependencies(text: str) -> Iterator[tuple[str, str, object]]:
    data = tomllib.loads(text)
    for part in (data, *_table(data, "target").values()):
        yield from _versions(part, "dev-dependencies", "build-dependencies", "dependencies", "workspace.dependencies")
    if version := (_table(data, "package") | _table(data, "workspace", "package")).get("rust-version"):
        yield "", "rust", f">={version}"


def _pinned(language: str) -> Reader:
    return lambda text: iter([("", language, text.strip())])


_DEPENDENCIES: tuple[tuple[str, Reader], ...] = (
    (r"package\.json", _npm_dependencies),
    (r"pyproject\.toml", _python_dependencies),
    (r"requirements[\w-]*\.txt", lambda text: _requirements(text.splitlines())),
    (r"Cargo\.toml", _cargo_dependencies),
    (r"go\.mod", _matching("", r"^(?:require |\t)?(?P<names>go|\S+/\S+) v?(?P<body>\d\S*)$")),
    (r"Gemfile", _matching("", r"^\s*gem ['\"](?P<names>[\w-]+)['\"](?P<body>(?:, *['\"][^'\"]*['\"])*)")),
    (r"composer\.json", lambda text: _tables(json.loads(text), "", "require-dev", "require")),
    (r".+\.versions\.toml", lambda text: _versions(tomllib.loads(text), "versions")),
    (r"\.?mise\.toml", lambda text: _versions(tomllib.loads(text), "tools")),
    (r"\.tool-versions", _matching("", r"^(?P<names>\w+?)(?:js|lang)? +(?P<body>\S+)")),
    (r"\.(nvmrc|node-version)", _pinned("node")),
    (r"\.python-version", _pinned("python")),
    (r"\.ruby-version", _pinned("ruby")),
)
