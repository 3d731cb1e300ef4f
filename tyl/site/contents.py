"""All that a site's pages show. Each part is worked out when a page first asks for it."""

from collections.abc import Mapping
from functools import cache, cached_property

from tyl.host.secrets.redact import redact
from tyl.site.articles import Articles
from tyl.site.catalog import Catalog
from tyl.site.document import Title, read_title, title_key
from tyl.site.navigation import Relations, make_maps
from tyl.site.note_facts import Backstage, KnownCommits
from tyl.vault.vault import Caller

DEFAULT_TITLE = "Memory"


class Contents:
    """One state of the vault. `title` and `article` take a note's path."""

    def __init__(self, caller: Caller, catalog: Catalog, past: KnownCommits) -> None:
        self.caller, self.catalog = caller, catalog
        self.name = redact(caller.vault.settings.get("site.title", "")).text or DEFAULT_TITLE
        self.maps = make_maps(list(catalog.notes.values()))
        self.title = cache(self._title)
        tags = {tag: its_map.address for tag, its_map in self.maps["tag"].items()}
        self.article = cache(Articles(catalog, self.title, tags).render)
        self.relations = Relations(catalog)
        self.backstage = Backstage(caller, catalog, past)

    def _title(self, path: str) -> Title:
        return read_title(self.catalog.notes[path], self.catalog)

    @cached_property
    def title_keys(self) -> Mapping[str, str]:
        return {path: title_key(self.title(path).text) for path in self.catalog.notes}
