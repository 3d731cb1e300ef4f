"""Every file of a site, by its address. Each is made only when it is written or asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import cache, partial
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import escape

from tyl.host.files import bundled
from tyl.host.messages import counted
from tyl.site import charts, site_data
from tyl.site.articles import transplanted
from tyl.site.contents import Contents
from tyl.site.link_gate import attachment_address, attachment_content
from tyl.site.note_facts import said
from tyl.site.selection import Audience
from tyl.site.theme import SEARCH_INDEX, Shell
from tyl.vault.notes.note import CHRONICLE_TYPES, TYPES, Note, Source, Status

NOTES_PER_PAGE = 200

Files = Mapping[str, Callable[[], bytes]]


class Page(NamedTuple):
    address: str
    title: str
    template: str
    values: Mapping[str, object] = {}
    section: str = ""  # the address that the menu marks


def site_files(contents: Contents, shell: Shell, scripts: Sequence[str] = ()) -> Files:
    """`scripts` are the addresses of more scripts for every page."""
    templates, catalog = _templates(contents), contents.catalog

    @cache
    def menu(root: str, section: str) -> str:
        return templates.get_template("menu.html").render(root=root, section=section, scripts=scripts)

    def page_file(page: Page) -> bytes:
        root = "../" * (depth := page.address.count("/"))
        slots = {
            "site": escape(contents.title),
            "title": escape(page.title),
            "menu": menu(root, page.section or page.address),
            "content": templates.get_template(page.template).render(page.values, root=root, title=page.title),
        }
        return shell.fill(depth, slots).encode(errors="replace")

    attachments = {attachment_address(path): catalog.vault.root / path for path in contents.attachments}
    return {
        **{address: partial(bytes, content) for address, content in shell.files.items()},
        **{f"graph/{file.name}": file.read_bytes for file in (bundled("site") / "graph").iterdir()},
        **{address: partial(attachment_content, file) for address, file in attachments.items()},
        **{page.address: partial(page_file, page) for page in _pages(contents)},
        SEARCH_INDEX: cache(
            partial(site_data.search_index, shell.files[SEARCH_INDEX], catalog, contents.titles, contents.articles)
        ),
        "graph/graph.json": partial(site_data.graph, catalog, contents.titles, contents.relations.edges),
    }


def _pages(contents: Contents) -> Iterator[Page]:
    notes, maps = list(contents.catalog.notes.values()), contents.maps
    stale = [note for note in notes if note.path in contents.backstage.drift]
    current = [note for note in notes if note.status is Status.CURRENT]
    learned = [note for note in current if note.type not in ("rule", "identity", *CHRONICLE_TYPES)]
    yield Page(
        "index.html",
        "Overview",
        "home.html",
        {
            "rules": [note for note in current if note.type == "rule"],
            "recent": [note for note in learned if note.source is not Source.SYSTEM] or learned,
            "stale": stale,
            "weeks": charts.activity(notes),
        },
    )
    yield Page("graph/index.html", "Graph", "graph.html")
    yield Page("maps/index.html", "Maps", "maps.html")
    yield from _list_pages("maps/all.html", "All notes", notes)
    if stale:
        yield from _list_pages("maps/stale.html", "May be out of date", stale, kind="stale")
    for kind, its_maps in maps.items():
        for one in its_maps.values():
            section = "" if kind in ("type", "project") else "maps/index.html"
            yield from _list_pages(one.address, one.label, one.notes, section, kind, one.key)
    if dreams := maps["type"].get("dream"):
        yield Page("journal/dreams.html", "Dream journal", "dreams.html", {"dreams": dreams})
    if journal := maps["type"].get("journal"):
        values = {"journal": journal, "lines": charts.journal_lines(journal.notes)}
        yield Page("journal/index.html", "Journal", "journal.html", values)
    if preferences := charts.preference_lines(contents.backstage.preferences):
        yield Page("journal/preferences.html", "Preferences", "preferences.html", {"preferences": preferences})
    for note in notes:
        address, title = contents.catalog.addresses[note.path], contents.titles[note.path].text
        yield Page(address, title, "note.html", {"note": note}, maps["type"][note.type].address)


def _list_pages(
    address: str, title: str, notes: Sequence[Note], section: str = "", kind: str = "", key: str = ""
) -> Iterator[Page]:
    starts = range(0, len(notes) or 1, NOTES_PER_PAGE)
    addresses = [address, *(address.replace(".html", f".{number}.html") for number in range(2, len(starts) + 1))]
    for number, start in enumerate(starts):
        shown = notes[start : start + NOTES_PER_PAGE]
        values = {"shown": shown, "total": len(notes), "pages": addresses, "number": number, "kind": kind, "key": key}
        yield Page(addresses[number], title, "list.html", values, section or address)


def _templates(contents: Contents) -> Environment:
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
        day=_day,
        transplanted=transplanted,
        said=cache(partial(said, catalog=contents.catalog)),
        colour=lambda kind: f"tyl-is-{kind if kind in TYPES else 'note'}",
    )
    templates.globals.update(
        contents._asdict(),
        site_title=contents.title,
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
