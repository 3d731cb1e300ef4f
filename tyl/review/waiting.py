"""The proposals that wait for the user: which still apply, their diffs, dropping them, and the log of decisions."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
lazy from difflib import unified_diff

from tyl.host import clock, git, local_state
from tyl.host.errors import TylError
from tyl.host.records import NamedTuple
from tyl.review.proposals import (
    LOCAL,
    Idea,
    Proposal,
    ProposalKind,
    current_text,
    fingerprint,
    own_branch,
    read_proposals,
    wording,
    write_branch,
)
from tyl.vault.commits import writing
from tyl.vault.logs import appended, read_log
from tyl.vault.notes.reader import read_note
from tyl.vault.vault import Vault
from tyl.vault.working_tree import obstacle

MAX_DECISIONS = 10
MAX_ROUTINE = 50  # proposals in the one routine decision
EXPIRY_DAYS = 30


LOG = "decisions"

Forgetting = Callable[..., Mapping[str, str]]  # `remember.forgotten.forgetting`, which lies above this layer


class ReviewOutcome(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class Decision(NamedTuple):
    id: str
    kind: ProposalKind
    outcome: ReviewOutcome
    time: str = ""


def pending_proposals(vault: Vault) -> list[Proposal]:
    """Those to review now, most important first. Any beyond ten decisions wait for their turn."""
    return within_limit(open_proposals(vault))


def open_proposals(vault: Vault) -> list[Proposal]:
    return [each for each in _still_open(vault, read_proposals(vault)) if not (each.people and vault.people_locked)]


def within_limit[Item: Proposal | Idea](items: Iterable[Item]) -> list[Item]:
    """Within a kind, the earlier ones are kept."""
    ranked = sorted(items, key=lambda item: list(ProposalKind).index(item.kind))
    single = [item for item in ranked if not item.routine]
    routine = [item for item in ranked if item.routine][:MAX_ROUTINE]
    # Housekeeping keeps its place unless repairs and contradictions need all ten.
    if sum(item.kind in (ProposalKind.REPAIR, ProposalKind.CONTRADICT) for item in single) >= MAX_DECISIONS:
        routine = []
    return single[: MAX_DECISIONS - 1] + routine if routine else single[:MAX_DECISIONS]


def as_decisions(proposals: Sequence[Proposal]) -> list[list[Proposal]]:
    routine = [proposal for proposal in proposals if proposal.routine]
    return [*([proposal] for proposal in proposals if not proposal.routine), *([routine] if routine else [])]


def applies(vault: Vault, proposal: Proposal) -> bool:
    """Whether its notes are as it found them, or as another proposal that wanted the same has left them."""
    if not all(may_touch(vault, edit.path) for edit in proposal.edits):
        return False
    if not all(may_touch(vault, path) and wording(vault, path) == said for path, said in proposal.sources):
        return False
    now = [(edit, fingerprint(current_text(vault, edit.path))) for edit in proposal.edits]
    return all(found in edit[1:] for edit, found in now) and any(found != edit.after for edit, found in now)


def may_touch(vault: Vault, path: str) -> bool:
    """A branch from the remote can name any path."""
    try:
        with suppress(FileNotFoundError):
            vault.file(path).lstat()
    except TylError, OSError, ValueError:  # the last two for a name that no file can have
        return False
    return vault.is_note(path) and not vault.is_private(path)


def files_diff(vault: Vault, files: Mapping[str, str | None]) -> str:
    """All that writing them would change, as a unified diff."""
    lines: list[str] = []
    for path, after in files.items():
        before = current_text(vault, path)
        old, new = (git.encode(text or "").decode(errors="replace").splitlines() for text in (before, after))
        names = ("/dev/null" if before is None else f"a/{path}", "/dev/null" if after is None else f"b/{path}")
        lines += unified_diff(old, new, *names, n=8, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def own_open_proposals(vault: Vault) -> list[Proposal]:
    """What this machine's branch keeps when it is written again."""
    held = read_proposals(vault, [f"refs/heads/{own_branch(vault)}"])
    # During the user's own merge, or on another branch, the files say nothing about main.
    return held if obstacle(vault) else _still_open(vault, held)


def prune(vault: Vault) -> None:
    """Take what was decided, has expired or no longer applies off the branch."""
    with writing(vault):
        write_branch(vault, own_branch(vault), own_open_proposals(vault))
        note_waiting(vault, bool(open_proposals(vault)))


def drop_proposals(
    vault: Vault, *, notes: Collection[str] = (), session: str = "", projects: Collection[str] = ()
) -> list[Proposal]:
    """Drop, without rejecting them, all that change or quote these notes (names or paths), or are of this session
    or these projects. The others are put on top of main as it is now. Returns those that were dropped."""

    def is_touched(proposal: Proposal) -> bool:
        paths = [path for path, *_ in (*proposal.edits, *proposal.sources)]
        named = {*proposal.notes, *paths, *(Path(path).stem for path in paths)}
        is_of_session = bool(session) and proposal.session == session
        return is_of_session or not named.isdisjoint(notes) or not set(proposal.projects).isdisjoint(projects)

    with writing(vault):
        dropped = [proposal for proposal in read_proposals(vault, LOCAL) if is_touched(proposal)]
        write_branch(vault, own_branch(vault), [each for each in own_open_proposals(vault) if not is_touched(each)])
    return dropped


def answers_folder(vault: Vault) -> Path:
    """Where a dream keeps a model's answers until they have become proposals."""
    return vault.state / local_state.DREAM_ANSWERS


def _still_open(vault: Vault, proposals: Iterable[Proposal]) -> list[Proposal]:
    """Each once. A copy that has gone stale does not hide one that applies."""
    decided = read_decisions(vault)
    return list({each.id: each for each in proposals if _is_open(vault, each, decided)}.values())


def _is_open(vault: Vault, proposal: Proposal, decided: Mapping[str, Decision]) -> bool:
    decision = decided.get(proposal.id)
    if decision and (decision.outcome is ReviewOutcome.REJECTED or decision.time >= proposal.created):
        return False
    return clock.days_since(proposal.created) <= EXPIRY_DAYS and applies(vault, proposal)


def note_waiting(vault: Vault, any_waiting: bool) -> None:
    if any_waiting:
        (vault.state / local_state.PROPOSALS_WAITING).touch()
    else:
        (vault.state / local_state.PROPOSALS_WAITING).unlink(missing_ok=True)


def recording(vault: Vault, decisions: Iterable[Decision]) -> dict[str, str]:
    """The change to this machine's log, to be saved with whatever the decisions change."""
    return appended(vault, LOG, *({"id": each.id, "kind": each.kind, "outcome": each.outcome} for each in decisions))


def unlearning(vault: Vault, forgetting: Forgetting, new_notes: Mapping[str, str | None]) -> Mapping[str, str]:
    """The change that keeps rejected notes from being learned again in other words."""
    notes = [read_note(path, git.encode(text)) for path, text in new_notes.items() if text]
    return forgetting(vault, *((note.project, text) for note in notes for text in (note.body, note.title)))


def read_decisions(vault: Vault) -> dict[str, Decision]:
    """The last one for each proposal's id."""
    found = {}
    for _, time, facts in read_log(vault, LOG):
        with suppress(LookupError, ValueError):
            found[str(facts["id"])] = Decision(
                str(facts["id"]), ProposalKind(facts["kind"]), ReviewOutcome(facts["outcome"]), time
            )
    return found
