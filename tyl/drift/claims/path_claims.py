"""Files and folders that a line names: in backticks, in links, in commands and in drawings."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from urllib.parse import quote, unquote

from tyl.drift.claims.evidence import CodeEvidence, Flaw
from tyl.drift.claims.markdown_lines import Block, Form, MarkdownLine, Phrase
from tyl.drift.code.renames import CodePlace, follow
from tyl.drift.code.verdicts import Fate, Verdict, is_test
from tyl.drift.findings import FindingKind
from tyl.drift.instruction_files import is_instruction_file

MAX_BASES = 12

_PATH = r"@?((?:[\w.+-]|(?<=/)[@$]|/(?!/)|(?<=/)(?:\[[\w.\[\]]+\]|\([\w.-]+\)))+?)(?::\d[\d:,-]*|(?:#|::?)[\w.:()-]+)?"
_FILE_NAME = r"(.*[^\W\d].*\.[a-z][a-z\d]{0,9}|\.[a-z][\w-]{3,}|[A-Z]\w+file)"
_PLACEHOLDER = (
    r"(?i)\.\.\.|path/to|(^|[/_.-])(foo|bar|baz|x{1,3}|xyz|my|your|some|example|name|file|feature|new|yyyy|n{3,})([/_.-]|$)"
    r"|(?-i:(^|/)([Mm]y|[Yy]our|Foo|Some)[A-Z]|[a-z]Name\b)"
)
_WRITING = r"( -[oO]| --out\w*| >>?|\b(mkdir( -p)?|touch|tee|(cp|mv) \S+|git (checkout|switch|branch|push)[^`]*)) $"
_SAME_KIND = (
    {"yml", "yaml"},
    {"js", "mjs", "cjs", "ts", "mts", "jsx", "tsx"},
    {"json", "jsonc", "json5"},
    {"md", "mdx"},
)


@dataclass(frozen=True, eq=False)
class NamedPath:
    line: MarkdownLine
    span: Phrase
    path: str  # without `./` or a last slash
    bases: tuple[str, ...]  # the folders that it may start from, the likeliest first

    @cached_property
    def places(self) -> list[str]:
        joined = (posixpath.normpath(posixpath.join(base, self.path)) for base in self.bases)
        return [place for place in dict.fromkeys(joined) if not place.startswith("../") and place != ".."]

    @property
    def is_folder(self) -> bool:
        return self.span.text.endswith("/")

    @property
    def is_made_here(self) -> bool:
        """By the command that names it; or it is what any project calls its instructions."""
        is_generic = "/" not in self.span.text and self.span.form is not Form.LINK and is_instruction_file(self.path)
        return is_generic or bool(re.search(_WRITING, self.line.text[: self.span.column]))

    @property
    def is_argument(self) -> bool:
        """Of a command, other than the script that it runs. Such a path is as often made up to show the usage."""
        is_command = self.line.block is Block.SHELL or self.span.form is Form.QUOTED
        before = self.line.text[: self.span.column].rpartition("`")[2]
        return is_command and not re.fullmatch(r"[\s$@]*((bash|sh|node|python3?) )?", before)

    @property
    def is_entry(self) -> bool:
        return self.line.opens_with(self.span) and self.line.block is not Block.SHELL


def check(lines: Sequence[MarkdownLine], evidence: CodeEvidence) -> Iterator[Flaw]:
    named = list(named_paths(lines, evidence))
    absent = [one for one in named if one.places and not any(_exists(evidence, place) for place in one.places)]
    sound_entries = Counter(one.line.parent for one in named if one.is_entry)
    sound_entries.subtract(one.line.parent for one in absent if one.is_entry)
    absent = [one for one in absent if not (one.line.is_about_the_past(one.span) or one.is_made_here)]
    spellings = {one: {place + end for place in _likeliest(evidence, one) for end in ("", "/")} for one in absent}
    ignored = evidence.ignored({path for paths in spellings.values() for path in paths})
    absent = [one for one in absent if not spellings[one] & ignored]
    trace = cache(partial(_trace, evidence))
    doubtful = []
    for one in absent:
        former = _former_place(evidence, one)
        if former and (flaw := _lost(evidence, one, former, trace(former))):
            if "/" in one.path or former in one.places:
                yield flaw
            else:
                doubtful.append((one, flaw))
        elif not former and (flaw := _missing(evidence, one, among_entries=sound_entries[one.line.parent] > 0)):
            doubtful.append((one, flaw))
    # What the code itself names is made when it runs, or is no path at all, such as a branch.
    spelled = evidence.now.holding({_telling_end(one) for one, _ in doubtful})
    yield from (flaw for one, flaw in doubtful if one.span.form is Form.LINK or not spelled[_telling_end(one)])


def named_paths(lines: Sequence[MarkdownLine], evidence: CodeEvidence) -> Iterator[NamedPath]:
    """Each is read from the folders named before it on its line, then from those above it, then from its page's."""
    folders: dict[MarkdownLine, list[str]] = {}
    moved_to: dict[MarkdownLine | None, str] = {}  # by `cd`, in the code block under this line
    for line in lines:
        own = folders[line] = []
        outer = [folder for above in line.above for folder in folders.get(above, ())]
        for span in _spans(line):
            if span.form is Form.LINK:
                path = unquote(span.text)
                base = posixpath.dirname(line.page) if path[0] != "/" else ""
                yield NamedPath(line, span, path.strip("/") or ".", (base, line.folder.rstrip("/")))
                continue
            entered = [moved_to[line.parent]] if line.block is Block.SHELL and line.parent in moved_to else []
            bases = (*own, *entered, *outer)[:MAX_BASES]
            one = NamedPath(line, span, span.text.removeprefix("./").rstrip("/"), (*bases, line.folder.rstrip("/"), ""))
            own += _as_folders(evidence, one)
            if re.search(r"\bcd $", line.text[: span.column]) and own:
                moved_to[line.parent] = own[-1]
            if "/" in span.text or re.fullmatch(_FILE_NAME, span.text):
                yield one


def _spans(line: MarkdownLine) -> Iterator[Phrase]:
    for span in line.spans if line.block is not Block.SOURCE else ():
        if line.is_prose and not any(mark in span.text for mark in ("/", ".", "file")) and span.form is not Form.LINK:
            continue
        if span.form is Form.LINK:
            if found := re.fullmatch(r"([^:#?{}$*~]+)([#?].*|:\d+)?", span.text):
                yield span.part(found, 1)
            continue
        for word in re.finditer(r"\S+", span.text):
            if (
                word[0].isalpha()
                and not word[0].endswith("file")
                and line.block is not Block.LISTING
                and "cd " not in line.text
            ):
                continue
            part = span.part(word)
            found = re.fullmatch(_PATH, part.text) if len(part.text) < 300 else None
            is_label = re.match(r"[`*]*\]\(", line.text[part.end :]) and "/" not in part.text
            if found and found[1][0] not in "/-" and found[1].strip("./") and not is_label:
                is_entered = line.text[: part.column].endswith("cd ")
                is_drawn = line.block is Block.LISTING and line.opens_with(part)
                if "/" in found[1] or "." in found[1] or found[1].endswith("file") or is_entered or is_drawn:
                    yield part.part(found, 1)


def _as_folders(evidence: CodeEvidence, one: NamedPath) -> list[str]:
    if exact := [place for place in one.places if place in evidence.present.folders]:
        return exact[:1]
    return [path for path in evidence.present.ending_in(one.path) if path in evidence.present.folders][:3]


def _exists(evidence: CodeEvidence, place: str) -> bool:
    return place in evidence.present or os.path.lexists(evidence.repo.root / place)


def _likeliest(evidence: CodeEvidence, one: NamedPath) -> list[str]:
    """The places whose folder is there, if there are any."""
    inside = [place for place in one.places if posixpath.dirname(place) in evidence.present.folders]
    return inside if inside and "/" in one.path else one.places


def _former_module(evidence: CodeEvidence, one: NamedPath) -> str | None:
    """The file that `auth/session` meant, written as an import is."""
    former = (evidence.removed.modules.get(place) for place in one.places)
    is_module = "/" in one.path and not one.is_folder and not _is_module(evidence, one)
    return next(filter(None, former), None) if is_module else None


def _former_place(evidence: CodeEvidence, one: NamedPath) -> str | None:
    """Where it was, if the line cannot as well mean a namesake that is still there."""
    removed, namesakes = evidence.removed, evidence.present.ending_in(one.path)
    fitting = removed.folders if one.is_folder else removed
    for place in (place for place in one.places if place in fitting):
        if one.span.form is Form.LINK or not namesakes:
            return place
        # `src/config.rs` does not mean `crates/core/src/config.rs` while there is a `src` where it was.
        start = place.removesuffix(one.path) + one.path.partition("/")[0]
        is_local = place != one.path and (one.is_entry or place == one.line.folder + one.path)
        is_placed = start in evidence.present if "/" in one.path else is_local
        return place if is_placed and not any(map(partial(_is_below_its_heading, one), namesakes)) else None
    if namesakes or one.span.form is Form.LINK or (one.is_folder and "/" not in one.path):
        return None
    former = [path for path in removed.ending_in(one.path) if path in fitting and path.startswith(one.line.folder)]
    former = [path for path in former if not is_test(posixpath.dirname(path) + "/") or is_test(one.path)]
    latest = max(former, key=lambda path: [version.at for version in evidence.versions.get(path, ())], default=None)
    return latest or _former_module(evidence, one)


def _is_below_its_heading(one: NamedPath, namesake: str) -> bool:
    """A list under a folder's name may skip the folders between, which a drawing does not."""
    return one.line.block is not Block.LISTING and any(namesake.startswith(f"{base}/") for base in one.bases if base)


def _trace(evidence: CodeEvidence, former: str) -> Verdict | None:
    place = CodePlace(former if former in evidence.removed.files else f"{former}/", "")
    return follow(evidence.history, evidence.now, place, evidence.steps)


def _lost(evidence: CodeEvidence, one: NamedPath, former: str, verdict: Verdict | None) -> Flaw | None:
    is_word = one.span.form is Form.WORD and one.line.is_prose and not re.search(r"\.\w+$|/$|/.*[/_-]", one.span.text)
    if verdict is None or verdict.fate is Fate.HOLDS or is_word:
        return None
    if verdict.fate is not Fate.SUCCEEDED:
        if "/" not in one.path and one.line.may_imagine(one.span):
            return None
        # A file that was rewritten as it moved is likely, though not sure, to be its namesake in the same commit.
        edits = next((step.edits for step in evidence.steps if step.commit == verdict.commit), {})
        namesakes = evidence.present.ending_in(posixpath.basename(former))
        added = [path for path in namesakes if path in edits and not edits[path].before]
        if len(added) == len(namesakes) == 1:
            statement = f"`{one.span.text}` was removed, and `{added[0]}` added,"
            return Flaw(one.line, one.span, FindingKind.GONE, statement, verdict, added[0])
        return Flaw(one.line, one.span, FindingKind.GONE, f"`{one.span.text}` was removed", verdict)
    replacement = _respelled(one, former, verdict.path.rstrip("/"))
    if replacement in one.line.text and replacement not in one.span.text:
        return None
    statement = f"`{one.span.text}` was moved to `{verdict.path}`"
    is_drawn = one.line.block is Block.LISTING and posixpath.dirname(former) != posixpath.dirname(
        verdict.path.rstrip("/")
    )
    # In a drawing it belongs under another branch, and a folder whose content moved up has no name of its own.
    is_sure = not (is_drawn and former != one.path) and not former.startswith(verdict.path)
    return Flaw(
        one.line, one.span, FindingKind.MOVED, statement, verdict, verdict.path, replacement if is_sure else None
    )


def _respelled(one: NamedPath, former: str, new: str) -> str:
    """The new path from the same folder as the old one, or else from the root."""
    written = one.span.text
    if not former.endswith(posixpath.basename(one.path)):  # written without its suffix
        former, new = (posixpath.splitext(path)[0] for path in (former, new))
    if one.span.form is Form.LINK and written[0] == "/":
        return f"/{quote(new)}" + "/" * one.is_folder
    if one.span.form is Form.LINK or one.path.startswith("../"):
        base = next(base for base in one.bases if posixpath.normpath(posixpath.join(base, one.path)) == former)
        new = posixpath.relpath(f"/{new}", f"/{base}")
        new = quote(new) if one.span.form is Form.LINK else new
    else:
        new = new.removeprefix(former.removesuffix(one.path))
    return "./" * (written.startswith("./") and not new.startswith("../")) + new + "/" * one.is_folder


def _missing(evidence: CodeEvidence, one: NamedPath, *, among_entries: bool) -> Flaw | None:
    """History has never had it, so the line has to show that it means a path of this project."""
    line, span, present = one.line, one.span, evidence.present
    statement = f"`{span.text}` is not in this project"
    if re.search(_PLACEHOLDER, one.path) or one.path.startswith(".git/"):
        return None
    namesakes = present.ending_in(one.path)
    if span.form is Form.LINK:
        is_file = "." in posixpath.basename(one.path) and span.text[0] != "/" and not one.path.startswith("www.")
        if not is_file or one.path in present:
            return None
        return _with_guess(
            Flaw(line, span, FindingKind.MISSING, statement), present.ending_in(posixpath.basename(one.path))
        )
    if namesakes or line.may_imagine(span) or one.is_argument or _is_module(evidence, one):
        return None
    flaw = Flaw(line, span, FindingKind.MISSING, statement)
    stem, suffix = posixpath.splitext(one.path)
    twins = [f"{stem}.{other}" for kind in _SAME_KIND if suffix[1:] in kind for other in sorted(kind)]
    twins = [twin for twin in twins if any(place in present for place in replace(one, path=twin).places)]
    if twins and span.form is Form.QUOTED and suffix not in (".js", ".mjs", ".json"):  # which a build may make
        return _with_guess(flaw, twins)
    is_entry = one.is_entry and among_entries
    if "/" not in one.path:
        folder = one.bases[0]
        if not is_entry or not (folder or line.block is Block.LISTING):
            return None
        alike = (file for file in present.files if file.endswith(suffix) and posixpath.dirname(file) == folder)
        return flaw if one.is_folder or any(alike) else None
    is_marked = span.form is Form.QUOTED or not line.is_prose
    has_parent = any(posixpath.dirname(place) in present.folders for place in one.places)
    if has_parent and (is_entry or (is_marked and line.block is not Block.SHELL and (suffix or one.is_folder))):
        return _with_guess(flaw, present.ending_in(posixpath.basename(one.path)) if suffix else [])
    starts = (place.removesuffix(one.path) + one.path.partition("/")[0] for place in one.places)
    if span.form is Form.QUOTED and one.path.count("/") > 1 and any(start in present.folders for start in starts):
        return _with_guess(flaw, present.ending_in(posixpath.basename(one.path)) if suffix else [])
    return flaw if has_parent and line.block is Block.SHELL and suffix else None


def _is_module(evidence: CodeEvidence, one: NamedPath) -> bool:
    """`lib/utils` for `lib/utils.ts`, and `pkg/config.Load` for a name in `pkg/config`."""
    if re.search(r"\.[A-Z]\w*$", one.path):
        return any(posixpath.splitext(place)[0] in evidence.present for place in one.places)
    return any(place in evidence.present.modules for place in one.places)


def _with_guess(flaw: Flaw, likely: Sequence[str]) -> Flaw:
    if len(likely) != 1:
        return flaw
    return flaw._replace(statement=f"{flaw.statement}, but `{likely[0]}` is", successor=likely[0])


def _telling_end(one: NamedPath) -> str:
    name = posixpath.basename(one.path)
    return name if "." in name else one.path
