"""Save a note, repeat or amend one, or propose the change where it is not the caller's to make."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import StrEnum

from tyl.drift.checks import just_anchored
from tyl.drift.code.anchors import find_anchors
from tyl.guards.triggers import TOO_BROAD, listed, read_triggers
from tyl.host import clock
from tyl.host.projects import Project
from tyl.host.records import NamedTuple
from tyl.remember.attribution import attributed, untyped_urls
from tyl.remember.draft import GLOBAL_TYPES, Draft, cleaned, default_type, new_path
from tyl.remember.matching import NEVER_MATCHED, REPEATS_LOG, UNCHECKED, Matches, match, require_not_forgotten
from tyl.vault.commits import Change, edited, save, waiting_saves, writing
from tyl.vault.held_notes import HeldNotes
from tyl.vault.hold import why_withheld
from tyl.vault.index.freshness import read_index
from tyl.vault.notes.names import title_of, wikilink
from tyl.vault.notes.note import CHRONICLE_TYPES, PEOPLE_TYPES, TRIGGER_KEYS, Note, Source, Status
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.words import fingerprint, same_words
from tyl.vault.notes.writer import new_note
from tyl.vault.vault import Caller
lazy from tyl.drift.rewording import with_stale_anchors
lazy from tyl.guards.trial import too_broad
lazy from tyl.recall.lookup import find_note
lazy from tyl.remember.news import announce, quoted
lazy from tyl.remember.people_notes import introduced
lazy from tyl.review.proposals import Idea, ProposalKind
lazy from tyl.review.proposing import propose
lazy from tyl.vault.logs import appended, read_log
lazy from tyl.vault.shown import Occasion, record_shown

_TOO_BROAD = "`{}` matches many ordinary calls, so it only shows the rule; a narrower trigger would stop them."


class Action(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    PROPOSED = "proposed"


class Similar(NamedTuple):
    name: str
    title: str


class Saved(NamedTuple):
    name: str
    path: str
    action: Action
    commit: str | None
    title: str
    type: str
    source: Source
    project: str | None
    redacted: tuple[str, ...] = ()  # the kinds of secret that were taken out
    similar: tuple[Similar, ...] = ()  # which the caller may want to supersede
    notices: tuple[str, ...] = ()
    replaced: tuple[Similar, ...] = ()


class _Write(NamedTuple):
    """A change that is ready to be committed or proposed."""

    action: Action
    verb: str
    note: Note  # as it will be
    text: str
    was: Note | None = None
    replaced: Sequence[Note] = ()


def save_draft(caller: Caller, draft: Draft) -> Saved:
    """What the `remember` tool and command do."""
    saved = _remember_person(caller, draft) if draft.type.strip().lower() in PEOPLE_TYPES else remember(caller, draft)
    # What an agent has just written is in its context already, so it is not injected until after compaction.
    if caller.author.session and saved.action in (Action.CREATED, Action.UPDATED):
        with suppress(OSError):
            record_shown(caller.vault, caller.author.session, Occasion.SAVED, [saved.path])
    return saved


def remember(caller: Caller, wanted: Draft) -> Saved:
    draft, redacted = cleaned(wanted)
    draft, notices = attributed(caller, draft)
    draft = _placed(caller, draft)
    if not caller.is_person and draft.type not in CHRONICLE_TYPES:
        require_not_forgotten(caller, draft)
    anchors = _anchors(caller, draft)
    if draft.type == "rule" and any(draft.triggers):
        project_ids = None if draft.everywhere else caller.project_ids
        draft = draft._replace(too_broad=too_broad(caller.vault, project_ids, draft.triggers, draft.paths))
        notices += tuple(_TOO_BROAD.format(trigger) for trigger in draft.too_broad)
    with writing(caller.vault):
        matches = read_index(caller.vault, lambda index: match(caller, index, draft))
        if caller.project and not draft.is_global:
            caller.vault.record_checkout(caller.project)
        saved = _save(caller, draft, matches, anchors)
        if saved.commit is None and (project := HeldNotes(caller.vault).project(saved.path)):
            notices += (f"It stays on this machine, uncommitted. {why_withheld(caller.vault, project)}",)
        elif saved.commit is None and saved.action in (Action.CREATED, Action.UPDATED) and waiting_saves(caller.vault):
            notices += ("git is busy in the vault, so the note will be committed later.",)
    return saved._replace(redacted=redacted, similar=_listed(matches.similar), notices=notices + saved.notices)


def may_change(caller: Caller, note: Note) -> bool:
    """A model may amend its own notes, but never the user's, nor who it is."""
    return caller.is_person or (note.source in (Source.AGENT, caller.author.source) and note.type != "identity")


def retired(caller: Caller, new: Note, replaced: Sequence[Note]) -> dict[str, str]:
    """A project's exception to a wider note replaces it in that project only, through its `supersedes` alone."""

    def is_covered(old: Note) -> bool:
        if old.is_shared:  # it stays as it is for the rest of the team
            return False
        if new.text("everywhere") == UNCHECKED:
            return old.project in caller.serving_ids
        return bool(old.project) or not new.project

    return {
        old.path: edited(caller.vault, old.path, {"status": Status.SUPERSEDED}) for old in filter(is_covered, replaced)
    }


def _remember_person(caller: Caller, wanted: Draft) -> Saved:
    draft, redacted = cleaned(wanted)
    with writing(caller.vault):
        draft, notices = introduced(caller, draft)
        saved = remember(caller, draft)
    return saved._replace(redacted=redacted, notices=(*saved.notices, *notices))


def _placed(caller: Caller, draft: Draft) -> Draft:
    """With its type and its reach. Who someone is does not depend on the project, so that needs no check."""
    type = draft.type or _inherited_type(caller, draft)
    everywhere = draft.everywhere or type in GLOBAL_TYPES or caller.project is None
    checked = draft.checked or type in (*PEOPLE_TYPES, "identity")
    return draft._replace(type=type, everywhere=everywhere, checked=checked)


def _inherited_type(caller: Caller, draft: Draft) -> str:
    """The user's new word on a rule is a rule."""
    if not caller.is_person and not draft.is_heard:
        return "fact"
    named = filter(None, (draft.amends, *draft.supersedes))
    return "rule" if any(find_note(caller, name).type == "rule" for name in named) else default_type(draft.text)


def _anchors(caller: Caller, draft: Draft) -> dict[str, object]:
    if not caller.project or draft.type in NEVER_MATCHED:
        return {}
    found = anchor_properties(caller.project, draft.title, draft.text)
    if not draft.everywhere:
        return found
    # In a note for every project, `README.md` means any project's, while a function or a longer path means this one's.
    named = found["anchors"] if isinstance(found["anchors"], tuple) else ()
    own = tuple(anchor for anchor in named if "#" in anchor or "/" in anchor.rstrip("/"))
    return found | {"anchors": own, "anchored_in": caller.project.id} if own else {}


def _save(caller: Caller, draft: Draft, matches: Matches, anchors: Mapping[str, object]) -> Saved:
    def prepared(draft: Draft, standing: Mapping[str, object]) -> _Write:
        if matches.repeated:
            return _repeated(caller, draft, standing, matches.repeated, matches.superseded)
        if matches.amended:
            return _amended(caller, draft, standing, matches.amended, anchors)
        return _created(caller, draft, standing, matches.superseded, anchors)

    if matches.repeated and matches.repeated.is_shared:
        return _saved(Action.UNCHANGED, matches.repeated)._replace(notices=("The team's notes already say this.",))
    write = prepared(draft, _standing(caller, draft))
    is_unchanged = write.was and write.text == caller.vault.read(write.was.path)
    if matches.repeated and (is_unchanged or (draft.is_heard and matches.repeated.source is Source.USER)):
        _count_repeat(caller, draft, matches.repeated)
    if write.was and is_unchanged:
        return _saved(Action.UNCHANGED, write.was)
    if not (reason := _reason_for_review(caller, draft, write)):
        return _commit(caller, draft, write)
    if draft.is_heard:  # to accept it is to confirm it
        write = prepared(draft._replace(checked=True), _own(draft))
    return _propose(caller, draft, write, reason)


def _standing(caller: Caller, draft: Draft) -> dict[str, object]:
    """The properties that say whose word it is. `wording` shows later whether the user has rewritten it by hand."""
    if not draft.is_heard:
        return _own(draft) if caller.is_person and draft.quote else {}
    heard = {"quote": draft.quote, "said": clock.moment(draft.said), "wording": fingerprint(draft.text)}
    return {"source": Source.USER, "confirmed": None, **heard, "cited": draft.cited or None}


def _own(draft: Draft) -> dict[str, object]:
    return {"source": Source.USER, "confirmed": clock.today(), **({"quote": draft.quote} if draft.quote else {})}


def _created(
    caller: Caller,
    draft: Draft,
    standing: Mapping[str, object],
    replaced: Sequence[Note],
    anchors: Mapping[str, object],
) -> _Write:
    project = None if draft.everywhere else caller.project
    created = str(draft.properties.get("created", ""))
    path = new_path(caller, draft.type, draft.title, project.name if project else "", created)
    kept = [old for old in replaced if not draft.supersedes and not old.is_shared]  # of a note that was only amended
    header = {
        "type": draft.type,
        "title": draft.title,
        "project": None if draft.is_global else caller.serving_ids[0],
        "everywhere": UNCHECKED if draft.everywhere and not draft.is_global else None,
        "source": caller.author.source,
        "evidence": draft.evidence,
        "created": clock.today(),
        "tags": list(dict.fromkeys((*(tag for old in kept for tag in old.tags), *draft.tags))),
        "paths": draft.paths or [glob for old in kept for glob in old.paths],
        **_with_triggers(draft, *kept),
        "pinned": any(old.pinned for old in kept) or None,
        "supersedes": [wikilink(old.link_target) for old in replaced],
        **anchors,
        **standing,
        **draft.properties,
    }
    text = new_note(header, draft.text)
    return _Write(Action.CREATED, "remember", read_note(path, text.encode()), text, None, replaced)


def _amended(
    caller: Caller, draft: Draft, standing: Mapping[str, object], note: Note, anchors: Mapping[str, object]
) -> _Write:
    has_own_title = draft.title != title_of(draft.text) or note.title == title_of(note.body)
    title = draft.title if has_own_title else note.title
    changes: dict[str, object] = {"title": title} if has_own_title else {}
    changes |= _additions(draft, note) | ({"paths": draft.paths} if draft.paths else {})
    if any(draft.triggers):
        changes |= {key: value or None for key, value in _with_triggers(draft).items()}
    if anchors and note.project in caller.project_ids:
        changes |= with_stale_anchors(caller, anchors, f"{title}\n{draft.text}", [note])
    changes |= draft.properties
    # `people add` keeps what is known of someone, which the user has not said by adding an alias to it.
    keeps_a_guess = note.type in PEOPLE_TYPES and note.body != note.title and note.body in draft.text
    if draft.is_heard or (caller.is_person and not keeps_a_guess):
        changes |= {**_adoption(draft, note), **(standing or _own(draft))}
    return _changed(caller, "amend", note, changes, draft.text)


def _repeated(
    caller: Caller, draft: Draft, standing: Mapping[str, object], note: Note, replaced: Sequence[Note]
) -> _Write:
    """From the user, saying it again is confirming. When it was heard, it makes an agent's note a heard one."""
    changes = _additions(draft, note) if may_change(caller, note) else {}
    if may_change(caller, note) or draft.is_heard:  # a correction that had to be repeated needs its trigger most
        changes |= _new_triggers(draft, note)
    is_own = note.source is Source.USER and not note.is_heard
    is_settled = is_own and clock.today() in (note.created, note.confirmed) and draft.type in (note.type, "fact")
    body = None
    if caller.is_person and not is_settled:
        changes |= _adoption(draft, note) | _own(draft)
    elif draft.is_heard and note.source is not Source.USER:
        changes |= {**_adoption(draft, note), **standing}
        body = None if same_words(note.body, draft.text) else draft.text
    if replaced:
        names = dict.fromkeys((*note.targets("supersedes"), *(old.link_target for old in replaced)))
        changes["supersedes"] = list(map(wikilink, names))
    verb = "confirm" if caller.is_person else "amend"
    return _changed(caller, verb, note, changes, body)._replace(replaced=replaced)


def _additions(draft: Draft, note: Note) -> dict[str, object]:
    changes: dict[str, object] = {}
    if tags := [tag for tag in draft.tags if tag.lower() not in note.tags]:
        changes["tags"] = [*note.tags, *tags]
    if paths := [glob for glob in draft.paths if glob not in note.paths]:
        changes["paths"] = [*note.paths, *paths]
    if draft.evidence not in (None, note.evidence):
        changes["evidence"] = draft.evidence
    return changes


def _with_triggers(draft: Draft, *notes: Note) -> dict[str, list[str]]:
    """The properties for the triggers of them all."""
    given = {**draft.triggers._asdict(), TOO_BROAD: draft.too_broad}
    return {
        key: listed([*(old for note in notes for old in listed(note.properties.get(key))), *given[key]])
        for key in (*TRIGGER_KEYS, TOO_BROAD)
    }


def _new_triggers(draft: Draft, note: Note) -> dict[str, list[str] | None]:
    """One that the note has is not put under `too_broad` again, since the user may have taken it out."""
    held = [trigger for _, trigger in read_triggers(note.properties).each()]
    joined = _with_triggers(draft._replace(too_broad=[each for each in draft.too_broad if each not in held]), note)
    if draft.type == "rule":  # the mistake has happened again, so those that pass their trial stop calls again
        passed = [trigger for _, trigger in draft.triggers.without(draft.too_broad).each()]
        joined[TOO_BROAD] = [trigger for trigger in joined[TOO_BROAD] if trigger not in passed]
    return {key: value or None for key, value in joined.items() if value != listed(note.properties.get(key))}


def _adoption(draft: Draft, note: Note) -> dict[str, object]:
    """Where a note becomes the user's, neither an agent's title nor its choice of type becomes their order."""
    changes: dict[str, object] = {"type": "rule"} if draft.type == "rule" else {}
    if note.source is not Source.USER and "rule" in (note.type, draft.type):
        changes["title"] = draft.title
        if draft.is_heard:
            changes["type"] = draft.type
    return changes


def _changed(caller: Caller, verb: str, note: Note, changes: Mapping[str, object], body: str | None) -> _Write:
    has_change = changes or body is not None
    text = edited(caller.vault, note.path, changes, body) if has_change else caller.vault.read(note.path)
    return _Write(Action.UPDATED, verb, read_note(note.path, text.encode(errors="replace")), text, note)


def _count_repeat(caller: Caller, draft: Draft, note: Note) -> None:
    """Once a day, and each time that the user says it, so that what they said in between cannot replace it."""
    vault, entry = caller.vault, {"note": note.name, "day": clock.today()}
    is_fresh = clock.today() in (note.created, note.confirmed)
    if draft.is_heard:
        entry["said"] = clock.moment(draft.said)
        is_fresh = entry["said"] == note.text("said")
    if HeldNotes(vault).project(note.path):  # its name would be in the log
        return
    if not is_fresh and not any(logged.facts == entry for logged in read_log(vault, REPEATS_LOG)):
        save(vault, appended(vault, REPEATS_LOG, entry), Change(f"Repeat: {note.title}", "repeat", caller.author))


def _reason_for_review(caller: Caller, draft: Draft, write: _Write) -> str:
    if caller.is_person:
        return ""
    touched = [*filter(None, [write.was]), *write.replaced]
    if any(note.type == "identity" for note in (write.note, *touched)):
        return "An agent asked for this, and only the user may change who it is."
    if draft.is_heard:
        untyped = untyped_urls(caller, draft)
        return f"Its wording holds an address that you did not type: {min(untyped)}" if untyped else ""
    is_its_own = all(may_change(caller, note) for note in touched)
    return "" if is_its_own else "An agent asked for this, and only the user may make such a change."


def _files(caller: Caller, write: _Write) -> dict[str, str]:
    return {write.note.path: write.text, **retired(caller, write.note, write.replaced)}


def _commit(caller: Caller, draft: Draft, write: _Write) -> Saved:
    note, author = write.note, caller.author._replace(source=Source.USER) if draft.is_heard else caller.author
    just_anchored(caller, note)
    commit = save(
        caller.vault, _files(caller, write), Change(f"{write.verb.title()}: {note.title}", write.verb, author)
    )
    saved = _saved(write.action, note, commit)._replace(replaced=_listed(write.replaced))
    if draft.is_heard and (note.type == "rule" or write.replaced):
        announce(caller, _learned(write, commit), note.path)
    if note.text("everywhere") == UNCHECKED:
        return saved._replace(notices=("It holds here now, and in all projects once it is checked or confirmed.",))
    return saved


def _learned(write: _Write, commit: str | None) -> str:
    note, undo = write.note, f"tyl undo {commit[:8]}" if commit else f"tyl forget {write.note.name}"
    instead = "".join(f", in place of {quoted(old.title)}" for old in write.replaced[:1])
    return f'learned from you: {quoted(note.title)}{instead} (say "forget that {note.type}", or run `{undo}`)'


def _propose(caller: Caller, draft: Draft, write: _Write, reason: str) -> Saved:
    note = write.note
    kind = ProposalKind.SUPERSEDE if write.replaced else ProposalKind.AMEND if write.was else ProposalKind.NEW
    names = tuple(dict.fromkeys(each.name for each in (note, *write.replaced)))
    evidence = (f'You said: "{draft.quote}"',) if draft.is_heard else ()
    idea = Idea(kind, f"{kind.title()}: {note.title}", reason, names, _files(caller, write), evidence)
    if proposal := propose(caller.vault, idea, caller.author):
        notice = f"It waits for the user, who decides with `tyl review`. {reason}"
        if draft.is_heard:
            announce(caller, f"{quoted(note.title)} waits for you in `tyl review`")
        return _saved(Action.PROPOSED, note, proposal.commit)._replace(notices=(notice,))
    kept = next(iter(write.replaced), write.was or note)
    return _saved(Action.UNCHANGED, kept)._replace(notices=("The user has already rejected this change.",))


def _listed(notes: Sequence[Note]) -> tuple[Similar, ...]:
    return tuple(Similar(note.name, note.title) for note in notes)


def _saved(action: Action, note: Note, commit: str | None = None) -> Saved:
    return Saved(note.name, note.path, action, commit, note.title, note.type, note.source, note.project or None)


def anchor_properties(project: Project, title: str, text: str) -> dict[str, object]:
    """With None for those that a note about no code does without."""
    found = find_anchors(project, f"{title}\n{text}")
    if not found.anchors:
        return dict.fromkeys(("anchors", "commit", "uncommitted"))
    return {"anchors": found.anchors, "commit": found.commit, "uncommitted": found.uncommitted or None}


def renewed_anchors(project: Project, title: str, text: str, old: tuple[str, ...]) -> dict[str, object]:
    """For the code as it is now; nothing if that would hide that a name or file has gone."""
    properties = anchor_properties(project, title, text)
    new = properties["anchors"] if isinstance(properties["anchors"], tuple) else ()
    return properties if old and _subjects(old) <= _subjects(new) else {}


def _subjects(anchors: tuple[str, ...]) -> set[str]:
    return {anchor.rpartition("#")[2] for anchor in anchors}
