"""What the user had tyl forget, kept as fingerprints, so that it is not learned again on any machine."""

import json
import re
import time
import zlib
from collections.abc import Sequence

from tyl.host import clock, git
from tyl.search.terms import key_terms
from tyl.vault.logs import LogEntry, appended, read_log
from tyl.vault.notes.note import Note
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.words import fingerprint, literals, same_words
from tyl.vault.vault import Vault
lazy from tyl.vault.git_log import walk

LOG = "forgotten"
# Entries with `particulars` are a sorted set of hashed stems. These two patterns are part of that stored form.
_UNHASHED = (
    r"(?i)\b(always|never|from now on|going forward|remember|please|user|users|wants?|prefers?|should|must|use[sd]?"
    r"|using|project|repo|repository|everywhere|avoid|instead|rather)\b"
)
_NEGATION = (
    r"(?i)\b(not|no|never|none|nor|neither|without|avoid|stop|cannot|dont|instead of|rather than|не|нет|никогда|nicht"
    r"|nie|niemals|jamais|nunca)\b|\w*n['’]t\b|不|别"
)


def forgetting(vault: Vault, *texts: tuple[str, str]) -> dict[str, str]:
    """The change to this machine's log for these (project, text) pairs, to be saved with the deletion."""
    return _logged(vault, [(project, text, "") for project, text in texts])


def forgetting_notes(vault: Vault, notes: Sequence[Note]) -> dict[str, str]:
    """Of a quote, only the part that the note rests on: the same sentence may hold another rule."""
    wordings = [(note.project, text, "") for note in notes for text in (note.body, note.title)]
    return _logged(vault, [*wordings, *((note.project, note.quote, note.text("cited")) for note in notes)])


def overlap(cited: str, other: str) -> bool:
    """Whether two parts of one quote share a character. Anything but "START..END" is the whole quote."""
    ours, theirs = (re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})", part) for part in (cited, other))
    return not (ours and theirs) or (int(ours[1]) < int(theirs[2]) and int(theirs[1]) < int(ours[2]))


def forgotten_at(
    vault: Vault, project_ids: Sequence[str], text: str, log: list[LogEntry] | None = None, cited: str = ""
) -> float | None:
    """When the user last forgot these words in this order, in these projects or everywhere."""
    projects = ("", *map(_hashed, project_ids))
    entries = [each for each in (read_log(vault, LOG) if log is None else log) if each.facts.get("project") in projects]
    if not entries:
        return None
    words = fingerprint(text)
    stems = _stems(text) if any("particulars" in entry.facts for entry in entries) else {}
    for entry in reversed(entries):
        if "particulars" in entry.facts:
            fits = all(entry.facts.get(key) == mark for key, mark in stems.items()) and _had_order(vault, entry, text)
        else:
            fits = entry.facts.get("words") == words and overlap(cited, str(entry.facts.get("cited")))
        if fits:
            return clock.seconds(entry.time)
    return None


def _logged(vault: Vault, texts: Sequence[tuple[str, str, str]]) -> dict[str, str]:
    marks = dict.fromkeys((name and _hashed(name), fingerprint(text), cited) for name, text, cited in texts if text)
    entries = [
        {"time": clock.moment(time.time()), "project": project, "words": words, **({"cited": cited} if cited else {})}
        for project, words, cited in marks
    ]
    return appended(vault, LOG, *entries) if entries else {}


def _stems(text: str) -> dict[str, str]:
    hashes = sorted(map(_hashed, key_terms(re.sub(_NEGATION, " ", re.sub(_UNHASHED, " ", text)))))
    exact = f"{sorted(literals(text))} {bool(re.search(_NEGATION, text))}"
    return {"words": " ".join(hashes[:200]), "particulars": _hashed(exact)}


def _had_order(vault: Vault, entry: LogEntry, text: str) -> bool:
    """A set of stems has no order, but the commit that logged it deleted the note, unless that was only proposed."""
    line = json.dumps({"time": entry.time, **entry.facts}, ensure_ascii=False)
    log = f"{vault.folder}journal/log/{entry.machine}/{LOG}.jsonl"
    commits = walk(vault, f"-S{line}", "--pickaxe-all", "--full-diff", "--no-renames", paths=(log,))
    blobs = [file.before for past in commits for file in past.files if file.kind == "deleted"]
    deleted = git.read_blobs(vault.root, blobs)
    notes = (read_note("forgotten.md", data or b"") for data in deleted)
    originals = [said for note in notes for said in (note.body, note.title, note.quote) if _stems(said) == _stems(text)]
    return any(same_words(said, text) for said in originals) if originals else bool(entry.facts.get("words"))


def _hashed(word: str) -> str:
    return f"{zlib.crc32(word.lower().encode(errors='replace')):08x}"
