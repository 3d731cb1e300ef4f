"""What a site says about its notes besides their text. Of all this, the public sees only that a note may be stale."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import unified_diff
from typing import NamedTuple

from markupsafe import Markup

from tyl.drift.checks import stale_notes
from tyl.drift.findings import NOTICES, STALE_CODE, FindingKind
from tyl.host import git
from tyl.host.secrets.redact import redact
from tyl.mind.preferences import PreferenceHistory, preference_history
from tyl.review.proposals import Proposal, current_text, proposed_files
from tyl.review.waiting import pending_proposals
from tyl.site.catalog import Catalog
from tyl.site.document import as_title
from tyl.site.link_traces import HIDDEN
from tyl.site.selection import Audience
from tyl.vault.git_log import PastCommit, histories
from tyl.vault.notes.body import WIKILINK, local_target, split_wikilink
from tyl.vault.notes.comments import without_comments
from tyl.vault.vault import Caller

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


class Diff(NamedTuple):
    path: str
    lines: Sequence[tuple[str, str]]  # added, removed, same or gap, and the text


class Waiting(NamedTuple):
    proposal: Proposal
    diffs: Sequence[Diff]


class Backstage(NamedTuple):
    drift: Mapping[str, Drift]
    history: Mapping[str, Sequence[PastCommit]] = {}
    proposals: Sequence[Waiting] = ()
    preferences: Sequence[PreferenceHistory] = ()


def read_backstage(caller: Caller, catalog: Catalog) -> Backstage:
    drift = dict(_drift(caller, catalog))
    if catalog.audience is Audience.PUBLIC:
        return Backstage(drift)
    proposals = pending_proposals(caller.vault)
    waiting = [
        Waiting(proposal, [_diff(catalog, path, text) for path, text in files.items()])
        for proposal, files in zip(proposals, proposed_files(caller.vault, proposals), strict=True)
    ]
    return Backstage(drift, _history(catalog), waiting, preference_history(caller.vault))


def said(text: str, catalog: Catalog) -> Markup:
    """A line from a commit, a finding or a proposal, which may quote a secret or link to a private note."""
    return as_title(redact(text).text, "", catalog).html if text.strip() else Markup()


def _drift(caller: Caller, catalog: Catalog) -> Iterator[tuple[str, Drift]]:
    is_public = catalog.audience is Audience.PUBLIC
    for note, found in stale_notes(caller):
        findings = [finding for finding in found if not is_public or finding.kind in _FOR_THE_PUBLIC]
        if findings and note.path in catalog.notes:
            badges = dict.fromkeys(_BADGES.get(finding.kind, finding.kind.value) for finding in findings)
            yield note.path, Drift(list(badges), [said(each.message, catalog) for each in findings if not is_public])


def _history(catalog: Catalog) -> dict[str, list[PastCommit]]:
    found = histories(catalog.vault)
    if not catalog.hides_links:
        return found
    mixed = {past.commit for path, commits in found.items() if catalog.vault.is_private(path) for past in commits}
    return {
        path: [past._replace(subject="") if past.commit in mixed else past for past in commits]
        for path, commits in found.items()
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
