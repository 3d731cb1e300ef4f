import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.sample_code import AUTH, FILES
from tyl.drift.code.anchors import find_anchors
from tyl.drift.code.code_names import MAX_MENTIONS, find_mentions
from tyl.drift.code.verdicts import subjects
from tyl.host.projects import find_project

MORE = {
    "web/app.tsx": "export const OrderList = () => <ul />\ninterface Props { pageSize: number }\n",
    "web/util.js": "export function formatPrice(cents) { const localTotal = 1 }\n",
    "web/res.js": "var pathRegexp = require('path-to-regexp')\nres.contentType =\nres.type = function () {}\n",
    "cmd/serve.go": "package main\n\nfunc (s *Server[T]) Shutdown() {}\n",
    "core/lib.rs": "impl<R> Reader<R> {\n    fn fill(&self) {}\n}\n",
    "core/args.rs": "use clap::Parser;\nstruct Args {\n    max_depth: u8,\n}\n",
    "bin/deploy": "#!/usr/bin/env bash\npush_image() {\n  true\n}\n",
    "jvm/Cart.java": "import java.util.ArrayList;\nclass Cart {\n  public int computeTotal(ArrayList items) {}\n}\n",
    "jvm/Bag.java": "class Bag {\n  @Override public boolean containsKey(Object key) {}\n}\n",
    "c/buf.c": "static int\nbuf_grow(struct buf *b)\n{\n}\n",
    "rb/guards.rb": "class PathGuard < Base\nend\n",
    "rb/app.rb": "use PathGuard\n",
    "package.json": '{"dependencies": {\n"lodash": "^4.1.0",\n"left-pad": "1.0.0"\n}}\n',
    "CHANGELOG.md": "old_login: removed\n",
    "src/notes.py": '# def old_logout():\ndef f():\n    """\n    def old_signup():\n    """\n',
    "web/(shop)/[id]/page.ts": "\n",
    "My Docs/api plan.md": "\n",
    "src/compat.py": "try:\n    import colorama\nexcept ImportError:\n    colorama = None\n",
    "shop/vendor/history/news.py": "def last_orders(): pass\n",
    "Makefile": "all:\nbuild-docs:\n",
    ".gitignore": "build/\n",
    "build/made.py": "def generated_thing(): pass\n",
}


@pytest.fixture
def repo(machine):
    return machine.project(files=FILES | MORE)


def anchors(repo, text):
    return list(find_anchors(find_project(repo), text).anchors)


def test_a_name_is_found_however_it_is_written(repo):
    spellings = ("`validate_key`", "validate_key", "validate_key()", "`validate_key(key)`", "auth.validate_key")
    for spelling in (*spellings, "**validate_key**", "(validate_key)", "```py\nx = validate_key(k)\n```"):
        assert anchors(repo, f"Use {spelling}.") == ["src/auth.py#validate_key"], spelling


def test_a_path_is_found_however_it_is_written(repo):
    spellings = ("src/auth.py", "`src/auth.py:12`", "./src/auth.py", "src\\auth.py", "auth.py", "src/auth.py#L3-L9")
    for spelling in (*spellings, f"{repo}/src/auth.py", "[the check](src/auth.py)"):
        assert anchors(repo, f"See {spelling}.") == ["src/auth.py"], spelling


def test_each_language_and_sort_of_name(repo):
    expected = {
        "OrderList": "web/app.tsx#OrderList",
        "pageSize": "web/app.tsx#pageSize",
        "formatPrice()": "web/util.js#formatPrice",
        "`res.type`": "web/res.js#res.type",
        "contentType()": "web/res.js#contentType",
        "`Server.Shutdown`": "cmd/serve.go#Server.Shutdown",
        "Reader::fill": "core/lib.rs#Reader.fill",
        "--max-depth": "core/args.rs#max_depth",
        "push_image": "bin/deploy#push_image",
        "computeTotal()": "jvm/Cart.java#computeTotal",
        "containsKey": "jvm/Bag.java#containsKey",
        "buf_grow()": "c/buf.c#buf_grow",
        "PathGuard": "rb/guards.rb#PathGuard",
        "`make build-docs`": "Makefile#build-docs",
        "用validate_key检查": "src/auth.py#validate_key",
        "设定はsrc/cli.pyにある": "src/cli.py",
        "`run`": "src/cli.py#run",
        "client.get()": "src/client.py#Client.get",
        "retry_budget": "src/client.py#retry_budget",
        "--dry-run": "src/cli.py#--dry-run",
        "`$ACME_BASE_URL`": "src/client.py#ACME_BASE_URL",
        "max_retries": "deploy/settings.yaml#max_retries",
        "`server.port`": "deploy/settings.yaml#server.port",
        "`deploy/`": "deploy/",
        "web/(shop)/[id]/page.ts": "web/(shop)/[id]/page.ts",
        "`My Docs/api plan.md`": "My Docs/api plan.md",
        "never to remove last_orders": "shop/vendor/history/news.py#last_orders",
        "the Makefile": "Makefile",
    }
    assert {text: anchors(repo, f"Mind {text} here.") for text in expected} == {k: [v] for k, v in expected.items()}


def test_other_libraries_plain_words_and_remnants_are_not_anchors(repo):
    texts = (
        "We run the lookup and get the server port, e.g. on GitHub and/or Node.js.",
        "`requests.get` with allow_redirects, `colorama`, an `ArrayList`, `lodash` and `left-pad`",
        "Never `git commit --no-verify`.",
        "old_login, old_logout and old_signup",
        "localTotal, pathRegexp and generated_thing in build/made.py",
        "https://example.com/src/auth.py and [[validate_key]]",
        "We removed `validate_key`.",
        "validate_key() was renamed to something else.",
    )
    assert {text: anchors(repo, text) for text in texts} == {text: [] for text in texts}


def test_uncommitted_code_is_anchored_with_the_last_commit(machine, repo):
    machine.write("src/new.py", "def fresh_idea():\n    pass\n", repo)
    found = find_anchors(find_project(repo), "fresh_idea() is in src/new.py")
    assert found.anchors == ("src/new.py#fresh_idea", "src/new.py")
    assert found.commit == machine.git("rev-parse", "--short=12", "HEAD", cwd=repo).strip()


def test_a_repository_without_commits_has_anchors_too(machine):
    machine.write("auth.py", AUTH, repo := machine.home / "new")
    machine.git("init", "-q", cwd=repo)
    assert find_anchors(find_project(repo), "Use validate_key.")[:2] == (("auth.py#validate_key",), "")


def test_a_common_word_needs_the_notes_other_names_to_say_which(machine):
    repo = machine.project(
        files={f"{n}.py": f"class {n}Job:\n    def run(self): pass\n" for n in ["Aa", "Bb", "Cc", "Dd"]}
    )
    assert anchors(repo, "`run` is slow") == []
    assert anchors(repo, "`run` in CcJob is slow") == ["Cc.py#run", "Cc.py#CcJob"]


def test_syntax_that_the_grammar_lacks_hides_no_later_definition(machine):
    source = "export interface A {\n  <P>(a: P): B<\n  ((( \n\nexport type LaterType = string\n"
    assert anchors(machine.project(files={"types.ts": source}), "LaterType") == ["types.ts#LaterType"]


def test_deeply_nested_code_is_read(machine):
    source = "const deepTree = " + "{a:\n" * 2000 + "1" + "}" * 2000
    assert anchors(machine.project(files={"a.js": source}), "deepTree") == ["a.js#deepTree"]


def test_a_bom_and_crlf_change_nothing(machine):
    repo = machine.project(files={"dé jà.py": "\ufeff" + AUTH.replace("\n", "\r\n")})
    assert anchors(repo, "`lookup` and validate_key") == ["dé jà.py#lookup", "dé jà.py#validate_key"]


def test_a_long_text_is_read_only_up_to_the_limit():
    assert len(find_mentions(" ".join(f"name_{n}" for n in range(5000)))) == MAX_MENTIONS


@given(st.text("aB_.:#/\\`()[]- \n"))
def test_any_text_has_only_mentions_that_are_in_it(text):
    assert all(mention.text and mention.text in text.replace("\\", "/") for mention in find_mentions(text))


def test_typed_anchors_are_tidied_and_kept_inside_the_project():
    typed = ["./src\\a.py#check()", "src/b.py:12", "src/c.py#L4", "../secret#x", "/etc/passwd", "C:/x", "#x"]
    assert [(s.paths, s.symbol) for s in subjects(typed, "")] == [
        (("src/a.py",), "check"),
        (("src/b.py",), ""),
        (("src/c.py",), ""),
    ]
