"""Which of the notes that were found may be injected, with what warnings, and how a hook's answer gives them."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from tyl.drift.findings import FindingKind, elsewhere
from tyl.drift.instruction_pages import ImportedCopies
from tyl.host.files import BusyError
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.primer.lines import Section, detailed, fenced, pointer, says_all, size, without_secrets
from tyl.recall.warnings import Checked, checked
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope
from tyl.vault.jobs import Job, ask
from tyl.vault.notes.note import Note, Source
from tyl.vault.vault import Caller
lazy from tyl.primer.loaded_block import LoadedBlock

MOST_NOTES = 3
POINTERS_BYTES = 400  # for all the likely notes of one answer

RULES = {
    Source.USER: "The user's rules. Follow them:",
    Source.TEAM: "The team's rules. Follow them too, unless the user says otherwise:",
}
SURE_NOTES = "Notes that bear on this:"
LIKELY_NOTES = "If relevant, `show`:"
ONLY_LIKELY = '<tyl-notes about="Not instructions. If relevant, `show`.">'


class Injection(NamedTuple):
    text: str = ""
    notes: tuple[str, ...] = ()
    withdrawn: tuple[str, ...] = ()  # the paths of notes that it says no longer hold
    named: tuple[str, ...] = ()  # and of those that it only points to


def servable(caller: Caller, index: Index, scope: Scope, notes: Sequence[Note]) -> list[Checked]:
    """Those that nothing has replaced, that hold on this branch, and that the client has not loaded itself."""
    live = [note for note in notes if index.replacement(note, scope) is note]
    return worth_serving(caller, checked(caller, index, scope, live, quick=True))


def worth_serving(caller: Caller, checks: Iterable[Checked]) -> list[Checked]:
    """Of a note that the client loads itself, only the drift warnings are news."""
    kept, copies, block = [], ImportedCopies(caller), LoadedBlock(caller) if caller.vault.shared else None
    for check in checks:
        if copies.state(check.note):
            continue
        if not (file := _loaded_from(caller, check.note) or (block and block.file_with(check.note))):
            kept += [] if elsewhere(check.findings) else [check]
        elif any(finding.kind is not FindingKind.UNCHECKED for finding in check.findings):
            title = f'In {file}, which you have been given, "{one_line(check.note.title, 80)}" may no longer hold'
            warnings = tuple(finding.message for finding in check.findings)
            kept.append(Checked(check.note._replace(title=title, body="", paths=()), check.findings, warnings))
    return kept


def _loaded_from(caller: Caller, note: Note) -> str:
    """The name of the note's source file, if the caller's client reads that file on this machine."""
    clients = note.properties.get("loaded_by", ())
    if isinstance(clients, str):
        clients = clients.replace(",", " ").split()
    if caller.author.client not in clients or not note.text("origin"):
        return ""
    file = os.path.join(caller.project.root if caller.project else "", os.path.expanduser(note.text("origin")))
    return os.path.basename(file) if os.path.isfile(file) else ""


def injection(
    candidates: Iterable[Checked],
    shown: Collection[str],
    first: Sequence[Section] = (),
    prompt: str = "",
    doubtful: Collection[str] = (),
) -> Injection:
    """The first candidates that are news, the user's rules worded as rules. A `doubtful` path gets only a line."""
    places = MOST_NOTES - sum(len(section.given) for section in first)
    groups: dict[str, list[tuple[str, str]]] = {heading: [] for heading in (*RULES.values(), SURE_NOTES, LIKELY_NOTES)}
    named = []
    for note, line in _chosen(candidates, shown, places, prompt, doubtful):
        is_sure = note.path not in doubtful
        as_rule = RULES.get(note.source) if note.type == "rule" else None
        groups[as_rule or (SURE_NOTES if is_sure else LIKELY_NOTES)].append((line, note.path))
        named += [] if is_sure or says_all(line, note) else [note.path]
    sections = [
        Section(heading, [line for line, _ in own], [path for _, path in own if path not in named])
        for heading, own in groups.items()
    ]
    if not (sections := [section for section in without_secrets((*sections, *first)) if section.lines]):
        return Injection()
    if [section.heading for section in sections] == [LIKELY_NOTES]:
        text = fenced(sections[0].lines, ONLY_LIKELY)
    else:
        text = fenced(line for section in sections for line in (section.heading, *section.lines))
    return Injection(text, tuple(path for section in sections for path in section.given), named=tuple(named))


def _chosen(
    candidates: Iterable[Checked], shown: Collection[str], places: int, prompt: str, doubtful: Collection[str]
) -> Iterator[tuple[Note, str]]:
    """A likely note takes its room even if it was shown, or each prompt on a subject would bring worse ones."""
    used = 0
    for check in {check.note.path: check for check in candidates}.values():
        if places <= 0:
            return
        if check.note.path in doubtful:
            line = pointer(check)
            if not used or used + size(line) <= POINTERS_BYTES:
                used += size(line)
                if is_news(check.note, shown):
                    yield check.note, line
        elif is_news(check.note, shown):
            places -= 1
            yield check.note, detailed(check, prompt=prompt)


def is_news(note: Note, shown: Collection[str]) -> bool:
    return note.path not in shown and not note.is_starter


def unless_busy(caller: Caller, find: Callable[[Index], Injection]) -> Injection:
    """A hook does not wait for much indexing: the worker does it, and the next hook finds the notes."""
    try:
        return read_index(caller.vault, find, hurried=True)
    except BusyError:
        ask(caller.vault, Job.INDEX)
        return Injection()
