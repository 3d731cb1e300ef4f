"""Append-only facts under `journal/log/<machine>/`. Only that machine writes its files, so they never conflict."""

import json
from collections.abc import Mapping
from contextlib import suppress
lazy from typing import Any

from tyl.host import clock
from tyl.host.files import is_plain
from tyl.host.records import NamedTuple
from tyl.vault.vault import Vault

_FILE_TIME_ERROR = 2  # seconds, on FAT


class LogEntry(NamedTuple):
    machine: str
    time: str
    facts: Mapping[str, Any]


def appended(vault: Vault, log: str, *facts: Mapping[str, object]) -> dict[str, str]:
    """This machine's log with these lines added, to pass to `save` while holding `writing(vault)`."""
    path = f"{vault.folder}journal/log/{vault.machine}/{log}.jsonl"
    text = vault.read(path) if vault.file(path).is_file() else ""
    lines = "".join(json.dumps({"time": clock.now(), **fact}, ensure_ascii=False) + "\n" for fact in facts)
    return {path: text + ("\n" if text and not text.endswith("\n") else "") + lines}


def read_log(vault: Vault, log: str) -> list[LogEntry]:
    """Every machine's entries, oldest first. A damaged line is passed over.

    Whatever its machine's clock said, an entry is no newer than its file is here.
    """
    entries = []
    for file in sorted((vault.root / f"{vault.folder}journal/log").glob(f"*/{log}.jsonl")):
        is_log = is_plain(file) and file.is_file()  # a remote can send symlinks
        arrived = file.stat().st_mtime if is_log else 0
        for line in file.read_bytes().splitlines() if is_log else ():
            with suppress(ValueError, RecursionError):
                if isinstance(facts := json.loads(line), dict):
                    written = str(facts.pop("time", ""))
                    is_ahead = clock.seconds(written) > arrived + _FILE_TIME_ERROR
                    entries.append(LogEntry(file.parent.name, clock.moment(arrived) if is_ahead else written, facts))
    return sorted(entries, key=lambda entry: entry.time)
