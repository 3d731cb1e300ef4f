"""Turns text into index terms: stems, identifiers both whole and split, and character pairs for unspaced scripts."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import tantivy

LONGEST_TERM = 128
CYRILLIC_STEM = 5
LATIN_END = "\u0370"
REMEMBERED_WORDS = 200_000
# Thai, Lao, Myanmar, Khmer, kana, Chinese and Hangul
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
UNSPACED_MARKS = "。，、；！？"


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
    return Path(__file__).with_name(name).read_text(encoding="utf-8").split()


def clean(text: str) -> str:
    """Without lone surrogates, which Python strings may hold and the Rust libraries refuse."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode("utf-8")


class _Known(dict[str, str]):
    def __missing__(self, word: str) -> str:
        self[word] = found = "\t".join(stems(pieces(word)))
        return found


_known = _Known()


def pieces(word: str) -> list[str]:
    """The unstemmed parts of one word."""
    if word.isascii():
        bare = word.strip(".,;:!?()\"'")
        if (bare.isalpha() and bare[1:].islower()) or bare.isdecimal():  # most words, and no pattern to compile
            return [bare[:LONGEST_TERM].lower()]
        runs = re.findall(r"\w+(?:\+\+|#(?!\w))?", word)
    else:
        runs = _runs_of_any_script(word)
    found = []
    for run in runs:
        parts = _identifier_parts(run)
        found += ["".join(parts), *parts] if len(parts) > 1 else parts
    return [piece[:LONGEST_TERM].casefold() for piece in found]


def _identifier_parts(run: str) -> list[str]:
    if run.isalnum() and (run.islower() or run.isupper()):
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
