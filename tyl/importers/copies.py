"""Plan the files of an export, which keep their paths and their bytes."""

import re
from collections import Counter

from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.files import bundled
from tyl.host.secrets.redact import find_secrets, redact
from tyl.importers.import_plan import REMOVED, USERS_PROPERTIES, ImportPlan
from tyl.importers.ledger import Record, hashed
from tyl.importers.source import Copy, Skipped
from tyl.importers.source_projects import Projects
from tyl.vault.gate import secret_in
from tyl.vault.merging import is_log
from tyl.vault.notes.note import Source
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import with_properties


def add_copy(plan: ImportPlan, projects: Projects, copy: Copy) -> bool:
    """Returns whether a secret was taken out."""
    path = plan.vault.folder + copy.path
    file = plan.vault.file(path)
    now = plan.vault.read(path) if file.is_file() else None
    try:
        if not plan.vault.is_note(path):
            _add_file(plan, path, copy.data, now)
            return False
        text = git.decode(copy.data)
        clean = _redacted(text) if find_secrets(text) else text
        _add_note(plan, projects, path, clean, now)
    except TylError as error:
        plan.skipped.append(Skipped(copy.place, f"{copy.path}: {str(error).rstrip('.')}"))
        return False
    return clean != text


def _redacted(text: str) -> str:
    """In the header, a mark that starts a value would read as a list."""
    head, rule, body = redact(text).text.partition("\n---")
    head = re.sub(r"(?m)^([^:\n]+: | *- )(\[REDACTED[^\"\n]*?)(\r?)$", r'\1"\2"\3', head) if rule else head
    return head + rule + body


def _add_note(plan: ImportPlan, projects: Projects, path: str, text: str, now: str | None) -> None:
    note = read_note(path, git.encode(text))
    record = Record(hashed(path.removeprefix(plan.vault.folder)), hashed(text), "", "", "")
    last = plan.ledger.latest.get(record.entry)
    if text == now or (last and now is not None and record.text in plan.ledger.by_text):
        plan.unchanged += 1
        return
    if refusal := projects.refusal(projects.with_id(note.project) if note.project else None):
        raise TylError(refusal)
    if (last and now is None and not plan.again) or plan.was_undone(record):
        raise TylError(REMOVED)
    starter = bundled("vault") / path.removeprefix(plan.vault.folder)
    is_starter = starter.is_file() and read_note(path, starter.read_bytes()).body == (
        read_note(path, git.encode(now or "")).body
    )
    if now is not None and not (plan.caller.is_person and (is_starter or (last and plan.is_as_saved(last, path)))):
        raise TylError("the vault has another note there, which stays")
    if not plan.caller.is_person:
        if note.type == "identity":
            raise TylError("only the user can import an identity note")
        source = Source.AGENT if note.source is Source.USER else note.source
        text = with_properties(text, {"source": source, **dict.fromkeys(USERS_PROPERTIES)})
    plan.write(path, text, record)


def _add_file(plan: ImportPlan, path: str, data: bytes, now: str | None) -> None:
    """A log gains the lines that it lacks."""
    if not plan.caller.is_person:
        raise TylError("only the user can import logs and attachments")
    if is_log(path):
        had = (now or "").split("\n")
        missing = Counter(filter(None, redact(git.decode(data)).text.split("\n"))) - Counter(had)
        record = Record(hashed(path), hashed(git.decode(data)), "", "", "")
        if missing and not plan.was_undone(record):
            lines = (*filter(None, had), *missing.elements())
            plan.write(path, "".join(f"{line}\n" for line in lines), record)
    elif secret := secret_in(path, data):
        raise TylError(f"it holds a secret ({secret.kind})")
    elif now is None:
        record = Record(hashed(path), hashed(data), "", "", "")
        if not plan.again and (record.entry in plan.ledger.latest or plan.was_undone(record)):
            raise TylError(REMOVED)
        plan.write(path, data, record)
    elif now != git.decode(data):
        raise TylError("the vault has another file there, which stays")
