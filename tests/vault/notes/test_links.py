"""A link leads where it does in Obsidian."""

import pytest

from tyl.vault.notes.links import link_key, resolve_link

FILES = [
    "Plan.md",
    "a/Plan.md",
    "a/b/Plan.md",
    "x/b/Plan.md",
    "a/b/Idea.md",
    "x/Idea.md",
    "Cafe\u0301.md",
    "img/v1.2.png",
]


@pytest.mark.parametrize(
    ("target", "origin", "found"),
    [
        ("Plan", "a/n.md", "Plan.md"),
        ("./Plan", "a/n.md", "a/Plan.md"),
        ("../Plan.md", "a/b/n.md", "a/Plan.md"),
        ("/a/plan", "x/n.md", "a/Plan.md"),
        ("b/Plan", "x/n.md", "x/b/Plan.md"),
        ("b/Plan", "n.md", "a/b/Plan.md"),
        ("Idea", "a/n.md", "a/b/Idea.md"),
        ("Idea", "n.md", "x/Idea.md"),
        ("CAFÉ", "n.md", "Cafe\u0301.md"),
        ("v1.2.png", "n.md", "img/v1.2.png"),
        ("v1.2", "n.md", None),
        ("c/Plan", "n.md", None),
        ("../../Plan", "a/n.md", None),
    ],
)
def test_link_leads_to_its_file(target, origin, found):
    candidates = [path for path in FILES if link_key(path) == link_key(target)]
    assert resolve_link(target, origin, candidates) == resolve_link(target, origin, candidates[::-1]) == found
