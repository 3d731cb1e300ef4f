"""The one way that tyl runs git: without hooks, prompts, optional locks or an inherited repository."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
lazy import signal
lazy import subprocess
lazy from subprocess import Popen

from tyl.host.errors import TylError
from tyl.host.records import NamedTuple
lazy from tyl.host.git_locks import answering_for_locks

# What `git rev-parse --local-env-vars` names, less the user's own configuration, plus pathspec modes.
INHERITED = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
    "GIT_SHALLOW_FILE", "GIT_WORK_TREE", "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_NOGLOB_PATHSPECS",
)  # fmt: skip
FORCED = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "LANGUAGE": "en"}
_SETTINGS = (
    f"core.hooksPath={os.devnull}", "core.quotePath=false", "commit.gpgSign=false", "log.showSignature=false",
    "color.ui=false", "gc.auto=0", "maintenance.auto=false", "core.longpaths=true",
    # By default git flushes neither loose objects nor its index, and a power cut can leave a branch on an empty object.
    "core.fsync=added", "core.fsyncMethod=batch",
    # With these as some users set them, git refuses a note, misses an edit, or reports history in another form.
    "core.safecrlf=false", "core.ignoreStat=false", "i18n.logOutputEncoding=UTF-8", "log.showRoot=true",
    "log.follow=false",
)  # fmt: skip
_TIMED_OUT = 124
# The commands that can lock a ref or the configuration.
_LOCKING = {"config", "fast-import", "fetch", "gc", "push", "reflog", "remote", "symbolic-ref", "update-ref"}
_ONLY_READING = {"--get", "--get-regexp", "--verbose"}


class GitError(TylError):
    """git failed; `stderr` holds all that it said."""

    def __init__(self, command: str, stderr: str) -> None:
        lines = [line for line in stderr.splitlines() if line.strip()] or ["no message"]
        cause = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1])
        trust = [line.strip() for line in lines if "--add safe.directory" in line]
        advice = f"; if you trust its owner, run `{trust[0]}`" if trust else ""
        super().__init__(f"git {command} failed ({cause.strip()}){advice}.")
        self.stderr = stderr


class Result(NamedTuple):
    status: int
    stdout: bytes
    stderr: str


def setting_options() -> list[str]:
    return [word for setting in _SETTINGS for word in ("-c", setting)]


def start(repo: Path, *args: str, env: Mapping[str, str] | None = None) -> Popen[bytes]:
    """Start git in a session of its own, so that it finishes and gives up its locks even if tyl is killed."""
    inherited = {name: value for name, value in os.environ.items() if name not in INHERITED}
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # or a git.exe in the user's project would be run
    try:
        return subprocess.Popen(
            ["git", "-C", str(repo), *setting_options(), *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**inherited, **FORCED, **(env or {})},
            start_new_session=True,
            creationflags=flags,
        )
    except FileNotFoundError:
        raise TylError("git is not on the PATH; install git 2.38 or later.") from None


def finish(process: Popen[bytes], stdin: str | bytes = b"", timeout: float | None = None) -> Result:
    try:
        stdout, stderr = process.communicate(encode(stdin) if isinstance(stdin, str) else stdin, timeout)
    except subprocess.TimeoutExpired:
        if sys.platform == "win32":  # the git.exe on the PATH is only a launcher
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
        else:
            os.killpg(process.pid, signal.SIGTERM)  # its ssh or http helper too
        process.wait()
        return Result(_TIMED_OUT, b"", f"fatal: no answer in {timeout:g} seconds")
    return Result(process.returncode, stdout, stderr.decode(errors="replace"))


def attempt(
    repo: Path, *args: str, stdin: str | bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
) -> Result:
    """Run a command whose failure is an answer. A git that was killed has given none."""
    command = _command(args)
    if command not in _LOCKING or not _ONLY_READING.isdisjoint(args):
        return _answered(command, finish(start(repo, *args, env=env), stdin, timeout))
    with answering_for_locks(git_folder(repo), common_folder(repo)) as finished:
        if (result := _answered(command, finish(start(repo, *args, env=env), stdin, timeout))).status != _TIMED_OUT:
            finished()
    return result


def _command(args: Iterable[str]) -> str:
    return next((word for word in args if word != "-c" and "=" not in word), "")


def _answered(command: str, result: Result) -> Result:
    if result.status < 0:
        raise GitError(command, f"it was killed by signal {-result.status}")
    return result


def run(
    repo: Path, *args: str, stdin: str | bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
) -> str:
    """Run a command that should succeed, and return its output as it is."""
    result = attempt(repo, *args, stdin=stdin, env=env, timeout=timeout)
    if result.status:
        raise GitError(_command(args), result.stderr)
    return decode(result.stdout)


def resolve(repo: Path, revision: str) -> str | None:
    """The id of the commit that `revision` names."""
    result = attempt(repo, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return None if result.status else decode(result.stdout).strip()


def read_blobs(repo: Path, names: Iterable[str]) -> list[bytes | None]:
    """The content of each blob id or `revision:path`, from one process; None where there is no such file."""
    wanted = list(names)
    result = attempt(repo, "cat-file", "--batch", "-z", stdin=joined(wanted))
    if result.status:
        raise GitError("cat-file", result.stderr)
    blobs: list[bytes | None] = []
    output, at = result.stdout, 0
    for name in wanted:
        if output.startswith(missing := encode(f"{name} missing\n"), at):
            blobs.append(None)
            at += len(missing)
            continue
        content = output.index(b"\n", at) + 1
        _, kind, size = output[at:content].split()
        at = content + int(size) + 1
        blobs.append(output[content : at - 1] if kind == b"blob" else None)
    return blobs


def fields(output: str) -> list[str]:
    """The parts of `-z` output."""
    return output.split("\0")[:-1]


def joined(parts: Iterable[str]) -> str:
    """Input for `-z`."""
    return "".join(f"{part}\0" for part in parts)


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def git_folder(root: Path) -> Path:
    """The `.git` of a checkout, which is elsewhere for a worktree or a submodule."""
    entry = root / ".git"
    if entry.is_file():
        return root / decode(entry.read_bytes()).removeprefix("gitdir:").strip()
    return entry


def common_folder(root: Path) -> Path:
    """The `.git` that all worktrees of a repository share."""
    folder = git_folder(root)
    pointer = folder / "commondir"
    return (folder / decode(pointer.read_bytes()).strip()).resolve() if pointer.is_file() else folder


def branch(root: Path) -> str:
    """The branch that is checked out; empty when HEAD is detached."""
    head = git_folder(root) / "HEAD"
    target = decode(head.read_bytes()).strip() if head.is_file() else ""
    if target == "ref: refs/heads/.invalid":  # the reftable format keeps HEAD elsewhere
        return run(root, "branch", "--show-current").strip()
    return target.removeprefix("ref: refs/heads/") if target.startswith("ref: ") else ""
