"""Numbers that a line ties to a key: ports, limits and other settings."""

import re
from collections.abc import Iterator, Sequence

from tyl.drift.claims.evidence import CodeEvidence, Flaw
from tyl.drift.claims.markdown_lines import Form, MarkdownLine, Phrase
from tyl.drift.code.verdicts import is_test
from tyl.drift.findings import FindingKind

MAX_FILES = 8  # that set one key, the outermost first

_NUMBER = r"(?<![\w.])(?P<number>\d+(?:\.\d+)*)(?![\w%]|[.,]\d)"
_AFTER_KEY = rf"`(?P<key>[A-Za-z_][\w.-]*)(?: ?[=:] ?[\"']?|`(?:(?!\w=)[^`\d.;]){{0,40}}`?){_NUMBER}"
_BEFORE_KEY = rf"{_NUMBER}`?[^`\d.;(]{{0,20}}\((?:\w+ ){{0,2}}`(?P<key>[A-Za-z_][\w.-]*)`"
_PORT = rf"(?:(?i:\bport)\W{{1,4}}|localhost:|127\.0\.0\.1:)(?=\d{{4}}){_NUMBER}"
_SET_TO = (
    r"""\b["'\])]*(?::? [\w&|\[\] ]{1,30}(?= =))? *(?::-|[:?]?=|:|,|\|\||\?\?|or |\{| ) *"""
    r"""(?:[\w.]+\(|\w*default\w* ?[=:] ?|\)\.)*["']?(\d[\d_]*(?:\.\d+)*)(?!\w| ?[*/<])"""
)
_PORT_KEYS = ("port", "PORT", "Port", "EXPOSE")


def check(lines: Sequence[MarkdownLine], evidence: CodeEvidence) -> Iterator[Flaw]:
    """History has to show that the key once had this value, since a line may as well suggest another."""
    claims = [claim for line in lines for claim in _claims(line) if not line.is_about_the_past(claim[1])]
    held = evidence.now.holding({key for _, _, keys in claims for key in keys})
    unused = evidence.now.lacking({span.text for _, span, keys in claims if keys is _PORT_KEYS})
    for line, span, keys in claims:
        rows = [(path, key, row) for key in keys for path, row in held[key] if not is_test(path)]
        if keys is _PORT_KEYS and span.text not in unused:
            continue
        if not any(re.search(rf"(?<![\w.]){re.escape(span.text)}(?!\d)", row) for _, _, row in rows):
            settings = dict.fromkeys((path, key) for path, key, row in rows if _values(row, key))
            nearest = sorted(settings, key=lambda pair: pair[0].count("/"))[:MAX_FILES]
            changes = (_changed(evidence, line, span, path, key) for path, key in nearest)
            if flaw := next(filter(None, changes), None):
                yield flaw


def _claims(line: MarkdownLine) -> Iterator[tuple[MarkdownLine, Phrase, tuple[str, ...]]]:
    for pattern in (_AFTER_KEY, _BEFORE_KEY, _PORT) if line.is_prose else (_PORT,):
        for found in re.finditer(pattern, line.text):
            keys = _PORT_KEYS if pattern is _PORT else (found["key"].rpartition(".")[2],)
            if keys[0]:
                yield line, Phrase(found["number"], found.start("number"), Form.WORD), keys


def _values(text: str, key: str) -> list[str]:
    """The numbers that the key is set to, or falls back to."""
    return [value.replace("_", "") for value in re.findall(rf"(?<!\w){re.escape(key)}{_SET_TO}", text)]


def _changed(evidence: CodeEvidence, line: MarkdownLine, span: Phrase, path: str, key: str) -> Flaw | None:
    if not (last := evidence.last_version(path, lambda text: span.text in _values(text, key))):
        return None
    before, now = (set(_values(text, key)) for text in (evidence.history.text(last.blob), evidence.now.read(path)))
    if len(now - before) != 1:
        return None
    [new] = now - before
    statement = f"`{key}` in {path} is {new}, not {span.text}, after a change"
    return Flaw(line, span, FindingKind.DIFFERS, statement, evidence.cause(last), new, new, key)
