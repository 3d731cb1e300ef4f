"""A conflict as `tyl conflicts` and `tyl review` show it."""

from tyl.host.messages import command_line, one_line
from tyl.output.terminal import styled
from tyl.sync.contradictions import BOTH, Conflict, Side
from tyl.sync.remote import local_time

SHOWN_LINES = 12


def conflict_text(conflict: Conflict) -> str:
    lines = [styled(conflict.sides[0].title if conflict.sides else conflict.note, "bold")]
    shared = set.intersection(*(set(side.text.split("\n")) for side in conflict.sides)) if conflict.sides else set()
    for side in conflict.sides:
        when = local_time(side.date) if side.date else ""
        lines.append(f"  {side.name}  {styled(', '.join(filter(None, (side.machine, when))), 'dim')}".rstrip())
        lines += [f"    {line}" for line in _differences(side, shared)]
    machines = [side.machine for side in conflict.sides if side.machine]
    choices = "|".join(machines) if len(set(machines)) == len(conflict.sides) else "NAME"
    settle = f"{command_line('tyl', 'resolve', conflict.note)} --keep {choices}|{BOTH}"
    return "\n".join([*lines, "  git left its markers in this file; edit it." if conflict.markers else f"  {settle}"])


def _differences(side: Side, shared: set[str]) -> list[str]:
    """Only what the other side lacks, since a long note may differ in one line."""
    lines = [f"{key}: {', '.join(map(str, v)) if isinstance(v, list) else v}" for key, v in side.properties.items()]
    lines += [line for line in side.text.split("\n") if line.strip() and line not in shared]
    more = [f"… and {len(lines) - SHOWN_LINES} more lines"] if lines[SHOWN_LINES:] else []
    return [*(one_line(line, 300) for line in lines[:SHOWN_LINES]), *more] or ["(nothing that the other lacks)"]
