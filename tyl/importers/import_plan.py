"""Decide what an import changes in the vault, and rewrite links to the new names. A dry run shares this."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
lazy from typing import Any

from tyl.guards.triggers import TOO_BROAD
from tyl.host import clock, git
from tyl.host.errors import TylError
from tyl.host.messages import one_line, progress
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.importers.ledger import GONE, Ledger, Record, hashed
from tyl.importers.source import FoundNote, Skipped
from tyl.importers.source_projects import UNKNOWN, is_unknown
from tyl.remember.draft import TITLE_WIDTH, new_path
from tyl.remember.saving import may_change
from tyl.vault import forgotten
from tyl.vault.commits import edited
from tyl.vault.events import without_own_notes
from tyl.vault.logs import read_log
from tyl.vault.notes.body import WIKILINK, Wikilink, local_target, outline, split_wikilink
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.links import link_key, resolve_link
from tyl.vault.notes.names import title_of, wikilink
from tyl.vault.notes.note import RELATIONS, TRIGGER_KEYS, Note, Source, Status
from tyl.vault.notes.reader import plain_lines, read_note
from tyl.vault.notes.writer import is_empty, new_note, with_properties
from tyl.vault.vault import Caller

REMOVED = "you removed it from the vault before; --again brings it back"

USERS_PROPERTIES = ("quote", "confirmed", "publish", "pinned")

# They are dropped before the scan for secrets, since one could stand in the middle of a key.
_CONTROL_CODES = re.compile(r"\0|\x1b\[[\d;]*m")
# These differ between machines and between runs, while the entry says the same.
_CIRCUMSTANCES = ("origin", "created", "modified", "source", "project")

Rename = Callable[[str], str | None]  # a target's new name; None leaves the link, and "" leaves only its words
WITHHELD = "[REDACTED private]"  # as a new name, it takes the words too

_LINK = re.compile(
    rf"""(?P<ticks>`+).*?(?P=ticks)|(?P<embed>!?)(?:{WIKILINK}|"""
    r"""\[(?P<label>[^\[\]]*)\]\(<?(?P<address>(?:[^()<>"]|\([^()]*\))+?)>?(?: "[^"]*")?\))"""
)


class Placed(NamedTuple):
    entry: FoundNote
    record: Record
    path: str


class ImportPlan:
    """With `again`, what the user forgot or undid counts as new."""

    def __init__(self, caller: Caller, *, again: bool) -> None:
        self.caller, self.vault, self.again = caller, caller.vault, again
        self.ledger = Ledger(caller.vault)
        self.files: dict[str, str | bytes] = {}
        self.records: list[Record] = []
        self.skipped: list[Skipped] = []
        self.imported: list[str] = []
        self.archived: list[str] = []
        self.unchanged = self.without_project = 0
        self._undone = {key for each in self.ledger.undone for key in (each.entry, each.text, each.entry + each.text)}
        self._forgotten = [] if again else read_log(caller.vault, forgotten.LOG)
        self._targets: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        self._planned: dict[tuple[str, str], str] = {}
        self._held: set[str] = set()  # the ledger's entries that the source still has

    def add(self, entries: Sequence[FoundNote], emptied: Iterable[str]) -> None:
        """Every entry gets its name first, so that links to later ones and to earlier imports resolve."""
        placed = [each for entry in entries if (each := self._place(entry))]
        for entry, record, path in progress(placed, "Importing"):
            try:
                self.write(path, self._text(entry), record)
                self.without_project += is_unknown(entry.project)
            except TylError as error:
                self.skipped.append(Skipped(entry.place, str(error)))
        self._archive_dropped({*emptied, *(entry.part_of for entry in entries if entry.part_of)})

    def write(self, path: str, text: str | bytes, record: Record) -> None:
        self.files[path] = text
        self.records.append(record._replace(name=hashed(name_of(path)), saved=_hash_of(text)))
        if self.vault.is_note(path):
            (self.archived if record.state == GONE else self.imported).append(path)

    def path_of(self, record: Record) -> str | None:
        """Where its note is now."""
        return self._paths.get(record.name)

    def is_as_saved(self, record: Record, path: str) -> bool:
        """Triggers do not make a rule the user's own copy, or it would go on guarding after it had left its file."""
        text = self.vault.read(path)
        if _hash_of(text) != record.saved and any(f"\n{key}:" in text for key in TRIGGER_KEYS):
            with suppress(TylError):
                text = with_properties(text, dict.fromkeys((*TRIGGER_KEYS, TOO_BROAD)))
        return _hash_of(text) == record.saved

    def was_undone(self, record: Record) -> bool:
        keys = [record.entry + record.text] if record.entry in self.ledger.latest else [record.entry, record.text]
        return not self.again and not self._undone.isdisjoint(keys)

    def _place(self, entry: FoundNote) -> Placed | None:
        project = hashed(entry.project and entry.project.id)
        record = Record(hashed(entry.key), fingerprint(entry), project, "", "", entry.part_of and hashed(entry.part_of))
        last = self.ledger.latest.get(record.entry) or self._twin(record)
        path = self.path_of(last) if last else self._planned.get((record.text, project))
        placed = None
        self._held.add((last or record).entry)
        if last and path:
            placed = self._update(entry, record, last, path)
        elif path:
            self.skipped.append(Skipped(entry.place, "another entry says the same"))
        elif (last and not self.again) or self.was_undone(record) or self._was_forgotten(entry):
            self.skipped.append(Skipped(entry.place, REMOVED))
        elif entry.header["type"] == "identity" and not self.caller.is_person:
            self.skipped.append(Skipped(entry.place, "only the user can import an identity note"))
        else:
            path = self._planned[record.text, project] = self._new_path(entry, record)
            placed = Placed(entry, record, path)
        for name in entry.names if path else ():
            self._targets[entry.family, link_key(name)].setdefault(name, name_of(path or ""))
        return placed

    def _twin(self, record: Record) -> Record | None:
        """The same entry, imported from another place or on another machine."""
        alike = (record.project, hashed(UNKNOWN.id))
        twins = self.ledger.by_text.get(record.text, ())
        twin = next((each for each in twins if each.project in alike or record.project == alike[1]), None)
        return twin and self.ledger.latest[twin.entry]

    def _update(self, entry: FoundNote, record: Record, last: Record, path: str) -> Placed | None:
        is_own = last.entry == record.entry and last.entry in self.ledger.own
        is_seen = record.text == last.text or (not is_own and record.text in self.ledger.by_text)
        restored = {"status": entry.header.get("status")} if last.state == GONE and is_own else {}
        if restored and is_seen:
            self._amend(last._replace(state=""), restored)
            return None
        finds_project = last.project == hashed(UNKNOWN.id) and record.project != last.project
        if is_seen and not finds_project and entry.source is not Source.USER:
            self.unchanged += 1
            return None
        old = self._note(path)
        is_free = self.is_as_saved(last, path) and may_change(self.caller, old) and (is_own or last.state != GONE)
        is_claimed = entry.source is Source.USER and old.source is not Source.USER
        if is_seen and not (is_free and record.text == last.text and (finds_project or is_claimed)):
            self.unchanged += 1
        elif self.was_undone(record):
            self.skipped.append(Skipped(entry.place, "you undid this change before; --again brings it back"))
        elif not is_free and is_own and last.text == fingerprint(_with_readers_of(old, entry)):
            moved = {key: entry.header.get(key) for key in ("loaded_by", "origin")}
            self._amend(record._replace(name=last.name, saved=last.saved), moved | restored)
        elif not is_free:
            self.skipped.append(
                Skipped(entry.place, f"it has changed, but {old.name} is yours or was edited, and stays")
            )
        else:
            if is_unknown(entry.project):
                entry = entry._replace(project=UNKNOWN._replace(id=old.project) if old.project else None)
                record = record._replace(project=last.project)
            return Placed(entry, record._replace(entry=last.entry), path)
        return None

    def _archive_dropped(self, wholes: Iterable[str]) -> None:
        """Only the machine that imported a line does this: another may have an older copy of the file."""
        files = set(map(hashed, wholes))
        for key in sorted(self.ledger.own - self._held):
            if (record := self.ledger.latest[key]).part_of in files and record.state != GONE:
                self._amend(record._replace(state=GONE), {"status": Status.ARCHIVED})

    def _amend(self, record: Record, changes: Mapping[str, object]) -> None:
        if (path := self.path_of(record)) and self.is_as_saved(record, path):
            text = edited(self.vault, path, changes)
            if self.again or record._replace(saved=_hash_of(text)) not in self.ledger.undone:
                self.write(path, text, record)

    def _was_forgotten(self, entry: FoundNote) -> bool:
        if not self._forgotten:
            return False
        ids = self.vault.project_ids(entry.project)
        return forgotten.forgotten_at(self.vault, ids, entry.body, self._forgotten) is not None

    def _new_path(self, entry: FoundNote, record: Record) -> str:
        """Its ending comes from the entry, so two machines that import it before they sync make one note."""
        type, title, created = (str(entry.header.get(key, "")) for key in ("type", "title", "created"))
        folder = "" if not entry.project else UNKNOWN.id if is_unknown(entry.project) else entry.project.name
        path = new_path(self.caller, type, title, folder, created if created[:4].isdecimal() else "")
        return f"{path.rpartition('-')[0]}-{hashed(record.entry, record.text)[:8]}.md"

    def _text(self, entry: FoundNote) -> str:
        rename = partial(self._new_name, entry)
        own = {"project": entry.project and entry.project.id, "source": entry.source}
        header = {"type": "", "title": "", **own, "created": clock.today(), **entry.header, **own}
        properties = {key: relinked_property(key, value, rename) for key, value in header.items()}
        return new_note(properties, relinked(entry.body, rename))

    def _new_name(self, entry: FoundNote, target: str) -> str | None:
        names = self._targets.get((entry.family, link_key(target)), {})
        files = [name for name in names if name.endswith(".md")]  # these come before titles and aliases
        here = entry.names[0] if entry.names else ""
        return names.get(resolve_link(target, here, files) or resolve_link(target, here, list(names)) or "")

    def _note(self, path: str) -> Note:
        return read_note(path, self.vault.file(path).read_bytes())

    @cached_property
    def _paths(self) -> dict[str, str]:
        listed = git.fields(git.run(self.vault.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
        present = (path for path in listed if not self.vault.is_private(path) and (self.vault.root / path).is_file())
        return {hashed(name_of(path)): path for path in present}


def _with_readers_of(note: Note, entry: FoundNote) -> FoundNote:
    """To tell an entry that only other clients load now from one that says something else."""
    header = {**entry.header, "loaded_by": note.properties.get("loaded_by")}
    return entry._replace(header={key: value for key, value in header.items() if not is_empty(value)})


def name_of(path: str) -> str:
    return posixpath.basename(path).removesuffix(".md")


def _hash_of(text: str | bytes) -> str:
    return hashed(plain_lines(git.decode(text) if isinstance(text, bytes) else text))


def cleaned(caller: Caller, entry: FoundNote) -> tuple[FoundNote, bool]:
    """The entry with a type and a title, and whether a secret was taken out."""
    body = without_own_notes(_CONTROL_CODES.sub("", entry.body))
    header = {key: value for key, value in entry.header.items() if not is_empty(value)}
    if isinstance(title := header.get("title"), str):
        header["title"] = one_line(_CONTROL_CODES.sub("", title))
    # One scan of everything costs less than one for each field, and nearly always finds nothing.
    if has_secret := bool(redact("\n".join((body, *_lines("", header)))).kinds):
        body, header = redact(body).text, _redacted("", header)
    title = one_line(str(header.get("title", "")), TITLE_WIDTH) or title_of(without_comments(body))
    header |= {"type": one_line(str(header.get("type", "note")), 40).lower(), "title": title}
    source = Source.AGENT if entry.source is Source.USER and not caller.is_person else entry.source
    if not caller.is_person:
        header = {key: value for key, value in header.items() if key not in USERS_PROPERTIES}
    return entry._replace(body=body.encode(errors="replace").decode(), header=header, source=source), has_secret


def fingerprint(entry: FoundNote) -> str:
    said = {key: value for key, value in entry.header.items() if key not in (*_CIRCUMSTANCES, *USERS_PROPERTIES)}
    return hashed(entry.body, sorted(said.items()))


def _lines(key: str, value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [line for name, item in value.items() for line in (name, *_lines(name, item))]
    if isinstance(value, list | tuple):
        return [line for item in value for line in _lines(key, item)]
    return [f"{key}: {value}"]


def _redacted(key: str, value: Any) -> Any:
    """A value is read with its key, which is all that gives a password away."""
    if isinstance(value, Mapping):
        return {redact(name).text: _redacted(name, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(key, item) for item in value]
    label = re.sub(r"[^\w-]", "_", redact(key).text)
    clean = redact(f"{label}: {redact(str(value)).text}").text.removeprefix(f"{label}: ")
    return value if clean == str(value) else clean


def relinked(body: str, rename: Rename) -> str:
    """Each link still shows the words that it showed."""
    if "[[" not in body and "](" not in body:
        return body

    def replace(found: re.Match[str]) -> str:
        if found["ticks"]:
            return found[0]
        if found["inside"]:
            link = split_wikilink(found["inside"])
        else:
            link = Wikilink(local_target(found["address"]), "", found["label"])
        if not link.target or (name := rename(link.target)) is None:
            return found[0]
        if name in ("", WITHHELD):
            return name or link.label or link.target
        label = link.label or ("" if found["embed"] or name == link.target else link.target)
        bar = "\\|" if found.string.lstrip().startswith("|") else "|"  # in a table
        target = f"{name}#{link.fragment}" if link.fragment else name
        return found["embed"] + wikilink(f"{target}{bar}{label}" if label else target)

    lines = body.split("\n")
    for number in {link.line for link in outline(body, 0, needs_heading=False).links}:
        lines[number] = _LINK.sub(replace, lines[number])
    return "\n".join(lines)


def relinked_property(key: str, value: object, rename: Rename) -> object:
    """A relation may name notes in any way, and becomes a list of links."""
    if isinstance(value, str) and key not in RELATIONS:
        return value if key in ("title", "quote") else relinked(value, rename)
    items = value if isinstance(value, list | tuple) else [value]
    if key not in RELATIONS or not all(isinstance(item, str) for item in items):
        return [relinked_property("", item, rename) for item in items] if items is value else value
    insides = (inside for item in map(str, items) for inside in re.findall(WIKILINK, item) or item.split(","))
    targets = filter(None, (split_wikilink(inside).target for inside in insides))
    kept = ((target, name) for target in targets if (name := rename(target)) not in ("", WITHHELD))
    return [target if "://" in target else wikilink(name or target) for target, name in kept]
