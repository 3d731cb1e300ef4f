"""The one reader of git's log: the vault's commits, each with who made it and the files that it changed."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from datetime import datetime
from itertools import islice, takewhile
from pathlib import Path

from tyl.host import git
from tyl.host.records import NamedTuple
from tyl.vault.notes.note import Source
from tyl.vault.vault import Vault

# No user's setting may change what is parsed here.
_LOG = (
    "log", "--no-merges", "--date-order", "--root", "--raw", "--no-abbrev", "-M", "-z", "--encoding=UTF-8",
    "--format=%H%x00%aI%x00%s%x00%(trailers:only,unfold)%x00%aN%x00%aE",
)  # fmt: skip
_KINDS = {"A": "added", "C": "added", "D": "deleted", "R": "renamed"}


class FileChange(NamedTuple):
    kind: str  # added, changed, renamed or deleted
    path: str
    old_path: str  # differs only for a rename
    before: str  # blob ids, for `git.read_blobs`; empty where there was or is no file
    after: str
    mode: str = "100644"  # afterwards


class PastCommit(NamedTuple):
    """A commit of plain git has no trailers, and is the user's edit."""

    commit: str
    date: str  # ISO 8601, in the time zone where it was made
    subject: str
    action: str
    source: str
    machine: str
    client: str
    session: str
    model: str
    undoes: tuple[str, ...]  # the commits that an `undo` took back
    files: tuple[FileChange, ...]
    trailers: Mapping[str, str] = {}  # all of them, by the name after "Tyl-"
    author: str = ""  # their name and address, after `.mailmap`
    address: str = ""

    @property
    def moment(self) -> datetime:
        """In this machine's time zone."""
        return datetime.fromisoformat(self.date).astimezone()


def list_commits(vault: Vault, *, session: str = "", action: str = "", limit: int | None = None) -> list[PastCommit]:
    """Newest first, without merges. Every file is listed, private ones too; the caller decides who may see them."""
    wanted = {"Session": session, "Action": action}
    patterns = (f"--grep=Tyl-{name}: {value}" for name, value in wanted.items() if value)
    with closing(walk(vault, "--fixed-strings", "--all-match", *patterns)) as commits:
        exact = (past for past in commits if session in ("", past.session) and action in ("", past.action))
        return list(islice(exact, limit))


def note_history(vault: Vault, path: str, start: str = "HEAD") -> list[PastCommit]:
    """The commits that changed one file, through renames, newest first. Each lists only that file."""
    history: list[PastCommit] = []
    with closing(walk(vault, "--follow", start=start, paths=(path,))) as commits:
        for past in commits:
            file = past.files[0]
            if file.kind == "added" and file.old_path != file.path:
                # Git took it for a copy, and would go on with the history of the similar file.
                earlier = note_history(vault, file.path, f"{past.commit}^")
                history += [past._replace(files=(file._replace(old_path=file.path),)), *earlier]
                break
            if file.kind == "renamed" and (unseen := _edits_beside(vault, past, start)):
                history = sorted((*history, *unseen), key=lambda each: each.moment, reverse=True)
            history.append(past)
    return list({past.commit: past for past in history}.values())


def _edits_beside(vault: Vault, rename: PastCommit, start: str) -> list[PastCommit]:
    """What other machines did under the old name before they got the rename, which `--follow` may pass over."""
    since = list(walk(vault, "--full-history", start=f"{rename.commit}..{start}", paths=(rename.files[0].old_path,)))
    # From an addition on, the name is another note's.
    return list(takewhile(lambda past: past.files[0].kind == "changed", reversed(since)))[::-1]


def histories(commits: Iterable[PastCommit]) -> dict[str, list[PastCommit]]:
    """The commits of every file, by its last path. They come and stay newest first."""
    found: dict[str, list[PastCommit]] = {}
    moved: dict[str, str] = {}
    for past in commits:
        for file in past.files:
            found.setdefault(moved.get(file.path, file.path), []).append(past)
        follow_renames(moved, past)
    return found


def walk(
    vault: Vault, *options: str, start: str = "HEAD", paths: tuple[str, ...] = (), as_patterns: bool = False
) -> Generator[PastCommit]:
    """`git log` with these options, read only as far as the caller goes. `as_patterns` allows pathspec magic."""
    env = {"GIT_LITERAL_PATHSPECS": "0"} if as_patterns else None
    with closing(_words(vault, *_LOG, *options, start, "--", *paths, env=env)) as words:
        word = next(words, "")
        while word:
            head = (word, next(words), next(words), next(words))
            author, address = next(words), next(words)
            files = []
            while (word := next(words, "").lstrip("\n")).startswith(":"):
                files.append(file_change(word, words))
            yield _commit(*head, tuple(files))._replace(author=author, address=address)


def shallow_commits(root: Path) -> list[str]:
    """Those at which a clone's history is cut off, and which therefore seem to have added every file."""
    try:
        return (git.common_folder(root) / "shallow").read_text().split()
    except OSError:
        return []


def messages(vault: Vault, *revisions: str, paths: Iterable[str] = ()) -> dict[str, str]:
    """The whole message of each commit, merges too, in git's order. A revision that does not exist is passed over."""
    records = _words(vault, "log", "-z", "--format=%H%n%B", "--ignore-missing", *revisions, "--", *paths)
    return dict(record.partition("\n")[::2] for record in records)


def recent_machines(vault: Vault, commits: int) -> set[str]:
    """Those that made any of the latest commits, merges too."""
    return {past.machine for past in walk(vault, f"-{commits}", "--no-max-parents", "--no-patch") if past.machine}


def lines_undone(vault: Vault, paths: Iterable[str]) -> list[str]:
    """The lines that any `undo` has taken out of these files."""
    options = ("--format=", "--patch", "--unified=0", "--no-color", "--no-ext-diff", "--full-history", "--text")
    marked = ("--output-indicator-old=<", "--grep=^Tyl-Action: undo$")  # a "-" also opens each file's heading
    patches = git.run(vault.root, "log", *options, *marked, "--", *paths)
    return [line[1:] for line in patches.split("\n") if line.startswith("<")]


def changes_between(vault: Vault, old: str | None, new: str, *, renames: bool = False) -> list[FileChange]:
    """How two commits differ. None stands for no files at all."""
    old = old or git.run(vault.root, "mktree").strip()
    pairing = "-M" if renames else "--no-renames"
    return file_changes(git.run(vault.root, "diff-tree", "-r", "-z", pairing, old, new))


def file_changes(raw: str) -> list[FileChange]:
    """From what a diff prints with `--raw -z`."""
    words = iter(git.fields(raw))
    return [file_change(entry, words) for entry in words]


def last_shared(vault: Vault, one: str, other: str) -> list[str]:
    """The newest commits that are behind both. Merges that crossed leave more than one."""
    return git.decode(git.attempt(vault.root, "merge-base", "--all", one, other).stdout).split()


def later_paths(commits: Iterable[PastCommit]) -> dict[str, str]:
    """Where the files that these commits renamed ended up, by each earlier path. The commits come newest first."""
    moved: dict[str, str] = {}
    for past in commits:
        follow_renames(moved, past)
    return moved


def follow_renames(moved: dict[str, str], older: PastCommit) -> None:
    """Add one more commit to what `later_paths` gives."""
    moved |= {file.old_path: moved.get(file.path, file.path) for file in older.files if file.kind == "renamed"}


def _words(vault: Vault, *command: str, env: Mapping[str, str] | None = None) -> Generator[str]:
    with git.start(vault.root, *command, env=env) as process:
        assert process.stdout and process.stderr
        rest = b""
        try:
            while chunk := process.stdout.read(8192):
                *whole, rest = (rest + chunk).split(b"\0")
                yield from map(git.decode, whole)
            if process.wait():
                raise git.GitError("log", git.decode(process.stderr.read()))
        finally:
            process.kill()


def file_change(entry: str, words: Iterator[str]) -> FileChange:
    """One entry of `--raw -z`, whose paths are the next words."""
    _, mode, before, after, score = entry.split()
    letter, old_path = score[0], next(words)
    path = next(words) if letter in "RC" else old_path
    kind = _KINDS.get(letter, "changed")
    return FileChange(kind, path, old_path, "" if kind == "added" else before, "" if kind == "deleted" else after, mode)


def _commit(commit: str, date: str, subject: str, block: str, files: tuple[FileChange, ...]) -> PastCommit:
    lines = (line.removeprefix("Tyl-").partition(": ") for line in block.split("\n") if line.startswith("Tyl-"))
    said = {name: value for name, _, value in lines}
    machine, client, session, model = (said.get(name, "") for name in ("Machine", "Client", "Session", "Model"))
    action, source = said.get("Action", "edit"), said.get("Source", Source.USER.value)
    undoes = tuple(said.get("Undoes", "").split())
    return PastCommit(commit, date, subject, action, source, machine, client, session, model, undoes, files, said)
