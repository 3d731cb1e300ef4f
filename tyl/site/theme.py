"""Have Material for MkDocs draw the page around the content once, where it would draw it for every note."""

import base64
import hashlib
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

lazy from mkdocs.commands.build import build
lazy from mkdocs.config import load_config

from tyl.host.files import bundled

SEARCH_INDEX = "search/search_index.json"

_FRAMES = ("index.html", "inner/index.html")  # for pages at the root, and one folder down
_PAGE = "---\ntemplate: shell.html\ntitle: tyl-slot-title\n---\n"
_UNUSED = "*.map\nassets/javascripts/lunr/\nassets/images/\nsitemap.xml"
_POLICY = (
    "default-src 'self'; script-src 'self' {}; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "object-src 'none'; base-uri 'none'"
)


class Shell(NamedTuple):
    frames: tuple[list[str], ...]  # by depth; text and the names of slots in turn
    files: Mapping[str, bytes]  # the theme's, and a search index that has only its settings

    def fill(self, depth: int, slots: Mapping[str, str]) -> str:
        return "".join(slots[piece] if at % 2 else piece for at, piece in enumerate(self.frames[depth]))


def draw_shell() -> Shell:
    files = _built()
    frames = tuple(re.split(r"tyl-slot-([a-z]+)", _guarded(files.pop(name).decode())) for name in _FRAMES)
    return Shell(frames, files)


def _built() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        docs, out = Path(scratch, "docs"), Path(scratch, "out")
        for name in _FRAMES:
            (docs / name).parent.mkdir(parents=True, exist_ok=True)
            (docs / name).with_suffix(".md").write_text(_PAGE)
        config = load_config(
            str(bundled("mkdocs.yml")),
            docs_dir=str(docs),
            site_dir=str(out),
            site_name="tyl-slot-site",
            site_description="",
            nav=[{"Home": "index.md"}],
            not_in_nav="*",
            exclude_docs=_UNUSED,
            markdown_extensions=[],
            use_directory_urls=False,
        )
        config.theme.static_templates.clear()  # a sitemap and a 404 page need the site's address
        build(config)
        return {file.relative_to(out).as_posix(): file.read_bytes() for file in out.rglob("*") if file.is_file()}


def _guarded(page: str) -> str:
    """Should any markup ever slip through, the browser still runs only these scripts and asks no other host."""
    page = re.sub(r"\n\s+", "\n", page)
    digests = (hashlib.sha256(script.encode()).digest() for script in re.findall(r"(?s)<script>(.*?)</script>", page))
    policy = _POLICY.format(" ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests))
    return page.replace("<head>", f'<head>\n<meta http-equiv="Content-Security-Policy" content="{policy}">', 1)
