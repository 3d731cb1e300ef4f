"""Print what an agent is told when a session starts here."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.output.terminal import Report
from tyl.primer.session_start import build_primer

EXAMPLE = "tyl primer"


def arguments(parser: ArgumentParser) -> None:
    """It has none of its own."""


def run(args: Namespace) -> Report:
    primer = build_primer(caller_of(args))
    text = "\n".join(primer.parts)
    return Report({"text": text, "parts": primer.parts, "rules": primer.rules, "notes": primer.others}, text)
