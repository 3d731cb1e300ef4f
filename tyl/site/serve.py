"""Show the whole vault to the user's own browser, on this machine."""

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
from urllib.parse import parse_qs, quote, unquote

from tyl.host.errors import TylError
from tyl.host.failures import explain
from tyl.site.live import LiveSite
from tyl.vault.vault import Caller, require_person

HOST = "127.0.0.1"
DEFAULT_PORT = 8765

_LOCAL_NAMES = (HOST, "localhost")
_TYPES = mimetypes.MimeTypes()  # Python's own table, which no program on the machine has changed
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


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
        path, _, query = self.path.removeprefix(top).partition("?")
        address = unquote(path) + ("index.html" if path[-1:] in ("", "/") else "")
        try:
            served = self.server.site.answer(address, parse_qs(query).get("q", [""])[0])
        except (TylError, OSError) as error:
            return self._answer(HTTPStatus.INTERNAL_SERVER_ERROR, explain(error).encode(errors="replace"))
        kind = _TYPES.guess_type(address)[0] if served.status is HTTPStatus.OK else "text/html"
        moved = {"Location": top + quote(served.moved_to)} if served.moved_to else {}
        return self._answer(served.status, served.content, kind or "application/octet-stream", **moved)

    do_HEAD = do_GET

    def _answer(self, code: HTTPStatus, content: bytes, kind: str = "text/plain", **headers: str) -> None:
        self.send_response(code)
        self.send_header("Content-Type", f"{kind}; charset=utf-8" if kind.startswith("text/") else kind)
        for name, value in {"Content-Length": str(len(content)), **_HEADERS, **headers}.items():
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
