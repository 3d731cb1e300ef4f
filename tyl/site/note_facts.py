"""What a site says about its notes besides their text. Of all this, the public sees only that a note may be stale."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import unified_diff
from functools import cached_property

from markupsafe import Markup

from tyl.drift.checks import stale_notes
from tyl.drift.findings import NOTICES, STALE_CODE, FindingKind
from tyl.host import git
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.mind.preferences import PreferenceHistory, preference_history
from tyl.review.proposals import Proposal, ProposalKind, current_text, proposed_files
from tyl.review.waiting import pending_proposals
from tyl.site.catalog import Catalog
from tyl.site.document import as_title
from tyl.site.link_traces import HIDDEN
from tyl.site.selection import Audience
from tyl.vault.git_log import PastCommit, histories, last_shared, later_paths, walk
from tyl.vault.notes.body import WIKILINK, local_target, split_wikilink
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.note import SHARED_FOLDER
from tyl.vault.vault import Caller, Vault

_BADGES = {
    **dict.fromkeys(STALE_CODE, "stale code"),
    **dict.fromkeys(NOTICES, "possibly stale"),
    FindingKind.CHANGED: "code changed",
    FindingKind.BROKEN_LINK: "broken link",
}
_FOR_THE_PUBLIC = (*STALE_CODE, FindingKind.AGED)  # the others tell of the vault's history or its other files
_SIGNS = {"+": "added", "-": "removed", "@": "gap"}


class Drift(NamedTuple):
    badges: Sequence[str]
    messages: Sequence[Markup]
    is_about_code: bool


class Diff(NamedTuple):
    path: str
    lines: Sequence[tuple[str, str]]  # added, removed, same or gap, and the text


class Waiting(NamedTuple):
    proposal: Proposal
    diffs: Sequence[Diff]


class KnownCommits:
    """The vault's commits. Asked again, it reads only those that are new."""

    def __init__(self) -> None:
        self._head = ""
        self._commits: list[PastCommit] = []

    def commits(self, vault: Vault) -> list[PastCommit]:
        if (head := git.resolve(vault.root, "HEAD") or "") != self._head:
            if head and self._head and last_shared(vault, self._head, head) == [self._head]:
                self._commits = [*walk(vault, start=f"{self._head}..{head}"), *self._commits]
            else:
                self._commits = list(walk(vault, start=head)) if head else []
            self._head = head
        return self._commits

    def later_path(self, vault: Vault, path: str) -> str:
        return later_paths(self.commits(vault)).get(path, path)


class Backstage:
    def __init__(self, caller: Caller, catalog: Catalog, past: KnownCommits) -> None:
        self._caller, self._catalog, self._past = caller, catalog, past
        self._is_public = catalog.audience is Audience.PUBLIC

    @cached_property
    def drift(self) -> Mapping[str, Drift]:
        return dict(_drift(self._caller, self._catalog))

    @cached_property
    def history(self) -> Mapping[str, Sequence[PastCommit]]:
        return {} if self._is_public else _history(self._catalog, self._past.commits(self._caller.vault))

    @cached_property
    def proposals(self) -> Sequence[Waiting]:
        vault = self._caller.vault
        proposals = [] if self._is_public else pending_proposals(vault)
        return [
            Waiting(proposal, [_diff(self._catalog, path, text) for path, text in files.items()])
            for proposal, files in zip(proposals, proposed_files(vault, proposals) if proposals else (), strict=True)
        ]

    @cached_property
    def repairs(self) -> Mapping[str, Proposal]:
        """Those that wait, by the path of the note."""
        repairs = (waiting.proposal for waiting in self.proposals if waiting.proposal.kind is ProposalKind.REPAIR)
        return {edit.path: repair for repair in repairs for edit in repair.edits}

    @cached_property
    def preferences(self) -> Sequence[PreferenceHistory]:
        return () if self._is_public else preference_history(self._caller.vault)


def said(text: str, catalog: Catalog) -> Markup:
    """A line from a commit, a finding or a proposal, which may quote a secret or link to a private note."""
    return as_title(redact(text).text, "", catalog).html if text.strip() else Markup()


def _drift(caller: Caller, catalog: Catalog) -> Iterator[tuple[str, Drift]]:
    is_public = catalog.audience is Audience.PUBLIC
    for note, found in stale_notes(caller):
        findings = [finding for finding in found if not is_public or finding.kind in _FOR_THE_PUBLIC]
        if findings and note.path in catalog.notes:
            badges = dict.fromkeys(_BADGES.get(finding.kind, finding.kind.value) for finding in findings)
            messages = [said(each.message, catalog) for each in findings if not is_public]
            yield note.path, Drift(list(badges), messages, any(each.kind in STALE_CODE for each in findings))


def _history(catalog: Catalog, commits: Sequence[PastCommit]) -> dict[str, list[PastCommit]]:
    found = histories(commits)
    if (shared := catalog.vault.shared) and git.resolve(shared.root, "HEAD"):
        in_project = histories(walk(Vault(shared.root), paths=(SHARED_FOLDER,)))
        found |= {f"{shared.root.as_posix()}/{path}": its for path, its in in_project.items()}
    if not catalog.hides_links:
        return found
    mixed = {past.commit for path, its in found.items() if catalog.vault.is_private(path) for past in its}
    return {
        path: [past._replace(subject="") if past.commit in mixed else past for past in its]
        for path, its in found.items()
    }


def _diff(catalog: Catalog, path: str, after: str | None) -> Diff:
    """Each side is cleaned whole, since a hidden passage may start above the lines that are shown."""
    old, new = (
        _showable(text or "", path, catalog).splitlines() for text in (current_text(catalog.vault, path), after)
    )
    lines = list(unified_diff(old, new, n=1, lineterm=""))[3:]
    return Diff(path, [(_SIGNS.get(line[0], "same"), "⋯" if line[0] == "@" else line[1:]) for line in lines])


def _showable(text: str, path: str, catalog: Catalog) -> str:
    def shown(link: re.Match[str]) -> str:
        target = split_wikilink(link["inside"]).target if link["inside"] else local_target(link["to"].strip("<> "))
        return link[0] if not target or catalog.find(target, path) else f"[{HIDDEN}]"

    text = without_comments(redact(git.encode(text).decode(errors="replace")).text)
    return re.sub(rf"{WIKILINK}|\[[^\[\]\n]*\]\((?P<to>[^()\n]*)\)", shown, text) if catalog.hides_links else text
