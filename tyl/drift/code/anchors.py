"""Tie a note's text to the code that it speaks of: `path#symbol`, `path` or `folder/`."""

from collections.abc import Iterable, Sequence
from itertools import chain

from tyl.drift.code.code_names import Mention, find_mentions, is_distinctive
from tyl.host.messages import progress
from tyl.host.projects import Project
from tyl.host.records import NamedTuple
lazy from tyl.drift.code.checkout import Tree, repository
lazy from tyl.drift.code.declarations import (
    definitions_of,
    derived_flags,
    environment_readers,
    importing,
    literals,
    outside_tests,
    plain_declarations,
    plain_definitions,
)
lazy from tyl.drift.code.definitions import Definition, Role, defined
lazy from tyl.drift.code.verdicts import is_test

MAX_PLACES = 3  # a common word that is declared in more files than this could mean anything
MAX_PARSED_FOR = 10  # mentions in one of many notes
MAX_PARSED_CHARACTERS = 2000
COMMIT_LENGTH = 12


class Anchored(NamedTuple):
    anchors: tuple[str, ...] = ()
    commit: str = ""
    uncommitted: bool = False  # an anchored definition has edits that `commit` does not hold


def find_anchors(project: Project, text: str) -> Anchored:
    """What `text` mentions that is in the checkout now, committed or not."""
    if not project.in_git or not (mentions := find_mentions(text)):
        return Anchored()
    with repository(project.root) as repo:
        now, head = Tree(repo), Tree(repo, "HEAD")
        if not (anchors := flattened(locate(now, mentions).values())):
            return Anchored()
        return Anchored(anchors, repo.head[:COMMIT_LENGTH], any(_is_edited(anchor, head, now) for anchor in anchors))


def _is_edited(anchor: str, head: Tree, now: Tree) -> bool:
    path, _, symbol = anchor.partition("#")
    old, new = (
        [item.text for item in defined(path, tree.read(path), symbol)] if symbol else [] for tree in (head, now)
    )
    return bool(old) and old != new


def flattened(groups: Iterable[list[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(anchor for group in groups for anchor in group))


def _search_terms(mentions: Iterable[Mention]) -> list[str]:
    ends = [mention.parts[-2:] for mention in mentions if mention.parts]
    return [term for *qualifiers, name in ends for term in (name, *chain.from_iterable(map(_owners, qualifiers)))]


def locate(tree: Tree, mentions: list[Mention]) -> dict[Mention, list[str]]:
    """The anchors of each mention that has any. One that could mean several places gets them all."""
    found = {mention: paths for mention in mentions if (paths := list(filter(_is_writable, _paths(tree, mention))))}
    names = [mention for mention in mentions if mention.parts and mention not in found]
    tree.search(_search_terms(names))
    # The files and the distinctive names in a note tell which `run` it means.
    for mention in sorted(names, key=lambda mention: not is_distinctive(mention.text) and not mention.parts[1:]):
        named_files = [anchor.partition("#")[0] for anchor in flattened(found.values())]
        nearby = [path for path in named_files if mention.marked and defined(path, tree.read(path), mention.text)]
        choices = dict.fromkeys(nearby, mention.text) or _symbols(tree, mention)
        paths = [path for path in choices if path in named_files] or outside_tests(filter(_is_writable, choices))
        if paths and (len(paths) <= MAX_PLACES or is_distinctive(mention.parts[-1])):
            found[mention] = [f"{path}#{choices[path]}" for path in paths[:MAX_PLACES]]
    return {mention: found[mention] for mention in mentions if mention in found}


def locate_all(tree: Tree, texts: Sequence[str]) -> list[tuple[str, ...]]:
    """The anchors of many notes. A long one is not worth parsing for, so its common words and members get none."""
    groups = {text: find_mentions(text) for text in texts}
    short = {text for text in texts if len(text) <= MAX_PARSED_CHARACTERS and len(groups[text]) <= MAX_PARSED_FOR}
    tree.search(_search_terms(mention for text in short for mention in groups[text]))
    return [
        flattened(locate(tree, groups[text]).values() if text in short else [_locate_plainly(tree, groups[text])])
        for text in progress(texts, "Anchoring")
    ]


def _locate_plainly(tree: Tree, mentions: list[Mention]) -> list[str]:
    """Paths, and names with a line that reads like their definition. It parses nothing, so it suits many notes."""
    anchors: list[str] = []
    for mention in mentions:
        if paths := _paths(tree, mention):
            anchors += filter(_is_writable, paths)
        elif name := _plain_name(mention):
            homes = outside_tests(filter(_is_writable, tree.heads.get(name, ())))
            anchors += [f"{path}#{name}" for path in homes] if len(homes) <= MAX_PLACES else []
    return list(dict.fromkeys(anchors))


def _plain_name(mention: Mention) -> str:
    """Empty unless the mention is sure to be a name in code."""
    name = "".join(mention.parts[-1:])
    return (
        name if name.isidentifier() and (is_distinctive(name) or (mention.called and len(mention.parts) == 1)) else ""
    )


def _paths(tree: Tree, mention: Mention) -> list[str]:
    path = mention.text.removeprefix(f"{tree.repo.root.as_posix()}/")
    if mention.called or not ("/" in path or "." in path or path[0].isupper()):
        return []
    folder = f"{path.rstrip('/')}/"
    exact = [path, folder] if "/" in path and (mention.marked or path == folder or path.count("/") > 1) else [path]
    if found := [name for name in dict.fromkeys(exact) if tree.has(name)]:
        return found
    endings = outside_tests(filter(tree.has, tree.listed.ending_in(path)))
    return endings if len(endings) == 1 and not path.isalpha() else []


def _symbols(tree: Tree, mention: Mention) -> dict[str, str]:
    """The symbol that a mention stands for in each file that declares it."""
    *qualifiers, name = [part for part in mention.parts if part not in ("self", "this", "cls", "crate")] or [""]
    if len(name) < 2:
        return {}
    if qualifiers and not mention.called and _is_module(tree, f"{qualifiers[-1]}/{name}"):
        return {}
    if qualifiers:
        return _qualified(tree, mention, qualifiers[-1], name)
    distinctive = is_distinctive(name)
    if name.startswith("--"):
        return dict.fromkeys(_shipped(literals(tree, name)), name) or derived_flags(tree, name)
    if not distinctive and not mention.marked:
        return {}
    importers = importing(tree, name)

    def is_meant(path: str, item: Definition) -> bool:
        """`json` means the imported module, not a method, a test's helper or a failed import's `json = None`."""
        if item.role is Role.VARIABLE and path in importers:
            return False
        return distinctive or not (is_test(path) or (item.owner and (item.role is Role.VARIABLE or importers)))

    if paths := [path for path, item in definitions_of(tree, name) if is_meant(path, item)]:
        return dict.fromkeys(paths, name)
    if importers and not any(file.rpartition("/")[2].startswith(f"{name}.") for file in tree.paths):
        return dict.fromkeys(_shipped(plain_definitions(tree, name)) if distinctive or mention.called else (), name)
    if name.isupper() and not distinctive:  # `PORT` may be a variable of the environment, while `SELECT` is SQL
        return dict.fromkeys(_shipped(environment_readers(tree, name)), name)
    paths = plain_declarations(tree, name)
    if (distinctive or "-" in name) and (mention.marked or "_" in name or name[0].islower()):
        paths += [path for path, _ in definitions_of(tree, name, minor=True)]
        paths += [] if mention.called else literals(tree, name)
    return dict.fromkeys(_shipped(paths), name)


def _qualified(tree: Tree, mention: Mention, qualifier: str, name: str) -> dict[str, str]:
    """`Client.get` and `client.get()` by their owner, `auth.check` by its module, `server.port` as a key."""
    for owner in _owners(qualifier):
        if owned := {path: item.symbol for path, item in definitions_of(tree, f"{owner}.{name}")}:
            return owned
    if in_module := [path for path, item in definitions_of(tree, name, module=qualifier) if not item.owner]:
        return dict.fromkeys(in_module, name)
    anywhere = definitions_of(tree, name, minor=True) if is_distinctive(name) else ()
    if (major := [path for path, item in anywhere if item.is_major]) and not importing(tree, qualifier):
        return dict.fromkeys(major, name)
    types = () if qualifier.islower() else definitions_of(tree, qualifier)
    if owners := [path for path, item in types if item.role is Role.TYPE]:
        return dict.fromkeys(owners, qualifier)  # the member is inherited or generated
    if not (mention.marked or is_distinctive(name) or is_distinctive(qualifier)):
        return {}
    symbol = f"{qualifier}.{name}"
    holders = plain_declarations(tree, qualifier)
    keys = [
        path
        for path in plain_declarations(tree, name)
        if path in holders or any(symbol in line for line in tree.lines(name)[path])
    ]
    return dict.fromkeys(_shipped(keys), symbol)


def _owners(qualifier: str) -> list[str]:
    """As it is written, and then the types that a variable may be named after: `HTTPClient` for `http_client`."""
    if not qualifier.islower():
        return [qualifier]
    first, *rest = qualifier.split("_")
    ending = "".join(map(str.capitalize, rest))
    return list(dict.fromkeys(filter(None, (qualifier, first.capitalize() + ending, first.upper() + ending))))


def _is_module(tree: Tree, path: str) -> bool:
    return bool(tree.listed.ending_in(path)) or any(f"/{module}".endswith(f"/{path}") for module in tree.listed.modules)


def _is_writable(path: str) -> bool:
    """Whether an anchor with this path would be read back as it was meant."""
    return "#" not in path and path.isprintable()


def _shipped(paths: list[str]) -> list[str]:
    return [path for path in paths if not is_test(path)]
