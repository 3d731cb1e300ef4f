"""Find all that a purge must remove. The dry run and the real one share this plan."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import SequenceMatcher

from tyl.history.purged_copies import holds_any
from tyl.history.purged_lines import person_mark, preference_mark
from tyl.history.versions import deleted_notes, find_any_note, full_session_id
from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.mind import contacts, preferences
from tyl.recall.answers import Filters, filtered
from tyl.vault import forgotten
from tyl.vault.git_log import PastCommit, changes_between, later_paths, walk
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Scope
from tyl.vault.logs import read_log
from tyl.vault.notes.note import PEOPLE_TYPES, Note
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.siblings import could_be_copy_of, original_of
from tyl.vault.purge_marks import EMPTY_BLOBS, Of, mark, path_marks, version_mark
from tyl.vault.session_folders import LOG_FILE, list_sessions, session_folder
from tyl.vault.shown import read_shown
from tyl.vault.vault import Caller, Vault

_TELLING_LENGTH = 20  # a shorter text turns up in sessions that have nothing to do with the note
_COPY_SHARE = 2 / 3
_COMPARED_WORDS = 2000


class PurgePlan(NamedTuple):
    notes: Sequence[Note]  # with those that were deleted earlier
    sessions: Sequence[str]  # whose captured events go
    marks: frozenset[str]
    session: str = ""
    projects: Sequence[str] = ()
    amendments: Sequence[PastCommit] = ()  # what a purged session did to notes that stay
    texts: Sequence[str] = ()  # by which other notes may give it away
    retold: Sequence[str] = ()  # the notes of sessions that wrote it, spoke of it or were shown it


def plan_for_note(caller: Caller, wanted: str) -> PurgePlan:
    vault, note = caller.vault, find_any_note(caller, wanted)
    vault.require_included(note.path)
    commits = list(walk(vault))
    notes = _notes(vault, commits, lambda each: each.path == note.path or _are_one_person(each, note))
    marks, writers = _traces(vault, commits, notes)
    texts = _words_of(notes)
    if note.type in PEOPLE_TYPES:
        marks |= {person_mark(note.title)}
        logged = (entry.facts for entry in read_log(vault, contacts.LOG))
        texts += [str(facts.get("text")) for facts in logged if person_mark(str(facts.get("title"))) in marks]
    if note.type == "preference":
        marks |= {preference_mark(note.title)}
    plan = _with_sessions(vault, PurgePlan(notes, (), marks), writers, texts)
    return plan._replace(texts=[*plan.texts, note.title]) if note.type in PEOPLE_TYPES else plan


def plan_for_preference(caller: Caller, subject: str) -> PurgePlan:
    """The user's and the agent's observations, also those that `prefs forget` has stopped counting."""
    vault, wanted = caller.vault, preference_mark(subject)
    logged = (entry.facts for entry in read_log(vault, preferences.LOG))
    observed = [facts for facts in logged if preference_mark(str(facts.get("subject"))) == wanted]
    if not observed:
        raise TylError(f"Nothing has been observed about {one_line(subject, 80)!r}; `tyl prefs list` has the subjects.")
    writers = {str(facts.get("occasion") or "") for facts in observed}
    plan = _with_sessions(vault, PurgePlan((), (), frozenset({wanted})), writers, [subject])
    return plan._replace(texts=[one_line(subject)])


def plan_for_session(caller: Caller, wanted: str) -> PurgePlan:
    vault, commits = caller.vault, list(walk(caller.vault))
    captured = [each.id for each in list_sessions(vault)]
    session = full_session_id(wanted, (*captured, *(past.session for past in commits)))
    moved, own = later_paths(commits), [past for past in commits if past.session == session]
    added = {moved.get(file.path, file.path) for past in own for file in past.files if file.kind == "added"}
    notes = _notes(
        vault, commits, lambda note: note.path in added or (note.type, note.text("session")) == ("session", session)
    )
    marks = _traces(vault, commits, notes)[0] | {mark(session, Of.SESSION)}
    plan = PurgePlan(notes, [session] if session in captured else [], marks, session, amendments=own)
    return _with_sessions(vault, plan, set(), _words_of(notes))


def plan_for_project(caller: Caller, wanted: str) -> PurgePlan:
    vault, commits = caller.vault, list(walk(caller.vault))
    named = read_index(vault, lambda index: filtered(caller, index, Filters(project=wanted)).projects)
    ids = {name.lower() for name in named if name}
    is_this = bool(caller.project) and tuple(named) == caller.project_ids
    if not is_this and len(ids - {wanted.lower()}) > 1:
        raise TylError(f"{wanted!r} fits several projects ({', '.join(sorted(ids - {wanted}))}); give one's whole id.")
    notes = _notes(vault, commits, lambda note: note.project.lower() in ids)
    sessions = [each.id for each in list_sessions(vault) if each.project.lower() in ids]
    if not notes and not sessions:
        raise TylError(f"No note or session is of the project {wanted!r}; `tyl project` shows a folder's id.")
    projects = sorted({*(name for name in named if "/" in name or name != wanted), *(note.project for note in notes)})
    anywhere = filter(None, (*sessions, *(note.text("session") for note in notes if note.type == "session")))
    marks = _traces(vault, commits, notes)[0]
    marks |= {*(mark(name, Of.PROJECT) for name in projects), *(mark(session, Of.SESSION) for session in anywhere)}
    return PurgePlan(notes, sessions, marks, projects=projects)


def _words_of(notes: Iterable[Note]) -> list[str]:
    return [text for each in notes for text in f"{each.title}\n{each.quote}\n{each.body}".split("\n")]


def _are_one_person(one: Note, other: Note) -> bool:
    return {one.type, other.type} <= set(PEOPLE_TYPES) and one.title.casefold() == other.title.casefold()


def _with_sessions(vault: Vault, plan: PurgePlan, writers: set[str], texts: Iterable[str]) -> PurgePlan:
    """With the events of the sessions that wrote it, on any machine, and of those here that hold one of its texts."""
    names = {name for note in plan.notes for name in _telling_names(note)}
    telling = sorted({text.strip() for text in texts if len(text.strip()) >= _TELLING_LENGTH} | names)
    captured = [each.id for each in list_sessions(vault)]
    sessions = [each for each in captured if each in (*writers, *plan.sessions) or _mentions(vault, each, telling)]
    paths = {note.path for note in plan.notes}
    told = (each for each in captured if any(paths.intersection(shown.notes) for shown in read_shown(vault, each)))
    knowing = {*writers, *sessions, *told} - {""}
    summaries = read_index(vault, lambda index: index.notes(Scope(types=("session",))))
    retold = [note.path for note in summaries if note.text("session") in knowing]
    marks = plan.marks | {mark(session, Of.EVENTS) for session in writers if session}
    return plan._replace(sessions=sessions, marks=marks, texts=telling, retold=retold)


def _telling_names(note: Note) -> list[str]:
    """A name such as `todo` turns up anywhere. One that tyl made ends in random letters."""
    is_rare = len(note.name) >= _TELLING_LENGTH or re.search(r"-[0-9a-hjkmnp-tv-z]{6}$", note.name)
    return [note.name] if is_rare else [note.path] if "/" in note.path else []


def _notes(vault: Vault, commits: list[PastCommit], is_wanted: Callable[[Note], bool]) -> list[Note]:
    """With the siblings that conflicts gave them."""
    every = [*read_index(vault, lambda index: index.notes(Scope())), *deleted_notes(vault, or_renamed=True)]
    paths = {note.path for note in every if is_wanted(note) and not vault.is_private(note.path)}
    names = paths | {old for old, now in later_paths(commits).items() if now in paths}
    going = [note for note in every if note.path in paths or original_of(note.path) in names]
    namesakes = [note for note in every if could_be_copy_of(note.path) in names and note not in going]
    return going + [note for note in namesakes if _is_copy(vault, commits, note)]


def _is_copy(vault: Vault, commits: list[PastCommit], note: Note) -> bool:
    """Whether most of its words stand in a version of its namesake, in order. A template's lines say nothing."""
    original = could_be_copy_of(note.path) or ""
    blobs = {file.after for past in commits for file in past.files if file.path == original and file.after}
    versions = git.read_blobs(vault.root, blobs)
    versions += [file.read_bytes()] if (file := vault.root / original).is_file() else []
    templates = (f"HEAD:{file.path}" for file in changes_between(vault, None, "HEAD") if _is_template(vault, file.path))
    printed = {line for data in git.read_blobs(vault.root, templates) for line in _body(data).split("\n")}

    def words(body: str) -> list[str]:
        return " ".join(line for line in body.split("\n") if line not in printed).split()[:_COMPARED_WORDS]

    own = words(note.body)
    return bool(own) and any(
        SequenceMatcher(None, words(_body(data)), own, autojunk=False).ratio() >= _COPY_SHARE for data in versions
    )


def _is_template(vault: Vault, path: str) -> bool:
    return path.lower().startswith(vault.templates)


def _body(data: bytes | None) -> str:
    return read_note("", data or b"").body


def _traces(vault: Vault, commits: list[PastCommit], notes: Collection[Note]) -> tuple[frozenset[str], set[str]]:
    """The marks of every name that these notes have had, and the sessions that wrote them."""
    paths = {note.path for note in notes}
    marks, followed, writers = _forgotten_marks(vault, notes).union(*map(path_marks, paths)), set(paths), set()
    for past in commits:
        for file in past.files:
            if file.path not in followed:
                continue
            writers.add(past.session)
            followed.add(file.old_path)
            for path, blob in ((file.path, file.after), (file.old_path, file.before)):
                # Another note may live at an earlier path by now.
                is_reused = path not in paths and (vault.root / path).exists()
                marks |= set() if is_reused else path_marks(path)
                # Any new note may start as an empty file.
                marks |= {version_mark(path, blob)} if is_reused or (blob and blob not in EMPTY_BLOBS) else set()
    return frozenset(marks), writers


def _forgotten_marks(vault: Vault, notes: Collection[Note]) -> set[str]:
    """`forget` keeps a note's words as short hashes, which a dictionary would turn back into words."""
    log = read_log(vault, forgotten.LOG)
    said = {((note.project,), text) for note in notes for text in (note.body, note.title, note.quote) if text}
    return {
        mark(str(entry.facts.get("words")), Of.FORGOTTEN)
        for projects, text in said
        if forgotten.forgotten_at(vault, projects, text, log) is not None
        for entry in log
        if forgotten.forgotten_at(vault, projects, text, [entry]) is not None
    }


def _mentions(vault: Vault, session: str, texts: list[str]) -> bool:
    return holds_any((session_folder(vault, session) / LOG_FILE).read_bytes(), texts)
