"""Every rule in scope, at least as one line. Details go first when room is short."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache

from tyl.drift.findings import FindingKind
from tyl.guards.triggers import stopping_triggers
from tyl.host.messages import counted, one_line
from tyl.host.records import NamedTuple
from tyl.primer.lines import BRIEF_BYTES, RULE_BYTES, Section, brief, clipped, defused, says_all, size, tagged, whole
from tyl.primer.sentences import forbids, opens_with, sentences
from tyl.primer.serving import servable
from tyl.recall.warnings import Checked
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.names import title_of
from tyl.vault.notes.note import Note, Source
from tyl.vault.vault import Caller

MOST_RULES = 4000  # more than fit in any primer
WHOLE_BYTES = 11_500  # while the rules take less than this, they are given with their reasons
TAGGED_BYTES = 6000  # and below this, with name, source and age
LONGEST_TOPIC = 200
SHARED_BY = 3  # rules, for their `paths` to become a heading

SOURCES = ((Source.USER,), (Source.TEAM,), (Source.AGENT, Source.SYSTEM))  # in the order of their headings
HEADINGS = (
    "The user's rules{}, newest first. Follow them:",
    "The team's rules{}. Follow them too, unless the user says otherwise:",
    "Practices{} noted by agents or tools, which the user has not confirmed:",
)
SHORTENED = "`show` gives the whole of a rule that has a [tag]."
UNCHECKED = "The code that some of these rules name has not been checked yet."


class Rules(NamedTuple):
    checks: list[Checked]  # the user's, the team's, then agents', and newer before older
    unread: int  # beyond MOST_RULES


class RuleLine(NamedTuple):
    """A rule under its headings, without the words that they say for it."""

    under: str
    topic: str
    check: Checked
    line: str
    has_paths: bool


def find_rules(caller: Caller, index: Index, scope: Scope) -> Rules:
    in_scope = scope._replace(types=("rule",))
    notes: list[Note] = []
    for sources in SOURCES:
        notes += index.notes(in_scope._replace(sources=sources), MOST_RULES - len(notes))
    unread = index.count(in_scope) - MOST_RULES if len(notes) == MOST_RULES else 0
    return Rules(servable(caller, index, scope, notes), unread)


def rule_sections(rules: Rules, room: int) -> list[Section]:
    """Their lines and headings take at most `room` bytes."""
    distinct = _distinct(rules.checks)
    listed = _fitting(distinct, room)
    for longer, most in ((whole, WHOLE_BYTES), (tagged, TAGGED_BYTES)):
        listed = _lengthened(listed, longer, min(most, room))
    groups: dict[tuple[str, str], list[RuleLine]] = {}
    for rule in listed:
        groups.setdefault((rule.under, rule.topic), []).append(rule)
    in_order = sorted(listed, key=lambda rule: (_standing(rule.check.note), rule.has_paths))
    headings = list(dict.fromkeys(rule.under for rule in in_order))
    sections = []
    # Rules without a topic come first under their heading, or they would seem to belong to the topic before them.
    for under, topic in sorted(groups, key=lambda group: (headings.index(group[0]), bool(group[1]))):
        own = groups[under, topic]
        given = [rule.check.note.path for rule in own if says_all(rule.line, rule.check.note)]
        sections.append(Section(topic, [rule.line for rule in own], given, len(own), under))
    remarks = [SHORTENED] * any(len(section.given) < section.notes for section in sections)
    remarks += [UNCHECKED] * any(_is_unchecked(rule.check) for rule in listed)
    if left := len(distinct) - len(listed) + rules.unread:
        remarks.append(f"{counted(left, 'more rule')} did not fit here, and will come when the work concerns them.")
    return [*sections, Section("", remarks)]


def _distinct(checks: list[Checked]) -> list[Checked]:
    """Of rules with the same words for the same files, the first."""
    firsts: dict[tuple[object, ...], Checked] = {}
    for check in checks:
        note = check.note
        firsts.setdefault((note.title, note.body.strip(), note.paths, note.shown_quote), check)
    return list(firsts.values())


def _listed(checks: list[Checked]) -> Iterator[RuleLine]:
    """What several rules share is said once: their `paths`, and the heading that they had in an instruction file."""
    scopes = Counter(_scope(check.note) for check in checks)
    topics = Counter(
        (_scope(check.note), topic) for check in checks for topic in _topics(check.note.title, check.note.body)
    )
    for check in checks:
        note, scope, where = check.note, _scope(check.note), ""
        if topic := max((own for own in _topics(note.title, note.body) if topics[scope, own] > 1), key=len, default=""):
            body = note.body.lstrip().removeprefix(topic).lstrip()
            note = note._replace(title=title_of(body), body=body)
        if note.paths and scopes[scope] >= SHARED_BY:
            note, where = note._replace(paths=()), f" for {clipped(', '.join(note.paths), BRIEF_BYTES)}"
        unchecked = {finding.message for finding in check.findings if finding.kind is FindingKind.UNCHECKED}
        own = Checked(note, check.findings, tuple(warning for warning in check.warnings if warning not in unchecked))
        under = HEADINGS[_standing(note)].format(where)
        yield RuleLine(under, defused(one_line(topic)), own, brief(own), bool(check.note.paths))


def _standing(note: Note) -> int:
    return next(place for place, sources in enumerate(SOURCES) if note.source in sources)


def _scope(note: Note) -> tuple[int, tuple[str, ...]]:
    return _standing(note), note.paths


@lru_cache(maxsize=MOST_RULES)
def _topics(title: str, body: str) -> list[str]:
    """Each start of its text that ends in a colon. None if its title says something else."""
    text = body.lstrip()
    if ": " not in title or not opens_with(text, title):
        return []
    start = sentences(text[:LONGEST_TOPIC].partition("\n")[0])[0]
    heads = (start[: colon.end()] for colon in re.finditer(r":(?= \S)", start))
    return [head for head in heads if not re.search(r"%%|<!--|[(`]|\*\*", re.sub(r"`[^`]*`|\([^()]*\)", "", head))]


def _is_unchecked(check: Checked) -> bool:
    return any(finding.kind is FindingKind.UNCHECKED for finding in check.findings)


def _fitting(checks: list[Checked], room: int) -> list[RuleLine]:
    """In the order given, those that can least wait."""
    if _size(listed := list(_listed(checks))) <= room:
        return listed
    kept, headings = dict[str, RuleLine](), set[tuple[str, ...]]()
    for rule, _ in sorted(zip(listed, checks, strict=True), key=lambda pair: _can_wait(pair[1].note)):
        new = {(rule.under,), (rule.under, rule.topic)} - headings
        if (room := room - size(rule.line) - sum(size(heading[-1]) for heading in new)) < 0:
            break
        kept[rule.check.note.path] = rule
        headings |= new
    return [kept[check.note.path] for check in checks if check.note.path in kept]


def _can_wait(note: Note) -> tuple[int, ...]:
    """The weightiest reason first. A trigger brings its rule with the call, and `paths` bring it with the file."""
    return (
        _standing(note),
        not note.pinned,
        any(stopping_triggers(note)),
        not forbids(f"{note.title}. {note.body[:RULE_BYTES]}"),
        bool(note.paths),
    )


def _size(listed: list[RuleLine]) -> int:
    headings = {heading for rule in listed for heading in ((rule.under,), (rule.under, rule.topic))}
    return sum(size(rule.line) for rule in listed) + sum(size(heading[-1]) for heading in headings)


def _lengthened(listed: list[RuleLine], longer: Callable[[Checked], str], room: int) -> list[RuleLine]:
    """As many as fit, the first ones first."""
    spare, result = room - _size(listed), []
    for rule in listed:
        line = longer(rule.check) if spare > 0 else rule.line
        growth = size(line) - size(rule.line)
        result.append(rule._replace(line=line) if growth <= spare else rule)
        spare -= growth if growth <= spare else 0
    return result
