"""Tell the user's commits from other people's in a shared vault, and say who wrote a note's words."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from itertools import dropwhile, pairwise, takewhile

from tyl.host import git
from tyl.host.records import NamedTuple
from tyl.vault.notes.note import TRIGGER_KEYS, Note, Source
from tyl.vault.vault import Vault
lazy from tyl.vault import git_log
lazy from tyl.vault.notes.reader import read_note

_NOBODY = "tyl@localhost"  # signs where git has no address
_FEW_NOTES = 5  # for more, one pass over the whole log is quicker


class Committer(NamedTuple):
    name: str
    address: str
    is_here: bool  # whether they have used tyl in this clone


def committers(vault: Vault, revisions: str) -> list[Committer]:
    """Each once, by their earliest commit."""
    here, commits = vault.known_machine, git_log.walk(vault, "--no-patch", "--reverse", start=revisions)
    found = (Committer(past.author, past.address, bool(here) and past.machine == here) for past in commits)
    return [each for each in dict.fromkeys(found) if each.address != _NOBODY]


def other_people(vault: Vault, everyone: Sequence[Committer]) -> list[str]:
    """The addresses of those who share neither a name nor an address with the user, however indirectly."""
    own = [each for each in everyone if each.is_here]
    if {each.address for each in own} == {each.address for each in everyone}:
        return []
    own = [*own, *_configured(vault)] or [everyone[0]]
    marks, others = set().union(*map(_marks, own)), list(everyone)
    while same := [each for each in others if not marks.isdisjoint(_marks(each))]:
        marks.update(*map(_marks, same))
        others = [each for each in others if each not in same]
    return sorted({each.address for each in others})


def crediting(vault: Vault, head: str, others: Collection[str], count: int) -> Callable[[Note, bool], Note]:
    """For `count` notes, each given with whether it is committed as it stands. Another person's becomes the team's."""
    histories = cache(lambda: git_log.histories(git_log.walk(vault)))

    def credited(note: Note, is_committed: bool) -> Note:
        if not others or note.source is not Source.USER:
            return note
        few = count <= _FEW_NOTES
        history = git_log.note_history(vault, note.path, head) if few else histories().get(note.path, [])
        if not any(past.address in others for past in history):
            return note
        # Words that no single commit has are the user's edit, or else were merged from several.
        writer = _writer(vault, note, history, others) or (history[0] if is_committed else None)
        return note._replace(source=Source.TEAM, author=writer.author) if writer and writer.address in others else note

    return credited


def _writer(
    vault: Vault, note: Note, history: Sequence[git_log.PastCommit], others: Collection[str]
) -> git_log.PastCommit | None:
    """The commit that gave the note its present words, or in which the user has since confirmed them."""
    path, commits, blobs = note.path, [], []
    for past in history:
        if file := next((file for file in past.files if file.path == path), None):
            path = file.old_path
            if file.after:
                commits.append(past)
                blobs.append(file.after)
    then = (read_note(note.path, data or b"") for data in git.read_blobs(vault.root, blobs))
    versions = dropwhile(lambda each: _words(each[1]) != _words(note), zip(commits, then, strict=True))
    alike = list(takewhile(lambda each: _words(each[1]) == _words(note), versions))
    for (past, after), (_, before) in pairwise(alike):
        if after.confirmed != before.confirmed and past.address not in others:
            return past
    return alike[-1][0] if alike else None


def _words(note: Note) -> tuple[object, ...]:
    """All that makes a note an order. A tag, an anchor or a new file name does not change whose it is."""
    worded = map(note.properties.get, ("title", *TRIGGER_KEYS))
    return note.body, note.quote, note.type, note.source, note.project, note.paths, *worded


def _configured(vault: Vault) -> Iterable[Committer]:
    identity = git.attempt(vault.root, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
    if not (signed := git.decode(identity.stdout).rpartition(">")[0]):
        return []
    mapped = git.decode(git.attempt(vault.root, "check-mailmap", "--stdin", stdin=f"{signed}>\n").stdout)
    name, _, address = (mapped.strip() or signed).removesuffix(">").rpartition(" <")
    return [Committer(name, address, True)]


def _marks(committer: Committer) -> set[str]:
    return {committer.name.casefold(), committer.address.casefold()} - {""}
