"""The site in headless Chromium, under a sub-path. Any console error, dialog or outside request fails a test."""

import itertools
import os
import random
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.harness.browser import CHROMIUM, chromium, file_server, running, search
from tyl.mind.preferences import Holder, Observation, observe
from tyl.site.serve import open_server

IS_CI = bool(os.environ.get("CI"))  # read now, since each test has a clean environment
MARKUP = "<img src=x onerror=alert(1)><script>alert(1)</script>"
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20" onload="alert(1)">
<script>alert(1)</script><image href="https://example.invalid/a.png"/><rect width="40" height="20"/></svg>"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if IS_CI else pytest.skip)("chromium is not on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, url, served):
    """Closed before the servers, which a page may still be loading from."""
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    with browser.new_context(viewport={"width": 1300, "height": 800}) as context:
        context.route(lambda url: not url.startswith("http://127.0.0.1:"), refuse)
        page = context.new_page()
        page.faults = faults
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append("a script ran"), dialog.dismiss()))
        yield page
    assert faults == []


@pytest.fixture
def url(machine):
    machine.write("favicon.ico", "", machine.home)  # asked for by pages that are not HTML
    with running(file_server(machine.home)) as top:
        yield f"{top}/out"


@pytest.fixture
def served(machine):
    """Starts `serve`, and gives its address."""
    with ExitStack() as servers:

        def serve():
            servers.enter_context(running(server := open_server(machine.caller(), 0)))
            return server.url.rstrip("/")

        yield serve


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
    expect(search(page, "迁移").first).to_contain_text("Chinese")
    expect(result := search(page, "outbox").first).to_contain_text("The job queue")
    result.click()
    page.click(".tyl-body >> text=Locks › Indexes")
    expect(page.locator("h2:target")).to_have_text("Indexes")
    page.click("#_-backlinks a")
    expect(page.locator("article > div h1")).to_have_text("The job queue")
    page.click("text=Show in the graph")
    click_node(page, "Locks")
    page.wait_for_url(f"{url}/notes/locks.html")

    page.click(".tyl-scheme")
    page.click(".tyl-menu >> text=Overview")
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")


def test_text_stays_text_and_every_page_fits_a_phone(box, build, page, url, served, propose_text):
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
    assert [address.rpartition(".")[2] for address in site.holding("<img src=x") if "pagefind/" not in address] == [
        "txt",
        "json",
    ]

    for top in (url, served()):
        page.goto(f"{top}/notes/n4.html")
        expect(page.locator(".tyl-body img")).to_have_js_property("naturalWidth", 40)
        for part in ("b", "p"):
            expect(search(page, "findme").first.locator(part)).to_contain_text(MARKUP)
    page.set_viewport_size({"width": 360, "height": 700})
    for address in site.files:
        if address.endswith(".html") or address.startswith("files/"):
            page.goto(f"{url}/{address}")
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address


@pytest.mark.parametrize("kind", ["built", "served"])
def test_search_puts_titles_first_and_superseded_notes_last(box, build, page, url, served, kind):
    chance = random.Random(0)
    parts = ("How to add|How to use|Add|Using", "a plugin|a theme|plugins|the theme", "|in a vault|to a vault|to git")
    titles = [" ".join(words).strip() for words in itertools.product(*(part.split("|") for part in parts))]
    titles += ["C", "C++", "To", "TO", "数据库"]
    for number, title in enumerate(titles):
        box.note(f"n{number}.md", ". ".join(chance.choices(titles, k=chance.randint(0, 9))), title=title, publish=True)
    box.note("old.md", "Webhooks: retry, retry, retry.", title="Retry", status="superseded", publish=True)
    box.note("new.md", "A webhook is retried by `renderCart`, after a while.", title="Webhooks", publish=True)
    page.goto(f"{served() if kind == 'served' else build() and url}/")
    for title in dict.fromkeys((*chance.sample(titles, 16), *titles[-5:])):
        assert search(page, title).first.locator("b").inner_text() == title
    assert search(page, "retry").locator("b").all_inner_texts() == ["Webhooks", "Retry"]
    expect(page.locator(".tyl-results a").last).to_contain_text("superseded")
    assert search(page, "webh").first.locator("b").inner_text() == "Webhooks"
    assert search(page, "cart").first.locator("b").inner_text() == "Webhooks"
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Webhooks")


def test_an_open_page_follows_its_note_and_keeps_what_is_typed(box, page, served):
    box.note("a.md", "Before.")
    page.goto(f"{(top := served())}/notes/a.html")
    page.keyboard.type("/half a wo")
    file = box.note("a.md", "After.")
    expect(page.locator(".tyl-body")).to_have_text("After.")
    page.keyboard.type("rd")
    expect(page.get_by_role("searchbox")).to_have_value("half a word")

    file = file.rename(box.vault / "b.md")
    expect(page.locator("h1")).to_have_text("b")
    assert page.url == f"{top}/notes/b.html"
    file.unlink()
    expect(page.locator("h1")).to_have_text("This note is gone")
    box.note("b.md", "Restored.")
    expect(page.locator(".tyl-body")).to_have_text("Restored.")
    page.faults[:] = [fault for fault in page.faults if "404" not in fault]


FOCUSED = """() => {
    const focused = document.activeElement, [box] = focused.getClientRects();
    const isSeen = box && focused.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
    return focused === document.body ? null : {isSeen, name: focused.ariaLabel ?? focused.innerText, to: focused.href};
}"""


def tab(page):
    page.keyboard.press("Tab")
    stop = page.evaluate(FOCUSED)
    assert not stop or stop["isSeen"], (page.url, stop)
    return stop


def tab_through(page):
    """All that the Tab key reaches. On the overview, a menu that is closed is opened and gone through."""
    stops = []
    while stop := tab(page):
        stops.append(stop)
        if stop["name"] == "Menu" and page.url.endswith("/out/index.html"):
            page.keyboard.press("Enter")
            stops += [tab(page) for _ in range(page.locator(".tyl-menu a").count())]
            page.keyboard.press("Escape")
    return stops


@pytest.mark.parametrize("width", [400, 900, 1280])
def test_every_page_is_reached_by_keyboard(box, build, page, url, width):
    for file in box.vault.rglob("*.md"):
        file.unlink()
    box.note("dream.md", "Text #tag", type="dream")
    box.note("day.md", "```\ncode\n```", type="journal", valence=0, stale_after="2020-01-01")
    box.note("old.md", "Text", stale_after="2020-01-01")
    observe(box.caller(), [Observation(Holder.USER, "tea", True)])
    pages = {f"{url}/{name}" for name in build(everything=True).files if name.endswith(".html")}
    page.set_viewport_size({"width": width, "height": 700})
    reached = [f"{url}/index.html"]
    for address in reached:
        page.goto(address)
        stops = tab_through(page)
        assert stops[0]["name"] == "Skip to content"
        reached += {stop["to"].partition("#")[0] for stop in stops if stop["to"]} - set(reached)
    assert set(reached) == pages

    page.goto(f"{url}/maps/all.html")
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("main a").first).to_be_focused()
