"""Show who wrote each version of a note, where, and from which words."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import add_note, caller_of
from tyl.history.versions import Version, why
from tyl.host.messages import one_line
from tyl.output.terminal import Report, styled, table
from tyl.sync.remote import local_time

EXAMPLE = "tyl why staging-uses-port-6543-k3x9ab"


def arguments(parser: ArgumentParser) -> None:
    add_note(parser, ". A deleted note needs its whole name or title")


def run(args: Namespace) -> Report:
    found = why(caller_of(args), args.note)
    lines = [
        f"{styled(found.title, 'bold')}  {found.path}",
        *["It has edits that are not committed yet."] * found.uncommitted,
    ]
    rows = table((each.commit[:8], local_time(each.date), each.action, _who(each)) for each in found.history)
    for row, version, older in zip(rows.splitlines(), found.history, [*found.history[1:], None], strict=False):
        lines.append(row)
        if older and version.change == "renamed":
            lines.append(f"          renamed from {older.path}")
        if version.quote and version.quote != (older and older.quote):
            lines.append(f'          from the words "{one_line(version.quote, 300)}"')
    return Report(found, "\n".join(lines))


def _who(version: Version) -> str:
    parts = {
        "by": one_line(version.author or ""),
        "on": version.machine,
        "in": version.client,
        "session": version.session,
        "with": version.model,
    }
    return " ".join([version.source, *(f"{word} {value}" for word, value in parts.items() if value)])
