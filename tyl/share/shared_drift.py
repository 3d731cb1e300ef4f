"""What `tyl drift` checks of a project's shared notes: their lines, and that `AGENTS.md` says what they say."""

from pathlib import Path

from tyl.drift.findings import FindingKind
from tyl.drift.instruction_files import BEGIN
from tyl.drift.stale_lines import StaleLine
from tyl.host.projects import Project
from tyl.share.agents_block import AGENTS_FILE, block_span, is_out_of_date, read_inside, real_name
from tyl.share.sharing import folder_of, plan_files, require_within_limits, write_project_files
from tyl.vault.notes.note import SHARED_FOLDER, Note, Status
from tyl.vault.shared_notes import shared_folder

_OUT_OF_DATE = f"tyl's block does not say what the notes in {SHARED_FOLDER}/ say."


def shared_files(project: Project) -> list[str]:
    """Those that can be read and still hold, from the project's root."""
    notes = (note for note in _notes(project) if note.status is Status.CURRENT and note.body and not note.problems)
    return [Path(note.path).relative_to(project.root).as_posix() for note in notes]


def block_findings(project: Project) -> list[StaleLine]:
    """One if it is out of date, or missing."""
    root, notes = project.root, _notes(project)
    if (not notes and not (root / AGENTS_FILE).resolve().is_relative_to(root)) or not is_out_of_date(root, notes):
        return []
    place = (real_name(root, AGENTS_FILE), block_span(read_inside(root, AGENTS_FILE)).start + 1, 1)
    return [StaleLine(*place, FindingKind.DIFFERS, BEGIN, None, None, _OUT_OF_DATE, BEGIN, BEGIN, None)]


def renew_block(project: Project) -> None:
    """Only where there is one, or should be."""
    if block_findings(project):
        write_project_files(folder := folder_of(project), plan_files(folder))


def _notes(project: Project) -> list[Note]:
    if not (folder := shared_folder(project)):
        return []
    require_within_limits(folder)
    return folder.notes()
