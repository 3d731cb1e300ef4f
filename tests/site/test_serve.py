"""`tyl site serve`, as a process."""

import json
import re
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tyl.site import articles, selection
from tyl.site.live import LiveSite


@pytest.fixture
def get(adopted):
    command = ["tyl", "site", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=adopted.home, stdout=subprocess.PIPE) as process:
        url = urlsplit(json.loads(process.stdout.readline())["url"])

        def get(path, top=url.path, **headers):
            with closing(HTTPConnection(url.hostname, url.port, timeout=60)) as connection:
                connection.request("GET", top + path[1:], headers=headers)
                answer = connection.getresponse()
                return answer.status, answer.read().decode()

        get.url = url
        yield get
        process.terminate()


def test_it_shows_the_whole_vault_to_this_machine_only(adopted, get):
    assert get.url.hostname == "127.0.0.1"
    assert "zzsecret day" in get("/notes/dear-zzsecret.html")[1]
    assert "not under <code>include</code>" in get("/notes/dear-zzsecret.html")[1]
    assert "not under" not in get("/notes/plan.html")[1]
    assert get("/" + re.search('src="../(files/.*?)"', get("/notes/plan.html")[1])[1]) == (200, "zzsecret")
    assert get("/", Host=f"localhost:{get.url.port}")[0] == 200
    for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com:80", ""):
        status, text = get("/notes/dear-zzsecret.html", Host=host)
        assert status == 403 and "zzsecret" not in text
    for path in ("/tyl.toml", "/../tyl.toml", "/%2e%2e/.git/config", "/Work/plan.md"):
        assert get(path)[0] == 404
    assert "--port" in adopted.fails("site", "serve", "--port", get.url.port)


def test_whoever_lacks_the_printed_address_is_refused(get):
    token = get.url.path.strip("/")
    assert len(token) >= 20
    for top in ("/", f"/{token[:-1]}/", f"/{token}x/", "/%C3%A9/"):
        for path in ("/", "/notes/dear-zzsecret.html", "/graph/graph.json", "/search.json?q=zzsecret", "/version.txt"):
            status, text = get(path, top)
            assert status == 403 and "zzsecret" not in text and token not in text


def test_the_token_is_on_no_command_line(box):
    browser = box.write("browser", '#!/bin/sh\necho "$1"\ncat "${1#file://}"\necho\n', box.home)
    browser.chmod(0o755)
    command = ["tyl", "site", "serve", "--port", "0", "--json", "--open"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={**box.env, "BROWSER": str(browser), "TMPDIR": str(box.home)}
    ) as tyl:
        said, argument, file = (tyl.stdout.readline() for _ in range(3))
        tyl.terminate()
    url = json.loads(said)["url"]
    assert url in file and urlsplit(url).path not in argument


def test_it_follows_edits_and_proposals_and_survives_a_broken_setting(adopted, get, propose_text):
    adopted.note("Work/plan.md", "Changed by hand.")
    assert "Changed by hand." in get("/notes/plan.html")[1]
    propose_text("Work/plan.md", "Proposed text.")
    assert "Proposed text." in get("/")[1]
    (adopted.vault / "Work/plan.md").unlink()
    assert get("/notes/plan.html")[0] == 404

    settings = (adopted.vault / "tyl.toml").read_text()
    adopted.write("tyl.toml", "include = [")
    status, text = get("/")
    assert status == 500 and "not valid TOML" in text
    adopted.write("tyl.toml", settings)
    assert get("/")[0] == 200


def page(site, address):
    return site.answer(address).content.decode()


def test_an_edit_redoes_only_the_note_that_changed(box, monkeypatch):
    for number in range(30):
        box.note(f"n{number}.md", f"See [[n{number + 1}]].")
    site, redone = LiveSite(box.caller()), []

    def watch(module, name):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda note, *more: redone.append(note.path) or real(note, *more))

    watch(articles, "read_document")
    watch(selection, "_redacted")
    box.note("n3.md", "Now [[n7]].")
    assert "notes/n7.html" in page(site, "notes/n3.html")
    assert redone == ["n3.md", "n3.md"]
    box.commit(message="Point to seven")
    assert "Point to seven" in page(site, "notes/n3.html")
    box.git("commit", "--amend", "-m", "Point elsewhere")
    assert "Point elsewhere" in page(site, "notes/n3.html") and "to seven" not in page(site, "notes/n3.html")


def test_addresses_stay_through_namesakes_renames_and_deletions(box):
    text = "\n".join(f"Line {number} of the first." for number in range(9))
    first = box.note("m/plan.md", text)
    site = LiveSite(box.caller())
    box.note("a/plan.md", "The second.", created="2020-01-01")
    box.note("twin.md", text)
    assert "of the first" in page(site, "notes/plan.html")
    first.unlink()
    assert site.answer("notes/plan.html").status == 404 and "This note is gone" in page(site, "notes/plan.html")
    box.note("m/plan.md", text)
    box.commit()
    assert "of the first" in page(site, "notes/plan.html")
    first.unlink()
    box.note("m/scheme.md", f"{text} Edited.")
    box.commit()
    assert site.answer("notes/plan.html").moved_to == "notes/scheme.html"


def test_an_uncommitted_rename_in_the_project_is_shown_and_a_waiting_repair_is_linked(box):
    app = box.project(files={"auth.py": "def validate_key(key):\n    return lookup(key).is_live()\n"})
    address = f"notes/{box.tyl('remember', 'Call `validate_key` in auth.py', cwd=app)['name']}.html"
    box.settle()
    site = LiveSite(box.caller())
    assert "out of date" not in page(site, address)
    box.write("auth.py", "def verify_api_key(key):\n    return lookup(key).is_live()\n", app)
    assert "<code>verify_api_key</code> in changes that are not committed" in page(site, address)
    box.commit(app)
    box.tyl("drift", "--propose", cwd=app)
    (repair,) = re.findall(r'href="../index.html#(.*?)">A repair is waiting', page(site, address))
    assert f'id="{repair}"' in page(site, "index.html")


def test_search_finds_what_recall_finds_and_shows_no_secret(box):
    for name, text in {"a": "Webhooks are retried.", "b": "Retry <private>zzsecret</private> twice", "c": "No"}.items():
        box.note(f"{name}.md", text)
    site = LiveSite(box.caller())
    recalled = [f"notes/{hit['name']}.html" for hit in box.tyl("recall", "how to retry a webhook")["results"]]
    found = json.loads(site.answer("search.json", "how to retry a webhook").content)
    assert [each["page"] for each in found][: len(recalled)] == recalled and len(recalled) >= 2
    assert "<mark>retried.</mark>" in found[0]["excerpt"] and "zzsecret" not in str(found)


def test_it_shows_the_shared_notes_of_its_project_and_a_built_site_does_not(box):
    app = box.project()
    box.note("knowledge/own.md", "Mine.")
    box.note(app / ".tyl/pnpm.md", "Install with zzpnpm. See [[why]] and [[own]].", type="rule", publish=True)
    box.note(app / ".tyl/why.md", "It is quick.")
    box.commit(app)
    site = LiveSite(box.caller(app))
    page = site.answer("notes/pnpm.html").content.decode()
    assert (
        "from Test User" in page
        and "Edit by hand" in page
        and "notes/why.html" in page
        and "notes/own.html" not in page
    )
    assert (
        b"notes/pnpm.html" in site.answer("index.html").content.partition(b'id="rules"')[2].partition(b"</section>")[0]
    )
    assert b"pnpm.html" in site.answer("search.json", "zzpnpm").content
    box.note(app / ".tyl/why.md", "It saves room.")
    assert b"saves room" in site.answer("notes/why.html").content
    box.tyl("site", "build", "--all", "--out", box.home / "built", cwd=app)
    assert box.run("grep", "-r", "zzpnpm", box.home / "built", check=False).stdout == ""
    box.settle()
