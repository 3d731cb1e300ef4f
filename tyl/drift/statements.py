"""What an instruction file says, statement by statement, and the files that it is for or pulls in."""

import re
from collections.abc import Mapping
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from tyl.drift.instruction_files import without_block
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.names import TITLE_LENGTH, title_of
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note

_IMPORT = re.compile(r"(?ms)^```.*?^```|`[^`\n]*`|<!--.*?-->|(?<!\S)@(\S+\.md)\b")
_IMPORT_LINE = re.compile(r"(?m)^(?:[-*] )?@\S+\.md[ \t]*$")

type Rows = tuple[int, int]  # from 0, and without the last


class Statement(NamedTuple):
    heading: str
    text: str
    opening: str = ""  # what introduces its list, with the colon
    rows: Rows = (0, 0)
    under: tuple[Rows, ...] = ()  # of its headings and its opening

    @property
    def body(self) -> str:
        """It starts as the title does, so that an agent is not given the same words twice."""
        is_block = re.match(r"```|~~~|[|>]|\d+[.)] |    ", self.text)
        return ("\n\n" if is_block else " ").join(filter(None, (self._context, self.text)))

    @property
    def title(self) -> str:
        text = re.sub(r"(?m)^\s*(?:#|//).*", "", self.text) if self.text.startswith("```") else self.text
        return f"{self._context} {title_of(text)}".strip()

    @property
    def _context(self) -> str:
        """A bullet under "Never" means its opposite without it."""
        return " ".join(filter(None, (self.heading and f"{self.heading}:", self.opening)))


def pulled_in(body: str) -> list[str]:
    """The markdown files that it names as `@path`."""
    return list(filter(None, _IMPORT.findall(body)))


def own_text(body: str) -> str:
    """Without the lines that only pull in a file, and the block that tyl writes. Every line keeps its number."""
    return _IMPORT_LINE.sub("", without_block(body))


def reach(name: str, folder: str, header: Mapping[str, object]) -> list[str] | None:
    """The globs that a file is limited to, from the project's root. None if it is loaded only when asked for."""
    if str(header.get("alwaysapply")).lower() == "true":
        return []
    globs = read_note("rule.md", new_note({"paths": header.get("paths") or header.get("globs")}, "").encode()).paths
    if name.endswith(".mdc") and not globs:
        return None
    return [folder + (glob if "/" in glob or not folder else f"**/{glob}") for glob in globs]


def pieces(body: str) -> list[Statement]:
    """One for each bullet or paragraph. Code, tables and numbered steps stay with the text before them."""
    lines = without_comments(body).split("\n")

    def text_of(node: SyntaxTreeNode) -> str:
        return "\n".join(lines[slice(*node.map or (0, 0))]).strip("\n").rstrip()

    found: list[Statement] = []
    headings: dict[str, str] = {}
    heading_rows: dict[str, Rows] = {}
    before = ""  # the kind of block
    blocks = SyntaxTreeNode(MarkdownIt("commonmark").enable("table").disable("inline").parse("\n".join(lines))).children
    has_title = [block.tag for block in blocks if block.type == "heading"][1:].count("h1") == 0
    for block in blocks:
        heading = ", ".join(
            text for tag, text in headings.items() if tag != "h1" or not has_title or len(headings) == 1
        )
        rows, under = block.map or (0, 0), tuple(heading_rows[tag] for tag in headings)
        introduces = before == "paragraph" and found[-1].text.rstrip("*_").endswith((":", "："))
        if block.type == "heading":
            headings = {tag: text for tag, text in headings.items() if tag < block.tag}
            headings[block.tag] = block.children[0].content.rstrip(":")
            heading_rows[block.tag] = rows
        elif block.type == "bullet_list":
            opening = one_line(found[-1].text) if introduces else ""
            under += (found[-1].rows,) if introduces else ()
            if len(opening) > TITLE_LENGTH:  # it stays a piece, or every bullet would have the same title
                opening = re.split(r"(?<=\S\S[.!?]) (?=[A-Z`*])|[。！？]", opening)[-1]
            elif introduces:
                found.pop()
            for item in block.children:
                found.append(Statement(heading, _unbulleted(text_of(item)), opening, item.map or rows, under))
        elif introduces or (block.type not in ("paragraph", "hr") and before == "paragraph"):
            found[-1] = found[-1]._replace(
                text=f"{found[-1].text}\n\n{text_of(block)}", rows=(found[-1].rows[0], rows[1])
            )
        elif block.type != "hr":
            found.append(Statement(heading, text_of(block), rows=rows, under=under))
        before = block.type
    return [piece for piece in found if piece.text.strip()]


def _unbulleted(item: str) -> str:
    first, _, rest = re.sub(r"^\s*[-*+]\s*", "", item).partition("\n")
    return f"{first}\n{dedent(rest)}".rstrip()
