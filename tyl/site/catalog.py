"""What a site holds, where each thing is in it, and where a link may lead."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from tyl.host import git
from tyl.site.selection import Audience
from tyl.vault.index.file_states import ABSENT, signature, walk
from tyl.vault.notes.links import link_key, resolve_link
from tyl.vault.notes.names import slug
from tyl.vault.notes.note import Note
from tyl.vault.vault import SETTINGS_FILE, Vault

_ABOUT_NOTES = (".base", ".canvas")  # Obsidian's views name and quote other notes


class Catalog:
    def __init__(
        self, vault: Vault, audience: Audience, notes: Sequence[Note], held: Mapping[str, str] | None = None
    ) -> None:
        """`held` has the addresses that paths were given before."""
        self.vault, self.audience = vault, audience
        self.notes = {note.path: note for note in notes}
        self.addresses = _addresses(vault, notes, held or {})
        self.hides_links = audience.hides_links(vault)
        self._files: dict[str, list[str]] = defaultdict(list)
        for path in chain(walk(vault), (note.path for note in notes if note.is_shared)):
            self._files[link_key(path)].append(path)

    def attachments(self) -> Iterator[str]:
        """All that a link could lead to."""
        return filter(self._may_attach, chain.from_iterable(self._files.values()))

    def find(self, target: str, from_path: str) -> str | None:
        """The note or attachment that a link leads to, if the site may show it."""
        path = resolve_link(target, from_path, self._files.get(link_key(target), ())) if target else from_path
        return path if path and (path in self.notes or self._may_attach(path)) else None

    def _may_attach(self, path: str) -> bool:
        vault, lowered = self.vault, path.lower()
        if lowered.endswith(".md") or signature(vault, path) == ABSENT:
            return False
        if self.audience is Audience.OWNER:
            return True
        is_own = path == SETTINGS_FILE or lowered.startswith(f"{vault.folder}journal/log/")
        return not (vault.is_private(path) or is_own or (self.hides_links and lowered.endswith(_ABOUT_NOTES)))


def _addresses(vault: Vault, notes: Sequence[Note], held: Mapping[str, str]) -> dict[str, str]:
    """Of notes with one name, the first that came keeps the plain address."""
    addresses = {note.path: held[note.path] for note in notes if note.path in held}
    names = {note.path: slug(note.name) for note in notes if note.path not in held}
    uses, taken = Counter(names.values()), set(held.values())
    namesakes = _oldest_first(vault, [path for path, name in names.items() if uses[name] > 1])
    for path in dict.fromkeys((*namesakes, *names)):
        address = f"notes/{names[path]}.html"
        addresses[path] = f"notes/{names[path]}_{checksum(path)}.html" if address in taken else address
        taken.add(address)
    return addresses


def _oldest_first(vault: Vault, paths: Sequence[str]) -> list[str]:
    """By their commits, which every clone has alike. Those that are not committed yet follow."""
    if not paths:
        return []
    options = ("--reverse", "--root", "--no-renames", "--diff-filter=A", "--name-only", "--format=", "-z")
    added = git.fields(git.decode(git.attempt(vault.root, "log", *options).stdout))
    written = dict.fromkeys(sorted(paths, key=lambda path: (signature(vault, path), path)))
    return list(dict.fromkeys((*filter(written.__contains__, added), *written)))


def distinct_slugs(names: Mapping[str, str]) -> dict[str, str]:
    """A portable file name for each key, made from its name alone unless another has the same."""
    slugs = {key: slug(name) for key, name in names.items()}
    uses = Counter(slugs.values())
    return {key: name if uses[name] == 1 else f"{name}_{checksum(key)}" for key, name in slugs.items()}


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
