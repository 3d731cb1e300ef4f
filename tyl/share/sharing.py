"""Move notes from the vault into the project, with nothing personal in them. Nothing is committed there."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from tyl.host import git
from tyl.host.errors import TylError, UsageError
from tyl.host.files import is_plain, write_atomic
from tyl.host.projects import Project
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import find_secrets, redact
from tyl.recall.lookup import look_up
from tyl.share.agents_block import instruction_edits
from tyl.vault.commits import Change, save, writing
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, visible_to
from tyl.vault.notes.body import local_target, outline, split_wikilink
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.names import NAME_BYTES, RANDOM_END, slug, title_of, wikilink
from tyl.vault.notes.note import RELATIONS, SHARED_FOLDER, TRIGGER_KEYS, Note, Status, layer_of
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note
from tyl.vault.shared_copies import ANY_LINK, PRIVATE_NOTE
from tyl.vault.shared_notes import LIMITS, MOST_NOTES, SHARED_KEYS, SHARED_TYPES, SharedFolder
from tyl.vault.vault import Caller, require_person

_LITERAL_KEYS = ("paths", *TRIGGER_KEYS, "too_broad")  # in which nothing is a comment or a link
_PERSONAL_FOLDERS = {"people", "journal", "identity"}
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
        names = {path: _name(index, folder.root, note) for path, note in notes.items()}
        return [_for_the_team(index, folder.root, note, names) for note in notes.values()]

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
        raise TylError(f"{LIMITS}; delete those that are no longer needed.")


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


def _name(index: Index, root: Path, note: Note) -> str:
    """tyl named it after its first title, which may have had words that the team's copy is without."""
    ending, title = re.search(RANDOM_END, note.name), _title(note, partial(_cleaned, index, root, note, {}))
    is_made = "title" in note.properties or title != note.title
    if not ending or not is_made or slug(title).startswith(note.name[: ending.start()]):
        return note.name
    return slug(title.replace(PRIVATE_NOTE, ""), NAME_BYTES) + ending[0]


def _title(note: Note, cleaned: Callable[[str], str]) -> str:
    """One that tyl made is the body's first words, and may end in the middle of a link or a private passage."""
    is_made = note.title.endswith("…") or note.title in map(title_of, (note.body, without_comments(note.body)))
    return title_of(cleaned(note.body)) if is_made and note.body else cleaned(note.title)


def _for_the_team(index: Index, root: Path, note: Note, names: Mapping[str, str]) -> SharedNote:
    """`names` has the name in the project of each note that goes, by its path."""
    cleaned = partial(_cleaned, index, root, note, names)
    header = {
        key: _each(note.properties[key], partial(_impersonal, root=root) if key in _LITERAL_KEYS else cleaned)
        for key in SHARED_KEYS
        if key in note.properties
    }
    for key in RELATIONS:
        known = (_name_in_project(index.resolve(target, note.path), names) for target in note.targets(key))
        header[key] = list(map(wikilink, filter(None, known)))
    title = _title(note, cleaned) if "title" in header else None
    header |= {"title": title, "pinned": note.pinned or None, "created": note.created}
    replaces = any(old.status is Status.CURRENT and not old.is_shared for old in index.linked(note, "supersedes"))
    # What has a private passage was never committed, so the vault's history could not give it back.
    is_kept = not note.project or replaces or bool(find_secrets(index.vault.read(note.path)))
    name = names[note.path]
    return SharedNote(name, f"{SHARED_FOLDER}/{name}.md", new_note(header, cleaned(note.body)), note.path, is_kept)


def _name_in_project(path: str | None, names: Mapping[str, str]) -> str:
    """Empty for a note that the team will not have."""
    return Path(path).stem if path and layer_of(path) else names.get(path or "", "")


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


def _cleaned(index: Index, root: Path, note: Note, names: Mapping[str, str], written: str) -> str:
    """A link to the web or to a file of the project stays, and so does what only looks like a link."""
    text = without_comments(_impersonal(written, root))
    targets = {link.target for link in outline(text, 1, needs_heading=False).links}

    def replaced(found: re.Match[str]) -> str:
        address = re.sub(r"""\s+["'].*""", "", found["address"] or found["defined"] or found["bare"] or "").strip("<> ")
        if found["inside"]:
            target, fragment, label, _ = split_wikilink(found["inside"])
        elif address.lower().startswith("obsidian:"):
            return "" if found["defined"] else PRIVATE_NOTE
        else:
            target, fragment, label = local_target(address), "", found["label"] or ""
            if Path(os.path.normpath(file := root / target.lstrip("/"))).is_relative_to(root) and os.path.exists(file):
                return found[0]
        path = index.resolve(target, note.path)
        if target not in targets and not (found["defined"] and path):
            return found[0]
        if found["defined"]:
            return ""
        if name := _name_in_project(path, names):
            return (
                found[0]
                if name == target
                else wikilink(name + f"#{fragment}" * bool(fragment) + f"|{label}" * bool(label))
            )
        # Obsidian fills a label in with the other note's name or alias.
        other = index.note(path) if path else None
        its_own = (target, Path(target).name, Path(target).stem, *((other.title, *other.aliases) if other else ()))
        return label if label and not any(slug(label).startswith(slug(each)) for each in its_own) else PRIVATE_NOTE

    return re.sub(ANY_LINK, replaced, text)
