"""Which files of a project are instructions for agents. Hooks load this module."""

import re
from pathlib import Path

from tyl.host import git

# The group is the folder that the file applies to.
_INSTRUCTIONS = (
    r"(|.*?/)(?:(?:\.claude/)?(?:CLAUDE(?:\.local)?|AGENTS(?:\.override)?)\.md|GEMINI\.md|\.claude/rules/.+\.md"
    r"|\.cursor/rules/.+\.mdc?|\.cursorrules|\.github/copilot-instructions\.md)"
)
_PERSONAL = ("CLAUDE.local.md", "AGENTS.override.md")  # which git is usually told to ignore
_OF_ANOTHER_PROJECT = r"(^|/)(node_modules|vendor|third_party|testdata|(__)?fixtures(__)?)/"


def is_instruction_file(path: str) -> bool:
    """`path` is from the project's root, with forward slashes."""
    return bool(re.fullmatch(_INSTRUCTIONS, path)) and not re.search(_OF_ANOTHER_PROJECT, path)


def applies_to(path: str) -> str:
    """The folder that a file speaks of, with its last slash; empty for the whole project."""
    found = re.fullmatch(_INSTRUCTIONS, path)
    return found[1] if found else path[: path.rfind("/") + 1]


def instruction_files(root: Path) -> list[str]:
    """Nested ones too, the outermost first. A link is left out if it leads out of the project. Starts git once."""
    listed = git.fields(git.run(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    paths = {path for path in (*listed, *_PERSONAL) if is_instruction_file(path)}
    inside = (path for path in paths if (root / path).is_file() and (root / path).resolve().is_relative_to(root))
    return sorted(inside, key=lambda path: (applies_to(path).count("/"), path))
