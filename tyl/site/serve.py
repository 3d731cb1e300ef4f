"""Show the whole vault to a browser on this machine, from memory, and follow its changes."""

import mimetypes
import secrets
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import unquote

from tyl.host import clock, git
from tyl.host.errors import TylError
from tyl.host.failures import explain
from tyl.host.files import bundled
from tyl.host.projects import head_mark
from tyl.site.catalog import checksum
from tyl.site.contents import read_contents
from tyl.site.pages import Files, site_files
from tyl.site.selection import Audience, chosen_notes
from tyl.site.theme import draw_shell
from tyl.vault.index.file_states import signature, uncommitted
from tyl.vault.vault import Caller, Vault, require_person
from tyl.vault.working_tree import status

HOST = "127.0.0.1"
DEFAULT_PORT = 8765

_LOCAL_NAMES = (HOST, "localhost")
_VERSION = "version"
_TYPES = mimetypes.MimeTypes()  # Python's own table, which no program on the machine has changed
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class LiveSite:
    def __init__(self, caller: Caller) -> None:
        self._caller, self._shell, self._lock = caller, draw_shell(), threading.Lock()
        self._version = ""
        self.files: Files = {}

    def refresh(self) -> None:
        """Build again if the vault, a proposal or a project's commit has changed."""
        with self._lock:
            vault = Vault(self._caller.vault.root)
            if (version := _version(vault)) == self._version:
                return
            notes = chosen_notes(vault, Audience.OWNER)
            contents = read_contents(self._caller._replace(vault=vault), Audience.OWNER, notes)
            live = {"live.js": (bundled("site") / "live.js").read_bytes, _VERSION: version.encode}
            self.files = {**site_files(contents, self._shell, [f"live.js?{version}"]), **live}
            self._version = version


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64
    allow_reuse_address = sys.platform != "win32"  # there it would let two servers share a port

    def __init__(self, site: LiveSite, port: int) -> None:
        self.site = site
        # In the path, since a cookie would also be sent to other accounts' ports.
        self.top = f"/{secrets.token_urlsafe(16)}/"
        super().__init__((HOST, port), _Handler)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_address[1]}{self.top}"

    def handle_error(self, request: object, client_address: object) -> None:
        if (error := sys.exception()) and not isinstance(error, ConnectionError):
            print(f"tyl: {explain(error)}", file=sys.stderr)


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        # A web page could point a name of its own at this address, and then read the vault.
        is_local, top = self.headers.get("Host", "").lower().partition(":")[0] in _LOCAL_NAMES, self.server.top
        if not (is_local and secrets.compare_digest(self.path[: len(top)].encode(), top.encode())):
            return self._answer(HTTPStatus.FORBIDDEN, b"Open the whole address that `tyl site serve` printed.")
        address = unquote(self.path.partition("?")[0].removeprefix(top))
        address += "index.html" if address[-1:] in ("", "/") else ""
        try:
            if address.endswith(".html") or address == _VERSION:
                self.server.site.refresh()
            content = make() if (make := self.server.site.files.get(address)) else None
        except (TylError, OSError) as error:
            return self._answer(HTTPStatus.INTERNAL_SERVER_ERROR, explain(error).encode(errors="replace"))
        if content is None:
            return self._answer(HTTPStatus.NOT_FOUND, f"No such page; start at {self.server.url}".encode())
        kind = "text/plain" if address == _VERSION else _TYPES.guess_type(address)[0] or "application/octet-stream"
        return self._answer(HTTPStatus.OK, content, kind)

    do_HEAD = do_GET

    def _answer(self, code: HTTPStatus, content: bytes, kind: str = "text/plain") -> None:
        self.send_response(code)
        self.send_header("Content-Type", f"{kind}; charset=utf-8" if kind.startswith("text/") else kind)
        for name, value in {"Content-Length": str(len(content)), **_HEADERS}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        """Quiet."""


def open_server(caller: Caller, port: int | None = None) -> Server:
    """Ready for `serve_forever`. Without `port`, on the usual one or else any that is free."""
    require_person(caller, "browse the whole vault")
    site = LiveSite(caller)
    site.refresh()
    try:
        return Server(site, DEFAULT_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return Server(site, 0)
        raise TylError(f"Port {port} cannot be used ({error.strerror}); choose another with --port.") from None


@contextmanager
def opened_in_browser(url: str) -> Iterator[None]:
    """By way of a file that only the user can read, since every account can read a browser's command line."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "tyl.html")).write_text(f'<meta http-equiv="refresh" content="0;url={url}">', "utf-8")
        threading.Thread(target=webbrowser.open, args=(file.as_uri(),), daemon=True).start()  # some do not return
        yield


def _version(vault: Vault) -> str:
    tree = status(vault)
    edits = [(path, signature(vault, path)) for path in uncommitted(vault, tree)]
    projects = [head_mark(folder) for folder in vault.checkouts().values()]
    return checksum(ascii((tree.head, edits, projects, git.run(vault.root, "for-each-ref"), clock.today())))
