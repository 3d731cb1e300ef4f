"""Parse Obsidian's markdown. HTML in a note is text, but for a few bare tags."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from tyl.vault.notes.body import WIKILINK, obsidian_syntax

_BARE_TAG = re.compile(r"<br ?/?>|<(kbd|sub|sup|u)>([^<>\[\n]+)</\1>", re.IGNORECASE)
_BAR = "\0"  # free to stand for a bar, since markdown-it has replaced every NUL

BLOCK_PREFIX = "_"  # no heading's id starts with it

_BLOCK_ID = re.compile(r"(?:^|(?<=\s)|(?<=\]\]))\^([A-Za-z0-9-]+)\Z")
_CALLOUT = re.compile(r"\[!(?P<kind>[\w-]+)(?:\|[^\]\n]*)?\](?P<fold>[+-]?)(?P<title>.*)\n?")
# Material's name for each look, with Obsidian's other names for it.
_LOOKS = {
    "abstract": "summary tldr", "info": "todo", "tip": "hint important", "success": "check done",
    "question": "help faq", "warning": "caution attention", "failure": "fail missing", "danger": "error",
    "bug": "", "example": "", "quote": "cite",
}  # fmt: skip
_LOOK_OF = {name: look for look, names in _LOOKS.items() for name in (look, *names.split())}


def parse(body: str) -> list[Token]:
    return parser(finds_urls="://" in body or "www." in body).parse(body)


@cache
def parser(*, finds_urls: bool = False) -> MarkdownIt:
    """Looking for bare URLs stops at every `w`, so it is left out where there can be none."""
    markdown = MarkdownIt("js-default", {"breaks": True, "tasklists": True}).use(obsidian_syntax).use(footnote_plugin)
    markdown.core.ruler.before("block", "shield_bars", _shield_bars)
    markdown.core.ruler.before("inline", "restore_bars", _restore_bars)
    markdown.core.ruler.before("inline", "block_ids", block_ids)
    markdown.core.ruler.before("inline", "callouts", callouts)
    markdown.core.ruler.before("text_join", "highlights", _highlights)
    markdown.inline.ruler.push("bare_tag", _bare_tag)
    return markdown.use(gfm_autolink_plugin) if finds_urls else markdown


@cache
def title_parser() -> MarkdownIt:
    """A title is text, so `__init__.py` stays as it is; only code and links are marked up."""
    return MarkdownIt("zero").enable(["backticks", "link", "image"]).use(obsidian_syntax)


def _shield_bars(state: StateCore) -> None:
    """A table would cut `[[note|label]]` in two, and so print the name of a note that may be private."""
    if "|" in state.src:
        state.src = re.sub(WIKILINK, lambda link: re.sub(r"(?<!\\)\|", _BAR, link[0]), state.src)


def _restore_bars(state: StateCore) -> None:
    for token in state.tokens if _BAR in state.src else ():
        token.content = token.content.replace(_BAR, "|")


def _bare_tag(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "<" or not (tag := _BARE_TAG.match(state.src, state.pos, state.posMax)):
        return False
    if not silent and tag[1]:
        state.push("bare_open", tag[1].lower(), 1)
        state.push("text", "", 0).content = tag[2]
        state.push("bare_close", tag[1].lower(), -1)
    elif not silent:
        state.push("hardbreak", "br", 0)
    state.pos = tag.end()
    return True


def _highlights(state: StateCore) -> None:
    for block in state.tokens if "==" in state.src else ():
        if block.children and "==" in block.content:
            block.children = _marked(block.children)


def _marked(children: list[Token]) -> list[Token]:
    """Pairs each `==` that starts a word with the next that ends one, within the same emphasis or link."""
    marked: list[Token] = []
    openers: list[Token | None] = [None]
    for child in children:
        if child.type != "text" or "==" not in child.content:
            marked.append(child)
            openers = [*openers, None] if child.nesting > 0 else openers[: len(openers) + child.nesting] or [None]
            continue
        pieces = re.split(r"(?<!=)(==)(?!=)", child.content)
        for at, piece in enumerate(pieces):
            marked.append(token := Token("text", "", 0, content=piece))
            if at % 2 == 0:
                continue
            if (opener := openers[-1]) and not pieces[at - 1][-1:].isspace():
                opener.type, opener.tag, opener.nesting, opener.content = "mark_open", "mark", 1, ""
                marked[-1], openers[-1] = Token("mark_close", "mark", -1), None
            elif not pieces[at + 1][:1].isspace() and not re.match("[A-Za-z0-9]", pieces[at - 1][-1:]):
                openers[-1] = token  # but not in `numpy==2`
    return marked


def block_ids(state: StateCore) -> None:
    """`^id` names its list item or else its whole block; in a paragraph of its own, the block before."""
    if "^" not in state.src:
        return
    inside: list[Token] = []
    top = before = None
    for token in state.tokens:
        if token.level == 0 and token.nesting >= 0:
            before, top = top, token
        if token.nesting > 0:
            inside.append(token)
        elif token.nesting < 0:
            inside.pop()
        elif token.type == "inline" and top and (found := _BLOCK_ID.search(token.content)):
            token.content = token.content[: found.start()].rstrip()
            owner = next((block for block in reversed(inside) if block.type == "list_item_open"), top)
            if owner.type == "paragraph_open" and not token.content:
                owner = before or owner
            owner.meta["block"] = found[1].lower()
            owner.attrSet("id", BLOCK_PREFIX + found[1].lower())


def callouts(state: StateCore) -> None:
    if "[!" not in state.src:
        return
    tokens: list[Token] = []
    quotes: list[Token] = []
    for token in state.tokens:
        if token.type == "blockquote_open":
            quotes.append(token)
        elif token.type == "blockquote_close":
            token.tag = quotes.pop().tag
        elif (
            token.type == "inline"
            and [last.type for last in tokens[-2:]] == ["blockquote_open", "paragraph_open"]
            and (callout := _CALLOUT.match(token.content))
        ):
            token.content = token.content[callout.end() :]
            tokens[-1:-1] = _open_callout(quotes[-1], callout)
        tokens.append(token)
    state.tokens[:] = tokens


def _open_callout(quote: Token, callout: re.Match[str]) -> list[Token]:
    """Turns the quote into the callout's frame, and returns its title."""
    look = _LOOK_OF.get(callout["kind"].lower(), "note")
    quote.tag, tag = ("details", "summary") if callout["fold"] else ("div", "p")
    quote.attrSet("class", f"admonition {look}")
    if callout["fold"] == "+":
        quote.attrSet("open", "")
    title = callout["title"].strip() or callout["kind"].capitalize()
    return [
        Token("callout_title_open", tag, 1, attrs={"class": "admonition-title"}, level=quote.level + 1),
        Token("inline", "", 0, content=title, children=[], level=quote.level + 2),
        Token("callout_title_close", tag, -1, level=quote.level + 1),
    ]
