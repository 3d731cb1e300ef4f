"""Tell whose notes tyl 0.1 filed under a first commit, which all projects from one template share.

Only the machine that wrote them recorded the checkout. For the others, the notes' folder has the project's name.
"""

from tyl.host import git
from tyl.host.addresses import is_commit_id
from tyl.vault.git_log import file_changes
from tyl.vault.notes.reader import read_note
from tyl.vault.vault import FILED_IN, Vault

_UNDER_A_COMMIT = "^project: .?[0-9a-f]{40}"


def note_folders(vault: Vault, since: str | None = None) -> None:
    """Of the notes that have come since this commit."""
    if not (head := git.resolve(vault.root, "HEAD")) or head == since:
        return
    span = (since or git.run(vault.root, "mktree").strip(), head)
    folder = f"{vault.folder}knowledge/"
    raw = git.run(vault.root, "diff-tree", "-r", "-z", f"-G{_UNDER_A_COMMIT}", *span, "--", folder)
    files = [file for file in file_changes(raw) if file.after]
    found: dict[str, set[str]] = {}
    for file, data in zip(files, git.read_blobs(vault.root, (file.after for file in files)), strict=True):
        name, *below = file.path.removeprefix(folder).split("/")
        if below and name != "general" and is_commit_id(id := read_note(file.path, data or b"").project):
            found.setdefault(id, set()).add(name)
    for id, names in found.items():
        if not names <= set(known := vault.local.get((FILED_IN, id), [])):
            vault.local.set((FILED_IN, id), sorted(names.union(known)))
