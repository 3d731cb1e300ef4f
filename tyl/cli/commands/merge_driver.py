"""Merge two versions of a note for plain git."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tyl.output.terminal import Report
from tyl.sync.plain_git import CONFLICTED, merge_for_git

EXAMPLE = "tyl merge-driver %O %A %B %P"


def arguments(parser: ArgumentParser) -> None:
    for name in ("base", "ours", "theirs"):
        parser.add_argument(name, type=Path, help="the file in which git put that version")
    parser.add_argument("path", help="in the vault")


def run(args: Namespace) -> Report:
    return Report(None, "", 0 if merge_for_git(args.path, args.base, args.ours, args.theirs) else CONFLICTED)
