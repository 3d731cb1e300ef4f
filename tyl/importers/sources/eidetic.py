"""Eidetic: Claude Code's memory folders, with cards that say who wrote them."""

import os
from pathlib import Path

from tyl.importers.source import Found, SourceRequest
from tyl.importers.sources.claude_memory import read_folders, usual_places


def read(request: SourceRequest) -> Found:
    own = Path(os.environ.get("EIDETIC_MEMORY_SYSTEM") or "~/.claude/memory-system").expanduser()
    return read_folders(request, [request.path] if request.path else [*usual_places(request), own])
