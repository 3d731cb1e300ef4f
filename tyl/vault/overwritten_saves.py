"""Make a save hold that was made in the middle of the user's own git work, which may reset the files as it ends."""

from collections.abc import Mapping

from tyl.host import git
from tyl.vault.merging import merge_contents, sibling_of
from tyl.vault.vault import Vault
from tyl.vault.working_tree import status

Texts = Mapping[str, str | None]  # by path; None where there is no file


def made_again(vault: Vault, before: Texts, saved: Texts, now: Texts) -> dict[str, str | None]:
    """The files to write. Where git's text and the saved one do not merge, git's is put beside it."""
    files: dict[str, str | None] = {}
    differing = [path for path in before if now[path] != saved[path]]
    edited = set(status(vault).changed) if differing else set()
    for path in differing:
        was, text, found = before[path], saved[path], now[path]
        if text is None and path in edited:  # history would not have what is deleted
            continue
        if text is None or found is None:
            files[path] = text
            continue
        own, other = merge_contents(path, None if was is None else git.encode(was), git.encode(text), git.encode(found))
        if own != other:
            beside, data = sibling_of(vault, path, other)
            files[beside] = git.decode(data)
        files[path] = git.decode(own)
    return files
