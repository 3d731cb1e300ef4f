"""Find, in commits that the remote lacks, the work of projects that have since been held, switched off or sent away."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from itertools import batched

from tyl.host import git
from tyl.host.projects import Project
from tyl.host.records import NamedTuple
from tyl.vault.git_log import PastCommit, walk
from tyl.vault.held_notes import HeldNotes, origins
from tyl.vault.hold import destination, has_remote, why_withheld
from tyl.vault.notes.note import Note, Source
from tyl.vault.notes.reader import read_note
from tyl.vault.purge_marks import path_marks
from tyl.vault.session_folders import read_session
from tyl.vault.vault import Author, Caller, Vault, is_any_routed, project_named
from tyl.vault.visits import is_withheld, project_of, withholding
lazy from tyl.history.purged_lines import is_record, marked_lines

_NOTES_AT_ONCE = 2000

Version = tuple[str, str]  # a path and a blob id


class HeldWork(NamedTuple):
    """Each with the project that holds it."""

    notes: dict[str, Project]  # by path
    lines: dict[str, dict[bytes, Project]]  # by the path of their log
    commits: Sequence[PastCommit]  # all that are unsent, newest first

    def first(self) -> tuple[str, Project] | None:
        logged = ((path, project) for path, lines in self.lines.items() for project in lines.values())
        return next(iter(self.notes.items()), None) or next(logged, None)


def held_work(vault: Vault, head: str, pushed: str | None, versions: Collection[Version]) -> HeldWork:
    """A note is held by its own `project`, and whatever an agent wrote by the places where it worked.

    `versions` are those behind `head` that the remote lacks.
    """
    if not versions or not has_remote(vault):
        return HeldWork({}, {}, ())
    commits = list(walk(vault, *([f"^{pushed}"] if pushed else []), start=head))
    by_agents = _held_by_origin(vault, commits)  # first, since it may put an owner on hold
    if not by_agents and not is_any_routed() and not HeldNotes(vault).applies:
        return HeldWork({}, {}, commits)
    out = set(git.fields(git.run(vault.root, "ls-tree", "-r", "-z", "--name-only", pushed)) if pushed else ())
    filed = dict(_held_by_project(vault, [each for each in versions if each[0] not in out], commits))
    # A session's note says where it was, long after its events have been deleted.
    sessions = {session: project for project, session in filed.values() if session}
    work = HeldWork({path: project for (path, _), (project, _) in filed.items()}, {}, commits)
    by_blob = {blob: project for (_, blob), (project, _) in filed.items()}
    unsent, confirmed = {blob for _, blob in versions}, set[str]()
    for past in commits:
        confirmed |= _confirmed(past)
        origin = by_agents.get(past.commit) or sessions.get(past.session)
        for file in (file for file in past.files if file.after in unsent):
            if origin and is_record(vault, file.path):
                before, after = (_lines(vault, blob) for blob in (file.before, file.after))
                work.lines.setdefault(file.path, {}).update(dict.fromkeys(after - before, origin))
            elif project := by_blob.get(file.after) or (origin if file.path not in confirmed else None):
                work.notes.update({file.path: project} if vault.is_note(file.path) else {})
    for file in (file for past in reversed(commits) for file in past.files):
        if file.old_path in work.notes and file.path not in confirmed:  # renamed since
            work.notes.setdefault(file.path, work.notes[file.old_path])
    return work._replace(lines=dict(_unsent_lines(vault, work, pushed, out)))


def _held_by_origin(vault: Vault, commits: Sequence[PastCommit]) -> dict[str, Project]:
    """By commit."""
    is_kept = cache(partial(is_withheld, vault))
    why_kept = cache(partial(why_withheld, vault))

    @cache
    def by_session(id: str) -> Project | None:
        session = read_session(vault, id)
        project = project_of(vault, session) if session else None
        return withholding(Caller(vault, project, Author(Source.AGENT, session=id)), is_kept)

    @cache
    def by_saves(writer: str) -> Project | None:
        return next(filter(why_kept, origins(vault, writer)), None)

    def holder(past: PastCommit) -> Project | None:
        if past.session:
            return by_session(past.session) or by_saves(past.session)
        return next(filter(None, (by_saves(file.path) for file in past.files)), None)

    # A note that was heard from the user has their source, and the agent's client.
    by_agents = (past for past in commits if past.source == Source.AGENT or past.client or past.session)
    return {past.commit: project for past in by_agents if (project := holder(past))}


def _held_by_project(
    vault: Vault, versions: Sequence[Version], commits: Sequence[PastCommit]
) -> Iterator[tuple[Version, tuple[Project, str]]]:
    """Each with its project and, if it is a session's note, that session."""
    held, named = HeldNotes(vault), cache(partial(project_named, vault))
    is_elsewhere = cache(lambda id: bool(destination(vault, named(id))))
    confirmed = set[str]().union(*map(_confirmed, commits))
    for version, note in _notes(vault, versions):
        if note.project and (held.naming(note.project) or (is_elsewhere(note.project) and note.path not in confirmed)):
            yield version, (named(note.project), note.text("session") if note.type == "session" else "")


def _notes(vault: Vault, versions: Sequence[Version]) -> Iterator[tuple[Version, Note]]:
    for batch in batched((each for each in versions if vault.is_note(each[0])), _NOTES_AT_ONCE, strict=False):
        for version, data in zip(batch, git.read_blobs(vault.root, (blob for _, blob in batch)), strict=True):
            yield version, read_note(version[0], data or b"")


def _confirmed(past: PastCommit) -> set[str]:
    """The paths for which the user has vouched in this commit."""
    is_vouching = past.action == "confirm" and past.source == Source.USER
    return {path for file in past.files for path in (file.path, file.old_path)} if is_vouching else set()


def _unsent_lines(
    vault: Vault, work: HeldWork, pushed: str | None, out: Collection[str]
) -> Iterator[tuple[str, dict[bytes, Project]]]:
    """With those that name a held note, and without those that the remote has."""
    marks = {mark: project for path, project in work.notes.items() if path not in out for mark in path_marks(path)}
    records = [file for past in work.commits for file in past.files if file.after and is_record(vault, file.path)]
    for path in dict.fromkeys(file.path for file in records):
        lines = dict(work.lines.get(path, {}))
        blobs = (file.after for file in records if file.path == path and marks)
        written = b"\n".join(set[bytes]().union(*(_lines(vault, blob) for blob in blobs)))
        for project in set(marks.values()):
            lines |= dict.fromkeys(marked_lines(written, {mark for mark in marks if marks[mark] == project}), project)
        sent = _lines(vault, f"{pushed}:{path}" if path in out else "")
        if lines := {line: project for line, project in lines.items() if line not in sent}:
            yield path, lines


def _lines(vault: Vault, blob: str) -> set[bytes]:
    return set(filter(None, (git.read_blobs(vault.root, [blob])[0] or b"").splitlines())) if blob else set()
