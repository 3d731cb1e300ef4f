"""Order search results by relevance × evidence × source × freshness × status × drift."""

from collections.abc import Mapping
from itertools import combinations
from math import prod

from tyl.drift.findings import weight
from tyl.host.records import NamedTuple
from tyl.recall.warnings import Checked, checked
from tyl.search.documents import Match
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.note import Evidence, Note, Source, Status
from tyl.vault.notes.words import words as words_of
from tyl.vault.vault import Caller

SOURCE_WEIGHTS = {Source.USER: 1.0, Source.TEAM: 1.0, Source.AGENT: 0.5, Source.SYSTEM: 0.3}
EVIDENCE_WEIGHTS = {Evidence.VALIDATED: 1.0, Evidence.OBSERVED: 0.7, Evidence.HYPOTHESIS: 0.4}
STATUS_WEIGHTS = {Status.CURRENT: 1.0, Status.RESOLVED: 0.75, Status.SUPERSEDED: 0.35, Status.ARCHIVED: 0.25}
OTHER_PROJECT_WEIGHT = 0.6
GAIN_PER_BACKLINK, BACKLINKS_COUNTED = 0.02, 5
RIVAL_LENGTH = 400  # characters; longer notes are not one statement


class Ranked(NamedTuple):
    checked: Checked
    match: Match
    factors: Mapping[str, float]

    @property
    def note(self) -> Note:
        return self.checked.note

    @property
    def score(self) -> float:
        return prod(self.factors.values())


def trust(note: Note) -> float:
    return SOURCE_WEIGHTS[note.source] * EVIDENCE_WEIGHTS[note.evidence] * STATUS_WEIGHTS[note.status]


def rank(
    caller: Caller, index: Index, query: str, scope: Scope, limit: int, *, hook: bool = False, drift: bool = True
) -> list[Ranked]:
    """A `hook` wants only what a prompt is likely to need, and cannot wait for a full check of the code."""
    here = {"", *(name.lower() for name in caller.project_ids)} if caller.project else None
    best: dict[str, Ranked] = {}
    # A superseded note may still be what matches, so that its replacement is served.
    searched = scope._replace(statuses=(*scope.statuses, Status.SUPERSEDED)) if scope.statuses else scope
    matches, scope = index.search(query, searched, limit, unasked=hook), scope._replace(since="")
    for matched, match in matches:
        note = index.replacement(matched, scope)
        if scope.statuses and note.status not in scope.statuses:
            continue
        if note is not matched:
            match = match._replace(snippet=" ".join(note.body[:240].split()))
        found = Ranked(Checked(note, (), ()), match, _factors(index, note, match, here))
        if note.path not in best or found.score > best[note.path].score:
            best[note.path] = found
    ranked = sorted(best.values(), key=lambda hit: hit.score, reverse=True)
    if drift:
        ranked = _with_drift(caller, index, scope, ranked, limit, hook)
    return _newer_rivals_first(index, query, ranked[:limit])


def _factors(index: Index, note: Note, match: Match, here: set[str] | None) -> dict[str, float]:
    return {
        "relevance": match.relevance,
        "evidence": EVIDENCE_WEIGHTS[note.evidence],
        "source": SOURCE_WEIGHTS[note.source],
        "status": STATUS_WEIGHTS[note.status],
        "project": 1.0 if here is None or note.project.lower() in here else OTHER_PROJECT_WEIGHT,
        "links": 1 + GAIN_PER_BACKLINK * min(index.times_linked(note), BACKLINKS_COUNTED),
    }


def _with_drift(
    caller: Caller, index: Index, scope: Scope, ranked: list[Ranked], limit: int, quick: bool
) -> list[Ranked]:
    """Drift only lowers a score, so only notes that reach the top need to be checked."""
    while unchecked := [hit for hit in ranked[:limit] if "drift" not in hit.factors]:
        checks = checked(caller, index, scope, [hit.note for hit in unchecked], quick=quick)
        weighed = {
            hit.note.path: Ranked(check, hit.match, {**hit.factors, "drift": weight(check.findings)})
            for hit, check in zip(unchecked, checks, strict=True)
        }
        ranked = sorted((weighed.get(hit.note.path, hit) for hit in ranked), key=lambda hit: hit.score, reverse=True)
    return ranked


def _newer_rivals_first(index: Index, query: str, ranked: list[Ranked]) -> list[Ranked]:
    """Of "use port 8080" and "use port 9090", the later comes first, unless the query or trust tells them apart."""
    asked = set(words_of(query[:RIVAL_LENGTH]))
    words = {hit.note.path: _wording(hit.note, asked) for hit in ranked[:20] if len(hit.note.body) <= RIVAL_LENGTH}
    places = [place for place, hit in enumerate(ranked) if hit.note.path in words]
    for first, second in combinations(places, 2):
        one, other = ranked[first], ranked[second]
        shared = words[one.note.path] & words[other.note.path]
        differing = words[one.note.path] ^ words[other.note.path]
        rivals = len(differing) <= 2 <= len(shared) and asked.isdisjoint(differing)
        if rivals and _standing(other) >= _standing(one) and index.recency(other.note) > index.recency(one.note):
            ranked[first], ranked[second] = _matched_like(other, one), _matched_like(one, other)
    return ranked


def _wording(note: Note, asked: set[str]) -> set[str]:
    """Any two files' names differ, so a title that is only a name counts where the query has it."""
    title = set(words_of(note.title))
    return set(words_of(note.body)) | (title & asked if note.title == note.name else title)


def _standing(hit: Ranked) -> float:
    return prod(value for name, value in hit.factors.items() if name != "relevance")


def _matched_like(hit: Ranked, rival: Ranked) -> Ranked:
    """Rivals trade their relevance along with their place, so that scores still fall down the list."""
    match = hit.match._replace(confident=hit.match.confident or rival.match.confident)
    return Ranked(hit.checked, match, {**hit.factors, "relevance": rival.factors["relevance"]})
