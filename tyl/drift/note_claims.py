"""Check what a vault's notes say as a project's own files are checked, for all that anchors do not cover.

Hooks load this module, and serve what was last found.
"""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tyl.drift.code.verdicts import cache_file, load, store
from tyl.drift.code_checks import Effort
from tyl.drift.findings import Finding, FindingKind
from tyl.host.projects import head_mark
from tyl.vault.jobs import Job, ask
from tyl.vault.notes.note import CHRONICLE_TYPES, Note
from tyl.vault.vault import Vault
lazy from tyl.drift.claims.evidence import Flaw
lazy from tyl.drift.claims.markdown_lines import Form, read_lines
lazy from tyl.drift.kept_findings import edits_mark
lazy from tyl.drift.stale_lines import flaws, stale_line

_MAY_CLAIM = r"[`/_]|\w\.\w|[a-z][A-Z]|\d"


def claim_findings(vault: Vault, root: Path, notes: Sequence[Note], effort: Effort) -> dict[str, list[Finding]]:
    """By path. What was found is kept until the note or HEAD changes, or a thorough check sees other edits."""
    notes = [note for note in notes if note.project and note.type not in CHRONICLE_TYPES]
    marks = {note.path: _mark(note) for note in notes if re.search(_MAY_CLAIM, f"{note.title} {note.body}")}
    if not marks:
        return {}
    file, head = cache_file(vault, "claims", str(root), Finding._fields), head_mark(root)
    rows = {path: row for path, row in (load(file) or {}).items() if row[0] == marks.get(path)}
    # Without a thorough check, what was found is also looked at again, since an edit may have mended it.
    looks = effort is Effort.THOROUGH or (effort is Effort.SURE and any(row[3] for row in rows.values()))
    edits = edits_mark(root) if looks else None
    fresh = {path for path, row in rows.items() if row[1] == head and edits in (None, row[2])}
    if outdated := [note for note in notes if note.path in marks and note.path not in fresh]:
        if effort is Effort.QUICK:
            ask(vault, Job.DRIFT, str(root))
        else:
            edits, found = edits_mark(root) if edits is None else edits, _check(root, outdated)
            rows |= {note.path: (marks[note.path], head, edits, found[note.path]) for note in outdated}
            kept = {path: row for path, row in (load(file) or {}).items() if (vault.root / path).exists()}
            store(file, kept | rows)
    names = {note.path: note.name for note in notes}
    return {
        path: [Finding(names[path], FindingKind(kind), *rest) for _, kind, *rest in row[3]]
        for path, row in rows.items()
    }


def _origin_in(root: Path, note: Note) -> str:
    """The file of the project that a note was imported from, if any."""
    file = root / os.path.expanduser(note.text("origin"))
    return file.relative_to(root).as_posix() if file != root and file.is_relative_to(root) else ""


def _mark(note: Note) -> int:
    return zlib.crc32(ascii((note.title, note.body, note.anchors)).encode())


def _check(root: Path, notes: Sequence[Note]) -> dict[str, list[Finding]]:
    owners = {line: note for note in notes for line in read_lines(_origin_in(root, note), "", note.body)}
    found: dict[str, dict[tuple[str, str], Finding]] = defaultdict(dict)
    for flaw in flaws(root, list(owners)):
        if not _is_left_to_others(note := owners[flaw.line], flaw):
            one = stale_line(flaw)
            mention = one.written if one.kind is FindingKind.MOVED else one.mention
            finding = Finding(note.name, one.kind, mention, one.successor, one.commit, one.message)
            found[note.path].setdefault((one.kind, mention), finding)
    return {note.path: list(found[note.path].values()) for note in notes}


def _is_left_to_others(note: Note, flaw: Flaw) -> bool:
    """An anchor knows which thing was meant, and on which branch. A link may lead to a note."""
    if flaw.span.form is Form.LINK and flaw.kind is FindingKind.MISSING:
        return True
    written = flaw.span.text.removeprefix("./").rstrip("/")
    return not flaw.mention and any(
        f"/{path}".rstrip("/").endswith(f"/{written}") if not symbol else written in symbol.split(".")
        for path, _, symbol in (anchor.partition("#") for anchor in note.anchors)
    )
