"""Change a note in your editor, and commit it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tyl.cli.options import add_note, caller_of, on_note
from tyl.host.errors import TylError
from tyl.host.secrets.redact import redact
from tyl.output.reports import redacted_text
from tyl.output.terminal import Report, edit_text
from tyl.recall.lookup import find_note
from tyl.remember.agent_edits import keep_unsaved
from tyl.remember.curating import replace_text
from tyl.vault.vault import require_person

EXAMPLE = "tyl edit soul"


def arguments(parser: ArgumentParser) -> None:
    add_note(parser)


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    require_person(caller, "edit a note")
    note = on_note(args, "Edit", find_note)
    caller.vault.require_included(note.path)
    before = caller.vault.read(note.path)
    after = edit_text(before, Path(note.path).name)
    try:
        edited = replace_text(caller, note, before, after)
    except TylError as error:
        kept = keep_unsaved(caller.vault, note.path, redact(after).text)
        raise TylError(f"{error} Your text is in {kept}.") from error
    return Report(edited, "\n".join([f"{edited.action.title()}: {edited.name}", *redacted_text(edited.redacted)]))
