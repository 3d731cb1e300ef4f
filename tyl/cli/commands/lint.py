"""Name the lines in notes that tyl cannot read as they were meant."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.health.problems import lint
from tyl.output.terminal import Report

EXAMPLE = "tyl lint --check"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="exit 1 if there is a problem")


def run(args: Namespace) -> Report:
    problems = lint(caller_of(args))
    return Report(
        {"problems": problems}, "\n".join(map(str, problems)) or "No problems.", int(args.check and bool(problems))
    )
