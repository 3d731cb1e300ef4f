"""Check the setup: git, the vault, search, and whether each client's hooks fire."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tyl.cli.options import caller_of
from tyl.clients.markers import shell_author
from tyl.health.checkup import examine
from tyl.output.terminal import Report, styled
from tyl.vault.vault import require_person
lazy from tyl.health.git_repair import repair_git

EXAMPLE = "tyl doctor"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="exit 1 if something is wrong")
    parser.add_argument("--repair", action="store_true", help="first mend the vault's git data; no note is touched")


def run(args: Namespace) -> Report:
    repairs = _repair(args) if args.repair else []
    checks = examine(Path.cwd(), shell_author(), args.vault)
    marks = {True: styled("ok ", "green"), False: styled("fix", "yellow")}
    text = "\n".join([*repairs, *(f"{marks[check.ok]}  {check.name:12} {check.message}" for check in checks)])
    healthy = all(check.ok for check in checks)
    return Report({"ok": healthy, "checks": checks, "repairs": repairs}, text, int(args.check and not healthy))


def _repair(args: Namespace) -> list[str]:
    caller = caller_of(args)
    require_person(caller, "repair the vault's git data")
    return repair_git(caller.vault) or ["Git's data needed no repair."]
