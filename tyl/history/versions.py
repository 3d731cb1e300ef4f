"""Who wrote each version of a note, the vault's recent changes, and which of these an agent may see."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice, takewhile
from pathlib import Path

from tyl.host import git
from tyl.host.errors import TylError, UsageError
from tyl.host.records import NamedTuple
from tyl.recall.lookup import NoteLookupError, find_note
from tyl.vault.git_log import FileChange, PastCommit, follow_renames, note_history, shallow_commits, walk
from tyl.vault.index.file_states import load_state
from tyl.vault.index.freshness import peek_index
from tyl.vault.index.queries import visible_to
from tyl.vault.notes.note import Note, Source
from tyl.vault.notes.reader import iso_date, read_note
from tyl.vault.notes.siblings import original_of
from tyl.vault.team import committers, other_people
from tyl.vault.vault import Caller, Vault, is_any_off, switched_off
from tyl.vault.working_tree import start_status


class Version(NamedTuple):
    commit: str
    date: str
    action: str
    source: str
    machine: str | None
    client: str | None
    session: str | None
    model: str | None
    change: str  # added, changed, renamed or deleted
    path: str
    quote: str | None
    author: str | None = None  # where it is another person


class Why(NamedTuple):
    name: str
    path: str
    title: str
    uncommitted: bool  # whether the file was edited since its last version
    history: list[Version]  # newest first


class Wanted(NamedTuple):
    """An empty field does not narrow."""

    source: str = ""
    action: str = ""
    machine: str = ""
    client: str = ""
    session: str = ""  # an id, or its start or end
    since: str = ""  # a day


class FeedEntry(NamedTuple):
    commit: str
    date: str
    subject: str
    action: str
    source: str
    machine: str | None
    client: str | None
    session: str | None
    model: str | None
    paths: list[str]
    author: str | None = None  # where it is another person


def why(caller: Caller, wanted: str) -> Why:
    vault = caller.vault
    try:
        note = find_any_note(caller, wanted)
    except NoteLookupError as miss:
        note = miss.guessed()
    if note.is_shared and vault.shared:
        return _why_shared(vault.shared.root, note)
    wait_for_status = start_status(vault, note.path)
    commits = list(takewhile(lambda past: may_see(caller, past.files[0]), written_versions(vault, note.path)))
    texts = git.read_blobs(vault.root, (past.files[0].after or past.files[0].before for past in commits))
    versions = [_version(past, text or b"") for past, text in zip(credited_commits(vault, commits), texts, strict=True)]
    return Why(note.name, note.path, note.title, bool(wait_for_status().changed), versions)


def _why_shared(root: Path, note: Note) -> Why:
    """From the project's history, whose trailers anyone may have written."""
    project, path = Vault(root), Path(note.path).relative_to(root).as_posix()
    if not (root / ".git").exists() or not git.resolve(root, "HEAD"):
        return Why(note.name, note.path, note.title, True, [])
    wait_for_status, cut_off = start_status(project, path), shallow_commits(root)
    versions = [
        Version(past.commit, past.date, file.kind, Source.TEAM, None, None, None, None, file.kind, file.path, None)
        ._replace(author=None if past.commit in cut_off else past.author)
        for past in note_history(project, path)
        for file in past.files[:1]
    ]  # fmt: skip
    return Why(note.name, note.path, note.title, bool(wait_for_status().changed), versions)


def written_versions(vault: Vault, path: str) -> list[PastCommit]:
    """A conflict's sibling goes on with the history of the text that it holds."""
    history = note_history(vault, path)
    if history and (original := original_of(history[-1].files[0].path)):
        copied = history[-1].trailers.get("Copies", "")
        if start := copied and git.resolve(vault.root, copied):
            history += note_history(vault, original, start)
    return history


def credited_commits(vault: Vault, commits: Iterable[PastCommit]) -> Iterator[PastCommit]:
    """Only other people's commits keep their `author`, and what those made by hand is the team's."""
    state = peek_index(vault, load_state)
    others = state.others if state else other_people(vault, committers(vault, "HEAD"))
    for past in commits:
        if past.address not in others:
            yield past._replace(author="")
        else:
            yield past._replace(source=Source.TEAM) if past.source == Source.USER else past


def _version(past: PastCommit, text: bytes) -> Version:
    file = past.files[0]
    quote = read_note(file.path, text).quote if b"quote" in text.lower() else ""
    where = (past.machine or None, past.client or None, past.session or None, past.model or None)
    return Version(
        past.commit,
        past.date,
        past.action,
        past.source,
        *where,
        file.kind,
        file.path,
        quote or None,
        past.author or None,
    )


def feed(caller: Caller, wanted: Wanted, limit: int) -> list[FeedEntry]:
    """Newest first."""
    wanted = wanted._replace(since=wanted.since and parse_day(wanted.since))
    options = [f"--since={wanted.since} 00:00:00"] if wanted.since else []
    if sees_all(caller):  # else every rename has to be followed
        options += _narrowing(wanted)
    with closing(walk(caller.vault, *options)) as commits:
        return [_entry(past) for past in islice(_shown(caller, credited_commits(caller.vault, commits), wanted), limit)]


def _narrowing(wanted: Wanted) -> list[str]:
    """Lets git pass over most commits without comparing their files. One of plain git says neither of its defaults."""
    said = (wanted.source, wanted.action, wanted.machine, wanted.client, wanted.session)
    texts = (text for text in said if text.isascii() and text.lower() not in ("", "user", "team", "edit"))
    return ["--fixed-strings", "--regexp-ignore-case", "--all-match", *(f"--grep={text}" for text in texts)]


def _shown(caller: Caller, commits: Iterator[PastCommit], wanted: Wanted) -> Iterator[PastCommit]:
    moved: dict[str, str] = {}
    for past in commits:
        # A subject may name any of the commit's files, so one hidden file hides it.
        if _fits(past, wanted) and all(may_see(caller, file, moved.get(file.path, "")) for file in past.files):
            yield past
        follow_renames(moved, past)


def _fits(past: PastCommit, wanted: Wanted) -> bool:
    pairs = zip(wanted, (past.source, past.action, past.machine, past.client), strict=False)
    return (
        all(value.lower() in ("", found.lower()) for value, found in pairs)
        and (not wanted.session or is_of_session(past.session, wanted.session))
        and past.moment.date().isoformat() >= wanted.since
    )


def _entry(past: PastCommit) -> FeedEntry:
    where = (past.machine or None, past.client or None, past.session or None, past.model or None)
    return FeedEntry(
        past.commit,
        past.date,
        past.subject,
        past.action,
        past.source,
        *where,
        [f.path for f in past.files],
        past.author or None,
    )


def find_any_note(caller: Caller, wanted: str) -> Note:
    """A person also finds a deleted note, as it last was, by its name, path or title."""
    try:
        return find_note(caller, wanted)
    except NoteLookupError:
        for note in deleted_notes(caller.vault) if caller.is_person else ():
            if wanted.strip().casefold() in map(str.casefold, (note.path, note.name, note.title)):
                return note
        raise


def deleted_notes(vault: Vault, *, or_renamed: bool = False) -> list[Note]:
    """The most recently deleted first."""
    last: dict[str, FileChange] = {}
    for past in walk(vault, "--diff-filter=D", *["--no-renames"] * or_renamed):
        last |= {file.path: file for file in past.files if file.path not in last}
    gone = [file for path, file in last.items() if vault.is_note(path) and not (vault.root / path).exists()]
    texts = git.read_blobs(vault.root, (file.before for file in gone))
    return [read_note(file.path, text or b"") for file, text in zip(gone, texts, strict=True)]


def full_session_id(wanted: str, known: Iterable[str]) -> str:
    """The one id that `wanted` is, starts or ends."""
    ids = set(filter(None, known))
    fitting = {wanted} if wanted in ids else {each for each in ids if is_of_session(each, wanted)}
    if len(fitting) > 1:
        raise TylError(f"{wanted!r} fits {len(fitting)} sessions; give more of the id, from `tyl log --json`.")
    if not fitting:
        raise TylError(f"Nothing is known of a session {wanted!r}; `tyl log` shows which session wrote what.")
    return fitting.pop()


def parse_day(text: str) -> str:
    try:
        return iso_date(text)
    except ValueError as error:
        raise UsageError(f"{text!r} {error}; write it as YYYY-MM-DD.") from None


def is_of_session(session: str, wanted: str) -> bool:
    return bool(wanted) and (session.startswith(wanted) or session.endswith(wanted))


def sees_all(caller: Caller) -> bool:
    return caller.is_person or not (caller.vault.folder or caller.vault.people_locked or is_any_off())


def may_see(caller: Caller, file: FileChange, today: str = "") -> bool:
    """`today` is the file's path now, if it was renamed since."""
    vault, today = caller.vault, today or file.path
    if sees_all(caller):
        return True
    if any(map(vault.is_private, (file.path, file.old_path, today))):
        return False
    if not vault.people_locked and not is_any_off():
        return True
    # A log may be about people, and has no header to say so.
    versions = [(file.old_path, file.before), (file.path, file.after), (today, f"HEAD:{today}")]
    named = [(path, blob) for path, blob in versions if blob]
    texts = git.read_blobs(vault.root, (blob for _, blob in named))
    notes = [read_note(path, text or b"") for (path, _), text in zip(named, texts, strict=True)]
    if switched_off(vault, lambda: {note.project.lower() for note in notes if note.project}):
        return False
    is_open = vault.is_note(file.path) or not vault.people_locked
    return is_open and all(visible_to(caller).admits(note, False) for note in notes)
