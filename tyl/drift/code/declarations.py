"""Where in a project a name is declared, as opposed to used, imported or talked about."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from tyl.drift.code.checkout import MAX_LINE_LENGTH, Tree
from tyl.drift.code.definitions import Definition, Role, defined, definitions, grammar, in_code, may_have_grammar
from tyl.drift.code.similarity import is_rewritten
from tyl.drift.code.verdicts import block, follows_keyword, has_word, is_test, last_name, places

MAX_PARSED_FILES = 24  # for one name, the likeliest first
MAX_COMPARED = 20

_TYPED = (
    r"\s*(?!(return|new|throw|await|else|import|using|use|from|raise|yield|case)\b)[\w@][\w\s<>\[\],.*&:?@]*[\s*&:]$"
)
# Of a Kotlin extension, a nested Ruby class, a method that a Ruby call defines, and a C typedef.
_OTHER_LEADS = r"(\bfun [^(]*\.|\b(class|module) [\w:]+::|^\s*\w+ :|^\}[\s*]*)$"
_KEY = r"[\s\[{-]*(export |ENV |ARG )?[\"']?([\w-]+\.)*$"
_FLAG = r"(?i)arg|opt|flag|long|case|==|=>|^\s*[\"']--[\w/-]+[\"']\s*([:,]|$)|^[\s\w|=*-]*\)|^\s*[\"']-\w[\"'],"
_DERIVING_PARSERS = r"(?m)^\s*(use|import|from) (clap|structopt|argh|typer|cyclopts)\b"
_ENVIRONMENT = r"(?i)(env\w*\W{1,3}((get|var|fetch)\W{1,2})?|\$\{?|export )$"
_IMPORT = r"^\s*(import|from|use|using)\s|\brequire\("
_MANIFEST = r"(^|/)((package|composer|deno)\.json|(Cargo|pyproject)\.toml|tox\.ini|setup\.cfg|go\.mod|Gemfile|Pipfile)$"
_VERSION = r"[\"'][\^~<>=]*\d+\.|version\s*="
_COMMAND = r"[\[(]\s*[\"'][a-z][\w./-]*[\"']\s*,.*[\"']--"  # ["git", "push", "--force"] passes another program's flag


def definitions_of(
    tree: Tree, symbol: str, *, minor: bool = False, module: str = ""
) -> Iterator[tuple[str, Definition]]:
    """Each definition of a symbol in a language with a grammar, outside tests first.

    `minor` adds fields. `module` keeps to the files and folders of that name.
    """
    owner, _, name = symbol.rpartition(".")
    ranked = sorted(
        (is_test(path), rank, path)
        for path, lines in tree.lines(name).items()
        if may_have_grammar(path)
        and (not owner or path in tree.lines(owner))
        and (not module or module in path.replace(".", "/").split("/"))
        and (rank := min(_likelihood(line, name) for line in lines)) < 2 + (minor or bool(owner))
    )
    for *_, path in ranked[:MAX_PARSED_FILES]:
        source = tree.read(path)
        for item in definitions(path, source) if minor else defined(path, source, symbol):
            if item.name == name:
                yield path, item


def plain_declarations(tree: Tree, symbol: str) -> list[str]:
    """The files without a grammar in which a line reads like the declaration of a symbol or a key."""
    return _files(tree, symbol, _declares, without_grammar=True)


def plain_definitions(tree: Tree, symbol: str) -> list[str]:
    """The files without a grammar in which a line reads like the head of a function or a type."""
    return _files(tree, symbol, lambda lead, rest: _defines(lead, _after_name(rest)), without_grammar=True)


def outline(path: str, source: str) -> Sequence[Definition]:
    """A file's definitions or, without a grammar, the indented blocks whose first lines read like one."""
    if grammar(path, source):
        return definitions(path, source)
    return _blocks(source)


def derived_flags(tree: Tree, flag: str) -> dict[str, str]:
    """By file, the field from which an option parser makes a flag: `dry_run` for `--dry-run`."""
    name = flag.removeprefix("--").replace("-", "_")
    members = (path for path, item in definitions_of(tree, name, minor=True) if not item.is_major)
    return {path: name for path in members if re.search(_DERIVING_PARSERS, tree.read(path))}


def literals(tree: Tree, symbol: str) -> list[str]:
    """The files that declare a flag, read an environment variable or look up a key by this name."""

    def fits(lead: str, rest: str) -> bool:
        if symbol.startswith("--"):
            return _is_own_flag(lead, rest)
        quoted = lead.endswith(('"', "'")) and rest[len(last_name(symbol)) :].startswith(('"', "'", ","))
        return quoted or (symbol.isupper() and lead.endswith(("$", "${", "env.")))

    return _files(tree, symbol, fits)


def environment_readers(tree: Tree, name: str) -> list[str]:
    return _files(
        tree,
        name,
        lambda lead, rest: bool(re.search(_ENVIRONMENT, lead) or (not lead and rest.startswith(f"{name}="))),
    )


def declares_flag(source: str, flag: str) -> bool:
    """A flag alone on its line is declared only at the start of a call; in a list it is another program's."""
    for at in places(source, flag):
        above, _, lead = source[max(at - MAX_LINE_LENGTH, 0) : at].rpartition("\n")
        is_listed = not lead.strip(" \t\"'") and not re.search(r"\(\s*([\"']-\w[\"'],)?$", above)
        if not is_listed and _is_own_flag(lead, source[at : at + MAX_LINE_LENGTH].partition("\n")[0]):
            return True
    return False


def _is_own_flag(lead: str, rest: str) -> bool:
    alone = re.search(r"(^\s*|[\"'|(]\s?|\w/|long\s*=\s*|&\w+, |[\"']-\w, )$", lead)
    return bool(alone and re.search(_FLAG, lead + rest) and not re.search(_COMMAND, lead + rest))


def is_import(line: str) -> bool:
    return bool(re.search(_IMPORT, line))


def importing(tree: Tree, symbol: str) -> set[str]:
    """The files that take this name from elsewhere."""
    return {path for path, lines in tree.lines(symbol).items() if any(map(is_import, lines))}


def uses(path: str, source: str, symbol: str) -> bool:
    """Whether a name is anywhere in a file but its comments."""
    return has_word(source, symbol) and in_code(path, source, list(places(source, symbol)))


def outside_tests(paths: Iterable[str]) -> list[str]:
    """Each path once, and those of tests only if there are no others."""
    unique = list(dict.fromkeys(paths))
    return [path for path in unique if not is_test(path)] or unique


def keyword_places(source: str, symbol: str) -> list[int]:
    """Where a name follows `def`, `class`, `func` or their like."""
    return [at for at in places(source, symbol) if follows_keyword(source[max(at - 200, 0) : at].rpartition("\n")[2])]


def reads_the_same(old: str, new: str, name: str) -> bool:
    """Whether a name is plainly still declared much as it was, which spares parsing most edited files."""

    def declarations(source: str) -> list[tuple[str, tuple[bool, int]]]:
        assigned = (at for at in places(source, name) if source[at - 1 : at + len(name) + 2] == f"\n{name} =")
        return [
            (block(source, at), (source.rfind("/*", 0, at) > source.rfind("*/", 0, at), source.count('"""', 0, at) % 2))
            for at in (*keyword_places(source, name), *assigned)[:MAX_COMPARED]
        ]

    before, after = ([], []) if "." in name else (declarations(old), declarations(new))
    is_comparable = len(before) == len(after) and 0 < len(after) < MAX_COMPARED
    return is_comparable and all(
        was_in_remark == in_remark and not is_rewritten(was, text) and was.split(name)[0] == text.split(name)[0]
        for (was, was_in_remark), (text, in_remark) in zip(before, after, strict=True)
    )


def _files(tree: Tree, symbol: str, fits: Callable[[str, str], bool], *, without_grammar: bool = False) -> list[str]:
    def counts(path: str, lead: str, rest: str) -> bool:
        is_dependency = re.search(_MANIFEST, path) and (symbol.isalnum() or re.search(_VERSION, rest))
        return not is_dependency and fits(lead, rest)

    found = [
        path
        for path, lines in tree.lines(symbol).items()
        if not (without_grammar and grammar(path))
        and any(counts(path, line[:at], line[at:]) for line in lines for at in places(line, symbol))
    ]
    likeliest = sorted(found, key=lambda path: (is_test(path), path.count("/")))[:MAX_PARSED_FILES]
    return [path for path in likeliest if uses(path, tree.read(path), symbol)]


@lru_cache(maxsize=256)
def _blocks(source: str) -> tuple[Definition, ...]:
    found, start = [], 0
    for number, line in enumerate(source.split("\n"), 1):
        words = re.finditer(r"\w+", line.partition("(")[0]) if _may_open_block(line) else ()
        heads = [word[0] for word in words if _defines(line[: word.start()], line[word.end() :])]
        if heads and has_word(line, heads[-1]) and "\n" in (text := block(source, start)):
            found.append(Definition(heads[-1], "", Role.FUNCTION, number, text))
        start += len(line) + 1
    return tuple(found)


def _may_open_block(line: str) -> bool:
    return len(line) <= MAX_LINE_LENGTH and not line.rstrip().endswith(";") and "=" not in line.partition("(")[0]


def _after_name(rest: str) -> str:
    return re.sub(r"^[\w-]+", "", rest)


def _defines(lead: str, after: str) -> bool:
    """C may have a function's type on the line above its name."""
    is_typed = after.lstrip().startswith("(") and re.match(_TYPED, lead)
    return bool(follows_keyword(lead) or is_typed or (not lead and re.fullmatch(r" ?\(\w+[ *]+\w[^;]*", after)))


def _declares(lead: str, rest: str) -> bool:
    after = _after_name(rest)
    return bool(
        _defines(lead, after)
        or (re.match(_TYPED, lead) and re.match(r"\s*[=;{]", after))
        or (re.match(_KEY, lead) and re.match(r"[\"']?\s*([:?+]?=(?!=)|:(?!:)|\]\s*$|\(\)\s*\{)", after))
        or (re.search(r"[{,]\s*\"$|<$", lead) and after.startswith(('":', ">")))
        or (re.fullmatch(r"\s+", lead) and re.match(r"(?i)\s+(\w*int|text|var\w+|bool|time|date|uuid|json|num)", after))
    )


def _likelihood(line: str, name: str) -> int:
    """From 0, a line that nearly always defines the name, to 3, one that cannot. It only saves parsing."""
    rank = 3
    for at in places(line, name):
        lead, after = line[:at], line[at + len(name) :]
        if follows_keyword(lead):
            return 0
        is_head = re.fullmatch(r"[\s\w*#,{]*", lead) and (lead.strip().startswith("export") or lead[-7:] != "return ")
        if is_head or re.search(_OTHER_LEADS, lead) or (re.match(_TYPED, lead) and re.match(r"\s*[(=;{<]", after)):
            rank = min(rank, 1)
        elif re.match(r"\s*[:=]", after):
            rank = min(rank, 1 if re.search(r"=>|function|lambda|[(=]$", after) or not line[0].isspace() else 2)
        elif lead.endswith(("(", ", ")):
            rank = min(rank, 2)
    return rank
