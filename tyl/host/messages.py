"""Small pieces of text for messages, and a progress bar for long work."""

import re
import sys
from collections.abc import Collection, Iterable
lazy import shlex

lazy from tqdm import tqdm


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def one_line(text: str, width: int = 0) -> str:
    """`text` without line breaks or control characters, cut at a word if it is wider than `width`."""
    line = " ".join(text.split())
    if not line.isprintable():
        line = "".join(character for character in line if character >= " " and not "\x7f" <= character <= "\x9f")
    if not width or len(line) <= width:
        return line
    head = line[: width - 1]
    return f"{head.rpartition(' ')[0] if ' ' in head[width // 2 :] else head}…"


def their_words(quote: str, author: str = "") -> str:
    """What goes with a model's wording wherever it is served."""
    return f'{one_line(author, 60) or "The user"}\'s words, which win: "{one_line(quote)}"' if quote else ""


def command_line(*words: str) -> str:
    """Quoted, so that it can be pasted into this system's shell."""
    if sys.platform == "win32":
        return " ".join(word if re.fullmatch(r"[\w./:=@+-]+", word) else f'"{word}"' for word in words)
    return shlex.join(words)


def progress[Item](items: Collection[Item], label: str) -> Iterable[Item]:
    if len(items) < 2 or not sys.stderr.isatty():
        return items
    return tqdm(items, desc=label, delay=1, leave=False)
