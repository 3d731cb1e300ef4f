"""Build a site from the sandbox's vault, and read it back."""

import gzip
from functools import cached_property
from html.parser import HTMLParser
from urllib.parse import unquote, urljoin, urlsplit

import pytest

from tyl.review.proposals import Idea, ProposalKind
from tyl.review.proposing import propose
from tyl.site.build import build_site
from tyl.vault.vault import SYSTEM


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.ids, self.addresses = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.ids.add(found.get("id"))
        self.addresses += [found[name] for name in ("href", "src") if name in found]


class Site:
    def __init__(self, out):
        self.out = out
        self.files = {file.relative_to(out).as_posix(): file.read_bytes() for file in out.rglob("*") if file.is_file()}

    def page(self, address):
        """Without the menu and the rest of the frame."""
        return self.files[address].decode().partition("<article")[2].partition("</article>")[0]

    def note(self, name):
        return self.page(f"notes/{name}.html")

    def holding(self, text):
        """The files that have `text` in their name or their content, in any case."""
        wanted = text.lower().encode()
        return sorted(name for name, text in self._texts.items() if wanted in text)

    @cached_property
    def _texts(self):
        unpacked = {name: gzip.decompress(data) for name, data in self.files.items() if data[:2] == b"\x1f\x8b"}
        return {name: (name.encode() + data).lower() for name, data in (self.files | unpacked).items()}

    def dead_links(self):
        pages = {name: Page(content.decode()) for name, content in self.files.items() if name.endswith(".html")}
        dead = []
        for name, page in pages.items():
            for address in page.addresses:
                url = urlsplit(urljoin(f"/sub/path/{name}", address))
                target, fragment = unquote(url.path).removeprefix("/sub/path/"), unquote(url.fragment)
                names_an_id = fragment and target != "graph/index.html"
                if not url.scheme and (target not in self.files or (names_an_id and fragment not in pages[target].ids)):
                    dead.append((name, address))
        return dead


@pytest.fixture
def build(machine):
    def build(everything=False):
        return Site(build_site(machine.caller(), machine.home / "out", everything=everything).out)

    return build


@pytest.fixture
def adopted(machine):
    """A vault that had notes before tyl came, of which only `Work` is included."""
    machine.note("Diary/dear-zzsecret.md", "zzsecret day #zzsecret", title="Zzsecret title", publish=True)
    machine.write("Diary/zzsecret.png", "zzsecret")
    machine.note("Work/plan.md", "See [[dear-zzsecret|Zzsecret title]], ![[zzsecret.png]].", publish=True)
    machine.run("tyl", "init", "--no-agents", "--machine", "laptop")
    machine.caller().vault.settings.set("include", ["Work"])
    return machine


@pytest.fixture
def propose_text(machine):
    def propose_text(path, text, summary="Say it better"):
        return propose(
            machine.caller().vault, Idea(ProposalKind.AMEND, summary, "It is wrong.", (), {path: text}), SYSTEM
        )

    return propose_text
