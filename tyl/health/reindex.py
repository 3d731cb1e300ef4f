"""Index on request, and get the embedding model ready."""

from contextlib import suppress

from tyl.host.errors import TylError
from tyl.host.files import cache_folder, write_atomic
from tyl.host.messages import counted
from tyl.host.records import NamedTuple
from tyl.search.search_model import NO_MODEL, current_model, wanted_model
from tyl.vault.index.freshness import drop_index, read_index
from tyl.vault.index.queries import visible_to
from tyl.vault.vault import Caller
lazy from tyl.search.model_setup import set_up_model


class Indexed(NamedTuple):
    notes: int
    model: str | None

    def __str__(self) -> str:
        return f"Indexed {counted(self.notes, 'note')}, {f'with {self.model}' if self.model else 'by keywords only'}."


def reindex(caller: Caller, *, rebuild: bool = False) -> Indexed:
    if rebuild:
        drop_index(caller.vault)
    scope = visible_to(caller)
    return read_index(
        caller.vault, lambda index: Indexed(index.count(scope), index.model.name if index.model else None)
    )


def prepare_model() -> str:
    """Download the model if it is missing. Returns what went wrong, but only the first time that it does."""
    if (name := wanted_model()).lower() == NO_MODEL or current_model():
        return ""
    try:
        set_up_model(name)
    except TylError as error:
        said = cache_folder() / "model-failure"
        with suppress(OSError):
            if said.is_file() and said.read_text() == name:
                return ""
            write_atomic(said, name, durable=False)
        return f"{error} Until then, search works on keywords."
    return ""
