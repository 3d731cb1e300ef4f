"""What the search box asks: tyl's own engine while the site is served, and an index by Pagefind once it is built."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from html import unescape
from pathlib import Path

from markupsafe import Markup, escape
from pagefind_bin import get_executable  # type: ignore[import-untyped]

from tyl.host.errors import TylError
from tyl.host.records import NamedTuple
from tyl.recall.answers import recall
from tyl.search.terms import UNSPACED, key_terms, terms
from tyl.site.contents import Contents
from tyl.site.document import as_title, title_key
from tyl.site.navigation import known_type
from tyl.vault.notes.note import Note

MOST_RESULTS = 20
EXCERPT_WORDS, WORDS_BEFORE = 30, 8

_INLINE_TAG = re.compile(r"</?(?:a|code|em|mark|s|span|strong)\b[^>]*>|<h1 [^>]*hidden[^>]*>.*?</h1>")
_DOCUMENT = Markup("""<html lang="en"><head><meta charset="utf-8">
<meta data-pagefind-meta="title[content]" content="{title}">
<meta data-pagefind-meta="names[content]" content="{names}">
<meta data-pagefind-filter="type[content]" content="{type}">
<meta data-pagefind-filter="status[content]" content="{status}">
</head><body><p>{text}</p></body></html>""")
_UNUSED = ("-ui.js", "-ui.css", "-highlight.js")


class SearchResult(NamedTuple):
    page: str
    title: str
    type: str
    status: str
    excerpt: str  # HTML


def search(contents: Contents, query: str) -> list[SearchResult]:
    """The notes with this title, then what `recall` finds, then titles that hold a word which is half typed."""
    notes, key = contents.catalog.notes, title_key(query)
    titled = [path for path, its_key in contents.title_keys.items() if key in its_key] if key else []
    recalled = [hit.path for hit in recall(contents.caller, query, MOST_RESULTS).results] if query.strip() else []
    exact = [path for path in titled if contents.title_keys[path] == key]
    paths = [path for path in dict.fromkeys((*exact, *recalled, *titled)) if path in notes]
    return [_found(contents, notes[path], query) for path in paths[:MOST_RESULTS]]


def _found(contents: Contents, note: Note, query: str) -> SearchResult:
    """The excerpt is from the page, since the engine's own may hold a secret."""
    words, wanted = _text(contents, note).split(), key_terms(query)
    first = next((at for at, word in enumerate(words) if wanted.intersection(terms(word))), 0)
    start = max(min(first - WORDS_BEFORE, len(words) - EXCERPT_WORDS), 0)
    excerpt = " ".join(
        Markup("<mark>%s</mark>") % word if wanted.intersection(terms(word)) else escape(word)
        for word in words[start : start + EXCERPT_WORDS]
    )
    page, title = contents.catalog.addresses[note.path], contents.title(note.path).text
    return SearchResult(page, title, known_type(note.type), note.status, excerpt)


def search_index(contents: Contents) -> dict[str, bytes]:
    """By address. It is made from the pages' own text, so that it can hold nothing that they do not."""
    if not contents.catalog.notes:
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "notes").mkdir()
        for address, document in _documents(contents):
            Path(scratch, address).write_text(document, encoding="utf-8", errors="replace")
        command = (get_executable(), "--site", ".", "--keep-index-url", "--silent")
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise TylError(f"Pagefind could not index the site; mend what it names, and build again: {done.stderr}")
        made = (file for file in Path(scratch, "pagefind").rglob("*.*") if not file.name.endswith(_UNUSED))
        return {file.relative_to(scratch).as_posix(): file.read_bytes() for file in made}


def _documents(contents: Contents) -> Iterator[tuple[str, str]]:
    catalog = contents.catalog
    for path, note in catalog.notes.items():
        title = contents.title(path).text
        aliases = (as_title(alias, path, catalog).text for alias in note.aliases)
        # Pagefind ranks by words, so the whole title is made one, which search.js asks for.
        names = " ".join((f"qq{title_key(title)}qq", *map(_spaced, (title, *aliases, *note.tags))))
        text = _spaced(_text(contents, note) or title)
        document = _DOCUMENT.format(title=title, names=names, type=known_type(note.type), status=note.status, text=text)
        yield catalog.addresses[path], document


def _text(contents: Contents, note: Note) -> str:
    return " ".join(unescape(re.sub("<[^>]*>", " ", _INLINE_TAG.sub("", contents.article(note.path).html))).split())


def _spaced(text: str) -> str:
    """In a script without spaces, each character counts as a word."""
    return text if text.isascii() else re.sub(f"[{UNSPACED}]", r" \g<0> ", text)
