"""The logs and dream journals, in which tyl speaks of notes, people and preferences line by line."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime

from tyl.host import clock, git
from tyl.host.files import is_plain
from tyl.mind.preferences import folded
from tyl.vault.index.file_states import walk
from tyl.vault.purge_marks import Of, mark
from tyl.vault.vault import Vault

# By key, since a note may be called what other values are, such as "user".
_KEYS = {"note": Of.NOTE, "occasion": Of.SESSION, "words": Of.FORGOTTEN}
_STRING = r'"(?:[^"\\]|\\.)*"'
_LINKED = r"\[\[([^\]|#]+)|`([^`]+)`"


def is_record(vault: Vault, path: str) -> bool:
    return path.removeprefix(vault.folder).startswith(("journal/log/", "journal/dreams/"))


def record_paths(vault: Vault) -> list[str]:
    paths = walk(vault, f"{vault.folder}journal/")
    return [path for path in paths if is_record(vault, path) and is_plain(vault.root / path)]


def logged_before(line: bytes, moment: datetime) -> bool:
    written = re.match(rb'\{"time": "([^"]*)"', line)
    return bool(written and clock.seconds(git.decode(written[1])) < moment.timestamp())


def person_mark(title: str) -> str:
    return mark(title.casefold(), Of.PERSON)


def preference_mark(subject: str) -> str:
    return mark(folded(subject), Of.PREFERENCE)


def marked_lines(data: bytes, marks: Collection[str]) -> list[bytes]:
    return [line for line in data.splitlines() if any(found in marks for found in _marks_in(git.decode(line)))]


def without(data: bytes, lines: Collection[bytes]) -> bytes:
    unwanted = set(lines)
    return b"".join(line for line in data.splitlines(keepends=True) if line.rstrip(b"\r\n") not in unwanted)


def scrubbed(data: bytes, marks: Collection[str]) -> bytes:
    """A record without its entries about what is marked."""
    return without(data, marked_lines(data, marks))


def _marks_in(line: str) -> Iterator[str]:
    if line.startswith("- "):
        yield from (mark(linked or quoted, Of.NOTE) for linked, quoted in re.findall(_LINKED, line))
    elif line.startswith("{"):
        with suppress(ValueError, RecursionError):
            facts = json.loads(line)
            yield from (mark(str(facts[key]), of) for key, of in _KEYS.items() if key in facts)
            yield from (mark(json.loads(text)) for text in re.findall(_STRING, line) if text.lower().endswith('.md"'))
            if "title" in facts:
                yield person_mark(str(facts["title"]))
            if "subject" in facts:
                yield preference_mark(str(facts["subject"]))
