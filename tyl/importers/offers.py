"""Say what there is to import on this machine, without reading any of it."""

from tyl.host.client_folders import claude_folder, codex_folder
from tyl.importers.sources import basic_memory, claude_mem


def offers(*, transcripts: bool = True) -> list[str]:
    """The lines for `init`; none if nothing is found."""
    claude, codex = claude_folder(), codex_folder()
    has_instructions = any(file.exists() for file in (claude / "CLAUDE.md", claude / "rules", codex / "AGENTS.md"))
    has_transcripts = any(claude.glob("projects/*/*.jsonl")) or any(codex.glob("sessions/*/*/*/*.jsonl"))
    found = [
        (any(claude.glob("projects/*/memory/*.md")), "claude-code", "Claude Code's own memory"),
        (has_instructions, "instructions", "your own CLAUDE.md, AGENTS.md and rules"),
        (transcripts and has_transcripts, "transcripts", "your sessions of the last 30 days"),
        (claude_mem.usual_place().is_file(), "claude-mem", "claude-mem's observations"),
        (any(each.is_dir() for each in basic_memory.usual_places()), "basic-memory", "basic-memory's notes"),
    ]
    lines = [f"  tyl import {source:14}# {what}" for is_there, source, what in found if is_there]
    return ["", "Found memory to import:", *lines] if lines else []
