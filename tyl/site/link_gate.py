"""The gate that every link passes before anything is made of it: what the site may not show stops here."""

import base64
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from markdown_it.token import Token
from markupsafe import Markup

from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.site.catalog import Catalog, checksum
from tyl.site.link_traces import HIDDEN
from tyl.vault.notes.body import local_target
from tyl.vault.notes.names import slug

_WEB = re.compile(r"(?i)https?://|mailto:|//|www\.")
_LINKS = ("wikilink", "link_open", "image")

IMAGES = ("avif", "bmp", "gif", "ico", "jpeg", "jpg", "png", "svg", "webp")
SOUNDS = ("3gp", "flac", "m4a", "mp3", "ogg", "wav")
VIDEOS = ("mkv", "mov", "mp4", "ogv", "webm")

_DOWNLOADS = ("docx", "epub", "gz", "odt", "pdf", "pptx", "xlsx", "zip")
_KNOWN = (*IMAGES, *SOUNDS, *VIDEOS, *_DOWNLOADS)
_FRAME = Markup(
    '<svg xmlns="http://www.w3.org/2000/svg"%s>'
    '<image width="100%%" height="100%%" href="data:image/svg+xml;base64,%s"/></svg>'
)


class Reference(NamedTuple):
    """A link or an embed, in either syntax."""

    path: str  # in the vault; empty for the web
    url: str
    fragment: str
    label: Sequence[Token]
    written: str  # what stands for it in plain text, if it has no label
    embed: bool


def checked(children: Sequence[Token], from_path: str, catalog: Catalog) -> list[Token]:
    """With each link replaced by a `reference` (in `meta["to"]`), or by a `hidden` or a `dead` token."""
    kept = []
    rest = iter(children)
    for token in rest:
        if token.type not in _LINKS:
            kept.append(token)
        elif token.type == "wikilink":
            link = token.meta["link"]
            label = [Token("text", "", 0, content=link.label)] if link.label else []
            kept.append(_local(link.target, link.fragment, label, link.embed, from_path, catalog))
        else:
            is_image = token.type == "image"
            label = checked((token.children or []) if is_image else list(_label(rest)), from_path, catalog)
            kept.append(
                _addressed(str(token.attrs["src" if is_image else "href"]), label, is_image, from_path, catalog)
            )
    return kept


def plain(children: Sequence[Token]) -> str:
    """The text of tokens that were checked."""
    return "".join(map(_text, children))


def _text(token: Token) -> str:
    match token.type:
        case "reference":
            return "" if token.meta["to"].embed else plain(token.meta["to"].label) or token.meta["to"].written
        case "tag":
            return f"#{token.content}"
        case "softbreak" | "hardbreak":
            return " "
    return token.content


def _label(rest: Iterator[Token]) -> Iterator[Token]:
    depth = 1
    for token in rest:
        depth += {"link_open": 1, "link_close": -1}.get(token.type, 0)
        if not depth:
            return
        yield token


def _addressed(address: str, label: list[Token], embed: bool, from_path: str, catalog: Catalog) -> Token:
    names_a_note = address.lower().startswith("obsidian:")
    if _WEB.match(address) or (names_a_note and not catalog.hides_links):
        url = f"https://{address}" if address.lower().startswith("www.") else address
        return Token("reference", "", 0, meta={"to": Reference("", url, "", label, url, embed)})
    if names_a_note:
        return Token("hidden", "", 0, content=HIDDEN)
    if (target := local_target(address)) or address.startswith("#"):
        return _local(target, unquote(address.partition("#")[2]), label, embed, from_path, catalog)
    return Token("text", "", 0, content=plain(label))  # a scheme that could start a program


def _local(target: str, fragment: str, label: list[Token], embed: bool, from_path: str, catalog: Catalog) -> Token:
    if path := catalog.find(target, from_path):
        name = catalog.notes[path].name if target and catalog.hides_links and path in catalog.notes else target
        return Token("reference", "", 0, meta={"to": Reference(path, "", fragment, label, name or fragment, embed)})
    # The label goes too: it is usually the other note's title, or part of it.
    if catalog.hides_links:
        return Token("hidden", "", 0, content=HIDDEN)
    return Token("dead", "", 0, content=target if embed else plain(label) or target)


def extension(path: str) -> str:
    return posixpath.splitext(path)[1][1:].lower()


def attachment_address(path: str) -> str:
    """Whatever a browser might run, HTML and XML included, is served as plain text."""
    kind = extension(path)
    name = posixpath.basename(path).rpartition(".")[0] if kind in _KNOWN else posixpath.basename(path)
    return f"files/{slug(redact(name).text)}_{checksum(path)}.{kind if kind in _KNOWN else 'txt'}"


def attachment_content(file: Path) -> bytes:
    data, kind = file.read_bytes(), extension(file.name)
    if kind in _KNOWN and kind != "svg":
        return data
    data = redact(data.decode(errors="surrogateescape")).text.encode(errors="surrogateescape")
    return _framed(data) if kind == "svg" else data


def _framed(svg: bytes) -> bytes:
    """An SVG that is opened by itself runs its scripts; as an image inside another it runs and fetches nothing."""
    size = {}
    with suppress(ElementTree.ParseError, LookupError, ValueError):
        root = next(ElementTree.iterparse(BytesIO(svg), ["start"]))[1]
        size = {name: value for name in ("width", "height") if (value := root.get(name))}
        if len(box := root.get("viewBox", "").replace(",", " ").split()) == 4:
            size["viewBox"] = f"0 0 {box[2]} {box[3]}"
    attributes = Markup().join(Markup(' %s="%s"') % pair for pair in size.items())
    return (_FRAME % (attributes, base64.b64encode(svg).decode())).encode()
