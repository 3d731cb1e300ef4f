"""Open a pull request with `gh`, work out what the user made of it on the web, and record that."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from enum import StrEnum
lazy import shutil
lazy import subprocess

from tyl.host import clock, git
from tyl.host.errors import TylError
from tyl.host.messages import counted, one_line
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.review.proposals import ABSENT, Edit, ProposalKind, current_text, fingerprint, stored_texts
from tyl.review.waiting import (
    EXPIRY_DAYS,
    Decision,
    Forgetting,
    ReviewOutcome,
    may_touch,
    prune,
    read_decisions,
    recording,
    unlearning,
)
from tyl.vault.commits import Change, save, writing
from tyl.vault.git_log import messages
from tyl.vault.logs import appended, read_log
from tyl.vault.vault import USER, Vault
from tyl.vault.working_tree import obstacle

WATCHED_DAYS = 3 * EXPIRY_DAYS
_UNTICKED = r"(?m)^ {0,3}[-*+] +\[ \] +`?([0-9a-f]{8})\b"

LOG = "pull-requests"

TIMEOUT_SECONDS = 30


class Ending(StrEnum):
    MERGED = "merged"
    CLOSED = "closed"


class Settled(NamedTuple):
    pull_request: str
    ending: Ending
    accepted: int
    rejected: int
    kept: tuple[str, ...]  # notes with a declined change that were edited since, so that it could not be taken back

    def __str__(self) -> str:
        said = f"{self.pull_request} was {self.ending}: {self.accepted} accepted, {self.rejected} rejected."
        return said + "".join(f" {path} was edited since, so its declined change stays." for path in self.kept)


class Offered(NamedTuple):
    """As much of a proposal as it takes to recognise it once its branch is gone."""

    id: str
    kind: ProposalKind
    commit: str
    edits: tuple[Edit, ...]


class PullRequest(NamedTuple):
    branch: str
    url: str  # empty where gh did not open it, so that it has no checkboxes
    base: str  # the commit of main that the branch starts from
    offered: tuple[Offered, ...]
    machine: str = ""
    time: str = ""


class GhError(TylError):
    """gh is missing, or gave no answer."""


class PullState(StrEnum):
    OPEN = "OPEN"
    MERGED = "MERGED"
    CLOSED = "CLOSED"


class View(NamedTuple):
    state: PullState
    body: str
    merge_commit: str


def settle_pull_requests(vault: Vault, forgetting: Forgetting, *, fetched: bool = True) -> list[Settled]:
    """Call this once main holds what the remote has. Only if its branches were `fetched` does a missing one count."""
    pulls = [pull for pull in open_pull_requests(vault) if clock.days_since(pull.time) <= WATCHED_DAYS]
    if not pulls or obstacle(vault):
        return []
    settled = []
    for pull in pulls:
        view = view_pull_request(vault, pull.url or pull.branch)
        with writing(vault):
            if pull in open_pull_requests(vault) and (found := _settle(vault, pull, view, fetched, forgetting)):
                settled.append(found)
    prune(vault)
    return settled


def _settle(
    vault: Vault, pull: PullRequest, view: View | None, fetched: bool, forgetting: Forgetting
) -> Settled | None:
    decided, landed = read_decisions(vault), _landed(vault, pull)
    accepted = {id for id, decision in decided.items() if decision.outcome is ReviewOutcome.ACCEPTED}
    if not (end := _ending(vault, pull, view, has_landed=bool(landed - accepted), fetched=fetched)):
        return None
    declined = decided.keys() - accepted
    declined |= set(re.findall(_UNTICKED, view.body)) if view and end is Ending.MERGED else set()
    outcomes: dict[Offered, ReviewOutcome] = {}
    for offer in pull.offered:
        if offer.id in landed and offer.id not in declined:
            outcomes[offer] = ReviewOutcome.ACCEPTED
        elif offer.id in declined or (
            offer.id not in decided and (end is Ending.CLOSED or _is_untouched(vault, offer))
        ):
            outcomes[offer] = ReviewOutcome.REJECTED
    rejected = [offer for offer, outcome in outcomes.items() if outcome is ReviewOutcome.REJECTED]
    restored, kept = _taken_back(vault, pull, [offer for offer in rejected if offer.id in landed])
    news = [
        Decision(offer.id, offer.kind, outcome)
        for offer, outcome in outcomes.items()
        if offer.id not in decided or decided[offer.id].outcome is not outcome
    ]
    # Without gh the boxes cannot be read, so the pull request is left to a machine that can read them.
    is_final = bool(view or not pull.url)
    if not (news or restored or is_final):
        return None
    files = {
        **restored,
        **(recording(vault, news) if news else {}),
        **unlearning(vault, forgetting, _new_notes(vault, [o for o in rejected if o.id in {n.id for n in news}])),
        **(ending(vault, pull, end) if is_final else {}),
    }
    subject = f"Settle {pull.branch}: {end}"
    if restored:
        subject += f", with {counted(len(restored), 'note')} taken back"
    save(vault, files, Change(subject, "review", USER))
    return Settled(pull.url or pull.branch, end, len(outcomes) - len(rejected), len(rejected), kept)


def _ending(vault: Vault, pull: PullRequest, view: View | None, *, has_landed: bool, fetched: bool) -> Ending | None:
    if view and view.state is PullState.MERGED:
        # The merge may have come after the last fetch.
        is_here = not git.attempt(vault.root, "merge-base", "--is-ancestor", "--", view.merge_commit, "HEAD").status
        return Ending.MERGED if is_here or has_landed else None
    if view:
        return Ending.CLOSED if view.state is PullState.CLOSED else None
    if has_landed:
        return Ending.MERGED
    is_gone = fetched and not git.run(vault.root, "for-each-ref", f"refs/remotes/*/{pull.branch}")
    return Ending.CLOSED if is_gone else None


def _landed(vault: Vault, pull: PullRequest) -> set[str]:
    """The proposals that have been on main: by their content, which a squash keeps, or else by their trailer."""
    paths = sorted({edit.path for offer in pull.offered for edit in offer.edits})
    log = messages(vault, "--full-history", "HEAD", f"^{pull.base}", paths=paths)
    wanted = [(commit, path) for commit in log for path in paths]
    texts = stored_texts(vault, [f"{commit}:{path}" for commit, path in wanted])
    seen = {(path, fingerprint(text)) for (_, path), text in zip(wanted, texts, strict=True)}
    named = set(re.findall(r"(?m)^\s*Tyl-Proposal: (\w+)", "\n".join(log.values())))
    created = {path for path, found in seen if found != ABSENT}
    return {
        offer.id
        for offer in pull.offered
        if offer.id in named
        or all((path, after) in seen or (before == ABSENT and path in created) for path, before, after in offer.edits)
    }


def _is_untouched(vault: Vault, offer: Offered) -> bool:
    """Otherwise it may have been merged with changes, and is neither accepted nor rejected."""
    return all(may_touch(vault, path) and fingerprint(current_text(vault, path)) == was for path, was, _ in offer.edits)


def _taken_back(
    vault: Vault, pull: PullRequest, offers: Sequence[Offered]
) -> tuple[dict[str, str | None], tuple[str, ...]]:
    edits = [edit for offer in offers for edit in offer.edits if may_touch(vault, edit.path)]
    restored, kept = {}, []
    for edit, text in zip(edits, stored_texts(vault, [f"{pull.base}:{edit.path}" for edit in edits]), strict=True):
        now = fingerprint(current_text(vault, edit.path))
        if now == edit.after and fingerprint(text) == edit.before:
            restored[edit.path] = text
        elif now != edit.before:
            kept.append(edit.path)
    return restored, tuple(kept)


def _new_notes(vault: Vault, offers: Sequence[Offered]) -> Mapping[str, str | None]:
    """As far as this machine has their commits, or main has the notes."""
    added = [(offer.commit, edit.path) for offer in offers for edit in offer.edits if edit.before == ABSENT]
    proposed = stored_texts(vault, [f"{commit}:{path}" for commit, path in added])
    merged = stored_texts(vault, [f"HEAD:{path}" for _, path in added])
    return {path: one or other for (_, path), one, other in zip(added, proposed, merged, strict=True)}


def opening(vault: Vault, pull: PullRequest) -> dict[str, str]:
    return appended(vault, LOG, {"branch": pull.branch, "url": pull.url, "base": pull.base, "offered": pull.offered})


def ending(vault: Vault, pull: PullRequest, how: str) -> dict[str, str]:
    return appended(vault, LOG, {"branch": pull.branch, "ended": how})


def open_pull_requests(vault: Vault) -> list[PullRequest]:
    entries = read_log(vault, LOG)
    ended = [facts.get("branch") for _, _, facts in entries if "ended" in facts]
    found = []
    for machine, time, facts in entries:
        with suppress(LookupError, TypeError, ValueError):
            date.fromisoformat(time[:10])
            offered = tuple(
                Offered(id, ProposalKind(kind), commit, tuple(map(Edit._make, edits)))
                for id, kind, commit, edits in facts["offered"]
            )
            pull = PullRequest(facts["branch"], facts["url"], facts["base"], offered, machine, time)
            # These become arguments of git and gh.
            is_plain = all(re.fullmatch(r"(\w\S*)?", word) for word in pull[:3])
            if is_plain and pull.branch.startswith("dream/") and pull.branch not in ended:
                found.append(pull)
    return found


def create(vault: Vault, head: str, base: str, title: str, body: str) -> str:
    """Returns the pull request's address."""
    options = ("--head", head, "--base", base, "--title", title, "--body-file", "-")
    return _run(vault, "pr", "create", *options, stdin=body).strip().rpartition("\n")[2]


def view_pull_request(vault: Vault, url_or_branch: str) -> View | None:
    """None when gh cannot tell."""
    with suppress(GhError, ValueError, LookupError):
        found = json.loads(_run(vault, "pr", "view", url_or_branch, "--json", "state,body,mergeCommit"))
        return View(PullState(found["state"]), found["body"], (found.get("mergeCommit") or {}).get("oid", ""))
    return None


def _run(vault: Vault, *args: str, stdin: str = "") -> str:
    if not os.path.isabs(program := shutil.which("gh") or ""):  # Windows also looks in the current folder
        raise GhError("gh is not installed")
    try:
        done = subprocess.run(
            [program, *args],
            cwd=vault.root,
            env={**os.environ, "GH_PROMPT_DISABLED": "1"},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise GhError(f"gh gave no answer in {TIMEOUT_SECONDS} seconds") from None
    if done.returncode:
        raise GhError(f"gh failed ({one_line(redact(done.stderr).text, 200).rstrip('.')})")
    return done.stdout
