"""The options that commands share, and the caller that they describe."""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
lazy from typing import Any

from tyl.clients.markers import shell_author
from tyl.host.errors import TylError, UsageError
from tyl.vault.vault import Caller, find_caller, with_shared_notes
lazy from tyl.host.messages import one_line
lazy from tyl.output.terminal import agrees, is_interactive
lazy from tyl.recall.answers import Filters, since_day
lazy from tyl.recall.lookup import NoteLookupError
lazy from tyl.vault.stand_in import find_reader
lazy from tyl.vault.visits import at_its_place, hold_back_writes

MAX_INPUT_BYTES = 2_000_000
# The commands that see a project's shared notes. Those that only read need no vault for them.
_READERS = ("recall", "search", "show", "list", "rules", "wander", "why", "primer")
_WITH_SHARED_NOTES = (*_READERS, "remember", "edit", "confirm", "forget", "share", "lint", "code", "last")


def parser_options(description: str, example: str) -> dict[str, Any]:
    return {
        "description": description,
        "epilog": "example:\n" + "\n".join(f"  {line}" for line in example.splitlines()),
        # A given width saves importing shutil in every command.
        "formatter_class": partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=32),
        "allow_abbrev": False,
    }


def add_common_options(parser: argparse.ArgumentParser) -> None:
    # Without a default, a subcommand does not undo what was given before its name.
    parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print the result as JSON")
    parser.add_argument("--vault", metavar="PATH", default=argparse.SUPPRESS, help="use this vault")


class Subcommands:
    """`args.action` names the one that was chosen, and is `default` when none was."""

    def __init__(self, parser: argparse.ArgumentParser, default: str | None = None) -> None:
        self._parsers = parser.add_subparsers(dest="action", metavar="ACTION", required=default is None)
        parser.set_defaults(action=default)

    def add(self, name: str, summary: str, example: str) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = self._parsers.add_parser(
            name, help=summary, **parser_options(summary, example)
        )
        add_common_options(parser)
        return parser


def caller_of(args: argparse.Namespace) -> Caller:
    """Also notes the vault in `args`, so that the worker is started afterwards if the command asked for a job."""
    caller = (find_reader if args.command in _READERS else find_caller)(Path.cwd(), shell_author(), args.vault)
    if caller.author.session and not (caller.project and caller.project.in_git):
        caller = at_its_place(caller, args.vault)
    if args.command in _WITH_SHARED_NOTES:
        caller = with_shared_notes(caller)
    args.used_vault = caller.vault
    return caller if caller.is_person else hold_back_writes(caller)


class _Joined(argparse.Action):
    def __call__(
        self, parser: object, namespace: argparse.Namespace, values: Any, option_string: object = None
    ) -> None:
        setattr(namespace, self.dest, " ".join(values))


def add_note(parser: argparse.ArgumentParser, more_help: str = "") -> None:
    """Several words need no quotes."""
    meaning = "a name, path, title or alias; or the start of a name, or a few of its words"
    parser.add_argument("note", metavar="NOTE", nargs="+", action=_Joined, help=meaning + more_help)


def on_note[Result](args: argparse.Namespace, verb: str, act: Callable[[Caller, str], Result]) -> Result:
    """Do something to NOTE. If that is only a guess, the user must agree to it at a terminal."""
    caller = caller_of(args)
    try:
        return act(caller, args.note)
    except NoteLookupError as miss:
        if not (miss.guess and caller.is_person and is_interactive() and not args.json):
            raise
        if not agrees(f'{verb} {miss.guess.name}, "{one_line(miss.guess.title, 80)}"?'):
            raise TylError("Nothing was changed; `tyl recall` searches for the right note.") from None
        return act(caller, miss.guess.path)


def text_of(words: list[str]) -> str:
    """The words of a TEXT argument, or standard input for `-`."""
    if words != ["-"]:
        return " ".join(words)
    if len(data := sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)) > MAX_INPUT_BYTES:
        raise TylError(f"Standard input is over the limit of {MAX_INPUT_BYTES:,} bytes; give the part that matters.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise TylError("Standard input is not UTF-8 text; convert it first.") from None


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def day_or_age(text: str) -> str:
    try:
        return since_day(text)
    except UsageError as error:
        raise argparse.ArgumentTypeError(str(error).removesuffix(".")) from None


def add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--type", action="append", default=[], help="only this type; may be repeated")
    parser.add_argument("--tag", action="append", default=[], help="only with this tag; may be repeated")
    parser.add_argument("--project", default="", help="only this project: its id or name, `.` or `global`")
    parser.add_argument(
        "--federation", action="append", default=[], help="identity, journal, knowledge, shared or people"
    )


def filters_of(args: argparse.Namespace) -> Filters:
    return Filters(args.type, args.tag, args.project, args.federation)


def is_debugging() -> bool:
    return bool(os.environ.get("TYL_DEBUG"))
