"""Take back a change, or all that a session wrote.

It makes a new commit, and keeps what was edited since. A learned note that you undo is not learned again.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.history.undoing import undo
from tyl.output.terminal import Report

EXAMPLE = "tyl undo\ntyl undo 3f2a9c1d\ntyl undo --session 8c41e0b2"


def arguments(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "commit", metavar="COMMIT", nargs="?", help="from `tyl log` (default: this machine's last change)"
    )
    which.add_argument("--session", metavar="ID", help="its id, or its start or end")


def run(args: Namespace) -> Report:
    done = undo(caller_of(args), args.commit, args.session)
    lines = [f"Undid: {subject}" for subject in done.subjects] if done.paths else ["Nothing of that was left to undo."]
    lines += [f"Kept {path} as it is, since it was edited later." for path in done.kept]
    lines += [f"`tyl undo {done.commit[:8]}` brings it back."] if done.commit else []
    return Report(done, "\n".join(lines))
