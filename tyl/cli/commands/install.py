"""Connect a coding agent; with no name, those that are on this machine.

It adds hooks, the MCP server and two skills to the client's user-level settings, and changes nothing else.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence

from tyl.cli.user_only import connectable
from tyl.clients.connecting import NAMES, InstallOutcome, found_clients, install
from tyl.host.errors import TylError
from tyl.output.terminal import Report, tell

EXAMPLE = "tyl install\ntyl install codex --dry-run"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("client", nargs="?", choices=NAMES, help="the one client to change")
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")


def run(args: Namespace) -> Report:
    if not (names := [args.client] if args.client else found_clients()):
        raise TylError("Found no coding agent that tyl knows; name one, as in `tyl install claude-code`.")
    heading = "Would connect {}:" if args.dry_run else "Connected {}."
    if not args.dry_run:
        for line in left_to_the_user(names):
            tell(line)
        names = connectable(names)
    return change_each(names, lambda name: install(name, dry_run=args.dry_run), heading, "{} is connected already.")


def left_to_the_user(names: Sequence[str]) -> list[str]:
    others = ", ".join(name for name in names if name not in connectable(names))
    return [f"Left {others} alone: only the user can connect another client, with `tyl install`."] if others else []


def change_each(names: Sequence[str], change: Callable[[str], InstallOutcome], changed: str, unchanged: str) -> Report:
    """One client's unreadable settings do not stop the others."""
    outcomes, lines = [], []
    for name in names:
        try:
            outcomes.append(outcome := change(name))
        except TylError as error:
            tell(f"tyl: {error}")
        else:
            lines += [(changed if outcome.changes else unchanged).format(outcome.title), *details(outcome)]
    return Report({"clients": outcomes} if outcomes else None, "\n".join(lines), int(len(outcomes) < len(names)))


def details(outcome: InstallOutcome) -> list[str]:
    changes = (f"{change.path}: {', '.join(change.what)}" for change in outcome.changes)
    return [f"  {line}" for line in (*changes, *outcome.advice)]
