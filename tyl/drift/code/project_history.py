"""The steps that led from a note's commit to the files on disk."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property, lru_cache
from os.path import splitext
from pathlib import Path

from tyl.drift.code.checkout import Repository
from tyl.drift.code.verdicts import UNCOMMITTED, read_file
from tyl.host import git
from tyl.host.records import NamedTuple
lazy from tyl.vault.git_log import file_change

MAX_COMMITS = 2000  # searched when a note's own commit is not in this clone
MAX_FILES = 300  # of one commit, the nearest first
MAX_BRANCHES = 50


class CodeEdit(NamedTuple):
    """The blobs of one file before and after a step; empty where there was no file."""

    before: str
    after: str


class Step(NamedTuple):
    commit: str
    time: int
    edits: Mapping[str, CodeEdit]

    def near(self, path: str) -> list[str]:
        """The changed files to which code from `path` is likeliest to have gone."""
        name, suffix = "/" + path.rpartition("/")[2], splitext(path)[1]
        folders = [path[: at + 1] for at, letter in enumerate(path) if letter == "/"]

        def closeness(other: str) -> tuple[bool, bool, bool, int]:
            return other == path, other.endswith(suffix), other.endswith(name), sum(map(other.startswith, folders))

        return sorted(self.edits, key=closeness, reverse=True)[:MAX_FILES]


class Edited(NamedTuple):
    paths: frozenset[str]
    lines: str  # all that were added or removed


class ProjectHistory:
    """Each commit is read once, however many notes ask about it."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._steps: dict[str, Step] = {}
        self._ranges: dict[tuple[str, str], list[Step]] = {}
        self.text = lru_cache(maxsize=4 * MAX_FILES)(self._text)
        self.edited_since = cache(self._edited_since)
        self.is_behind = cache(self._is_behind)

    def since(self, commit: str) -> list[Step]:
        """Oldest first, and ending with what is not committed yet."""
        return [*self.between(self.repo.commit(commit), self.repo.head), self.uncommitted]

    def file_at(self, commit: str, path: str) -> str:
        return self.text(f"{known}:{path}") if (known := self.repo.commit(commit)) else ""

    def file_after(self, commit: str, path: str) -> str:
        """The next version of a file, which is the one that a note about uncommitted edits speaks of."""
        steps = self.since(commit) if self.repo.commit(commit) else []
        return next((self.text(step.edits[path].after) for step in steps if path in step.edits), "")

    def between(self, commit: str, tip: str) -> list[Step]:
        """The commits that `tip` has and `commit` lacks. Merges are left out: their branches' commits say more."""
        if tip not in ("", commit) and (commit, tip) not in self._ranges:
            limit = f"^{commit}" if commit else f"--max-count={MAX_COMMITS}"
            times = dict(reversed(self.repo.commit_times("--topo-order", "--no-merges", tip, limit).items()))
            self._read({name: time for name, time in times.items() if name not in self._steps})
            self._ranges[commit, tip] = [self._steps[name] for name in times]
        return self._ranges.get((commit, tip), [])

    @cached_property
    def uncommitted(self) -> Step:
        status = self.repo.output("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
        edits = {
            row[3:]: CodeEdit("" if row[0] in "?A" else f"HEAD:{row[3:]}", "" if "D" in row[:2] else f"./{row[3:]}")
            for row in git.fields(status)
        }
        return Step(UNCOMMITTED, 0, edits)

    def _is_behind(self, commit: str) -> bool:
        """Whether the checkout's history holds `commit`."""
        return commit == self.repo.head or not self.repo.output(
            "rev-list", "--max-count=1", commit, "--not", "HEAD", "--"
        )

    @cached_property
    def is_shallow(self) -> bool:
        return (git.common_folder(self.repo.root) / "shallow").exists()

    def branches(self, *condition: str) -> list[str]:
        """The tips of the latest branches that are not merged into the checkout."""
        latest = ("--format=%(objectname)", "--sort=-committerdate", f"--count={MAX_BRANCHES}", "--no-merged=HEAD")
        return self.repo.output("for-each-ref", *latest, *condition, "refs/heads", "refs/remotes", "refs/stash").split()

    def worktrees(self) -> Iterator[Path]:
        for row in git.fields(self.repo.output("worktree", "list", "--porcelain", "-z")):
            if row.startswith("worktree "):
                yield Path(row.removeprefix("worktree "))

    def _edited_since(self, commit: str) -> Edited | None:
        """None if the checkout has not simply gone on from `commit`, or if reading its edits would save no time."""
        if not self.repo.commit(commit) or not self.is_behind(commit):
            return None
        edits = [pair for step in self.since(commit) for pair in step.edits.items()]
        if len(edits) > MAX_FILES:
            return None
        versions = ([set(self.text(blob).split("\n")) for blob in edit] for _, edit in edits)
        lines = (line for before, after in versions for line in before ^ after)
        return Edited(frozenset(path for path, _ in edits), "\n".join(lines))

    def _text(self, blob: str) -> str:
        if blob.startswith("./"):
            return read_file(self.repo.root, blob)
        return (self.repo.text(blob) or "") if blob else ""

    def _read(self, times: Mapping[str, int]) -> None:
        if times:
            found = _edits_of(self.repo.root, tuple(times))
            self._steps.update({name: Step(name, times[name], edits) for name, edits in found.items()})


@lru_cache(maxsize=1)  # a project's files and its notes are checked against the same commits, which never change
def _edits_of(root: Path, commits: tuple[str, ...]) -> dict[str, dict[str, CodeEdit]]:
    found: dict[str, dict[str, CodeEdit]] = {name: {} for name in commits}
    command = ("diff-tree", "--stdin", "-r", "-z", "--no-renames", "--ignore-submodules")
    fields = iter(git.fields(Repository(root).output(*command, stdin="".join(f"{name}\n" for name in commits))))
    edits: dict[str, CodeEdit] = {}
    for field in fields:
        if field.startswith(":"):
            change = file_change(field, fields)
            edits[change.path] = CodeEdit(change.before, change.after)
        else:
            edits = found[field]
    return found
