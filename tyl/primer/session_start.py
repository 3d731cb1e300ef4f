"""What an agent or a subagent is told at the start of a session, in parts that each fit a hook's output."""

from collections.abc import Collection, Sequence
from pathlib import Path

from tyl.host import failures
from tyl.host.messages import counted
from tyl.host.records import NamedTuple
from tyl.primer.background import key_notes, last_session, memos, task_in_hand
from tyl.primer.identity import identity, may_ask_name, record_asking
from tyl.primer.lines import Section, clipped, fenced, size, without_secrets
from tyl.primer.rules_in_force import Rules, find_rules, rule_sections
from tyl.remember.news import take_news
from tyl.review.reminder import review_reminder
from tyl.vault.damage import damaged_refs, explain_damage
from tyl.vault.index.freshness import damage_seen, read_index
from tyl.vault.index.queries import Index, injectable
from tyl.vault.vault import Caller, Vault
from tyl.vault.working_tree import obstacle

PARTS = 5
PART_BYTES = 9000  # clients pass 9,500 bytes; the rest is for a line about a failure
BACKGROUND_BYTES = 5200  # 1,500 tokens, at a cautious 3.5 bytes each
USUAL_BYTES = 13_600  # key notes give way to keep a primer with many rules within this, and its fences
FEWEST_KEY_BYTES = 600
SHRINK_BYTES = 500
ARRIVAL_BYTES = 7500


class Primer(NamedTuple):
    parts: tuple[str, ...]
    notes: tuple[str, ...]  # the paths of those given in full, which need not be injected again
    rules: int
    others: int
    greeting: str = ""  # the one line for the user, which `greeted` adds
    asks_name: bool = False


def build_primer(caller: Caller, *, after_compaction: bool = False) -> Primer:
    """Depends only on the vault and the checkout, so that the process for each part arrives at the same parts."""
    scope = injectable(caller)
    guidance = Path(__file__).with_name("guidance.md").read_text()
    task = task_in_hand(caller) if after_compaction else Section()
    asks = may_ask_name(caller) and not after_compaction

    def build(index: Index) -> Primer:
        mind, rules = identity(index, scope, asks=asks), find_rules(caller, index, scope)
        after = [task if task.lines else last_session(caller, index, scope), memos(index, scope)]
        used = mind.size + size(guidance) + sum(section.size for section in after)
        middle = rule_sections(rules, PARTS * PART_BYTES - used - FEWEST_KEY_BYTES)
        spare = max(USUAL_BYTES - used - sum(section.size for section in middle), FEWEST_KEY_BYTES)
        given = {path for section in (*mind.sections, *after) for path in section.given}
        after.append(key_notes(caller, index, scope, min(BACKGROUND_BYTES - used, spare), given))
        primer = _fitted(mind.sections, rules, middle, after, guidance + mind.handshake)
        return primer._replace(asks_name=bool(mind.handshake))

    return read_index(caller.vault, build)


def subagent_rules(caller: Caller) -> Primer:
    rules = read_index(caller.vault, lambda index: find_rules(caller, index, injectable(caller)))
    return _fitted((), rules, rule_sections(rules, PARTS * PART_BYTES), (), "")


def project_rules(caller: Caller, shown: Collection[str]) -> Primer:
    """For an agent that has come into a project since its primer. It fits one part."""
    scope = injectable(caller)._replace(projects=caller.serving_ids)
    rules = read_index(caller.vault, lambda index: find_rules(caller, index, scope))
    rules = rules._replace(checks=[check for check in rules.checks if check.note.path not in shown])
    if not rules.checks or not caller.project:
        return Primer((), (), 0, 0)
    where = Section("", [f"These hold for the project in {clipped(str(caller.project.root), 300)}."])
    return _fitted((where,), rules, rule_sections(rules, ARRIVAL_BYTES), (), "")


def _fitted(
    before: Sequence[Section], rules: Rules, middle: Sequence[Section], after: Sequence[Section], guidance: str
) -> Primer:
    """Fences and the gaps at the ends of parts take room too, so the rules give way until all fits."""
    room = PARTS * PART_BYTES
    while len(parts := _packed(without_secrets((*before, *middle, *after)), guidance)) > PARTS:
        room = min(room, sum(section.size for section in middle)) - sum(map(size, parts[PARTS:])) - SHRINK_BYTES
        middle = rule_sections(rules, room)
    given = tuple(path for section in (*before, *middle, *after) for path in section.given)
    counts = (sum(section.notes for section in sections) for sections in (middle, (*before, *after)))
    return Primer(parts, given, next(counts), next(counts))


def _packed(sections: Sequence[Section], guidance: str) -> tuple[str, ...]:
    """A client may order the parts as it likes, so each has its own fence and headings. The guidance ends the first."""
    parts: list[list[str]] = [[]]
    fence = size(fenced([]))
    used, under = fence + size(guidance), ""
    for section in sections:
        headings = list(filter(None, (section.under, section.heading)))
        for place, line in enumerate(section.lines):
            added = [line] if place else [*(heading for heading in headings if heading != under), line]
            if (used := used + sum(map(size, added))) > PART_BYTES:
                added = [*headings, line]
                used = fence + sum(map(size, added))
                parts.append([])
            parts[-1] += added
            under = section.under
    first, *others = (fenced(lines) if lines else "" for lines in parts)
    return tuple(filter(None, (f"{first}\n{guidance}".strip(), *others)))


def greeted(caller: Caller, primer: Primer, *news: str) -> Primer:
    """Tells of each new rule and each failure once, so only part 1 calls this. `news` is added to the line."""
    said = [f"tyl: {counted(primer.rules, 'rule')} and {counted(primer.others, 'note')} loaded"]
    parts, news = primer.parts, (take_news(caller, own_session=False), *news, review_reminder(caller.vault))
    if primer.asks_name:
        record_asking(caller)
    if trouble := _trouble(caller.vault):
        said.append(trouble.removesuffix("."))
        parts = (f"{parts[0]}\n{trouble}", *parts[1:])
    elif failure := failures.take_unseen():
        problem = f"{clipped(failure.where, 40)} failed: {clipped(failure.message, 200)} `tyl doctor` has more"
        said.append(problem)
        parts = (f"{parts[0]}\nIn tyl's background work, {problem}.", *parts[1:])
    return primer._replace(parts=parts, greeting=" · ".join((*said, *filter(None, news))))


def _trouble(vault: Vault) -> str:
    if cause := damaged_refs(vault) or damage_seen(vault):
        return explain_damage(cause)
    reason = obstacle(vault)
    return reason and f"Notes may be missing, and saves wait to be committed, while {reason}."
