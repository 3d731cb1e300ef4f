"""What lives under `.git/tyl/` is named in one list, which purge follows."""

import ast
from pathlib import Path

import tyl
from tyl.history.purged_copies import clear_local_state
from tyl.host import local_state
from tyl.vault.vault import Vault


def unlisted(source):
    """Each `x.state / name` whose name does not come from the list."""
    return [
        ast.unparse(node)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.BinOp)
        and ast.unparse(node.left).endswith(".state")
        and not ast.unparse(node.right).startswith("local_state.")
    ]


def test_no_source_names_an_entry_outside_the_list():
    assert unlisted("vault.state / 'new' / name") == ["vault.state / 'new'"]
    found = [
        (file.name, use) for file in Path(tyl.__file__).parent.rglob("*.py") for use in unlisted(file.read_bytes())
    ]
    assert found == [], "add the entry to tyl/host/local_state.py, with what a purge does to it"


def test_purge_deletes_the_entries_that_the_list_says_and_no_others(tmp_path):
    vault = Vault(tmp_path)
    vault.state.mkdir(parents=True)
    entries = [vault.state / name for name in local_state.ON_PURGE if name != local_state.INDEX_LOCK]
    for entry in entries:
        entry.touch()
    clear_local_state(vault, frozenset(), [])
    assert {entry.name for entry in entries if not entry.exists()} == {
        "index",
        "watched-files",
        "triggers",
        "news",
        "damaged",
        "commands",
        "dream-answers",
    }
