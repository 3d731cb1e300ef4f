"""Start an index anew when it is damaged. Every index is derived, so deleting it loses nothing."""

from collections.abc import Callable
from pathlib import Path

from tyl.host.files import delete_tree
from tyl.search.documents import DamagedError


def rebuilding_if_damaged[Answer](
    folder: Path, update_and_ask: Callable[[], Answer], damage: tuple[type[Exception], ...] = (DamagedError,)
) -> Answer:
    """The caller holds the index's lock. Damage to a new index is raised."""
    try:
        return update_and_ask()
    except damage:
        delete_tree(folder)
        return update_and_ask()
