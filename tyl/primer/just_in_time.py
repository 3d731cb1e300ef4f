"""The few notes that bear on a prompt or on an error, and that the agent has not been shown."""

from collections.abc import Collection
from pathlib import Path

from tyl.mind.contacts import described, find_mentions
from tyl.primer.background import memos
from tyl.primer.identity import SOUL, has_mind
from tyl.primer.lines import NAME_BYTES, Section, clipped, detailed, origin, quote_of, text_of
from tyl.primer.serving import MOST_NOTES, Injection, injection, servable, unless_busy, worth_serving
from tyl.recall.scoring import Ranked, rank
from tyl.vault.index.queries import Index, Scope, injectable
from tyl.vault.notes.note import PEOPLE_TYPES, Note, Source, Status
from tyl.vault.shown import NOT_A_NOTE, primed_at
from tyl.vault.vault import Caller
lazy from tyl.primer.tool_errors import errors_in, is_about

CANDIDATES = 8
QUERY_EDGE = 2000  # characters from each end of a long prompt
PERSON_BYTES = 400
MOST_WITHDRAWN = 5


def for_prompt(caller: Caller, prompt: str, shown: Collection[str], named: Collection[str] = ()) -> Injection:
    """The people whom it names, its hits, and what has changed since the session started.

    A note that was only `named` comes again once it is a sure hit.
    """
    scope = injectable(caller)
    if not has_mind(caller.vault):
        scope = scope._replace(without_types=(*scope.without_types, "identity"))
    query = prompt if len(prompt) <= 2 * QUERY_EDGE else f"{prompt[:QUERY_EDGE]}\n{prompt[-QUERY_EDGE:]}"

    def find(index: Index) -> Injection:
        mentioned = find_mentions(index, scope, query)
        news = _unseen(memos(index, scope), shown)
        people = _people(index, [note for note in mentioned if note.path not in shown], len(news.lines))
        had = {path for path in (*shown, *named) if not path.startswith(NOT_A_NOTE)}
        rules, gone = _new_rules(caller, index, scope, shown), index.not_current(had)[:MOST_WITHDRAWN]
        sections = (people, news, rules, _withdrawn(index, gone))
        hits = _hits(caller, index, scope, query)
        doubtful = {hit.note.path for hit in hits if not hit.match.confident}
        known = {*shown, *rules.given, *doubtful.intersection(named)}
        found = injection(worth_serving(caller, (hit.checked for hit in hits)), known, sections, query, doubtful)
        return found._replace(withdrawn=tuple(gone))

    return unless_busy(caller, find)


def for_failure(caller: Caller, output: str, shown: Collection[str]) -> Injection:
    """Only notes on the very error: the paths and the code in a traceback would match much else."""
    if not (errors := errors_in(output)):
        return Injection()
    scope = injectable(caller)
    scope = scope._replace(without_types=(*scope.without_types, *PEOPLE_TYPES, "identity"))

    def find(index: Index) -> Injection:
        searched = scope._replace(statuses=(*scope.statuses, Status.SUPERSEDED))
        matched = (
            index.replacement(note, scope)
            for error in errors
            for note, _ in index.search(error.message, searched, CANDIDATES, by_meaning=False)
            if is_about(note, error)
        )
        notes = [note for note in matched if note.path not in shown and index.admits(scope, note)]
        return injection(servable(caller, index, scope, notes), shown)

    return unless_busy(caller, find)


def _hits(caller: Caller, index: Index, scope: Scope, query: str) -> list[Ranked]:
    """People come only by name: a search would find Mark Chen in "a question mark"."""
    scope = scope._replace(without_types=(*scope.without_types, *PEOPLE_TYPES))
    hits = rank(caller, index, query, scope, CANDIDATES, hook=True)
    return [hit for hit in hits if hit.note.name.lower() != SOUL]


def _new_rules(caller: Caller, index: Index, scope: Scope, shown: Collection[str]) -> Section:
    """A rule holds from the moment that it is said, also in the user's other windows."""
    since = primed_at(caller.vault, caller.author.session) if caller.author.session else 0
    changed = index.changed_since(scope._replace(types=("rule",), sources=(Source.USER,)), since) if since else []
    checks = servable(caller, index, scope, [note for note in changed if note.path not in shown][:MOST_NOTES])
    lines = [
        detailed(check)
        + "".join(f"\n  It replaces: {_title(old)}" for old in index.linked(check.note, "supersedes")[:1])
        for check in checks
    ]
    return Section("New rules from the user. Follow them:", lines, [check.note.path for check in checks])


def _withdrawn(index: Index, paths: list[str]) -> Section:
    """Of a note that is gone, only the name is left, which has its first words."""
    lines = [
        f"- {_title(note) if (note := index.note(path)) else clipped(Path(path).stem, NAME_BYTES)}" for path in paths
    ]
    return Section("Given earlier, but since replaced, forgotten or moved. Do not rely on these:", lines)


def _title(note: Note) -> str:
    return text_of(note._replace(body=""), NAME_BYTES)


def _people(index: Index, notes: list[Note], places_taken: int) -> Section:
    by_path, lines = {note.path: note for note in notes}, []
    people = described(index, notes)[: MOST_NOTES - places_taken] if notes else []
    for person in people:
        facts = [f"also called {', '.join(person.aliases)}"] if person.aliases else []
        facts += person.relationships
        facts += [f"on {last.date}: {last.text}" for last in person.interactions[-1:]]
        more = f" ({clipped('; '.join(facts), PERSON_BYTES)})" if facts else ""
        note = by_path[person.path]
        lines.append(f"- {text_of(note, PERSON_BYTES)}{more}{origin(note)}{quote_of(note)}")
    titles = {person.title.casefold() for person in people}
    return Section("Mentioned in the prompt:", lines, [note.path for note in notes if note.title.casefold() in titles])


def _unseen(section: Section, shown: Collection[str]) -> Section:
    kept = [(line, path) for line, path in zip(section.lines, section.given, strict=True) if path not in shown]
    return Section(section.heading, [line for line, _ in kept], [path for _, path in kept])
