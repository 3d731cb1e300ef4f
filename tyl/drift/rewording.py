"""New words for old advice are anchored to today's code, which would hide that a name in them has gone."""

from collections.abc import Mapping, Sequence

from tyl.drift.checks import check_notes
from tyl.drift.code.code_names import find_mentions
from tyl.drift.code.verdicts import last_name
from tyl.drift.findings import NOTICES, STALE_CODE, Finding, spelled
from tyl.vault.index.freshness import read_index
from tyl.vault.notes.note import Note
from tyl.vault.vault import Caller


def with_stale_anchors(
    caller: Caller, properties: Mapping[str, object], text: str, earlier: Sequence[Note]
) -> dict[str, object]:
    """The anchor properties for `text`, with those of the `earlier` notes whose lost code it still recommends."""
    findings = read_index(caller.vault, lambda index: check_notes(caller, index, earlier, quick=False))
    result = dict(properties)
    for note in earlier:
        lost = {finding.mention for finding in findings.get(note.path, ()) if _still_applies(finding, text)}
        if stale := [anchor for anchor in note.anchors if not lost.isdisjoint(_names(anchor))]:
            held = result.get("anchors")
            anchors = dict.fromkeys((*stale, *(held if isinstance(held, tuple) else ())))
            result |= {"anchors": tuple(anchors), "commit": note.commit or None}
    return result


def _still_applies(finding: Finding, text: str) -> bool:
    """A text that has the successor too was written in the knowledge of it."""
    if finding.kind not in (*STALE_CODE, *NOTICES) or not (old := finding.mention):
        return False
    if finding.successor and spelled(finding.successor).search(text):
        return False
    return any(
        f"/{old}".rstrip("/").endswith(f"/{mention.text}".rstrip("/"))
        or ("/" not in old and _bare(last_name(old)) in map(_bare, mention.parts))
        for mention in find_mentions(text)
    )


def _bare(name: str) -> str:
    """A flag may be anchored to the field that it is made from."""
    return name.lstrip("-").replace("-", "_")


def _names(anchor: str) -> tuple[str, ...]:
    """What a finding may call it."""
    path, _, symbol = anchor.partition("#")
    return (symbol, symbol.rpartition(".")[0]) if symbol else (path,)
