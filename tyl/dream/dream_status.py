"""Past dreams, what the user made of their proposals, and what they cost."""

from collections import Counter
from collections.abc import Mapping, Sequence

from tyl.dream.dream_log import Cost, PastDream, past_dreams
from tyl.dream.phases import SCHEDULE_SETTING
from tyl.host.records import NamedTuple
from tyl.review.proposals import ProposalKind
from tyl.review.pull_requests import open_pull_requests
from tyl.review.waiting import ReviewOutcome, as_decisions, pending_proposals, read_decisions
from tyl.vault.vault import Vault


class Acceptance(NamedTuple):
    accepted: int
    rejected: int


class DreamStatus(NamedTuple):
    dreams: Sequence[PastDream]  # the newest first
    acceptance: Mapping[ProposalKind, Acceptance]
    cost: Cost
    decisions: int
    pull_requests: Sequence[str]
    schedule: str | None


def dream_status(vault: Vault) -> DreamStatus:
    dreams = past_dreams(vault)[::-1]
    counts = Counter((decision.kind, decision.outcome) for decision in read_decisions(vault).values())
    by_kind = {
        kind: Acceptance(counts[kind, ReviewOutcome.ACCEPTED], counts[kind, ReviewOutcome.REJECTED])
        for kind in ProposalKind
    }
    return DreamStatus(
        dreams,
        {kind: acceptance for kind, acceptance in by_kind.items() if any(acceptance)},
        Cost(sum(each.cost.calls for each in dreams), round(sum(each.cost.dollars for each in dreams), 6)),
        len(as_decisions(pending_proposals(vault))),
        [pull.url or pull.branch for pull in open_pull_requests(vault)],
        vault.local.get(SCHEDULE_SETTING, "") or None,
    )
