"""Offer the pending proposals as a pull request, with a report and a checkbox for each."""

import os
import re
from collections.abc import Sequence
from urllib.parse import quote

from tyl.dream.phases import DreamOptions, Dreamt, dream
from tyl.host import clock, git
from tyl.host.addresses import remote_id
from tyl.host.messages import counted
from tyl.host.records import NamedTuple
from tyl.review import pull_requests
from tyl.review.proposals import Proposal, own_branch, write_branch
from tyl.review.pull_requests import Offered, PullRequest, ending, open_pull_requests, opening
from tyl.review.waiting import EXPIRY_DAYS, open_proposals, pending_proposals
from tyl.sync.exchange import sync
from tyl.sync.network import send
from tyl.sync.remote import Remote, require_remote
from tyl.vault.commits import Change, save, writing
from tyl.vault.vault import SYSTEM, Caller, Vault

EVIDENCE_SHOWN = 4
INTRODUCTION = """\
Untick what you do not want, then merge in any way. At its next sync tyl takes the unticked changes back, and never \
proposes them again. Closing this pull request rejects them all.
"""


class OpenedPullRequest(NamedTuple):
    link: str | None
    skipped: tuple[str, ...] = ()


def dream_as_pull_request(caller: Caller, options: DreamOptions) -> Dreamt:
    vault, remote = caller.vault, require_remote(caller.vault)
    sync(vault)  # so that the dream knows what other machines have decided
    dreamt = dream(caller, options)
    sync(vault)  # so that the pull request shows nothing but proposals
    link, skipped = _open(vault, remote)
    sync(vault)
    return dreamt._replace(pull_request=link, skipped=[*dreamt.skipped, *skipped])


def report(proposals: Sequence[Proposal]) -> str:
    lines = [INTRODUCTION]
    for previous, proposal in zip((None, *proposals), proposals, strict=False):
        if proposal.routine and not (previous and previous.routine):
            lines.append("\n### Housekeeping among the agent's own notes\n")
        lines.append(f"- [x] `{proposal.id}` **{proposal.kind}** {_literal(proposal.summary)}")
        details = () if proposal.routine else (proposal.reason, *proposal.evidence[:EVIDENCE_SHOWN])
        lines += [f"  - {_literal(line)}" for line in details if line]
    return "\n".join(lines) + "\n"


def _open(vault: Vault, remote: Remote) -> OpenedPullRequest:
    if earlier := _still_open(vault, remote):
        return OpenedPullRequest(_link(remote, earlier), ("a new pull request (the last one is still open)",))
    if not (proposals := _offerable(vault)):
        return OpenedPullRequest(None)
    branch = f"{own_branch(vault)}-{clock.today()}-{os.urandom(2).hex()}"
    with writing(vault):
        base = git.resolve(vault.root, "HEAD") or ""
        proposals = write_branch(vault, branch, proposals)
        write_branch(vault, branch, [])  # only the remote keeps it
    send(vault, remote._replace(branch=branch), proposals[-1].commit, first=False)
    url, skipped = "", tuple[str, ...]()
    try:
        title = f"Dream of {clock.today()}: {counted(len(proposals), 'proposal')}"
        url = pull_requests.create(vault, branch, remote.branch, title, report(proposals))
    except pull_requests.GhError as error:
        skipped = (f"opening the pull request, since {error}; open it yourself from the pushed branch",)
    pull = PullRequest(branch, url, base, tuple(Offered(p.id, p.kind, p.commit, p.edits) for p in proposals))
    with writing(vault):
        save(vault, opening(vault, pull), Change(f"Offer {branch} for review", "dream", SYSTEM))
    return OpenedPullRequest(_link(remote, pull), skipped)


def _still_open(vault: Vault, remote: Remote) -> PullRequest | None:
    """A machine has one at a time. Its other branches on the remote, decided or expired, are deleted."""
    waiting, live = {(proposal.id, proposal.edits) for proposal in open_proposals(vault)}, None
    for pull in (pull for pull in open_pull_requests(vault) if pull.machine == vault.machine):
        is_recent = clock.days_since(pull.time) <= EXPIRY_DAYS
        if is_recent and any((offer.id, offer.edits) in waiting for offer in pull.offered):
            live = pull
        elif not (is_recent and _may_hold_answers(vault, pull)):
            # Deleting its branch closes a pull request, which no machine may then take for a rejection.
            with writing(vault):
                save(vault, ending(vault, pull, "expired"), Change(f"Let {pull.branch} expire", "dream", SYSTEM))
    pattern = f"refs/remotes/{remote.name}/{own_branch(vault)}-????-??-??-????"
    refs = git.run(vault.root, "for-each-ref", "--format=%(refname)", pattern).split()
    pushed = {ref.removeprefix(f"refs/remotes/{remote.name}/") for ref in refs}
    if done := sorted(pushed - {pull.branch for pull in open_pull_requests(vault)}):
        sync(vault)
        for branch in done:
            send(vault, remote._replace(branch=branch), "", first=False)  # no commit deletes it
    return live


def _may_hold_answers(vault: Vault, pull: PullRequest) -> bool:
    """Whether it may have been merged with boxes that no machine has read yet."""
    return bool(pull.url) and not (
        (view := pull_requests.view_pull_request(vault, pull.url)) and view.state is pull_requests.PullState.OPEN
    )


def _offerable(vault: Vault) -> list[Proposal]:
    """Not those in another machine's pull request, and only one for each note, since their commits are stacked."""
    offered = [offer for pull in open_pull_requests(vault) for offer in pull.offered]
    ids, paths, chosen = {offer.id for offer in offered}, set[str](), []
    for proposal in pending_proposals(vault):
        if proposal.id not in ids and paths.isdisjoint(own := {edit.path for edit in proposal.edits}):
            chosen.append(proposal)
            paths |= own
    return chosen


def _link(remote: Remote, pull: PullRequest) -> str:
    """Where the pull request is, or where to open it."""
    if pull.url or not (repository := remote_id(remote.url)):
        return pull.url or f"{remote.shown} {pull.branch}"
    head, base = quote(pull.branch), quote(remote.branch)
    if "gitlab" in repository.partition("/")[0]:
        return f"https://{repository}/-/merge_requests/new?merge_request%5Bsource_branch%5D={head}"
    if repository.startswith("bitbucket.org/"):
        return f"https://{repository}/pull-requests/new?source={head}"
    return f"https://{repository}/compare/{base}...{head}?expand=1"


def _literal(text: str) -> str:
    """A code span, in which a note's words are no markup, mention, image or checkbox."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"
