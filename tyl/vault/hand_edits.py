"""Commit what the user changed in Obsidian or an editor, holding back files with secrets."""

from contextlib import suppress
from typing import NamedTuple

from tyl.host import git
from tyl.host.files import is_plain
from tyl.host.messages import counted
from tyl.host.secrets.redact import find_secrets
from tyl.vault.commits import Change, commit_files, commit_message, commit_waiting, writing
from tyl.vault.vault import USER, Vault
from tyl.vault.working_tree import obstacle, status
lazy from tyl.vault.git_log import file_changes

PIECE_BYTES = 1_000_000
OVERLAP_BYTES = 20_000  # more than the longest secret, a private key


class HeldBack(NamedTuple):
    path: str
    line: int
    kind: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line} holds a secret ({self.kind}); remove it, or mark the line with tyl:allow."


class HandEdits(NamedTuple):
    commit: str | None
    paths: tuple[str, ...]
    held_back: tuple[HeldBack, ...]


def secret_in(path: str, data: bytes) -> HeldBack | None:
    secrets = find_secrets(git.decode(data)) if _is_text(path, data) else []
    return HeldBack(path, secrets[0].line, secrets[0].kind) if secrets else None


def hold_back_staged(vault: Vault, index_file: str | None) -> tuple[list[HeldBack], bool]:
    """Take files with secrets out of the commit that plain git is making, and say whether it should go on.

    `git commit -a` and `git commit FILE` stage into an `index_file` of their own.
    """
    env = {"GIT_INDEX_FILE": index_file} if index_file else None
    raw = git.run(vault.root, "diff", "--cached", "--raw", "--no-abbrev", "--no-renames", "-z", env=env)
    staged = {change.path: change.after for change in file_changes(raw)}
    checked = {path: blob for path, blob in staged.items() if blob and not vault.is_private(path)}
    contents = zip(checked, git.read_blobs(vault.root, checked.values()), strict=True)
    secrets = [found for path, data in contents if (found := secret_in(path, data or b""))]
    # Leaving a file out of a merge would drop the other side's change to it.
    if not secrets or len(secrets) == len(staged) or obstacle(vault):
        return secrets, not secrets
    paths = git.joined(secret.path for secret in secrets)
    git.run(vault.root, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=paths, env=env)
    return secrets, True


def edited_paths(vault: Vault) -> list[str]:
    """Changed files that tyl may commit. A folder in git's list is a repository of its own."""
    return [path for path in status(vault).changed if not vault.is_private(path) and not path.endswith("/")]


def held_back(vault: Vault, paths: list[str]) -> list[HeldBack]:
    return [found for path in paths if (found := _secret_in_file(vault, path))]


def _is_text(path: str, start: bytes) -> bool:
    return path.lower().endswith(".md") or b"\0" not in start[:8000]


def _secret_in_file(vault: Vault, path: str) -> HeldBack | None:
    """In pieces, since a video or a log in the vault may be larger than memory."""
    if not (vault.root / path).is_file() or not is_plain(vault.root / path):
        return None
    with suppress(FileNotFoundError), open(vault.root / path, "rb") as file:  # an editor may have moved it just now
        lines_before, overlap = 0, b""
        while piece := file.read(PIECE_BYTES) + file.readline(PIECE_BYTES):
            if not _is_text(path, piece := overlap + piece):
                break
            if found := secret_in(path, piece):
                return found._replace(line=lines_before + found.line)
            overlap = piece[-OVERLAP_BYTES:]
            lines_before += piece.count(b"\n") - overlap.count(b"\n")
    return None


def commit_hand_edits(vault: Vault) -> HandEdits:
    """All in one commit, so that git sees a rename as one."""
    with writing(vault):
        commit_waiting(vault)
        edited = edited_paths(vault)
        held = {secret.path: secret for secret in held_back(vault, edited)}
        paths = tuple(path for path in edited if path not in held)
        commit = None
        if paths:
            subject = f"Edit by hand: {paths[0] if len(paths) == 1 else counted(len(paths), 'file')}"
            commit = commit_files(vault, paths, commit_message(vault, Change(subject, "edit", USER)))
        return HandEdits(commit, paths, tuple(held.values()))
