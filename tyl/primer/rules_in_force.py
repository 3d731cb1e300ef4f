"""Every rule in scope, at least as one line. Details go first when room is short."""

from collections.abc import Callable
from typing import NamedTuple

from tyl.host.messages import counted
from tyl.primer.lines import TEAMS_RULES, Section, brief, detailed, says_all, size, titled, whole
from tyl.primer.serving import servable
from tyl.recall.warnings import Checked
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.note import Note, Source
from tyl.vault.vault import Caller

MOST_RULES = 4000  # more than fit in any primer
WHOLE_BYTES = 11_500  # while the rules take less than this, they are given with their reasons
DETAILED_BYTES = 6000  # and below this, with name, source and age

USERS_RULES = "The user's rules, newest first. Follow them:"
OTHERS_RULES = "Practices noted by agents or tools, which the user has not confirmed:"
_HEADINGS = {Source.USER: USERS_RULES, Source.TEAM: TEAMS_RULES}


class Rules(NamedTuple):
    checks: list[Checked]  # the user's, the team's, then agents', and newer before older
    unread: int  # beyond MOST_RULES


def find_rules(caller: Caller, index: Index, scope: Scope) -> Rules:
    in_scope = scope._replace(types=("rule",))
    notes = index.notes(in_scope._replace(sources=(Source.USER,)), MOST_RULES)
    notes += index.notes(in_scope._replace(sources=(Source.TEAM,)), MOST_RULES - len(notes))
    notes += index.notes(in_scope._replace(sources=(Source.AGENT, Source.SYSTEM)), MOST_RULES - len(notes))
    unread = index.count(in_scope) - MOST_RULES if len(notes) == MOST_RULES else 0
    return Rules(servable(caller, index, scope, notes), unread)


def rule_sections(rules: Rules, room: int) -> list[Section]:
    """Their lines take at most `room` bytes."""
    lines, used = [], 0
    for line in map(titled, rules.checks):
        if (used := used + size(line)) > room:
            break
        lines.append(line)
    for longer, most in ((brief, room), (whole, WHOLE_BYTES), (detailed, DETAILED_BYTES)):
        lines = _lengthened(rules.checks, lines, longer, min(most, room))
    sections = []
    by_heading: dict[str, list[tuple[Note, str]]] = {USERS_RULES: [], TEAMS_RULES: [], OTHERS_RULES: []}
    for rule, line in zip(rules.checks, lines, strict=False):
        by_heading[_HEADINGS.get(rule.note.source, OTHERS_RULES)].append((rule.note, line))
    for heading, own in by_heading.items():
        given = [note.path for note, line in own if says_all(line, note)]
        sections.append(Section(heading, [line for _, line in own], given, len(own)))
    if left := len(rules.checks) - len(lines) + rules.unread:
        line = f"{counted(left, 'more rule')} did not fit here, and will come with the prompts that they concern."
        sections.append(Section("", [line]))
    return sections


def _lengthened(rules: list[Checked], lines: list[str], longer: Callable[[Checked], str], room: int) -> list[str]:
    """As many as fit, the first ones first."""
    spare, result = room - sum(map(size, lines)), []
    for rule, line in zip(rules, lines, strict=False):
        candidate = longer(rule) if spare > 0 else line
        growth = size(candidate) - size(line) if candidate != line else 0
        result.append(candidate if growth <= spare else line)
        spare -= growth if growth <= spare else 0
    return result
