import pytest

from tyl.vault.events import set_apart


@pytest.mark.parametrize(
    ("message", "blocks"),
    [
        ("never use <div>Save</div> as a button", []),
        ("<div>Save</div> is no button, never do that", []),
        ("never use\n<div>Save</div>, it is no button", []),
        ("<log>force push</log>\r\nwhy?", ["<log>force push</log>"]),
        ("<log>\nforce push\n</log> why?", ["<log>\nforce push\n</log>"]),
        ('see <pasted id="1">force push</pasted id="1"> why?', ['<pasted id="1">force push</pasted id="1">']),
        ("<br>\n<log>a</log>\n> b\nc ```d``` e ```f", ["<log>a</log>", "> b", "```d```", "```f"]),
        ('a """b""" c """d', ['"""b"""']),
    ],
)
def test_what_markup_sets_apart(message, blocks):
    assert [message[start:end] for start, end in set_apart(message)] == blocks


def test_a_block_is_found_after_a_great_many_tags_that_never_close():
    message = "".join(f"<t{number}>\n" for number in range(50_000)) + "<log>a</log>"
    assert [message[start:end] for start, end in set_apart(message)] == ["<log>a</log>"]
