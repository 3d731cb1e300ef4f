"""The JSON that the search box and the graph load."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from urllib.parse import quote

from tyl.site.articles import Article
from tyl.site.catalog import Catalog
from tyl.site.document import Title, as_title
from tyl.vault.notes.note import TYPES

_SECTION = re.compile(r'<h([2-6]) id="([^"]*)">(.*?)</h\1>', re.DOTALL)
_INLINE_TAG = re.compile(r"</?(?:a|code|em|mark|s|span|strong)\b[^>]*>|<h1 [^>]*hidden[^>]*>.*?</h1>")


def search_index(empty: bytes, catalog: Catalog, titles: Mapping[str, Title], articles: Mapping[str, Article]) -> bytes:
    """In Material's format, from the pages' own HTML, so that it can hold nothing that they do not."""
    entries: list[dict[str, object]] = []
    for path, note in catalog.notes.items():
        page = quote(catalog.addresses[path])
        opening, *rest = _SECTION.split(articles[path].html)
        text = " ".join((_text(opening), *(escape(as_title(alias, path, catalog).text) for alias in note.aliases)))
        entries.append({"location": page, "title": escape(titles[path].text), "text": text})
        if note.tags:
            entries[-1]["tags"] = [escape(tag) for tag in note.tags]
        for _, name, heading, section in _in_fours(rest):
            entries.append({"location": f"{page}#{quote(name)}", "title": _text(heading), "text": _text(section)})
    return _json({**json.loads(empty), "docs": entries})


def graph(catalog: Catalog, titles: Mapping[str, Title], edges: Iterable[tuple[str, str]]) -> bytes:
    numbers = {path: number for number, path in enumerate(catalog.notes)}
    nodes = [
        {
            "id": numbers[path],
            "title": titles[path].text,
            "type": note.type if note.type in TYPES else "note",
            "page": quote(catalog.addresses[path]),
        }
        for path, note in catalog.notes.items()
    ]
    return _json({"nodes": nodes, "links": [{"source": numbers[one], "target": numbers[two]} for one, two in edges]})


def _text(html: str) -> str:
    """Still escaped, as the search box wants it."""
    return " ".join(re.sub("<[^>]*>", " ", _INLINE_TAG.sub("", html)).split())


def _in_fours(items: Sequence[str]) -> Iterator[Sequence[str]]:
    return (items[start : start + 4] for start in range(0, len(items), 4))


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
