"""What dreams leave on main: a log that all machines share, and a note for the user to read."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date

from tyl.dream.asking import gist_of
from tyl.host import clock
from tyl.host.messages import counted
from tyl.host.records import NamedTuple
from tyl.remember.draft import new_path
from tyl.review.proposals import Proposal, ProposalKind
from tyl.vault.commits import Change, save, writing
from tyl.vault.logs import appended, read_log
from tyl.vault.notes.names import wikilink
from tyl.vault.notes.note import Note, Source
from tyl.vault.notes.writer import new_note
from tyl.vault.vault import SYSTEM, Caller, Vault

LOG = "dreams"


class Cost(NamedTuple):
    calls: int = 0
    dollars: float = 0


class PastDream(NamedTuple):
    time: str
    machine: str
    proposed: tuple[ProposalKind, ...]
    cost: Cost


class DreamRecord(NamedTuple):
    proposals: Sequence[Proposal]
    fading: Sequence[Note]
    skipped: Sequence[str]
    cost: Cost
    marks: Collection[str]


def past_dreams(vault: Vault) -> list[PastDream]:
    """Of every machine, the oldest first."""
    found = []
    for machine, time, facts in read_log(vault, LOG):
        with suppress(LookupError, TypeError, ValueError):
            date.fromisoformat(time[:10])
            cost = Cost(int(facts["calls"]), float(facts["dollars"]))
            found.append(PastDream(time, machine, tuple(map(ProposalKind, facts["proposed"])), cost))
    return found


def past_marks(vault: Vault) -> set[str]:
    return {mark for entry in read_log(vault, LOG) for mark in str(entry.facts.get("marks", "")).split()}


def record_dream(vault: Vault, entry: DreamRecord) -> str | None:
    """Returns the note's path. A dream that proposed nothing leaves none."""
    kinds = [proposal.kind for proposal in entry.proposals]
    facts = {"proposed": kinds, **entry.cost._asdict(), "marks": " ".join(sorted(entry.marks))}
    title = f"Dream of {clock.today()}"
    path = new_path(Caller(vault, None, SYSTEM), "dream", title) if entry.proposals else None
    header = {"type": "dream", "title": title, "source": Source.SYSTEM, "created": clock.today()}
    with writing(vault):
        files = {**appended(vault, LOG, facts), **({path: new_note(header, _body(entry))} if path else {})}
        save(vault, files, Change(f"Dream: {counted(len(kinds), 'proposal')}", "dream", SYSTEM))
    return path


def _body(entry: DreamRecord) -> str:
    """Without what new notes would say: the user may reject them, and then no search should find their words."""
    sections = {
        "Proposed": [
            f"{each.kind} `{each.id}`: {', '.join(f'`{name}`' for name in _existing(each)) or 'a new note'}"
            for each in entry.proposals
        ],
        "Gists of the notes proposed for fading": [f"{wikilink(note.name)}: {gist_of(note)}" for note in entry.fading],
        "Skipped": entry.skipped,
    }
    lists = {heading: "\n".join(f"- {line}" for line in lines) for heading, lines in sections.items() if lines}
    return "\n\n".join(f"## {heading}\n\n{text}" for heading, text in lists.items())


def _existing(proposal: Proposal) -> Sequence[str]:
    return proposal.notes[1:] if proposal.kind in (ProposalKind.NEW, ProposalKind.INSIGHT) else proposal.notes
