"""Imports point downwards only, and the quick paths load nothing heavy."""

import ast
import json
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import tyl

PACKAGE = Path(tyl.__file__).parent
# From the bottom. A module may import from its own package and from those before it.
PACKAGES = """
    host search vault guards drift review recall remember share mind history sync sessions primer
    purge importers dream export clients health output worker site mcp hooks cli __main__
""".split()  # noqa: SIM905
SOURCES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(file.read_bytes())
    for file in PACKAGE.rglob("*.py")
    if file.name != "__init__.py"
}
HEAVY = {"numpy", "yaml", "markdown_it", "git", "anthropic", "mcp", "tree_sitter", "filelock", "dataclasses", "tomlkit"}


def imports(module):
    """Of tyl's own modules, wherever the import stands: in a function or under TYPE_CHECKING too."""
    named = set()
    for node in ast.walk(SOURCES[module]):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            named |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            named |= {alias.name for alias in node.names}
    return named & SOURCES.keys()


def height(module):
    return PACKAGES.index(module.split(".")[1])


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_imports_point_downwards():
    assert [(module, used) for module in SOURCES for used in imports(module) if height(used) > height(module)] == []


def test_no_modules_import_each_other():
    order = TopologicalSorter({module: imports(module) for module in SOURCES}).static_order()
    assert set(order) == SOURCES.keys()  # a cycle raises an error that names it


def test_no_module_or_public_class_has_the_name_of_another():
    classes = (node.name for tree in SOURCES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert repeated(module.rpartition(".")[2] for module in SOURCES) == []
    assert repeated(name for name in classes if not name.startswith("_")) == []


@pytest.mark.parametrize(
    ("words", "payload"),
    [
        (["recall", "billing"], {}),
        (["hook"], {"hook_event_name": "SessionStart", "source": "startup"}),
        (["hook"], {"hook_event_name": "UserPromptSubmit", "prompt": "how is billing done?"}),
        (["hook"], {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "README"}}),
        (["hook"], {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm ci"}}),
    ],
)
def test_hooks_and_keyword_recall_load_nothing_heavy(box, words, payload):
    project = box.project()
    box.tyl("remember", "Billing runs at night", cwd=project)
    box.hook("SessionStart", project, "earlier", source="startup")
    box.settle()
    stdin = json.dumps({**payload, "session_id": "s", "cwd": str(project)})
    report = box.run(sys.executable, "-X", "importtime", "-m", "tyl", *words, cwd=project, stdin=stdin).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "sqlite3" in loaded
    assert loaded & HEAVY == set()
