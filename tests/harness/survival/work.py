"""A vault with a remote, and something to do for each command that writes."""

import os
import shlex
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.dream.dreaming import plant
from tests.harness.sandbox import Sandbox
from tests.harness.survival.forks import succeed
from tests.sessions.crystallizing.scene import Scene
from tests.sync.clones import all_objects
from tyl.host.files import locked

OPERATIONS = ("remember", "crystallize", "index", "sync", "dream", "accept", "import", "init")
KILLED = (*OPERATIONS, "erase")
# The remote is another machine, which the kill does not reach.
FAR_AWAY = "import os, sys; os.setsid(); os.execvp('git', ['git', 'receive-pack', *sys.argv[1:]])"


class Work:
    """Each operation makes something to do, and returns its command and a check for when that has succeeded."""

    def __init__(self, box):
        self.box, self.made, self.acknowledged = box, 0, set()
        self.scene, self.other = Scene(box), box.home / "other"
        succeed("init", box.vault, "--no-agents", "--machine", "laptop")
        box.git("init", "-q", "--bare", remote := box.home / "remote.git")
        box.git("remote", "add", "origin", remote)
        box.git("config", "remote.origin.receivepack", shlex.join([sys.executable, "-S", "-c", FAR_AWAY]))
        succeed("sync")
        succeed("project", "allow-all")
        box.git("clone", "-q", remote, self.other)

    def word(self):
        self.made += 1
        return f"word{self.made}x"

    def prepare(self, operation):
        return getattr(self, f"_{operation}")()

    def holders(self, word, folder="."):
        return self.box.git("grep", "-lw", word, "HEAD", "--", folder, check=False).splitlines()

    def saved_once(self, *words, folder="."):
        for word in words:
            assert len(found := self.holders(word, folder)) == 1, f"{word} is in {found}"
        self.acknowledged.update(words)

    def check_vault(self):
        box = self.box
        box.git("fsck", "--no-dangling")
        assert (changed := box.git("--no-optional-locks", "status", "--porcelain")) == "", changed
        assert not (lost := self.acknowledged - set(box.git("grep", "-hoE", "word[0-9]+x").split())), f"lost {lost}"
        notes = [path for path in box.git("ls-files", "*.md").splitlines() if not path.startswith("templates/")]
        assert succeed("index")["notes"] == len(notes)

    def _remember(self):
        word = self.word()
        return ["remember", f"The service {word} listens on port {self.made}"], lambda: self.saved_once(word)

    def _crystallize(self):
        word = self.word()
        steps = ("user", f"Add a retry to {word}"), ("edit", "upload.py"), ("agent", f"Now {word} retries.")
        self.scene.play(*steps, session=f"s{self.made}")
        return ["crystallize"], lambda: self.saved_once(word, folder="journal/sessions")

    def _index(self):
        self.box.note(f"knowledge/hand-{self.made}.md", word := self.word())
        self.box.commit()

        def check():
            assert word in succeed("recall", word)["results"][0]["snippet"]

        return ["index", *["--rebuild"] * (self.made % 2)], check

    def _sync(self):
        box, words = self.box, [self.word() for _ in range(3)]
        box.git("pull", "-q", "--ff-only", cwd=self.other)
        box.write(f"knowledge/far-{self.made}.md", words[0], self.other)
        box.write("welcome.md", f"{(self.other / 'welcome.md').read_text()}{words[1]}\n", self.other)
        box.commit(self.other)
        box.git("push", "-q", "--no-verify", cwd=self.other)
        box.note(f"knowledge/near-{self.made}.md", words[2])

        def check():
            self.saved_once(*words)
            box.git("grep", "-qw", words[2], "main", cwd=box.home / "remote.git")
            box.git("fsck", "--no-dangling", cwd=box.home / "remote.git")

        return ["sync"], check

    def _dream(self):
        merged = self._plant_twins()

        def check():
            succeed("review", "accept", "--all")
            merged()

        return ["dream"], check

    def _accept(self):
        merged = self._plant_twins()
        succeed("dream")
        return ["review", "accept", "--all"], merged

    def _plant_twins(self):
        word = self.word()
        twins = [plant(self.box, f"{word}-{days}", f"Invoice {word} is final.", days) for days in (1, 2)]
        self.box.commit()
        self.acknowledged.add(word)

        def merged():
            assert sum("status: superseded" in twin.read_text() for twin in twins) == 1

        return merged

    def _import(self):
        folder, words = self.box.home / f"old-{self.made}", [self.word() for _ in range(4)]
        for number, word in enumerate(words):
            self.box.write(f"{self.made}-{number}.md", f"The queue {word} holds {self.made + number} jobs.\n", folder)
        return ["import", "markdown", folder], lambda: self.saved_once(*words, folder="*.md")

    def _erase(self):
        word, kept = self.word(), self.word()
        secret = succeed("remember", f"The merger {word} closes in March")["name"]
        succeed("remember", f"The queue {kept} is drained at night")
        succeed("purge", secret)

        def check():
            self.saved_once(kept)
            assert word.encode() not in all_objects(self.box, self.box.vault)
            succeed("sync")  # as the printed steps say, before another machine moves the remote

        return ["purge", "--history"], check

    def _init(self):
        root = self.box.home / self.word()

        def check():
            assert succeed("remember", "It works", "--vault", root)["path"].startswith("knowledge/")
            assert self.box.git("status", "--porcelain", cwd=root) == ""
            assert "soul.md" in self.box.git("ls-tree", "-r", "HEAD", cwd=root)
            self.box.git("fsck", cwd=root)

        return ["init", root, "--no-agents"], check


@contextmanager
def new_work(folder=None, model="none"):
    """In a new home, which becomes this process's own."""
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as home:
        box = Sandbox(Path(home))
        box.env["TYL_MODEL"] = str(model)
        os.environ.clear()
        os.environ.update(box.env)
        os.chdir(box.home)
        yield Work(box)
        with locked(box.vault / ".git/tyl/worker.lock"):
            os.chdir(box.home.parent)
