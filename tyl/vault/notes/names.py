"""Make titles from free text, and file names from titles."""

import os
import re
import unicodedata
from functools import lru_cache

SLUG_BYTES = 80
NAME_BYTES = 40  # a name is injected with its note, so it costs tokens
TITLE_LENGTH = 120

_RANDOM_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
RANDOM_END = rf"-[{_RANDOM_LETTERS}]{{6}}$"  # of a name that `new_name` made
_WINDOWS_DEVICE = r"con|prn|aux|nul|(?:com|lpt)\d"
_LINE_MARKS = r"^(?:(?:#{1,6}|[-*+]|\d{1,3}[.)]|\[[ xX]\])\s+|>\s*)+"
_NEW_BLOCK = r"(?:#{1,6}|[-*+]|\d{1,3}[.)])\s|```|~~~|\|"
_ABBREVIATION = r"(?i)(?:\b(?:e\.g|i\.e|vs|etc|cf|approx|incl|mr|mrs|ms|dr|prof|st|fig)|\.|(?<!\S)(?-i:[A-HJ-W]))\.$"


@lru_cache(maxsize=64)  # a type's and a project's are asked for with each note
def slug(title: str, most_bytes: int = SLUG_BYTES) -> str:
    """Lower-case words joined by hyphens. Latin letters lose their accents; other scripts stay readable."""
    letters: list[str] = []
    for letter in unicodedata.normalize("NFKD", title[:1000]).casefold():
        if unicodedata.category(letter).startswith("M"):
            letters += letter if letters and not letters[-1].isascii() else ""
        elif letter not in "'’":
            letters += letter if letter.isalnum() else " "
    whole = unicodedata.normalize("NFC", "-".join("".join(letters).split()))
    short = whole.encode()[:most_bytes].decode(errors="ignore")
    if short != whole and whole[len(short)] != "-" and short.rfind("-") > len(short) // 2:
        short = short.rpartition("-")[0]
    short = short.strip("-") or "note"
    return f"{short}-note" if re.fullmatch(_WINDOWS_DEVICE, short) else short


def new_name(title: str) -> str:
    """A name that no other machine will choose, even for the same title."""
    return f"{slug(title, NAME_BYTES)}-{''.join(_RANDOM_LETTERS[byte % 32] for byte in os.urandom(6))}"


def short_name(name: str) -> str:
    """The random end of a name that tyl made, which stands for it where the title has just been said."""
    # Letters alone may be a word, and digits alone a date.
    end = re.search(r"-(?=[a-z]*\d)(?!\d+$)([0-9a-z]{6}|[0-9a-f]{8})$", name)
    return end[1] if end else name


def lasting_name(name: str) -> str:
    """What a note's name keeps when it is shared, which may change the words before its random end."""
    end = re.search(RANDOM_END, name)
    return end[0] if end else name


def wikilink(name: str) -> str:
    return f"[[{name}]]"


def title_of(text: str) -> str:
    """The first sentence, on one line, without its full stop."""
    words = " ".join(re.sub(_LINE_MARKS, "", _opening(text[:4000])).split())
    # A stop ends a sentence only before a space and outside code, so `config.py` and 3.11 stay whole.
    for stop in re.finditer(r"`[^`]*`|(?<=\S)([.!?](?= )|[。！？])", words):
        sentence = words[: stop.end()]
        stands_alone = sentence.count(" ") >= 2 or not sentence.isascii()
        if stop[1] and stands_alone and not re.search(_ABBREVIATION, sentence[-10:]):
            words = sentence
            break
    if len(words) <= TITLE_LENGTH:
        return re.sub(r"(?<=[^\s.])[.。:]$", "", words)
    space = words.rfind(" ", TITLE_LENGTH // 2, TITLE_LENGTH)
    return words[: space if space > 0 else TITLE_LENGTH - 1].rstrip(",;:") + "…"


def _opening(text: str) -> str:
    """The first heading, list item or paragraph; one that ends in a colon goes on into what it introduces."""
    taken: list[str] = []
    for line in map(str.strip, text.removeprefix("\ufeff").splitlines()):
        is_blank = not line.strip("-=*_ ") or re.fullmatch(r"(?:`{3,}|~{3,})[^`]*", line)
        if taken and not taken[-1].endswith(":") and (is_blank or re.match(_NEW_BLOCK, line)):
            break
        if not is_blank:
            taken.append(re.sub(_LINE_MARKS, "", line))
            if re.match(r"#{1,6}\s", line):
                break
    return " ".join(taken)
