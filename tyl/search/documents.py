"""What goes into a search and what comes out."""

from collections.abc import Mapping

from tyl.host.records import NamedTuple

VERSION = 9  # raise it when the files of an index, or the terms of a text, change
LONGEST_TEXT = 8000  # characters that the model reads


class Document(NamedTuple):
    key: str
    title: str
    text: str
    date: str = ""  # YYYY-MM-DD, with or without a time
    keywords: str = ""  # aliases, tags and file name words, one name on each line
    facets: tuple[str, ...] = ()  # exact strings to filter by, such as "type:rule"
    cut: tuple[str, ...] = ()  # what `cut_into_terms` gives, if another process has done that already


class Filter(NamedTuple):
    all_of: tuple[tuple[str, ...], ...] = ()  # a document needs one facet of each group
    none_of: tuple[str, ...] = ()
    since: str = ""  # YYYY-MM-DD, the earliest date


class Match(NamedTuple):
    key: str
    relevance: float  # 1 for the best, and falling steeply, so that it can be multiplied by trust weights
    confident: bool
    snippet: str
    parts: Mapping[str, float]


class DamagedError(Exception):
    """A file of the index is missing, corrupt, or made for another version or model. Delete the folder and rebuild."""
