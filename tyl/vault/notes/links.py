"""Decide which file a link means, as Obsidian does."""

import posixpath
import unicodedata
from collections.abc import Sequence

from tyl.vault.notes.note import SHARED_FOLDER, layer_of


def link_key(target_or_path: str) -> str:
    """What a link and every file that it could mean have in common."""
    return _folded(target_or_path).rpartition("/")[2]


def resolve_link(target: str, from_path: str, candidates: Sequence[str]) -> str | None:
    """The one among the vault paths with the target's `link_key` that a link in `from_path` leads to.

    A link in the vault may lead to a shared note, but never the other way round.
    """
    layer = layer_of(from_path)
    if target.startswith(f"{SHARED_FOLDER}/"):
        candidates = list(filter(layer_of, candidates))
    candidates = [path for path in candidates if layer_of(path) == layer] or ([] if layer else candidates)
    if len(candidates) == 1 and "/" not in target and "\\" not in target:  # as for nearly all links
        return candidates[0]
    wanted, here = _folded(target), posixpath.dirname(_folded(from_path))
    folded = {path: _folded(path) for path in candidates}
    beside = posixpath.normpath(posixpath.join(here, wanted))
    if wanted.startswith(("./", "../")):
        found = [path for path in candidates if folded[path] == beside]
    else:
        from_root = posixpath.normpath(wanted).lstrip("/")
        found = (
            [path for path in candidates if folded[path] == from_root]
            or [path for path in candidates if folded[path] == beside]
            or [path for path in candidates if folded[path].endswith(f"/{wanted}")]
        )

    def distance(path: str) -> tuple[bool, bool, bool, int, str]:
        is_below = folded[path].startswith(f"{here}/")
        is_spelled_alike = path.removesuffix(".md").endswith(target.removesuffix(".md").rpartition("/")[2])
        return not is_below, not path.lower().endswith(".md"), not is_spelled_alike, len(path), path

    return min(found, key=distance, default=None)


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path.strip().replace("\\", "/").casefold()).removesuffix(".md")
