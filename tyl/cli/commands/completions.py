"""Print the script that completes tyl's commands in your shell."""

from argparse import ArgumentParser, Namespace

import shtab

from tyl.cli.main import COMMANDS, command_parser, summary
from tyl.output.terminal import Report

EXAMPLE = "tyl completions bash > ~/.local/share/bash-completion/completions/tyl\ntyl completions zsh > ~/.zfunc/_tyl"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(args: Namespace) -> Report:
    whole = ArgumentParser("tyl")
    commands = whole.add_subparsers()
    for name in COMMANDS:
        commands.add_parser(name, help=summary(name), parents=[command_parser(name)], add_help=False)
    script = shtab.complete(whole, args.shell)
    return Report({"script": script}, script)
