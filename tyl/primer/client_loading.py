"""Which of a project's instruction files each client loads itself."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
lazy import tomllib

from tyl.drift.instruction_files import applies_to
from tyl.drift.instruction_pages import CODEX_BYTES, InstructionPage, InstructionPassage
from tyl.host.client_folders import claude_folder, codex_folder, gemini_folder

_CLAUDES_OWN = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_COPILOT_EXPANDS = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")


def loads_itself(client: str, root: Path, start: Path, page: InstructionPage) -> bool:
    """In a session that started in `start`: at once, or when the agent first reads a file in the page's folder."""
    name = page.source.removeprefix(applies_to(page.source))
    folder = root / applies_to(page.source)
    at_start = start.is_relative_to(folder)
    if not at_start and not folder.is_relative_to(start):
        return False
    match client:
        case "claude-code" if name in ("AGENTS.md", ".claude/AGENTS.md"):
            own = (above / each for above in (folder, start, *start.parents) for each in _CLAUDES_OWN)
            return not any(os.path.isfile(file) and file.parent != claude_folder() for file in own)
        case "claude-code":
            return name in _CLAUDES_OWN or name.startswith(".claude/rules/")
        case "gemini":
            return name in _gemini_names(start)
        case "copilot" if name in _COPILOT_EXPANDS:
            return not (at_start and name == ".claude/CLAUDE.md")
        case _ if page.is_pulled_in:
            return False
        case "copilot":
            return name == "GEMINI.md" or name.startswith(".claude/rules/")
        case "codex":
            first = _first([folder], ("AGENTS.override.md", "AGENTS.md")) or _first([folder], _codex_fallbacks())
            return at_start and name == first
        case "opencode":
            folders = [above for above in (start, *start.parents) if above.is_relative_to(root)]
            return name == _first(folders if at_start else [folder], ("AGENTS.md", "CLAUDE.md"))
        case "cursor" if name in ("CLAUDE.md", "CLAUDE.local.md"):
            return at_start
        case "cursor":
            return name in ("AGENTS.md", ".cursorrules") or name.endswith(".mdc")
    return False


def loaded_passages(client: str, root: Path, page: InstructionPage) -> Sequence[InstructionPassage]:
    """Of a page that the client loads itself. Codex has one allowance for the files from the root down."""
    if client != "codex":
        return page.passages
    room = _codex_setting("project_doc_max_bytes", CODEX_BYTES)
    with suppress(OSError):
        for above in (root / folder for folder in Path(page.source).parent.parents):
            if name := _first([above], ("AGENTS.override.md", "AGENTS.md", *_codex_fallbacks())):
                room -= os.path.getsize(above / name)
        if os.path.getsize(root / page.path) > room:
            whole_rows = (root / page.path).read_bytes()[: max(room, 0)].count(b"\n")
            return [passage for passage in page.passages if passage.rows[-1][1] <= whole_rows]
    return page.passages


def _first(folders: Sequence[Path], names: Sequence[str]) -> str:
    return next((name for name in names for folder in folders if os.path.isfile(folder / name)), "")


def _gemini_names(start: Path) -> Sequence[str]:
    for folder in (start / ".gemini", gemini_folder()):
        with suppress(OSError, ValueError, LookupError, TypeError):
            names = json.loads((folder / "settings.json").read_bytes())["context"]["fileName"]
            return [names] if isinstance(names, str) else list(names)
    return ["GEMINI.md"]


def _codex_fallbacks() -> Sequence[str]:
    return list(map(str, _codex_setting("project_doc_fallback_filenames", list[object]())))


def _codex_setting[Value](key: str, default: Value) -> Value:
    with suppress(OSError, ValueError, LookupError):
        found = tomllib.loads((codex_folder() / "config.toml").read_text(encoding="utf-8-sig"))[key]
        return found if isinstance(found, type(default)) else default
    return default
