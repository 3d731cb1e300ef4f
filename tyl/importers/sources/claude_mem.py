"""claude-mem: a SQLite database of a model's observations and session summaries."""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from tyl.host.errors import TylError
from tyl.host.projects import Project
from tyl.importers.source import PRIVATE, Found, FoundNote, Skipped, SourceRequest, damaged, first_day, origin
from tyl.sessions.payloads import Payload

Row = dict[str, str]

_FILE = "claude-mem.db"
_MOVED = "CLAUDE_MEM_DATA_DIR"
_TYPES = {"decision": "decision", "bugfix": "lesson", "security_alert": "lesson", "security_note": "lesson"}
_SUMMARY_PARTS = ("request", "investigated", "learned", "completed", "next_steps", "notes")


def usual_place() -> Path:
    folder = os.environ.get(_MOVED)
    with suppress(OSError, ValueError):
        settings = Payload(json.loads((Path.home() / ".claude-mem" / "settings.json").read_bytes()))
        folder = folder or settings.text("env", _MOVED) or settings.text(_MOVED)
    return Path(folder or "~/.claude-mem").expanduser() / _FILE


def read(request: SourceRequest) -> Found:
    path = request.path or usual_place()
    file = path / _FILE if path.is_dir() else path
    if not file.is_file():
        raise TylError(f"There is no {file}; give the path of claude-mem's database.")
    observations, summaries = _tables(file)
    projects: dict[str, Project] = {}
    for table, rows in (("observation", observations), ("summary", summaries)):
        for row in rows:
            place = f"{origin(file)}: {table} {row.get('id')}"
            if row.get("type") == "sensitive" and not request.private:
                yield Skipped(place, PRIVATE)
                continue
            name = (row.get("merged_into_project") or row.get("project", "")).partition("/")[0]
            if name not in projects:
                projects[name] = request.projects.named(name)
            body, header = _observation(row) if table == "observation" else _summary(row)
            header |= {"created": first_day(row.get("created_at")), "original_project": name, "origin": origin(file)}
            key = f"claude-mem {table} {row.get('id')} {row.get('created_at')}"
            yield FoundNote(place, key, body, header, project=projects[name])


def _tables(file: Path) -> tuple[list[Row], list[Row]]:
    """From a copy, since even a reader of a database in WAL mode leaves files beside it."""
    with tempfile.TemporaryDirectory() as folder:
        for ending in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{file}{ending}", Path(folder, _FILE + ending))
        try:
            with closing(sqlite3.connect(Path(folder, _FILE))) as db:
                db.execute("SELECT project, created_at FROM observations LIMIT 0")  # which every version has
                has_summaries = db.execute("PRAGMA table_info(session_summaries)").fetchall()
                return _rows(db, "observations"), _rows(db, "session_summaries") if has_summaries else []
        except sqlite3.Error as error:
            raise damaged(origin(file), f"is not a whole claude-mem database ({error})") from None


def _rows(db: sqlite3.Connection, table: str) -> list[Row]:
    """Older databases lack some columns."""
    rows = db.execute(f"SELECT * FROM {table}")
    names = [column[0] for column in rows.description]
    return [{name: str(value) for name, value in zip(names, row, strict=True) if value is not None} for row in rows]


def _observation(row: Row) -> tuple[str, dict[str, object]]:
    subtitle = "" if row.get("subtitle") == "Manual memory" else row.get("subtitle")
    facts = "\n".join(f"- {fact}" for fact in _list(row.get("facts", "")))
    files = dict.fromkeys(_list(row.get("files_modified", "")))
    changed = f"Changed: {', '.join(f'`{file}`' for file in files)}" if files else ""
    body = "\n\n".join(filter(None, (subtitle, row.get("narrative") or row.get("text"), facts, changed)))
    tags = ["-".join(tag.split()) for tag in (row.get("type", ""), *_list(row.get("concepts", "")))]
    return body, {"type": _TYPES.get(row.get("type", ""), "fact"), "title": row.get("title"), "tags": tags}


def _summary(row: Row) -> tuple[str, dict[str, object]]:
    parts = (f"**{name.replace('_', ' ').capitalize()}:** {row[name]}" for name in _SUMMARY_PARTS if row.get(name))
    return "\n\n".join(parts), {"type": "session", "title": row.get("request")}


def _list(written: str) -> list[str]:
    """A JSON array, or one bare item."""
    with suppress(ValueError):
        if isinstance(items := json.loads(written), list):
            return [str(item) for item in items]
    return [written] if written else []
