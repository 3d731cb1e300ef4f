"""SHY: archive the notes that are old, unlinked, weak and not repeated. No model has a say in which."""

from collections.abc import Sequence
from functools import partial

from tyl.dream.asking import gist_of
from tyl.dream.dream_plan import DreamPlan, has_own_status, is_agents, names
from tyl.dream.survey import Survey
from tyl.guards.triggers import can_stop
from tyl.host import clock, git
from tyl.recall.scoring import trust
from tyl.remember.matching import REPEATS_LOG
from tyl.review.proposals import Idea, ProposalKind
from tyl.vault.git_log import walk
from tyl.vault.logs import read_log
from tyl.vault.notes.note import Note, Status
from tyl.vault.notes.reader import read_note
from tyl.vault.vault import Vault

YOUNG_DAYS = 90
HALF_LIFE_DAYS = 180
FADES_BELOW = 0.18  # an agent's observation after about half a year, and the user's after a year


def fade(plan: DreamPlan, found: Survey) -> None:
    repeats: dict[str, list[str]] = {}
    for entry in read_log(plan.vault, REPEATS_LOG):
        repeats.setdefault(str(entry.facts.get("note")), []).append(entry.time[:10])
    in_play = {name for proposal in plan.proposals for name in proposal.notes}
    scored = [
        (score, note.path, note)
        for note in found.knowledge
        if not _is_protected(note) and note.path not in found.cued and note.name not in in_play
        if (score := _score(note, repeats.get(note.name, []))) < FADES_BELOW and not found.times_linked(note)
    ]
    weakest = _not_rewritten(plan.vault, [note for _, _, note in sorted(scored)]) if scored else []
    agents, users = [note for note in weakest if is_agents(note)], [note for note in weakest if not is_agents(note)]
    for routine, notes in ((True, agents), (False, users)):
        for note in notes:
            if not plan.has_room(ProposalKind.FADE, routine=routine):
                break
            plan.offer(partial(_idea, plan, note))


def _not_rewritten(vault: Vault, notes: Sequence[Note]) -> list[Note]:
    """An edit leaves no date in a note, so git has to tell. One to its properties alone does not count."""
    unsaved = git.fields(git.run(vault.root, "diff-index", "--name-only", "-z", "HEAD", "--"))
    recent = walk(vault, f"--since={YOUNG_DAYS} days ago", "--diff-filter=MR")
    earliest = {path: f"HEAD:{path}" for path in unsaved}
    earliest |= {file.path: file.before for past in recent for file in past.files}
    changed = [note for note in notes if note.path in earliest]
    blobs = git.read_blobs(vault.root, [earliest[note.path] for note in changed])
    rewritten = {
        note.path
        for note, blob in zip(changed, blobs, strict=True)
        if blob is not None and read_note(note.path, blob).body != note.body
    }
    return [note for note in notes if note.path not in rewritten]


def _is_protected(note: Note) -> bool:
    """People, identity and the journal are not among the notes that a dream changes at all."""
    return note.pinned or note.publish or has_own_status(note) or can_stop(note)


def _score(note: Note, repeated_on: list[str]) -> float:
    try:
        days = clock.days_since(max(note.created, note.confirmed, *repeated_on))
    except ValueError:  # a damaged line of the log
        return 1
    if days < YOUNG_DAYS or note.stale_after >= clock.today():
        return 1
    support = 1 + len(repeated_on) + (1 if note.anchors else 0)
    return float(trust(note) * support * 0.5 ** (days / HALF_LIFE_DAYS))


def _idea(plan: DreamPlan, note: Note) -> Idea:
    reason = (
        f"It dates from {note.created}, no note links to it, and it has not been rewritten, confirmed or repeated "
        f"for {YOUNG_DAYS} days. It stays searchable."
    )
    files, evidence = {note.path: plan.changed(note, {"status": Status.ARCHIVED})}, (f"{note.name}: {gist_of(note)}",)
    return Idea(
        ProposalKind.FADE, f'Archive "{note.title}"', reason, names(note), files, evidence, names(note), is_agents(note)
    )
