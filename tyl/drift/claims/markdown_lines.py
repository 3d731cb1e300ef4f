"""A markdown text as lines, each with the words that may name something and the lines that it stands under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.front_matter import front_matter_plugin

from tyl.drift.code.verdicts import UNSPACED
from tyl.host.records import NamedTuple

MAX_LINE_CHARACTERS = 5000
LINE_BREAK = r"\r\n|\r|\n"

_PARSER = MarkdownIt("commonmark").use(front_matter_plugin).disable("inline")
_SHELLS = {"sh", "bash", "zsh", "fish", "shell", "console", "powershell", "pwsh"}
_PLAIN = {"", "text", "txt", "plain", "plaintext", "tree"}
_WORD = rf"(?:[^\s{UNSPACED},;\"'`()|=!?，。、：（）“”‘’—→]|\([\w.-]+\)(?=/))+"
_INLINE = (
    r"(?<!`)(?P<ticks>`+)(?P<quoted>[^`]+)(?P=ticks)"
    r"|(?:\]\(|^\[[^\]^]+\]: +)(?P<link>(?:[^\s()<>]|\([^\s()]*\))+)"
    r"|\b\w{1,20}://\S+|\[\[[^\[\]]*\]\]|<!--.*?(?:-->|$)|~~.*?~~"
    rf"|(?P<word>(?:(?!\]\()[^\s{UNSPACED},;\"'`()|=!?，。、：（）“”‘’—→])+)"
)
_BRANCHES = r"[\s│├└─┃┣┗━|`+\\-]*"

# These words only ever keep a check silent.
_REMOVAL = (
    r"(?i)\b(removed|deleted|dropped|retired|renamed|replaced|superseded|gone|no longer|any ?more|used to|got rid of"
    r"|migrated|moved|switched|(does|do|did)( not|n't) exist)\b|❌"
)
_OF_THE_PAST = (
    rf"{_REMOVAL}|\b(deprecated|replaces|supersedes|former(ly)?|previous(ly)?|legacy|obsolete|old|ported|extracted"
    r"|originally|historical(ly)?|was|were|had|(does|do|did)( not|n't) have)\b"
)
_DENIED = (
    r"(?i)\b(no|not|never|don't|avoid|instead of|rather than|without|free of|unlike)\b"
    r"((?!, (use|prefer|but)\b)[^.;:()—])*$"
)
_MADE_UP = (
    r"(?i)\b(e\.g|examples?|for instance|such as|like|sample|imagine|suppose|creat(e|es|ed|ing)|add|adding|new"
    r"|generate[sd]?|produces?|outputs?|planned|future|todo|(git-?)?ignored|untracked|upstream|naming)\b"
)
_IMAGINED = rf"{_MADE_UP}|\b(writes?|written|saved?|optional(ly)?|if|will|would|could|external|named|branch(es)?)\b"
_PAST_HEADING = r"(?i)\b(removed|deprecated|legacy|obsolete|change ?log|(recent|breaking) (changes|updates))\b"
_IMAGINED_HEADING = r"(?i)\b(examples?|templates?|adding|creating|naming|planned|future|roadmap|outputs?)\b"


class Block(Enum):
    PROSE = auto()
    HEADING = auto()
    SHELL = auto()
    LISTING = auto()  # a code block of plain text, such as a drawing of folders
    SOURCE = auto()


class Form(Enum):
    QUOTED = auto()  # in backticks
    LINK = auto()  # a link's target
    WORD = auto()


class Phrase(NamedTuple):
    text: str
    column: int  # from 0
    form: Form

    @property
    def end(self) -> int:
        return self.column + len(self.text)

    def part(self, found: re.Match[str], group: int | str = 0) -> Phrase:
        return Phrase(found[group], self.column + found.start(group), self.form)


@dataclass(eq=False)
class MarkdownLine:
    page: str  # the file or note that it is in
    folder: str  # that the page speaks of
    number: int
    text: str
    block: Block
    parent: MarkdownLine | None  # its heading, parent bullet, introduction or folder in a drawing
    lead: str = ""  # the line before it in the same paragraph
    rest: str = ""  # and the one after it

    @property
    def above(self) -> Iterator[MarkdownLine]:
        """The nearest first."""
        line = self.parent
        while line:
            yield line
            line = line.parent

    @cached_property
    def spans(self) -> list[Phrase]:
        spans, is_prose = [], self.is_prose
        for found in re.finditer(_INLINE if is_prose else rf"\b\w{{1,20}}://\S+|(?P<word>{_WORD})", self.text):
            if (group := found.lastgroup) and not (is_prose and _is_plain(found[0])):
                form = Form[group.upper()]
                text = found[group].strip() if form is not Form.WORD else _bare(found[group])
                if text:
                    spans.append(Phrase(text, self.text.index(text, found.start(group)), form))
        return spans

    @property
    def is_prose(self) -> bool:
        return self.block in (Block.PROSE, Block.HEADING)

    def opens_with(self, span: Phrase) -> bool:
        """Whether the line is an entry about this, in a list, a table or a drawing."""
        return not self.lead and not re.search(r"[^\W\d]", self.text[: span.column])

    def is_about_the_past(self, span: Phrase) -> bool:
        """A line that reports a removal, or warns against something, stays true when the last trace of that goes."""
        before, after = self._sentence(span)
        if re.search(_REMOVAL if self.opens_with(span) else _OF_THE_PAST, f"{before} {after}"):
            return True
        return bool(re.search(_DENIED, before)) or any(re.search(_PAST_HEADING, line.words) for line in self.above)

    def may_imagine(self, span: Phrase) -> bool:
        """Whether this may be an example, or something that is yet to be made."""
        before, after = self._sentence(span)
        said = before if self.opens_with(span) else f"{before} {after}"
        introduction = self.parent.words if self.parent and self.parent.block is not Block.HEADING else ""
        return bool(re.search(_IMAGINED, said) or re.search(_MADE_UP, introduction)) or any(
            re.search(_IMAGINED_HEADING, line.words) for line in self.above
        )

    @cached_property
    def words(self) -> str:
        return _without_code(self.text)

    def _sentence(self, span: Phrase) -> tuple[str, str]:
        tick = "`" * (self.text[: span.column].count("`") % 2)
        before, after = f"{self.lead} {self.text[: span.column]}{tick}", f"{tick}{self.text[span.end :]} {self.rest}"
        stop = r"(?<!e\.g)(?<!i\.e)[.!?]\**\s"
        return re.split(stop, _without_code(before))[-1], re.split(stop, _without_code(after))[0]


def read_lines(page: str, folder: str, text: str) -> list[MarkdownLine]:
    """Without properties, comments and HTML."""
    rows = [row[:MAX_LINE_CHARACTERS] for row in re.split(LINE_BREAK, text)]
    lines: list[MarkdownLine] = []
    headings: list[tuple[str, MarkdownLine]] = []
    openers: dict[int, MarkdownLine] = {}  # by depth, the last paragraph that what follows may belong to
    references: dict[str, dict[str, dict[str, list[int]]]] = {}
    tokens = _PARSER.parse("\n".join(rows), references)

    def add(row: int, block: Block, parent: MarkdownLine | None) -> MarkdownLine:
        lines.append(MarkdownLine(page, folder, row + 1, rows[row], block, parent))
        return lines[-1]

    def parent_at(level: int) -> MarkdownLine | None:
        outer = [line for depth, line in openers.items() if depth <= level]
        return outer[-1] if outer else headings[-1][1] if headings else None

    for opening, token in zip((None, *tokens), tokens, strict=False):
        start, end = token.map or (0, 0)
        if token.type == "list_item_open":
            openers = {depth: line for depth, line in openers.items() if depth < token.level}
        elif token.type == "inline" and opening and opening.type == "heading_open":
            headings, openers = [pair for pair in headings if pair[0] < opening.tag], {}
            headings.append((opening.tag, add(start, Block.HEADING, parent_at(0))))
        elif token.type == "inline":
            level = token.level - 1
            openers = {depth: line for depth, line in openers.items() if depth < level}
            paragraph = [add(row, Block.PROSE, parent_at(level)) for row in range(start, end)]
            for first, second in zip(paragraph, paragraph[1:], strict=False):  # noqa: RUF007
                if not second.text.lstrip().startswith("|"):
                    first.rest, second.lead = second.text, first.text
            openers[level] = paragraph[0 if level else -1]
        elif token.type in ("fence", "code_block"):
            block, drawn = _block(token), list[tuple[int, MarkdownLine]]()
            first_row = start + (token.type == "fence")
            for row in range(first_row, min(first_row + len(token.content.splitlines()), end)):
                indent = len(found[0]) if (found := re.match(_BRANCHES, rows[row])) else 0
                if indent < len(rows[row]):
                    drawn = [pair for pair in drawn if pair[0] < indent and block is Block.LISTING]
                    drawn.append((indent, add(row, block, drawn[-1][1] if drawn else parent_at(token.level))))
    for reference in references.get("references", {}).values():
        add(reference["map"][0], Block.PROSE, None)
    return lines


def _block(token: Token) -> Block:
    language = "".join(token.info.lower().split()[:1])
    if language in _PLAIN or (language in _SHELLS and "─ " in token.content):
        return Block.LISTING
    return Block.SHELL if language in _SHELLS else Block.SOURCE


def _is_plain(word: str) -> bool:
    """Most words of a sentence, which can name nothing."""
    return word.isalpha() and word.islower() and not word.endswith("file")


def _bare(word: str) -> str:
    """Without the emphasis, the link's brackets or the full stop around it."""
    if (word := word.rstrip(".:")).isalnum():
        return word
    word = re.sub(r"^\[?\*\*(?!/)|(?<!/)\*\*\]?$", "", word).rstrip(".:")
    return word if word.count("[") == word.count("]") and word[:1] != "[" else word.strip("[]")


def _without_code(text: str) -> str:
    return re.sub(r"`[^`]*`|(?<!\S)[^\s`]*\w[/_][^\s`]*", "`", text)
