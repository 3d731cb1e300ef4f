import pytest

from tests.sync.clones import Clone
from tyl.history.versions import why
from tyl.host.errors import TylError
from tyl.recall.answers import recall
from tyl.sync.contradictions import conflicts, resolve
from tyl.sync.joining import join
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author

NOTE = "---\ntitle: Staging port\ntags: [ops]\n---\nStaging listens on port 8080.\n\nAsk in the channel.\n"


@pytest.fixture
def sibling(laptop, desktop, share):
    """The laptop said 7070, and later the desktop said 9090."""
    share("port.md", NOTE)
    laptop.write("port.md", NOTE.replace("8080", "7070").replace("channel", "chat"))
    laptop.sync()
    desktop.write("port.md", NOTE.replace("8080", "9090"))
    (clash,) = desktop.sync().conflicts
    assert laptop.sync().conflicts == [clash]
    return clash.sibling


def test_the_older_text_becomes_a_sibling_on_every_machine(laptop, desktop, sibling):
    assert laptop.files() == desktop.files() and desktop.is_clean()
    assert laptop.read("port.md") == NOTE.replace("8080", "9090").replace("channel", "chat")
    assert "7070" in laptop.read(sibling) and '"[[port]]"' in laptop.read(sibling)
    hits = recall(laptop.caller(), "staging port").results[:2]
    assert {hit.path for hit in hits} == {"port.md", sibling}
    assert all("contradict" in hit.warnings[0] for hit in hits)
    assert [version.machine for version in why(laptop.caller(), sibling).history] == ["desktop", "laptop", "laptop"]


def test_conflicts_shows_both_sides_with_machine_and_time(laptop, sibling):
    (conflict,) = laptop.tyl("conflicts")["conflicts"]
    assert conflict["note"] == "port" and all(side["date"] for side in conflict["sides"])
    assert [(side["machine"], side["text"][24:28]) for side in conflict["sides"]] == [
        ("desktop", "9090"), ("laptop", "7070"),
    ]  # fmt: skip
    assert "tyl resolve port --keep" in (shown := laptop.says("conflicts")) and "chat" not in shown


def test_age_is_by_the_edit_and_not_by_who_syncs_last(laptop, desktop, share):
    share("port.md", NOTE)
    desktop.write("port.md", NOTE.replace("8080", "9090"))
    desktop.commit(env={"GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z"})
    laptop.write("port.md", NOTE.replace("8080", "7070"))
    laptop.sync()
    said = desktop.says("sync")
    assert "port.md" in said and "`tyl conflicts`" in said and "7070" in desktop.read("port.md")


@pytest.mark.parametrize(("keep", "ports"), [("port", ["9090"]), ("sibling", ["7070"]), ("both", ["7070", "9090"])])
def test_resolve_settles_it_on_every_machine(laptop, desktop, sibling, keep, ports):
    resolve(laptop.caller(), "Staging port", sibling.removesuffix(".md") if keep == "sibling" else keep)
    laptop.sync()
    desktop.sync()
    assert not conflicts(desktop.caller())
    texts = [desktop.read(path) for path in (*desktop.siblings(), "port.md")]
    assert texts == [NOTE.replace("8080", port).replace("channel", "chat") for port in ports]


def test_a_conflict_that_is_settled_is_not_named_to_a_machine_that_comes_later(machine, remote, laptop, sibling):
    resolve(laptop.caller(), "port", "both")
    laptop.sync()
    assert join(machine.home / "third", str(remote), "third")[1] == []


def test_only_the_user_resolves_and_only_with_a_side(laptop, sibling):
    with pytest.raises(TylError, match="Only the user"):
        resolve(laptop.caller(Author(Source.AGENT)), "port", "port")
    assert "--keep takes desktop, laptop, port, port-conflict-" in laptop.fails("resolve", "port", "--keep", "welcome")


def test_an_ordinary_note_that_loses_is_superseded(laptop):
    laptop.write("tabs.md", "Indent with tabs.\n")
    laptop.write("spaces.md", '---\ncontradicts: "[[tabs]]"\n---\nIndent with spaces.\n')
    resolve(laptop.caller(), "tabs", "spaces")
    assert not conflicts(laptop.caller())
    assert recall(laptop.caller(), "indent with tabs").results[0].name == "spaces"


@pytest.mark.parametrize("editor_first", [True, False])
def test_an_edit_survives_a_deletion_elsewhere(laptop, desktop, share, editor_first):
    share("port.md", NOTE)
    laptop.write("port.md", NOTE.replace("8080", "7070"))
    (desktop.root / "port.md").unlink()
    first, second = (laptop, desktop) if editor_first else (desktop, laptop)
    first.sync()
    assert "`tyl forget port`" in second.says("sync")
    first.sync()
    assert "7070" in laptop.read("port.md") == desktop.read("port.md")


def test_an_edit_follows_a_rename(laptop, desktop, share):
    share("port.md", NOTE)
    (laptop.root / "port.md").rename(laptop.root / "staging.md")
    desktop.write("port.md", NOTE.replace("8080", "9090"))
    assert not any(clone.sync().conflicts for clone in (laptop, desktop, laptop))
    assert "9090" in laptop.read("staging.md") and "port.md" not in laptop.files()
    assert sorted(version.machine for version in why(laptop.caller(), "staging").history) == [
        "desktop",
        *["laptop"] * 2,
    ]


def test_an_edit_does_not_follow_into_another_note_that_looks_alike(laptop, desktop, share):
    header = "---\ntype: decision\nproject: example.com/acme/app\nevidence: observed\ncreated: 2027-01-02\n"
    share("old.md", f"{header}title: Use npm\n---\nUse npm\n")
    (laptop.root / "old.md").unlink()
    laptop.write("new.md", new := f"{header}title: Use yarn\n---\nUse yarn\n")
    desktop.write("old.md", desktop.read("old.md").replace("type:", "publish: true\ntype:"))
    laptop.sync()
    assert laptop.git("show", "-M", "--format=", "--name-status").startswith("R")
    desktop.sync()
    assert desktop.read("new.md") == new and "publish" in desktop.read("old.md")


def test_attachments_and_a_file_against_a_folder_all_survive(laptop, desktop):
    laptop.write("logo.png", b"\x89\0laptop")
    laptop.write("plans", "A file\n")
    desktop.write("logo.png", b"\x89\0desktop")
    desktop.write("plans/q1.md", "In a folder\n")
    for clone in (laptop, desktop, laptop):
        clone.sync()
    assert laptop.files() == desktop.files() and laptop.is_clean()
    assert {b"\x89\0laptop", b"\x89\0desktop", b"A file\n", b"In a folder\n"} <= set(laptop.files().values())


def test_plain_git_merges_properties_with_no_more_setup(laptop, desktop, share):
    share("port.md", NOTE)
    for clone in (laptop, desktop):
        clone.write("port.md", NOTE.replace("[ops]", f"[ops, {clone.name}]"))
        clone.commit()
        clone.git("pull", "-q", "--no-edit")
        clone.git("push", "-q")
    assert desktop.read("port.md") == NOTE.replace("[ops]", "[ops, desktop, laptop]")


def test_plain_git_merges_by_itself_when_tyl_is_gone(laptop, desktop, share):
    share("port.md", NOTE)
    laptop.write("port.md", NOTE.replace("channel", "chat"))
    laptop.sync()
    desktop.git("config", "tyl.python", "/no/such/python")
    desktop.write("port.md", NOTE.replace("8080", "9090"))
    desktop.commit()
    desktop.git("pull", "-q", "--no-edit")
    assert desktop.read("port.md") == NOTE.replace("8080", "9090").replace("channel", "chat")


def test_markers_from_plain_git_are_not_served_and_tyl_offers_a_way_out(machine, remote, laptop):
    laptop.write("port.md", NOTE)
    laptop.sync()
    machine.git("clone", "-q", remote, "plain", cwd=machine.home)
    plain = Clone(machine, "plain")
    machine.tyl("init", plain.root, "--no-agents")
    laptop.write("port.md", NOTE.replace("8080", "7070"))
    laptop.sync()
    plain.write("port.md", NOTE.replace("8080", "9090"))
    plain.commit()
    plain.git("pull", check=False)
    assert plain.read("port.md").startswith("---\ntitle: Staging port\ntags: [ops]\n---\n<<<<<<< ours\n")
    assert "<<<<" not in plain.says("show", "port")
    assert [conflict.markers for conflict in conflicts(plain.caller())] == [True]
    with pytest.raises(TylError, match="git merge --abort"):
        plain.sync()
    plain.git("merge", "--abort")
    assert len(plain.sync().conflicts) == 1


def test_resolve_keeps_the_side_that_a_machine_wrote(laptop, sibling):
    assert "tyl resolve port --keep desktop|laptop|both" in laptop.says("conflicts")
    laptop.tyl("resolve", "port", "--keep", "Laptop")
    assert "7070" in laptop.read("port.md") and conflicts(laptop.caller()) == []
