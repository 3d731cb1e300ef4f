"""Remind the user of waiting proposals, once a week at most. Every session start loads this module."""

import time
from contextlib import suppress

from tyl.host import local_state
from tyl.host.git import GitError
from tyl.host.messages import counted
from tyl.vault.vault import Vault
lazy from tyl.review.waiting import as_decisions, note_waiting, pending_proposals

WEEK_SECONDS = 7 * 24 * 3600


def review_reminder(vault: Vault) -> str:
    """A piece of the session-start line, or nothing. It starts git only when a reminder is due."""
    reminded = vault.state / local_state.PROPOSALS_REMINDED
    with suppress(OSError, GitError):  # where the reminder cannot be recorded, it would come every time
        is_due = not reminded.exists() or time.time() - reminded.stat().st_mtime > WEEK_SECONDS
        if is_due and (vault.state / local_state.PROPOSALS_WAITING).exists():
            if count := len(as_decisions(pending_proposals(vault))):
                reminded.touch()
                return f"{counted(count, 'decision')} waiting in `tyl review`"
            note_waiting(vault, False)
    return ""
