"""Mend the vault's git repository from its files, its remote and what is left of its history.

No note is touched. Whatever is taken out of `.git` is moved to `.git/tyl/damaged/`.
"""

import hashlib
import os
import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.files import delete_tree, locked, write_atomic
from tyl.host.messages import counted
from tyl.sync.network import fetch
from tyl.sync.remote import find_remote
from tyl.vault.commits import Change, commit_files, commit_held_saves, commit_message, commit_waiting, update_index
from tyl.vault.damage import any_damage, has_sound_head
from tyl.vault.hand_edits import edited_paths
from tyl.vault.index.freshness import drop_index
from tyl.vault.setup import prepare_clone
from tyl.vault.vault import SYSTEM, Vault
from tyl.vault.working_tree import obstacle

_ID = r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b"


def repair_git(vault: Vault) -> list[str]:
    """Returns what it did, in sentences."""
    with locked(vault.state / local_state.SYNC_LOCK), locked(vault.state / local_state.WRITE_LOCK):
        if not any_damage(vault):
            return []
        folder, branch = vault.state.parent, f"refs/heads/{vault.main}"
        done = list(_mend_frame(vault, branch))
        done += _drop_damaged_objects(vault)
        refs = _drop_damaged_refs(vault)
        logged = _logged(folder / "logs" / branch) or _logged(folder / "logs" / "HEAD")
        wanted = refs.pop(branch, "") or git.resolve(vault.root, branch) or "".join(logged[-1:])
        _restore_objects(vault, wanted)
        if tip := _last_whole(vault, [*logged, wanted]):
            git.run(vault.root, "update-ref", "-m", "tyl doctor", branch, tip)
        else:
            _set_aside(vault, folder / "logs")
        if tip != wanted:
            done.append("Some commits could not be recovered, so their changes were committed again as one.")
        done += _restore_refs(vault, refs, tip)
        _rebuild_index(vault, tip)
        for name in ("ORIG_HEAD", "FETCH_HEAD"):
            _set_aside(vault, folder / name)
        git.attempt(
            vault.root, "reflog", "expire", "--stale-fix", "--expire=never", "--expire-unreachable=never", "--all"
        )
        # Old commits that lack a part would still be reported.
        if any_damage(vault):
            git.attempt(vault.root, "gc", "--quiet", "--prune=now")
        if tip != wanted and not obstacle(vault):
            commit_waiting(vault)
            commit_held_saves(vault)
            message = commit_message(vault, Change("Commit the files again after a repair", "repair", SYSTEM))
            commit_files(vault, edited_paths(vault), message)
        commit_waiting(vault)
    drop_index(vault)  # it was made without the days on which notes were first committed
    return [*done, f"What was damaged is kept in {vault.state / local_state.DAMAGED}."]


def _mend_frame(vault: Vault, branch: str) -> Iterator[str]:
    """Without these, git does not take the folder for a repository."""
    folder = vault.state.parent
    for name in ("objects", "refs"):
        (folder / name).mkdir(exist_ok=True)
    if not has_sound_head(vault):
        _set_aside(vault, folder / "HEAD")
        write_atomic(folder / "HEAD", f"ref: {branch}\n")
    if "bad config" in (said := git.attempt(vault.root, "config", "--list").stderr) and ".git/config" in said:
        _set_aside(vault, folder / "config")
        git.run(vault.root, "init", "--quiet")
        prepare_clone(vault)
        yield "Git's settings were made anew; if the vault had a remote, run `tyl sync --remote URL`."


def _drop_damaged_objects(vault: Vault) -> list[str]:
    objects = vault.state.parent / "objects"
    loose = [file for file in objects.glob("??/*") if not _is_intact(file)]
    packs = [pack for pack in objects.glob("pack/*.pack") if git.attempt(vault.root, "verify-pack", str(pack)).status]
    for derived in ("info/commit-graph", "info/commit-graphs", "pack/multi-pack-index"):
        delete_tree(objects / derived)
    for file in loose:
        _set_aside(vault, file)
    for pack in packs:
        data = pack.read_bytes()
        for file in list(pack.parent.glob(f"{pack.stem}.*")):
            _set_aside(vault, file)
        git.attempt(vault.root, "unpack-objects", "-q", "-r", stdin=data)  # saves what can still be read
    return [f"Took out {counted(len(loose) + len(packs), 'damaged file')} of objects."] if loose or packs else []


def _is_intact(file: Path) -> bool:
    name = file.parent.name + file.name
    with suppress(zlib.error):
        content = zlib.decompress(file.read_bytes())
        return hashlib.new("sha1" if len(name) == 40 else "sha256", content).hexdigest() == name
    return False


def _drop_damaged_refs(vault: Vault) -> dict[str, str]:
    """Returns the id that each had, as far as it can be read."""
    folder, dropped = vault.state.parent, dict[str, str]()
    if "packed-refs" in git.attempt(vault.root, "for-each-ref").stderr:
        packed = git.decode((folder / "packed-refs").read_bytes())
        lines = re.findall(rf"(?m)^({_ID}) (refs/\S+)$", packed)
        dropped |= {ref: commit for commit, ref in lines if not (folder / ref).is_file()}
        _set_aside(vault, folder / "packed-refs")
    for file in [file for file in (folder / "refs").rglob("*") if file.is_file() and file.suffix != ".lock"]:
        ref, text = file.relative_to(folder).as_posix(), git.decode(file.read_bytes()).strip()
        is_named_well = not git.attempt(vault.root, "check-ref-format", ref).status
        if not (is_named_well and re.fullmatch(rf"{_ID}|ref: \S+", text)):
            # A packed ref of that name would be an older state of it.
            dropped[ref] = "".join(re.findall(_ID, text)[:1] or _logged(folder / "logs" / ref)[-1:])
            _set_aside(vault, file)
    for line in git.run(vault.root, "for-each-ref", "--format=%(refname) %(objectname)").splitlines():
        ref, commit = line.split(" ")
        if not _is_whole(vault, commit):
            dropped.setdefault(ref, commit)
            log = folder / "logs" / ref
            kept = log.read_bytes() if log.is_file() else b""
            git.run(vault.root, "update-ref", "--no-deref", "-d", ref)
            write_atomic(log, kept)
    return dropped


def _restore_objects(vault: Vault, commit: str) -> None:
    """From the files, from git's index, and from the remote if it answers."""
    if commit and _is_whole(vault, commit):
        return
    tracked = git.fields(git.decode(git.attempt(vault.root, "ls-files", "--stage", "-z").stdout))
    stored = {path: entry.split()[1] for entry, _, path in (line.partition("\t") for line in tracked)}
    paths = [path for path in stored if "\n" not in path and (vault.root / path).is_file()]
    ids = git.decode(git.attempt(vault.root, "hash-object", "--stdin-paths", stdin=_lines(paths)).stdout).split()
    unedited = (path for path, blob in zip(paths, ids, strict=False) if stored[path] == blob)
    git.attempt(vault.root, "hash-object", "-w", "--stdin-paths", stdin=_lines(unedited))
    git.attempt(vault.root, "write-tree")
    if not (commit and _is_whole(vault, commit)) and (remote := find_remote(vault)):
        with suppress(TylError):
            fetch(vault, remote, first=True, everything=True)


def _last_whole(vault: Vault, commits: list[str]) -> str:
    """They come oldest first, and from the first that lacks a part, all do."""
    if _is_whole(vault, commits[-1]):
        return commits[-1]
    whole = bisect_left(commits, True, key=lambda commit: not _is_whole(vault, commit))
    return commits[whole - 1] if whole else ""


def _restore_refs(vault: Vault, refs: dict[str, str], tip: str) -> Iterator[str]:
    for ref, commit in refs.items():
        if not _is_whole(vault, commit):
            yield f"Removed {ref}, which led to no whole commit."
        elif not git.attempt(vault.root, "check-ref-format", ref).status:
            git.run(vault.root, "update-ref", ref, commit)
        elif tip and not git.attempt(vault.root, "merge-base", "--is-ancestor", commit, tip).status:
            yield f"Removed {ref}, which held nothing of its own."
        else:
            git.run(vault.root, "update-ref", f"refs/heads/recovered-{commit[:8]}", commit)
            yield f"{ref} is now the branch recovered-{commit[:8]}; `git merge` takes in what it holds."


def _rebuild_index(vault: Vault, tip: str) -> None:
    """Not in the middle of a merge or a rebase, whose state it holds."""
    if obstacle(vault) and not git.attempt(vault.root, "ls-files").status:
        return
    _set_aside(vault, vault.state.parent / "index")
    if tip:
        update_index(vault, "-z", "--index-info", stdin=git.run(vault.root, "ls-tree", "-r", "-z", tip))


def _is_whole(vault: Vault, commit: str) -> bool:
    return bool(commit) and not git.attempt(vault.root, "rev-list", "--objects", "--quiet", commit, "--").status


def _logged(log: Path) -> list[str]:
    """The commits that a ref has named, oldest first."""
    return re.findall(rf"(?m)^{_ID} (?!0+ )({_ID})", git.decode(log.read_bytes())) if log.is_file() else []


def _lines(paths: Iterable[str]) -> str:
    return "".join(f"{path}\n" for path in paths)


def _set_aside(vault: Vault, entry: Path) -> None:
    if entry.exists():
        (aside := vault.state / local_state.DAMAGED).mkdir(exist_ok=True)
        entry.rename(aside / f"{os.urandom(3).hex()}-{entry.name}")
