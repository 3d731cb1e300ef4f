"""The stale lines of a project's instruction files, which the worker finds once and hooks read."""

import time
from collections.abc import Sequence
from pathlib import Path
lazy from zlib import crc32

from tyl.drift.code.verdicts import cache_file, load, read_file, store
from tyl.drift.instruction_files import files_in, instruction_files
from tyl.host import git
from tyl.host.files import signature
from tyl.host.projects import head_mark
from tyl.host.records import NamedTuple
from tyl.vault.jobs import Job, ask
from tyl.vault.shown import NOT_A_NOTE
from tyl.vault.vault import Vault
lazy from tyl.drift.stale_lines import StaleLine, check_files
lazy from tyl.host.secrets.redact import redact

WAIT_SECONDS = 4


class LineWarning(NamedTuple):
    file: str
    line: int
    checksum: int  # of the line
    message: str

    @property
    def key(self) -> str:
        """The same for a line that has moved, or that two files have."""
        return f"{NOT_A_NOTE}{self.checksum:08x}{crc32(git.encode(self.message)):08x}"


class CheckoutState(NamedTuple):
    head: str
    edits: int
    files: str  # the instruction files at the root, which git may ignore


def checkout_state(root: Path) -> CheckoutState:
    """Starts git once."""
    files = " ".join(signature(root / path) for path in files_in(root, ""))
    return CheckoutState(head_mark(root), edits_mark(root), files)


def edits_mark(root: Path) -> int:
    """Changes with all that is not committed."""
    status = git.attempt(root, "status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
    rows = git.fields(git.decode(status.stdout))
    return crc32(ascii([(row, signature(f"{root}/{row[3:]}")) for row in rows]).encode())


def is_due(vault: Vault, root: Path) -> bool:
    """Whether the files or the code have changed since the last check."""
    kept = load(_file(vault, root))
    return bool(kept or files_in(root, "")) and (not kept or CheckoutState(*kept[0]) != checkout_state(root))


def wait_for_check(vault: Vault, root: Path) -> None:
    """For the one that the session's start has asked for, and a few seconds at most."""
    deadline = time.monotonic() + WAIT_SECONDS
    before = signature(_file(vault, root))
    if is_due(vault, root):
        while signature(_file(vault, root)) == before and time.monotonic() < deadline:
            time.sleep(0.05)


def check_again(vault: Vault, root: Path) -> None:
    """The worker's job. A file that is too large or is not text is passed over; `tyl drift` names it."""
    if (root / ".git").exists() and ((paths := instruction_files(root)) or files_in(root, "")):
        state, kept = checkout_state(root), load(_file(vault, root))
        if not kept or CheckoutState(*kept[0]) != state:
            texts = {path: read_file(root, str((root / path).resolve())) for path in paths}
            readable = [path for path, text in texts.items() if text and "\0" not in text]
            keep(vault, root, state, check_files(root, readable))
    else:
        _file(vault, root).unlink(missing_ok=True)


def keep(vault: Vault, root: Path, state: CheckoutState, findings: Sequence[StaleLine]) -> None:
    """`state` is from before the check, so that a change during it leads to another."""
    warnings = [LineWarning(one.file, one.line, _checksum(one.text), redact(one.undated).text) for one in findings]
    store(_file(vault, root), [state, warnings])


def kept_warnings(vault: Vault, root: Path) -> list[LineWarning]:
    """Of the lines that still stand as they were checked. After HEAD has moved, none until the next check."""
    if not (kept := load(_file(vault, root))):
        return []
    if kept[0][0] != head_mark(root):
        ask(vault, Job.INSTRUCTIONS, str(root))
        return []
    warnings = [LineWarning(*row) for row in kept[1]]
    places: dict[tuple[str, int], list[int]] = {}
    for file in {warning.file for warning in warnings}:
        for number, line in enumerate(read_file(root, file).replace("\r", "\n").split("\n"), 1):
            places.setdefault((file, _checksum(line)), []).append(number)
    return [
        warning if warning.line in numbers else warning._replace(line=numbers[0])
        for warning in warnings
        if (numbers := places.get((warning.file, warning.checksum)))
    ]


def _checksum(line: str) -> int:
    return crc32(git.encode(line).decode(errors="replace").strip().encode())


def _file(vault: Vault, root: Path) -> Path:
    return cache_file(vault, "stale lines", str(root))
