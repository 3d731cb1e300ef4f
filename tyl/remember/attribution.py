"""Whose word a draft is. Code checks only who said the quote; what it means is for a model and the user to judge."""

from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.remember.draft import Draft
from tyl.vault.events import Event, EventKind, read_events, set_apart
from tyl.vault.notes.words import around, find_quote, quote_span, urls
from tyl.vault.vault import Caller

QUOTE_WIDTH = 1000
_NOT_HEARD = (
    "It counts as the agent's, since the user did not type its quote in this session; copy their words exactly."
)


class Said(NamedTuple):
    """The user's whole sentences."""

    text: str
    time: float


def attributed(caller: Caller, draft: Draft) -> tuple[Draft, tuple[str, ...]]:
    """The draft with the user's sentences and their time if it was heard, or else with a notice and no quote."""
    if caller.is_person or not draft.quote:
        return draft, ()
    if draft.said:
        return draft._replace(quote=one_line(draft.quote, QUOTE_WIDTH)), ()
    if said := find_said(caller, draft.quote):
        return as_heard(draft, said), ()
    return draft._replace(quote=""), (_NOT_HEARD,)


def as_heard(draft: Draft, said: Said) -> Draft:
    """With the user's sentences in place of the words that the model cited, and where those stand in them."""
    quote = one_line(around(said.text, draft.quote, QUOTE_WIDTH))
    span, whole = quote_span(quote, draft.quote), quote_span(quote, quote)
    cited = f"{span.start}..{span.stop}" if span and span != whole else ""
    return draft._replace(quote=quote, cited=cited, said=said.time)


def find_said(caller: Caller, quote: str) -> Said | None:
    """Where the user last typed these words in the caller's session."""
    for message in reversed(_messages(caller)):
        if text := typed_quote(message.text, quote):
            return Said(text, message.time)
    return None


def typed_quote(message: str, quote: str) -> str:
    """The sentences that hold the quote. It may run on into a block of code, but not lie within one."""
    if not (found := find_quote(message, quote)):
        return ""
    if typed := find_quote(typed_text(message), quote):
        return typed
    is_set_apart = any(find_quote(message[start:end], quote) for start, end in set_apart(message))
    begins_apart = any(start == 0 for start, _ in set_apart(found))
    return "" if is_set_apart or begins_apart else found


def typed_text(message: str) -> str:
    """A message without what is marked as pasted or quoted."""
    edges = [0, *(edge for block in set_apart(message) for edge in block), len(message)]
    return "\n\n".join(message[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)).strip()


def untyped_urls(caller: Caller, draft: Draft) -> frozenset[str]:
    """A page that the agent read could have put these into its wording."""
    if not (named := urls(f"{draft.title}\n{draft.text}")):
        return named
    return named - urls("\n".join(typed_text(message.text) for message in _messages(caller)))


def _messages(caller: Caller) -> list[Event]:
    events = read_events(caller.vault, caller.author.session) if caller.author.session else []
    return [event for event in events if event.kind is EventKind.PROMPT and not event.scripted and not event.subagent]
