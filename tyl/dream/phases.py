"""Run the phases of a dream, when asked or when one is overdue, then put what they found on the branch."""

import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from enum import StrEnum
from random import Random

from tyl.dream.asking import Asker
from tyl.dream.dream_log import Cost, DreamRecord, past_dreams, past_marks, record_dream
from tyl.dream.dream_plan import DreamPlan
from tyl.dream.fading import fade
from tyl.dream.insights import find_insights
from tyl.dream.older_rules import propose_triggers
from tyl.dream.pairs import examine, merge_duplicates
from tyl.dream.patterns import find_patterns
from tyl.dream.project_files import LineRepair, open_projects, propose_lines
from tyl.dream.survey import Cue, Survey, survey
from tyl.dream.team_notes import Suggestion, find_disagreements, worth_sharing
from tyl.host import clock, local_state
from tyl.host.errors import TylError
from tyl.host.files import BusyError, locked
from tyl.host.models.model_choice import Size
from tyl.host.models.usage import Trigger, usage_by_day
from tyl.host.records import NamedTuple
from tyl.review.deciding import ShownProposal, apply, notice_pull_requests, shown
from tyl.review.proposals import ProposalKind, own_branch, write_branch
from tyl.review.reminder import WEEK_SECONDS
from tyl.review.repairs import repairs
from tyl.review.waiting import answers_folder, as_decisions, own_open_proposals, pending_proposals, within_limit
from tyl.sessions.crystallizing.due import crystallize_pending
from tyl.sync.pulling import commit_local_work
from tyl.vault.commits import writing
from tyl.vault.notes.note import Source
from tyl.vault.vault import SYSTEM, Caller, Vault
from tyl.vault.working_tree import obstacle

ISOLATED_SHOWN = 10
NEEDS_MODEL = {"nrem": "patterns across sessions, near duplicates, contradictions, triggers", "rem": "insights"}

SCHEDULE_SETTING = "dream_schedule"


class Phase(StrEnum):
    NREM = "nrem"
    REM = "rem"
    SHY = "shy"
    TMR = "tmr"  # alone, it is NREM and REM for nothing but the cued notes


class DreamOptions(NamedTuple):
    phase: Phase | None = None
    dry_run: bool = False
    since: str = ""
    size: Size | None = None
    trigger: Trigger | None = Trigger.COMMAND  # None asks no model


class Isolated(NamedTuple):
    notes: int
    newest: tuple[str, ...]


class Dreamt(NamedTuple):
    branch: str | None  # None when nothing waits on it
    proposals: Sequence[ShownProposal]  # this dream's
    accepted: Sequence[str]  # the ids of those that `dream.auto_accept` took
    decisions: int  # all that are now pending
    cues: Sequence[Cue]
    isolated: Isolated
    skipped: Sequence[str]
    dropped: Sequence[str]
    cost: Cost
    journal: str | None = None
    pull_request: str | None = None
    worth_sharing: Sequence[Suggestion] = ()
    lines: Sequence[LineRepair] = ()  # of instruction files; `tyl drift --accept` takes them


def dream(caller: Caller, options: DreamOptions) -> Dreamt:
    vault = caller.vault
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(vault.state / local_state.DREAM_LOCK, 0))
        except BusyError:
            raise BusyError("Another dream is running in this vault; try again when it has finished.") from None
        start, before = clock.today(), _spent_since(clock.today())
        if not options.dry_run:
            notice_pull_requests(vault)
            commit_local_work(vault.root)
            vault = Vault(vault.root)
        automatic = auto_accepted_kinds(vault)
        if not options.dry_run and options.trigger and options.phase in (None, Phase.NREM):
            crystallize_pending(vault)
        found, plan = survey(vault), DreamPlan(vault, past_marks(vault))
        skipped, lines = _run_phases(caller._replace(vault=vault, author=SYSTEM), plan, found, options)
        after = _spent_since(start)
        cost = Cost(after.calls - before.calls, round(after.dollars - before.dollars, 6))
        due, alone = within_limit(plan.proposals), found.isolated()
        dreamt = Dreamt(
            branch=None,
            proposals=[shown(vault, *draft) for each in due for draft in plan.drafts if draft.proposal is each],
            accepted=(),
            decisions=len(as_decisions(due)),
            cues=found.cues,
            isolated=Isolated(len(alone), tuple(note.name for note in alone[:ISOLATED_SHOWN])),
            skipped=skipped,
            dropped=plan.dropped,
            cost=cost,
            lines=lines,
            # Only where someone reads the report, since each is suggested once.
            worth_sharing=worth_sharing(plan, found) if options.trigger is Trigger.COMMAND else (),
        )
        return dreamt if options.dry_run else _carry_out(plan, found, dreamt, automatic)


def auto_accepted_kinds(vault: Vault) -> list[ProposalKind]:
    try:
        return [ProposalKind(name.strip().lower()) for name in vault.settings.get("dream.auto_accept", [])]
    except ValueError:
        raise TylError(
            f"`dream.auto_accept` in {vault.settings.path} may list only {', '.join(ProposalKind)}."
        ) from None


def _run_phases(
    caller: Caller, plan: DreamPlan, found: Survey, options: DreamOptions
) -> tuple[list[str], list[LineRepair]]:
    """The most important first, since they get the notes and the room. Returns what was skipped, and new lines."""
    phases = {None: tuple(Phase), Phase.TMR: (Phase.NREM, Phase.REM)}.get(options.phase) or (options.phase,)
    asker = Asker(plan.vault, options.size, options.trigger)
    cued_only = options.phase is Phase.TMR
    chosen = found.narrowed_to_cues() if cued_only else found
    lines = []
    if Phase.NREM in phases:
        _repair(caller, plan, found.cued if cued_only else None)
        merge_duplicates(plan, chosen)
        examine(plan, chosen, asker)
        find_disagreements(plan, chosen, asker)
        find_patterns(plan, chosen, asker, options.since)
        projects = [] if cued_only else open_projects(caller, asker)
        lines = propose_lines(plan, projects, asker, keeps=not options.dry_run)
        propose_triggers(plan, chosen, asker, projects)
    if Phase.REM in phases and asker.has_model:
        # The same choices until the dream is saved, so that one that was killed finds its answers again.
        chance = Random(f"{plan.vault.machine} {len(past_dreams(plan.vault))}")
        find_insights(plan, found, asker, chance, cued_only=cued_only)
    if Phase.SHY in phases:
        fade(plan, found)
    skipped = [f"model calls, which a later dream will make: {why}" for why in dict.fromkeys(asker.problems)]
    if not asker.has_model and (lacking := [NEEDS_MODEL[phase] for phase in phases if phase in NEEDS_MODEL]):
        remedy = "TYL_LLM chooses one" if options.trigger else "`tyl dream` can use one"
        skipped.append(f"{', '.join(lacking)} (no model; {remedy})")
    return skipped, lines


def _repair(caller: Caller, plan: DreamPlan, only: frozenset[str] | None) -> None:
    for idea in repairs(caller):
        if not plan.has_room(ProposalKind.REPAIR):
            break
        if only is None or not only.isdisjoint(idea.files):
            plan.offer(idea)


def _carry_out(plan: DreamPlan, found: Survey, dreamt: Dreamt, automatic: Sequence[ProposalKind]) -> Dreamt:
    """The branch comes before the log: a kill between the two only has the same answers read again."""
    with writing(vault := plan.vault):
        kept = [proposal for proposal in own_open_proposals(vault) if proposal.id not in plan.displaced]
        added = write_branch(vault, own_branch(vault), kept, plan.drafts)[len(kept) :]
        faded = {edit.path for proposal in added if proposal.kind is ProposalKind.FADE for edit in proposal.edits}
        fading = [note for note in found.knowledge if note.path in faded]
        journal = record_dream(vault, DreamRecord(added, fading, dreamt.skipped, dreamt.cost, plan.marks))
        shutil.rmtree(answers_folder(vault), ignore_errors=True)
        note_dream(vault)
        # Also what earlier dreams left waiting, but never an agent's own wish to change a note.
        from_dreams = (each for each in own_open_proposals(vault) if each.author.source is Source.SYSTEM)
        taken = apply(vault, [each for each in from_dreams if each.kind in automatic], "setting")
        return dreamt._replace(
            branch=own_branch(vault) if own_open_proposals(vault) else None,
            accepted=[each.id for each in taken if each.outcome],
            decisions=len(as_decisions(pending_proposals(vault))),
            journal=journal,
        )


def _spent_since(day: str) -> Cost:
    days = [usage for when, usage in usage_by_day().items() if when >= day]
    return Cost(sum(usage.calls for usage in days), sum(usage.dollars for usage in days))


def dream_if_overdue(vault: Vault) -> None:
    """The worker's job. Before the first dream, the week counts from when the vault was set up or cloned."""
    last = next(file for file in (vault.state / local_state.DREAMED, vault.settings.path) if file.exists())
    if time.time() - last.stat().st_mtime <= WEEK_SECONDS or vault.local.get(SCHEDULE_SETTING, "") or obstacle(vault):
        return
    if not any(clock.days_since(elsewhere.time) < 7 for elsewhere in past_dreams(vault)[-1:]):
        note_dream(vault)  # first, so that a dream that fails is not tried again after every session
        with suppress(BusyError):
            dream(Caller(vault, None, SYSTEM), DreamOptions(trigger=None))


def note_dream(vault: Vault) -> None:
    (vault.state / local_state.DREAMED).touch()
