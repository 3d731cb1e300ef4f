"""Write commits onto a branch without a checkout, hooks, signing or git's index."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
lazy from threading import Thread

from tyl.host import git
from tyl.host.records import NamedTuple
from tyl.vault.vault import Vault


class Blob(NamedTuple):
    """Content that git already holds."""

    id: str
    mode: str = "100644"


class Commit(NamedTuple):
    message: str
    files: Mapping[str, str | bytes | Blob | None]  # None deletes
    merges: str = ""  # a second parent


def write_commits(
    vault: Vault, branch: str, parent: str | None, commits: Sequence[Commit], *, force: bool = False
) -> list[str]:
    """Put `commits` on top of `parent` and move `branch` there; without `force`, only forwards. Returns their ids."""
    committer, ref = _committer(vault), branch if branch.startswith("refs/") else f"refs/heads/{branch}"
    stream: list[bytes] = []
    for mark, commit in enumerate(commits, 1):
        stream += (
            git.encode(f"commit {ref}\nmark :{mark}\ncommitter {committer}\n"),
            _data(commit.message),
        )
        if mark == 1 and parent:
            stream.append(f"from {parent}\n".encode())
        if commit.merges:
            stream.append(f"merge {commit.merges}\n".encode())
        for path, content in commit.files.items():
            if content is None:
                stream.append(git.encode(f"D {_quoted(path)}\n"))
            elif isinstance(content, Blob):
                stream.append(git.encode(f"M {content.mode} {content.id} {_quoted(path)}\n"))
            else:
                stream += git.encode(f"M 100644 inline {_quoted(path)}\n"), _data(content)
        stream.append(f"\nget-mark :{mark}\n".encode())
    # With --done, git refuses a stream that was cut short.
    options = ("--quiet", "--done", *(["--force"] if force else []))
    return git.run(vault.root, "fast-import", *options, stdin=b"".join([*stream, b"done\n"])).split()


def write_aside(vault: Vault, parent: str, commits: Sequence[Commit]) -> str:
    """Put `commits` on top of `parent`, on no branch. Returns the last one's id."""
    scratch = "refs/tyl/merge"
    tip = write_commits(vault, scratch, parent, commits, force=True)[-1]
    git.run(vault.root, "update-ref", "-d", scratch)
    return tip


@contextmanager
def packing(vault: Vault, texts: Iterable[str | None]) -> Iterator[None]:
    """Meanwhile store these as one pack, so that git need not write a file for each. If that fails, it does."""
    process = git.start(vault.root, "-c", "pack.compression=1", "fast-import", "--quiet", "--depth=0")
    feeding = Thread(target=git.finish, args=(process, b"".join(b"blob\n" + _data(text) for text in texts if text)))
    feeding.start()
    try:
        yield
    finally:
        feeding.join()


def _committer(vault: Vault) -> str:
    known = git.attempt(vault.root, "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
    if known.status == 0:
        return git.decode(known.stdout).strip()
    return f"tyl <tyl@localhost> {int(time.time())} {time.strftime('%z')}"


def _data(content: str | bytes) -> bytes:
    data = git.encode(content) if isinstance(content, str) else content
    return b"data %d\n%b\n" % (len(data), data)


def _quoted(path: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda special: f"\\{ord(special[0]):03o}", path) + '"'
