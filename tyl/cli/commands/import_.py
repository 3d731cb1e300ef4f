"""Bring in notes and past sessions from other tools.

The source is never changed, secrets are redacted, and a second run takes only what is new.
`tyl undo` takes an import back.
"""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tyl.cli.options import caller_of, day_or_age
from tyl.host.errors import UsageError
from tyl.host.messages import counted
from tyl.output.terminal import Report, agrees, is_interactive, styled, tell
from tyl.vault.vault import Caller, absolute
lazy from tyl.cli.commands.review import walk_heard
lazy from tyl.host.models.model_choice import WHAT_IS_SENT, chosen_provider
lazy from tyl.host.models.usage import Trigger
lazy from tyl.importers.importing import FOLLOWED, ImportOptions, import_notes
lazy from tyl.importers.past_sessions import Captured, capture_transcripts, uncrystallized
lazy from tyl.importers.source_projects import Projects
lazy from tyl.remember.curating import list_heard
lazy from tyl.sessions.crystallizing.batch import Estimate, SessionOutcome, crystallize, estimate
lazy from tyl.sessions.session_search import index_sessions

EXAMPLE = (
    "tyl import claude-code\ntyl import markdown ~/notes --project . --dry-run\ntyl import transcripts --since 30d"
)
SOURCES = (
    "claude-code", "instructions", "transcripts", "eidetic", "neo4j", "claude-mem", "basic-memory", "mcp-memory",
    "markdown", "jsonl",
)  # fmt: skip
DEFAULT_SINCE = "30d"
_MOST_CORRECTIONS = 7


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", choices=SOURCES, help=", ".join(SOURCES))
    parser.add_argument("path", metavar="PATH", nargs="?", help="by default, where that tool keeps it")
    parser.add_argument("--dry-run", action="store_true", help="show what would be imported, and change nothing")
    notes = parser.add_argument_group("for notes")
    notes.add_argument("--project", help="for those whose project cannot be told: a folder, an id or `global`")
    notes.add_argument("--private", action="store_true", help="also those that the source marks as private")
    notes.add_argument("--again", action="store_true", help="also those that you forgot or undid")
    sessions = parser.add_argument_group("for transcripts")
    sessions.add_argument(
        "--since",
        type=day_or_age,
        metavar="DATE",
        help=f"from this date, or the last 7d or 2w (default {DEFAULT_SINCE})",
    )
    sessions.add_argument("--yes", action="store_true", help="crystallize them without asking")


def run(args: Namespace) -> Report:
    are_sessions = args.source == "transcripts"
    for name in ("project", "private", "again") if are_sessions else ("since", "yes"):
        if getattr(args, name):
            raise UsageError(f"--{name} does not go with `tyl import {args.source}`; see `tyl import --help`.")
    return (_sessions if are_sessions else _notes)(caller_of(args), absolute(args.path) if args.path else None, args)


def _notes(caller: Caller, path: Path | None, args: Namespace) -> Report:
    options = ImportOptions(
        path, args.project or "", args.dry_run, args.again, args.private, takes_all=bool(args.vault)
    )
    done = import_notes(caller, args.source, options)
    lines = [_headline(args, counted(done.imported, "note"), done.unchanged)]
    lines += [f"  {note}" for note in done.notes if args.dry_run]
    if done.archived:
        verb = "Would archive" if args.dry_run else "Archived"
        lines.append(f"{verb} {counted(len(done.archived), 'note')} that the source no longer holds.")
    if done.redacted:
        lines.append(f"Secrets are redacted in {counted(done.redacted, 'note')}.")
    if done.without_project:
        lines.append(
            f"The project of {counted(done.without_project, 'note')} is unknown: searchable, but not given to agents "
            "unasked. Run this again with --project FOLDER or --project global."
        )
    lines += _skipped(done.skipped)
    if args.source in FOLLOWED and done.commit:
        lines.append("From now on, when a session ends, new entries are taken in and removed ones are archived.")
    return Report(done, "\n".join(lines))


def _sessions(caller: Caller, path: Path | None, args: Namespace) -> Report:
    since, projects = args.since or day_or_age(DEFAULT_SINCE), Projects(caller, takes_all=bool(args.vault))
    done = capture_transcripts(projects, path, since, dry_run=args.dry_run)
    lines = [_headline(args, counted(len(done.sessions), "session"), done.unchanged), *_skipped(done.skipped)]
    if args.dry_run:
        data = {"imported": len(done.sessions), **done._asdict(), "calls": 0, "crystallized": []}
        return Report(data, "\n".join(lines))
    return offer_learning(caller, done, since, lines, agreed=args.yes, as_json=args.json)


def offer_learning(
    caller: Caller, done: Captured, since: str, lines: list[str], *, agreed: bool = False, as_json: bool = False
) -> Report:
    """`lines` tell of the import, and are shown before any question."""
    if done.sessions:
        index_sessions(caller.vault)
    waiting = uncrystallized(caller.vault, since)
    planned, results = estimate(caller.vault, waiting), []
    cost = _cost(len(waiting), planned)
    can_ask = caller.is_person and is_interactive() and not as_json
    if waiting and (agreed or can_ask):
        tell("\n".join((*(() if as_json else lines), cost, WHAT_IS_SENT[chosen_provider()])))
        lines = []
        if agreed or agrees("Learn from them now?"):
            results = crystallize(caller.vault, waiting, Trigger.APPROVED)
    failed = [each for each in results if each.outcome in (SessionOutcome.FAILED, SessionOutcome.WAITING)]
    if results:
        if can_ask and not agreed:
            _offer_corrections(caller)
        lines.append(f"Saved {counted(sum(len(each.saved) for each in results), 'note')}; `tyl log` lists them.")
        if heard := list_heard(caller):
            lines.append(f"`tyl review` shows {counted(len(heard), 'rule')} in force that you have not confirmed.")
        lines += [f"  {each.session}: {each.reason}" for each in failed]
    elif waiting:
        if not can_ask:
            lines.append(cost)
        lines.append("`tyl sessions search` finds them now; `tyl import transcripts --yes` learns from them.")
    data = {"imported": len(done.sessions), **done._asdict(), "calls": planned.calls, "crystallized": results}
    return Report(data, "\n".join(lines), int(any(each.outcome is SessionOutcome.FAILED for each in failed)))


def _cost(sessions: int, planned: Estimate) -> str:
    calls = f"Learning from {counted(sessions, 'session')} takes {counted(planned.calls, 'model call')}"
    if not planned.calls:
        return f"{calls}."
    price = "" if planned.dollars is None else f", or ${max(planned.dollars, 0.01):.2f} at list prices"
    return f"{calls}: roughly {round(planned.tokens, -3):,} tokens{price}."


def _offer_corrections(caller: Caller) -> None:
    repeated = sorted((each for each in list_heard(caller) if each.times > 1), key=lambda each: -each.times)
    if repeated:
        print(f"\n{styled('The corrections that you have repeated most', 'bold')} are rules now. Make them your own?")
        walk_heard(caller, repeated[:_MOST_CORRECTIONS])


def _headline(args: Namespace, what: str, unchanged: int) -> str:
    known = f"; {unchanged:,} had been imported before" if unchanged else ""
    return f"{'Would import' if args.dry_run else 'Imported'} {what}{known}."


def _skipped(skipped: Sequence[tuple[str, str]]) -> list[str]:
    by_reason = defaultdict(list)
    for path, reason in skipped:
        by_reason[reason].append(f"  {path}")
    return [line for reason, paths in by_reason.items() for line in (f"Skipped, as {reason}:", *paths)]
