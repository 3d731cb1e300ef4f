"""Notice that the vault's git repository is damaged. Its files are the truth, so reads go on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.vault.vault import Vault

REPAIR = "`tyl doctor --repair` mends it and loses no note"


class DamagedGitError(TylError):
    """An object or a ref cannot be read."""


def explain_damage(cause: str) -> str:
    return f"The vault's git data is damaged ({one_line(cause, 200).rstrip('.')}); {REPAIR}."


def has_sound_head(vault: Vault) -> bool:
    """Without one, git passes over the vault, and would use a repository further up."""
    head = vault.state.parent / "HEAD"
    return head.is_file() and bool(re.fullmatch(rb"(?:ref: refs/\S+|[0-9a-f]{40,64})\s*", head.read_bytes()))


def has_lost_branch(vault: Vault) -> bool:
    """A commit made now would start a new history."""
    log = vault.state.parent / "logs" / "HEAD"
    return log.is_file() and log.stat().st_size > 0 and not git.resolve(vault.root, "HEAD")


def damaged_refs(vault: Vault) -> str:
    """What is wrong with a ref or with the commit that it names; empty if nothing is. This is quick."""
    if not has_sound_head(vault):
        return ".git/HEAD cannot be read"
    listed = git.attempt(vault.root, "for-each-ref", "--format=%(HEAD)%(objecttype)")
    if listed.status or "broken" in listed.stderr:
        return _complaint(listed)
    return "its branch is gone" if b"*" not in listed.stdout and has_lost_branch(vault) else ""


def any_damage(vault: Vault) -> str:
    """This reads every object."""
    if cause := damaged_refs(vault):
        return cause
    checked = git.attempt(vault.root, "fsck", "--no-dangling", "--no-progress")
    return _complaint(checked) if checked.status else ""


@contextmanager
def naming_damage(vault: Vault) -> Iterator[None]:
    """Where a failure comes from damage, say so, since git's own message may point at the remote."""
    try:
        yield
    except TylError as error:
        is_gits = isinstance(error, git.GitError) or re.search("corrupt|bad object|missing|unable to read", str(error))
        if cause := any_damage(vault) if is_gits else damaged_refs(vault):
            raise DamagedGitError(explain_damage(cause)) from error
        raise


def _complaint(result: git.Result) -> str:
    if is_refusal(result.stderr):
        raise git.GitError("status", result.stderr)
    lines = f"{result.stderr}\n{git.decode(result.stdout)}".strip().split("\n")
    naming = next((line for line in lines if re.search("refs|objects/|[0-9a-f]{40}", line)), lines[0])
    return re.sub(r"^(?:error|fatal|warning): ", "", naming) or "git gives no cause"


def is_refusal(stderr: str) -> bool:
    """Git does not trust the folder's owner, which is no damage."""
    return "safe.directory" in stderr
