"""Turn notes into HTML, for a page one folder below the site's root."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from html import escape
from urllib.parse import quote

from markdown_it.token import Token
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_alias
from pygments.util import ClassNotFound

from tyl.host.records import NamedTuple
from tyl.site.catalog import Catalog
from tyl.site.document import LinkTarget, ParsedNote, Title, read_document, title_key
from tyl.site.link_gate import IMAGES, SOUNDS, VIDEOS, Reference, attachment_address, extension, plain
from tyl.site.markup import parser

# KnownCommits any of these, an embed is a link. Notes that embed each other would otherwise grow without end.
MAX_EMBED_DEPTH = 4
MAX_EMBEDS = 200
MAX_EMBEDDED_CHARACTERS = 1_000_000

MAX_SENTENCE = 300  # characters that can still stand as a heading
MAX_COLOURED = 10_000  # characters; some lexers are quadratic

_FORMATTER = HtmlFormatter(nowrap=True)


class Article(NamedTuple):
    html: str
    headings: Sequence[LinkTarget]
    attachments: Sequence[str]  # by their paths in the vault
    sentence: str  # as HTML, if the note is only the sentence that its title repeats


class Articles:
    def __init__(self, catalog: Catalog, title: Callable[[str], Title], tags: Mapping[str, str]) -> None:
        self._catalog, self._title, self._tags = catalog, title, tags
        self._targets: dict[str, ParsedNote] = {}  # kept only for notes that others reach into
        self._within: list[tuple[str, str]] = []
        self._attached: dict[str, None] = {}
        self._embeds = self._embedded = 0

    def render(self, path: str) -> Article:
        document = self._targets.get(path) or self._read(path)
        self._within, self._attached, self._embeds, self._embedded = [(path, "")], {}, 0, 0
        html = self._blocks(document.tokens)
        return Article(html, document.headings, list(self._attached), _sentence(document, html, self._title(path)))

    def _read(self, path: str) -> ParsedNote:
        return read_document(self._catalog.notes[path], self._title(path), self._catalog)

    def _target(self, path: str) -> ParsedNote:
        if path not in self._targets:
            self._targets[path] = self._read(path)
        return self._targets[path]

    def _blocks(self, tokens: Sequence[Token]) -> str:
        ready = list(tokens)
        for at, token in enumerate(tokens):
            if token.type == "inline":
                html = self._inline(token.children or ())
                ready[at] = Token("inline", "", 0, children=[_html(html)])
                if "<aside" in html and tokens[at - 1].tag == "p":  # a paragraph cannot hold blocks
                    ready[at - 1], ready[at + 1] = tokens[at - 1].copy(tag="div"), tokens[at + 1].copy(tag="div")
            elif token.type in ("fence", "code_block"):
                code = coloured(token.content, token.info.strip().partition(" ")[0])
                name = f' id="{token.attrs["id"]}"' if token.attrs else ""
                ready[at] = _html(f'<div class="highlight"{name}><pre><code>{code}</code></pre></div>\n')
        return _rendered(ready)

    def _inline(self, children: Sequence[Token]) -> str:
        return _rendered([_html(html) if (html := self._special(token)) else token for token in children])

    def _special(self, token: Token) -> str:
        match token.type:
            case "reference":
                return self._reference(token.meta["to"])
            case "hidden" | "dead":
                return f'<span class="tyl-{token.type}">{escape(token.content)}</span>'
            case "tag" if address := self._tags.get(token.content.lower()):
                return f'<a class="tyl-tag" href="../{quote(address)}">#{escape(token.content)}</a>'
            case "tag":
                return f"#{escape(token.content)}"
        return ""

    def _reference(self, to: Reference) -> str:
        if not to.path:
            # Showing a remote image would tell its host who reads the page.
            label = self._inline(to.label) or escape(to.url)
            image = f"Image at {escape(_host(to.url))}" + (f": {label}" if to.label else "")
            return f'<a href="{escape(to.url)}" rel="noreferrer">{image if to.embed else label}</a>'
        if to.path not in self._catalog.notes:
            self._attached[to.path] = None
            return self._attachment(to)
        place = self._target(to.path).find(to.fragment) if to.fragment else None
        page = f"../{quote(self._catalog.addresses[to.path])}"
        names = [] if place and place.heading and to.path == self._within[-1][0] else [str(self._title(to.path).html)]
        names += [escape(place.heading)] if place and place.heading else []
        label = self._inline(to.label) or " › ".join(names)
        address = f"{page}#{quote(place.id)}" if place else page
        link = f'<a href="{address}">{label}</a>'
        return self._embed(to.path, place, page, link) if to.embed and (place or not to.fragment) else link

    def _embed(self, path: str, place: LinkTarget | None, page: str, link: str) -> str:
        key = (path, place.id if place else "")
        is_full = self._embeds >= MAX_EMBEDS or self._embedded >= MAX_EMBEDDED_CHARACTERS
        if is_full or key in self._within or len(self._within) > MAX_EMBED_DEPTH:
            return link
        document = self._target(path)
        tokens = document.part(place) if place else document.tokens
        self._embeds += 1
        self._embedded += sum(len(token.content) + 10 for token in tokens)
        self._within.append(key)
        html = transplanted(self._blocks(tokens), page)
        self._within.pop()
        html = f"<ul>{html}</ul>" if html.startswith("<li") else html
        return f'<aside class="tyl-embed"><header>{link}</header>{html}</aside>'

    def _attachment(self, to: Reference) -> str:
        source, kind = f"../{quote(attachment_address(to.path))}", extension(to.path)
        name = escape(to.written.rpartition("/")[2])
        if to.embed and kind in IMAGES:
            label = plain(to.label)
            size = re.search(r"(?:^|\|) *(\d{1,4})(?:x\d{1,4})?$", label)
            alt = escape(label[: size.start()] if size else label) or name
            width = f' width="{size[1]}"' if size else ""
            look = ' class="tyl-icon"' if to.fragment == "icon" else ""
            return f'<img src="{source}" alt="{alt}"{width}{look} loading="lazy">'
        if to.embed and (player := "audio" if kind in SOUNDS else "video" if kind in VIDEOS else ""):
            return f'<{player} src="{source}" controls preload="none"></{player}>'
        return f'<a href="{source}">{self._inline(to.label) or name}</a>'


def _sentence(document: ParsedNote, html: str, title: Title) -> str:
    paragraph = re.fullmatch(r"<p>(.*)</p>\n", html)
    if len(document.tokens) != 3 or not paragraph or re.search("<(?:img|audio|video)", html):
        return ""
    text, key = plain(document.tokens[1].children or ()), title_key(title.text)
    is_cut = title.text.endswith("…") and len(text) <= MAX_SENTENCE and title_key(text).startswith(key)
    return paragraph[1].removesuffix(".") if is_cut or title_key(text) == key else ""


def transplanted(html: str, page: str) -> str:
    """For showing on another page: ids and footnotes stay with `page`. Text has no bare `<`, so only tags match."""
    return re.sub(r'(<\w[^<>]*?) id="[^"]*"', r"\1", html).replace('<a href="#', f'<a href="{page}#')


def _host(url: str) -> str:
    return re.split(r"[/?#]", url.partition("//")[2])[0].rpartition("@")[2]


def _html(content: str) -> Token:
    return Token("html_inline", "", 0, content=content)


def _rendered(tokens: Sequence[Token]) -> str:
    markdown = parser()
    return str(markdown.renderer.render(tokens, markdown.options, {}))


def coloured(code: str, language: str) -> str:
    lexer = _lexer(language.lower()) if language and len(code) <= MAX_COLOURED else None
    return highlight(code, lexer, _FORMATTER) if lexer else escape(code)


@cache
def _lexer(language: str) -> Lexer | None:
    try:
        lexer: Lexer = get_lexer_by_alias(language, stripnl=False)
    except ClassNotFound:
        return None
    return lexer
