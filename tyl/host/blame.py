"""When each line of a file was written, from GitPython, whose git runs as safely as tyl's own."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
lazy from typing import Any, override

from git import Git, GitError, Repo

from tyl.host import git
from tyl.host.records import NamedTuple


class _SafeGit(Git):
    @override
    def execute(self, command: str | Sequence[Any], *args: Any, **options: Any) -> Any:
        # GitPython adds to the process's environment, and drops a variable that is None.
        options["env"] = dict.fromkeys(git.INHERITED) | git.FORCED
        return super().execute([command[0], *git.setting_options(), *command[1:]], *args, **options)


class _SafeRepo(Repo):
    GitCommandWrapperType = _SafeGit


class Writing(NamedTuple):
    id: str  # of the commit; all zeros until the line is committed
    day: date


def commits_written(root: Path, file: Path) -> dict[int, Writing]:
    """By line number. Nothing for a file that git does not track."""
    try:
        with _SafeRepo(root) as repo:
            repo.git = _SafeGit(root)  # or an inherited GIT_WORK_TREE would choose its folder
            return {
                number: Writing(entry.commit.hexsha, date.fromtimestamp(entry.commit.authored_date))
                for entry in repo.blame_incremental(None, str(file))
                for number in entry.linenos
            }
    except GitError:
        return {}


def days_written(root: Path, file: Path) -> list[tuple[str, date]]:
    """Each line with its day, which is today until it is committed."""
    written = commits_written(root, file)
    lines = enumerate(file.read_bytes().decode("utf-8-sig", "replace").split("\n"), 1) if written else ()
    return [(line, written[number].day) for number, line in lines if number in written]
