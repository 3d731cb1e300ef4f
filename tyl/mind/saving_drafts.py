"""What the `remember` tool and command do with a draft."""

from contextlib import suppress

from tyl.remember.draft import Draft
from tyl.remember.saving import Action, Saved, remember
from tyl.vault.notes.note import PEOPLE_TYPES
from tyl.vault.shown import Occasion, record_shown
from tyl.vault.vault import Caller
lazy from tyl.mind.handshake import save_introduction


def save_draft(caller: Caller, draft: Draft) -> Saved:
    if draft.type.strip().lower() in PEOPLE_TYPES:
        return kept_in_mind(caller, save_introduction(caller, draft))
    return kept_in_mind(caller, remember(caller, draft))


def kept_in_mind(caller: Caller, saved: Saved) -> Saved:
    """What an agent has just written is in its context already, so it is not injected until after compaction."""
    if caller.author.session and saved.action in (Action.CREATED, Action.UPDATED):
        with suppress(OSError):
            record_shown(caller.vault, caller.author.session, Occasion.SAVED, [saved.path])
    return saved
