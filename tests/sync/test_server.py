"""Sync with git's own HTTP server on loopback."""

import itertools
import os
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.sync.clones import Clone
from tyl.host.errors import TylError
from tyl.host.files import locked
from tyl.sync.exchange import sync_in_background
from tyl.sync.remote import describe, set_remote, standing


class Handler(BaseHTTPRequestHandler):
    """Passes requests to `git http-backend`, failing as the server's `fault` says."""

    def answer(self):
        server, (path, _, query) = self.server, self.path.partition("?")
        server.on_request()
        if server.fault == "password":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="memory"')
            return self.end_headers()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        dies = server.fault.startswith("killed") and path.endswith("git-receive-pack")
        request = {"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query, "REMOTE_USER": "me"}
        request |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "GIT_PROJECT_ROOT": str(server.folder)}
        output = subprocess.run(
            ["git", "http-backend"],
            input=body[:-40] if dies and server.fault == "killed in the pack" else body,
            env={**os.environ, **request, "GIT_HTTP_EXPORT_ALL": "1"},
            capture_output=True,
        ).stdout
        if dies:
            return self.connection.shutdown(socket.SHUT_RDWR)
        return self.wfile.write(b"HTTP/1.0 200 OK\r\n" + output)

    do_GET = do_POST = answer

    def log_message(self, *_):
        """Quiet."""


@pytest.fixture
def server(machine, remote):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.folder, served.fault, served.on_request = machine.home, "", lambda: None
        served.url = f"http://127.0.0.1:{served.server_port}/{remote.name}"
        threading.Thread(target=served.serve_forever, args=(0.02,)).start()
        yield served
        served.shutdown()


@pytest.fixture
def laptop(machine, server):
    clone = Clone(machine, "laptop").start(server.url)
    clone.write("n.md", "Not yet pushed\n")
    return clone


def at_the_transfer(server, act):
    """Act once, after git has compared the branches and before the pack travels."""
    requests = itertools.count(1)
    server.on_request = lambda: next(requests) == 2 and act()


def test_two_machines_sync_and_can_write_while_they_wait_for_the_server(machine, server, laptop):
    desktop, was_free = Clone(machine, "desktop").join(server.url), []
    desktop.write("d.md", "From the desktop\n")
    desktop.sync()

    def try_the_lock():
        with locked(laptop.vault.state / "write.lock", 5):
            was_free.append(True)

    server.on_request = try_the_lock
    laptop.sync()
    desktop.sync()
    assert laptop.files() == desktop.files() and was_free


def test_a_server_that_is_down_shows_in_status(server, laptop):
    server.shutdown()
    server.server_close()
    assert "Could not fetch from http://127.0.0.1" in laptop.fails("sync")
    found = standing(laptop.vault)
    assert found.ahead == 1 and found.last_sync and "onnect" in describe(found) and laptop.is_clean()


def test_a_password_is_never_asked_for_nor_shown(machine, server, laptop):
    server.fault = "password"
    asker = machine.write("ask", '#!/bin/sh\ntouch "$HOME/asked"\necho guess\n', machine.home)
    asker.chmod(0o755)
    machine.env.update(GIT_ASKPASS=str(asker), SSH_ASKPASS=str(asker))
    laptop.git("config", "core.askPass", asker)
    sync_in_background(laptop.vault)
    assert "asks for a password" in standing(laptop.vault).failure and not (machine.home / "asked").exists()
    set_remote(laptop.vault, server.url.replace("//", "//me:hunter2@"))
    assert "hunter2" not in laptop.fails("sync") + describe(standing(laptop.vault))


@pytest.mark.parametrize("fault", ["killed in the pack", "killed before its answer"])
def test_a_push_that_is_cut_off_is_finished_by_the_next_sync(machine, remote, server, laptop, fault):
    server.fault = fault
    with pytest.raises(TylError, match="Could not push"):
        laptop.sync()
    server.fault = ""
    assert laptop.sync().pushed == (fault == "killed in the pack")
    assert machine.git("rev-parse", "main", cwd=remote) == laptop.git("rev-parse", "HEAD")
    assert standing(laptop.vault).failure is None
    machine.git("fsck", "--strict", cwd=remote)


def test_tyl_killed_mid_push_leaves_nothing_to_repair(machine, remote, server, laptop):
    at_the_transfer(server, lambda: process.kill())
    process = subprocess.Popen(["tyl", "push", "--vault", laptop.root], cwd=machine.home)
    assert process.wait(60) != 0
    laptop.sync()
    assert machine.git("rev-parse", "main", cwd=remote) == laptop.git("rev-parse", "HEAD") and laptop.is_clean()


def test_sync_goes_on_when_another_git_fetches_at_the_same_time(machine, remote, server, laptop):
    desktop = Clone(machine, "desktop").join(server.url)
    desktop.write("d.md", "From the desktop\n")
    desktop.sync()
    at_the_transfer(server, lambda: laptop.git("fetch", "-q", remote, "+refs/heads/*:refs/remotes/origin/*"))
    laptop.sync()
    assert laptop.read("d.md") == "From the desktop\n"
    assert machine.git("rev-parse", "main", cwd=remote) == laptop.git("rev-parse", "HEAD")
    assert standing(laptop.vault).failure is None


def test_sync_waits_for_another_gits_lock_and_names_one_that_stays(machine, server, laptop):
    desktop = Clone(machine, "desktop").join(server.url)
    desktop.write("d.md", "From the desktop\n")
    desktop.sync()
    lock = laptop.write(".git/refs/remotes/origin/main.lock", "")
    assert "main.lock" in laptop.fails("sync") and lock.exists()
    requests = itertools.count(1)
    server.on_request = lambda: next(requests) == 2 and lock.unlink()  # the pack is here, so a fetch is one request
    assert laptop.sync().pulled == 1
