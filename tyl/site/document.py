"""A note's body as checked tokens, with its title and the places in it that a link can name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from markdown_it.token import Token
from markupsafe import Markup, escape

from tyl.host.records import NamedTuple
from tyl.site.catalog import Catalog
from tyl.site.link_gate import checked, plain
from tyl.site.link_traces import without_cut_link, written_title
from tyl.site.markup import BLOCK_PREFIX, parse, title_parser
from tyl.vault.notes.names import slug
from tyl.vault.notes.note import Note


class Title(NamedTuple):
    text: str
    html: Markup


class LinkTarget(NamedTuple):
    id: str
    start: int  # its first token
    heading: str = ""
    level: int = 0


class ParsedNote(NamedTuple):
    tokens: list[Token]
    headings: list[LinkTarget]
    places: Mapping[str, Sequence[LinkTarget]]

    def find(self, fragment: str) -> LinkTarget | None:
        """`Heading`, `Heading#Subheading` or `^block`."""
        place = None
        for part in filter(None, map(str.strip, fragment.lower().split("#"))):
            fitting = self.places.get(part) or self.places.get(slug(part), ())
            start = place.start if place else -1
            if not (place := next((later for later in fitting if later.start > start), None)):
                break
        return place

    def part(self, place: LinkTarget) -> list[Token]:
        """A heading's section, or a block."""
        first = self.tokens[place.start]
        for end in range(place.start + 1 if place.level else place.start, len(self.tokens)):
            token = self.tokens[end]
            is_next_section = token.type == "heading_open" and token.level == first.level and token.tag <= first.tag
            if place.level and (is_next_section or token.level < first.level or token.type == "footnote_block_open"):
                return self.tokens[place.start : end]
            if not place.level and token.level == first.level and token.nesting <= 0:
                return self.tokens[place.start : end + 1]
        return self.tokens[place.start :]


def read_document(note: Note, title: Title, catalog: Catalog) -> ParsedNote:
    tokens = parse(note.body)
    headings: list[LinkTarget] = []
    places: dict[str, list[LinkTarget]] = defaultdict(list)
    uses = Counter[str]()
    for token in tokens:
        token.children = token.children and checked(token.children, note.path, catalog)
    for at, token in enumerate(tokens):
        if block := token.meta.get("block"):
            places[f"^{block}"].append(LinkTarget(BLOCK_PREFIX + block, at))
        elif token.type == "heading_open":
            written, text = tokens[at + 1].content, plain(tokens[at + 1].children or ()).strip()
            uses[name := slug(text)] += 1
            headings.append(
                LinkTarget(name if uses[name] == 1 else f"{name}_{uses[name]}", at, text, int(token.tag[1]))
            )
            token.attrSet("id", headings[-1].id)
            for key in {written.lower(), slug(written), name}:
                places[key].append(headings[-1])
    if headings and headings[0].start == 0 and slug(headings[0].heading) == slug(title.text):
        tokens[0].attrSet("hidden", "")  # the page shows the title already
        del headings[0]
    return ParsedNote(tokens, headings, places)


def read_title(note: Note, catalog: Catalog) -> Title:
    return as_title(written_title(note), note.path, catalog)


def title_key(title: str) -> str:
    """The same for all ways to type a title. search.js has its twin."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", title).lower())


def as_title(written: str, from_path: str, catalog: Catalog) -> Title:
    if not re.search(r"[`\[<%]", written):
        return Title(written, escape(written))
    written = without_cut_link(written) if catalog.hides_links else written
    tokens = checked(title_parser().parseInline(written)[0].children or (), from_path, catalog)
    pieces = (
        Markup("<code>%s</code>") % part.content if part.type == "code_inline" else plain([part]) for part in tokens
    )
    return (
        Title(text, Markup().join(pieces)) if (text := plain(tokens).strip()) else Title("Untitled", Markup("Untitled"))
    )
