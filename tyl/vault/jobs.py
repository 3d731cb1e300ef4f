"""The worker's queue: one file for each job that is wanted, however often it was asked for."""

import os
from contextlib import suppress
from enum import StrEnum
lazy import zlib

from tyl.host import git, local_state
from tyl.host.files import write_atomic
from tyl.vault.vault import Vault


class Job(StrEnum):
    """In the order in which they run."""

    INSTRUCTIONS = "instructions"  # its detail is a project's checkout; first, since a session may be waiting
    HAND_EDITS = "hand_edits"
    CATCHES = "catches"
    CRYSTALLIZE = "crystallize"
    CLIENT_MEMORY = "client_memory"
    DREAM = "dream"
    SYNC = "sync"
    INDEX = "index"
    DRIFT = "drift"  # its detail is a project's checkout


def ask(vault: Vault, job: Job, detail: str = "") -> None:
    """Queue a job. Where the vault cannot be written, as in an agent's sandbox, a later session asks again."""
    with suppress(OSError):
        name = f"{job}-{zlib.crc32(git.encode(detail)):08x}"
        write_atomic(vault.state / local_state.JOBS / name, detail, durable=False)
        wake(vault)


def wake(vault: Vault) -> None:
    with suppress(OSError):
        (vault.state / local_state.WAKE).touch()


def take_wake_up(vault: Vault) -> bool:
    """True for one caller after a job was asked for: that one starts the worker."""
    try:
        (vault.state / local_state.WAKE).unlink()
    except OSError:
        return False
    return True


def any_queued(vault: Vault) -> bool:
    return _next(vault) is not None


def take_next(vault: Vault) -> tuple[Job, str] | None:
    """Only the worker calls this, holding its lock."""
    if not (queued := _next(vault)):
        return None
    job, name = queued
    detail = git.decode((file := vault.state / local_state.JOBS / name).read_bytes())
    file.unlink()
    return job, detail


def _next(vault: Vault) -> tuple[Job, str] | None:
    try:
        names = os.listdir(vault.state / local_state.JOBS)
    except OSError:
        return None
    return next(((job, name) for job in Job for name in names if name.startswith(f"{job}-")), None)
