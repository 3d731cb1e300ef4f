"""What code can know about a text: its words in order, its sentences, and whether it holds a quote.

Nothing here says what a text means. That is for a model, or for the user.
"""

import re
import unicodedata
import zlib
from itertools import islice, repeat

_OPENING = 20  # words
# Scripts without spaces count by the character.
_TOKEN = r"[\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff]|(?:(?![\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff])[^\W_])+"
# A line that goes on in lower case was only wrapped.
_SENTENCE_END = (
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.)(?=\s)|(?<=[。！？])"
    r"|(?<![:,])\n(?![ \t]*[a-z])|(?<!:)\n(?=[ \t]*\n)"
)
_LIST_LINE = r"\s*(?:[-*+•]|\d+[.)])\s"


def words(text: str) -> tuple[str, ...]:
    """Case is kept wherever a word may be code, since `Request` and `request` are different things there."""
    bare = (word.rstrip(".,;:!?") for word in text.split())
    return tuple(_undecorated(word.lower() if _is_prose(word) else word) for word in bare if word)


def same_words(one: str, other: str) -> bool:
    """The one comparison of texts: the same words in the same order."""
    return words(one) == words(other)


def is_reordered(one: str, other: str) -> bool:
    """The same words in another order, as in "npm, not pnpm" and "pnpm, not npm"."""
    ours, theirs = words(one), words(other)
    return ours != theirs and sorted(ours) == sorted(theirs)


def fingerprint(text: str) -> str:
    """Equal for the same words in the same order."""
    return _checksum(" ".join(words(text)))


def gist(text: str) -> str:
    """A key, quick to make, that texts with the same words share. So may others: `same_words` decides."""
    opening = _undecorated(" ".join(text.split(maxsplit=2 * _OPENING)[: 2 * _OPENING]).lower())
    bare = filter(None, map(str.rstrip, opening.split(), repeat(".,;:!?")))
    return _checksum(" ".join(islice(bare, _OPENING)))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(_SENTENCE_END, text) if part.strip()]


def find_quote(text: str, quote: str) -> str:
    """The whole sentences of `text` that hold the quote, so that "never do X" cannot be cut down to "do X".

    An item of a list comes with all from the sentence that leads into the list. Empty if the quote is not there.
    """
    text = unicodedata.normalize("NFC", text)
    if not (span := quote_span(text, quote)):
        return ""
    breaks = [0, *(found.end() for found in re.finditer(_SENTENCE_END, text)), len(text)]
    start = _lead_in(text, span.start)
    end = min(place for place in breaks if place >= span.stop)
    return text[max(place for place in breaks if place <= start) : end].strip()


def quote_span(text: str, quote: str) -> range:
    """Where the quote first stands in a text in NFC. Case, spacing and punctuation may differ: models tidy those."""
    tokens = list(re.finditer(_TOKEN, text))
    wanted = "".join(re.findall(_TOKEN, unicodedata.normalize("NFC", quote))).casefold()
    starts, ends, length = {}, {}, 0
    for token in tokens:
        starts[length] = token.start()
        length += len(token[0].casefold())
        ends[length] = token.end()
    letters = "".join(token[0] for token in tokens).casefold()
    for at, start in starts.items():
        if wanted and at + len(wanted) in ends and letters.startswith(wanted, at):
            return range(start, ends[at + len(wanted)])
    return range(0)


def around(text: str, quote: str, width: int) -> str:
    """`text` on one line. If that is wider than `width`, the whole words around the quote."""
    line = " ".join(text.split())
    if len(line) <= width:
        return line
    span, room = quote_span(line, quote), width - 2
    first = min(span.start - max(room - len(span), 0) // 2, len(line) - room)
    tokens = list(re.finditer(_TOKEN, line))
    start = next((token.start() for token in tokens if token.start() >= first), 0) if first > 0 else 0
    end = start + room
    if end < len(line):
        end = max((token.end() for token in tokens if start < token.end() <= end), default=end)
    return ("…" if start > 0 else "") + line[start:end] + ("…" if end < len(line) else "")


def literals(text: str) -> frozenset[str]:
    """Numbers, identifiers, paths and flags, which a rewording can neither drop nor add."""
    bare = (word.strip("`\"'“”()[]*").rstrip(".,;:!?`\"')(") for word in text.split())
    found = frozenset(word.lower() for word in bare if re.search(r"\d|\w[_./]\w|[a-z][A-Z]|^--?\w", word))
    return found - {"e.g", "i.e"}


def urls(text: str) -> frozenset[str]:
    found = re.findall(r"(?i)(?:(?<![a-z0-9+.-])[a-z][a-z0-9+.-]*://|\bwww\.|\bgit@)[^\s<>\"'`)\]]+", text)
    return frozenset(url.rstrip(".,;:!?/") for url in found)


def _lead_in(text: str, place: int) -> int:
    """A place in the last sentence before the list that `place` is in; or `place` itself."""
    start, is_listed = text.rfind("\n", 0, place) + 1, False
    lines = [*text[:start].split("\n")[:-1], text[start:].partition("\n")[0]]
    end = start + len(lines[-1])
    for line in reversed(lines):
        end -= len(line)
        if re.match(_LIST_LINE, line):
            is_listed = True
        elif line[:1].strip():
            return end + len(line.rstrip()) - 1 if is_listed else place
        end -= 1
    return place


def _undecorated(text: str) -> str:
    return text.replace("`", "").replace('"', "").replace("“", "").replace("”", "")  # `translate` is slower


def _is_prose(word: str) -> bool:
    return word.replace("'", "").isalpha() and word[1:] in (word[1:].lower(), word[1:].upper())


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
