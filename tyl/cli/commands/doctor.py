"""Check the setup: git, the vault, search, and whether each client's hooks fire."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tyl.clients.markers import shell_author
from tyl.health.checkup import examine
from tyl.output.terminal import Report, styled

EXAMPLE = "tyl doctor"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="exit 1 if something is wrong")


def run(args: Namespace) -> Report:
    checks = examine(Path.cwd(), shell_author(), args.vault)
    marks = {True: styled("ok ", "green"), False: styled("fix", "yellow")}
    text = "\n".join(f"{marks[check.ok]}  {check.name:12} {check.message}" for check in checks)
    healthy = all(check.ok for check in checks)
    return Report({"ok": healthy, "checks": checks}, text, int(args.check and not healthy))
