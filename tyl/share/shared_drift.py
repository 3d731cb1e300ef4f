"""What `tyl drift` checks of a project's shared notes: their lines, and that `AGENTS.md` says what they say."""

from collections.abc import Sequence
from pathlib import Path

from tyl.drift.findings import FindingKind
from tyl.drift.stale_lines import StaleLine
from tyl.host.projects import Project
from tyl.share.agents_block import AGENTS_FILE, BEGIN, block_span, is_out_of_date, read_inside, real_name
from tyl.share.sharing import folder_of, plan_files, require_within_limits, write_project_files
from tyl.vault.notes.note import SHARED_FOLDER, Note, Status
from tyl.vault.shared_notes import shared_folder

_OUT_OF_DATE = f"tyl's block does not say what the notes in {SHARED_FOLDER}/ say."


def shared_files(project: Project) -> list[str]:
    """Those that can be read and still hold, from the project's root."""
    notes = (note for note in _notes(project) if note.status is Status.CURRENT and note.body and not note.problems)
    return [Path(note.path).relative_to(project.root).as_posix() for note in notes]


def with_block_checked(project: Project, lines: Sequence[StaleLine]) -> list[StaleLine]:
    """A line of the block is a copy, so its fault is reported in its note."""
    root, notes = project.root, _notes(project)
    if not notes and not (root / AGENTS_FILE).resolve().is_relative_to(root):
        return list(lines)
    file, span = real_name(root, AGENTS_FILE), block_span(read_inside(root, AGENTS_FILE))
    kept = [one for one in lines if one.file != file or one.line - 1 not in span]
    if is_out_of_date(root, notes):
        place = (file, span.start + 1, 1)
        kept.append(StaleLine(*place, FindingKind.DIFFERS, BEGIN, None, None, _OUT_OF_DATE, BEGIN, BEGIN, None))
    return kept


def renew_block(project: Project) -> None:
    """Only where there is one, or should be."""
    if with_block_checked(project, ()):
        write_project_files(folder := folder_of(project), plan_files(folder))


def _notes(project: Project) -> list[Note]:
    if not (folder := shared_folder(project)):
        return []
    require_within_limits(folder)
    return folder.notes()
