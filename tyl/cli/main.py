"""Load one command, run it, and print its report or its failure."""

import argparse
import io
import json
import sys
from importlib import import_module
from types import ModuleType
lazy from difflib import get_close_matches

from tyl import __version__
from tyl.cli.options import add_common_options, is_debugging, parser_options
from tyl.cli.user_only import refuse_agents
from tyl.host.errors import UsageError
from tyl.output.terminal import Report, harmless, plain, styled, tell
lazy from tyl.host.failures import explain
lazy from tyl.worker.start import start_if_asked

GROUPS = {
    "Start here": ("init", "remember", "recall", "search", "last", "status"),
    "Notes": ("show", "list", "rules", "edit", "confirm", "forget", "share", "wander", "lint"),
    "Staying true": ("drift", "code", "dream", "review"),
    "History": ("why", "log", "undo", "purge"),
    "Machines": ("sync", "pull", "push", "conflicts", "resolve", "memo"),
    "Sessions": ("sessions", "crystallize", "checkpoint", "primer"),
    "Mind": ("people", "journal", "prefs"),
    "In and out": ("import", "export", "site"),
    "Setup": ("install", "uninstall", "project", "doctor", "index", "completions", "hook", "mcp"),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)
WEEKLY = ("remember", "recall", "rules", "show", "edit", "forget", "review", "drift", "last", "undo", "sync", "status")
INTERNAL = ("worker", "git-hook", "merge-driver")  # started by tyl and by git


def main(words: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    try:
        return _dispatch(words)
    except SystemExit as leaving:  # argparse's, after help or a usage error
        return leaving.code if isinstance(leaving.code, int) else 1
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt, EOFError:
        return 130
    except Exception as error:
        if is_debugging():
            raise
        tell(f"tyl: {explain(error)}")
        return 2 if isinstance(error, UsageError) else 1


def load(name: str) -> ModuleType:
    return import_module(f"tyl.cli.commands.{'import_' if name == 'import' else name.replace('-', '_')}")


def summary(name: str) -> str:
    return str(load(name).__doc__).partition("\n")[0]


def command_parser(name: str) -> argparse.ArgumentParser:
    command = load(name)
    parser = argparse.ArgumentParser(f"tyl {name}", **parser_options(str(command.__doc__), command.EXAMPLE))
    command.arguments(parser)
    add_common_options(parser)
    return parser


def overview(*, everything: bool) -> str:
    lines = ["usage: tyl COMMAND [--json] [--vault PATH] ...", "", "Long-term memory for coding agents."]
    for group, names in (GROUPS if everything else {"Everyday commands": WEEKLY}).items():
        lines += ["", styled(group, "bold"), *(f"  {name:13}{summary(name)}" for name in names)]
    rest = [] if everything else [f"`tyl init` sets tyl up, and `tyl help --all` lists all {len(COMMANDS)} commands."]
    return "\n".join([*lines, "", *rest, "`tyl COMMAND --help` has the options and an example."])


def _dispatch(words: list[str]) -> int:
    name, *rest = words or ["--help"]
    if name == "help" and rest and not rest[0].startswith("-"):
        name, rest = rest[0], [*rest[1:], "--help"]
    if name in ("--help", "-h", "help", "--version", "-V"):
        print(f"tyl {__version__}" if name in ("--version", "-V") else overview(everything="--all" in rest))
        return 0
    if name not in (*COMMANDS, *INTERNAL):
        guess = "".join(f"did you mean `tyl {close}`? " for close in get_close_matches(name, COMMANDS, 1))
        raise UsageError(f"{name!r} is not a command; {guess}`tyl help --all` lists them.")
    args = _parse(name, rest)
    refuse_agents(args)
    report: Report = load(name).run(args)
    if args.json and report.data is not None:
        print(json.dumps(plain(report.data), indent=2 if sys.stdout.isatty() else None))
    elif report.text and not args.json:
        print(harmless(report.text))
    if args.used_vault:
        start_if_asked(args.used_vault)
    return report.status


def _parse(name: str, words: list[str]) -> argparse.Namespace:
    parser = command_parser(name)
    defaults = argparse.Namespace(command=name, json=False, vault=None, used_vault=None)
    args, unknown = parser.parse_known_args(words, defaults)
    # Any text is a query, `--no-verify` too.
    if isinstance(getattr(args, "query", None), list):
        args.query += [word for word in unknown if word != "--"]
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)} (put `--` before text that starts with a dash)")
    return args
