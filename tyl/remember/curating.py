"""The user's say over a note that is there: confirm it, edit it or have it forgotten. And the check of a heard one."""

from collections import Counter
from collections.abc import Iterator, Mapping

from tyl.host import clock
from tyl.host.errors import TylError
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import find_secrets, redact
from tyl.recall.lookup import find_note
from tyl.remember.attribution import find_said
from tyl.remember.matching import REPEATS_LOG, UNCHECKED, in_force, said_at, twins
from tyl.remember.news import announce, quoted
from tyl.remember.saving import may_change, renewed_anchors, retired
from tyl.vault.commits import Change, edited, save, writing
from tyl.vault.forgotten import forgetting_notes, forgotten_at
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, injectable, visible_to
from tyl.vault.logs import read_log
from tyl.vault.notes.names import wikilink
from tyl.vault.notes.note import Note, Source, Status
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.words import same_words
from tyl.vault.notes.writer import with_properties
from tyl.vault.vault import Caller, require_person


class Curated(NamedTuple):
    name: str
    path: str
    action: str
    commit: str | None
    redacted: tuple[str, ...] = ()
    restored: tuple[str, ...] = ()  # the titles of notes that it had replaced, and that hold again
    still_global: tuple[str, ...] = ()  # the names of rules for all projects that have the same words


class Heard(NamedTuple):
    name: str
    path: str
    type: str
    text: str
    quote: str
    project: str | None
    everywhere: bool  # whether it would hold in all projects once confirmed
    replaced: tuple[str, ...]
    times: int  # how often the user has said it


def list_heard(caller: Caller) -> list[Heard]:
    """The rules that the user has yet to confirm, and other notes that wait to reach all projects. Newest first."""
    scope = visible_to(caller)._replace(private=False, statuses=(Status.CURRENT,))

    repeats = (each.facts for each in read_log(caller.vault, REPEATS_LOG) if each.facts.get("said"))
    again = Counter(name for name, _ in {(str(facts.get("note")), str(facts["said"])) for facts in repeats})

    def find(index: Index) -> Iterator[Heard]:
        for note in sorted(index.keyed("heard", ""), key=index.recency, reverse=True):
            waits = note.text("everywhere") == UNCHECKED
            if (note.type == "rule" or waits) and index.admits(scope, note):
                replaced = tuple(old.title for old in index.linked(note, "supersedes"))
                project, everywhere = note.project or None, waits or not note.project
                times = 1 + again[note.name]
                yield Heard(
                    note.name, note.path, note.type, note.body, note.quote, project, everywhere, replaced, times
                )

    return read_index(caller.vault, lambda index: list(find(index)))


def confirm(caller: Caller, wanted: str) -> Curated:
    """The note is still true, and is the user's word from now on."""
    require_person(caller, "confirm a note")
    with writing(caller.vault):
        note = find_note(caller, wanted)
        changes: dict[str, object] = {"confirmed": clock.today()}
        if note.source is Source.AGENT:
            changes["source"] = Source.USER
        if note.stale_after and note.stale_after <= clock.today():
            changes["stale_after"] = None
        if caller.project and note.project in caller.project_ids and "anchors" in note.properties:
            changes |= renewed_anchors(caller.project, note.title, note.body, note.anchors)
        if replaced := _would_supersede(caller, note):
            names = dict.fromkeys((*note.targets("supersedes"), *(old.link_target for old in replaced)))
            changes |= {"supersedes": list(map(wikilink, names)), "would_supersede": None}
        files = {note.path: edited(caller.vault, note.path, changes), **retired(caller, note, replaced)}
        if note.text("everywhere") == UNCHECKED:
            files = _widened(caller, note, files[note.path])
        return _save(caller, note, "confirm", files)


def forget(caller: Caller, wanted: str, quote: str = "") -> Curated:
    """An agent needs the user's words to forget a note of theirs. A rule's twins go too, but not a wider one."""
    with writing(caller.vault):
        note = find_note(caller, wanted)
        caller.vault.file(note.path)  # refuses a shared note
        is_asked = not caller.is_person and note.type != "identity" and bool(find_said(caller, quote))
        if not is_asked and not may_change(caller, note):
            if quote and note.type != "identity":
                raise TylError("The quote is not in what the user typed in this session; copy their words exactly.")
            require_person(caller, "forget their notes")
        same = []
        if is_asked and note.type == "rule":
            same = read_index(caller.vault, lambda index: twins(index, injectable(caller), note))
        wider = [twin for twin in same if note.project and not twin.project]
        gone = [note, *(twin for twin in same if twin not in wider and not twin.is_shared)]
        back = [old for old in _replaced_by(caller, note) if note.is_heard and not same_words(old.body, note.body)]
        files: dict[str, str | None] = {**_restored(caller, back), **dict.fromkeys(each.path for each in gone)}
        if caller.is_person or is_asked:
            files |= forgetting_notes(caller.vault, gone)
        asker = caller._replace(author=caller.author._replace(source=Source.USER)) if is_asked else caller
        forgotten = _save(asker, note, "forget", files)._replace(
            restored=tuple(old.title for old in back), still_global=tuple(twin.name for twin in wider)
        )
    if is_asked:
        announce(caller, forgotten_text(quoted(note.title), forgotten))
    return forgotten


def forgotten_text(subject: str, gone: Curated) -> str:
    again = "".join(f", so {quoted(title)} holds again" for title in gone.restored[:1])
    still = "".join(f", but {name} says the same for all projects and still holds" for name in gone.still_global[:1])
    return f"Forgot {subject}{again}{still}" + (
        f"; `tyl undo {gone.commit[:8]}` brings it back." if gone.commit else ""
    )


def replace_text(caller: Caller, note: Note, before: str, after: str) -> Curated:
    """Save what the user made of `before` in their editor."""
    require_person(caller, "edit a note")
    text, kinds = redact(after) if find_secrets(after) else (after, ())
    if text != before and read_note(note.path, text.encode(errors="replace")).is_heard:
        text = with_properties(text, {"confirmed": clock.today()})
    with writing(caller.vault):
        if caller.vault.read(note.path) != before:
            raise TylError(f"{note.path} was changed while it was being edited.")
        return _save(caller, note, "edit", {note.path: text})._replace(redacted=kinds)


def settle_heard(caller: Caller, path: str, *, follows: bool, everywhere: bool) -> Note | None:
    """Act on a model's check of a heard note. Returns the note if it has become the agent's."""
    with writing(caller.vault):
        note = read_index(caller.vault, lambda index: index.note(path))
        if note is None or not note.is_heard:
            return None
        if follows:
            text = edited(caller.vault, path, {"everywhere": None})
            is_wider = everywhere and note.project and note.status is Status.CURRENT
            _save(caller, note, "check", _widened(caller, note, text) if is_wider else {path: text})
            return None
        back = _replaced_by(caller, note)
        waiting = {"supersedes": None, "would_supersede": [wikilink(old.name) for old in back] or None}
        text = edited(caller.vault, path, {"source": Source.AGENT, "everywhere": None, **waiting})
        _save(caller, note, "check", {**_restored(caller, back), path: text})
    again = "".join(f", and {quoted(old.title)} holds again" for old in back[:1])
    way_back = f"`tyl confirm {note.name}` makes it yours"
    announce(caller, f"{quoted(note.title)} went beyond what you said, so it is the agent's{again} ({way_back})", path)
    return note


def _widened(caller: Caller, note: Note, text: str) -> dict[str, str]:
    """The files with which the note holds in all projects, and what it replaced holds in none."""
    text = with_properties(text, dict.fromkeys(("project", "everywhere", "anchors", "commit", "uncommitted")))
    replaced = read_index(caller.vault, lambda index: index.linked(note, "supersedes"))
    return {note.path: text, **retired(caller, read_note(note.path, text.encode(errors="replace")), replaced)}


def _replaced_by(caller: Caller, note: Note) -> list[Note]:
    """Those that may come back. None once the note has itself been replaced: the later word stands against them too."""
    if note.status is not Status.CURRENT:
        return []

    def is_forgotten(index: Index, old: Note) -> bool:
        projects = caller.project_ids if old.project in caller.project_ids else [old.project]
        return (forgotten_at(caller.vault, projects, old.body or old.title) or 0) > said_at(index, old)

    return read_index(
        caller.vault, lambda index: [old for old in index.linked(note, "supersedes") if not is_forgotten(index, old)]
    )


def _would_supersede(caller: Caller, note: Note) -> list[Note]:
    """What came back when the note failed its check, or stands in its place by now."""
    scope = visible_to(caller)._replace(projects=("", note.project))
    return read_index(
        caller.vault, lambda index: [in_force(index, scope, old) for old in index.linked(note, "would_supersede")]
    )


def _restored(caller: Caller, notes: list[Note]) -> dict[str, str]:
    retired_ones = (note for note in notes if note.status is Status.SUPERSEDED)
    return {note.path: edited(caller.vault, note.path, {"status": None}) for note in retired_ones}


def _save(caller: Caller, note: Note, verb: str, files: Mapping[str, str | None]) -> Curated:
    if files[note.path] == caller.vault.read(note.path):
        return Curated(note.name, note.path, "unchanged", None)
    commit = save(caller.vault, files, Change(f"{verb.title()}: {note.title}", verb, caller.author))
    return Curated(note.name, note.path, "forgotten" if files[note.path] is None else "updated", commit)
