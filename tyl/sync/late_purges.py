"""Carry a purge over to what another machine did before it knew of it, which a merge would otherwise bring back."""

from tyl.host import git
from tyl.vault.branches import Commit, write_aside
from tyl.vault.commits import Change, commit_message
from tyl.vault.git_log import changes_between, last_shared
from tyl.vault.purge_marks import PURGE, TRAILER, all_marks, marks_of, standing_purges
from tyl.vault.vault import SYSTEM, Vault
lazy from tyl.history.purged_lines import is_record, scrubbed
lazy from tyl.history.rewriting import Trail


def purged_like(vault: Vault, base: str, tip: str, other: str) -> str:
    """`tip`, with a commit on top if it has touched something that `other` has purged since they parted."""
    purges = standing_purges(vault, f"{tip}..{other}")
    if not (marks := all_marks(purges)):
        return tip
    trails = [Trail(vault, marks_of(past), last_shared(vault, past.commit, tip), tip) for past in purges]
    files: dict[str, bytes | None] = {}
    for change in changes_between(vault, base, tip):
        if change.after and any(trail.is_purged(change.path, change.after) for trail in trails):
            files[change.path] = None
        elif change.after and is_record(vault, change.path):
            data = git.read_blobs(vault.root, [change.after])[0] or b""
            if (kept := scrubbed(data, marks)) != data:
                files[change.path] = kept
    new_names = {found for trail in trails for found in trail.new_marks} - marks
    if not files and not new_names:
        return tip
    follow = Change("Follow another machine's purge", PURGE, SYSTEM, trailers={TRAILER: " ".join(sorted(new_names))})
    return write_aside(vault, tip, [Commit(commit_message(vault, follow), files)])
