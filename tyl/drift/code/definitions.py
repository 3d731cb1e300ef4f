"""The functions, types, variables and fields that a source file defines, read with tree-sitter."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path

lazy from tree_sitter import Language, Node, Parser, Query, QueryCursor

from tyl.host.records import NamedTuple

_FUNCTION_VALUES = {"arrow_function", "function_expression", "generator_function", "lambda", "func_literal"}
_FUNCTIONS = {
    *_FUNCTION_VALUES, "function_definition", "function_declaration", "generator_function_declaration",
    "method_definition", "method_declaration", "function_item",
}  # fmt: skip
# The nodes that own what is defined inside them, and the field that holds the owner's name. A query can add
# to these with `@owner`, and to the functions with `@scope`.
_OWNERS = {
    "impl_item": "type",
    "method_declaration": "receiver",
    **dict.fromkeys((
        "class_definition", "class_declaration", "abstract_class_declaration", "class", "interface_declaration",
        "enum_declaration", "type_alias_declaration", "type_spec", "struct_item", "enum_item", "trait_item",
    ), "name"),
}  # fmt: skip


class Role(StrEnum):
    FUNCTION = "function"
    TYPE = "type"
    VARIABLE = "variable"
    FIELD = "field"
    PARAMETER = "parameter"


class Definition(NamedTuple):
    name: str
    owner: str  # the class or type that it belongs to
    role: Role
    line: int
    text: str

    @property
    def symbol(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def bases(self) -> list[str]:
        """The classes that a class extends, or the types that a Go struct embeds."""
        if self.role is not Role.TYPE:
            return []
        if re.match(r"\w+(\[.*\])? (struct|interface) \{", self.text):
            return re.findall(r"(?m)^\s+\*?(?:\w+\.)?(\w+)\s*(?://.*)?$", self.text)
        head = re.split(r"\{|:\s*(?:#.*)?\n|: (?![A-Z]|public )", self.text, maxsplit=1)[0]
        return [word for word in re.findall(r"\b_?[A-Z]\w*", head) if word != self.name]

    @property
    def is_major(self) -> bool:
        """Whether its bare name means it. Fields and parameters share their names with much else."""
        return self.role not in (Role.FIELD, Role.PARAMETER)


class CodeScope(NamedTuple):
    end: int
    owner: str
    local: bool  # a function stands between here and the owner


class Grammar(NamedTuple):
    module: str
    queries: tuple[str, ...]
    entry: str = "language"


_SHELL = Grammar("bash", ("bash",))
_PYTHON = Grammar("python", ("python",))
_JAVASCRIPT = Grammar("javascript", ("javascript", "javascript-only"))
_RUBY = Grammar("ruby", ("ruby",))
_GRAMMARS = {
    **dict.fromkeys(("py", "pyi"), _PYTHON),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), _JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), Grammar("typescript", ("javascript", "typescript"), "language_typescript")),
    "tsx": Grammar("typescript", ("javascript", "typescript"), "language_tsx"),
    "go": Grammar("go", ("go",)),
    "rs": Grammar("rust", ("rust",)),
    **dict.fromkeys(("sh", "bash", "zsh"), _SHELL),
    "java": Grammar("java", ("java",)),
    **dict.fromkeys(("kt", "kts"), Grammar("kotlin", ("kotlin",))),
    "cs": Grammar("c_sharp", ("c_sharp",)),
    **dict.fromkeys(("rb", "rake"), _RUBY),
    "php": Grammar("php", ("php",), "language_php"),
    "swift": Grammar("swift", ("swift",)),
    "c": Grammar("c", ("c",)),
    **dict.fromkeys(("h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"), Grammar("cpp", ("c", "cpp"))),
}
_INTERPRETERS = {"sh": _SHELL, "python": _PYTHON, "node": _JAVASCRIPT, "ruby": _RUBY}


def definitions(path: str, source: str) -> tuple[Definition, ...]:
    """All that a file defines, less local variables; nothing for a language without a grammar."""
    language = grammar(path, source)
    return _definitions(language, source) if language else ()


def defined(path: str, source: str, symbol: str) -> list[Definition]:
    """What `name` or `Owner.name` means in one file."""
    owner, _, name = symbol.rpartition(".")
    found = [item for item in definitions(path, source) if item.name == name] if name in source else []
    if owner:
        return [item for item in found if item.owner == owner and item.role is not Role.PARAMETER]
    return [item for item in found if item.is_major]


@cache
def _query(language: Grammar) -> Query:
    files = (Path(__file__).with_name("queries") / f"{name}.scm" for name in language.queries)
    kinds = (kind for kind in (*_FUNCTIONS, *_OWNERS) if loaded(language).id_for_node_kind(kind, True))
    scopes = "".join(f"({kind}) @scope" for kind in set(kinds))
    return Query(loaded(language), "".join(file.read_text(encoding="utf-8") for file in files) + scopes)


@lru_cache(maxsize=256)
def _definitions(language: Grammar, source: str) -> tuple[Definition, ...]:
    root = parse(language, source)
    found = list(_captured(language, root, 1))
    if root.has_error:  # half an edit, or syntax newer than the grammar, can hide all that follows it
        line, seen = 1, {(item.line, item.name) for item in found}
        for statement in re.split(r"(?m)^(?=[A-Za-z])", source):
            apart = _captured(language, parse.__wrapped__(language, statement), line)
            found += [item for item in apart if (item.line, item.name) not in seen]
            line += statement.count("\n")
    return tuple(found)


def _captured(language: Grammar, root: Node, first_line: int) -> Iterator[Definition]:
    # One sweep in the order of the text, since asking a node for its parent walks down from the root each time.
    found = [
        (node, label, captures.get("name"), captures.get("_owner"))
        for _, captures in QueryCursor(_query(language)).matches(root)
        for label, [node] in captures.items()
        if label != "name" and not label.startswith("_")
    ]
    scopes = [CodeScope(root.end_byte + 1, "", local=False)]
    found.sort(key=lambda row: (row[0].start_byte, -row[0].end_byte, not row[2]))
    for node, label, names, qualifiers in found:
        while scopes[-1].end <= node.start_byte:
            scopes.pop()
        if not names:
            scopes.append(_entered(scopes[-1], node, "name" if label == "owner" else _OWNERS.get(node.type)))
            continue
        [name], (_, owner, local) = names, scopes[-1]
        if node.type == "method_declaration":
            owner = _entered(scopes[-1], node, _OWNERS[node.type]).owner
        elif qualifiers:
            owner = _owner_name(qualifiers[0])
        if (role := _role(node, Role(label), local)) is None:
            continue
        if node.type == "assignment_expression":  # `Route.prototype.get =` and `app.get =` name their owner
            member = re.match(
                r"(?!(?:module\.)?exports\.|this\.)(?:\w+\.)*?(\w+)(?:\.prototype)?\.\w+\s*=", _text(node)
            )
            owner = member[1] if member else owner
        elif local and label in (Role.FUNCTION, Role.TYPE, Role.VARIABLE):
            owner = ""
        word = _text(name).lstrip("#:@").rstrip("?!=")  # as prose has it
        yield Definition(word, owner, role, first_line + name.start_point[0], _text(node))


def _role(node: Node, captured: Role, local: bool) -> Role | None:
    """What is assigned decides what an assignment defines; an import or a local variable defines nothing."""
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    while value is not None and value.type == "assignment_expression":
        value = value.child_by_field_name("right")
    if value is not None and captured is not Role.PARAMETER:
        if value.type in _FUNCTION_VALUES:
            return Role.FUNCTION
        if captured is Role.VARIABLE and (value.text or b"").startswith((b"require(", b"await import(")):
            return None
    if node.type == "function_expression" and node.parent and node.parent.type in ("pair", "variable_declarator"):
        return Role.FIELD  # `get: function getRouter()` is not called by its own name
    if node.type == "assignment_expression" and not local:
        return Role.VARIABLE
    return None if captured is Role.VARIABLE and local else captured


def _entered(outer: CodeScope, node: Node, field: str | None) -> CodeScope:
    if not field or not (name := node.child_by_field_name(field)):
        return CodeScope(node.end_byte, outer.owner, local=True)
    return CodeScope(node.end_byte, _owner_name(name), local=node.type in _FUNCTIONS)


def _owner_name(node: Node) -> str:
    """`(s *Server[T])` and `io::Reader<R>` are named by their last word before any type arguments."""
    return "".join(re.findall(r"\w+", re.split(r"[<\[]", _text(node))[0])[-1:])


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def grammar(path: str, source: str = "") -> Grammar | None:
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    if stem:
        return _GRAMMARS.get(suffix.lower())
    interpreter = re.match(r"#!.*\b(?:ba|z|da|k)?(sh|python|node|ruby)[\d.]*\b", source)
    return _INTERPRETERS[interpreter[1]] if interpreter else None


def may_have_grammar(path: str) -> bool:
    """A script without a suffix tells its language only in its first line."""
    return bool(grammar(path)) or "." not in path.rpartition("/")[2]


@cache
def loaded(language: Grammar) -> Language:
    return Language(getattr(import_module(f"tree_sitter_{language.module}"), language.entry)())


@lru_cache(maxsize=4)
def parse(language: Grammar, source: str) -> Node:
    return Parser(loaded(language)).parse(source.encode()).root_node


def is_garbled(path: str, source: str) -> bool:
    """Whether the grammar could not read all of a file, so that a definition may have been missed."""
    language = grammar(path, source)
    return language is not None and parse(language, source).has_error


def in_code(path: str, source: str, places: list[int]) -> bool:
    """Whether any of these offsets is outside comments and docstrings."""
    if not (language := grammar(path, source)):
        return bool(places)
    root = parse(language, source)
    offsets = (place if source.isascii() else len(source[:place].encode()) for place in places)
    return not all(_is_remark(root.descendant_for_byte_range(offset, offset + 1)) for offset in offsets)


def _is_remark(node: Node | None) -> bool:
    if node is not None and node.type == "string_content":
        statement = node.parent and node.parent.parent
        return statement is not None and statement.type == "expression_statement"
    return node is not None and "comment" in node.type
