"""Know by its name the second file that a conflict left, whether tyl made it or a file syncer."""

import re

_OWN = r"-conflict-[0-9a-f]{8}"
_SYNCERS = (
    r" \([^()/]*conflicted copy[^()/]*(?:\(\d+\))?\)",  # Dropbox, Nextcloud, Obsidian Sync
    r" \((?:case|selective sync|unicode encoding|whitespace) conflict[^()/]*\)",  # Dropbox
    r"\.sync-conflict-\d{8}-\d{6}(?:-\w{7})?",  # Syncthing
    r"_conflict-\d{8}-\d{6}",  # ownCloud
    r" \(SFConflict [^()/]*\)",  # Seafile
    r"_[^_/]+_[a-z]{3}-\d\d-\d{6}-\d{4}_\w*Conflict",  # Synology Drive
    r" [(\[]conflicted(?: \d+)?[)\]]",  # pCloud
    # OneDrive adds the computer's name. These are the names that Windows and macOS give.
    r"(?-i:-(?:DESKTOP-[A-Z0-9]{7}|LAPTOP-[A-Z0-9]{8}|(?:[A-Z][^-/]*[ -])?MacBook(?:[ -](?:Air|Pro))?))(?:-\d+)?",
    # iCloud adds a number, as in "Chapter 2". After the random end of a name that tyl made, it can mean nothing else.
    r"(?-i:(?<=[a-z0-9]-[0-9a-hjkmnp-tv-z]{6})) [2-9](?=\.md$)",
)
_ANY_SIGN = r"(?i:conflict)|TOP-|MacBook| \d\.md"
_BEFORE_EXTENSION = r"(?=(?:\.[^./]*)?$)"


def original_of(path: str) -> str | None:
    """The path that a sibling was made from; None for any other file."""
    return _without(path, _OWN, *_SYNCERS)


def could_be_copy_of(path: str) -> str | None:
    """For `Plan 2.md` or `Plan-STUDY.md`: names that iCloud and OneDrive give to a copy, and a person to any note."""
    original = re.sub(r"(?: \(?\d{1,2}\)?|-[A-Z][A-Z0-9-]{1,17})(?=\.md$)", "", path)
    return original if original != path else None


def is_syncers_copy(path: str) -> bool:
    return _without(path, *_SYNCERS) is not None


def _without(path: str, *suffixes: str) -> str | None:
    if not re.search(_ANY_SIGN, path):  # every note's name is asked about
        return None
    original = re.sub(f"(?i)(?:{'|'.join(suffixes)}){_BEFORE_EXTENSION}", "", path)
    return original if original != path else None
