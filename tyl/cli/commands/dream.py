"""Consolidate memory into proposals for you to review.

A dream repairs notes about renamed code, merges duplicates, links related notes, finds contradictions and insights, and
fades dead notes. It only proposes: nothing outside the journal changes until `tyl review`.
"""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Iterable
from datetime import time

from tyl.cli.options import caller_of, day_or_age
from tyl.dream.dream_log import Cost
from tyl.dream.dream_status import dream_status
from tyl.dream.phases import DreamOptions, Dreamt, Phase, dream
from tyl.dream.schedule import DAYS, Schedule, set_schedule
from tyl.host import failures
from tyl.host.errors import TylError, UsageError
from tyl.host.messages import command_line, counted, one_line
from tyl.host.models.model_choice import Size
from tyl.host.models.usage import Trigger
from tyl.output.terminal import Report, styled, table
from tyl.sync.remote import local_time
from tyl.vault.vault import Caller
lazy from tyl.clients.connecting import own_program
lazy from tyl.dream.offering import dream_as_pull_request
lazy from tyl.sync.exchange import sync_in_background

EXAMPLE = "tyl dream\ntyl dream nrem --since 7d --dry-run\ntyl dream status\ntyl dream schedule --day sun --at 09:30"
DEFAULT_TIME = time(3, 30)
DREAMS_SHOWN, ROUTINE_SHOWN = 10, 10
_OPTIONS = {"schedule": ("at", "day", "remove", "pr"), "status": (), None: ("dry_run", "since", "model", "pr")}


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=[*map(str, Phase), "status", "schedule"],
        metavar="ACTION",
        help="only one phase: nrem (consolidate), rem (insights), shy (fade) or tmr (follow the cues); "
        "or status, or schedule",
    )
    outlet = parser.add_mutually_exclusive_group()
    outlet.add_argument("--dry-run", action="store_true", help="show the proposals, and keep none")
    outlet.add_argument("--pr", action="store_true", help="sync, and offer the proposals as a pull request")
    parser.add_argument(
        "--since", type=day_or_age, metavar="DATE", help="only sessions from this date, or the last 7d or 2w"
    )
    parser.add_argument("--model", type=str.lower, choices=list(map(str, Size)), help="ask only this model")
    parser.add_argument("--scheduled", action="store_true", help=SUPPRESS)
    schedule = parser.add_argument_group("with `schedule`")
    schedule.add_argument("--at", type=_time, metavar="HH:MM", help=f"local time (default {DEFAULT_TIME:%H:%M})")
    schedule.add_argument("--day", type=lambda day: day.lower()[:3], choices=DAYS, help="only on this day of the week")
    schedule.add_argument("--remove", action="store_true", help="remove the schedule")


def run(args: Namespace) -> Report:
    allowed = _OPTIONS.get(args.action, _OPTIONS[None])
    given = [name for names in _OPTIONS.values() for name in names if getattr(args, name)]
    if misplaced := [name for name in given if name not in allowed]:
        command = f"tyl dream {args.action or ''}".strip()
        raise UsageError(f"--{misplaced[0].replace('_', '-')} does not go with `{command}`; see `tyl dream --help`.")
    caller = caller_of(args)
    if args.action in ("status", "schedule"):
        return _status(caller) if args.action == "status" else _schedule(caller, args)
    try:
        dreamt = _dream(caller, args)
    except (TylError, OSError) as error:
        if args.scheduled:  # nobody is watching
            failures.record("dream", error)
        raise
    return Report(dreamt, _text(dreamt, args.dry_run))


def _dream(caller: Caller, args: Namespace) -> Dreamt:
    trigger = Trigger.AUTOMATIC if args.scheduled else Trigger.COMMAND
    phase, size = args.action and Phase(args.action), args.model and Size(args.model)
    options = DreamOptions(phase, args.dry_run, args.since or "", size, trigger)
    if args.pr:
        return dream_as_pull_request(caller, options)
    if args.scheduled and caller.vault.local.get("auto_sync", False):
        sync_in_background(caller.vault)  # for the sessions and decisions of other machines
    return dream(caller, options)


def _text(dreamt: Dreamt, dry_run: bool) -> str:
    routine = [each.kind for each in dreamt.proposals if each.routine]
    is_long = len(routine) > ROUTINE_SHOWN and not dry_run
    rows = [(each.id, each.kind, each.summary) for each in dreamt.proposals if not (each.routine and is_long)]
    remarks = [
        *(f"No note fits the cue {cue.text!r}; reword or remove it." for cue in dreamt.cues if not cue.paths),
        *(f"Skipped: {why}" for why in dreamt.skipped),
        f"Cost: {_cost(dreamt.cost)}" * bool(dreamt.cost.calls),
    ]
    closing = f"{counted(dreamt.decisions, 'decision')} waiting; run `tyl review`." * bool(dreamt.decisions)
    lines = [
        table(rows) if dreamt.proposals or dreamt.lines else "Nothing new to propose.",
        *(
            f"New wording for {counted(count, 'line')} of instruction files; in {checkout}, run `tyl drift`."
            for checkout, count in Counter(each.checkout for each in dreamt.lines).items()
        ),
        f"Housekeeping among the notes that agents wrote: {_by_kind(routine)}" * is_long,
        f"Accepted by `dream.auto_accept`: {counted(len(dreamt.accepted), 'proposal')}" * bool(dreamt.accepted),
        *(
            f'Worth sharing, as {each.reason}: "{one_line(each.title, 80)}"\n'
            f"  In {each.folder}, run `{command_line('tyl', 'share', each.name)}`."
            for each in dreamt.worth_sharing
        ),
        *(styled(remark, "dim") for remark in remarks),
        f"Pull request: {dreamt.pull_request}" * bool(dreamt.pull_request),
        "This was a dry run, so nothing was kept." if dry_run else closing,
    ]
    return "\n".join(filter(None, lines))


def _status(caller: Caller) -> Report:
    found = dream_status(caller.vault)
    dreams = (
        (
            local_time(each.time),
            each.machine,
            _by_kind(each.proposed) or "nothing",
            _cost(each.cost),
        )
        for each in found.dreams[:DREAMS_SHOWN]
    )
    rates = ((kind, f"{yes} of {yes + no} accepted") for kind, (yes, no) in found.acceptance.items())
    summary = [
        ("dreams", f"{len(found.dreams):,}, with {_cost(found.cost)}"),
        ("waiting", counted(found.decisions, "decision")),
        *(("pull request", link) for link in found.pull_requests),
        ("schedule", found.schedule or "none, so tyl dreams weekly without a model"),
    ]
    return Report(found, "\n\n".join(filter(None, map(table, (summary, dreams, rates)))))


def _schedule(caller: Caller, args: Namespace) -> Report:
    schedule = None if args.remove else Schedule(args.at or DEFAULT_TIME, args.day or "", args.pr)
    done = set_schedule(caller, own_program(), schedule)
    installed = f"{done.scheduler} runs a dream {schedule}; `tyl dream schedule --remove` ends that."
    return Report(done, installed if schedule else f"{done.scheduler} no longer runs dreams for this vault.")


def _by_kind(kinds: Iterable[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in Counter(kinds).items())


def _cost(cost: Cost) -> str:
    return counted(cost.calls, "model call") + f" (${cost.dollars:.2f})" * bool(cost.calls)


def _time(text: str) -> time:
    try:
        return time.fromisoformat(text.zfill(5) if ":" in text else "")
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a time of day; write it as HH:MM") from None
