"""The site in headless Chromium, under a sub-path. Any console error, dialog or outside request fails a test."""

import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tyl.mind.preferences import Holder, Observation, observe
from tyl.site.serve import open_server

IS_CI = bool(os.environ.get("CI"))  # read now, since each test has a clean environment
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
MARKUP = "<img src=x onerror=alert(1)><script>alert(1)</script>"
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20" onload="alert(1)">
<script>alert(1)</script><image href="https://example.invalid/a.png"/><rect width="40" height="20"/></svg>"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if IS_CI else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=CHROMIUM))
        browser.close()


@pytest.fixture
def page(browser, url):
    """Closed before the server at `url`, which a page may still be loading from."""
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    with browser.new_context(viewport={"width": 1300, "height": 800}) as context:
        context.route(lambda url: not url.startswith("http://127.0.0.1:"), refuse)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append("a script ran"), dialog.dismiss()))
        yield page
    assert faults == []


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@pytest.fixture
def url(machine):
    machine.write("favicon.ico", "", machine.home)  # asked for by pages that are not HTML
    with running(
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=machine.home))
    ) as top:
        yield f"{top}/out"


def search(page, words):
    page.fill(".md-search__input", "")
    page.locator(".md-search__input").press_sequentially(words)
    page.keyboard.press("End")  # the box waits for a key, which Playwright does not send for Chinese
    return page.locator(".md-search-result__link").first


def click_node(page, title):
    frame = page.locator(".tyl-graph[data-settled]")
    find = """({graph}, title) => {
        const node = graph.graphData().nodes.find((node) => node.title === title);
        return graph.graph2ScreenCoords(node.x, node.y);
    }"""
    position = frame.evaluate(find, title)
    frame.hover(position=position)
    page.locator("canvas.clickable").wait_for()
    frame.click(position=position)


def test_a_reader_searches_follows_links_and_clicks_the_graph(box, build, page, url):
    box.note("queue.md", "Call `drain_outbox`. See [[locks#Indexes]].", title="The job queue", publish=True)
    box.note("锁.md", "数据库迁移很慢", title="Chinese", publish=True)
    box.note("locks.md", "## Indexes\n\nBuild them concurrently.", title="Locks", publish=True)
    build()
    page.goto(f"{url}/")
    expect(search(page, "迁移")).to_contain_text("Chinese")
    expect(result := search(page, "outbox")).to_contain_text("The job queue")
    result.click()
    page.click(".tyl-body >> text=Locks › Indexes")
    expect(page.locator("h2:target")).to_have_text("Indexes")
    page.click("#_-backlinks a")
    expect(page.locator("article > div h1")).to_have_text("The job queue")
    page.click("text=Show in the graph")
    click_node(page, "Locks")
    page.wait_for_url(f"{url}/notes/locks.html")

    page.click("label[title='Switch to dark']")
    page.click(".tyl-menu >> text=Overview")
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")


def test_text_stays_text_and_every_page_fits_a_phone(box, build, page, url, propose_text):
    body = f"""findme {MARKUP}\n\n## {MARKUP}\n\n![[a.svg]] [[a.html]] ![far](https://example.invalid/a.png)
{"long" * 80}\n\n```mermaid\ngraph TD\n```\n\n|{"wide|" * 30}\n|{"-|" * 30}\n\n> [!tip] {MARKUP}"""
    for kind in ("rule", "dream", "journal", MARKUP):
        header = dict.fromkeys(("title", "project", "quote", "mood"), MARKUP) | {"tags": [MARKUP], "aliases": [MARKUP]}
        box.note(f"n{len(kind)}.md", body, type=kind, valence=0.5, stale_after="2020-01-01", **header)
    box.write("a.svg", SVG)
    box.write("a.html", MARKUP)
    box.caller().vault.settings.set("site.title", f'"{MARKUP}')
    box.commit(message=MARKUP)
    propose_text("n4.md", MARKUP, MARKUP)
    observe(box.caller(), [Observation(Holder.USER, MARKUP, True)])
    site = build(everything=True)
    assert [address.rpartition(".")[2] for address in site.holding("<img src=x")] == ["txt", "json"]

    page.goto(f"{url}/notes/n4.html")
    expect(page.locator(".tyl-body img")).to_have_js_property("naturalWidth", 40)
    expect(search(page, "findme")).to_contain_text(MARKUP)
    page.set_viewport_size({"width": 360, "height": 700})
    for address in site.files:
        if address.endswith(".html") or address.startswith("files/"):
            page.goto(f"{url}/{address}")
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address


def test_an_open_page_reloads_when_its_note_changes(box, page):
    box.note("a.md", "Before.")
    with running(server := open_server(box.caller(), 0)):
        page.goto(f"{server.url}notes/a.html")
        box.note("a.md", "After.")
        expect(page.locator(".tyl-body")).to_have_text("After.")
        page.close()
