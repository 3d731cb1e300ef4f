"""A project's files, as they are on disk or as they were at a commit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import batched, groupby
from pathlib import Path
lazy from subprocess import Popen

from tyl.drift.code.verdicts import MAX_FILE_BYTES, as_text, is_comment, is_prose, read_file, spellings
from tyl.host import git

MAX_LINE_LENGTH = 500
WORDS_PER_SEARCH = 600  # PCRE limits the size of a pattern
SAMPLED_FILES = 100
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}  # a partial clone would fetch what it lacks

_NEVER_CODE = (":!*.md", ":!*.mdx", ":!*.lock", ":!*-lock.*", ":!*.svg", ":!*.map")  # the bulk of `is_prose`
_HEAD = (
    "^([ \t]*([a-z]+([(][a-z]+[)])? )*(def|class|func|fun|fn|function|struct|enum|trait|type|interface|protocol|record"
    "|object|module)[ *]+([(][^()]*[)] |self[.])?|(export |pub )?(const|let|var|static) )"
)
_WORD = re.compile(r"\w+")


class Repository:
    """Reads a checkout's objects through one git process. History that is missing reads as empty."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._reader: Popen[bytes] | None = None
        self._commits: dict[str, str] = {}

    def output(self, *args: str, stdin: str = "") -> str:
        return git.decode(git.attempt(self.root, *args, stdin=stdin, env=OFFLINE).stdout)

    def commit_times(self, *revisions: str) -> dict[str, int]:
        """When each of these commits was made, in the order of `git rev-list`."""
        rows = self.output("rev-list", "--timestamp", *revisions, "--").splitlines()
        return {commit: int(time) for time, commit in map(str.split, rows)}

    @property
    def head(self) -> str:
        return self.commit("HEAD")

    def commit(self, revision: str) -> str:
        """The full id of a commit; empty if this clone does not have it."""
        if revision not in self._commits:
            found = re.fullmatch("HEAD|[0-9a-fA-F]{4,64}", revision) and self._object(f"{revision}^{{commit}}")
            self._commits[revision] = found[0] if found else ""
        return self._commits[revision]

    def text(self, name: str) -> str | None:
        """A file's text, by blob id or `commit:path`."""
        found = self._object(name)
        return None if found is None else as_text(found[1]) if len(found[1]) <= MAX_FILE_BYTES else ""

    def grep(self, words: Sequence[str], *where: str) -> Iterator[tuple[str, str]]:
        """The file and the line of each match of any of these whole words."""
        return self._grep(where, _whole_words(words), "-Fw", "\n".join(words))

    def grep_pattern(self, pattern: str, *where: str) -> Iterator[tuple[str, str]]:
        """`pattern` means the same to Perl and to POSIX."""
        return self._grep(where, pattern, "-E", pattern)

    def _grep(self, where: Sequence[str], pattern: str, plain_mode: str, plain: str) -> Iterator[tuple[str, str]]:
        grep = ("grep", "-I", "-z", "--no-line-number", "--no-column", "--no-recurse-submodules", "--no-color", "-f-")
        env = OFFLINE | {"GIT_LITERAL_PATHSPECS": "0"}
        result = git.attempt(self.root, *grep, "-P", *where, stdin=pattern, env=env)
        if result.status > 1:  # a git built without PCRE, which is many times slower
            result = git.attempt(self.root, *grep, plain_mode, *where, stdin=plain, env=env)
        for row in git.decode(result.stdout).split("\n"):
            path, _, line = row.partition("\0")
            if 0 < len(line) <= MAX_LINE_LENGTH:
                yield path, line.strip("\ufeff\r")

    def _object(self, name: str) -> tuple[str, bytes] | None:
        if "\n" in name:
            return None
        reader = self._reader = self._reader or git.start(self.root, "cat-file", "--batch", env=OFFLINE)
        assert reader.stdin and reader.stdout
        try:
            reader.stdin.write(git.encode(f"{name}\n"))
            reader.stdin.flush()
        except OSError:
            header = []
        else:
            header = reader.stdout.readline().split()
        if not header:  # git gives up at an object that a partial clone lacks
            self.close()
        if len(header) != 3 or not header[2].isdigit():
            return None
        return header[0].decode(), reader.stdout.read(int(header[2]) + 1)[:-1]

    def close(self) -> None:
        if self._reader:
            git.finish(self._reader)
            self._reader = None


@contextmanager
def repository(root: Path) -> Iterator[Repository]:
    repo = Repository(root)
    try:
        yield repo
    finally:
        repo.close()


class PathSet:
    """Files and their folders, none with a slash at its end."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = set(files)
        self.folders = {
            folder for home in {file[: file.rfind("/") + 1] for file in self.files} for folder in folders_above(home)
        }
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self.files | self.folders):
            self._by_name[path.rpartition("/")[2]].append(path)

    def __contains__(self, path: str) -> bool:
        return path in self.files or path in self.folders

    @cached_property
    def modules(self) -> dict[str, str]:
        """Each file by its path without any suffix, as an import names it."""
        return {
            file[: file.find(".", file.rfind("/") + 2)]: file
            for file in sorted(self.files, reverse=True)
            if "." in file[file.rfind("/") + 2 :]
        }

    def ending_in(self, end: str) -> list[str]:
        return [path for path in self._by_name.get(end.rpartition("/")[2], ()) if f"/{path}".endswith(f"/{end}")]


def folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


class Tree:
    """The files of a commit or, without one, those on disk that git does not ignore."""

    def __init__(self, repo: Repository, commit: str = "") -> None:
        self.repo = repo
        self.commit = commit
        self._lines: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def paths(self) -> set[str]:
        if self.commit:
            return set(git.fields(self.repo.output("ls-tree", "-r", "-z", "--name-only", self.commit)))
        return set(git.fields(self.repo.output("ls-files", "-z", "--cached", "--others", "--exclude-standard")))

    @cached_property
    def listed(self) -> PathSet:
        return PathSet(self.paths)

    def has(self, path: str) -> bool:
        """Whether there is such a file or, for a path that ends in a slash, such a folder."""
        if path.rstrip("/") not in self.listed:
            return False
        listed = (file for file in self.paths if file.startswith(path)) if path.endswith("/") else {path} & self.paths
        return any(self.commit or (self.repo.root / file).exists() for file in listed)

    def read(self, path: str) -> str:
        return (self.repo.text(f"{self.commit}:{path}") or "") if self.commit else read_file(self.repo.root, path)

    def search(self, symbols: Iterable[str]) -> None:
        """Look for many symbols in one pass, so that `lines` need not."""
        wanted: dict[str, list[str]] = {}
        for symbol in set(symbols) - self._lines.keys():
            self._lines[symbol] = {}
            for word in spellings(symbol):
                wanted.setdefault(word, []).append(symbol)
        for word, path, line in self._find(wanted):
            for symbol in wanted[word]:
                self._lines[symbol].setdefault(path, []).append(line)

    def lines(self, symbol: str) -> dict[str, list[str]]:
        """The lines that hold a symbol's name, by file. Prose is left out."""
        if symbol not in self._lines:
            self.search([symbol])
        return self._lines[symbol]

    @cached_property
    def heads(self) -> dict[str, list[str]]:
        """By name, the files with a line that starts as its definition would. One search finds them all, unparsed."""
        found: dict[str, list[str]] = defaultdict(list)
        named = re.compile(rf"(?:{_HEAD}|^(?=\w+ = ))(?P<name>\w+)")
        where = (self.commit or "--untracked", "--", *_NEVER_CODE)
        for name, line in self.repo.grep_pattern(f"{_HEAD}|^[A-Za-z0-9_]+ = ", *where):
            if not is_prose(path := name.removeprefix(f"{self.commit}:")) and (head := named.match(line)):
                found[head["name"]].append(path)
        return dict(found)

    def holding(self, words: Iterable[str]) -> dict[str, list[tuple[str, str]]]:
        """By word, the files and lines that hold it as it is spelled, dots and all. Prose and comments are left out."""
        found: dict[str, list[tuple[str, str]]] = {word: [] for word in words}
        for word, path, line in self._find(found):
            if _is_code(word, line):
                found[word].append((path, line))
        return found

    def lacking(self, words: Iterable[str]) -> set[str]:
        absent = set(words)
        # A sample of the files settles the common words, which would match megabytes in all of them.
        stride = len(self.paths) // SAMPLED_FILES
        for files in (sorted(self.paths)[::stride], ()) if stride > 1 else ((),):
            for word, _, line in self._find(absent, files):
                if word in absent and _is_code(word, line):
                    absent.remove(word)
        return absent

    def _find(self, words: Iterable[str], files: Sequence[str] = ()) -> Iterator[tuple[str, str, str]]:
        """Each word with each line that has it, outside prose. Without `files`, it looks in all."""
        where = (self.commit or "--untracked", "--", *(f":(literal){path}" for path in files), *_NEVER_CODE)
        for batch in batched(sorted(words), WORDS_PER_SEARCH, strict=False):
            # Splitting a line into words is many times quicker than trying each of hundreds.
            plain = {word for word in batch if word.isidentifier()}
            others = re.compile(_whole_words(word for word in batch if word not in plain))
            for name, line in self.repo.grep(batch, *where):
                if not is_prose(path := name.removeprefix(f"{self.commit}:")):
                    found = plain.intersection(_WORD.findall(line))
                    for word in found.union(others.findall(line)) - {""} if len(plain) < len(batch) else found:
                        yield word, path, line


def _whole_words(words: Iterable[str]) -> str:
    return rf"(?<!\w)(?:{_any_of(sorted(words))})(?!\w)"


def _any_of(words: Sequence[str], depth: int = 3) -> str:
    """Grouped by their first letters, so that a search tries a few branches at each place and not every word."""
    if not depth or len(words) < 2:
        return "|".join(map(re.escape, reversed(words)))
    groups = [(first, [word[1:] for word in group]) for first, group in groupby(words, key=lambda word: word[:1])]
    return "|".join(f"{re.escape(first)}(?:{_any_of(rests, depth - 1)})" for first, rests in reversed(groups))


def _is_code(word: str, line: str) -> bool:
    return not is_comment(line[: line.find(word) + 1])
