"""What has been imported on any machine, as hashes in a log, so that nothing comes twice or comes back."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import blake2b

from tyl.host.records import NamedTuple
from tyl.vault.git_log import lines_undone
from tyl.vault.logs import appended, read_log
from tyl.vault.vault import Vault

LOG = "imported"
ACTION = "import"


class Record(NamedTuple):
    entry: str  # the entry's key
    text: str  # what it said
    project: str
    name: str  # of its note
    saved: str  # the note's file as it was written
    part_of: str = ""
    state: str = ""  # GONE while its file does not hold it


GONE = "gone"

_encode = json.JSONEncoder(default=str, check_circular=False).encode


def hashed(*parts: object) -> str:
    return blake2b(_encode(parts).encode(), digest_size=8).hexdigest()


class Ledger:
    def __init__(self, vault: Vault) -> None:
        logged = [(each.machine, _record(each.facts)) for each in read_log(vault, LOG)]
        self.latest = {record.entry: record for _, record in logged}
        machines = {record.entry: machine for machine, record in logged}
        self.own = {entry for entry, machine in machines.items() if machine == vault.machine}
        self.by_text: dict[str, list[Record]] = defaultdict(list)
        for _, record in logged:
            self.by_text[record.text].append(record)
        # `undo` takes an import's lines out of the log, and history still has them.
        self.undone = set(_ever_logged(vault)) - {record for _, record in logged}


def recording(vault: Vault, records: Iterable[Record]) -> dict[str, str]:
    return appended(vault, LOG, *({k: v for k, v in record._asdict().items() if v} for record in records))


def _record(facts: Mapping[str, object]) -> Record:
    return Record(*(str(facts.get(name, "")) for name in Record._fields))


def _ever_logged(vault: Vault) -> Iterable[Record]:
    if not (logs := sorted((vault.root / f"{vault.folder}journal/log").glob(f"*/{LOG}.jsonl"))):
        return
    for line in lines_undone(vault, map(str, logs)):
        with suppress(ValueError):
            if line.startswith("{"):
                yield _record(json.loads(line))
