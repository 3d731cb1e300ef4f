import pytest

from tests.harness.sample_code import AUTH, CLI, CLIENT, FILES, LOOKUP, VALIDATE, replace_in
from tyl.drift.code.anchors import find_anchors
from tyl.drift.code.checkout import Tree, repository
from tyl.drift.code.declarations import definitions_of
from tyl.drift.code.judging import judge
from tyl.drift.code.verdicts import UNCOMMITTED, Fate, subjects
from tyl.host.projects import find_project

REWRITTEN = """def validate_key(token):
    claims = jwt.decode(token, PUBLIC_KEY, algorithms=["RS256"], audience="api")
    audit.write({"subject": claims["sub"], "at": time.time()})
    return Principal(**claims)
"""


class Story:
    """A project, and a note that is written about it at some point."""

    def __init__(self, machine, files=FILES):
        self.machine, self.repo = machine, machine.project(files=files)

    def note(self, text):
        [self.subject] = subjects(*find_anchors(find_project(self.repo), text))

    def write(self, path, text):
        self.machine.write(path, text, self.repo)

    def git(self, *args):
        return self.machine.git(*args, cwd=self.repo)

    def commit(self):
        return self.machine.commit(self.repo)

    def rename(self, old, new):
        replace_in(self.repo, old, new)
        return self.commit()

    def clone(self, *options):
        self.git("clone", "-q", *options, self.repo.as_uri(), self.machine.home / "clone")
        return self.machine.home / "clone"

    def verdict(self, root=None):
        with repository(root or self.repo) as repo:
            return judge(repo, [self.subject], {})[self.subject][:4]

    def fate(self, root=None):
        return self.verdict(root)[0]


@pytest.fixture
def story(machine):
    story = Story(machine)
    story.note("Use `validate_key()`.")
    return story


def test_a_rename_is_followed_through_moves_and_further_renames(story):
    story.rename("validate_key", "check_key")
    story.write("src/auth.py", LOOKUP)
    story.write("src/keys.py", VALIDATE.replace("validate_key", "check_key"))
    story.commit()
    last = story.rename("check_key", "authenticate")
    story.git("mv", "src/keys.py", "src/access.py")
    story.commit()
    assert story.verdict() == (Fate.SUCCEEDED, "src/access.py", "authenticate", last)


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.js", "export const old_name = async (key) => {\n  return (await store.find(key.trim())).owner\n}\n"),
        ("a.ts", "class A {\n  old_name(key: string): Owner {\n    return this.store.find(key.trim()).owner\n  }\n}\n"),
        ("a.go", "package a\n\nfunc old_name(key string) Owner {\n\treturn store.Find(trim(key)).Owner\n}\n"),
        ("a.rs", "pub fn old_name(key: &str) -> Owner {\n    STORE.find(key.trim()).owner\n}\n"),
        ("a.sh", 'old_name() {\n  grep -c "$1" "$HOME/keys" | sort -u | head -n 1\n}\n'),
        ("A.java", "class A {\n  Owner old_name(String key) {\n    return store.find(key.trim()).owner();\n  }\n}\n"),
        ("a.rb", "def old_name(key)\n  store.find(key.strip).owner || raise(KeyError, key.inspect)\nend\n"),
        ("A.kt", "class A {\n  fun old_name(key: String): Owner {\n    return store.find(key.trim()).owner\n  }\n}\n"),
        ("A.cs", "class A {\n  Task<Owner> old_name(string key) {\n    return store.Find(key.Trim()).Owner;\n  }\n}\n"),
        ("a.php", "<?php\nfunction old_name($key) {\n  return Store::find(trim($key))->owner;\n}\n"),
        ("A.swift", "extension A {\n  func old_name(key: Key) -> Owner {\n    store.find(key.trim()).owner\n  }\n}\n"),
        ("a.c", "static Owner *\nold_name(const char *key)\n{\n  return find(store, trim(key))->owner;\n}\n"),
        ("a.cc", "const Owner& A::old_name(Key key) {\n  return store_.Find(key.Trim()).owner;\n}\n"),
    ],
)
def test_a_rename_in_each_language(machine, path, source):
    story = Story(machine, {path: source})
    story.note("Use old_name().")
    commit = story.rename("old_name", "verify")
    assert story.verdict() == (Fate.SUCCEEDED, path, "verify", commit)


@pytest.mark.parametrize(
    ("old", "new"),
    [("--dry-run", "--dry"), ("ACME_BASE_URL", "ACME_API_URL"), ("max_retries", "max_retry_count"), ("run", "main")],
)
def test_renamed_flags_settings_and_common_words(story, old, new):
    story.note(f"Mind `{old}`.")
    story.rename(old, new)
    assert story.verdict()[::2] == (Fate.SUCCEEDED, new)


def test_a_key_that_only_took_anothers_line_is_no_successor(story):
    story.note("Keep max_retries low.")
    commit = story.rename("max_retries", "workers")
    assert story.verdict() == (Fate.GONE, "", "", commit)


def test_a_name_that_survives_only_in_remarks_is_gone(story):
    story.write("src/auth.py", f'"""Once had validate_key."""\n{LOOKUP}# def validate_key(key):\n')
    story.write("src/views.py", "def send_mail(to):\n    smtp.send(to)\n")
    story.write("CHANGELOG.md", "Removed validate_key.\n")
    commit = story.commit()
    assert story.verdict() == (Fate.GONE, "", "", commit)


def test_a_function_that_is_commented_out_as_a_block_is_gone(machine):
    source = "function oldName(a) {\n  return a + 1\n}\n"
    story = Story(machine, {"a.js": source})
    story.note("oldName")
    story.write("a.js", f"/*\n{source}*/\n")
    assert story.fate() is Fate.GONE


def test_a_short_function_is_succeeded_only_by_its_own_body(machine):
    story = Story(machine, {"a.py": "def is_valid(key):\n    return key in KEYS\n"})
    story.note("is_valid()")
    story.write("a.py", "def send_mail(key):\n    return smtp.send(key)\n")
    assert story.fate() is Fate.GONE
    story.write("a.py", "def check_auth(key):\n    return key in KEYS\n")
    assert story.verdict()[2] == "check_auth"


def test_two_equally_likely_successors_are_none(story):
    copies = [VALIDATE.replace("validate_key", name) for name in ("check_user", "check_team")]
    story.write("src/auth.py", "\n".join([LOOKUP, *copies]))
    assert story.fate() is Fate.GONE


def test_siblings_that_are_renamed_together_each_find_their_own_successor(machine):
    source = "def {}():\n    handle = console.open(Stream.{}, shared=True)\n    return console.mode(handle) != 0\n"
    story = Story(machine, {"a.py": source.format("stdin_is_tty", "IN") + source.format("stdout_is_tty", "OUT")})
    story.note("stdout_is_tty()")
    story.write("a.py", source.format("on_stdin", "IN") + source.format("on_stdout", "OUT"))
    assert story.verdict()[2] == "on_stdout"


def test_without_a_grammar_a_body_shows_the_successor_of_a_changed_signature(machine):
    body = " {\n  int n = 0;\n  while (a[n] && a[n] == b[n]) n++;\n  return b[n] == 0;\n}\n"
    story = Story(machine, {"a.c": f"int has_prefix(char *a, char *b){body}"})
    story.note("has_prefix()")
    story.write("a.c", f"static int starts_with(const char *a, char *b){body}")
    assert story.verdict()[2] == "starts_with"
    story.write("a.c", "static int log_both(char *a, char *b) {\n  return printf(FORMAT, a, b);\n}\n")
    assert story.fate() is Fate.GONE


def test_a_definition_that_moved_to_a_file_without_a_grammar_holds(machine):
    source = "function formatPrice(cents) {\n  return cents / 100\n}\n"
    story = Story(machine, {"util.js": source, "Cart.vue": "<script>\nformatPrice(1)\n</script>\n"})
    story.note("formatPrice()")
    story.write("util.js", "")
    assert story.fate() is Fate.GONE
    story.write("Cart.vue", f"<script>\n{source}formatPrice(1)\n</script>\n")
    assert story.verdict()[:2] == (Fate.HOLDS, "Cart.vue")


def test_a_successor_that_was_removed_later_is_gone_by_that_commit(story):
    story.rename("validate_key", "check_auth")
    story.write("src/auth.py", LOOKUP)
    commit = story.commit()
    assert story.verdict() == (Fate.GONE, "", "", commit)


def test_a_rename_is_found_behind_a_deprecated_alias_that_went_later(story):
    renamed = AUTH.replace("validate_key", "check_auth")
    story.write(
        "src/auth.py", f"{renamed}def validate_key(*args):\n    warn('Deprecated')\n    return check_auth(*args)\n"
    )
    commit = story.commit()
    story.write("src/auth.py", renamed)
    story.commit()
    assert story.verdict()[2:] == ("check_auth", commit)


@pytest.mark.parametrize(("left", "successor"), [("from keys import *\n", "src/keys.py"), ("SALT = 1\n", "")])
def test_a_move_is_found_behind_a_forwarding_file_that_went_later(story, left, successor):
    story.note("Keys are checked in src/auth.py.")
    story.write("src/keys.py", AUTH)
    story.write("src/auth.py", left)
    story.commit()
    story.git("rm", "-q", "src/auth.py")
    story.commit()
    assert story.verdict()[:2] == (Fate.SUCCEEDED if successor else Fate.GONE, successor)


def test_a_rename_that_was_taken_back_holds(story):
    story.rename("validate_key", "check_auth")
    story.rename("check_auth", "validate_key")
    assert story.fate() is Fate.HOLDS


def test_a_definition_that_only_moved_holds(story):
    story.write("src/auth.py", LOOKUP)
    story.write("lib/keys.py", VALIDATE)
    assert story.verdict()[:2] == (Fate.HOLDS, "lib/keys.py")


def test_a_rewrite_is_changed_but_growth_is_not(story):
    story.write("src/auth.py", AUTH + "".join(f"    step_{n}(record, {n} + limits.x{n})\n" for n in range(30)))
    assert story.fate() is Fate.HOLDS
    story.write("src/auth.py", REWRITTEN)
    assert story.fate() is Fate.CHANGED


def test_a_note_about_a_rewrite_that_is_committed_later_holds(story):
    story.write("src/auth.py", REWRITTEN)
    story.note("validate_key takes a token now.")
    story.commit()
    assert story.fate() is Fate.HOLDS
    story.write("src/auth.py", AUTH)
    assert story.fate() is Fate.CHANGED


def test_half_an_edit_is_no_removal(story):
    story.write("src/auth.py", AUTH.replace("def validate_key(key, limits):", "def validate_key(key, ["))
    assert story.fate() is Fate.HOLDS


def test_a_method_is_not_kept_alive_by_another_classs_namesake(story):
    story.note("`Client.get` returns JSON.")
    story.write("src/client.py", CLIENT.replace("def get(self, path)", "def fetch(self, path)"))
    assert story.verdict() == (Fate.SUCCEEDED, "src/client.py", "Client.fetch", UNCOMMITTED)


def test_a_method_follows_its_renamed_class(story):
    story.note("`Client.get` returns JSON.")
    story.rename("Client", "Session")
    assert story.verdict()[::2] == (Fate.SUCCEEDED, "Session.get")


def test_a_method_that_is_now_inherited_holds(story):
    story.note("`Client.get` returns JSON.")
    story.write("src/base.py", CLIENT.replace("Client", "Root") + "class Middle(Root):\n    pass\n")
    story.write("src/client.py", "class Client(Middle):\n    pass\n")
    assert story.fate() is Fate.HOLDS


def test_a_variable_that_tests_still_set_is_not_called_gone(story):
    story.note("Set ACME_BASE_URL first.")
    story.write("src/client.py", "from acme_sdk import Client\n")
    assert story.fate() is Fate.GONE
    story.write("tests/test_client.py", 'os.environ["ACME_BASE_URL"] = "http://localhost"\n')
    assert story.fate() is Fate.MISSING


def test_a_file_is_followed_through_moves_committed_or_not(story):
    story.note("See src/auth.py.")
    story.git("mv", "src/auth.py", "src/keys.py")
    commit = story.commit()
    assert story.verdict() == (Fate.SUCCEEDED, "src/keys.py", "", commit)
    (story.repo / "src/keys.py").rename(story.repo / "access.py")
    assert story.verdict() == (Fate.SUCCEEDED, "access.py", "", UNCOMMITTED)
    (story.repo / "access.py").write_text(CLI * 2)
    assert story.fate() is Fate.GONE


def test_a_folder_is_followed(story):
    story.note("Everything is in `src/`.")
    story.git("mv", "src", "lib")
    commit = story.commit()
    assert story.verdict() == (Fate.SUCCEEDED, "lib/", "", commit)


def test_a_merged_rename_names_its_own_commit(story):
    story.git("switch", "-qc", "feature")
    commit = story.rename("validate_key", "check_auth")
    story.git("switch", "-q", "main")
    assert story.fate() is Fate.HOLDS
    story.git("merge", "-q", "--no-ff", "-m", "Merge", "feature")
    assert story.verdict()[2:] == ("check_auth", commit)


@pytest.fixture(params=["committed", "uncommitted"])
def feature(story, request):
    """A note about a function that only the branch `feature` has, with main checked out."""
    story.git("switch", "-qc", "feature")
    story.write("src/auth.py", AUTH + VALIDATE.replace("validate_key", "rotate_key"))
    if request.param == "committed":
        story.commit()
    story.note("Call rotate_key() monthly.")
    story.commit()
    story.git("switch", "-q", "main")
    story.write("README", "Main goes on.")
    story.commit()
    return story


def test_an_unmerged_branchs_code_is_elsewhere(feature):
    assert feature.fate() is Fate.ELSEWHERE


def test_a_squash_merge_holds_and_a_later_rename_is_found_without_the_branch(feature):
    feature.git("merge", "-q", "--squash", "feature")
    feature.commit()
    assert feature.fate() is Fate.HOLDS
    commit = feature.rename("rotate_key", "renew_key")
    assert feature.verdict(feature.clone("--single-branch"))[2:] == ("renew_key", commit)


def test_a_rebase_holds(feature):
    feature.git("rebase", "-q", "main", "feature")
    assert feature.fate() is Fate.HOLDS


def test_a_rename_that_a_squash_merge_hides_is_found_on_its_branch(feature):
    feature.git("switch", "-q", "feature")
    feature.rename("rotate_key", "renew_key")
    feature.git("switch", "-q", "main")
    feature.git("merge", "-q", "--squash", "feature")
    feature.commit()
    assert feature.verdict()[::2] == (Fate.SUCCEEDED, "renew_key")


def test_another_worktrees_uncommitted_code_is_elsewhere(story):
    main, story.repo = story.repo, story.machine.home / "other"
    story.machine.git("worktree", "add", "-q", story.repo, cwd=main)
    story.write("src/new.py", "def fresh_idea(): pass\n")
    story.note("fresh_idea()")
    assert (story.fate(), story.fate(main)) == (Fate.HOLDS, Fate.ELSEWHERE)


def test_a_shallow_clone_claims_nothing_that_it_cannot_see(story):
    story.rename("validate_key", "check_auth")
    story.commit()
    clone = story.clone("--depth=1")
    assert story.fate(clone) is Fate.ABSENT
    story.note("See `lookup`.")
    story.subject = story.subject._replace(commit="0123456789ab")
    assert story.fate(clone) is Fate.HOLDS


def test_a_partial_clone_fetches_nothing(story):
    story.rename("validate_key", "check_auth")
    story.git("config", "uploadpack.allowFilter", "true")
    clone = story.clone("--filter=blob:none")
    before = sorted((clone / ".git/objects/pack").iterdir())
    assert story.fate(clone) is Fate.MISSING
    assert sorted((clone / ".git/objects/pack").iterdir()) == before


def test_what_a_sparse_checkout_leaves_out_holds(story):
    story.git("sparse-checkout", "set", "deploy")
    assert not (story.repo / "src").exists()
    assert story.fate() is Fate.HOLDS


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("A.java", "class A {\n  public Map<String, Owner> findOwner(String key) { return store.find(key); }\n}\n"),
        ("A.kt", "private fun Store.findOwner(key: String) = find(key).owner\n"),
        ("a.rb", "class A\n  scope :findOwner, ->(key) { where(key: key) }\nend\n"),
        ("a.h", "typedef struct {\n  int key;\n} findOwner;\n"),
    ],
)
def test_a_definition_that_no_keyword_precedes_is_found(machine, path, source):
    with repository(machine.project(files={path: source})) as repo:
        assert [found for found, _ in definitions_of(Tree(repo), "findOwner")] == [path]
