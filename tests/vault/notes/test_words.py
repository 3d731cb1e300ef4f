import pytest
from hypothesis import given
from hypothesis import strategies as st

from tyl.vault.notes.words import find_quote, fingerprint, gist, is_reordered, same_words, sentences, urls


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Use `pnpm`, not npm.", "use pnpm  not npm", True),
        ("Use npm, not pnpm.", "Use pnpm, not npm.", False),
        ("Take plan A", "Take plan", False),
        ("Pass a `Request`", "Pass a `request`", False),
    ],
)
def test_texts_are_the_same_only_with_the_same_words_in_the_same_order(one, other, same):
    assert same_words(one, other) == (fingerprint(one) == fingerprint(other)) == same
    assert gist(one) == gist(other) or not same
    assert is_reordered(one, other) == one.startswith("Use npm")


@pytest.mark.parametrize(
    ("text", "quote", "found"),
    [
        ("Hi. Never do X, e.g. on main. Bye.", "do x", "Never do X, e.g. on main."),
        ("One\nTwo things\nThree", "two", "Two things"),
        ("I don't know", "dont know", "I don't know"),
        ("I don't know", "no", ""),
        ("好的。不要用yarn。谢谢", "用 yarn", "不要用yarn。"),
        ("anything", "…", ""),
        ("Hi. Never:\n- rebase\n- push to main\n- merge", "push to main", "Never:\n- rebase\n- push to main"),
        ("Never do these:\r\n\r\n1. push to main", "push to main", "Never do these:\r\n\r\n1. push to main"),
        ("Never:\n- rebase\n\nUse pnpm.", "use pnpm", "Use pnpm."),
        ("Nie lo\u0308schen.", "l\u00f6schen", "Nie l\u00f6schen."),
        ("Nie l\u00f6schen.", "lo\u0308schen", "Nie l\u00f6schen."),
    ],
)
def test_a_quote_is_found_as_whole_sentences(text, quote, found):
    assert find_quote(text, quote) == found


@given(st.text("ab ßİ.!\n:中", max_size=40))
def test_every_sentence_can_be_quoted_and_is_given_back_as_typed(text):
    for sentence in sentences(text):
        found = find_quote(text, sentence)
        assert found in text and bool(found) == any(map(str.isalnum, sentence))


def test_addresses_are_found_without_the_punctuation_around_them():
    assert urls("See <https://a.example/x>, www.b.example. Not config.py") == {"https://a.example/x", "www.b.example"}
