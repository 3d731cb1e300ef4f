"""Turn ideas into proposals, without touching main, the working tree or git's index."""

import json
from collections.abc import Sequence

from tyl.host import clock, git
from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.host.secrets.redact import find_secrets, redact
from tyl.review.proposals import (
    ABSENT,
    Edit,
    Idea,
    Proposal,
    ProposalKind,
    current_text,
    digest,
    fingerprint,
    own_branch,
    wording,
    write_branch,
)
from tyl.review.waiting import ReviewOutcome, note_waiting, open_proposals, own_open_proposals, read_decisions
from tyl.vault.commits import SUBJECT_WIDTH, writing
from tyl.vault.held_notes import HeldNotes, require_unheld_session
from tyl.vault.index.queries import Scope
from tyl.vault.notes.note import Source
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.words import words
from tyl.vault.vault import Author, Vault

LINE_WIDTH = 500
_INCIDENTAL = ("created", "confirmed", "anchors", "commit", "uncommitted", "quote", "said", "cited", "wording")
_UNCOUNTED = ("a", "an", "the", "please")  # the ids in stored logs were made without these


def propose(vault: Vault, idea: Idea, author: Author) -> Proposal | None:
    """The new proposal, or the same one if it is already pending; None if the user has rejected it."""
    with writing(vault):
        proposal = drafted(vault, idea, author)
        # What is known by its subject is not proposed again even if it was accepted: the user has taken it back.
        decision = read_decisions(vault).get(proposal.id)
        if decision and (idea.about or decision.outcome is ReviewOutcome.REJECTED):
            return None
        if waiting := [other for other in open_proposals(vault) if other.id == proposal.id]:
            return waiting[0]
        note_waiting(vault, True)
        return write_branch(vault, own_branch(vault), own_open_proposals(vault), [(proposal, idea.files)])[-1]


def proposal_id(kind: ProposalKind, about: Sequence[str]) -> str:
    """The same on every machine."""
    return digest([kind, *about])


def drafted(vault: Vault, idea: Idea, author: Author) -> Proposal:
    """The proposal that `idea` would be, without a commit. Raises TylError for what may never be proposed."""
    if author.source is not Source.SYSTEM:
        require_unheld_session(vault)
    if any(map(HeldNotes(vault).project, (*idea.files, *idea.sources))):
        raise TylError("A note that is held back cannot be part of a proposal; `tyl lint` names it.")
    edits, notes = [], []
    for path, after in idea.files.items():
        vault.require_included(path)
        if not vault.is_note(path):
            raise TylError(f"{path} is not a note, and only changes to notes can be proposed.")
        for secret in find_secrets(after or ""):
            raise TylError(f"{path} holds a secret ({secret.kind}); remove it, or mark the line with tyl:allow.")
        before = current_text(vault, path)
        edits.append(Edit(path, fingerprint(before), fingerprint(after)))
        notes += [read_note(path, git.encode(text)) for text in (before, after) if text is not None]
    people = not all(Scope(people=False).admits(note, private=False) for note in notes)
    if people and vault.people_locked:
        raise TylError("Notes about people are locked on this machine; the user can unlock them with `tyl people`.")
    about = idea.about or [_substance(edit, idea.files[edit.path]) for edit in edits]
    return Proposal(
        id=proposal_id(idea.kind, idea.about or sorted(about)),
        kind=idea.kind,
        notes=idea.notes,
        summary=_line(idea.summary, SUBJECT_WIDTH),
        commit="",
        reason=_line(idea.reason),
        evidence=tuple(filter(None, map(_line, idea.evidence))),
        routine=idea.routine,
        created=clock.now(),
        author=author,
        edits=tuple(edits),
        sources=tuple((path, wording(vault, path)) for path in idea.sources),
        projects=tuple(sorted({note.project for note in notes} - {""})),
        people=people,
    )


def _substance(edit: Edit, after: str | None) -> str:
    """Without what differs when the same is asked for on another day, such as a new note's random name."""
    if after is None:
        return edit.path
    note = read_note(edit.path, git.encode(after))
    header = {key: value for key, value in note.properties.items() if key not in _INCIDENTAL}
    counted = [word for word in words(note.body) if word not in _UNCOUNTED]
    return json.dumps(["" if edit.before == ABSENT else edit.path, header, counted], sort_keys=True)


def _line(text: str, width: int = LINE_WIDTH) -> str:
    return one_line(redact(text).text, width)
