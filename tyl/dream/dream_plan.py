"""What a dream has decided to propose so far, and how a link, contradiction, supersession or merge is drafted."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from tyl.drift.rewording import with_stale_anchors
from tyl.host import clock, git
from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.host.projects import Project
from tyl.host.records import NamedTuple
from tyl.recall.scoring import trust
from tyl.remember.draft import new_path
from tyl.remember.saving import anchor_properties
from tyl.review.proposals import Files, Idea, Proposal, ProposalKind, current_text, digest
from tyl.review.proposing import drafted, proposal_id
from tyl.review.waiting import MAX_DECISIONS, open_proposals, own_open_proposals, read_decisions, within_limit
from tyl.vault.forgotten import forgotten_at
from tyl.vault.index.freshness import peek_index, read_index
from tyl.vault.index.queries import Index
from tyl.vault.notes.names import title_of, wikilink
from tyl.vault.notes.note import Evidence, Note, Source, Status
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.words import same_words
from tyl.vault.notes.writer import new_note, with_body, with_properties
from tyl.vault.vault import SYSTEM, Author, Caller, Vault

HOUSEKEEPING = (
    ProposalKind.LINK,
    ProposalKind.FADE,
)  # these give way when something more important needs the same note
REWORDING = (ProposalKind.REPAIR, ProposalKind.MERGE, ProposalKind.AMEND)
# How many may wait at once, so that one plentiful kind does not crowd out the rest.
MOST_ROUTINE = {ProposalKind.MERGE: 20, ProposalKind.LINK: 10, ProposalKind.FADE: 20}
MOST_SINGLE = {ProposalKind.TRIGGER: 6, ProposalKind.LINK: 3, ProposalKind.FADE: 2}

TITLE_WIDTH = 41


class UnfoundedError(TylError):
    """A model's answer does not hold up against its sources."""


class DreamDraft(NamedTuple):
    proposal: Proposal
    files: Files


class DreamPlan:
    """No two of a dream's proposals change the same note, so that any of them can be accepted, in any order."""

    def __init__(self, vault: Vault, marks: set[str]) -> None:
        self.vault = vault
        self.drafts: list[DreamDraft] = []
        self.displaced: set[str] = set()
        self.dropped: list[str] = []  # why, for each idea that failed a check
        self.marks: set[str] = set()  # what this dream has dealt with, and later ones need not
        self._earlier_marks = marks
        self._waiting = open_proposals(vault)
        self._decided = read_decisions(vault)
        self._displaceable = {each.id for each in own_open_proposals(vault) if each.kind in HOUSEKEEPING}

    @property
    def proposals(self) -> list[Proposal]:
        """All that would be waiting after this dream."""
        kept = (proposal for proposal in self._waiting if proposal.id not in self.displaced)
        return [*kept, *(draft.proposal for draft in self.drafts)]

    def is_marked(self, mark: str) -> bool:
        return mark in self.marks or mark in self._earlier_marks

    def is_known(self, kind: ProposalKind, about: tuple[str, ...]) -> bool:
        """Whether this was decided on any machine, or is waiting."""
        wanted = proposal_id(kind, about)
        return wanted in self._decided or any(proposal.id == wanted for proposal in self.proposals)

    def has_room(self, kind: ProposalKind, *, routine: bool = False) -> bool:
        alike = sum(proposal.kind is kind and proposal.routine == routine for proposal in self.proposals)
        if alike >= (MOST_ROUTINE if routine else MOST_SINGLE).get(kind, MAX_DECISIONS):
            return False
        probe = Idea(kind, "", "", (), {}, routine=routine)
        items: list[Proposal | Idea] = [*self.proposals, probe]
        return any(item is probe for item in within_limit(items))

    def is_free(self, kind: ProposalKind, *paths: str, sources: Collection[str] = ()) -> bool:
        rivals = self._rivals(kind, paths, sources)
        return all(kind not in HOUSEKEEPING and other.id in self._displaceable for other in rivals)

    def offer(self, wanted: Idea | Callable[[], Idea], author: Author = SYSTEM) -> bool:
        """False if the idea has to wait for a later dream, since another proposal changes its note.

        Given as a function, it is made here, and dropped if that fails a check.
        """
        try:
            idea = wanted() if callable(wanted) else wanted
            if self.is_known(idea.kind, idea.about):
                return True
            if not self.is_free(idea.kind, *idea.files, sources=idea.sources):
                return False
            draft = DreamDraft(drafted(self.vault, idea, author), idea.files)
        except TylError as error:
            self.dropped.append(str(error))
            return True
        self.displaced |= {other.id for other in self._rivals(idea.kind, idea.files, idea.sources)}
        self.drafts.append(draft)
        return True

    def changed(self, note: Note, properties: Mapping[str, object]) -> str:
        """The note's file with these properties."""
        text = self._unedited(note)
        if "status" in properties and has_own_status(note):
            raise TylError(f"{note.name} has a `status` of its own, which tyl leaves alone.")
        try:
            return with_properties(text, properties)
        except TylError as error:
            raise TylError(f"{note.name}: {error}") from error

    def resting_on(self, *notes: Note) -> tuple[str, ...]:
        """An idea's `sources`."""
        return tuple(note.path for note in notes if self._unedited(note))

    def _unedited(self, note: Note) -> str:
        text = current_text(self.vault, note.path)
        now = read_note(note.path, git.encode(text or ""))
        if text is None or (now.body, now.properties) != (note.body, note.properties):
            raise TylError(f"{note.name} was edited during the dream.")
        return text

    def _rivals(self, kind: ProposalKind, paths: Collection[str], sources: Collection[str]) -> list[Proposal]:
        """Those that could not be accepted along with a proposal that changes `paths` and rests on `sources`."""
        return [
            other
            for other in self.proposals
            if any(path in paths or (other.kind in REWORDING and path in sources) for path, _, _ in other.edits)
            or (kind in REWORDING and any(path in paths for path, _ in other.sources))
        ]


def mark(deed: str, *notes: Note) -> str:
    """Stands for having done this to these notes. An edit to one of them makes it a new job."""
    return digest([deed, *sorted(f"{note.name}\n{note.title}\n{note.body}" for note in notes)], 10)


def link_to(vault: Vault, note: Note) -> str:
    """By its path where another file has the same name."""
    if not set(note.name).isdisjoint("#|[]^"):
        raise TylError(f"No link can lead to {note.name}; rename it without # | [ ] or ^.")
    namesakes = partial(Index.files_named, target=note.name)
    found = peek_index(vault, namesakes) or read_index(vault, namesakes)
    return wikilink(note.name if len(found) == 1 else note.path[:-3])


def has_own_status(note: Note) -> bool:
    """Such as `draft`, which setting one of tyl's would erase."""
    return bool(note.properties.get("status")) and note.text("status").lower() != note.status


def names(*notes: Note) -> tuple[str, ...]:
    return tuple(note.name for note in notes)


def is_agents(*notes: Note) -> bool:
    return all(note.source is Source.AGENT for note in notes)


def derived_note(
    vault: Vault, type: str, text: str, project_id: str, evidence: Evidence, sources: Sequence[Note]
) -> tuple[str, Mapping[str, str]]:
    """Its name, and its file. The path comes from tyl alone."""
    checkout = vault.checkouts().get(project_id)
    is_here = bool(checkout and (checkout / ".git").exists())
    project, title = Project(project_id, checkout or Path(project_id), in_git=is_here), title_of(text)
    require_not_forgotten(vault, project_id, text, title)
    caller = Caller(vault, None, SYSTEM)
    header = {
        "type": type,
        "title": title,
        "project": project_id,
        "source": Source.AGENT,
        "evidence": evidence,
        "created": clock.today(),
        "derived_from": [link_to(vault, source) for source in sources],
        **(with_stale_anchors(caller, anchor_properties(project, title, text), text, sources) if is_here else {}),
    }
    path = new_path(caller, type, title, project.name if project_id else "")
    return Path(path).stem, {path: new_note(header, text)}


def require_not_forgotten(vault: Vault, project_id: str, *texts: str) -> None:
    ids = vault.project_ids(Project(project_id, Path(project_id))) if project_id else ()
    if any(forgotten_at(vault, ids, text) is not None for text in texts):
        raise UnfoundedError("A note said what the user has rejected or forgotten.")


def about(*notes: Note) -> tuple[str, ...]:
    return tuple(sorted(names(*notes)))


def standing(note: Note) -> tuple[object, ...]:
    """Of notes that say the same, the greatest stays."""
    is_users = note.source is Source.USER
    return _is_own(note), is_users, note.type == "rule", note.pinned, note.publish, trust(note), bool(note.anchors)


def loses_quote(kept: Note, other: Note) -> bool:
    """A heard note gives way only to the user's own word, or to a note that is served with the same quote."""
    return bool(other.shown_quote) and not _is_own(kept) and not same_words(kept.shown_quote, other.shown_quote)


def pointing(plan: DreamPlan, kind: ProposalKind, one: Note, other: Note) -> tuple[Note, Note]:
    """Which note is to name the other. A global one never names a project's, and the agent's is changed first."""
    note, target = sorted(
        (one, other), key=lambda each: (not each.project, not plan.is_free(kind, each.path), not is_agents(each))
    )
    return note, target


def link(plan: DreamPlan, one: Note, other: Note, reason: str, evidence: Sequence[str]) -> Idea:
    note, target = pointing(plan, ProposalKind.LINK, one, other)
    idea = Idea(
        ProposalKind.LINK, "Link {} to {}".format(*_titles(note, target)), reason, (), {}, routine=is_agents(note)
    )
    return _naming(plan, idea, note, "related", target, evidence)


def contradiction(plan: DreamPlan, one: Note, other: Note, reason: str, evidence: Sequence[str]) -> Idea:
    note, target = pointing(plan, ProposalKind.CONTRADICT, one, other)
    idea = Idea(ProposalKind.CONTRADICT, "{} contradicts {}".format(*_titles(note, target)), reason, (), {})
    return _naming(plan, idea, note, "contradicts", target, evidence)


def supersession(plan: DreamPlan, new: Note, old: Note, reason: str, evidence: Sequence[str]) -> Idea:
    summary, files = "Replace {} with {}".format(*_titles(old, new)), _replacing(plan, new, [old])
    return Idea(ProposalKind.SUPERSEDE, summary, reason, names(new, old), files, (*evidence,), about(new, old))


def merge(
    plan: DreamPlan, kept: Note, others: Sequence[Note], reason: str, evidence: Sequence[str], text: str = ""
) -> Idea:
    """`text` is a model's wording for them all."""
    tags = [tag for tag in dict.fromkeys(tag for other in others for tag in other.tags) if tag not in kept.tags]
    files = _replacing(plan, kept, others, tags)
    if text:
        files[kept.path] = with_body(files[kept.path], text)
    notes = (kept, *others)
    summary = f'Merge {len(notes)} notes into "{kept.title}"'
    is_routine = not text and is_agents(*notes)
    return Idea(ProposalKind.MERGE, summary, reason, names(*notes), files, (*evidence,), about(*notes), is_routine)


def _is_own(note: Note) -> bool:
    return note.source in (Source.USER, Source.TEAM) and not note.is_heard


def _titles(one: Note, other: Note) -> list[str]:
    """Short enough that a summary holds both, and their names where they would look the same."""
    titles = [f'"{one_line(note.title, TITLE_WIDTH)}"' for note in (one, other)]
    return titles if titles[0] != titles[1] else [one_line(note.name, TITLE_WIDTH) for note in (one, other)]


def _naming(plan: DreamPlan, idea: Idea, note: Note, relation: str, target: Note, evidence: Sequence[str]) -> Idea:
    return idea._replace(
        notes=names(note, target),
        files={note.path: plan.changed(note, _with_links(plan, note, relation, target))},
        evidence=tuple(evidence),
        about=about(note, target),
        sources=plan.resting_on(target),
    )


def _replacing(plan: DreamPlan, new: Note, old: Sequence[Note], tags: Sequence[str] = ()) -> dict[str, str]:
    changes = _with_links(plan, new, "supersedes", *old) | (
        {"tags": [*_listed(new, "tags", new.tags), *tags]} if tags else {}
    )
    retired = {note.path: plan.changed(note, {"status": Status.SUPERSEDED}) for note in old}
    return {new.path: plan.changed(new, changes), **retired}


def _with_links(plan: DreamPlan, note: Note, relation: str, *targets: Note) -> dict[str, object]:
    held = _listed(note, relation, [wikilink(target) for target in note.targets(relation)])
    return {relation: [*held, *(link_to(plan.vault, target) for target in targets)]}


def _listed(note: Note, key: str, as_read: Sequence[str]) -> Sequence[object]:
    """A list's items as they are written, with their labels and their case."""
    written = note.properties.get(key)
    return written if isinstance(written, list) and all(isinstance(item, str) for item in written) else as_read
