"""What each rule has caught: kept with the session at once, and in the vault's log when the session ends."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
lazy from zlib import adler32, crc32

from tyl.host.records import NamedTuple
from tyl.vault.session_folders import events_folder, make_session_folder, session_folder
from tyl.vault.vault import SYSTEM, Caller, Vault
lazy from tyl.host import clock
lazy from tyl.vault.commits import Change, save, writing
lazy from tyl.vault.hand_edits import held_back
lazy from tyl.vault.index.freshness import read_index
lazy from tyl.vault.index.queries import Index, visible_to
lazy from tyl.vault.logs import appended, read_log

LOG = "catches"
_FOLDER = "catches"
_WENT_AHEAD = ".went-ahead"


class Catch(NamedTuple):
    id: str
    note: str  # the rule's name
    time: str
    went_ahead: bool  # whether the agent then made a matching call in the same context
    trigger: str = ""


class CatchCount(NamedTuple):
    stopped: int = 0
    went_ahead: int = 0  # of those


class CaughtBy(NamedTuple):
    name: str
    title: str
    stopped: int
    went_ahead: int


class AgentContext(NamedTuple):
    """What one agent has in mind: a session or one of its subagents, from one compaction to the next."""

    vault: Vault
    session: str
    subagent: str
    since: float
    batch: str = ""  # names the calls that were sent at once with this one

    def claim(self, path: str, name: str, trigger: str) -> None:
        """A rule may stop a call only once this is recorded, so that nothing can loop."""
        (make_session_folder(self.vault, self.session) / _FOLDER).mkdir(exist_ok=True)
        if self.batch:
            self._batch_file(path).touch()
        with suppress(FileExistsError), open(self._file(path), "x") as file:
            json.dump({"id": os.urandom(6).hex(), "note": name, "time": clock.now(), "trigger": trigger}, file)

    def has_stopped(self, path: str) -> bool:
        """An earlier call, that is: of one that was sent with this one, the agent has not read the refusal yet."""
        return self._file(path).exists() and not (self.batch and self._batch_file(path).exists())

    def _batch_file(self, path: str) -> Path:
        return self._file(path).with_suffix(f".{crc32(ascii(self.batch).encode()):08x}")

    def went_ahead(self, path: str) -> None:
        self._file(path).with_suffix(_WENT_AHEAD).touch()

    def _file(self, path: str) -> Path:
        key = ascii((path, self.subagent, self.since)).encode()
        return session_folder(self.vault, self.session) / _FOLDER / f"{crc32(key):08x}{adler32(key):08x}.json"


def session_catches(vault: Vault, session: str) -> list[Catch]:
    """Oldest first."""
    return _read((session_folder(vault, session) / _FOLDER).glob("*.json"))


def _read(files: Iterable[Path]) -> list[Catch]:
    found = []
    for file in files:
        with suppress(OSError, ValueError, TypeError):
            found.append(Catch(**json.loads(file.read_bytes()), went_ahead=file.with_suffix(_WENT_AHEAD).exists()))
    return sorted(found, key=lambda catch: catch.time)


def catch_counts(vault: Vault) -> dict[str, CatchCount]:
    """By each rule's name, over all machines, with the most stops first. It may name a rule that is gone."""
    return _counted(all_catches(vault))


def all_catches(vault: Vault) -> list[Catch]:
    """Of all machines, oldest first."""
    logged = _logged(vault)
    catches = logged | {catch.id: catch for catch in _unlogged(vault, logged)}
    return sorted(catches.values(), key=lambda catch: catch.time)


def caught_by(caller: Caller, session: str = "") -> list[CaughtBy]:
    """In one session or in all, for the rules that still exist and that the caller may see."""
    vault, scope = caller.vault, visible_to(caller)
    counts = _counted(session_catches(vault, session)) if session else catch_counts(vault)

    def look_up(index: Index) -> list[CaughtBy]:
        notes = (index.note(path) for name in counts for path in index.files_named(name))
        known = (note for note in notes if note and note.name in counts and index.admits(scope, note))
        return [CaughtBy(note.name, note.title, *counts[note.name]) for note in known]

    return read_index(vault, look_up) if counts else []


def log_catches(vault: Vault) -> None:
    """So that the counts outlast the captured sessions, and reach other machines. A purged rule is not named again."""
    if not _unlogged(vault, _logged(vault)):
        return
    with writing(vault):
        held = {Path(each.path).stem for each in held_back(vault)}  # a name has the rule's first words
        new = [catch for catch in _unlogged(vault, _logged(vault)) if catch.note not in held]
        if kept := read_index(vault, lambda index: [catch._asdict() for catch in new if index.files_named(catch.note)]):
            save(vault, appended(vault, LOG, *kept), Change("Record what rules have caught", "catch", SYSTEM))


def _counted(catches: Collection[Catch]) -> dict[str, CatchCount]:
    ahead = Counter(catch.note for catch in catches if catch.went_ahead)
    stops = Counter(catch.note for catch in catches)
    return {name: CatchCount(stopped, ahead[name]) for name, stopped in stops.most_common()}


def _unlogged(vault: Vault, logged: dict[str, Catch]) -> list[Catch]:
    catches = _read(events_folder(vault).glob(f"sessions/*/{_FOLDER}/*.json"))
    return [catch for catch in catches if logged.get(catch.id) != catch]


def _logged(vault: Vault) -> dict[str, Catch]:
    catches: dict[str, Catch] = {}
    for _, time, facts in read_log(vault, LOG):
        id, note, trigger = (str(facts.get(key, "")) for key in ("id", "note", "trigger"))
        catch = Catch(id, note, time, facts.get("went_ahead") is True, trigger)
        if catch.went_ahead or catch.id not in catches:
            catches[catch.id] = catch
    return catches
