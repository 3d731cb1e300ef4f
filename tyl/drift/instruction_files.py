"""Which files of a project are instructions for agents. Hooks load this module."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from tyl.host import git

# The group is the folder that the file applies to.
_INSTRUCTIONS = (
    r"(|.*?/)(?:(?:\.claude/)?(?:CLAUDE(?:\.local)?|AGENTS(?:\.override)?)\.md|GEMINI\.md|\.claude/rules/.+\.md"
    r"|\.cursor/rules/.+\.mdc?|\.cursorrules|\.github/copilot-instructions\.md)"
)
_USUAL = (
    "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".claude/AGENTS.md", "GEMINI.md", ".github/copilot-instructions.md",
    ".cursorrules",
)  # fmt: skip
BEGIN, END = "<!-- tyl:begin -->", "<!-- tyl:end -->"  # around what tyl itself writes into AGENTS.md
RULE_FOLDERS = (".claude/rules", ".cursor/rules")
IMPORT_DEPTH = 4  # of `@path` lines
PERSONAL = ("CLAUDE.local.md", "AGENTS.override.md")  # which git is usually told to ignore
_OF_ANOTHER_PROJECT = r"(^|/)(node_modules|vendor|third_party|testdata|(__)?fixtures(__)?|templates?/[^/]+)/"


def is_instruction_file(path: str) -> bool:
    """`path` is from the project's root, with forward slashes."""
    return bool(re.fullmatch(_INSTRUCTIONS, path)) and not re.search(_OF_ANOTHER_PROJECT, path)


def without_block(text: str) -> str:
    """It only repeats the shared notes, which are served and checked themselves. Every line keeps its number."""
    return re.sub(rf"(?ms)^{BEGIN}\r?$(?:(?!{BEGIN}).)*?^{END}", lambda block: "\n" * block[0].count("\n"), text)


def applies_to(path: str) -> str:
    """The folder that a file speaks of, with its last slash; empty for the whole project."""
    found = re.fullmatch(_INSTRUCTIONS, path)
    return found[1] if found else path[: path.rfind("/") + 1]


def folders_down_to(paths: Iterable[str]) -> list[str]:
    """The project's root and the folders that hold these paths, the outermost first."""
    above = {path[: at + 1] for path in paths for at, sign in enumerate(path) if sign == "/"}
    return sorted({"", *above}, key=lambda folder: (folder.count("/"), folder))


def files_in(root: Path, folder: str) -> list[str]:
    """Those that apply to one folder, whether or not git tracks them. Starts no process."""
    paths = [folder + name for name in (*_USUAL, *PERSONAL)]
    for rules in (root / folder / name for name in RULE_FOLDERS):
        paths += sorted(file.relative_to(root).as_posix() for file in rules.rglob("*.md*")) if rules.is_dir() else []
    return [path for path in paths if os.path.isfile(root / path) and is_instruction_file(path)]


def instruction_files(root: Path) -> list[str]:
    """Nested ones too, the outermost first. A link is left out if it leads out of the project. Starts git once.

    Those at the root count even if git ignores them, since clients load them.
    """
    listed = git.fields(git.run(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    paths = {path for path in (*listed, *files_in(root, "")) if is_instruction_file(path)}
    inside = (path for path in paths if (root / path).is_file() and (root / path).resolve().is_relative_to(root))
    return sorted(inside, key=lambda path: (applies_to(path).count("/"), path))
