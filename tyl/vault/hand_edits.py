"""Commit what the user changed in Obsidian or an editor, as far as the gate lets it out."""

from tyl.host import git
from tyl.host.messages import counted
from tyl.vault.agent_commands import unattributed
from tyl.vault.commits import (
    Change,
    Committed,
    commit_held_saves,
    commit_message,
    commit_passing,
    remove_drafts,
    writing,
)
from tyl.vault.gate import Gate, HeldBack
from tyl.vault.held_commands import hold_for_running
from tyl.vault.vault import USER, Vault
from tyl.vault.working_tree import obstacle, status
lazy from tyl.vault.git_log import file_changes


def hold_back_staged(vault: Vault, index_file: str | None) -> tuple[list[HeldBack], bool]:
    """Take what must stay out of the commit that plain git is making, and say whether it should go on.

    `git commit -a` and `git commit FILE` stage into an `index_file` of their own.
    """
    hold_for_running(vault)
    env = {"GIT_INDEX_FILE": index_file} if index_file else None
    raw = git.run(vault.root, "diff", "--cached", "--raw", "--no-abbrev", "--no-renames", "-z", env=env)
    staged = {change.path: change.after for change in file_changes(raw)}
    checked = {path: blob for path, blob in staged.items() if not vault.is_private(path)}
    held = Gate(vault, known=("HEAD", "MERGE_HEAD")).staged(checked)
    reasons = list(dict.fromkeys(held.values()))
    # Leaving a file out of a merge would drop the other side's change to it.
    if not held or len(held) == len(staged) or obstacle(vault):
        return reasons, not held
    paths = git.joined(held)
    git.run(vault.root, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=paths, env=env)
    return reasons, True


def edited_paths(vault: Vault) -> list[str]:
    """Changed files that tyl may commit. A folder in git's list is a repository of its own."""
    return [path for path in status(vault).changed if not vault.is_private(path) and not path.endswith("/")]


def held_back(vault: Vault) -> list[HeldBack]:
    return list(dict.fromkeys(Gate(vault).on_disk(edited_paths(vault)).values()))


def commit_hand_edits(vault: Vault) -> Committed:
    """All in one commit, so that git sees a rename as one."""

    def message(paths: tuple[str, ...]) -> str:
        subject = f"Edit by hand: {paths[0] if len(paths) == 1 else counted(len(paths), 'file')}"
        return commit_message(vault, Change(subject, "edit", USER))

    with writing(vault):
        commit_held_saves(vault)
        remove_drafts(vault)
        hold_for_running(vault)
        paths, agents = edited_paths(vault), unattributed(vault)
        return commit_passing(vault, Gate(vault), [path for path in paths if path not in agents], message)
