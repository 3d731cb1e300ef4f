"""Inspect a fetched commit, bring it into this vault's layout, and merge it."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

lazy import tomlkit

from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.files import write_atomic
from tyl.host.records import NamedTuple
from tyl.host.settings import Settings
from tyl.vault.branches import Blob, Commit, write_aside
from tyl.vault.commits import CannotCommitError, Change, Committed, commit_message, writing
from tyl.vault.first_commits import note_folders
from tyl.vault.git_log import FileChange, changes_between, last_shared, walk
from tyl.vault.hand_edits import commit_hand_edits
from tyl.vault.jobs import Job, ask
from tyl.vault.merging import Clash, Kind
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.siblings import original_of
from tyl.vault.vault import FORMAT, SETTINGS_FILE, SYSTEM, Vault
from tyl.vault.working_tree import obstacle, status
lazy from tyl.history.merging_commits import merge_trees
lazy from tyl.sync.late_purges import purged_like
lazy from tyl.sync.updating_files import arrive
lazy from tyl.vault.setup import prepare_clone

_MADE_BY_HOSTS = r"(?i)(?:readme|licen[cs]e)(?:\.\w+)?|\.gitignore"


class Pulled(NamedTuple):
    paths: list[str]
    clashes: list[Clash]


def merge_in(vault: Vault, theirs: str) -> Pulled:
    with writing(vault):
        require_free(vault)
        head = git.resolve(vault.root, "HEAD")
        base = common_commit(vault, head, theirs) if head else None
        if base == theirs:
            return Pulled([], [])
        target, clashes = (theirs, []) if head is None or head == base else _merge(vault, base, head, theirs)
        paths, more = move_to(vault, head, target)
        return Pulled(paths, list({clash.sibling or clash: clash for clash in (*more, *clashes)}.values()))


def move_to(vault: Vault, head: str | None, target: str, *, resumable: bool = True) -> Pulled:
    """Hold the write lock."""
    changes = changes_between(vault, head, target)
    inspect(vault, head, changes)
    if resumable:
        write_atomic(vault.state / local_state.ARRIVING, target, durable=False)
    clashes = arrive(vault, head, target, changes)
    (vault.state / local_state.ARRIVING).unlink(missing_ok=True)
    paths = [change.path for change in changes]
    clashes += _from_elsewhere(vault, changes)
    if SETTINGS_FILE in paths:
        prepare_clone(Vault(vault.root))  # what git ignores depends on the layout
    if paths:
        note_folders(Vault(vault.root), head)
        ask(vault, Job.INDEX)
    return Pulled(paths, clashes)


def commit_local_work(root: Path) -> tuple[Pulled, Committed]:
    """The settings may be others afterwards, so go on with a new Vault."""
    return _finish_interrupted(Vault(root)), commit_hand_edits(Vault(root))


def _finish_interrupted(vault: Vault) -> Pulled:
    """Complete a pull that was killed, before the files that it had written are taken for hand edits."""
    record = vault.state / local_state.ARRIVING
    if not record.exists():
        return Pulled([], [])
    with writing(vault):
        target = record.exists() and git.resolve(vault.root, record.read_text(encoding="ascii"))
        pulled = merge_in(vault, target) if target else Pulled([], [])
        record.unlink(missing_ok=True)
        return pulled


def require_free(vault: Vault) -> None:
    if reason := obstacle(vault):
        escape = ", or run `git merge --abort` and let `tyl sync` merge" if "git merge" in reason else ""
        raise CannotCommitError(f"Nothing can be synced while {reason}; finish that first{escape}.")


def common_commit(vault: Vault, one: str, other: str) -> str | None:
    return next(iter(last_shared(vault, one, other)), None)


def _from_elsewhere(vault: Vault, changes: list[FileChange]) -> list[Clash]:
    """The siblings that arrive, less those that `resolve --keep both` has settled."""
    added = [(each, original) for each in changes if each.kind == "added" and (original := original_of(each.path))]
    texts = git.read_blobs(vault.root, (sibling.after for sibling, _ in added)) if added else []
    return [
        Clash(Kind.BOTH_CHANGED, original, sibling.path)
        for (sibling, original), text in zip(added, texts, strict=True)
        if read_note(sibling.path, text or b"").targets("contradicts")
    ]


def _merge(vault: Vault, base: str | None, head: str, theirs: str) -> tuple[str, list[Clash]]:
    """Each sibling has a commit of its own, so that `log` shows it and `why` finds where its text came from."""
    if base is None:
        require_vault(vault, theirs)
    else:
        head, theirs = purged_like(vault, base, head, theirs), purged_like(vault, base, theirs, head)
    ours, theirs = in_one_layout(vault, base, head, theirs)
    merged = merge_trees(vault, base, ours, theirs)
    deletions_first = dict(sorted(merged.files.items(), key=lambda file: file[1] is not None))
    commits = [
        Commit(commit_message(vault, Change("Merge the remote's changes", "merge", SYSTEM)), deletions_first, theirs)
    ]
    for sibling in merged.siblings:
        subject, trailers = f"Keep the other text of {sibling.original}", {"Copies": sibling.copied_from}
        change = Change(subject, "conflict", SYSTEM, trailers=trailers)
        commits.append(Commit(commit_message(vault, change), {sibling.path: sibling.content}))
    return write_aside(vault, ours, commits), merged.clashes


def require_vault(vault: Vault, tip: str) -> None:
    """A mistyped address must not get a project merged with the user's memory."""
    paths = [change.path for change in changes_between(vault, None, tip)]
    if SETTINGS_FILE not in paths and not all(re.fullmatch(_MADE_BY_HOSTS, path) for path in paths):
        raise TylError(
            "The remote holds files but no tyl vault; name an empty repository with `tyl sync --remote URL`."
        )


def inspect(vault: Vault, head: str | None, changes: Sequence[FileChange]) -> None:
    for change in changes:
        if change.path.casefold() == SETTINGS_FILE:
            _inspect_settings(vault, head, change)
        elif change.path.casefold().rpartition("/")[2] == ".gitattributes":
            _inspect_attributes(vault, change)


@contextmanager
def as_set_by(vault: Vault, blob: str) -> Iterator[Vault]:
    """The vault as it would be with another `tyl.toml`: a blob's id, or `commit:tyl.toml`."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, SETTINGS_FILE)
        file.write_bytes(git.read_blobs(vault.root, [blob])[0] or b"")
        other = Vault(vault.root)
        other.settings = Settings(file)
        try:
            yield other
        except TylError as error:
            raise TylError(str(error).replace(str(file), f"The remote's {SETTINGS_FILE}")) from None


def _inspect_settings(vault: Vault, head: str | None, change: FileChange) -> None:
    if change.path != SETTINGS_FILE or not change.mode.startswith("100"):
        raise TylError(f"On the remote, {SETTINGS_FILE} is gone or is not a plain file; restore it there.")
    with as_set_by(vault, change.after) as then:
        if (found := then.settings.get("format", FORMAT)) > FORMAT:
            raise TylError(f"The remote has format {found} and this tyl writes format {FORMAT}; upgrade tyl to sync.")
        if re.search(r"(?:^|[/\\])\.|:", then.folder):
            raise TylError(f"The remote's {SETTINGS_FILE} names a `folder` outside the notes; correct it there.")
        if then.layout == vault.layout or not vault.folder:
            return
        tree = status(vault)
        own = (
            *tree.changed,
            *tree.ignored,
            *(each.path for each in (changes_between(vault, None, head) if head else ())),
        )
        for path in own:
            if vault.is_private(path) and not then.is_private(path.rstrip("/")):
                raise TylError(
                    f"The remote's {SETTINGS_FILE} would show agents and upload private files such as {path}; "
                    "to agree, list that folder under `include` here too, and otherwise take it off the list there."
                )


def _inspect_attributes(vault: Vault, change: FileChange) -> None:
    before, after = (
        set(re.findall(r"\bfilter=(\S+)", git.decode(git.read_blobs(vault.root, [blob])[0] or b""))) if blob else set()
        for blob in (change.before, change.after)
    )
    for name in sorted(after - before):
        commands = (f"filter.{name}.{step}" for step in ("clean", "smudge", "process"))
        if any(git.attempt(vault.root, "config", "--get", command).status == 0 for command in commands):
            raise TylError(
                f"The remote's {change.path} would have git run its filter {name!r} on this machine; "
                "if you want that, get it once with plain `git pull` or `git clone`."
            )


# The first moves its files into that folder, since anything outside it is private in the second.
def in_one_layout(vault: Vault, base: str | None, ours: str, theirs: str) -> tuple[str, str]:
    """The two commits, one of them with a move on top if that is needed."""
    settings = git.read_blobs(vault.root, (f"{tip}:{SETTINGS_FILE}" for tip in (ours, theirs)))
    if None in settings or settings[0] == settings[1]:
        return ours, theirs
    with as_set_by(vault, f"{theirs}:{SETTINGS_FILE}") as there:
        their_folder = there.folder
    both_adopted, both_plain = their_folder and vault.folder, not their_folder and not vault.folder
    if both_adopted or both_plain:
        return ours, theirs
    # A `folder` that the user set by hand is theirs to arrange.
    adopted = theirs if their_folder else ours
    if base and not list(walk(vault, "--grep=^Tyl-Action: move$", start=f"{base}..{adopted}")):
        return ours, theirs
    if their_folder:
        return _moved(vault, ours, their_folder), theirs
    return ours, _moved(vault, theirs, vault.folder)


def _moved(vault: Vault, tip: str, folder: str) -> str:
    files = [change for change in changes_between(vault, None, tip) if change.path != SETTINGS_FILE]
    settings = tomlkit.parse(git.read_blobs(vault.root, [f"{tip}:{SETTINGS_FILE}"])[0] or b"")
    settings["folder"] = folder.rstrip("/")
    moves: dict[str, str | Blob | None] = {
        **dict.fromkeys(file.path for file in files),
        **{folder + file.path: Blob(file.after, file.mode) for file in files},
        SETTINGS_FILE: settings.as_string(),
    }
    message = commit_message(vault, Change(f"Move the notes into {folder}, to join an adopted vault", "move", SYSTEM))
    return write_aside(vault, tip, [Commit(message, moves)])
