"""Turn text into index terms (stems, identifiers, character pairs, dates), and tell its language and stop words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

import tantivy

LONGEST_TERM = 128
CYRILLIC_STEM = 5
LATIN_END = "\u0370"
REMEMBERED_WORDS = 200_000
# Thai, Lao, Myanmar, Khmer, kana, Chinese and Hangul
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
UNSPACED_MARKS = "。，、；！？"
# Articles, prepositions and conjunctions that Arabic and Hebrew write as part of the next word, in their order
ATTACHED = "^([وف])?(لل|[بك]?ال|[بكل])?", "^(ו)?(כש|ש)?([בכלמ])?(ה)?"
VOWEL_MARKS = "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u065f\u0670]"
SHORTEST_BARE = 3

ENGLISH = "english"
LATIN_LANGUAGES = ("german", "french", "spanish", "portuguese", "italian", "dutch", "swedish", "danish", "finnish")
SCRIPTS = {"CYRILLIC": "russian", "CJK": "cjk", "HIRAGANA": "cjk", "KATAKANA": "cjk"}
SAMPLE_CHARACTERS = 400

MONTHS = "january february march april may june july august september october november december"
YEARS = range(1970, 2100)
_MONTH_NUMBERS = {
    name: f"{number:02}" for number, month in enumerate(MONTHS.split(), 1) for name in (month, month[:3], month[:4])
}


class _Known(dict[str, str]):
    def __missing__(self, word: str) -> str:
        # Paths and lines of code are seldom repeated whole, but their parts are.
        if word.isascii() and (runs := _ascii_runs(word)) != [word]:
            found = "\t".join(filter(None, map(self.__getitem__, runs)))
        else:
            found = "\t".join(stems(pieces(word)))
        self[word] = found
        return found


_known = _Known()


def words(text: str) -> list[str]:
    """Split at spaces, and after the punctuation of scripts that have none."""
    if not text.isascii():
        for mark in UNSPACED_MARKS:
            text = text.replace(mark, f"{mark} ")
    return text.split()


def joined(text: str) -> str:
    """Undo `words` on one line."""
    text = text.replace("\n", " ")
    if not text.isascii():
        for mark in UNSPACED_MARKS:
            text = text.replace(f"{mark} ", mark)
    return text


def terms_by_word(some_words: Iterable[str]) -> list[str]:
    """Each word's terms, with tabs between them."""
    if len(_known) > REMEMBERED_WORDS:
        _known.clear()
    return list(map(_known.__getitem__, some_words))


def terms(text: str) -> list[str]:
    return " ".join(terms_by_word(words(text))).split()


def key_terms(text: str) -> frozenset[str]:
    """The terms of all but its commonest words. They can nominate a text for comparison, and decide nothing."""
    return frozenset(
        terms(" ".join(word for word in words(text) if word.lower().strip(".,;:!?\"'()") not in stop_words()))
    )


def name_term(name: str) -> str:
    """One term for a whole title or alias."""
    return "".join(name.casefold().split()) if len(name) < 2 * LONGEST_TERM else ""


def stems(some_pieces: Iterable[str]) -> list[str]:
    """One for each piece. Cyrillic ones are cut short, which joins the many forms that stemming leaves apart."""
    found = _stemmer().analyze(" ".join(some_pieces))
    return [stem[:CYRILLIC_STEM] if "а" <= stem < "ӿ" else stem for stem in found]


@cache
def stop_words() -> frozenset[str]:
    return frozenset(word_list("stopwords.txt"))


def word_list(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text().split()


def clean(text: str) -> str:
    """Without lone surrogates, which Python strings may hold and the Rust libraries refuse."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode("utf-8")


def pieces(word: str) -> list[str]:
    """The unstemmed parts of one word."""
    if word.isascii() and ((word.isalpha() and word[1:].islower()) or word.isdecimal()):  # most words
        return [word[:LONGEST_TERM].lower()]
    found = []
    for run in _ascii_runs(word) if word.isascii() else _runs_of_any_script(word):
        if "\u0590" <= run < "\u0700":
            found += _without_attached(run)
            continue
        parts = _identifier_parts(run)
        found += ["".join(parts), *parts] if len(parts) > 1 else parts
    return [piece[:LONGEST_TERM].casefold() for piece in found]


def _ascii_runs(word: str) -> list[str]:
    bare = word.strip(".,;:!?()\"'")
    return [bare] if bare.isalnum() else re.findall(r"\w+(?:\+\+|#(?!\w))?", word)  # most need no pattern compiled


def _without_attached(run: str) -> list[str]:
    """An Arabic or Hebrew word, and what is left after each prefix. The same letters can also open the noun itself."""
    word = re.sub("[أإآ]", "ا", re.sub(VOWEL_MARKS, "", run))
    prefixes = [found for pattern in ATTACHED if (found := re.match(pattern, word))]
    ends = {found.end(group) for found in prefixes for group in range(1, len(found.groups()) + 1)}
    return [word, *(word[end:] for end in sorted(ends) if 0 < end <= len(word) - SHORTEST_BARE)] if word else []


def _identifier_parts(run: str) -> list[str]:
    if run.isalnum() and (run.islower() or run.isupper() or run.isdecimal() or run[1:].islower()):
        return [run]
    return re.sub(r"_|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", run).split()


def _runs_of_any_script(word: str) -> list[str]:
    word = unicodedata.normalize("NFKC", word).replace("ё", "е")
    # Vowel signs are part of a word in Indic scripts, and an emoji is a word of its own.
    spaced = "".join(_spaced(character) for character in word)
    if max(spaced) < UNSPACED[0]:
        return spaced.split()
    runs: list[str] = []
    for number, run in enumerate(re.split(f"([{UNSPACED}]+)", spaced)):
        runs += [run[at : at + 2] for at in range(len(run) - 1)] + list(run) if number % 2 else run.split()
    return runs


@cache
def _spaced(character: str) -> str:
    kind = unicodedata.category(character)
    if character == "_" or (kind[0] in "LNM" and not "\ufe00" <= character <= "\ufe0f"):
        return character
    return f" {character} " if kind == "So" else " "


@cache
def _stemmer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.ascii_fold())
    return builder.filter(tantivy.Filter.stemmer("english")).filter(tantivy.Filter.stemmer("russian")).build()


def is_unspaced(word: str) -> bool:
    return word >= UNSPACED[0] and bool(re.match(f"[{UNSPACED}]", word))


def language_of(text: str) -> str:
    """A language, or only a script where that is all that can be told. Code and bare keywords count as English."""
    text = text[:SAMPLE_CHARACTERS].lower()
    words = text.split()
    if not text.isascii() and (script := _other_script(words)):
        return SCRIPTS.get(script, script.lower())
    english = len(stop_words().intersection(words))
    if english >= 4:
        return ENGLISH
    longer = {word for word in words if len(word) > 1}
    others = {name: len(longer) - len(_without_stop_words(name).analyze(" ".join(longer))) for name in LATIN_LANGUAGES}
    best = max(others, key=others.__getitem__)
    return best if others[best] >= max(2, english + 1, len(longer) / 8) else ENGLISH


def mostly_not_english(texts: Iterable[str]) -> bool:
    """Whether a multilingual model would serve these texts better than an English one."""
    languages = [language_of(clean(text)) for text in texts if text.strip()]
    return languages.count(ENGLISH) < len(languages) / 2


def content_words(words: list[str], language: str) -> list[str]:
    words = [word for word in words if word not in stop_words()]
    if language in LATIN_LANGUAGES or language == "russian":
        return _without_stop_words(language).analyze(" ".join(words))
    return words


@cache
def common_terms() -> frozenset[str]:
    """The stems of words that turn up in talk about any subject."""
    return frozenset(stems([*word_list("common_words.txt"), *stop_words()]))


def _other_script(words: list[str]) -> str:
    """The main script besides Latin. A third of the letters is enough, as identifiers are Latin in any language."""
    foreign = [character for word in words if not word.isascii() for character in word if character >= LATIN_END]
    scripts = Counter(_script(character) for character in foreign if character.isalpha())
    scripts.pop("LATIN", None)
    size = scripts.total() + 2 * scripts["CJK"]
    return scripts.most_common(1)[0][0] if 3 * size > sum(map(len, words)) else ""


@cache
def _script(character: str) -> str:
    return unicodedata.name(character, "LATIN").split()[0]


@cache
def _without_stop_words(language: str) -> tantivy.TextAnalyzer:
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.stopword(language)).build()


@lru_cache(maxsize=1024)
def date_terms(date: str) -> tuple[str, ...]:
    """Every way in which a query can name a date, with `x` for a part left out."""
    if not re.match(r"\d{4}-\d\d-\d\d", date):
        return ()
    year, month, day = date[:10].split("-")
    return f"{year}-{month}-{day}", f"x-{month}-{day}", f"{year}-{month}-x", f"x-{month}-x", f"{year}-x-x"


def dates_from(date: str) -> list[str]:
    """Terms of which every date from this one on has one."""
    year, month, day = date.split("-")
    days = [f"{year}-{month}-{later:02}" for later in range(int(day), 32)]
    months = [f"{year}-{later:02}-x" for later in range(int(month) + 1, 13)]
    return [*days, *months, *(f"{later}-x-x" for later in YEARS if later > int(year))]


def dates_in(query: str) -> list[str]:
    """The terms for the first date in a query, from the most exact to the least."""
    if written := re.search(r"\b(\d{4})-(\d\d)(?:-(\d\d))?", query):
        return _widening(written[1], written[2], written[3] or "x")
    words = ["", "", *re.findall(r"\w+", query.lower().replace(" of ", " ")), "", ""]
    for at, word in enumerate(words):
        if word in _MONTH_NUMBERS:
            day = _day(words[at - 1]) or _day(words[at + 1])
            year = next(filter(_is_year, words[at + 1 : at + 3]), "")
            # "May" and "march" are also verbs.
            if day or year or words[at - 1] in ("in", "during", "last", "early", "late", "mid"):
                return _widening(year or "x", _MONTH_NUMBERS[word], day or "x")
    return [f"{word}-x-x" for word in words if _is_year(word)][:1]


def _widening(year: str, month: str, day: str) -> list[str]:
    return list(dict.fromkeys([f"{year}-{month}-{day}", f"{year}-{month}-x"]))


def _day(word: str) -> str:
    digits = word[:-2] if word.endswith(("st", "nd", "rd", "th")) else word
    return digits.zfill(2) if digits.isdecimal() and len(digits) <= 2 else ""


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isdecimal() and word.startswith(("19", "20"))
