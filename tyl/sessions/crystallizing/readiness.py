"""Whether a session that is over can be crystallized now, as whose work, and by which model."""

import time

from tyl.host.models.model_choice import Model, Provider, chosen_provider, missing_program
from tyl.host.models.usage import Trigger, why_stopped
from tyl.sessions.crystallizing.progress import read_progress
from tyl.sessions.vendor import has_same_vendor, session_model
from tyl.vault.hold import why_withheld
from tyl.vault.notes.note import Source
from tyl.vault.session_folders import Session
from tyl.vault.vault import Author, Caller, Vault
from tyl.vault.visits import project_of, session_destination, withholding

VENDOR_WAIT_SECONDS = 3 * 86400
MOST_FAILURES = 6


def why_waiting(caller: Caller, session: Session, trigger: Trigger) -> str:
    """Why a session cannot be crystallized now; empty if it can."""
    if not session_destination(caller) and (project := withholding(caller)):
        return why_withheld(caller.vault, project)
    if (program := missing_program(session.client)) and time.time() - session.last_activity <= VENDOR_WAIT_SECONDS:
        return (
            f"`{program}` was not found; install it and run `tyl install {session.client}`, or choose a provider with "
            "TYL_LLM."
        )
    if (model := model_for(caller.vault, session, trigger)) is None:
        return ""
    if _is_elsewhere(caller.vault, session):
        return (
            f"It ran on another provider or account than {session.client} uses here; run `tyl crystallize` in the "
            "environment that it ran in, or choose a provider with TYL_LLM."
        )
    return why_stopped(model.provider, trigger)


def model_for(vault: Vault, session: Session, trigger: Trigger) -> Model | None:
    """A session that its model keeps failing on, or is out of reach of, gets its note without one in the end."""
    if trigger is Trigger.AUTOMATIC and read_progress(vault, session.id).failures >= MOST_FAILURES:
        return None
    if time.time() - session.last_activity > VENDOR_WAIT_SECONDS and _is_elsewhere(vault, session):
        return None
    return session_model(vault, session)


def agent_of(vault: Vault, session: Session) -> Caller:
    return Caller(vault, project_of(vault, session), Author(Source.AGENT, session.client, session.id))


def _is_elsewhere(vault: Vault, session: Session) -> bool:
    return chosen_provider() is Provider.AUTO and not has_same_vendor(vault, session)
