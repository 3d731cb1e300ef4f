"""Try new triggers against the captured sessions, so that one which fits ordinary work does not stop it."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tyl.guards.triggers import CallMatcher, FileEdit, PlannedCall, Triggers
from tyl.vault.events import SHELL, Event, read_events
from tyl.vault.session_folders import list_sessions
from tyl.vault.vault import Vault

MOST_CALLS = 2000  # the latest
CALLS_OF_A_SESSION = 200  # so that one long task does not decide
FEWEST_MATCHES = 10  # fewer may all be the mistake that was just corrected
LARGE_SHARE = 0.05  # of all calls
LARGE_SHARE_OF_FILES = 0.5  # of those that were changed
MOST_FILES, FILE_CHARACTERS = 200, 200_000


def too_broad(vault: Vault, project_ids: Collection[str] | None, triggers: Triggers, paths: Sequence[str]) -> list[str]:
    """Those that match a large share of the calls in these projects, or with None in all."""
    calls = list(islice(_latest_calls(vault, project_ids), MOST_CALLS))
    matchers = [CallMatcher(_planned(root, event), root, root) for root, event in calls]
    changed = {edit.file: root for root, event in calls for edit in _planned(root, event).edits}
    # What an edit added is not captured, so text is looked for in the files that were changed.
    files = list(_as_rewritten(changed)) if triggers.on_text else []
    broad = []
    for key, trigger in triggers.each():
        tried, share = (files, LARGE_SHARE_OF_FILES) if key == "on_text" else (matchers, LARGE_SHARE)
        alone = Triggers(**{key: [trigger]})
        if sum(bool(each.match(alone, paths)) for each in tried) >= max(FEWEST_MATCHES, share * len(tried)):
            broad.append(trigger)
    return broad


def _latest_calls(vault: Vault, project_ids: Collection[str] | None) -> Iterator[tuple[str, Event]]:
    """Each with the root of its project."""
    for session in list_sessions(vault):
        if project_ids is None or session.project in project_ids:
            calls = [event for event in read_events(vault, session.id) if event.tool]
            yield from ((session.folder, event) for event in calls[:: len(calls) // CALLS_OF_A_SESSION + 1])


def _planned(root: str, event: Event) -> PlannedCall:
    edits = [FileEdit(os.path.normpath(os.path.join(root, file))) for file in event.files if event.changed]
    return PlannedCall(event.text if event.tool == SHELL else "", edits)


def _as_rewritten(roots: dict[str, str]) -> Iterator[CallMatcher]:
    for file, root in islice(roots.items(), MOST_FILES):
        if os.path.isfile(file):
            with suppress(OSError), Path(file).open(errors="replace") as text:
                yield CallMatcher(PlannedCall(edits=[FileEdit(file, text.read(FILE_CHARACTERS))]), root, root)
