"""Obsidian's markdown, as a page shows it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tyl.site.articles import MAX_EMBEDS, Articles
from tyl.site.catalog import Catalog
from tyl.site.document import read_title
from tyl.site.selection import Audience
from tyl.vault.notes.reader import read_note
from tyl.vault.vault import Vault

OTHER = """---
title: The other note
---
Opening. ^first

## Set-up: `pip`

Steps.[^1]

### Details

- one
- two ^item

## C++

### Details

> Quoted
^quote

```
code
```

^code

[^1]: A footnote.
"""


@pytest.fixture(scope="module")
def render(tmp_path_factory):
    root = tmp_path_factory.mktemp("vault").resolve()
    for name in ("here.md", "Other note.md", "zzsecret.md", "my pic.png", "talk.mp3", "page.html"):
        (root / name).touch()

    def render(body, audience=Audience.OWNER, other=OTHER):
        notes = [read_note("here.md", body.encode()), read_note("Other note.md", other.encode())]
        catalog = Catalog(Vault(root), audience, notes)
        titles = {note.path: read_title(note, catalog) for note in notes}
        return Articles(catalog, titles.get, {"a/b": "maps/tag-a-b.html"}).render("here.md").html

    return render


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("[[other NOTE]]", '<a href="../notes/other-note.html">The other note</a>'),
        ("[[Other note|that]]", 'other-note.html">that</a>'),
        ("[[Other note#Set-up pip]]", 'other-note.html#set-up-pip">The other note › Set-up: pip</a>'),
        ("[[Other note#C++#Details]]", "other-note.html#details_2"),
        ("[[Other note#^Item]]", "other-note.html#_item"),
        ("[[Other note#Gone]]", 'other-note.html">'),
        ("## Top\n[[#Top]]", 'here.html#top">Top</a>'),
        ("[*that*](Other%20note.md#details)", 'other-note.html#details"><em>that</em></a>'),
        ("[[Not written|yet]]", '<span class="tyl-dead">yet</span>'),
        ("`[[Other note|x]]`", "<code>[[Other note|x]]</code>"),
        ("|a|\n|-|\n|[[Other note|x]]|", 'other-note.html">x</a></td>'),
        ("![[my pic.png|A cat|120]]", '.png" alt="A cat" width="120"'),
        ("![A cat](my%20pic.png)", '<img src="../files/my-pic_'),
        ("![[talk.mp3]]", "<audio"),
        ("[[page.html]]", '.txt">page.html</a>'),
        ("![cat](https://example.com/a.png)", 'rel="noreferrer">Image at example.com: cat</a>'),
        ("see https://example.com/a_b_c.", '<a href="https://example.com/a_b_c"'),
        ("> [!bug] It *breaks*\n> Body", '<div class="admonition bug">\n<p class="admonition-title">It <em>'),
        ("> [!faq]+\n> Body", '<details class="admonition question" open="">\n<summary class="admonition-title">Faq'),
        ("> [!own]- A\n> > [!tip]\n> > B", "</div>\n</details>"),
        ("- [x] done", 'type="checkbox" checked=""> done'),
        ("A[^n]\n\n[^n]: Note", 'class="footnote-item"'),
        ("==very *much*== ~~not~~", "<mark>very <em>much</em></mark> <s>not</s>"),
        ("a == b, numpy==2 and six==1", "a == b, numpy==2 and six==1"),
        ("#a/b", '<a class="tyl-tag" href="../maps/tag-a-b.html">#a/b</a>'),
        ("<kbd>Ctrl</kbd><br>x", "<kbd>Ctrl</kbd><br>"),
        ("```python\nimport os\n```", '<span class="kn">import</span>'),
        ("<script>alert(1)</script>", "&lt;script&gt;alert(1)&lt;/script&gt;"),
        ("```nothing\n<script>\n```", "&lt;script&gt;"),
        ("[x](javascript:alert(1))", "<p>[x](javascript:alert(1))</p>"),
        ("[x](vscode://file/a)", "<p>x</p>"),
        ("{{ config }} {% raw %}", "{{ config }} {% raw %}"),
        ('--8<-- "tyl.toml"', "--8&lt;-- &quot;tyl.toml&quot;"),
        ("a %%hidden%%b<!-- hidden -->c `%%kept%%`", "<p>a bc <code>%%kept%%</code></p>"),
    ],
)
def test_markdown(render, written, shown):
    assert shown in render(written)


@pytest.mark.parametrize(
    ("fragment", "parts"),
    [
        ("", "Opening Steps one two Quoted code"),
        ("#Set-up pip", "Steps one two"),
        ("#^first", "Opening"),
        ("#^item", "two"),
        ("#^quote", "Quoted"),
        ("#^code", "code"),
    ],
)
def test_an_embed_shows_just_its_part(render, fragment, parts):
    html = render(f"![[Other note{fragment}]]")
    words = ("Opening", "Steps", "one", "two", "Quoted", "code")
    assert [word for word in words if f">{word}" in html] == parts.split()
    assert " id=" not in html and "^" not in html and 'href="#' not in html


def test_notes_that_embed_each_other_stay_small(render):
    assert render("![[Other note]]", other="![[here]] ![[Other note]]").count("<aside") == 1
    sections = "".join(f"## h{n}\n" + f"![[#h{n + 1}]] " * 50 + "\n" for n in range(8))
    assert render(sections).count("<aside") == MAX_EMBEDS


PIECES = [
    *("[[zzsecret]]", "![[zzsecret#a|zzsecret]]", "[zzsecret](zzsecret.md)", "[[Other note]]", "![[here]]", "[[#a]]"),
    *("\n", "\n\n", " ", "a", "> ", "- ", "# ", "[!tip]", "==", "*", "|", "\n|-|-|\n", " ^a", "[^1]", "\n[^1]: "),
    *("<img src=x>", '"', "<kbd>", "</kbd>", "#a/b", "www.example.com "),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_no_mix_of_syntax_shows_a_hidden_name_or_a_tag(render, pieces):
    html = render("".join(pieces), Audience.PUBLIC)
    assert "zzsecret" not in html and "<img" not in html and "\0" not in html
