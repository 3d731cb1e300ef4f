"""Headless Chromium, and what the site's tests and benchmark do with it."""

import shutil
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright, closing(playwright.chromium.launch(executable_path=CHROMIUM)) as browser:
        yield browser


def file_server(folder):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder))


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def search(page, words):
    """The results, once they are those for these words."""
    page.get_by_role("searchbox").fill(words)
    expect(page.locator(".tyl-results")).to_have_attribute("data-query", words, timeout=120_000)
    return page.locator(".tyl-results a")
