"""Recognise the answer to "who are you?" in a note about a person, however little the agent said with it."""

import re
import tomllib
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Literal

from tyl.mind.contacts import save_person
from tyl.mind.known_people import PRIMARY_TAG, primary_note, require_unlocked
from tyl.remember.draft import Draft, cleaned
from tyl.remember.saving import Saved, remember
from tyl.vault.events import EventKind, read_events, reads_memory
from tyl.vault.index.freshness import read_index
from tyl.vault.notes.names import title_of
from tyl.vault.vault import Caller

NAME_WORDS = 5
_PARTICLES = ("van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "bin", "al")
_NO_NAMES = ("The", "User", "Their", "Our", "My", "A", "An", "I", "He", "She", "They", "This")


def save_introduction(caller: Caller, wanted: Draft) -> Saved:
    """While nobody is the primary person, the first one who may well be the user becomes it."""
    require_unlocked(caller)
    draft, redacted = cleaned(wanted)
    if draft.title == title_of(draft.text):
        draft = draft._replace(title=_name_in(draft.text) or draft.title)
    primary, notices = read_index(caller.vault, primary_note), list[str]()
    is_claimed = PRIMARY_TAG in map(str.lower, draft.tags)
    if primary is None:
        is_user = draft.type == "person" and (is_claimed or _is_the_user(caller, draft))
        if draft.type == "person" and not is_user:
            notices.append(f'If this is the user, save it again with the tag "{PRIMARY_TAG}".')
    else:
        is_user = not {primary.name, primary.path, primary.title}.isdisjoint(draft.supersedes)
        if is_claimed and not is_user and draft.title.casefold() != primary.title.casefold():
            notices.append("The primary person is already known; `tyl people add NAME --primary` changes that.")
    tags = [tag for tag in draft.tags if tag.lower() != PRIMARY_TAG] + [PRIMARY_TAG] * is_user
    write = remember if draft.amends or draft.supersedes or draft.repeats else save_person
    saved = write(caller, draft._replace(tags=tags))
    if is_user and not is_claimed:
        notices.append("This is taken to be the user; `tyl people add NAME --primary` names someone else.")
    return saved._replace(redacted=redacted, notices=(*saved.notices, *notices))


def _is_the_user(caller: Caller, draft: Draft) -> bool:
    said, first_name = f"{draft.text[:2000]}\n{draft.quote}", draft.title.split()[0]
    if _introduces(said, first_name) or _pattern("user").search(said):
        return True
    if caller.is_person or _pattern("other").search(said):
        return False
    # A name that came up in the work, and never as the user's own, is someone else's.
    events = read_events(caller.vault, caller.author.session) if caller.author.session else []
    came_up, was_asked = False, False
    for event in events:
        if event.kind is EventKind.STOP:
            was_asked = bool(_pattern("question").search(event.text))
        elif not reads_memory(caller.vault, event.tool, event.text if event.tool else "") and re.search(
            rf"(?i)(?<![\w/\\]){re.escape(first_name)}(?![\w/\\])", f"{event.text} {event.output}"
        ):
            is_bare = len(event.text.split()) <= len(draft.title.split())
            answers = (was_asked or is_bare) and not _pattern("introduction").search(event.text)
            if event.kind is EventKind.PROMPT and (answers or _introduces(event.text, first_name)):
                return True
            came_up = True
    return not came_up and not _pattern("duty").search(said)


def _introduces(text: str, name: str) -> bool:
    return bool(re.search(rf"(?:{_pattern('introduction').pattern})(?i:{re.escape(name)})(?!['’]s)", text))


def _name_in(text: str) -> str:
    """The capitalised words after an introduction, or else at the start."""
    starts = [found.end() for found in _pattern("introduction").finditer(text[:500])]
    for start in (*starts, 0):
        clause = re.split(r"[,;:!?()\n，。]|(?<=\w{3})\.(?=\s|$)|['’]s\b", text[start : start + 200].lstrip("# "))[0]
        words = list(takewhile(lambda word: not word[0].islower() or word in _PARTICLES, clause.split()))
        if words and words[0][0].isalpha() and words[0] not in _NO_NAMES and len(words) <= NAME_WORDS:
            return " ".join(words).rstrip(".-–— ")
    return ""


@cache
def _pattern(name: Literal["introduction", "user", "other", "duty", "question"]) -> re.Pattern[str]:
    return re.compile(tomllib.loads(Path(__file__).with_name("handshake.toml").read_text(encoding="utf-8"))[name])
