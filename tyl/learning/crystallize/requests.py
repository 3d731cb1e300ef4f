"""What is saved without a model: a message that is, as a whole, one explicit request to remember."""

import re

from tyl.memory.remember.draft import Draft, default_type
from tyl.storage.notes.words import sentences

_REMEMBER = r"(?i)(?:please,? )?remember(?: that |(?: this)?:\s*)(?=\S+\s+\S)"
_FROM_NOW_ON = r"(?i)from now on[,:]?\s+\S"
_REMEMBER_THAT = r"(?i)(?:please )?remember (?:that|this)[.!]*"


def requested(message: str) -> Draft | None:
    """In the user's own words. With anything else in the message, only a model can tell what was meant."""
    text = re.sub(r":\s+", ": ", message.strip())  # what "Remember:" announces may start a line
    match sentences(text):
        case [only] if opening := re.match(_REMEMBER, only):
            text = only[opening.end() :]
            type = default_type(text)
        case [only] if re.match(_FROM_NOW_ON, only):
            type = "rule"
        case [first, last] if re.fullmatch(_REMEMBER_THAT, last):
            text, type = first, default_type(first)
        case _:
            return None
    if "\n" in text or text.endswith("?"):
        return None
    return Draft(text, type, quote=message, checked=True)
