"""Show what the vault holds, what waits for you, and today's cost."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from tyl.cli.options import caller_of
from tyl.health.overview import status
from tyl.host.messages import counted
from tyl.output.reports import caught_text
from tyl.output.terminal import Report, table
from tyl.sync.remote import describe

EXAMPLE = "tyl status"

_RULES_SHOWN = 5


def arguments(parser: ArgumentParser) -> None:
    """It has none of its own."""


def run(args: Namespace) -> Report:
    found = status(caller_of(args))
    usage, cap = found.usage, found.cap
    rows = {
        "vault": f"{found.vault} on {found.machine}",
        "project": found.project or "",
        "notes": f"{found.notes:,}: {_counts(found.types)}",
        "private": f"{found.private:,} of them, outside the folders under `include`" if found.private else "",
        "federations": _counts(found.federations),
        "search": f"keywords and {found.model}" if found.model else "keywords only",
        "uncommitted": f"{counted(found.uncommitted, 'file')}, until the next sync or session end"
        if found.uncommitted
        else "",
        "waiting": f"{counted(found.waiting_commits, 'commit')}; `tyl doctor` says why"
        if found.waiting_commits
        else "",
        "review": f"{counted(found.proposals, 'proposal')}; run `tyl review`" if found.proposals else "",
        "sync": describe(found.sync),
        "model today": f"{usage.calls} of {cap.calls} calls, ${usage.dollars:.2f} of ${cap.dollars:.2f} ({found.llm})"
        + ("; stopped by a usage limit" if usage.limited else ""),
        "injected today": f"about {counted(found.tokens_injected, 'token')}",
    }
    parts = (table(row for row in rows.items() if row[1]), caught_text(found.caught, _RULES_SHOWN))
    return Report(found, "\n\n".join(filter(None, parts)))


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
