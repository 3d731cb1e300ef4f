"""Find the errors in what a failed command printed, and tell whether a note is about one."""

import re
import tomllib
from functools import cache
from pathlib import Path
lazy from typing import Literal

from tyl.host.records import NamedTuple
from tyl.primer.lines import body_of
from tyl.search.terms import common_terms, stop_words, terms
from tyl.vault.notes.note import Note

EDGE = 8000  # characters from each end of a long output
LINE_LENGTH = 400
MOST_ERRORS = 4
NOTE_BYTES = 4000
SHARE = 0.7  # of a message's words
RUN = 4  # or this many in a row, for a note that quotes part of a long message


class Error(NamedTuple):
    message: str  # without what differs from run to run
    words: list[str]  # stems, in order, without those that any error has
    codes: list[str]
    subjects: list[str]


def errors_in(output: str) -> list[Error]:
    """The first and the last few: the cause comes first in some tools, and last in others."""
    text = output if len(output) <= 2 * EDGE else f"{output[:EDGE]}\n{output[-EDGE:]}"
    lines = (line.strip()[:LINE_LENGTH] for line in re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text).splitlines())
    telling = [line for line in dict.fromkeys(lines) if line and not _pattern("noise").search(line)]
    found: dict[str, Error] = {}
    for kind in ("marked", "worded"):
        errors = [error for line in filter(_pattern(kind).search, telling) if (error := _error(line)).words]
        for error in (*errors[-1:], *errors[:2], *errors[-2:]):
            found.setdefault(error.message, error)
    return list(found.values())[:MOST_ERRORS]


def is_about(note: Note, error: Error) -> bool:
    text = f"{note.title}\n{body_of(note, NOTE_BYTES)}"
    if any(re.search(rf"\b{re.escape(code)}\b", text) for code in error.codes):
        return True
    said, wanted = _words(text), set(error.words)
    # Close together, or any long note would hold them all.
    windows = (wanted.intersection(said[at : at + 2 * len(wanted)]) for at, word in enumerate(said) if word in wanted)
    shared = max(windows, key=len, default=set[str]())
    has_most = len(shared) >= max(SHARE * len(wanted), 2) and bool(shared - common_terms())
    runs = (" ".join(error.words[start : start + RUN]) for start in range(max(len(error.words) - RUN, 0) + 1))
    is_quoted = len(wanted) > 1 and any(f" {run} " in f" {' '.join(said)} " for run in runs)
    # "No module named 'yaml'" is not "No module named 'numpy'", but a long message is the same whatever it names.
    names_it = all(subject.lower() in text.lower() for subject in error.subjects)
    return (has_most or is_quoted) and (names_it or len(shared - set(_words(" ".join(error.subjects)))) > RUN)


def _error(line: str) -> Error:
    message = " ".join(_pattern("passing").sub("", line).split())
    codes = [code for code in _pattern("code").findall(message) if not _pattern("generic").fullmatch(code)]
    subjects = ["".join(groups) for groups in _pattern("subject").findall(message)]
    return Error(message, _words(message), codes, subjects)


def _words(text: str) -> list[str]:
    words = re.findall(r"\w+", _pattern("generic").sub(" ", text))
    return terms(" ".join(word.lower() for word in words if len(word) > 1 and word.lower() not in stop_words()))


@cache
def _pattern(name: Literal["marked", "worded", "noise", "passing", "code", "subject", "generic"]) -> re.Pattern[str]:
    return re.compile(_patterns()[name])


@cache
def _patterns() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("errors.toml").read_text())
