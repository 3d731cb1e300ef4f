"""Remove a note, a session, a project or a preference from everything, history too.

It goes from the notes, the logs, the captured sessions, the index and the proposals at once.
The steps that are then printed erase it from git's history, on the remote and on every clone.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.host.errors import TylError, UsageError
from tyl.host.messages import counted
from tyl.output.terminal import Report, agrees, is_interactive, tell
from tyl.purge.purge_plan import PurgePlan, plan_for_note, plan_for_preference, plan_for_project, plan_for_session
from tyl.purge.removal import Purged, count_log_lines, purge
from tyl.sync.erasing import erase_history
from tyl.vault.vault import Caller, require_person

EXAMPLE = "tyl purge staging-login-k3x9ab\ntyl purge --project github.com/acme/api --dry-run\ntyl purge --history"


def arguments(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("note", metavar="NOTE", nargs="?", help="a name, path, title or alias; also of a deleted note")
    what.add_argument("--session", metavar="ID", help="its events, and the notes that it wrote")
    what.add_argument("--project", metavar="ID", help="its notes and sessions; an id, a name or `.`")
    what.add_argument("--preference", metavar="SUBJECT", help="all that was observed about it")
    what.add_argument("--history", action="store_true", help="rewrite this clone's history without all that was purged")
    parser.add_argument("--dry-run", action="store_true", help="only list what would go")
    parser.add_argument("--yes", action="store_true", help="do not ask first")


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    require_person(caller, "purge")
    if args.history:
        if args.dry_run:
            raise UsageError("--history has no dry run; `tyl log --action purge` lists what it would erase.")
        erased = erase_history(caller.vault)
        left = f" To finish:{_listed(erased.steps)}" if erased.steps else ""
        return Report(erased, f"Erased it from {counted(erased.commits, 'commit')}.{left}")
    plan = _plan(caller, args)
    paths, lines = [note.path for note in plan.notes], count_log_lines(caller.vault, plan)
    events = (f"the events of session {session}" for session in plan.sessions)
    logged = [counted(lines, "log line")] if lines else []
    going = _listed([*paths, *events, *logged])
    if args.dry_run:
        return Report({"notes": paths, "sessions": plan.sessions, "log_lines": lines}, f"This would purge:{going}")
    if not args.yes and is_interactive():
        tell(f"This purges:{going}")
        if not agrees("Go on?"):
            raise TylError("Nothing was purged.")
    purged = purge(caller, plan)
    return Report(purged, _told(purged))


def _plan(caller: Caller, args: Namespace) -> PurgePlan:
    if args.session is not None:
        return plan_for_session(caller, args.session)
    if args.preference is not None:
        return plan_for_preference(caller, args.preference)
    return plan_for_note(caller, args.note) if args.project is None else plan_for_project(caller, args.project)


def _told(purged: Purged) -> str:
    counts = {"note": len(purged.notes), "log line": purged.log_lines, "captured session": len(purged.sessions)}
    went = ", ".join(counted(count, what) for what, count in counts.items())
    sections = {
        "These stay, and may still say something of it:": purged.check,
        "Git's history still holds it. To erase it there:": purged.steps,
        "Then, in the vault on each other machine:": purged.steps_elsewhere,
    }
    lines = [f"Purged {went} and {counted(purged.proposals, 'proposal')}."]
    return "\n".join([*lines, *(heading + _listed(items) for heading, items in sections.items() if items)])


def _listed(lines: list[str]) -> str:
    return "".join(f"\n  {line}" for line in lines)
