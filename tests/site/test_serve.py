"""`tyl site serve`, as a process."""

import json
import signal
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest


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
        for path in ("/", "/notes/dear-zzsecret.html", "/graph/graph.json", "/search?q=zzsecret", "/version"):
            status, text = get(path, top)
            assert status == 403 and "zzsecret" not in text and token not in text


def test_the_token_is_on_no_command_line(box):
    browser = box.write("browser", '#!/bin/sh\necho "$1"\ncat "${1#file://}"\necho\n', box.home)
    browser.chmod(0o755)
    command = ["tyl", "site", "serve", "--port", "0", "--json", "--open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={**box.env, "BROWSER": str(browser)}) as tyl:
        said, argument, file = (tyl.stdout.readline() for _ in range(3))
        tyl.send_signal(signal.SIGINT)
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
