"""Take held work out of the unsent commits. Its notes stay as files, and its lines of logs wait in `.git/tyl/`."""

import json
import os
from collections.abc import Collection, Mapping, Sequence

from tyl.host import git, local_state
from tyl.host.files import is_plain, write_atomic
from tyl.host.projects import Project
from tyl.sync.held_work import held_work
from tyl.sync.pulling import common_commit, move_to, require_free
from tyl.sync.remote import Remote, unsent_versions
from tyl.vault.branches import Blob, Commit, write_aside
from tyl.vault.commits import Change, hold_as_saved, save, update_index, writing
from tyl.vault.git_log import PastCommit, changes_between
from tyl.vault.held_notes import mark_held
from tyl.vault.hold import why_withheld
from tyl.vault.merging import is_log
from tyl.vault.notes.note import Source
from tyl.vault.vault import SYSTEM, Author, Vault, project_named
lazy from tyl.history.purged_lines import is_record
lazy from tyl.history.rewriting import without_work
lazy from tyl.review.waiting import drop_proposals


def withhold_unsent(vault: Vault, remote: Remote, pushed: str | None) -> bool:
    """Afterwards each note is uncommitted, like one that was saved during the hold. Returns whether any was held."""
    with writing(vault):
        _release_lines(vault)
        head = git.run(vault.root, "rev-parse", "HEAD").strip()
        work = held_work(vault, head, pushed, unsent_versions(vault, remote.name, head, pushed))
        if not work.first():
            return False
        require_free(vault)
        _keep_authors(vault, work.commits, work.notes)
        for path, project in work.notes.items():
            if is_plain(file := vault.root / path) and file.is_file():
                mark_held(vault, {path: None}, project)
        _set_aside(vault, head, work.lines)
        base = common_commit(vault, head, pushed) if pushed else None
        sent = {file.path: Blob(file.after, file.mode) for file in changes_between(vault, None, base)} if base else {}
        tip = without_work(vault, head, pushed, {path: sent.get(path) for path in work.notes}, work.lines)
        _move_keeping_notes(vault, head, tip)
        drop_proposals(vault)  # which puts them on top of the new commits
    return True


def _set_aside(vault: Vault, head: str, logs: Mapping[str, Mapping[bytes, Project]]) -> None:
    """A file has the project and the log's path on its first line, and then the lines."""
    for path, held in logs.items():
        lines = (git.read_blobs(vault.root, [f"{head}:{path}"])[0] or b"").splitlines() if is_log(path) else []
        for project in {held[line] for line in lines if line in held}:
            heading = json.dumps([project.id, str(project.root), path]).encode()
            data = b"\n".join([heading, *(line for line in lines if held.get(line) == project), b""])
            write_atomic(vault.state / local_state.HELD_LINES / os.urandom(8).hex(), data, mode=0o600)


def _release_lines(vault: Vault) -> None:
    for file in sorted((vault.state / local_state.HELD_LINES).glob("[!.]*")):
        heading, *lines = file.read_bytes().splitlines()
        id, root, path = json.loads(heading)
        if not why_withheld(vault, project_named(vault, id, root)):
            logged = vault.file(path).read_bytes().splitlines() if vault.file(path).is_file() else []
            if missing := [line for line in lines if line not in logged]:
                data = b"\n".join([*logged, *missing, b""])
                save(vault, {path: data}, Change("Add records that were held", "remember", SYSTEM))
            file.unlink()


def _keep_authors(vault: Vault, commits: Sequence[PastCommit], paths: Collection[str]) -> None:
    last = {file.path: past for past in reversed(commits) for file in past.files if file.path in paths}
    written: dict[Author, list[str]] = {}
    for path, past in last.items():
        source = Source(past.source) if past.source in Source else Source.AGENT
        written.setdefault(Author(source, past.client, past.session, past.model), []).append(path)
    for author, theirs in written.items():
        hold_as_saved(vault, theirs, Change("Add notes that were held", "remember", author))


def _move_keeping_notes(vault: Vault, head: str, tip: str) -> None:
    """By way of a commit that still has them, so that no note is ever off the disk."""
    changes = (file for file in changes_between(vault, tip, head) if not is_record(vault, file.path))
    notes = {file.path: Blob(file.after, file.mode) for file in changes if file.after}
    whole = write_aside(vault, tip, [Commit("Keep the held notes\n", notes)]) if notes else tip
    move_to(vault, head, whole, resumable=False)
    git.run(vault.root, "update-ref", f"refs/heads/{vault.main}", tip, whole)
    back = changes_between(vault, whole, tip)
    entries = (f"{file.mode} {file.after or '0' * len(tip)}\t{file.path}" for file in back)
    update_index(vault, "-z", "--index-info", stdin=git.joined(entries))
