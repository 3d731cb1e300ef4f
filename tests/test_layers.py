"""Imports point downwards only, and the quick paths load nothing heavy."""

import ast
import json
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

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
HEAVY = {"numpy", "yaml", "markdown_it", "git", "anthropic", "mcp", "tree_sitter", "dataclasses", "tomlkit"}
FOR_WRITING = {"hashlib", "shutil", "tyl.vault.commits", "tyl.vault.held_notes", "tyl.vault.notes.reader"}
FOR_READING = {"typing", "sqlite3", "subprocess", "datetime", "tantivy", "tyl.primer.lines"}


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


def test_quick_paths_load_only_what_they_use(box):
    project = box.project()
    box.tyl("remember", "Billing runs at night", cwd=project)
    box.hook("SessionStart", project, "earlier", source="startup")
    box.settle()

    def loaded(*words, **payload):
        stdin = json.dumps({**payload, "session_id": "s", "cwd": str(project)})
        report = box.run(sys.executable, "-X", "importtime", "-m", "tyl", *words, cwd=project, stdin=stdin).stderr
        box.settle()
        return {line.rpartition("|")[2].strip() for line in report.splitlines()}

    for modules in (
        loaded("recall", "billing"),
        loaded("hook", hook_event_name="SessionStart", source="startup"),
        loaded("hook", hook_event_name="UserPromptSubmit", prompt="how is billing done?"),
    ):
        assert "sqlite3" in modules
        assert modules & (HEAVY | FOR_WRITING) == set()
    for call in (
        {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "README"}},
        {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm ci"}},
    ):
        first, later = loaded("hook", **call), loaded("hook", **call)
        assert "sqlite3" in first
        assert first & (HEAVY | FOR_WRITING) == set()
        assert later & (HEAVY | FOR_WRITING | FOR_READING) == set()
