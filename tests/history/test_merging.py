import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tyl.vault.merging import merge_contents


def note(header, body="Text\n"):
    return f"---\n{header}\n---\n{body}"


# Each is the base, ours, theirs, and the result.
CLEAN = {
    "different properties": (note("a: 1\nb: 1"), note("a: 2\nb: 1"), note("a: 1\nb: 2"), note("a: 2\nb: 2")),
    "new properties keep their spelling": (
        note("a: 1"), note("a: 1\nb: 'x' # why"), note("a: 1\npinned: true"), note("a: 1\nb: 'x' # why\npinned: true"),
    ),
    "one key added in two places": (
        note("a: 1\nb: 1\nc: 1"), note("tags: [x]\na: 1\nb: 1\nc: 1"), note("a: 1\nb: 1\nc: 1\ntags: [z]"),
        note("tags: [x, z]\na: 1\nb: 1\nc: 1"),
    ),
    "lists as sets": (
        note("tags:\n  - a\n  - b"), note("tags:\n  - b\n  - c"), note("tags:\n  - a\n  - b\n  - d\n  - c"),
        note("tags:\n  - b\n  - c\n  - d"),
    ),
    "tags with commas": (note("tags: a"), note("tags: a, b"), note("tags: [a, c]"), note("tags:\n  - a\n  - b\n  - c")),
    "two confirmations": (
        note("a: 1"), note("a: 1\nconfirmed: 2027-01-02"), note("a: 1\nconfirmed: 2027-01-05"),
        note("a: 1\nconfirmed: 2027-01-05"),
    ),
    "the same value spelled differently": (note("a: x"), note("a: z"), note('a: "z"'), note("a: z")),
    "a header on one side": ("Text\n", "Other\n", note("a: 1"), note("a: 1", "Other\n")),
    "a property beside the first line": (note("a: 1"), note("a: 2"), note("a: 1", "New\n"), note("a: 2", "New\n")),
    "different paragraphs": ("a\n\nb\n", "A\n\nb\n", "a\n\nB\n", "A\n\nB\n"),
    "a paragraph below a changed one": ("a", "A", "a\n\nb", "A\n\nb\n"),
    "a paragraph above a changed one": ("a\n", "b\n\na\n", "A\n", "b\n\nA\n"),
    "two new paragraphs": ("a\n", "a\n\nb\n", "a\n\nc\n", "a\n\nb\n\nc\n"),
    "two new list items": ("- a\n", "- a\n- b\n", "- a\n- c\n", "- a\n- b\n- c\n"),
    "line ends and a byte order mark": ("a\n\nb\n", "\ufeffA\r\n\r\nb\r\n", "a\n\nB\n", "\ufeffA\r\n\r\nB\r\n"),
    "a damaged header": (note("a: b: c", "a\n\nb\n"), note("a: b: c", "A\n\nb\n"), note("a: b: c", "a\n\nB\n"),
                         note("a: b: c", "A\n\nB\n")),
}  # fmt: skip
CONFLICTS = {
    "one line": ("port 1\n", "port 2\n", "port 3\n"),
    "one property": (note("a: 1"), note("a: 2"), note("a: 3")),
    "a property changed and removed": (note("a: 1\nb: 1"), note("a: 1"), note("a: 1\nb: 2")),
    "two endings of one paragraph": ("a\n", "a\nb\n", "a\nc\n"),
    "two notes of one name": (None, "# Port\n\n8080\n", "# Port\n\n9090\n"),
    "a confirmation of other words": (note("source: agent"), note("source: user"), note("source: agent", "Guess\n")),
}


def merged(path, *versions):
    return tuple(
        data.decode() for data in merge_contents(path, *(None if text is None else text.encode() for text in versions))
    )


@pytest.mark.parametrize("case", CLEAN)
def test_merges_by_itself(case):
    *versions, expected = CLEAN[case]
    assert merged("n.md", *versions) == (expected, expected)


@pytest.mark.parametrize("case", CONFLICTS)
def test_a_true_conflict_keeps_both_texts(case):
    assert merged("n.md", *CONFLICTS[case]) == CONFLICTS[case][1:]


def test_settings_merge_key_by_key():
    first, second = merged("tyl.toml", "", 'include = ["a"] # mine\n', 'include = ["b"]\n[dream]\nx = 1\n')
    assert first == second and 'include = ["a", "b"] # mine' in first and "x = 1" in first


def test_logs_merge_as_sets_of_lines():
    assert merged("journal/log/a/x.jsonl", "1\n2\n", "1\n2\n3\n", "1\n")[0] == "1\n3\n"


lines = st.lists(st.sampled_from(["", "- item", "text", "---", "a: 1", "=======", "tags:", "  - x"]), max_size=6)


@settings(max_examples=60)
@given(lines, st.integers(0, 6), st.integers(0, 6), st.sampled_from(["{}", "- {}", "\n{}", "b: {}"]))
def test_no_new_line_is_ever_lost(base, here, there, form):
    ours, theirs = ([*base[:at], form.format(word), *base[at:]] for at, word in ((here, "OURS"), (there, "THEIRS")))
    first, second = merged("n.md", *("\n".join([*version, ""]) for version in (base, ours, theirs)))
    assert "OURS" in first and "THEIRS" in second
