"""Learn from captured sessions now.

tyl does this by itself when a session ends. This command does not wait for that, nor after a failed model call.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.host.errors import UsageError
from tyl.host.messages import counted, one_line
from tyl.host.models.usage import Trigger
from tyl.output.terminal import Report, styled, table, tell
from tyl.sessions.crystallizing.due import unsettled
from tyl.vault.session_folders import find_session
lazy from tyl.sessions.crystallizing.batch import SessionOutcome, count_calls, crystallize, start_over

EXAMPLE = "tyl crystallize\nTYL_LLM=anthropic tyl crystallize 9fbe106da22a --again"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION", nargs="?", help="by default, all that have something new")
    parser.add_argument("--again", action="store_true", help="read SESSION from its start, as with a better model")
    parser.add_argument("--dry-run", action="store_true", help="only say how many model calls it would take")


def run(args: Namespace) -> Report:
    if args.again and (args.dry_run or not args.session):
        raise UsageError("--again needs a SESSION, and cannot be a dry run; `tyl sessions list` shows the sessions.")
    vault = caller_of(args).vault
    sessions = [find_session(vault, args.session)] if args.session else unsettled(vault)
    if args.dry_run:
        calls = count_calls(vault, sessions)
        text = f"{counted(len(sessions), 'session')} would take {counted(calls, 'model call')}."
        return Report({"pending": len(sessions), "calls": calls}, text)
    if args.again:
        start_over(vault, sessions[0])
    results = crystallize(vault, sessions, Trigger.COMMAND)
    undone = (SessionOutcome.FAILED, SessionOutcome.WAITING) if args.session else (SessionOutcome.FAILED,)
    if failure := next((result for result in results if result.outcome in undone), None):
        tell(f"tyl: {failure.reason}")
    lines = []
    for result in results:
        reason = "" if result is failure else result.reason
        lines.append(f"{styled(result.session, 'bold')} ({result.client}): {result.outcome}. {reason}".rstrip())
        rows = [(str(saved.action), saved.type, saved.title) for saved in result.saved]
        rows += [("dropped", "", f"{one_line(dropped.title, 60)} ({dropped.reason})") for dropped in result.dropped]
        lines += [f"  {row}" for row in table(rows).splitlines()]
    return Report({"sessions": results}, "\n".join(lines) or "No session has anything new.", int(bool(failure)))
