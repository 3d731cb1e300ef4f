"""Run the queued jobs one at a time. A job's failure is logged, and the others go on."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from tyl.host import failures, git, local_state
from tyl.host.files import BusyError, locked
from tyl.vault.commits import CannotCommitError, refresh_index
from tyl.vault.index.freshness import read_index
from tyl.vault.jobs import Job, any_queued, take_next
from tyl.vault.vault import Vault
lazy from tyl.dream.phases import dream_if_overdue
lazy from tyl.drift.checks import refresh
lazy from tyl.drift.kept_findings import check_again
lazy from tyl.guards.catches import log_catches
lazy from tyl.importers.importing import take_in_new_memories
lazy from tyl.remember.needless_stops import end_needless_stops
lazy from tyl.sessions.crystallizing.due import crystallize_pending
lazy from tyl.sync.exchange import sync_in_background
lazy from tyl.sync.pulling import commit_local_work

HANDOVER_SECONDS = 0.5
NICENESS = 10


def work(root: Path) -> None:
    if sys.platform != "win32":
        os.nice(NICENESS)
    vault = Vault(root)
    # Whoever holds the lock looks at the queue again after letting go, so a job is never left between two workers.
    with suppress(BusyError):
        while any_queued(vault):
            with locked(vault.state / local_state.WORKER_LOCK, HANDOVER_SECONDS):
                while queued := take_next(vault):
                    try:
                        _run(Vault(root), *queued)
                    except Exception as error:  # noqa: BLE001
                        failures.record(queued[0], error)


def _run(vault: Vault, job: Job, detail: str) -> None:
    match job:
        case Job.INSTRUCTIONS:
            check_again(vault, Path(detail))
        case Job.HAND_EDITS:
            with suppress(CannotCommitError):  # the user is in the middle of something; the next session's end will do
                commit_local_work(vault.root)
        case Job.CATCHES:
            with suppress(CannotCommitError):
                log_catches(vault)
                end_needless_stops(vault)
        case Job.CRYSTALLIZE:
            crystallize_pending(vault)
        case Job.CLIENT_MEMORY:
            take_in_new_memories(vault)
        case Job.DREAM:
            dream_if_overdue(vault)
        case Job.SYNC:
            sync_in_background(vault)
        case Job.INDEX:
            read_index(vault, lambda index: None)
            _tidy(vault)
        case Job.DRIFT:
            refresh(vault, Path(detail))


def _tidy(vault: Vault) -> None:
    """What git does by itself after a commit or a status, and tyl's own calls leave out to stay quick."""
    refresh_index(vault)
    with suppress(BusyError), locked(vault.state / local_state.SYNC_LOCK, 0):  # not beside a purge's own pruning
        git.attempt(vault.root, "-c", "gc.auto=2000", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
