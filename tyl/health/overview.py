"""What a vault holds, what waits for the user, and what tyl has cost today."""

import time
from collections.abc import Mapping
from datetime import date

from tyl.guards.catches import CaughtBy, caught_by
from tyl.host.models.model_choice import chosen_provider
from tyl.host.models.usage import Cap, Usage, daily_cap, usage_today
from tyl.host.records import NamedTuple
from tyl.review.waiting import as_decisions, pending_proposals
from tyl.search.search_model import current_model
from tyl.sync.remote import Standing, standing
from tyl.vault.commits import waiting_saves
from tyl.vault.hand_edits import edited_paths
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import PRIVATE, visible_to
from tyl.vault.notes.note import FEDERATIONS
from tyl.vault.session_folders import list_sessions
from tyl.vault.shown import read_shown
from tyl.vault.vault import Caller, Vault, with_shared_notes


class Overview(NamedTuple):
    vault: str
    machine: str
    project: str | None
    notes: int
    private: int  # of those, in an adopted vault's own folders
    types: Mapping[str, int]
    federations: Mapping[str, int]
    model: str | None
    uncommitted: int
    waiting_commits: int
    proposals: int
    sync: Standing
    llm: str
    usage: Usage  # today's, as is the next
    tokens_injected: int
    cap: Cap
    caught: list[CaughtBy]


def status(caller: Caller) -> Overview:
    vault, model = caller.vault, current_model()
    counts = read_index(vault, lambda index: index.facet_counts(visible_to(caller)))
    types = {facet.removeprefix("type:"): count for facet, count in counts.items() if facet.startswith("type:")}
    midnight = time.mktime(date.today().timetuple())
    today = (session for session in list_sessions(vault) if session.last_activity >= midnight)
    return Overview(
        vault=str(vault.root),
        machine=vault.machine,
        project=caller.project.id if caller.project else None,
        notes=sum(types.values()),
        private=counts.get(PRIVATE, 0),
        types=dict(sorted(types.items(), key=lambda pair: (-pair[1], pair[0]))),
        federations={name: counts.get(f"federation:{name}", 0) for name in FEDERATIONS},
        model=model.name if model else None,
        uncommitted=len(edited_paths(vault)),
        waiting_commits=len(waiting_saves(vault)),
        proposals=len(as_decisions(pending_proposals(vault))),
        sync=standing(vault),
        llm=chosen_provider(),
        usage=usage_today(),
        tokens_injected=sum(
            shown.tokens for each in today for shown in read_shown(vault, each.id) if shown.time >= midnight
        ),
        cap=daily_cap(),
        caught=caught_by(with_shared_notes(caller._replace(vault=Vault(vault.root)))),
    )
