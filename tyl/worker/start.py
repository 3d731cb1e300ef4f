"""Ask for the jobs that a session's start or end calls for, and start the worker."""

import sys
lazy import subprocess
lazy from typing import Any

from tyl.vault.jobs import Job, any_queued, ask, take_wake_up, wake
from tyl.vault.vault import Caller, Vault
lazy from tyl.drift.checks import has_moved_on
lazy from tyl.drift.kept_findings import is_due
lazy from tyl.sessions.crystallizing.due import has_pending
lazy from tyl.vault.index.freshness import peek_index


def session_started(caller: Caller) -> None:
    """Only jobs that have something to do, so that most sessions start no process."""
    vault, project = caller.vault, caller.project
    if has_pending(vault):
        ask(vault, Job.CRYSTALLIZE)
    if vault.local.get("auto_sync", False):
        ask(vault, Job.SYNC)
    if project and project.in_git:
        if is_due(vault, project.root):
            ask(vault, Job.INSTRUCTIONS, str(project.root))
        unanchored = peek_index(vault, lambda index: index.unanchored(caller.project_ids, limit=1))
        if unanchored or has_moved_on(vault, project.root):
            ask(vault, Job.DRIFT, str(project.root))
    if any_queued(vault):  # perhaps left by a worker that was killed
        wake(vault)


def session_ended(caller: Caller) -> None:
    for job in (Job.HAND_EDITS, Job.CATCHES, Job.CRYSTALLIZE, Job.CLIENT_MEMORY, Job.DREAM, Job.INDEX):
        ask(caller.vault, job)
    if caller.vault.local.get("auto_sync", False):
        ask(caller.vault, Job.SYNC)
    if caller.project:
        ask(caller.vault, Job.INSTRUCTIONS, str(caller.project.root))
        ask(caller.vault, Job.DRIFT, str(caller.project.root))


def start_if_asked(vault: Vault) -> None:
    if not take_wake_up(vault):
        return
    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        detached = {"creationflags": flags | subprocess.BELOW_NORMAL_PRIORITY_CLASS}
    detached |= dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    # With -P, no folder's own files can stand in for tyl.
    subprocess.Popen([sys.executable, "-P", "-m", "tyl", "worker", "--vault", vault.root], **detached)
