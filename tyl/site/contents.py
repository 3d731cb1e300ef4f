"""Read all that a site's pages show."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tyl.host.messages import progress
from tyl.host.secrets.redact import redact
from tyl.site.articles import Article, Articles
from tyl.site.catalog import Catalog
from tyl.site.document import Title, read_title
from tyl.site.navigation import Maps, Relations, find_relations, make_maps
from tyl.site.note_facts import Backstage, read_backstage
from tyl.site.selection import Audience
from tyl.vault.notes.note import Note
from tyl.vault.vault import Caller

DEFAULT_TITLE = "Memory"


class Contents(NamedTuple):
    """Titles and articles are by a note's path."""

    title: str
    catalog: Catalog
    titles: Mapping[str, Title]
    articles: Mapping[str, Article]
    attachments: Sequence[str]
    maps: Maps
    relations: Relations
    backstage: Backstage


def read_contents(caller: Caller, audience: Audience, notes: Sequence[Note]) -> Contents:
    catalog, maps = Catalog(caller.vault, audience, notes), make_maps(notes)
    titles = {note.path: read_title(note, catalog) for note in notes}
    renderer = Articles(catalog, titles, {tag: its_map.address for tag, its_map in maps["tag"].items()})
    articles = {path: renderer.render(path) for path in progress(catalog.notes, "Rendering")}
    linked = {path: article.linked for path, article in articles.items()}
    return Contents(
        redact(caller.vault.settings.get("site.title", "")).text or DEFAULT_TITLE,
        catalog,
        titles,
        articles,
        sorted({path for paths in linked.values() for path in paths} - catalog.notes.keys()),
        maps,
        find_relations(catalog, linked),
        read_backstage(caller, catalog),
    )
