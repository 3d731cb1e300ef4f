"""Draw a site's pages, each by its address."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import cache, partial
from itertools import chain
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from tyl.host.files import bundled
from tyl.host.messages import counted
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.search.terms import UNSPACED
from tyl.site import charts
from tyl.site.articles import transplanted
from tyl.site.contents import Contents
from tyl.site.front_page import FrontPage
from tyl.site.navigation import known_type
from tyl.site.note_facts import said
from tyl.site.selection import NOT_INCLUDED, Audience
from tyl.site.theme import theme_files
from tyl.vault.notes.note import Note
from tyl.vault.notes.words import same_words

NOTES_PER_PAGE = 200
GRAPH = "graph/graph.json"


class Page(NamedTuple):
    address: str
    title: str
    template: str
    values: Mapping[str, object] = {}
    section: str = ""  # the address that the menu marks


class Pages:
    def __init__(self, contents: Contents, version: str = "") -> None:
        """Pages with a `version` are served, and ask the server whether there is a newer one."""
        self.contents, self._templates = contents, _templates(contents, version)
        self._paths = {address: path for path, address in contents.catalog.addresses.items()}
        self._menu = cache(self._templates.get_template("menu.html").render)

    def draw(self, address: str) -> bytes | None:
        if address == GRAPH:
            return _graph(self.contents)
        if address in self._paths:
            return self._drawn(_note_page(self.contents, self._paths[address]))
        return next((self._drawn(page) for page in _other_pages(self.contents) if page.address == address), None)

    def draw_all(self) -> Iterator[tuple[str, bytes]]:
        notes = (_note_page(self.contents, path) for path in self._paths.values())
        yield from ((page.address, self._drawn(page)) for page in chain(notes, _other_pages(self.contents)))
        yield GRAPH, _graph(self.contents)

    def draw_missing(self, address: str, was: Note | None) -> bytes:
        return self._drawn(Page(address, "This note is gone" if was else "No such page", "missing.html", {"was": was}))

    def _drawn(self, page: Page) -> bytes:
        root = "../" * page.address.count("/")
        menu = Markup(self._menu(root=root, section=page.section or page.address))
        html = self._templates.get_template(page.template).render(page.values, root=root, title=page.title)
        frame = self._templates.get_template("frame.html")
        return frame.render(root=root, title=page.title, menu=menu, content=Markup(html)).encode(errors="replace")


def asset_files() -> dict[str, bytes]:
    """The styles and scripts, by address."""
    files = (file for folder in ("assets", "graph") for file in (bundled("site") / folder).iterdir())
    return theme_files() | {f"{file.parent.name}/{file.name}": file.read_bytes() for file in files}


def _note_page(contents: Contents, path: str) -> Page:
    note, title = contents.catalog.notes[path], contents.title(path).text
    values = {"note": note, "measures": charts.measures(note) if note.type == "journal" else {}}
    return Page(contents.catalog.addresses[path], title, "note.html", values, contents.maps["type"][note.type].address)


def _other_pages(contents: Contents) -> Iterator[Page]:
    """Those that cost most to list come last."""
    notes, maps = list(contents.catalog.notes.values()), contents.maps
    yield Page("index.html", "Overview", "home.html", {"front": FrontPage(contents)})
    yield Page("graph/index.html", "Graph", "graph.html")
    yield Page("maps/index.html", "Maps", "maps.html")
    yield from _list_pages("maps/all.html", "All notes", notes)
    for kind, its_maps in maps.items():
        for one in its_maps.values():
            section = "" if kind in ("type", "project") else "maps/index.html"
            yield from _list_pages(one.address, one.label, one.notes, section, kind, one.key)
    if dreams := maps["type"].get("dream"):
        yield Page("journal/dreams.html", "Dream journal", "dreams.html", {"dreams": dreams})
    if journal := maps["type"].get("journal"):
        entries = sorted(journal.notes, key=lambda note: (note.created, note.text("time")), reverse=True)
        values = {"journal": journal._replace(notes=entries), "lines": charts.journal_lines(entries)}
        yield Page("journal/index.html", "Journal", "journal.html", values)
    if preferences := charts.preference_lines(contents.backstage.preferences):
        yield Page("journal/preferences.html", "Preferences", "preferences.html", {"preferences": preferences})
    if stale := FrontPage(contents).stale:
        yield from _list_pages("maps/stale.html", "May be out of date", stale, kind="stale")


def _list_pages(
    address: str, title: str, notes: Sequence[Note], section: str = "", kind: str = "", key: str = ""
) -> Iterator[Page]:
    starts = range(0, len(notes) or 1, NOTES_PER_PAGE)
    addresses = [address, *(address.replace(".html", f".{number}.html") for number in range(2, len(starts) + 1))]
    for number, start in enumerate(starts):
        shown = notes[start : start + NOTES_PER_PAGE]
        values = {"shown": shown, "total": len(notes), "pages": addresses, "number": number, "kind": kind, "key": key}
        yield Page(addresses[number], title, "list.html", values, section or address)


def _graph(contents: Contents) -> bytes:
    catalog = contents.catalog
    numbers = {path: number for number, path in enumerate(catalog.notes)}
    nodes = [
        {
            "id": numbers[path],
            "title": contents.title(path).text,
            "type": known_type(note.type),
            "page": quote(catalog.addresses[path]),
        }
        for path, note in catalog.notes.items()
    ]
    links = [{"source": numbers[one], "target": numbers[two]} for one, two in contents.relations.edges()]
    graph = json.dumps({"nodes": nodes, "links": links}, ensure_ascii=False, separators=(",", ":"))
    return graph.encode(errors="replace")


def _templates(contents: Contents, version: str) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(bundled("site") / "pages"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    templates.filters.update(
        counted=counted,
        redacted=lambda text: redact(text).text,
        shell_word=shlex.quote,
        day=_day,
        transplanted=transplanted,
        said=cache(partial(said, catalog=contents.catalog)),
        colour=lambda kind: f"tyl-is-{known_type(kind)}",
    )
    templates.tests.update(same_words_as=same_words)
    templates.globals.update(
        site_title=contents.name,
        title_of=contents.title,
        article_of=contents.article,
        maps=contents.maps,
        relations=contents.relations,
        backstage=contents.backstage,
        is_private=contents.catalog.vault.is_private,
        not_included=NOT_INCLUDED,
        unspaced=UNSPACED,
        version=version,
        notes=contents.catalog.notes,
        addresses=contents.catalog.addresses,
        is_public=contents.catalog.audience is Audience.PUBLIC,
    )
    return templates


@cache
def _day(moment: str) -> str:
    if not moment:
        return ""
    day = date.fromisoformat(moment[:10])
    return f"{day.day} {day:%b %Y}"
