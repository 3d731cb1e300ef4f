"""Accept and reject proposals: any of them, in any order."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.secrets.redact import find_secrets, redact
from tyl.host.wording import counted
from tyl.memory.remember.curating import require_person
from tyl.memory.remember.forgotten import forgetting
from tyl.storage.notes.note import Source
from tyl.storage.notes.reader import read_note
from tyl.storage.proposals.branch import Files, explanation, proposed_files
from tyl.storage.proposals.decisions import Decision, Outcome, read_decisions, recording, unlearning
from tyl.storage.proposals.pending import applies, files_diff, open_proposals, pending_proposals, prune
from tyl.storage.proposals.proposal import ABSENT, Kind, Proposal, current_text
from tyl.storage.proposals.pull_requests import settle_pull_requests
from tyl.storage.store.caller import Caller
from tyl.storage.store.commits import save
from tyl.storage.store.provenance import Change
from tyl.storage.store.vault import Vault
from tyl.storage.store.working_tree import obstacle

SHORTEST_ID = 4


class Shown(NamedTuple):
    id: str
    kind: Kind
    notes: tuple[str, ...]
    summary: str
    reason: str
    evidence: tuple[str, ...]
    routine: bool
    diff: str


class Reviewed(NamedTuple):
    id: str
    kind: Kind
    notes: tuple[str, ...]
    summary: str
    outcome: Outcome | None  # None where its notes had changed, so that it was dropped
    commit: str | None


def shown(vault: Vault, proposal: Proposal, files: Files) -> Shown:
    fields = (proposal.id, proposal.kind, proposal.notes, proposal.summary, proposal.reason, proposal.evidence)
    return Shown(*fields, proposal.routine, files_diff(vault, files))


def show_all(vault: Vault, proposals: Sequence[Proposal]) -> list[Shown]:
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
    with vault.writing():
        require_main(vault)
        for proposal, files in zip(proposals, proposed_files(vault, proposals), strict=True):
            if not applies(vault, proposal):
                results.append(_reviewed(proposal, None, None))
                continue
            is_users = accepted_by == "user" and (edited is not None or _changes_users_note(vault, proposal))
            author = proposal.author._replace(source=Source.USER) if is_users else proposal.author
            trailers = {"Proposal": proposal.id, "Kind": proposal.kind.value, "Accepted-By": accepted_by}
            decision = recording(vault, [Decision(proposal.id, proposal.kind, Outcome.ACCEPTED)])
            change = Change(f"Accept: {proposal.summary}", "accept", author, explanation(proposal), trailers)
            commit = save(vault, {**_without_secrets({**files, **(edited or {})}), **decision}, change)
            results.append(_reviewed(proposal, Outcome.ACCEPTED, commit))
        prune(vault)
    return results


def reject(caller: Caller, proposals: Sequence[Proposal]) -> list[Reviewed]:
    require_person(caller, "reject a proposal")
    if not proposals:
        return []
    with (vault := caller.vault).writing():
        require_main(vault)
        new_notes = {
            edit.path: files[edit.path]
            for proposal, files in zip(proposals, proposed_files(vault, proposals), strict=True)
            for edit in proposal.edits
            if edit.before == ABSENT
        }
        logs = {
            **recording(vault, (Decision(each.id, each.kind, Outcome.REJECTED) for each in proposals)),
            **unlearning(vault, forgetting, new_notes),
        }
        # The words of what was rejected stay out of main's history.
        listed = "\n".join(f"{each.id} {each.kind}" for each in proposals)
        change = Change(f"Reject {counted(len(proposals), 'proposal')}", "reject", caller.author, listed)
        commit = save(vault, logs, change)
        prune(vault)
    return [_reviewed(proposal, Outcome.REJECTED, commit) for proposal in proposals]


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


def _reviewed(proposal: Proposal, outcome: Outcome | None, commit: str | None) -> Reviewed:
    return Reviewed(proposal.id, proposal.kind, proposal.notes, proposal.summary, outcome, commit)
