"""The facts that code can check about a model's answer. What the words mean is for the model and the user."""

import re
from collections import Counter
from collections.abc import Iterator

from tyl.learning.dream.asking import NOTE_CHARACTERS, quotable, statement, text_of
from tyl.learning.dream.plan import UnfoundedError
from tyl.storage.notes.note import Note
from tyl.storage.notes.syntax import WIKILINK
from tyl.storage.notes.words import find_quote, is_reordered, literals, sentences, urls, words

_CODE_SPAN = r"`[^`\n]+`"


def quoted(note: Note, quote: str) -> str:
    """The whole sentences that hold the quote, from all that the model was shown of the note."""
    if not (found := find_quote(quotable(f"{text_of(note)}\n{note.shown_quote}"), quote)):
        raise UnfoundedError(f"A quote was not found in {note.name}.")
    return found


def cited(note: Note, sentence: str) -> str:
    said = f', heard from "{quotable(note.shown_quote)}"' if note.shown_quote else ""
    return f'{note.name} ({note.source}, {note.created}): "{sentence}"{said}'


def keeps_order(part: str, whole: str) -> bool:
    """Whether all the words of `part` stand in `whole`, in the same order."""
    rest = iter(words(whole))
    return all(word in rest for word in words(part))


def is_rearranged(one: str, other: str) -> bool:
    """Whether the texts, or a sentence of each, have the same words in another order, or two that changed places."""
    ours, theirs = set(sentences(one)), set(sentences(other))
    pairs = [(one, other), *((first, second) for first in ours - theirs for second in theirs - ours)]
    return any(is_reordered(*pair) or _has_swap(*pair) for pair in pairs)


def require_nothing_new(text: str, source: str) -> None:
    """No number, identifier, path, link or piece of code that the source lacks."""
    if not text.strip() or len(text) > 2 * NOTE_CHARACTERS:
        raise UnfoundedError("A note's text was empty, or far longer than its sources.")
    has_new_code = any(span.strip("`") not in source for span in re.findall(_CODE_SPAN, text))
    if has_new_code or _exact_parts(text) - _exact_parts(source):
        raise UnfoundedError("A text held a name, number or link that its sources lack.")


def require_mergeable(text: str, one: Note, other: Note) -> None:
    """Refuse `text` as the wording for both notes where the facts are against it."""
    first, second = statement(one), statement(other)
    ours, theirs = _exact_parts(first), _exact_parts(second)
    if ours - theirs and theirs - ours:
        raise UnfoundedError(f"{one.name} and {other.name} differ in a name, number or link.")
    if is_rearranged(first, second) or is_rearranged(one.title, other.title):
        raise UnfoundedError(f"{one.name} and {other.name} have the same words in another order.")
    require_nothing_new(text, f"{first}\n{second}")
    for note, said in ((one, first), (other, second)):
        if _exact_parts(said) - _exact_parts(text) or any(span not in text for span in re.findall(_CODE_SPAN, said)):
            raise UnfoundedError(f"A merge left out part of {note.name}.")
        if is_rearranged(text, said):
            raise UnfoundedError(f"A merge put the words of {note.name} in another order.")


def _exact_parts(text: str) -> set[str]:
    return {*literals(text), *urls(text), *(f"[[{inside}]]" for inside in re.findall(WIKILINK, text))}


def _has_swap(one: str, other: str) -> bool:
    """Whether two words stand on opposite sides of a third, as in "npm, not pnpm" and "pnpm, not npm"."""
    place_in_other = {word: place for place, word in enumerate(_numbered(other))}
    places = [place_in_other[word] for word in _numbered(one) if word in place_in_other]
    return any(max(places[:at]) > places[at] > min(places[at + 1 :]) for at in range(1, len(places) - 1))


def _numbered(text: str) -> Iterator[tuple[str, int]]:
    """Its words, with the first "not" told from the second."""
    seen: Counter[str] = Counter()
    for word in words(text):
        seen[word] += 1
        yield word, seen[word]
