"""The Memory nodes of the Neo4j hooks, as the CSV that Neo4j Browser exports."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from tyl.importers.source import (
    Found,
    FoundNote,
    SourceRequest,
    damaged,
    origin,
    read_text,
    required_day,
    required_path,
)
from tyl.importers.source_projects import UNKNOWN
from tyl.vault.notes.reader import split_header

_EVERYWHERE = ("profile", "tool", "tools", "general")


def read(request: SourceRequest) -> Found:
    file = required_path(request, "the CSV file that Neo4j Browser exports")
    for place, row in _rows(file):
        path, created = row["path"], required_day(place, row.get("updated_at", ""))
        fields, body = split_header(row["content"].replace('\\"', '"'))
        kind = str(fields.get("kind") or path.partition("/")[0]).lower()
        folders = (folder.strip("\" '") for folder in row.get("cwds", "").strip("[]").split(", "))
        projects = {request.projects.at(folder) or UNKNOWN for folder in folders}
        refused = [project for project in projects if request.projects.refusal(project)]
        project = refused[0] if refused else projects.pop() if len(projects) == 1 else UNKNOWN
        header = {
            "type": "fact",
            "title": fields.get("title"),
            "created": created,
            "tags": [kind],
            "origin": origin(file),
        }
        reach = None if kind in _EVERYWHERE and not refused else project
        yield FoundNote(place, f"neo4j {path}", body, header, project=reach, names=(path,))


def _rows(file: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """A spreadsheet may have changed the separator, and put a title above the header."""
    text = read_text(file)
    named = r"""(?:^|[,;\t|])[ "]*(?:m\.)?{}[ "]*(?:[,;\t|]|$)"""
    header = re.search(rf"(?im)^(?=.*{named.format('path')})(?=.*{named.format('content')}).*$", text)
    if not header:
        raise damaged(origin(file), "has no header of CSV with the columns `path` and `content`")
    csv.field_size_limit(len(text) + 1)
    delimiter, above = max(",;\t|", key=header[0].count), text.count("\n", 0, header.start())
    rows = csv.reader(io.StringIO(text[header.start() :]), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        columns = [re.sub("[ -]", "_", name.strip().lower()).removeprefix("m.") for name in next(rows)]
        for cells in rows:
            place = f"{origin(file)}:{above + rows.line_num}"
            row = dict(
                zip(columns, ("" if cell.strip().lower() == "null" else cell.strip() for cell in cells), strict=False)
            )
            if not any(map(str.strip, cells)) or (columns[0] and cells[0].strip().lower() == columns[0]):
                continue
            if len(cells) <= max(map(columns.index, ("path", "content"))) or any(map(str.strip, cells[len(columns) :])):
                raise damaged(place, f"has {len(cells)} cells where the header has {len(columns)}")
            yield place, row
    except csv.Error as error:
        raise damaged(f"{origin(file)}:{above + rows.line_num}", f"is not whole CSV ({error})") from None
