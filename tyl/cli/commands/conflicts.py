"""Show notes that contradict each other, with who wrote each side."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.host.messages import command_line, one_line
from tyl.output.terminal import Report, styled
from tyl.sync.contradictions import BOTH, Conflict, Side, conflicts
from tyl.sync.remote import local_time

EXAMPLE = "tyl conflicts"
SHOWN_LINES = 12


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="exit with 1 if there are any")


def run(args: Namespace) -> Report:
    found = conflicts(caller_of(args))
    text = "\n\n".join(map(_shown, found)) or "No conflicts."
    return Report({"conflicts": found}, text, int(args.check and bool(found)))


def _shown(conflict: Conflict) -> str:
    lines = [styled(conflict.sides[0].title if conflict.sides else conflict.note, "bold")]
    shared = set.intersection(*(set(side.text.split("\n")) for side in conflict.sides)) if conflict.sides else set()
    for side in conflict.sides:
        when = local_time(side.date) if side.date else ""
        lines.append(f"  {side.name}  {styled(', '.join(filter(None, (side.machine, when))), 'dim')}".rstrip())
        lines += [f"    {line}" for line in _differences(side, shared)]
    settle = f"{command_line('tyl', 'resolve', conflict.note)} --keep NAME|{BOTH}"
    return "\n".join([*lines, "  git left its markers in this file; edit it." if conflict.markers else f"  {settle}"])


def _differences(side: Side, shared: set[str]) -> list[str]:
    """Only what the other side lacks, since a long note may differ in one line."""
    lines = [f"{key}: {', '.join(map(str, v)) if isinstance(v, list) else v}" for key, v in side.properties.items()]
    lines += [line for line in side.text.split("\n") if line.strip() and line not in shared]
    more = [f"… and {len(lines) - SHOWN_LINES} more lines"] if lines[SHOWN_LINES:] else []
    return [*(one_line(line, 300) for line in lines[:SHOWN_LINES]), *more] or ["(nothing that the other lacks)"]
