"""What the overview shows, to answer whether memory is working. The public sees only the notes themselves."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property, lru_cache
from pathlib import Path

from tyl.drift.instruction_files import instruction_files
from tyl.drift.stale_lines import StaleLine, check_files
from tyl.guards.catches import CatchCount, catch_counts
from tyl.guards.triggers import stopping_triggers
from tyl.host import clock, git
from tyl.host.errors import TylError
from tyl.host.files import identity
from tyl.host.projects import Project, find_project, head_mark
from tyl.host.records import NamedTuple
from tyl.primer.rules_in_force import find_rules
from tyl.remember.curating import list_heard
from tyl.review.waiting import as_decisions
from tyl.site import charts
from tyl.site.contents import Contents
from tyl.site.selection import Audience
from tyl.sync.contradictions import Conflict, conflicts
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, injectable
from tyl.vault.notes.note import CHRONICLE_TYPES, UNKNOWN_PROJECT, Note, Source, Status
from tyl.vault.vault import OFF, Vault, route

WEEK = timedelta(days=7)


class RuleInForce(NamedTuple):
    note: Note
    triggers: Sequence[str] = ()  # those that stop a call
    caught: CatchCount = CatchCount()


class StaleInstructions(NamedTuple):
    project: str  # its short name
    lines: Sequence[StaleLine]
    problem: str = ""  # why they could not be checked


class FrontPage:
    def __init__(self, contents: Contents) -> None:
        self._caller, self._backstage = contents.caller, contents.backstage
        self._notes = contents.catalog.notes
        self._is_public = contents.catalog.audience is Audience.PUBLIC
        self._current = [note for note in self._notes.values() if note.status is Status.CURRENT]

    @cached_property
    def rules(self) -> Sequence[RuleInForce]:
        """Those that some project's primer gives, the ones that have caught most first."""
        rules = [note for note in self._current if note.type == "rule"]
        if self._is_public or not rules:
            return [RuleInForce(note) for note in rules]
        projects = {note.project.lower() for note in rules} - {UNKNOWN_PROJECT}
        served = read_index(self._caller.vault, lambda index: {*self._served(index, projects)})
        counts = catch_counts(self._caller.vault)
        in_force = (
            RuleInForce(note, [each for _, each in stopping_triggers(note).each()], counts.get(note.name, CatchCount()))
            for note in rules
            if note.path in served
        )
        return sorted(in_force, key=lambda rule: -rule.caught.stopped)

    def _served(self, index: Index, projects: set[str]) -> Iterator[str]:
        for name in projects:
            project = self._checkouts.get(name) or Project(name, Path(name))
            if not (name and route(project) == OFF):
                caller = self._caller._replace(project=project if name else None)
                checks = find_rules(caller, index, injectable(caller)).checks
                yield from (check.note.path for check in checks if check.note.project.lower() == name)

    @cached_property
    def _checkouts(self) -> Mapping[str, Project]:
        found = {name.lower(): find_project(root) for name, root in checkouts(self._caller.vault).items()}
        return {name: project for name, project in found.items() if project}

    @cached_property
    def learned(self) -> Sequence[Note]:
        return [note for note in self._current if note.type not in ("identity", *CHRONICLE_TYPES)]

    @cached_property
    def this_week(self) -> Sequence[Note]:
        today = clock.today()
        since = str(date.fromisoformat(today) - WEEK)
        return [note for note in self.learned if since < note.created <= today and note.source is not Source.SYSTEM]

    @cached_property
    def weeks(self) -> Sequence[charts.Week]:
        return charts.activity(list(self._notes.values()))

    @cached_property
    def stale(self) -> Sequence[Note]:
        """Those about code come first, since an agent may act on them."""
        drift = self._backstage.drift
        stale = (note for path, note in self._notes.items() if path in drift)
        return sorted(stale, key=lambda note: not drift[note.path].is_about_code)

    @cached_property
    def stale_instructions(self) -> Sequence[StaleInstructions]:
        projects = () if self._is_public else self._checkouts.values()
        roots = {project.root: project.name for project in projects if route(project) != OFF}
        checked = (_check_instructions(name, root, code_state(root)) for root, name in roots.items())
        return [each for each in checked if each.lines or each.problem]

    @cached_property
    def conflicts(self) -> Sequence[Conflict]:
        found = () if self._is_public else conflicts(self._caller)
        return [conflict for conflict in found if all(side.path in self._notes for side in conflict.sides)]

    @cached_property
    def heard(self) -> Sequence[Note]:
        waiting = () if self._is_public else list_heard(self._caller)
        return [self._notes[heard.path] for heard in waiting if heard.path in self._notes]

    @property
    def decisions(self) -> int:
        """As `tyl review` counts them."""
        proposals = [waiting.proposal for waiting in self._backstage.proposals]
        return len(as_decisions(proposals)) + len(self.conflicts) + len(self.heard)


def checkouts(vault: Vault) -> dict[str, Path]:
    """Those that are still on this machine."""
    return {name: root for name, root in vault.checkouts().items() if (root / ".git").exists()}


def code_state(root: Path) -> str:
    """Changes with each commit and each edit. Of ignored files, it sees only those at the top."""
    listed = git.attempt(root, "status", "--porcelain", "-z", "--no-renames", "-uall").stdout
    files = (*(root / entry[3:] for entry in git.fields(git.decode(listed))), *root.glob("*.md"))
    return ascii((head_mark(root), [(file, identity(file)) for file in files]))


@lru_cache(maxsize=64)
def _check_instructions(name: str, root: Path, state: str) -> StaleInstructions:
    """Again only in a new `state`."""
    try:
        return StaleInstructions(name, check_files(root, instruction_files(root)))
    except TylError as error:
        return StaleInstructions(name, (), str(error))
