"""Erase what was purged from history, here and on each clone as it syncs."""

from collections.abc import Iterable, Iterator

from tyl.host import git, local_state
from tyl.host.errors import TylError
from tyl.host.files import locked, write_atomic
from tyl.host.messages import command_line
from tyl.host.records import NamedTuple
from tyl.sync.pulling import Pulled, common_commit, move_to, require_free
from tyl.sync.remote import Remote, find_remote
from tyl.sync.returned_notes import remove_returned, spare_the_remote
from tyl.vault.commits import writing
from tyl.vault.git_log import PastCommit, walk
from tyl.vault.purge_marks import ERASED, Of, all_marks, mark, marks_of, purge_id, standing_purges
from tyl.vault.purged_notes import purged_notes
from tyl.vault.vault import Vault
lazy from tyl.history.purged_copies import clear_local_state
lazy from tyl.history.rewriting import after_erasure, rewrite
lazy from tyl.review.proposals import LOCAL, read_proposals
lazy from tyl.review.waiting import drop_proposals
lazy from tyl.vault.session_folders import list_sessions


class Erased(NamedTuple):
    commits: int  # that held something purged
    steps: list[str]  # what is left to do on this machine


def erase_history(vault: Vault) -> Erased:
    """Rewrites this clone's main. Replacing the remote's is left to the user."""
    with locked(vault.state / local_state.SYNC_LOCK), writing(vault):
        require_free(vault)
        remove_returned(vault)
        purges = standing_purges(vault, "HEAD")
        if not purges:
            raise TylError("Nothing has been purged from this vault; run `tyl purge NOTE` first.")
        if (pushed := _pushed(vault)) and not _holds(vault, pushed, purges):
            dropped = _erase_unsent(vault, purges, pushed)
        else:
            dropped, _ = _erase(vault, purges, None)
        steps = _ref_steps(vault, dropped)
        _prune(vault)
    if steps:
        steps.append(command_line("tyl", "purge", "--history", "--vault", str(vault.root)))
    return Erased(len(dropped), [*steps, *closing_steps(vault)])


def prune_if_due(vault: Vault) -> None:
    """Hold the sync lock. A sync that succeeds after an erasure shows that the remote has the new history too."""
    if (due := vault.state / local_state.PRUNE).exists():
        with writing(vault):
            _prune(vault)
        due.unlink()


def _prune(vault: Vault) -> None:
    """Under both locks, since git would also delete the objects of a save or a fetch that is under way."""
    refs = git.run(vault.root, "for-each-ref", "--format=%(refname)").split()
    # The stash's log is the list of what the user has stashed.
    if logged := [ref for ref in ("HEAD", *refs) if ref != "refs/stash" and _has_log(vault, ref)]:
        git.run(vault.root, "reflog", "expire", "--expire=now", *logged)
    git.run(vault.root, "gc", "--quiet", "--prune=now")


def _has_log(vault: Vault, ref: str) -> bool:
    return not git.attempt(vault.root, "reflog", "exists", ref).status


def follow_erasure(vault: Vault, remote: Remote, tip: str) -> Pulled:
    """Before a merge, which would otherwise bring back what either side has erased."""
    head = git.resolve(vault.root, "HEAD")
    if not head or head == tip or not (differing := _erasures(vault, f"{head}...{tip}")):
        return Pulled([], [])
    theirs = _erasures(vault, tip)
    pulled = Pulled([], [])
    if any(past in theirs for past in differing):
        with writing(vault):
            require_free(vault)
            remove_returned(vault)
            _, pulled = _erase(vault, [*theirs, *_erasures(vault, "HEAD")], tip)
    is_sent = {marks_of(past) for past in differing} <= {marks_of(past) for past in theirs}
    if not is_sent and common_commit(vault, "HEAD", tip) != tip and _holds(vault, tip, _erasures(vault, "HEAD")):
        raise TylError(f"History was erased here but not on the remote; finish with `{_force_push(vault, remote)}`.")
    return pulled


def follow_purges(vault: Vault) -> None:
    """Clear this clone of what other machines have purged or erased, whether a sync or plain git brought the news."""
    if not purged_notes(vault).by_purge:
        return
    with writing(vault):
        followed = _followed(vault)
        if new := [past for past in standing_purges(vault, "HEAD") if _stage(past) not in followed]:
            if any(past.action == ERASED for past in new):
                write_atomic(vault.state / local_state.PRUNE, "", durable=False)
            _clear_this_clone(vault, new)


def note_followed(vault: Vault, purges: Iterable[PastCommit]) -> None:
    stages = _followed(vault).union(map(_stage, purges))
    write_atomic(vault.state / local_state.FOLLOWED, "\n".join(sorted(stages)), durable=False)


def _followed(vault: Vault) -> set[str]:
    file = vault.state / local_state.FOLLOWED
    return set(git.decode(file.read_bytes()).split()) if file.exists() else set()


def _stage(purge: PastCommit) -> str:
    return f"{purge.action}-{purge_id(marks_of(purge))}"


def closing_steps(vault: Vault) -> list[str]:
    remote = find_remote(vault)
    steps = []
    if remote and (pushed := _pushed(vault)):
        if _holds(vault, pushed, standing_purges(vault, "HEAD")):
            steps.append(_force_push(vault, remote))
        prefix = f"refs/remotes/{remote.name}/"
        # Every dream branch there was begun on the old history.
        dreams = git.run(vault.root, "for-each-ref", "--format=%(refname)", f"{prefix}dream/").split()
        steps += [_git(vault, "push", remote.name, "--delete", ref.removeprefix(prefix)) for ref in dreams]
        steps.append(command_line("tyl", "sync", "--vault", str(vault.root)))
    return steps


def _erasures(vault: Vault, span: str) -> list[PastCommit]:
    return list(walk(vault, f"--grep=^Tyl-Action: {ERASED}$", start=span))


def _pushed(vault: Vault) -> str | None:
    return git.resolve(vault.root, remote.tracking) if (remote := find_remote(vault)) else None


def _holds(vault: Vault, tip: str, purges: list[PastCommit]) -> list[str]:
    """The commits behind `tip` that have something of these purges."""
    with writing(vault):
        return rewrite(vault, tip, frozenset(filter(None, map(marks_of, purges)))).dropped


def _erase_unsent(vault: Vault, purges: list[PastCommit], pushed: str) -> list[str]:
    """Where the remote has nothing to erase, its commits keep their ids, and no force-push is needed."""
    dropped = _holds(vault, "HEAD", purges)
    spare_the_remote(vault, pushed)
    _clear_this_clone(vault, purges)
    return dropped


def _erase(vault: Vault, purges: list[PastCommit], theirs: str | None) -> tuple[list[str], Pulled]:
    head = git.run(vault.root, "rev-parse", "HEAD").strip()
    each = frozenset(filter(None, map(marks_of, purges)))
    tip, dropped, _ = after_erasure(vault, head, each, theirs)
    write_atomic(vault.state / local_state.PRUNE, "", durable=False)
    # Resuming it would be a merge with the old history; doing it all again is safe.
    pulled = move_to(vault, head, tip, resumable=False)
    _clear_this_clone(vault, purges)
    note_followed(vault, _erasures(vault, tip))
    return dropped, pulled


def _clear_this_clone(vault: Vault, purges: list[PastCommit]) -> None:
    """Proposals, captured sessions and the index do not sync, so each clone clears its own."""
    marks = all_marks(purges)
    proposals = read_proposals(vault, LOCAL)
    named = {name for each in proposals for name in (*each.notes, *(path for path, *_ in (*each.edits, *each.sources)))}
    drop_proposals(vault, notes=[name for name in named if {mark(name), mark(name, Of.NOTE)} & marks])
    clear_local_state(vault, marks, list(_purged_sessions(vault, purges)))
    note_followed(vault, purges)


def _purged_sessions(vault: Vault, purges: list[PastCommit]) -> Iterator[str]:
    for session in list_sessions(vault):
        reaching = (marks_of(past) for past in purges if past.moment.timestamp() + 1 >= session.started)
        own = {mark(session.id, Of.SESSION), mark(session.id, Of.EVENTS), mark(session.project, Of.PROJECT)}
        if any(own & found for found in reaching):
            yield session.id


def _ref_steps(vault: Vault, dropped: list[str]) -> list[str]:
    """The user's own branches, tags and stash keep the old commits for as long as they exist."""
    holding = [f"--contains={commit}" for commit in dropped[:200]]
    refs = git.run(vault.root, "for-each-ref", "--format=%(refname)", *holding).split() if holding else []
    return [_git(vault, "update-ref", "-d", ref) for ref in refs if not ref.startswith("refs/remotes/")]


def _force_push(vault: Vault, remote: Remote) -> str:
    return _git(vault, "push", "--force-with-lease", remote.name, f"{vault.main}:{remote.branch}")


def _git(vault: Vault, *words: str) -> str:
    return command_line("git", "-C", str(vault.root), *words)
