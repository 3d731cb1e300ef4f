"""A site that follows the vault: it draws only the page that is asked for, and keeps what has not changed."""

import json
import threading
from collections.abc import Container, Mapping
from http import HTTPStatus

from tyl.guards.catches import catch_counts
from tyl.host import clock, git
from tyl.host.records import NamedTuple
from tyl.site.catalog import Catalog, checksum
from tyl.site.contents import Contents
from tyl.site.front_page import checkouts, code_state
from tyl.site.link_gate import attachment_address, attachment_content
from tyl.site.note_facts import KnownCommits
from tyl.site.pages import Pages, asset_files
from tyl.site.selection import Audience, Redactions, chosen_notes
from tyl.site.site_search import search
from tyl.vault.index.file_states import signature, uncommitted
from tyl.vault.notes.note import Note
from tyl.vault.vault import Caller, Vault, with_shared_notes
from tyl.vault.working_tree import status


class Served(NamedTuple):
    status: HTTPStatus
    content: bytes = b""
    moved_to: str = ""  # an address


class LiveSite:
    def __init__(self, caller: Caller) -> None:
        self._caller, self._assets, self._lock = caller, asset_files(), threading.Lock()
        self._past, self._redactions = KnownCommits(), Redactions()
        self._notes: Mapping[str, Note] = {}
        self._gone: dict[str, tuple[Note, Container[str]]] = {}  # by address, with the paths that were there beside it
        self._held: dict[str, str] = {}  # the address of every path that there has been, so that none changes hands
        self._version = _version(vault := self._vault())
        self._pages = self._read(vault, self._version)

    def answer(self, address: str, query: str = "") -> Served:
        if address in self._assets:
            return Served(HTTPStatus.OK, self._assets[address])
        with self._lock:
            if address.endswith(".html") or address in ("version.txt", "search.json"):
                self._refresh()
            content = self._content(address, query)
            return self._missing(address) if content is None else Served(HTTPStatus.OK, content)

    def _content(self, address: str, query: str) -> bytes | None:
        contents = self._pages.contents
        if address == "version.txt":
            return self._version.encode()
        if address == "search.json":
            return json.dumps([found._asdict() for found in search(contents, query)]).encode()
        if address.startswith("files/"):
            paths = (path for path in contents.catalog.attachments() if attachment_address(path) == address)
            return next((attachment_content(contents.catalog.vault.root / path) for path in paths), None)
        return self._pages.draw(address)

    def _missing(self, address: str) -> Served:
        """A rename keeps the text, and git knows of those that were committed along with an edit."""
        old, beside = self._gone.get(address, (None, ()))
        if old:
            same = (path for path, note in self._notes.items() if note.body == old.body and path not in beside)
            for path in (self._past.later_path(self._caller.vault, old.path), *same):
                if path in self._notes:
                    return Served(HTTPStatus.FOUND, moved_to=self._held[path])
        return Served(HTTPStatus.NOT_FOUND, self._pages.draw_missing(address, old))

    def _vault(self) -> Vault:
        return with_shared_notes(self._caller._replace(vault=Vault(self._caller.vault.root))).vault

    def _refresh(self) -> None:
        vault = self._vault()
        if (version := _version(vault)) != self._version:
            self._pages, self._version = self._read(vault, version), version

    def _read(self, vault: Vault, version: str) -> Pages:
        notes = chosen_notes(vault, Audience.OWNER, self._redactions)
        catalog = Catalog(vault, Audience.OWNER, notes, self._held)
        for path in self._notes.keys() - catalog.notes.keys():
            self._gone[self._held[path]] = self._notes[path], self._notes
        self._notes = catalog.notes
        self._held |= catalog.addresses
        return Pages(Contents(self._caller._replace(vault=vault), catalog, self._past), version)


def _version(vault: Vault) -> str:
    """Changes with the vault, its proposals and catches, and the code that its notes are checked against."""
    tree = status(vault)
    edits = [(path, signature(vault, path)) for path in uncommitted(vault, tree)]
    projects = [code_state(root) for root in checkouts(vault).values()]
    refs = git.run(vault.root, "for-each-ref")
    shared = vault.shared and (vault.shared.stamp(), vault.shared.files())
    return checksum(ascii((tree.head, edits, shared, refs, projects, catch_counts(vault), clock.today())))
