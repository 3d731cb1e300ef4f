"""basic-memory: folders of markdown, which say nothing of who wrote them."""

import json
import os
from contextlib import suppress
from pathlib import Path

from tyl.importers.source import Found, Skipped, SourceRequest, read_pages
from tyl.importers.sources.markdown import page_entry
from tyl.sessions.payloads import Payload
from tyl.vault.notes.note import TYPES, Source


def usual_places() -> list[Path]:
    folders = (
        os.environ.get("BASIC_MEMORY_CONFIG_DIR"),
        f"{os.environ.get('XDG_CONFIG_HOME', '~/.config')}/basic-memory",
    )
    for folder in filter(None, (*folders, "~/.basic-memory")):
        if listed := _listed(Path(folder, "config.json").expanduser()):
            return listed
    return [Path(os.environ.get("BASIC_MEMORY_HOME") or "~/basic-memory").expanduser()]


def read(request: SourceRequest) -> Found:
    for root in (_listed(request.path) or [request.path]) if request.path else usual_places():
        if not root.exists():
            yield Skipped(str(root), "there is no such folder")
        for page in read_pages(root):
            if isinstance(page, Skipped):
                yield page
                continue
            entry = page_entry(request, root, page)
            if (kind := entry.header["type"]) == "schema":
                yield Skipped(entry.place, "it is a schema, not a memory")
                continue
            header = {**entry.header, "original_source": page.header.get("source")}
            header |= {} if kind in TYPES else {"type": "note", "kind": kind}
            names = (*entry.names, str(page.header.get("permalink", "")))
            yield entry._replace(header=header, source=Source.AGENT, names=tuple(filter(None, names)))


def _listed(config: Path) -> list[Path]:
    """The folders that a `config.json` names."""
    with suppress(OSError, ValueError):
        if isinstance(projects := Payload(json.loads(config.read_bytes())).get("projects"), dict):
            paths = (Payload(each).text("path") or Payload(each).text() for each in projects.values())
            return [Path(path).expanduser() for path in paths if path]
    return []
