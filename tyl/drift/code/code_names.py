"""The words of a note that may name code: paths, symbols, flags and settings."""

import re
from itertools import islice

from tyl.host.records import NamedTuple
lazy from tyl.drift.code.verdicts import UNSPACED

MAX_MENTIONS = 64
MAX_CHARACTERS = 50_000

_TOKEN = (
    r"(?<![\w-])--[a-z][\w-]*+"
    r"|(?:[\w.@~/\\+\[\]-]|::|(?<=\w)#(?=[^\W\d])"
    r"|(?<=/)(?:\$|\([\w.-]+\)(?=/))"  # a web framework's route folders
    r"|(?<=\b[A-Z]):(?=[\\/]))++"  # a Windows drive
)
_TASK_RUNNER = r"`(make|just|task|(npm|pnpm|yarn|bun) run|pnpm|yarn) $"
_SPACED_PATH = r"(?=.* )[\w ./-]{1,200}\.\w{1,5}"
# A note that reports a removal stays true when the last trace of the name goes.
_REMOVED_BEFORE = (
    r"(?i)\b(removed|deleted|dropped|retired|deprecated|(?<!be )(?<!been )renamed|replace[ds]|formerly|got rid of"
    r"|(migrated|moved|switched)( away| off)? from|used to (be( called| named)?|have|use)"
    r"|no longer (have|has|uses?)|there is no|the old)( (the|our|a|an|old|legacy|unused))*[ `*]*$"
)
_REMOVED_AFTER = (
    r"(?i)[()`*]*( \w+)? ((was|were|is|are|has been|have been|got|will be) (now |being )?"
    r"(removed|deleted|dropped|gone|renamed|replaced|retired|deprecated)\b(?! (when|if|after|before|on|by the|at)\b)"
    r"|no longer exists?)"
)


class Mention(NamedTuple):
    text: str  # as written, with forward slashes, and without `()` or a line number
    marked: bool  # set in backticks or written as a call
    called: bool

    @property
    def parts(self) -> list[str]:
        """`Client.get`, `Client::get` and `Client#get` are all `Client`, `get`. A path has none."""
        parts = re.split(r"\.|::|#", self.text.lstrip(".@"))
        return parts if all(re.fullmatch(r"(--)?[^\W\d][\w-]*", part) for part in parts) else []


def is_distinctive(name: str) -> bool:
    """Whether a word cannot be plain English: `snake_case`, `camelCase`, `TwoHumps` or `--flag`."""
    return bool(re.search(r"[^\W_]_+[^\W_]|^_+[^\W_]+$|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|^--\w", name))


def find_mentions(text: str) -> list[Mention]:
    text = re.sub(r"\b\w{1,20}://\S+|\[\[[^\[\]\n]*\]\]", " ", text[:MAX_CHARACTERS])
    spaced_paths = (span for span in re.findall(r"`([^`\n]*)`", text) if re.fullmatch(_SPACED_PATH, span))
    found = {span: Mention(span, True, False) for span in islice(spaced_paths, MAX_MENTIONS // 2)}
    reported_gone = set()
    if not text.isascii() and (spaced := re.sub(rf"[{UNSPACED}]+", " ", text)) != text:
        text = f"{spaced}\n{text}"  # both readings, since a path may have such words in it too
    for token in re.finditer(_TOKEN, text):
        is_plain_word = token[0].isalpha() and token[0][1:].islower() and not token[0].endswith("file")
        if (
            is_plain_word
            and text[token.start() - 1 : token.start()] not in ("`", "$")
            and not text.startswith("(", token.end())
        ):
            continue
        before, after = text[max(token.start() - 60, 0) : token.start()], text[token.end() : token.end() + 80]
        quoted = bool(re.search(r"`\$?$", before) and re.match(r"[`(:=!<]", after))
        quoted = quoted or bool("-" in token[0][1:] and after.startswith("`") and re.search(_TASK_RUNNER, before))
        called = bool(re.match(r"\((?!e?s\))", after))
        for word in _words(token[0]):
            if not (
                quoted or called or is_distinctive(word) or re.search(r"\w/|\w(\.|::)\w|^\.\w|^[A-Z]\w+file$", word)
            ):
                continue
            if re.search(_REMOVED_BEFORE, before) or re.match(_REMOVED_AFTER, after):
                reported_gone.add(word)
            elif word not in found or quoted or called:
                found[word] = Mention(word, quoted or called, called)
        if len(found) >= MAX_MENTIONS:
            break
    return [mention for word, mention in found.items() if word not in reported_gone]


def _words(token: str) -> list[str]:
    word = re.sub(r"#L\d[\dL-]*$", "", token.replace("\\", "/").rstrip(".-")).removeprefix("./")
    word = word if "/" in word and word.count("[") == word.count("]") and word[0] != "[" else word.strip("[]")
    if len(word) > 300 or re.fullmatch(r"(?i)e\.g|i\.e|and/or|v?[\d./%-]+", word):
        return []
    # `src/auth.py#check` and `src/auth.py::check` name a file and a symbol.
    pair = re.fullmatch(r"([^#:]*\.[a-z]{1,4})(?:#|::)(.+)", word)
    return list(pair.groups()) if pair else [word] if word else []
