"""Answers of the index that are kept in a file, for the hooks that run with every tool call and cannot open it."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
lazy from zlib import crc32

from tyl.host import local_state
from tyl.host.files import write_atomic
from tyl.host.projects import head_mark
from tyl.vault.vault import SETTINGS_FILE, Vault
lazy from tyl.vault.index.freshness import peek_index
lazy from tyl.vault.index.queries import Index


def kept_listing(vault: Vault, file: Path, listing: Callable[[Index], str]) -> str | None:
    """Good until a commit, or a change to the settings or the index. None while the index is behind."""
    head, index = head_mark(vault.root), vault.state / local_state.INDEX
    if vault.shared:  # each checkout has its own
        head += f"{vault.shared.path} {vault.shared.stamp()}"
        file = index / "listings" / f"{file.name}-{crc32(vault.shared.path.encode()):08x}"
    with suppress(OSError, ValueError, LookupError):
        first_line, _, text = file.read_bytes().decode().partition("\n")
        header = json.loads(first_line)
        if header["tip"] == head and all(_signature(source) == seen for source, seen in header["sources"].items()):
            return text
    watched = (vault.root / SETTINGS_FILE, index, *index.glob("*/catalog*"))
    sources = {str(source): _signature(source) for source in watched}
    if (fresh := peek_index(vault, listing)) is not None:
        with suppress(OSError):
            write_atomic(file, f"{json.dumps({'tip': head, 'sources': sources})}\n{fresh}", durable=False)
    return fresh


def _signature(path: str | Path) -> list[int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return [found.st_mtime_ns, found.st_size]
