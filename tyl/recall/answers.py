"""Answer an explicit query, from all projects in the vault."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta

from tyl.host.errors import TylError, UsageError
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.recall.scoring import Ranked, rank
from tyl.recall.warnings import Checked, checked
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope, visible_to
from tyl.vault.notes.note import FEDERATIONS, Source, Status
from tyl.vault.vault import Caller
lazy from tyl.vault.notes.reader import iso_date

MAX_QUERY_CHARACTERS = 1_000_000
MAX_RESULTS = 1000
SNIPPET_WIDTH = 240


class Hit(NamedTuple):
    name: str
    path: str
    title: str
    type: str
    project: str | None
    source: str
    evidence: str
    status: str
    created: str
    snippet: str
    score: float
    confident: bool
    warnings: tuple[str, ...]
    explain: Mapping[str, float] = {}
    quote: str = ""  # the user's words, while the note is only a model's wording of them
    author: str | None = None  # of a note of the team's


class Recalled(NamedTuple):
    confident: bool
    results: list[Hit]


class Filters(NamedTuple):
    types: Sequence[str] = ()
    tags: Sequence[str] = ()
    project: str = ""  # an id, the end of one, "." for this project, or "global"
    federations: Sequence[str] = ()
    since: str = ""  # YYYY-MM-DD


def recall(
    caller: Caller, query: str, limit: int = 5, filters: Filters | None = None, *, explain: bool = False
) -> Recalled:
    return read_index(caller.vault, lambda index: recall_from(index, caller, query, limit, filters, explain=explain))


def recall_from(
    index: Index, caller: Caller, query: str, limit: int, filters: Filters | None, *, explain: bool, drift: bool = True
) -> Recalled:
    if len(query) > MAX_QUERY_CHARACTERS:
        raise TylError(
            f"The query is over the limit of {MAX_QUERY_CHARACTERS:,} characters; give the part that matters."
        )
    _check_limit(limit)
    scope = filtered(caller, index, filters or Filters())
    hits = [_hit(ranked, explain) for ranked in rank(caller, index, query, scope, limit, drift=drift)]
    return Recalled(any(hit.confident for hit in hits), hits)


def latest_notes(caller: Caller, limit: int, filters: Filters) -> list[Hit]:
    """Newest first, without those that have been replaced or that came with the vault."""
    _check_limit(limit)

    def query(index: Index) -> list[Hit]:
        scope = filtered(caller, index, filters)._replace(statuses=(Status.CURRENT, Status.RESOLVED))
        scope = scope._replace(without_types=() if filters.types else ("identity",))
        starters = index.count(scope._replace(types=("note",), sources=(Source.SYSTEM,)))
        notes = [note for note in index.notes(scope, limit + starters) if not note.is_starter][:limit]
        checks = checked(caller, index, scope._replace(since=""), notes, quick=False)
        return [as_hit(check, confident=True) for check in checks]

    return read_index(caller.vault, query)


def since_day(text: str) -> str:
    """The day that `yesterday`, `7d`, `2w` or a date stands for."""
    when = {"today": "0d", "yesterday": "1d"}.get(when := text.strip().lower(), when)
    try:
        if when[:-1].isdecimal() and when[-1] in "dw":
            return (date.today() - timedelta(int(when[:-1]) * (7 if when[-1] == "w" else 1))).isoformat()
        return iso_date(text)
    except ValueError, OverflowError:
        raise UsageError(f"{text!r} is not one date; write it as YYYY-MM-DD, yesterday, 7d or 2w.") from None


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_RESULTS:
        raise UsageError(f"The number of results must be from 1 to {MAX_RESULTS}.")


def filtered(caller: Caller, index: Index, filters: Filters) -> Scope:
    for unknown in {name.lower() for name in filters.federations} - set(FEDERATIONS):
        raise UsageError(f"{unknown!r} is not a federation; choose from {', '.join(FEDERATIONS)}.")
    return visible_to(caller)._replace(
        types=tuple(filters.types),
        tags=tuple(tag.lstrip("#") for tag in filters.tags),
        federations=tuple(filters.federations),
        projects=projects_meant(caller, filters.project, index.projects()) if filters.project else (),
        since=filters.since,
    )


def as_hit(check: Checked, snippet: str = "", score: float = 0, confident: bool = False) -> Hit:
    note = check.note
    described = (
        note.name,
        note.path,
        note.title,
        note.type,
        note.project or None,
        note.source,
        note.evidence,
        note.status,
    )
    snippet = snippet or one_line(note.body[:2000], SNIPPET_WIDTH)
    return Hit(
        *described,
        note.created,
        snippet,
        score,
        confident,
        check.warnings,
        quote=note.shown_quote,
        author=note.author or None,
    )


def _hit(ranked: Ranked, explain: bool) -> Hit:
    confident = ranked.match.confident and not ranked.note.is_starter
    hit = as_hit(ranked.checked, ranked.match.snippet, float(f"{ranked.score:.4g}"), confident)
    parts = {**ranked.match.parts, **ranked.factors} if explain else {}
    return hit._replace(explain={name: round(value, 4) for name, value in parts.items()})


def projects_meant(caller: Caller, wanted: str, known: Iterable[str]) -> tuple[str, ...]:
    if wanted == "global":
        return ("",)
    if caller.project and wanted in (".", caller.project.name, *caller.project_ids):
        return caller.project_ids
    return (wanted, *(name for name in known if name.endswith(f"/{wanted.lower()}")))
