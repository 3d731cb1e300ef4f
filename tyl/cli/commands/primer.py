"""Print what an agent is told when a session starts here."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tyl.cli.options import caller_of
from tyl.drift.kept_findings import check_again
from tyl.output.terminal import Report
from tyl.primer.in_place import with_instructions
from tyl.primer.session_start import build_primer

EXAMPLE = "tyl primer"


def arguments(parser: ArgumentParser) -> None:
    """It has none of its own."""


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    if caller.project:
        check_again(caller.vault, caller.project.root)
    primer = with_instructions(caller, build_primer(caller), Path.cwd())
    text = "\n".join(primer.parts)
    return Report({"text": text, "parts": primer.parts, "rules": primer.rules, "notes": primer.others}, text)
