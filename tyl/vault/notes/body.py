"""Find the links, the tags and the first heading in a note's body, outside code and comments."""

import re
from functools import cache
lazy from urllib.parse import unquote

lazy from markdown_it import MarkdownIt
lazy from markdown_it.rules_core import StateCore
lazy from markdown_it.rules_inline import StateInline

from tyl.host.records import NamedTuple
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.note import Link

WIKILINK = r"\[\[(?P<inside>[^\[\]\n]+)\]\]"
# After a space or at the start; letters, digits, emoji, `_`, `-` and `/`, but not digits alone.
_NOT_IN_A_TAG = r"\s\x00-,.:-@\[-^`{-\x9f\u2000-\u200c\u200e-\u206f、。，：；！？（）「」"
TAG = rf"\#(?<!\S\#)(?!\d+(?![\w/-]))(?P<tag>[^{_NOT_IN_A_TAG}]+)"


class Outline(NamedTuple):
    links: tuple[Link, ...] = ()
    tags: tuple[str, ...] = ()
    heading: str = ""


class Wikilink(NamedTuple):
    target: str  # empty in a link within the same note
    fragment: str  # a heading, or `^block`
    label: str
    embed: bool = False


def outline(body: str, first_line: int, needs_heading: bool) -> Outline:
    """markdown-it decides, but it is 20 times slower than a scan, so it runs only where the answer could differ."""
    text = without_comments(body)
    heading = _first_heading(text) if needs_heading else ""
    if heading is None:
        return parsed(body, first_line)
    if "[[" not in text and "](" not in text and "#" not in text:
        return Outline((), (), heading)
    return _scanned(text, first_line, heading) or parsed(body, first_line)


def parsed(body: str, first_line: int) -> Outline:
    links, tags, heading = [], [], ""
    blocks = _parser().parse(body)
    for index, block in enumerate(blocks):
        if block.children is None or block.map is None:
            continue
        if not heading and blocks[index - 1].type == "heading_open":
            heading = re.sub(WIKILINK, _shown, block.content)
        line = first_line + block.map[0]
        for token in block.children:
            if token.type in ("softbreak", "hardbreak"):
                line += 1
            elif token.type == "tag":
                tags.append(token.content)
            elif token.type == "wikilink":
                links.append(Link(token.meta["link"].target, line, "", token.meta["link"].embed))
            elif token.type in ("link_open", "image") and token.markup != "autolink":
                address = str(token.attrs.get("href") or token.attrs.get("src", ""))
                links.append(Link(local_target(address), line, "", token.type == "image"))
            elif token.type == "html_inline":
                line += token.content.count("\n")
    return Outline(tuple(link for link in links if link.target), tuple(tags), heading)


def local_target(address: str) -> str:
    """The file that a markdown link's address names; empty for the web and for a place in the same note."""
    return "" if re.match(r"(?i)[a-z][a-z0-9+.-]*:|//|www\.", address) else unquote(address.partition("#")[0]).strip()


def _shown(written: re.Match[str]) -> str:
    link = split_wikilink(written["inside"])
    return link.label or link.target or link.fragment


def _first_heading(body: str) -> str | None:
    """None where only markdown-it can tell."""
    text = f"\n{body}"
    if not (sign := re.search(r"#(?<!\S#)#{0,5}[ \t]|>#|\n[ \t>]*(?:-+|=+)[ \t]*(?:\n|\Z)", text)):
        return ""
    plain = _compiled(r"\n#{1,6} +([\w`][^\n#%<\[]*)(?:\n|\Z)").match(text, sign.start() - 1)
    before = text[: sign.start()]
    return plain[1].strip() if plain and "```" not in before and "~~~" not in before else None


def _scanned(body: str, first_line: int, heading: str) -> Outline | None:
    links, tags = [], []
    text, line, counted = f"\n{body}\n", first_line - 1, 0
    for found in _signs().finditer(text):
        if not (kind := found.lastgroup):
            continue
        skipped, counted = text[counted : found.start()], found.start()
        line += skipped.count("\n")
        before = skipped[skipped.rfind("\n") + 1 :]
        if kind == "unsure" or "\t" in before or "    " in before:  # the line may be code
            return None
        if kind == "tag":
            tags.append(found["tag"])
        elif target := split_wikilink(found["inside"]).target if kind == "inside" else local_target(found["address"]):
            links.append(Link(target, line, "", text[counted - 1] == "!"))
    return Outline(tuple(links), tuple(tags), heading)


@cache
def _signs() -> re.Pattern[str]:
    """What has no group gives nothing, and hides nothing either."""
    fence = r"\n```[^`\n]*+(?:\n(?![ \t]*```).*+)*+\n```(?=\n)"
    code_span = r"`[^`\n]++`(?!`)"
    special = r"\n`\\\[\]<>~"
    title = rf'"[^{special}"\#]*+"'
    html = rf"</?[a-zA-Z]\w*+(?: [\w-]++(?:=(?:{title}|\w++))?)*+ ?/?>|<https?://[^{special}\s]*+>"
    label = rf"\[(?:[^{special}\#]++|(?<=\S)\#|`[^{special}]++`(?!`)|{html})*+\]"
    link = rf"{label}\((?:(?P<address>[\w./%\#-]++)|[a-z]++:[^{special}\s()]++)(?: {title})?\)"
    unsure = r"`|\\|<(?=\S)|~~~|\]\(|>\#"
    signs = rf"{fence}|{code_span}|{WIKILINK}|{link}|{html}|{TAG}|(?P<unsure>{unsure})"
    return re.compile(rf"(?=[\n`\[\#\\<~\]>])(?:{signs})")


@cache
def _parser() -> MarkdownIt:
    # Without `reference`, a footnote that is only a link stays a link.
    return MarkdownIt("commonmark").disable(["html_block", "reference", "emphasis", "entity"]).use(obsidian_syntax)


def split_wikilink(inside: str, embed: bool = False) -> Wikilink:
    # Tables need the bar escaped.
    destination, _, label = inside.replace("\\|", "|").partition("|")
    target, _, fragment = destination.partition("#")
    return Wikilink(target.strip(), fragment.strip(), label.strip(), embed)


def obsidian_syntax(parser: MarkdownIt) -> None:
    """Drops comments, and adds the tokens `wikilink` (a Wikilink in `meta["link"]`) and `tag` (its name as content)."""
    parser.core.ruler.after("normalize", "comments", _drop_comments)
    parser.inline.ruler.before("link", "wikilink", _wikilink)
    parser.inline.ruler.push("tag", _tag)


def _drop_comments(state: StateCore) -> None:
    state.src = without_comments(state.src)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _wikilink(state: StateInline, silent: bool) -> bool:
    embed = state.src[state.pos] == "!"
    if not (link := _compiled(WIKILINK).match(state.src, state.pos + embed, state.posMax)):
        return False
    if not silent:
        token = state.push("wikilink", "", 0)
        token.content = state.src[state.pos : link.end()]
        token.meta["link"] = split_wikilink(link["inside"], embed)
    state.pos = link.end()
    return True


def _tag(state: StateInline, silent: bool) -> bool:
    if not (tag := _compiled(TAG).match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("tag", "", 0).content = tag["tag"]
    state.pos = tag.end()
    return True
