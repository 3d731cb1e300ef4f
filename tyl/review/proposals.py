"""What a proposal is, and how it is kept as a commit on this machine's branch or in a pull request."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from enum import StrEnum
lazy from hashlib import sha256

from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.records import NamedTuple
from tyl.vault.branches import Commit, write_commits
from tyl.vault.commits import Change, commit_message
from tyl.vault.git_log import messages
from tyl.vault.notes.header import cut
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author, Vault

ABSENT = ""  # the fingerprint of a file that does not exist

Files = Mapping[str, str | None]

LOCAL = ("--branches=dream/*",)
EVERYWHERE = (*LOCAL, "--remotes=*/dream/*")
_EVIDENCE = "\n\nEvidence:\n- "


class ProposalKind(StrEnum):
    """In the order in which they are reviewed."""

    REPAIR = "repair"
    CONTRADICT = "contradict"
    SUPERSEDE = "supersede"
    AMEND = "amend"
    NEW = "new"
    MERGE = "merge"
    TRIGGER = "trigger"
    INSIGHT = "insight"
    LINK = "link"
    FADE = "fade"


class Idea(NamedTuple):
    kind: ProposalKind
    summary: str
    reason: str
    notes: tuple[str, ...]
    files: Mapping[str, str | None]  # each path's new text; None deletes
    evidence: tuple[str, ...] = ()  # a line each
    about: tuple[str, ...] = ()  # what makes it the same idea when it comes up again; by default, the new texts
    routine: bool = False  # housekeeping among the agent's own notes, all of which is one decision
    sources: tuple[str, ...] = ()  # the paths of notes that it rests on without changing them


class Edit(NamedTuple):
    """One file's fingerprints. A squash merge keeps no commit, so proposals are recognised by these."""

    path: str
    before: str
    after: str


class Proposal(NamedTuple):
    id: str
    kind: ProposalKind
    notes: tuple[str, ...]
    summary: str
    commit: str
    reason: str
    evidence: tuple[str, ...]
    routine: bool
    created: str
    author: Author
    edits: tuple[Edit, ...]
    sources: tuple[tuple[str, str], ...]  # each path with its `wording`
    projects: tuple[str, ...]
    people: bool

    @property
    def session(self) -> str:
        return self.author.session


def fingerprint(text: str | None) -> str:
    """The same on every machine, whichever line ends git checks the file out with."""
    return ABSENT if text is None else digest([text.replace("\r\n", "\n")], 16)


def wording(vault: Vault, path: str) -> str:
    """A fingerprint of what a note says, which a change to its properties leaves alone."""
    text = current_text(vault, path)
    return fingerprint(None if text is None else cut(text.removeprefix("\ufeff")).body)


def digest(parts: Iterable[str], length: int = 8) -> str:
    return sha256(git.encode("\0".join(parts))).hexdigest()[:length]


def current_text(vault: Vault, path: str) -> str | None:
    return vault.read(path) if vault.file(path).is_file() else None


def own_branch(vault: Vault) -> str:
    return f"dream/{vault.machine}"


def read_proposals(vault: Vault, revisions: Sequence[str] = EVERYWHERE) -> list[Proposal]:
    """Oldest first, once for each branch that holds it. A commit that tyl did not write is passed over."""
    log = messages(vault, "--reverse", "--topo-order", *revisions, "--not", f"refs/heads/{vault.main}")
    found = []
    for commit, message in log.items():
        with suppress(ValueError, LookupError, TypeError):
            found.append(_parsed(commit, message.rstrip()))
    return found


def proposed_files(vault: Vault, proposals: Sequence[Proposal]) -> list[Files]:
    """What each of them would write."""
    names = [f"{proposal.commit}:{edit.path}" for proposal in proposals for edit in proposal.edits]
    texts = iter(stored_texts(vault, names))
    return [{edit.path: next(texts) for edit in proposal.edits} for proposal in proposals]


def stored_texts(vault: Vault, names: Sequence[str]) -> list[str | None]:
    """For each `commit:path`."""
    return [None if blob is None else git.decode(blob) for blob in git.read_blobs(vault.root, names)]


def write_branch(
    vault: Vault, branch: str, kept: Sequence[Proposal], added: Sequence[tuple[Proposal, Files]] = ()
) -> list[Proposal]:
    """Make `branch` hold exactly these, on top of main; with none, delete it."""
    if git.branch(vault.root) == branch:
        raise TylError(f"The vault has {branch} checked out; switch back to {vault.main} and try again.")
    wanted = [*zip(kept, proposed_files(vault, kept) if kept else (), strict=True), *added]
    if not wanted:
        git.run(vault.root, "update-ref", "-d", f"refs/heads/{branch}")
        return []
    commits = [Commit(_message(vault, proposal), files) for proposal, files in wanted]
    ids = write_commits(vault, branch, git.resolve(vault.root, f"refs/heads/{vault.main}"), commits, force=True)
    return [proposal._replace(commit=commit) for (proposal, _), commit in zip(wanted, ids, strict=True)]


def explanation(proposal: Proposal) -> str:
    """The body of its commit."""
    return proposal.reason + (_EVIDENCE + "\n- ".join(proposal.evidence) if proposal.evidence else "")


def _message(vault: Vault, proposal: Proposal) -> str:
    fields = ("notes", "routine", "created", "edits", "sources", "projects", "people")
    # A trailer keeps no run of spaces, which a file's name may have.
    details = json.dumps({field: getattr(proposal, field) for field in fields}).replace("  ", " \\u0020")
    trailers = {"Proposal": proposal.id, "Kind": proposal.kind.value, "Details": details}
    return commit_message(vault, Change(proposal.summary, "propose", proposal.author, explanation(proposal), trailers))


def _parsed(commit: str, message: str) -> Proposal:
    text, _, block = message.rpartition("\n\n")
    summary, _, body = text.partition("\n\n")
    reason, _, evidence = body.partition(_EVIDENCE)
    trailers = dict(line.removeprefix("Tyl-").split(": ", 1) for line in block.split("\n"))
    details = json.loads(trailers["Details"])
    date.fromisoformat(details["created"][:10])
    return Proposal(
        id=trailers["Proposal"],
        kind=ProposalKind(trailers["Kind"]),
        notes=tuple(map(str, details["notes"])),
        summary=summary,
        commit=commit,
        reason=reason,
        evidence=tuple(evidence.split("\n- ")) if evidence else (),
        routine=bool(details["routine"]),
        created=details["created"],
        author=Author(Source(trailers["Source"]), *(trailers.get(name, "") for name in ("Client", "Session", "Model"))),
        edits=tuple(Edit(*map(str, edit)) for edit in details["edits"]),
        sources=tuple((str(path), str(said)) for path, said in details["sources"]),
        projects=tuple(map(str, details["projects"])),
        people=bool(details["people"]),
    )
