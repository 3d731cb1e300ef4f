"""Say what there is to import on this machine, without reading any of it."""

from pathlib import Path

from tyl.host.client_folders import claude_folder, codex_folder
from tyl.host.projects import find_project
from tyl.importers.sources import basic_memory, claude_mem

_INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules", ".cursor/rules", ".cursorrules")


def offers(folder: Path) -> list[str]:
    """The lines for `init`, run in `folder`; none if nothing is found."""
    project, claude, codex = find_project(folder), claude_folder(), codex_folder()
    own = [project.root / name for name in _INSTRUCTIONS] if project else []
    has_instructions = any(
        file.exists() for file in (*own, claude / "CLAUDE.md", claude / "rules", codex / "AGENTS.md")
    )
    has_transcripts = any(claude.glob("projects/*/*.jsonl")) or any(codex.glob("sessions/*/*/*/*.jsonl"))
    found = [
        (any(claude.glob("projects/*/memory/*.md")), "claude-code", "Claude Code's own memory"),
        (has_instructions, "instructions", "CLAUDE.md, AGENTS.md and rules"),
        (has_transcripts, "transcripts", "your sessions of the last 30 days"),
        (claude_mem.usual_place().is_file(), "claude-mem", "claude-mem's observations"),
        (any(each.is_dir() for each in basic_memory.usual_places()), "basic-memory", "basic-memory's notes"),
    ]
    lines = [f"  tyl import {source:14}# {what}" for is_there, source, what in found if is_there]
    return ["", "Found memory to import:", *lines] if lines else []
