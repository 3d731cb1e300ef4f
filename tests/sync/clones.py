"""Several clones of one vault, each driven in the test's process or through the command line."""

import subprocess

from tyl.sync.exchange import sync
from tyl.sync.joining import join
from tyl.sync.remote import set_remote
from tyl.vault.setup import set_up_vault
from tyl.vault.vault import USER, Caller, Vault

TOKEN = "ghp_" + "Zk3vQ8mW2xT7bN5cR9dL4fH6jP1sY0aGuE8i"


class Clone:
    def __init__(self, box, name):
        self.box, self.name, self.root = box, name, box.home / name

    def start(self, remote=None):
        set_up_vault(self.root, self.name)
        if remote:
            set_remote(self.vault, str(remote))
            self.sync()
        return self

    def join(self, remote):
        join(self.root, str(remote), self.name)
        return self

    @property
    def vault(self):
        return Vault(self.root)

    def caller(self, author=USER):
        return Caller(self.vault, None, author)

    def sync(self, **halves):
        return sync(self.vault, **halves)

    def tyl(self, *args, **options):
        return self.box.tyl(*args, "--vault", self.root, **options)

    def says(self, *args, **options):
        return self.box.run("tyl", *args, "--vault", self.root, **options).stdout

    def fails(self, *args, **options):
        return self.box.fails(*args, "--vault", self.root, **options)

    def git(self, *args, **options):
        return self.box.git(*args, cwd=self.root, **options)

    def commit(self, **options):
        """With plain git, past the hooks."""
        self.git("add", "-A")
        self.git("-c", "core.hooksPath=none", "commit", "-q", "--allow-empty", "-m", "By plain git", **options)

    def write(self, path, text):
        return self.box.write(path, text, self.root)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def files(self):
        found = (file for file in self.root.rglob("*") if ".git" not in file.parts and file.is_file())
        return {file.relative_to(self.root).as_posix(): file.read_bytes() for file in found}

    def siblings(self):
        return sorted(path for path in self.files() if "-conflict-" in path)

    def is_clean(self):
        return not self.git("status", "--porcelain")


def bare(box, name="memory.git"):
    box.git("init", "-q", "--bare", name, cwd=box.home)
    return box.home / name


def all_objects(box, repo):
    """Everything that a repository stores, reachable or not."""
    command = ["git", "cat-file", "--batch", "--batch-all-objects"]
    return subprocess.run(command, cwd=repo, env=box.env, capture_output=True, check=True).stdout
