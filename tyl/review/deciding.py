"""Find, show, accept and reject proposals: any of them, in any order."""

from collections.abc import Mapping, Sequence

from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.messages import counted
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import find_secrets, redact
from tyl.review.proposals import ABSENT, Files, Proposal, ProposalKind, current_text, explanation, proposed_files
from tyl.review.pull_requests import settle_pull_requests
from tyl.review.waiting import (
    Decision,
    ReviewOutcome,
    applies,
    files_diff,
    open_proposals,
    pending_proposals,
    prune,
    read_decisions,
    recording,
    unlearning,
)
from tyl.vault.commits import Change, save, writing
from tyl.vault.forgotten import forgetting
from tyl.vault.notes.note import Source
from tyl.vault.notes.reader import read_note
from tyl.vault.vault import Caller, Vault, require_person
from tyl.vault.working_tree import obstacle

SHORTEST_ID = 4


class ShownProposal(NamedTuple):
    id: str
    kind: ProposalKind
    notes: tuple[str, ...]
    summary: str
    reason: str
    evidence: tuple[str, ...]
    routine: bool
    diff: str


class Reviewed(NamedTuple):
    id: str
    kind: ProposalKind
    notes: tuple[str, ...]
    summary: str
    outcome: ReviewOutcome | None  # None where its notes had changed, so that it was dropped
    commit: str | None


def shown(vault: Vault, proposal: Proposal, files: Files) -> ShownProposal:
    fields = (proposal.id, proposal.kind, proposal.notes, proposal.summary, proposal.reason, proposal.evidence)
    return ShownProposal(*fields, proposal.routine, files_diff(vault, files))


def show_all(vault: Vault, proposals: Sequence[Proposal]) -> list[ShownProposal]:
    return [shown(vault, *each) for each in zip(proposals, proposed_files(vault, proposals), strict=True)]


def find_proposals(vault: Vault, ids: Sequence[str] | None) -> list[Proposal]:
    """By id, or a start of one; with None, all that are up for review."""
    require_main(vault)
    if ids is None:
        return pending_proposals(vault)
    waiting, found = open_proposals(vault), {}
    for wanted in map(str.lower, ids):
        match [each for each in waiting if each.id.startswith(wanted) and len(wanted) >= SHORTEST_ID]:
            case [proposal]:
                found[proposal.id] = proposal
            case []:
                raise TylError(f"{_why_missing(vault, wanted)}; `tyl review` lists those that are pending.")
            case several:
                raise TylError(f"{wanted!r} could be {' or '.join(each.id for each in several)}; give the whole id.")
    return list(found.values())


def accept(caller: Caller, proposals: Sequence[Proposal], edited: Files | None = None) -> list[Reviewed]:
    """`edited` is what the user made of one proposal's files."""
    require_person(caller, "accept a proposal")
    return apply(caller.vault, proposals, "user", edited)


def apply(vault: Vault, proposals: Sequence[Proposal], accepted_by: str, edited: Files | None = None) -> list[Reviewed]:
    """One commit each, so that each can be explained and taken back."""
    results = []
    with writing(vault):
        require_main(vault)
        for proposal, files in zip(proposals, proposed_files(vault, proposals), strict=True):
            if not applies(vault, proposal):
                results.append(_reviewed(proposal, None, None))
                continue
            is_users = accepted_by == "user" and (edited is not None or _changes_users_note(vault, proposal))
            author = proposal.author._replace(source=Source.USER) if is_users else proposal.author
            trailers = {"Proposal": proposal.id, "Kind": proposal.kind.value, "Accepted-By": accepted_by}
            decision = recording(vault, [Decision(proposal.id, proposal.kind, ReviewOutcome.ACCEPTED)])
            change = Change(f"Accept: {proposal.summary}", "accept", author, explanation(proposal), trailers)
            commit = save(vault, {**_without_secrets({**files, **(edited or {})}), **decision}, change)
            results.append(_reviewed(proposal, ReviewOutcome.ACCEPTED, commit))
        prune(vault)
    return results


def reject(caller: Caller, proposals: Sequence[Proposal]) -> list[Reviewed]:
    require_person(caller, "reject a proposal")
    if not proposals:
        return []
    with writing(vault := caller.vault):
        require_main(vault)
        new_notes = {
            edit.path: files[edit.path]
            for proposal, files in zip(proposals, proposed_files(vault, proposals), strict=True)
            for edit in proposal.edits
            if edit.before == ABSENT
        }
        logs = {
            **recording(vault, (Decision(each.id, each.kind, ReviewOutcome.REJECTED) for each in proposals)),
            **unlearning(vault, forgetting, new_notes),
        }
        # The words of what was rejected stay out of main's history.
        listed = "\n".join(f"{each.id} {each.kind}" for each in proposals)
        change = Change(f"Reject {counted(len(proposals), 'proposal')}", "reject", caller.author, listed)
        commit = save(vault, logs, change)
        prune(vault)
    return [_reviewed(proposal, ReviewOutcome.REJECTED, commit) for proposal in proposals]


def notice_pull_requests(vault: Vault) -> None:
    """Take note of pull requests that were merged or closed, in case plain git has brought main up to date."""
    require_main(vault)
    settle_pull_requests(vault, forgetting, fetched=False)


def require_main(vault: Vault) -> None:
    if reason := obstacle(vault):
        raise TylError(f"Proposals have to wait while {reason}; finish that first.")


def _why_missing(vault: Vault, wanted: str) -> str:
    if decision := read_decisions(vault).get(wanted):
        return f"Proposal {wanted} was already {decision.outcome}"
    return f"There is no proposal {wanted!r}, or it has expired, or its notes have changed since it was made"


def _changes_users_note(vault: Vault, proposal: Proposal) -> bool:
    texts = ((edit.path, current_text(vault, edit.path)) for edit in proposal.edits)
    return any(text is not None and read_note(path, git.encode(text)).source is Source.USER for path, text in texts)


def _without_secrets(files: Files) -> Mapping[str, str | None]:
    return {path: redact(text).text if text and find_secrets(text) else text for path, text in files.items()}


def _reviewed(proposal: Proposal, outcome: ReviewOutcome | None, commit: str | None) -> Reviewed:
    return Reviewed(proposal.id, proposal.kind, proposal.notes, proposal.summary, outcome, commit)
