"""What claims are checked against: today's files first, and history for the cause and the successor."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import batched

from tyl.drift.claims.manifests import manifests_among
from tyl.drift.claims.markdown_lines import MarkdownLine, Phrase
from tyl.drift.code.checkout import WORDS_PER_SEARCH, PathSet, Repository, Tree, folders_above
from tyl.drift.code.project_history import ProjectHistory, Step
from tyl.drift.code.verdicts import Fate, Verdict, is_prose, is_test
from tyl.drift.findings import FindingKind, when
from tyl.host import git
from tyl.host.records import NamedTuple

SEARCHED_BYTES = 30_000_000  # of old versions; a longer history is sampled evenly
MAX_VERSION_BYTES = 400_000
MAX_MANIFESTS = 60  # whose history is read
BLOBS_PER_SEARCH = 700  # Windows limits the length of a command

_NOT_CODE = r"(?i)\.(png|jpe?g|gif|ico|webp|pdf|woff2?|ttf|mp[34]|zip|gz|jar|wasm|dll|meta|json[cl]?|xml|html?|s?css)$"
UNEXPLAINED = Verdict(Fate.MISSING)


class Flaw(NamedTuple):
    """A false claim."""

    line: MarkdownLine
    span: Phrase  # the words that are false
    kind: FindingKind
    statement: str  # what is so, without its cause or a full stop
    cause: Verdict = UNEXPLAINED
    successor: str | None = None
    replacement: str | None = None  # for `span`, only if it is sure to make the line true
    mention: str = ""  # if the claim is about something other than `span`

    @property
    def message(self) -> str:
        return f"{self.statement}{when(self.cause) if self.cause.commit else ''}."


class OldVersion(NamedTuple):
    path: str
    at: int  # the step that replaced it
    blob: str


class CodeEvidence:
    """Each part is read when a check first asks for it."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self.now = Tree(repo)
        self.history = ProjectHistory(repo)

    @cached_property
    def files(self) -> set[str]:
        return self.now.paths - {path for path, edit in self.history.uncommitted.edits.items() if not edit.after}

    @cached_property
    def present(self) -> PathSet:
        return PathSet(self.files)

    @cached_property
    def removed(self) -> PathSet:
        """The files that history has deleted, and their folders."""
        return PathSet({path for step in self.steps for path, edit in step.edits.items() if not edit.after})

    @cached_property
    def steps(self) -> list[Step]:
        return self.history.since("")

    @cached_property
    def versions(self) -> dict[str, list[OldVersion]]:
        """Of each file that has ever changed, the latest first."""
        found = defaultdict(list)
        for at, step in reversed(list(enumerate(self.steps))):
            for path, edit in step.edits.items():
                if edit.before:
                    found[path].append(OldVersion(path, at, edit.before))
        return dict(found)

    @cached_property
    def manifests(self) -> dict[str, str]:
        """The text of each, the outermost first."""
        return {path: self.now.read(path) for path in manifests_among(self.files)}

    @cached_property
    def changed_manifests(self) -> list[str]:
        return [path for path in manifests_among(self.versions) if not is_test(path)][:MAX_MANIFESTS]

    def last_version(self, path: str, holds: Callable[[str], bool], tries: int = 12) -> OldVersion | None:
        """The version after which something stopped being true of a file. Long histories are sampled, then halved."""
        versions, newer = self.versions.get(path, []), -1
        samples = dict.fromkeys((*range(0, len(versions), len(versions) // tries + 1), len(versions) - 1))
        for older in samples if versions else ():
            if holds(self.history.text(versions[older].blob)):
                while older - newer > 1:
                    middle = (older + newer) // 2
                    newer, older = (
                        (newer, middle) if holds(self.history.text(versions[middle].blob)) else (middle, older)
                    )
                return versions[older]
            newer = older
        return None

    def cause(self, version: OldVersion) -> Verdict:
        step = self.steps[version.at]
        return Verdict(Fate.GONE, commit=step.commit, time=step.time)

    def text_after(self, version: OldVersion) -> str:
        return self.history.text(self.steps[version.at].edits[version.path].after)

    def ignored(self, paths: Collection[str]) -> set[str]:
        """git stops at a path that is beyond a link or in a submodule, so those count as ignored too."""
        beyond = {path for path in paths if any(part in self.files for part in folders_above(path))}
        asked = "".join(f"./{path}\0" for path in paths if path not in beyond)
        options = ("check-ignore", "--no-index", "-z", "--stdin")
        found = (
            git.attempt(self.repo.root, *options, stdin=asked, env={"GIT_LITERAL_PATHSPECS": "0"}) if asked else None
        )
        return beyond | {path.removeprefix("./") for path in git.fields(git.decode(found.stdout if found else b""))}

    def once_in(self, words: Collection[str]) -> dict[str, list[OldVersion]]:
        """By word, the old versions of source files that hold it, the latest first."""
        found = defaultdict(list)
        for some_words in batched(sorted(words), WORDS_PER_SEARCH, strict=False):
            for blobs in batched(self._sample, BLOBS_PER_SEARCH, strict=False):
                rows = self.repo.grep(some_words, "--only-matching", *blobs)
                for blob, word in dict.fromkeys(rows):
                    found[word].append(self._sample[blob])
        return {word: sorted(versions, key=lambda version: -version.at) for word, versions in found.items()}

    @cached_property
    def _sample(self) -> dict[str, OldVersion]:
        """Each file's last old version, and as many of the others as can be searched in a moment."""
        sources = [versions for path, versions in self.versions.items() if _is_source(path)]
        latest = "".join(f"{versions[0].blob}\n" for versions in sources)
        rows = self.repo.output("cat-file", "--batch-check=%(objectsize)", stdin=latest).splitlines()
        sized = [(int(row), versions) for row, versions in zip(rows, sources, strict=False) if row.isdigit()]
        sized = [pair for pair in sized if pair[0] <= MAX_VERSION_BYTES]
        stride = sum(size * len(versions) for size, versions in sized) // SEARCHED_BYTES + 1
        return {version.blob: version for _, versions in sized for version in versions[::stride]}


def _is_source(path: str) -> bool:
    return not (is_prose(path) or (is_test(path) and "conftest" not in path) or re.search(_NOT_CODE, path))
