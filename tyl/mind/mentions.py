"""Find the people whom a prompt names. "Ask Will" names someone, and "it will fail" does not."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tyl.search.terms import is_unspaced, stop_words, word_list
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.note import Note

NAME_WORDS = 4  # a longer title is a sentence, and its words are no names

_CODE = r"(?s)```.*?(?:```|\Z)|`[^`\n]*`"
_NOT_AFTER, _NOT_BEFORE = r"(?<![\w/\\.$-])", r"(?![\w/\\(=]|[.-]\w)"
# What shows that an everyday word at the start of a sentence, or in lower case, is a person.
_PERSON_BEFORE = r"(?i)(?:@|\b(?:ask|asked|tell|told|cc|talk(?:ed)? to|spoke (?:to|with)|according to) )$"
_PERSON_AFTER = (
    r"(?i) (?:sa(?:id|ys)|ask(?:ed|s)|want(?:ed|s)|thinks|thought|told|wrote|prefers|suggest(?:ed|s)|mentioned)\b"
)
_SUBJECT_AFTER = r"['’]s\b| (?:is|was|has|had|needs|owns|likes|will|and I)\b"


class Mentions(NamedTuple):
    notes: list[Note]  # those named in full first
    mistakable: set[str]  # the paths of those whose names are there only as everyday words, or in code


def find_mentions(index: Index, scope: Scope, prompt: str) -> Mentions:
    if not (names := index.keys("person")):
        return Mentions([], set())
    text = _unaccented(prompt)
    lowered = text.lower()
    # One cheap pass drops nearly everyone, so that few patterns are compiled and few notes are read.
    present = set(re.findall(r"\w+", lowered))
    likely = [
        (name, path)
        for written, path in names
        if (name := _unaccented(written).strip())
        and (not present.isdisjoint(name.lower().split()) or name.lower() in lowered)
    ]
    text, found = re.sub(_CODE, " ", text), list[Note]()
    notes = {path: note for _, path in likely if (note := index.note(path)) and index.admits(scope, note)}
    candidates = sorted(((name, notes[path]) for name, path in likely if path in notes), key=lambda pair: -len(pair[0]))
    named = [(name, note) for name, note in candidates if any(_mentions(name, text))]
    for name, note in named:
        # The "Ada" in "Ada Byron" is not also Ada Lovelace.
        if any(_mentions(name, _without(text, [other for other, _ in named if len(other) > len(name)]))):
            found.append(note)
    rest = _without(text, [name for name, _ in named])
    for name, note in candidates:
        words = name.split()
        is_full_name = note.type == "person" and 1 < len(words) <= NAME_WORDS and name == _unaccented(note.title)
        parts = [word for word in (words[0], words[-1]) if len(word) > 2 and word.isalpha()] if is_full_name else []
        if any(any(_mentions(part, rest)) for part in parts):
            found.append(note)
    unique = {note.path: note for note in found}
    return Mentions(list(unique.values()), set(notes) - set(unique))


def _mentions(name: str, text: str) -> Iterator[bool]:
    if name.lower() not in text.lower() and " " not in name:
        return
    if is_unspaced(name):
        yield len(name) > 1 and name in text
        return
    is_everyday = all(len(word) < 3 or word in _everyday_words() for word in name.lower().split())
    for found in _occurrences(name).finditer(text):
        before, after = text[max(found.start() - 40, 0) : found.start()], text[found.end() : found.end() + 40]
        yield not is_everyday or _is_meant_as_a_name(name, found[0], before, after)


def _is_meant_as_a_name(name: str, written: str, before: str, after: str) -> bool:
    # In "the user said" and "ask it", only the grammar looks like a person's.
    has_article = re.search(r"(?i)\b(?:the|an?|this|that|my|our|your) $", before)
    if before.endswith("@") or (
        not has_article and (re.search(_PERSON_BEFORE, before) or re.match(_PERSON_AFTER, after))
    ):
        return written.lower() not in ("me", "us", "it", "him", "her", "them", "user", "you", "i", "he", "she")
    if written.islower() or written not in (name, name.title()):
        return False
    if not written.istitle() or " " in written:
        return True
    if re.search(r"(?:\A|[.!?:\n\"*#-])\s*$", before):
        return bool(re.match(_SUBJECT_AFTER, after))
    # Not a word of a heading such as "Bill Of Materials", nor a date such as "in May 2027".
    is_date = re.match(r" \d", after) or (
        name in ("April", "May", "June", "August") and re.search(r"\b(?:in|\d+) $", before)
    )
    return not has_article and not is_date and not re.match(r" [A-Z][a-z]", after)


def _occurrences(name: str) -> re.Pattern[str]:
    words = r"\s+".join(map(re.escape, name.split()))
    return re.compile(f"{_NOT_AFTER}{words}{_NOT_BEFORE}", re.IGNORECASE)


def _without(text: str, names: list[str]) -> str:
    for name in names:
        text = _occurrences(name).sub("someone", text)
    return text


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))


@cache
def _everyday_words() -> frozenset[str]:
    names = Path(__file__).with_name("everyday_names.txt").read_text(encoding="utf-8").split()
    return frozenset((*names, *word_list("common_words.txt"), *stop_words()))
