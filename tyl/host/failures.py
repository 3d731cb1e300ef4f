"""The log of failures that nobody was watching: in hooks, the worker and deferred commits."""

import time
from contextlib import suppress
from pathlib import Path
lazy import traceback

from tyl.host.errors import TylError
from tyl.host.files import cache_folder, write_atomic
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact

KEPT = 50


class Failure(NamedTuple):
    time: str
    where: str
    message: str


def log_path() -> Path:
    return cache_folder() / "failures.log"


def explain(error: BaseException) -> str:
    """One line that a user can act on."""
    if isinstance(error, TylError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}; fix that and try again."
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"Unexpected {type(error).__name__}{place} ({str(error)[:200]}); TYL_DEBUG=1 shows the traceback to report."


def record(where: str, error: BaseException) -> None:
    """Never raises: a failure to log one must not break a hook."""
    message = " ".join(redact(explain(error)).text.split())[:500]
    with suppress(OSError):
        failures = [*recent()[1 - KEPT :], Failure(time.strftime("%Y-%m-%d %H:%M:%S"), where, message)]
        write_atomic(log_path(), "".join("\t".join(failure) + "\n" for failure in failures), durable=False, mode=0o600)
        _unseen_mark().touch()


def recent() -> list[Failure]:
    try:
        lines = log_path().read_text(errors="replace").split("\n")
    except FileNotFoundError:
        return []
    return [Failure(*line.split("\t")) for line in lines if line.count("\t") == 2]


def take_unseen() -> Failure | None:
    """The newest failure, once."""
    try:
        _unseen_mark().unlink()
    except OSError:
        return None
    return next(reversed(recent()), None)


def _unseen_mark() -> Path:
    return cache_folder() / "failures.unseen"
