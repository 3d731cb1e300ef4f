"""Move notes from the vault into the project, with nothing personal in them. Nothing is committed there."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from tyl.host import git
from tyl.host.errors import TylError, UsageError
from tyl.host.files import is_plain, write_atomic
from tyl.host.projects import Project
from tyl.host.secrets.redact import find_secrets, redact
from tyl.recall.lookup import look_up
from tyl.share.agents_block import instruction_edits
from tyl.vault.commits import Change, save, writing
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, visible_to
from tyl.vault.notes.body import WIKILINK, split_wikilink
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.names import NAME_BYTES, RANDOM_END, slug, title_of, wikilink
from tyl.vault.notes.note import RELATIONS, SHARED_FOLDER, TRIGGER_KEYS, Note, Status
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note
from tyl.vault.shared_notes import MOST_BYTES, MOST_NOTES, SHARED_KEYS, SHARED_TYPES, SharedFolder
from tyl.vault.vault import Caller, require_person

PRIVATE_NOTE = "(a private note)"

_LITERAL_KEYS = ("paths", *TRIGGER_KEYS, "too_broad")  # in which nothing is a comment or a link
_PERSONAL_FOLDERS = {"people", "journal", "identity"}
_MARKDOWN_LINK = r"!?\[(?P<label>[^\[\]\n]*)\]\(<?(?P<address>[^()<>\n]+)>?\)"
_LINK_DEFINITION = r"(?m:^ {0,3}\[[^\[\]\n]+\]: *<?(?P<defined>[^\s<>]+).*)"
_REDACTED_PRIVATE = r" ?\[REDACTED private\]"


class SharedNote(NamedTuple):
    name: str  # in the project
    file: str  # from the project's root
    text: str
    was: str  # its path in the vault
    kept: bool  # whether it also stays there, since it holds or says more than the project's copy


class Sharing(NamedTuple):
    notes: Sequence[SharedNote]
    files: dict[str, str]  # all that changes in the project, with its new text


def plan_sharing(caller: Caller, wanted: Sequence[str]) -> Sharing:
    require_person(caller, "share a note")
    folder = folder_of(caller.project)

    def plan(index: Index) -> list[SharedNote]:
        notes = {note.path: note for name in wanted if (note := look_up(index, visible_to(caller), name))}
        for note in notes.values():
            if reason := why_not_shared(caller, note):
                raise TylError(f"{note.name} {reason}.")
        return [_for_the_team(index, folder.root, note, notes.keys()) for note in notes.values()]

    return plan_files(folder, read_index(caller.vault, plan))


def folder_of(project: Project | None) -> SharedFolder:
    """Also where there is none yet."""
    if not project or not project.in_git:
        raise UsageError("Notes are shared through a project's git repository; run this from the project's folder.")
    if not is_plain(folder := project.root / SHARED_FOLDER) or folder.is_file():
        raise TylError(f"{folder} is a link or a file; replace it with a folder.")
    return SharedFolder(project.root, project.id)


def plan_files(folder: SharedFolder, notes: Sequence[SharedNote] = ()) -> Sharing:
    """Without notes, what brings the block up to date."""
    root, files = folder.root, {note.file: note.text for note in notes}
    require_within_limits(folder, len(files))
    for note in notes:
        there = root / note.file
        is_taken = there.is_symlink() or (there.exists() and there.read_bytes() != git.encode(note.text))
        if is_taken or files[note.file] != note.text:
            raise TylError(f"{note.file} is another note already; rename {note.was}, or change that file instead.")
    asked = git.joined(files)
    ignored = git.attempt(root, "check-ignore", "-z", "--stdin", stdin=asked, env={"GIT_LITERAL_PATHSPECS": "0"})
    for file in git.fields(git.decode(ignored.stdout)):
        raise TylError(f"git ignores {file}, so the team would never get it; take it out of .gitignore.")
    new = [read_note(f"{root.as_posix()}/{file}", git.encode(text)) for file, text in files.items()]
    every = {note.path: note for note in (*folder.notes(), *new)}
    return Sharing(notes, files | instruction_edits(root, list(every.values())))


def require_within_limits(folder: SharedFolder, added: int = 0) -> None:
    if (found := folder.files()).is_over_limit or len(found.signatures) + added > MOST_NOTES:
        limits = f"{MOST_NOTES:,} notes or {MOST_BYTES:,} bytes"
        raise TylError(f"tyl reads no more than {limits} in {SHARED_FOLDER}/; delete those that are no longer needed.")


def write_project_files(folder: SharedFolder, sharing: Sharing) -> None:
    for path, text in sharing.files.items():
        write_atomic(folder.root / path, text)


def share(caller: Caller, wanted: Sequence[str], shown: Sharing) -> str | None:
    """Returns the vault's commit. The project is written first, so a crash leaves two copies and never none."""
    with writing(caller.vault):
        if plan_sharing(caller, wanted) != shown:
            raise TylError("A file has changed since it was shown, so nothing was shared; run this again.")
        write_project_files(folder_of(caller.project), shown)
        moved = [note for note in shown.notes if not note.kept]
        change = Change(f"Share: {', '.join(note.name for note in moved)}", "share", caller.author)
        return save(caller.vault, dict.fromkeys(note.was for note in moved), change) if moved else None


def why_not_shared(caller: Caller, note: Note) -> str:
    """What follows its name; empty if it can be."""
    if note.is_shared:
        return "is shared already"
    if note.type not in SHARED_TYPES or not _PERSONAL_FOLDERS.isdisjoint(note.federations):
        return f"stays private; tyl shares {', '.join(SHARED_TYPES)}, and never people, sessions, memos or the journal"
    if caller.vault.is_private(note.path):
        return "is in a private folder; list that under `include` in tyl.toml"
    if note.project and note.project.lower() not in map(str.lower, caller.project_ids):
        return f"belongs to {note.project}; share it from that project"
    if note.status is not Status.CURRENT:
        return f"is {note.status}; share the note that holds now"
    return f"has a fault that `tyl lint` explains: {note.problems[0].message.rstrip('.')}" if note.problems else ""


def _for_the_team(index: Index, root: Path, note: Note, going: Collection[str]) -> SharedNote:
    def is_private(target: str) -> bool:
        return (path := index.resolve(target, note.path)) not in going and not (path and index.note(path) in shared)

    def cleaned(text: str) -> str:
        return _without_links(without_comments(_impersonal(text, root)), root, note, is_private)

    shared = [other for other in index.linked(note) if other.is_shared]
    body = cleaned(note.body)
    # A title that tyl made is the body's first words, and may end in the middle of a link or a private passage.
    title = title_of(body) if note.title == title_of(note.body) else cleaned(note.title)
    header = {
        key: _each(note.properties[key], partial(_impersonal, root=root) if key in _LITERAL_KEYS else cleaned)
        for key in SHARED_KEYS
        if key in note.properties
    }
    header |= {key: [wikilink(name) for name in note.targets(key) if not is_private(name)] for key in RELATIONS}
    header |= {"title": title if "title" in header else None, "pinned": note.pinned or None, "created": note.created}
    ending = re.search(RANDOM_END, note.name)
    name = note.name if title == note.title or not ending else slug(title, NAME_BYTES) + ending[0]
    replaces = any(old.status is Status.CURRENT and not old.is_shared for old in index.linked(note, "supersedes"))
    # What has a private passage was never committed, so the vault's history could not give it back.
    is_kept = not note.project or replaces or bool(find_secrets(index.vault.read(note.path)))
    return SharedNote(name, f"{SHARED_FOLDER}/{name}.md", new_note(header, body), note.path, is_kept)


def _each(value: object, change: Callable[[str], str]) -> object:
    if isinstance(value, list):
        return [_each(item, change) for item in value]
    return change(value) if isinstance(value, str) else None


def _impersonal(text: str, root: Path) -> str:
    """Without private passages, secrets and this machine's folders."""
    text = re.sub(_REDACTED_PRIVATE, "", redact(text).text)
    for folder, instead in ((f"{root}/", ""), (str(root), "."), (str(Path.home()), "~")):
        text = re.sub(rf"(?<![\w/.]){re.escape(folder)}(?:(?<=/)|(?![\w-]))", instead, text)
    return text


def _without_links(text: str, root: Path, note: Note, is_private: Callable[[str], bool]) -> str:
    """A link's own label stays. So does a link to the web or to a file of the project, and what only looks like one."""
    targets = {link.target for link in note.links}

    def replaced(found: re.Match[str]) -> str:
        if found["inside"]:
            target, _, label, _ = split_wikilink(found["inside"])
        else:
            address = re.sub(r"""\s+["'].*""", "", found["address"] or found["defined"])
            target, label = unquote(address.partition("#")[0]), found["label"] or ""
            if (root / target.lstrip("/")).exists():
                return found[0]
        if target not in targets or not is_private(target):
            return found[0]
        return "" if found["defined"] else label or PRIVATE_NOTE

    return re.sub(rf"!?{WIKILINK}|{_MARKDOWN_LINK}|{_LINK_DEFINITION}", replaced, text)
