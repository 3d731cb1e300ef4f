"""Where the project's copy of a note may differ from the one that also stays in the vault."""

import re

from tyl.host.secrets.redact import redact
from tyl.vault.notes.body import WIKILINK
from tyl.vault.notes.comments import without_comments

PRIVATE_NOTE = "(a private note)"

_MARKDOWN_LINK = r"!?\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]\((?P<address>(?:[^()\n]|\([^()\n]*\))+)\)"
_LINK_DEFINITION = r"(?m:^ {0,3}\[[^\[\]\n]+\]: *(?P<defined><[^<>\n]+>|\S+).*)"
ANY_LINK = rf"!?{WIKILINK}|{_MARKDOWN_LINK}|{_LINK_DEFINITION}|(?P<bare><?obsidian://[^\s>]+>?)"

_CHANGEABLE = rf"\[REDACTED[^\]]*\]|{ANY_LINK}|(?<![\w/.:])(?:/|[A-Z]:\\)\S+"


def is_copy(shared: str, own: str) -> bool:
    """Whether two bodies differ only in links, folders, comments and private passages."""
    marked = re.sub(_CHANGEABLE, "\0", without_comments(redact(own).text))
    pieces, rest = "".join(marked.split()).split("\0"), "".join(shared.split())
    if len(pieces) == 1 or len(shared) > len(own) + len(PRIVATE_NOTE) * (len(pieces) - 1):
        return pieces == [rest]
    if not rest.startswith(pieces[0]):
        return False
    place = 0
    for piece in pieces[:-1]:
        if (start := rest.find(piece, place)) < 0:
            return False
        place = start + len(piece)
    return rest.endswith(pieces[-1], place)
