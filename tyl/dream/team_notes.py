"""NREM: suggest notes that a project's team could use, and find those of the user's that go against the team's."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

from tyl.dream.asking import Asker, author_of, cited, quoted
from tyl.dream.dream_plan import DreamPlan, about, mark, names
from tyl.dream.pairs import NOTES_EXAMINED, PAIRS_PER_CALL, Pair, nominate, pairs_prompt
from tyl.dream.survey import Survey
from tyl.guards.catches import catch_counts
from tyl.host import git
from tyl.host.messages import counted
from tyl.host.projects import find_project
from tyl.host.records import NamedTuple
from tyl.remember.matching import REPEATS_LOG
from tyl.review.proposals import Idea, ProposalKind
from tyl.share.sharing import why_not_shared
from tyl.vault.hold import why_withheld
from tyl.vault.logs import read_log
from tyl.vault.notes.names import wikilink
from tyl.vault.notes.note import Evidence, Note, Source, Status
from tyl.vault.vault import SYSTEM, Caller, Vault, with_shared_notes

MOST_SUGGESTED = 3
RECENT_COMMITS = 200  # in which a second author shows that a project has a team
_DISAGREEING = ("contradict", "a-replaces-b", "b-replaces-a")
_REASON = "A model found that they disagree. Accept, and yours wins for you. The team's note stays as it is."


class Suggestion(NamedTuple):
    name: str
    title: str
    folder: str  # the checkout in which to share it
    reason: str


def worth_sharing(plan: DreamPlan, found: Survey) -> list[Suggestion]:
    """The notes that have proved useful, each only once. Whether one is for the team is the user's call."""
    stops = catch_counts(plan.vault)
    repeats = Counter(entry.facts.get("note") for entry in read_log(plan.vault, REPEATS_LOG))

    def proof(note: Note) -> tuple[int, str]:
        if note.name in stops and (held := stops[note.name].stopped - stops[note.name].went_ahead):
            return 1 + held, f"it has stopped {counted(held, 'call')}"
        if again := repeats[note.name]:
            return 1 + again, f"it was said {1 + again} times"
        if note.type in ("rule", "decision") and note.source is Source.USER and not note.is_heard:
            return 1, f"it is a {note.type} of yours for this project"
        return (1, "it has been validated") if note.evidence is Evidence.VALIDATED else (0, "")

    candidates = [
        (note, str(caller.project.root))
        for caller in _in_each_project(plan.vault)
        if caller.project and _has_a_team(caller)
        for note in found.knowledge
        if note.project and note.type != "preference" and not note.text("origin") and not why_not_shared(caller, note)
        if proof(note)[0] and not plan.is_marked(mark("suggested", note))
    ]
    best = sorted(candidates, key=lambda each: proof(each[0])[0], reverse=True)[:MOST_SUGGESTED]
    plan.marks |= {mark("suggested", note) for note, _ in best}
    return [Suggestion(note.name, note.title, folder, proof(note)[1]) for note, folder in best]


def find_disagreements(plan: DreamPlan, found: Survey, asker: Asker) -> None:
    """One call for each project. Of the team's note, only its name enters the vault."""
    for caller in _in_each_project(plan.vault) if asker.has_model else ():
        if not caller.vault.shared or not plan.has_room(ProposalKind.CONTRADICT):
            continue
        here = {"", *map(str.lower, caller.project_ids)}
        own = (note for note in found.knowledge if note.source is Source.USER and note.status is Status.CURRENT)
        notes = list(islice((note for note in own if note.project.lower() in here), NOTES_EXAMINED))
        due = (pair for pair in nominate(caller.vault, notes) if _is_due(plan, pair))
        batch = sorted(due, key=lambda pair: -pair.overlap)[:PAIRS_PER_CALL]
        shown = [note for pair in batch for note in pair.notes]
        if not batch or not (answer := asker.ask("pairs", pairs_prompt(batch), shown)):
            continue
        verdicts = {each["pair"]: each for each in answer.value["verdicts"] if each["verdict"] in _DISAGREEING}
        for number, pair in enumerate(batch, 1):
            if number not in verdicts or plan.offer(partial(_idea, plan, pair, verdicts[number]), author_of(answer)):
                plan.marks.add(mark("judged", *pair.notes))


def _is_due(plan: DreamPlan, pair: Pair) -> bool:
    return (
        pair.other.is_shared and pair.other.name != pair.note.name and not plan.is_marked(mark("judged", *pair.notes))
    )


def _idea(plan: DreamPlan, pair: Pair, verdict: Mapping[str, str]) -> Idea:
    own, theirs = pair.notes
    quoted(theirs, verdict["quote_b"])  # checked, but not kept
    evidence = (cited(own, quoted(own, verdict["quote_a"])), f"`tyl show {theirs.name}` in the project has the team's.")
    replaced = [*map(wikilink, dict.fromkeys((*own.targets("supersedes"), theirs.link_target)))]
    summary = f'"{own.title}" goes against the team\'s {theirs.name}'
    files = {own.path: plan.changed(own, {"supersedes": replaced})}
    return Idea(ProposalKind.CONTRADICT, summary, _REASON, names(own), files, evidence, about(own, theirs))


def _in_each_project(vault: Vault) -> Iterator[Caller]:
    """Whose work may enter this vault, since a proposal names a note of the team's."""
    for root in dict.fromkeys(vault.checkouts().values()):
        if (root / ".git").exists() and (project := find_project(root)) and not why_withheld(vault, project):
            yield with_shared_notes(Caller(Vault(vault.root), project, SYSTEM))


def _has_a_team(caller: Caller) -> bool:
    if caller.vault.shared or not caller.project:
        return bool(caller.vault.shared)
    authors = git.attempt(caller.project.root, "log", f"-{RECENT_COMMITS}", "--format=%aN").stdout
    return len(set(authors.splitlines())) > 1
