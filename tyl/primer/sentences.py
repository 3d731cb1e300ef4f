"""Shorten a note's text only where a sentence ends, and never inside a command."""

import re
from functools import cache
from pathlib import Path

from tyl.host.messages import one_line

STRAY_WORDS = 8
FENCED_CODE = r"(?ms)^[ \t]*(```+|~~~+)[^`\n]*\n(.*?)(?:^[ \t]*\1[`~]*[ \t]*$|\Z)"
# Code and brackets are matched only to be stepped over.
_STOP = r"""(?x) (?=[`(.!?。！？]) (?:
    ``.*?`` | `[^`]*` | \([^()]*\)
    | (?P<stop> [。！？] | (?<![\s.]) (?<!\s\w) (?<!^\w) (?<!\s\d\d)
        (?<!e\.g|i\.e|etc|\svs|\scf) [.!?] [*_"”]* (?=\ ) )
)"""


def flattened(markdown: str) -> str:
    """On one line. Each line of a code block stays a piece of code, or two commands would read as one."""

    def inline(block: re.Match[str]) -> str:
        lines = filter(None, map(str.strip, block[2].replace("\\\n", " ").splitlines()))
        return " ".join(f"`` {line} ``" if "`" in line else f"`{line}`" for line in lines)

    def row(cells: re.Match[str]) -> str:
        said = " | ".join(filter(None, map(str.strip, cells[1].split(" | "))))
        return f"{said.rstrip('.')}." if said.strip("-:| ") else ""

    if "```" in markdown or "~~~" in markdown:
        markdown = re.sub(FENCED_CODE, inline, markdown)
    if ">" in markdown:
        markdown = re.sub(r"(?m)(?:^|(?<=: ))(?:>(?: |$))+", "", markdown)
    if "|" in markdown:
        markdown = re.sub(r"(?m)(?:^|(?<=: ))\|(.*)\|$", row, markdown)
    if "](" in markdown:
        markdown = re.sub(r"\[(`?([^\][`]+)`?)\]\(\2\)", r"\1", markdown)  # a link that is its own text
    return one_line(markdown)


def sentences(line: str) -> list[str]:
    """Each but the first opens with the space that it had, so they join to the line again."""
    ends = [found.end() for found in re.finditer(_STOP, line) if found["stop"]]
    return [part for start, end in zip([0, *ends], [*ends, len(line)], strict=True) if (part := line[start:end])]


def opening(line: str, limit: int) -> str:
    """As many whole sentences as fit in `limit` bytes, which may be none."""
    if len(line.encode(errors="replace")) <= limit:
        return line
    kept = ""
    for sentence in sentences(line):
        if len((kept + sentence).encode(errors="replace")) > limit:
            break
        kept += sentence
    return kept


def opens_with(text: str, title: str) -> bool:
    """Whether the title's words are the first in `text`, though list marks and the like may stand between them."""
    if text.startswith(title.removesuffix("…")):
        return bool(text)
    start = text[: 3 * len(title) + 100]
    wanted, said = (re.findall(r"\w+", re.sub(r"\]\([^)]*\)?", "", each).casefold()) for each in (title, start))
    rest = iter(said[: len(wanted) + STRAY_WORDS])
    return bool(wanted) and wanted[:2] == said[:2] and all(word in rest for word in wanted)


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def forbids(text: str) -> bool:
    """Whether it is worded as a prohibition. That only decides what is kept longest when room is short."""
    return bool(_prohibition().search(text.lower().replace("’", "'")))


@cache
def _prohibition() -> re.Pattern[str]:
    cues = _cue_words()
    # Chinese and Japanese have no spaces to part their words.
    spaced = [cue.replace("-", r"[\s*_]+") for cue in cues["prohibitions"] if cue < "\u3000"]
    unspaced = [cue for cue in cues["prohibitions"] if cue >= "\u3000"]
    starts = "|".join(cues["prohibiting-starts"])
    return re.compile(rf"\b(?:{'|'.join(spaced)})\b|{'|'.join(unspaced)}|(?:^|[.:] )[\s*_]*(?:{starts})\s")


@cache
def _cue_words() -> dict[str, frozenset[str]]:
    """Not TOML, whose parser takes longer to import than all the rules take to word."""
    _, *lists = Path(__file__).with_name("cue_words.txt").read_text().split("\n\n")
    named = (words.removeprefix("# ").split() for words in lists)
    return {name: frozenset(words) for name, *words in named}
