"""Make a vault, adopt a folder of notes, or complete the setup of a clone. Each step is safe to repeat."""

import re
import shutil
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from tyl.host import git
from tyl.host.errors import TylError, UsageError
from tyl.host.files import DRAFTS, bundled, draft_beside, write_atomic
from tyl.vault.commits import Change, commit_files, commit_message, write_files, writing
from tyl.vault.first_commits import note_folders
from tyl.vault.vault import SETTINGS_FILE, SYSTEM, Vault

ADOPTED_FOLDER = "tyl"
_LITTER = {".git", ".DS_Store", "Thumbs.db", "desktop.ini"}
_OWN_HOOK = b"# Added by tyl"
_ADOPTED_SETTINGS = f"""
# tyl keeps its notes in this folder. The others are searched for you alone until they are listed under `include`.
folder = "{ADOPTED_FOLDER}"
include = []
"""


class SetupOutcome(StrEnum):
    CREATED = "created"
    ADOPTED = "adopted"
    EXISTING = "existing"


def set_up_vault(root: Path, machine: str | None = None) -> tuple[Vault, SetupOutcome]:
    if machine is not None and not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,62}", machine):
        raise UsageError(f"{machine!r} cannot name a machine; use letters, digits, dots and hyphens.")
    if root.is_file() or root in (Path.home().resolve(), *Path.home().resolve().parents):
        raise TylError(f"{root} cannot be a vault; name a folder of its own, such as ~/tyl.")
    root.mkdir(parents=True, exist_ok=True)
    if not (root / SETTINGS_FILE).exists():
        _write_settings(root)
    make_repository(root)
    vault = Vault(root)
    with writing(vault):
        if machine:
            vault.name_machine(machine)
        vault.local.set("main", vault.main)
        prepare_clone(vault)
        note_folders(vault)
        if git.read_blobs(root, [f"HEAD:{SETTINGS_FILE}"])[0] is not None:
            return vault, SetupOutcome.EXISTING
        files = _starter_files(vault)
        write_files(vault, {path: git.decode(data) for path, data in files.items() if not (root / path).exists()})
        commit_files(vault, [SETTINGS_FILE, *files], commit_message(vault, Change("Set up the vault", "init", SYSTEM)))
    return vault, SetupOutcome.ADOPTED if vault.folder else SetupOutcome.CREATED


def make_repository(root: Path) -> None:
    """Made aside and moved in whole: git passes over a half-made `.git`, and would use a repository further up."""
    if (git.git_folder(root) / "HEAD").exists():
        return
    draft = draft_beside(root / ".git")
    draft.mkdir(parents=True)
    try:
        git.run(draft, "init", "--quiet", "--initial-branch=main")
        with suppress(FileNotFoundError):
            (root / ".git").rmdir()
        (draft / ".git").rename(root / ".git")
    finally:
        for left in root.glob(DRAFTS):
            shutil.rmtree(left, ignore_errors=True)


def prepare_clone(vault: Vault) -> None:
    """What git does not copy to a clone: hooks, local settings, and the files to ignore."""
    git.run(vault.root, "config", "tyl.python", Path(sys.executable).as_posix())
    for hook in bundled(".githooks").iterdir():
        target = git.common_folder(vault.root) / "hooks" / hook.name
        if not target.exists() or _OWN_HOOK in target.read_bytes():
            write_atomic(target, hook.read_bytes().replace(b"\r\n", b"\n"), durable=False, mode=0o777)
    if vault.local.get("folder", "") != (folder := vault.folder.rstrip("/")):
        vault.local.set("folder", folder)
    # An adopted vault's .gitignore is the user's own.
    exclude = git.common_folder(vault.root) / "info" / "exclude"
    present = exclude.read_bytes() if exclude.is_file() else b""
    if vault.folder and (ignored := (bundled("vault") / ".gitignore").read_bytes()) not in present:
        write_atomic(exclude, present + b"\n" + ignored, durable=False)


def missing_git_hooks(vault: Vault) -> list[str]:
    python = git.decode(git.attempt(vault.root, "config", "--get", "tyl.python").stdout).strip()
    hooks = (git.common_folder(vault.root) / "hooks" / hook.name for hook in sorted(bundled(".githooks").iterdir()))
    return [
        hook.name
        for hook in hooks
        if not (python and Path(python).exists() and hook.is_file() and b"tyl" in hook.read_bytes())
    ]


def _write_settings(root: Path) -> None:
    """First of all, since it is what keeps the notes that are already there private."""
    adopting = any(entry.name not in _LITTER and not entry.match(DRAFTS) for entry in root.iterdir())
    if (root / ADOPTED_FOLDER).exists():
        raise TylError(
            f"{root / ADOPTED_FOLDER} exists, and agents would see what is in it; rename it, or choose another vault."
        )
    starter = (bundled("vault") / SETTINGS_FILE).read_text()
    write_atomic(root / SETTINGS_FILE, starter + _ADOPTED_SETTINGS if adopting else starter)


def _starter_files(vault: Vault) -> dict[str, bytes]:
    starter = bundled("vault")
    files = {
        file.relative_to(starter).as_posix(): file.read_bytes() for file in sorted(starter.rglob("*")) if file.is_file()
    }
    return {
        vault.folder + path: data
        for path, data in files.items()
        if path != SETTINGS_FILE and not (vault.folder and path.startswith("."))
    }
